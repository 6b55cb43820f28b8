import json
import subprocess
from pathlib import Path

from tests.clients.samples import DEPLOYMENTS, PODS
from tests.support.builders import make_node
from tests.support.live import PATIENCE_SECONDS
from tests.support.programs import program

CHART = Path(__file__).parent / "chart"
BANNER = "/api/v1/namespaces/default/configmaps/banner"


def test_install_upgrade_and_uninstall(live, tmp_path):
    def helm(*arguments):
        command = [program("helm"), f"--kubeconfig={live.kubeconfig}", *arguments]
        done = subprocess.run(
            command, env={"HOME": str(tmp_path)}, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def phases():
        return [pod["status"]["phase"] for pod in live.call("GET", PODS)["items"]]

    live.call("POST", "/api/v1/nodes", make_node("one"))
    helm("install", "shop", CHART, "--wait")
    assert (phases(), live.request("GET", BANNER)[0]) == (["Running"], 200)

    helm("upgrade", "shop", CHART, "--wait", "--set=replicas=3,banner=false")
    assert (phases(), live.request("GET", BANNER)[0]) == (["Running"] * 3, 404)
    assert [each["status"] for each in json.loads(helm("history", "shop", "-ojson"))] == ["superseded", "deployed"]

    helm("uninstall", "shop", "--wait")
    live.settle()
    assert (phases(), live.call("GET", DEPLOYMENTS)["items"], json.loads(helm("list", "-ojson"))) == ([], [], [])
