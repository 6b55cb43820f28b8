import dataclasses
import re
import subprocess
import sys

import kubesim
from tests.support.live import ROOT

MANUAL = (ROOT / "docs/python.md").read_text()


def run_pytest(file, folder):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", file]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_snippets_run_as_one_program(tmp_path):
    (tmp_path / "test_manual.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)))
    run_pytest("test_manual.py", tmp_path)


def test_the_example_suite_passes(tmp_path):
    run_pytest(ROOT / "examples/test_placement.py", tmp_path)


def test_the_manual_names_the_whole_interface():
    names = list(kubesim.__all__)
    for cls in (getattr(kubesim, name) for name in kubesim.__all__):
        if not issubclass(cls, Exception):
            names += vars(cls)
            names += [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    assert [name for name in names if name[0] != "_" and not re.search(rf"`(\w+\.)?{name}\b", MANUAL)] == []
