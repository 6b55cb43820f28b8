import os
import subprocess
import sys
from pathlib import Path

from tests.support.live import ROOT
from tests.support.programs import program


def test_the_operator_example_passes_its_own_test(tmp_path):
    path = os.pathsep.join(map(str, (Path(sys.executable).parent, program("kubectl").parent, os.defpath)))
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", ROOT / "examples/operator"]
    environment = {"PATH": path, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
