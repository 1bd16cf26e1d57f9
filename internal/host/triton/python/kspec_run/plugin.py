"""The pytest plugin: each test is a case of kspec's, and fails on what kspec found in it."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from . import rounds, server, standins

_reports: list[pytest.TestReport] = []


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _reports.append(report)


@pytest.hookimpl(hookwrapper=True, specname="pytest_runtest_protocol")
def pytest_runtest_protocol_as_case(item: pytest.Item) -> Generator[None, Any, None]:
    line = item.location[1]
    server.call("start", name=item.nodeid, site={"file": str(item.path), "line": 0 if line is None else line + 1})
    server.raised.clear()
    _reports.clear()
    yield
    failures = [_summary(report) for report in _reports if report.failed]
    skips = [_summary(report) for report in _reports if report.skipped]
    server.call("end", failure="\n".join(failures), skip="\n".join(skips))


def pytest_exception_interact(call: pytest.CallInfo[Any]) -> None:
    standins.excuse(call.excinfo and call.excinfo.value)


def _summary(report: pytest.TestReport) -> str:
    if hasattr(report, "wasxfail"):
        return "pytest expects it to fail"
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2]
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message if crash else report.longrepr) or report.outcome


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """Fails a test with kspec's exception, though the test caught it, or wrapped it as assert_close does."""
    __tracebackhide__ = True
    try:
        yield
        rounds.check_all_were_tuned()
    except (Exception, pytest.fail.Exception, pytest.skip.Exception):
        if not server.raised:
            raise
    if server.raised:
        faults = [error for error in server.raised if isinstance(error, server.KernelFault)]
        raise (faults or server.raised)[0] from None


@pytest.hookimpl(tryfirst=True, specname="pytest_runtest_protocol")
def pytest_runtest_protocol_in_rounds(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Runs a test once for each autotuned configuration, and reports the first run that fails, or else the last."""
    if not rounds.ALL_CONFIGS:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    latest = rounds.start(0)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    while latest.number + 1 < latest.needed and all(report.passed for report in reports):
        latest = rounds.start(latest.number + 1)
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        if report.failed and latest.chosen:
            report.sections.append(("Autotuned configurations", "\n".join(latest.chosen)))
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
