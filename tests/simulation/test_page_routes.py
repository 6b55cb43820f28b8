import asyncio

import orjson
import pytest
from aiohttp.test_utils import TestClient, TestServer

from kubesim.apiserver.http.app import build_app
from kubesim.apiserver.hub import Hub
from kubesim.apiserver.packed import Packed
from kubesim.apiserver.server import ApiServer
from kubesim.kube import writes
from kubesim.kube.clock import WallClock
from kubesim.kube.resources import PODS
from kubesim.simulation.overview import Overview
from kubesim.simulation.routes import page
from tests.support.builders import make_pod


@pytest.fixture
def server():
    return ApiServer(WallClock(), "seed")


def run(server, scenario):
    async def main():
        app = build_app(server, Hub(server, ()), page.routes)
        app[page.OVERVIEW] = Overview(server.store)
        async with TestClient(TestServer(app)) as client:
            await scenario(client)

    asyncio.run(main())


def test_without_a_bundle_the_page_says_how_to_build_it(server, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "BUNDLE", tmp_path)

    async def scenario(client):
        assert "pip install -e ." in await (await client.get("/")).text()
        assert (await client.get("/api")).status == 200

    run(server, scenario)


def test_the_page_has_a_strict_policy_and_only_its_own_files_are_served(server, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "BUNDLE", tmp_path)
    for name in ("index.html", "app.js", "other.txt"):
        (tmp_path / name).write_text("{nonce}")

    async def scenario(client):
        first, second = await client.get("/"), await client.get("/kubesim/ui/")
        policy = first.headers["Content-Security-Policy"]
        assert f"'nonce-{await first.text()}'" in policy
        assert await second.text() not in policy
        assert policy.startswith("default-src 'none';") and "unsafe" not in policy
        names = ("app.js", "other.txt", "..%2Fapp.js", "overview")
        assert [(await client.get(f"/kubesim/ui/{name}")).status for name in names] == [200, 404, 404, 400]

    run(server, scenario)


def test_the_overview_follows_pods_and_listens_only_while_a_page_is_open(server):
    def perform(write):
        server.registry.perform(write, "test")

    async def scenario(client):
        listeners = list(server.store.listeners)
        start_up = {"name": "init", "image": "init", "resources": {"requests": {"cpu": "2"}}}
        perform(writes.create(PODS, make_pod("placed", "1", "1Ki", nodeName="a", initContainers=[start_up])))
        for name in ("waiting", "alike"):
            perform(writes.create(PODS, make_pod(name)))
        async with client.ws_connect("/kubesim/ui/overview") as socket:
            assert await socket.receive_json() == {"expected": 3}
            (_, *unplaced), (common, placed) = (await socket.receive_json())["pods"]
            assert [own[0] for own in unplaced] == ["waiting", "alike"]
            assert (common[2], placed[2]) == ({"cpu": 2000, "memory": 1024}, "a")
            assert await socket.receive_json() == {"synced": True}
            await client.delete("/api/v1/namespaces/default/pods/waiting")
            assert await socket.receive_json() == {"pods": [[["default"], ["waiting"]]]}
        async with asyncio.timeout(60):
            while server.store.listeners != listeners:
                await asyncio.sleep(0)

    run(server, scenario)


async def first_frames(overview):
    frames = asyncio.Queue()
    stream = asyncio.create_task(overview.stream(frames.put))
    received = [await frames.get()]
    while received[-1] != b'{"synced":true}':
        received.append(await frames.get())
    stream.cancel()
    return list(map(orjson.loads, received))


def test_rows_that_were_made_ahead_change_no_answer_and_do_not_pile_up(server):
    def restore(name, cpu):
        server.registry.perform(writes.create(PODS, make_pod(name, cpu)), "test")
        pod = server.store.get(PODS.name, ("default", name)).obj
        with server.store.transaction():
            server.store.put_packed(PODS.name, Packed.of(pod, ()))

    def remove(name):
        with server.store.transaction():
            server.store.remove(PODS.name, server.store.get(PODS.name, ("default", name)))

    async def main():
        for name in ("kept", "replaced", "deleted"):
            restore(name, "1")
        overview = Overview(server.store)
        overview.prepare()
        await overview._preparation
        assert len(overview._rows[PODS.name]) == 3
        remove("deleted")
        remove("replaced")
        restore("replaced", "2")
        frames = await first_frames(overview)
        assert frames == await first_frames(Overview(server.store))
        assert {own[0]: common[2]["cpu"] for common, own in frames[1]["pods"]} == {"kept": 1000, "replaced": 2000}
        assert len(overview._rows[PODS.name]) == 2

    asyncio.run(main())
