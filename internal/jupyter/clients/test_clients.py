"""Tests the installed kernel with Jupyter's own clients. `make test-jupyter` runs this."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import jupyter_kernel_test
import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

EXAMPLES = Path(__file__).parents[3] / "examples"
TIMEOUT = 600

PLUS = "__device__ float plus(float a, float b) { return a + b; }"
ADD = """// kspec: op=add args=a,b,y,n grid=cdiv(n,32) block=32 dtypes=float32 where=n<=100
__global__ void add(const T* a, const T* b, T* y, int n) {
    int i = blockIdx.x * 32 + threadIdx.x;
    if (i < n) y[i] = a[i] + b[i];
}"""


class Protocol(jupyter_kernel_test.KernelTests):
    kernel_name = "kspec"
    language_name = "cuda"
    file_extension = ".cu"

    # The kernel has no pager, and never clears an output.
    test_pager = None
    test_clear_output = None

    code_hello_world = "%run --shape 1\n" + ADD.replace(
        "if (i < n)", 'if (i == 0) printf("hello, world\\n");\n    if (i < n)'
    )
    code_stderr = "__device__ int undecided(int a) { if (a) return 1; }"
    code_generate_error = "__device__ int broken() { return nothing; }"
    code_inspect_sample = "// kspec: grid"
    code_history_pattern = "%dev*"
    supported_history_operations = ("tail", "range", "search")
    complete_code_samples = (PLUS, ADD, "%check")
    incomplete_code_samples = ("__global__ void k() {", "// kspec: op=add")
    invalid_code_samples = ("void f() { ) }",)
    completion_samples = (
        {"text": "%c", "matches": {"%check", "%coverage"}},
        {"text": "// kspec: op=add bl", "matches": {"block="}},
    )
    code_display_data = tuple(
        {"code": "%check --shape 40\n" + ADD, "mime": mime} for mime in ("text/html", "text/plain")
    )
    code_execute_result = (
        {
            "code": "%device emu",
            "result": "device  model         arch   SMs\nemu     PTX emulator  sm_90  40",
        },
    )

    def outcome(self, code: str) -> str:
        """Runs a cell, and returns "ok" or the name of its error."""
        self.flush_channels()
        content = self.execute_helper(code, timeout=TIMEOUT)[0]["content"]
        return content.get("ename", content["status"])

    def test_interrupt_keeps_what_was_found(self) -> None:
        wrong = ADD.replace("float32 where=n<=100", "float16,float32").replace("+ b[i]", "+ b[i] + T(sizeof(T) == 2)")
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder) / "part.json"
            self.flush_channels()
            self.kc.execute(f"%check --thorough --json {results}\n{wrong}")
            while "dtype=float32" not in str(self.kc.get_iopub_msg(timeout=TIMEOUT)["content"]):
                pass
            self.km.interrupt_kernel()
            shown = ""
            while (message := self.kc.get_iopub_msg(timeout=TIMEOUT))["msg_type"] != "error":
                shown += str(message["content"])
            self.assertEqual(self.kc.get_shell_msg(timeout=TIMEOUT)["content"]["ename"], "Interrupted")
            self.assertIn("mismatch: ", shown)
            self.assertEqual([case["status"] for case in json.loads(results.read_text())["cases"]], ["fail", "error"])

    def test_interrupt_keeps_the_state_and_restart_drops_it(self) -> None:
        needs_plus = ADD.replace("a[i] + b[i]", "plus(a[i], b[i])")
        self.assertEqual(self.outcome(PLUS), "ok")
        self.kc.execute("%check --thorough\n" + needs_plus.replace(" where=n<=100", ""))
        while self.kc.get_iopub_msg(timeout=TIMEOUT)["msg_type"] != "update_display_data":
            pass
        self.assertTrue(self.kc.hb_channel.is_beating())
        self.km.interrupt_kernel()
        self.assertEqual(self.kc.get_shell_msg(timeout=TIMEOUT)["content"]["ename"], "Interrupted")
        self.assertEqual(self.outcome(needs_plus), "ok")

        old = self.km.provisioner.process
        self.km.restart_kernel()
        self.assertEqual(old.returncode, 0)
        self.kc.wait_for_ready(timeout=TIMEOUT)
        self.assertEqual(self.outcome(needs_plus), "NotJudged")


class Notebooks(unittest.TestCase):
    def execute(self, notebook: Any) -> None:
        resources = {"metadata": {"path": str(EXAMPLES)}}
        NotebookClient(notebook, timeout=TIMEOUT, kernel_name="kspec", resources=resources).execute()
        nbformat.validate(notebook)

    def test_the_examples_pass(self) -> None:
        paths = sorted(EXAMPLES.glob("*.ipynb"))
        self.assertGreaterEqual(len(paths), 3)
        for path in paths:
            with self.subTest(path.name):
                notebook = nbformat.read(path, as_version=4)
                self.execute(notebook)
                self.assertIn("kspec-grid", nbformat.writes(notebook))

    def test_a_failed_check_fails_both_runners(self) -> None:
        cells = [nbformat.v4.new_code_cell(code) for code in ("%device", ADD.replace("+ b", "- b"))]
        notebook = nbformat.v4.new_notebook(cells=cells)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "wrong.ipynb"
            nbformat.write(notebook, path)
            command = [os.environ["KSPEC"], "notebook", str(path), "--output", str(path)]
            self.assertEqual(subprocess.run(command, capture_output=True, check=False).returncode, 1)
            saved = nbformat.read(path, as_version=4)
        nbformat.validate(saved)
        with self.assertRaisesRegex(CellExecutionError, "mismatch") as raised:
            self.execute(notebook)
        self.assertEqual(saved.cells[1].outputs[-1].evalue, raised.exception.evalue)


if __name__ == "__main__":
    unittest.main()
