"""Each way of installing gives a `kubesim up` that runs outside the checkout, on this environment's dependencies."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.support.live import ROOT, Live

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def lend_dependencies(environment):
    """A path file is not itself searched for path files, so the editable kubesim stays out of sight."""
    [packages] = environment.glob("lib/python*/site-packages")
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))


def install(environment, requirement):
    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", "--no-deps", requirement)
    lend_dependencies(environment)


def assert_runs(environment):
    with Live(environment / "elsewhere", "--demo", command=[environment / "bin/kubesim"]) as cluster:
        cluster.settle()
        assert cluster.call("GET", "/api/v1/namespaces/default/pods/db")["status"]["phase"] == "Running"
        assert b"<script" in cluster.call("GET", "/")


@pytest.fixture
def checkout(tmp_path):
    """What Git would track, as a repository of its own."""
    listing = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listing.decode().split("\0")):
        (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "checkout" / name)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *arguments, cwd=tmp_path / "checkout")
    return tmp_path / "checkout"


def test_a_wheel_built_from_the_sdist_holds_only_kubesim_and_runs(checkout, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", checkout)
    [wheel] = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.partition("/")[0].partition("-")[0] for name in archive.namelist()} == {"kubesim"}
    install(tmp_path / "venv", wheel)
    assert_runs(tmp_path / "venv")


def test_an_install_from_a_git_url_runs(checkout, tmp_path):
    install(tmp_path / "venv", f"git+{checkout.as_uri()}")
    assert_runs(tmp_path / "venv")


def test_an_editable_install_runs_and_has_its_byte_code_where_python_may_write_none(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    install(tmp_path / "venv", f"--editable={checkout}")
    assert_runs(tmp_path / "venv")
    for source in ("src/kubesim/simulation/live.py", "src/kubesim/scheduler/scheduler.py"):
        assert os.path.exists(importlib.util.cache_from_source(checkout / source))


def test_the_dockerfiles_commands_work_outside_docker(checkout, tmp_path):
    source, prefix = tmp_path / "source", tmp_path / "opt"
    source.mkdir()
    for *names, target in (line.split() for line in re.findall(r"^COPY (?!--from)(.*)", DOCKERFILE, re.MULTILINE)):
        for name in names:
            (shutil.copytree if (checkout / name).is_dir() else shutil.copy)(checkout / name, source / target)
    run(sys.executable, "-m", "venv", base := tmp_path / "base")  # stands for the base image's Python and pip
    building = {**os.environ, "PATH": f"{base / 'bin'}:{os.environ['PATH']}"}
    [build] = re.findall(r"^RUN (.*)", DOCKERFILE, re.MULTILINE)
    run("sh", "-c", build.replace("/opt/kubesim", str(prefix)) + " --no-deps", cwd=source, env=building)
    lend_dependencies(prefix)

    def instruction(name):
        return json.loads(re.search(rf"^{name} .*?(\[.*\])$", DOCKERFILE, re.MULTILINE)[1])

    settings = dict(re.findall(r"(KUBESIM_\w+)=(\S+)", DOCKERFILE))
    assert (instruction("ENTRYPOINT"), instruction("CMD")) == (["kubesim"], ["up"])
    assert re.search(r"^USER [1-9]", DOCKERFILE, re.MULTILINE)
    with Live(tmp_path / "run", f"--host={settings['KUBESIM_HOST']}", command=[prefix / "bin/kubesim"]) as cluster:
        assert cluster.url.startswith("https://")
        running = {"PATH": str(prefix / "bin"), "KUBESIM_PORT": cluster.url.rpartition(":")[2]}
        run(*instruction("HEALTHCHECK"), env=running)
