import http.client
import itertools
import random
import sqlite3
import threading
from contextlib import closing, suppress

import psutil
import pytest

from tests.support.builders import make_pod
from tests.support.live import Live, eventually, kubesim

BARE = ("--no-scheduler", "--no-controllers")
MAPS = "/api/v1/namespaces/default/configmaps"
PODS = "/api/v1/namespaces/default/pods"
CONFIGURATION = "/api/v1/schedulerconfiguration"


def names_in(cluster):
    return {each["metadata"]["name"] for each in cluster.call("GET", MAPS)["items"]}


def test_objects_configuration_and_revisions_outlive_the_server(tmp_path):
    flags = f"--data-dir={tmp_path / 'data'}", "--nodes=1"
    with Live(tmp_path, *flags) as first:
        first.call("POST", CONFIGURATION, {**first.call("GET", CONFIGURATION), "podMaxBackoffSeconds": 42})
        first.call("POST", PODS, make_pod("p", cpu="8"))
        service = first.call(
            "POST",
            "/api/v1/namespaces/default/services",
            {"metadata": {"name": "s"}, "spec": {"ports": [{"port": 80}]}},
        )
        first.settle()
        before = first.call("GET", PODS)
    with Live(tmp_path, *flags) as second:
        second.settle()
        assert second.call("GET", f"{PODS}?fieldSelector=spec.nodeName=node-1")["items"] == before["items"]
        assert second.call("GET", CONFIGURATION)["podMaxBackoffSeconds"] == 42
        late = second.call("POST", PODS, make_pod("late", cpu="1"))
        second.settle()
        assert int(late["metadata"]["resourceVersion"]) > int(before["metadata"]["resourceVersion"])
        assert "nodeName" not in second.call("GET", f"{PODS}/late")["spec"]
        twin = {"metadata": {"name": "twin"}, "spec": service["spec"]}
        assert second.request("POST", "/api/v1/namespaces/default/services", twin)[0] == 422
        assert second.call("GET", f"{PODS}?watch=1&resourceVersion=2")["object"]["code"] == 410


def test_kill_9_during_writes_loses_no_answered_write(tmp_path):
    answered, numbers, rng = [], itertools.count(), random.Random(1)

    def write_until_killed(cluster):
        with suppress(OSError, http.client.HTTPException):
            while True:
                answered.append(cluster.call("POST", MAPS, {"metadata": {"name": f"m{next(numbers)}"}})["metadata"])

    for round_number in range(21):
        with Live(tmp_path, f"--data-dir={tmp_path / 'data'}", *BARE) as cluster:
            assert names_in(cluster) >= {each["name"] for each in answered}
            if round_number < 20:
                writers = [threading.Thread(target=write_until_killed, args=(cluster,)) for _ in range(4)]
                enough = len(answered) + rng.randrange(5, 60)
                for writer in writers:
                    writer.start()
                eventually(lambda enough=enough: len(answered) >= enough)
                cluster.process.kill()
                for writer in writers:
                    writer.join()
    assert len({each["resourceVersion"] for each in answered}) == len(answered)


def test_a_full_disk_fails_the_write_and_loses_nothing(tmp_path):
    flags = f"--data-dir={tmp_path / 'data'}", *BARE
    with Live(tmp_path, *flags) as cluster:
        server, stored = psutil.Process(cluster.process.pid), set()
        limits = server.rlimit(psutil.RLIMIT_FSIZE)
        server.rlimit(psutil.RLIMIT_FSIZE, (2**20, limits[1]))
        for number in range(50):
            code, answer = cluster.request(
                "POST", MAPS, {"metadata": {"name": f"m{number}"}, "data": {"k": "x" * 100_000}}
            )
            if code != 201:
                break
            stored.add(f"m{number}")
        assert (code, answer["reason"]) == (507, "InsufficientStorage")
        assert names_in(cluster) == stored
        server.rlimit(psutil.RLIMIT_FSIZE, limits)
        cluster.call("POST", MAPS, {"metadata": {"name": "after"}})
    with Live(tmp_path, *flags) as cluster:
        assert names_in(cluster) == {*stored, "after"}


def test_a_second_server_on_the_folder_is_refused(tmp_path):
    with Live(tmp_path, f"--data-dir={tmp_path / 'data'}", *BARE):
        done = kubesim("up", "--port=0", f"--data-dir={tmp_path / 'data'}", *BARE)
    assert (done.returncode, done.stderr) == (2, f"error: --data-dir: another kubesim is using {tmp_path / 'data'}\n")


def run_sql(statement):
    def change(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(statement)

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        pytest.param(lambda path: path.write_bytes(b"junk" * 999), "is damaged", id="overwritten"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged", id="cut short"),
        pytest.param(run_sql("UPDATE objects SET json = x'7b'"), "is damaged", id="a row is garbled"),
        pytest.param(run_sql("PRAGMA user_version = 2"), "has format 2, newer", id="a newer format"),
        pytest.param(run_sql("PRAGMA application_id = 1"), "is not a kubesim database", id="another program's"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_refused_and_left_alone(tmp_path, change, message):
    flags = f"--data-dir={tmp_path / 'data'}", *BARE
    with Live(tmp_path, *flags):
        pass
    change(database := tmp_path / "data/kubesim.db")
    content = database.read_bytes()
    done = kubesim("up", "--port=0", *flags)
    assert done.returncode == 2
    assert message in done.stderr
    assert database.read_bytes() == content
