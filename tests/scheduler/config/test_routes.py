import psutil
import yaml

from tests.support.builders import make_node, make_pod
from tests.support.configs import config, named, with_plugins
from tests.support.live import Live, eventually, kubesim

PATH = "/api/v1/schedulerconfiguration"


def test_what_get_returns_can_be_posted_back(live):
    before = live.call("GET", PATH)
    assert live.request("POST", PATH, before)[0] == 202
    assert live.call("GET", PATH) == before


def test_a_bad_one_is_refused_and_the_old_one_keeps_scheduling(live):
    before = live.call("GET", PATH)
    code, status = live.request("POST", PATH, with_plugins(score={"enabled": named("NodeResourceFit")}))
    assert (code, status["details"]["causes"][0]["field"]) == (422, "profiles[0].plugins.score.enabled[0].name")
    for body in (b"", b"[1]", b"{", b"\xff\xfe\x00"):
        assert live.request("POST", PATH, body)[0] == 400
    assert live.request("POST", PATH, before, {"Content-Type": "text/plain"})[0] == 415
    assert live.call("GET", PATH) == before
    live.call("POST", "/api/v1/nodes", make_node("a"))
    live.call("POST", "/api/v1/namespaces/default/pods", make_pod("p"))
    live.settle()
    assert live.call("GET", "/api/v1/namespaces/default/pods/p")["spec"]["nodeName"] == "a"


def test_without_our_scheduler_the_routes_say_why(bare):
    for method, body in (("GET", None), ("POST", config())):
        code, status = bare.request(method, PATH, body)
        assert (code, "--no-scheduler" in status["message"]) == (503, True)


def test_a_change_outlives_the_scheduler_and_a_reset_brings_back_the_file(tmp_path):
    (file := tmp_path / "config.yaml").write_text(yaml.dump(config("v1beta3", percentageOfNodesToScore=11)))
    with Live(tmp_path, "--no-controllers", "--scheduler-config", file) as live:

        def percentage():
            code, answer = live.request("GET", PATH)
            return code == 200 and answer["percentageOfNodesToScore"]

        assert percentage() == 11
        body = yaml.dump(config(percentageOfNodesToScore=22)).encode()
        assert live.request("POST", PATH, body, {"Content-Type": "application/yaml"})[0] == 202
        [scheduler] = psutil.Process(live.process.pid).children()
        scheduler.kill()
        eventually(lambda: "restarting it" in live.log)
        assert eventually(percentage) == 22
        live.reset()
        assert percentage() == 11


def test_up_refuses_a_bad_file(tmp_path):
    (file := tmp_path / "config.yaml").write_text(yaml.dump(config(parallelism=0)))
    done = kubesim("up", "--port=0", "--no-controllers", "--scheduler-config", file)
    assert done.returncode == 2
    assert f"{file}: parallelism: Invalid value: 0" in done.stderr
    assert "Traceback" not in done.stderr
