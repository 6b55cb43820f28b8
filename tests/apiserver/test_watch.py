"""Watches and paged lists at their edges, on a server in this process whose limits can be made small."""

import asyncio
from contextlib import asynccontextmanager

import orjson
from aiohttp.test_utils import TestClient, TestServer

from kubesim.apiserver import store, watching
from kubesim.apiserver.http import watch
from kubesim.apiserver.http.app import build_app
from kubesim.apiserver.hub import Hub
from kubesim.kube.resources import CONFIG_MAPS, CRDS
from tests.apiserver.test_crds import WIDGETS, definition, widget

PATH = CONFIG_MAPS.path("default")


@asynccontextmanager
async def serving(sim):
    async with TestClient(TestServer(build_app(sim.server, Hub(sim.server, [])), handler_cancellation=True)) as client:
        yield client


def add(sim, *names, kind="ConfigMap", **content):
    made = sim.create(*({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **content} for name in names))
    return made["metadata"]["resourceVersion"]


async def event(response):
    line = orjson.loads(await response.content.readline())
    return line["type"], line["object"]


async def rest_of(response):
    events = map(orjson.loads, (await response.read()).splitlines())
    return [(each["type"], each["object"]["metadata"].get("name")) for each in events]


def test_a_watch_from_before_the_history_is_told_that_it_is_too_old(sim, monkeypatch):
    monkeypatch.setattr(store, "HISTORY_PER_RESOURCE", 2)
    forgotten, oldest = add(sim, "a"), add(sim, "b")
    add(sim, "c", "d")

    async def run():
        async with serving(sim) as client:
            kind, status = await event(await client.get(PATH, params={"watch": 1, "resourceVersion": forgotten}))
            assert (kind, status["code"], status["reason"]) == ("ERROR", 410, "Expired")
            _, obj = await event(await client.get(PATH, params={"watch": 1, "resourceVersion": oldest}))
            assert obj["metadata"]["name"] == "c"

    asyncio.run(run())


def test_a_quiet_watch_gets_a_bookmark_at_the_newest_version(sim, monkeypatch):
    monkeypatch.setattr(watch, "BOOKMARK_SECONDS", 0.01)

    async def run():
        async with serving(sim) as client:
            response = await client.get(PATH, params={"watch": 1, "allowWatchBookmarks": "true"})
            metadata = {"resourceVersion": add(sim, "elsewhere", kind="Secret")}
            assert await event(response) == (
                "BOOKMARK",
                {"kind": "ConfigMap", "apiVersion": "v1", "metadata": metadata},
            )

    asyncio.run(run())


def test_initial_events_end_with_a_bookmark_before_any_later_change(sim):
    version = add(sim, "b", "a")
    query = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan", "allowWatchBookmarks": "true"}

    async def run():
        async with serving(sim) as client:
            response = await client.get(PATH, params={"watch": 1, **query})
            add(sim, "c")
            seen = [(await event(response))[1]["metadata"] for _ in range(4)]
            assert [each.get("name") for each in seen] == ["a", "b", None, "c"]
            assert seen[2] == {"resourceVersion": version, "annotations": {"k8s.io/initial-events-end": "true"}}

    asyncio.run(run())


def test_a_watcher_that_stops_reading_is_dropped_and_others_go_on(sim, monkeypatch):
    monkeypatch.setattr(watching, "MAX_BACKLOG", 5)
    names = [f"n{number}" for number in range(100)]

    async def run():
        async with serving(sim) as client:
            stalled = await client.get(PATH, params={"watch": 1})
            reading = await client.get(
                PATH, params={"watch": 1}, headers={"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
            )
            for name in names:  # Far more than the sockets can hold.
                add(sim, name, data={"k": "x" * 500_000})
                assert (await event(reading))[1]["rows"][0]["cells"][0] == name
            received = [name for _, name in await rest_of(stalled)]
            assert received == names[: len(received)] != names

    asyncio.run(run())


def test_deleting_a_definition_deletes_its_objects_and_then_ends_their_watches(sim):
    sim.create(definition(), widget())

    async def run():
        async with serving(sim) as client:
            response = await client.get(WIDGETS.path(), params={"watch": 1})
            sim.delete(CRDS, WIDGETS.name)
            assert await rest_of(response) == [("ADDED", "a"), ("DELETED", "a")]

    asyncio.run(run())


def test_pages_come_from_one_moment_for_as_long_as_the_history_reaches(sim, monkeypatch):
    monkeypatch.setattr(store, "HISTORY_PER_RESOURCE", 4)
    add(sim, "a", "b", "c")

    async def run():
        async with serving(sim) as client:
            token = (await (await client.get(PATH, params={"limit": 1})).json())["metadata"]["continue"]
            sim.delete(CONFIG_MAPS, "b")
            for _ in range(2):  # From the kept snapshot, and then from the history.
                page = await (await client.get(PATH, params={"continue": token})).json()
                assert [each["metadata"]["name"] for each in page["items"]] == ["b", "c"]
            add(sim, *"defgh")
            assert (await client.get(PATH, params={"continue": token})).status == 410

    asyncio.run(run())


def test_a_watch_from_a_version_that_never_was_is_told_to_list_again(sim, monkeypatch):
    monkeypatch.setattr(watch, "FUTURE_VERSION_SECONDS", 0)

    async def run():
        async with serving(sim) as client:
            kind, status = await event(await client.get(PATH, params={"watch": 1, "resourceVersion": 10**6}))
            assert (kind, status["details"]["causes"][0]["reason"]) == ("ERROR", "ResourceVersionTooLarge")

    asyncio.run(run())
