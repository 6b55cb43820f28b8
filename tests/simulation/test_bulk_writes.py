"""What other clients see while an import, a reset or a delete-collection is part-way.

The server shares the test's event loop and pauses after every object, so "part-way" is a matter of turns, not of time.
"""

import asyncio
import gc
import json
import shutil
from contextlib import asynccontextmanager, closing, nullcontext
from functools import partial

import aiohttp
import pytest

from kubesim.apiserver import database, store, turns, watching
from kubesim.apiserver.database import Database
from kubesim.apiserver.hub import Hub
from kubesim.apiserver.packed import PackedRecord
from kubesim.apiserver.server import ApiServer, Bulk
from kubesim.kube.clock import VirtualClock
from kubesim.kube.objects import with_metadata
from kubesim.kube.resources import CONFIG_MAPS, CRDS, NAMESPACES, SERVICES
from kubesim.simulation.access import Access
from kubesim.simulation.address import listen, url_of
from kubesim.simulation.launch import Sockets
from kubesim.simulation.live import build_runner
from tests.clients.samples import config_map
from tests.support.dumps import dumped

MAPS, IMPORT, RESET = CONFIG_MAPS.path("default"), "/api/v1/import", "/api/v1/reset"
NAMES = [f"map-{number:04}" for number in range(1500)]
BOTH_FORMS = pytest.mark.parametrize("form", [dumped, dict], ids=["restored", "manifests"])


@pytest.fixture(autouse=True)
def _pause_at_every_step(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)


class Served:
    def __init__(self, server, hub, http):
        self.store, self.hub, self.http = server.store, hub, http

    async def request(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        data = None if body is None else json.dumps(body)
        async with self.http.request(method, path, data=data, headers={"Content-Type": kind}) as response:
            return response.status, await response.json(content_type=None) if path != "/readyz" else None

    async def call(self, method, path, body=None):
        code, answer = await self.request(method, path, body)
        assert code < 300, answer
        return answer

    async def names(self):
        return [each["metadata"]["name"] for each in (await self.call("GET", MAPS))["items"]]

    @property
    def is_part_way(self):
        return self.store.guard is not None

    async def begin(self, method, path, body=None):
        """Returns the request's task once some of its objects have been written."""
        task = asyncio.create_task(self.request(method, path, body))
        while not self.is_part_way:
            assert not task.done(), task.result()
            await asyncio.sleep(0)
        for _ in range(20):
            await asyncio.sleep(0)
        return task

    async def watch(self, version=None):
        version = version or self.store.revision
        response = await self.http.get(MAPS, params={"watch": 1, "resourceVersion": version})
        return (json.loads(line) async for line in response.content)


@asynccontextmanager
async def served(folder=None):
    with closing(Database(folder)) if folder else nullcontext() as disk:
        server = ApiServer(VirtualClock(), "seed", disk and disk.store)
        hub, socket = Hub(server, ()), listen("127.0.0.1", 0)
        url, runner = url_of(socket), await build_runner(server, hub, Sockets(socket, Access()))
        try:
            async with aiohttp.ClientSession(url) as http:
                yield Served(server, hub, http)
        finally:
            await runner.cleanup()


def maps(form=dumped, **data):
    return [form(config_map(name, **data)) for name in NAMES]


def summary_of(event):
    return event["type"], event["object"]["metadata"]["name"]


def version_of(obj):
    return int(obj["metadata"]["resourceVersion"])


@BOTH_FORMS
@pytest.mark.parametrize("on_disk", [False, True], ids=["in memory", "on disk"])
def test_reads_writes_and_watches_go_on_during_an_import_and_see_none_of_it(form, on_disk, tmp_path):
    async def run():
        async with served(tmp_path if on_disk else None) as cluster:
            events = await cluster.watch()
            importing = await cluster.begin("POST", IMPORT, maps(form))
            await cluster.call("GET", "/readyz")
            await cluster.call("POST", MAPS, config_map("meanwhile"))
            seen = [await anext(events)]
            assert await cluster.names() == ["meanwhile"]
            assert cluster.is_part_way
            assert (await importing)[0] == 200
            await cluster.call("POST", MAPS, config_map("afterwards"))
            seen += [await anext(events) for _ in range(len(NAMES) + 1)]
            assert list(map(summary_of, seen)) == [("ADDED", name) for name in ("meanwhile", *NAMES, "afterwards")]
            versions = [version_of(event["object"]) for event in seen]
            assert versions == sorted(set(versions))
            resumed = await cluster.watch(versions[0])
            assert [await anext(resumed) for _ in seen[1:]] == seen[1:]
            listed = await cluster.call("GET", MAPS)
            assert len(listed["items"]) == len(seen)
        if on_disk:
            async with served(tmp_path) as cluster:
                assert await cluster.call("GET", MAPS) == listed

    asyncio.run(run())


def test_an_import_builds_on_a_write_that_came_before_it_reached_the_object_and_one_that_came_after_waits():
    async def run():
        async with served() as cluster:
            await cluster.call("POST", IMPORT, maps(dict, old="1"))
            importing = await cluster.begin("POST", IMPORT, maps(dict, imported="1"))
            first, last = (f"{MAPS}/{name}" for name in (NAMES[0], NAMES[-1]))
            late = asyncio.create_task(cluster.call("PATCH", first, {"data": {"patched": "1"}}))
            early = await cluster.call("PATCH", last, {"data": {"patched": "1"}})
            assert (cluster.is_part_way, late.done(), early["data"]) == (True, False, {"old": "1", "patched": "1"})
            await asyncio.gather(importing, late)
            for path in (first, last):
                assert (await cluster.call("GET", path))["data"] == {"old": "1", "imported": "1", "patched": "1"}

    asyncio.run(run())


def test_a_service_and_the_end_of_a_namespace_wait_for_an_import():
    def service(name):
        spec = {"clusterIP": "10.96.0.77", "ports": [{"port": 80}]}
        return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}

    async def run():
        async with served() as cluster:
            await cluster.call("POST", NAMESPACES.path(), {"metadata": {"name": "team"}})
            importing = await cluster.begin("POST", IMPORT, [service("imported"), *maps(dict)])
            twin, ended, imported = await asyncio.gather(
                cluster.request("POST", SERVICES.path("default"), service("twin")),
                cluster.call("DELETE", NAMESPACES.path(name="team")),
                importing,
            )
            assert (twin[0], imported[1]["skipped"]) == (422, [])
            assert version_of(ended) > version_of(await cluster.call("GET", f"{MAPS}/{NAMES[-1]}"))

    asyncio.run(run())


def test_an_import_whose_sender_hangs_up_during_its_commit_is_still_whole():
    async def run():
        async with served() as cluster:
            (await cluster.begin("POST", IMPORT, maps())).cancel()
            while not (names := await cluster.names()):
                pass
            assert names == NAMES

    asyncio.run(run())


def test_an_import_that_fails_part_way_leaves_only_the_other_writes(monkeypatch):
    monkeypatch.setattr(store, "MAX_OF_ONE_RESOURCE", len(NAMES) - 1)

    async def run():
        async with served() as cluster:
            events = await cluster.watch()
            importing = await cluster.begin("POST", IMPORT, maps())
            await cluster.call("POST", MAPS, config_map("meanwhile"))
            await cluster.call("POST", MAPS, config_map(NAMES[0], mine="1"))  # It waits, and then there is no clash.
            assert (await importing)[0] == 403
            assert await cluster.names() == [NAMES[0], "meanwhile"]
            assert [summary_of(await anext(events)) for _ in range(2)] == [("ADDED", "meanwhile"), ("ADDED", NAMES[0])]

    asyncio.run(run())


@pytest.mark.parametrize("ending", ["committed", "disk full", "killed"])
def test_on_disk_writes_go_on_between_an_imports_rows_which_count_only_once_it_commits(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "ROWS_PER_BATCH", 5)
    folder, killed = tmp_path / "data", tmp_path / "killed"

    async def run():
        async with served(folder) as cluster:
            sql = cluster.store.journal._connection
            importing = await cluster.begin("POST", IMPORT, maps())
            while not sql.execute("SELECT 1 FROM objects WHERE name = ?", (NAMES[50],)).fetchone():
                await asyncio.sleep(0)
            await cluster.call("POST", MAPS, config_map("meanwhile"))
            assert await cluster.names() == ["meanwhile"]
            shutil.copytree(folder, killed)
            if ending == "disk full":
                sql.execute("PRAGMA max_page_count = 1")
            assert (await importing)[0] == (507 if ending == "disk full" else 200)
            await cluster.hub.write_in_bulk(Bulk(partial(write_one, "so"), starts_epoch=False, room=10**6))
        for later in ("then", "yet"):  # Each moves the revision past the import's rows, had they stayed.
            async with served(killed if ending == "killed" else folder) as cluster:
                await cluster.hub.write_in_bulk(Bulk(partial(write_one, later), starts_epoch=False, room=10**6))
                names = await cluster.names()
        before = {"committed": [*NAMES, "meanwhile", "so"], "disk full": ["meanwhile", "so"], "killed": ["meanwhile"]}
        assert names == [*before[ending], "then", "yet"]

    asyncio.run(run())


def write_one(name, server):
    server.store.put(CONFIG_MAPS.name, with_metadata(dumped(config_map(name)), namespace="default"))
    yield


def test_writes_wait_once_they_have_used_the_revisions_left_for_them():
    async def run():
        async with served() as cluster:
            may_end = asyncio.Event()

            def steps(server):
                yield from write_one("drafted", server)
                while not may_end.is_set():
                    yield

            drafting = asyncio.create_task(cluster.hub.write_in_bulk(Bulk(steps, starts_epoch=False, room=1)))
            first = await cluster.call("POST", MAPS, config_map("first"))
            second = asyncio.create_task(cluster.call("POST", MAPS, config_map("second")))
            for _ in range(5):
                assert await cluster.names() == ["first"]
            may_end.set()
            await drafting
            assert version_of(await second) == version_of(first) + 2

    asyncio.run(run())


def test_a_reset_shows_the_old_cluster_until_it_is_whole_and_a_write_lands_after_it(tmp_path):
    async def run():
        async with served(tmp_path) as cluster:
            await cluster.call("POST", IMPORT, maps(text="kept"))
            before = cluster.store.revision
            events = await cluster.watch()
            resetting = await cluster.begin("PUT", RESET)
            write = asyncio.create_task(cluster.call("POST", MAPS, config_map("after")))
            assert await cluster.names() == NAMES
            assert (cluster.is_part_way, write.done()) == (True, False)
            await asyncio.gather(resetting, write)
            assert await cluster.names() == ["after"]
            seen = [await anext(events) for _ in range(len(NAMES) + 1)]
            assert list(map(summary_of, seen)) == [*(("DELETED", name) for name in NAMES), ("ADDED", "after")]
            assert seen[0]["object"]["data"] == {"text": "kept"}
            versions = [before, *(version_of(event["object"]) for event in seen)]
            assert versions == sorted(set(versions))
        async with served(tmp_path) as cluster:
            assert (await cluster.names(), cluster.store.revision) == (["after"], versions[-1])

    asyncio.run(run())


def test_a_watcher_of_more_changes_than_are_kept_is_told_to_list_again_and_a_reset_frees_them(monkeypatch):
    monkeypatch.setattr(store, "HISTORY_PER_RESOURCE", 10)
    monkeypatch.setattr(watching, "MAX_BACKLOG", 100)

    def records_alive():
        return sum(type(each) is PackedRecord for each in gc.get_objects())

    async def run():
        async with served() as cluster:
            before, alive = cluster.store.revision, records_alive()
            events = await cluster.watch()
            await cluster.call("POST", IMPORT, maps())
            assert [event async for event in events] == []
            assert [event["object"]["code"] async for event in await cluster.watch(before)] == [410]
            await cluster.call("PUT", RESET)
            assert records_alive() == alive + 10

    gc.collect()
    gc.disable()
    try:
        asyncio.run(run())
    finally:
        gc.enable()


def test_a_delete_collection_lets_others_in_and_passes_over_what_they_delete():
    async def run():
        async with served() as cluster:
            await cluster.call("POST", IMPORT, maps())
            deleting = asyncio.create_task(cluster.call("DELETE", MAPS))
            while cluster.store.get(CONFIG_MAPS.name, ("default", NAMES[0])):
                await asyncio.sleep(0)
            await cluster.call("DELETE", f"{MAPS}/{NAMES[-1]}")
            await cluster.call("POST", MAPS, config_map("later"))
            assert len((await deleting)["items"]) == len(NAMES)
            assert await cluster.names() == ["later"]

    asyncio.run(run())


def test_a_components_batch_that_clashes_is_made_once_after_the_import():
    async def run():
        async with served() as cluster, cluster.http.ws_connect("/kubesim/v1/link?component=controllers") as link:
            await link.send_bytes(json.dumps({"seen": 0, "busy": None}).encode())
            importing = await cluster.begin("POST", IMPORT, maps(dict))
            batch = [
                ["create", "v1", "configmaps", "default", "", config_map(n), "", "", False] for n in ("a", NAMES[0])
            ]
            await link.send_bytes(json.dumps({"writes": batch}).encode())
            results = json.loads(await link.receive_bytes())["results"]
            assert [status and status["reason"] for status in results] == [None, "AlreadyExists"]
            assert (await importing)[1]["kinds"]["ConfigMap"]["applied"] == len(NAMES)

    asyncio.run(run())


def widgets(largest):
    schema = {"type": "object", "properties": {"size": {"type": "integer", "maximum": largest}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"plural": "widgets", "kind": "Widget"}
    spec = {"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]}
    return {
        "apiVersion": CRDS.api_version,
        "kind": CRDS.kind,
        "metadata": {"name": "widgets.example.com"},
        "spec": spec,
    }


@pytest.mark.parametrize(("imported", "code"), [([widgets(5)], 422), ([widgets(50)], 201), ([], 404)])
def test_a_custom_resource_that_waited_is_checked_by_the_definition_that_the_import_left(imported, code):
    widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "one"}, "size": 7}

    async def run():
        async with served() as cluster:
            await cluster.call("POST", CRDS.path(), widgets(10))
            importing = await cluster.begin("POST", f"{IMPORT}?mode=replace", [*imported, *maps()])
            assert (await cluster.request("POST", "/apis/example.com/v1/widgets", widget))[0] == code
            assert (await importing)[0] == 200

    asyncio.run(run())


@pytest.mark.parametrize("on_disk", [False, True], ids=["in memory", "on disk"])
def test_a_write_that_waited_gets_each_warning_once(on_disk, tmp_path):
    async def run():
        async with served(tmp_path if on_disk else None) as cluster:
            importing = await cluster.begin("POST", f"{IMPORT}?mode=replace", maps())
            async with cluster.http.post(MAPS, json={**config_map("odd"), "colour": "red"}) as response:
                assert (response.status, len(response.headers.getall("Warning"))) == (201, 1)
            await importing

    asyncio.run(run())
