"""Calls one function for kspec. A message is a line of JSON, and then the bytes of each tensor that it lists."""

import inspect
import json
import os
import queue
import runpy
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

# Whatever the function prints or reads, it does not touch the messages.
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
pending: "queue.Queue[dict[str, Any]]" = queue.Queue()


def receive() -> None:
    """Ends the process when kspec has gone, even in the middle of a call."""
    for line in requests:
        request = json.loads(line)
        for tensor in request["tensors"]:
            tensor["data"] = bytearray(requests.read(tensor["bytes"]))
        pending.put(request)
    os._exit(0)


def send(header: dict[str, Any], *data: bytes) -> None:
    replies.writelines([b"\nkspec:", json.dumps(header).encode(), b"\n", *data])
    replies.flush()


def load(path: str, name: str) -> Callable[..., Any]:
    sys.path[0] = os.path.dirname(os.path.abspath(path))
    names = runpy.run_path(path, run_name="kspec_reference")
    functions = {key: value for key, value in names.items() if inspect.isfunction(value)}
    if not callable(names.get(name)):
        send({"functions": list(functions)})
        os._exit(0)
    function = inspect.unwrap(names[name])
    used = [names.get(word) for word in getattr(getattr(function, "__code__", None), "co_names", [])]
    parameters = inspect.signature(names[name]).parameters.values()
    send({
        "found": True,
        "imports_torch": "torch" in sys.modules,
        "modules": [module.__name__ for module in used if inspect.ismodule(module)],
        "parameters": [
            {"name": p.name, "kind": p.kind.name, "annotation": str(p.annotation), "optional": p.default is not p.empty}
            for p in parameters
        ],
    })
    return names[name]


def call(function: Callable[..., Any], request: dict[str, Any]) -> None:
    import numpy

    torch = sys.modules.get("torch")
    arguments: dict[str, Any] = {name: int(text) for name, text in request["integers"].items()}
    arguments.update({name: float(text) for name, text in request["floats"].items()})
    for tensor in request["tensors"]:
        array = numpy.frombuffer(tensor["data"], tensor["dtype"]).reshape(tensor["shape"])
        arguments[tensor["name"]] = torch.from_numpy(array) if torch and request["torch"] else array
    if torch:
        torch.set_default_dtype(getattr(torch, request["precision"]))
    with numpy.errstate(all="ignore"):
        returned = function(**arguments)
    if not isinstance(returned, dict):
        returned = dict(enumerate(returned if isinstance(returned, (tuple, list)) else [returned]))
    tensors, data = [], []
    for key, value in returned.items():
        if torch and isinstance(value, torch.Tensor):
            flat = torch.empty(value.numel(), dtype=value.dtype, device="cpu").copy_(value.detach().reshape(-1))
            dtype, shape, raw = str(value.dtype), value.shape, flat.view(torch.uint8).numpy().tobytes()
        else:
            array = numpy.asarray(value)
            dtype = type(value).__name__ if array.dtype.hasobject else array.dtype.name
            shape, raw = array.shape, array.tobytes()
        tensors.append({"name": key if isinstance(key, str) else "", "dtype": dtype, "shape": shape, "bytes": len(raw)})
        data.append(raw)
    send({"tensors": tensors}, *data)


def report(error: BaseException) -> None:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == sys.argv[1]]
    send({"error": f"{type(error).__name__}: {error}", "line": frames[-1].lineno if frames else 0})


def main() -> None:
    threading.Thread(target=receive, daemon=True).start()
    try:
        function = load(sys.argv[1], sys.argv[2])
    except BaseException as error:  # noqa: BLE001 - the user's code may raise anything
        report(error)
        os._exit(0)
    while True:
        request = pending.get()
        try:
            call(function, request)
        except BaseException as error:  # noqa: BLE001 - the user's code may raise anything
            report(error)


main()
