"""Many watchers, writers that race, and a watcher that stops reading."""

import asyncio
import json
from contextlib import closing

import aiohttp

from kubesim.apiserver.watching import MAX_BACKLOG
from kubesim.kube.resources import CONFIG_MAPS
from tests.clients.samples import config_map
from tests.faults.observing import open_watch, version_now

MAPS = CONFIG_MAPS.path("default")
WATCHERS, WRITERS, INCREMENTS = 200, 8, 10


def test_200_watchers_see_every_change_once_and_in_order_and_no_update_is_lost(bare):
    start = bare.call("POST", MAPS, config_map("counter", count="0"))["metadata"]["resourceVersion"]
    total, conflicts = WRITERS * INCREMENTS, []

    async def watch(http, resumes_after):
        """Hangs up every so many events, and resumes from the last."""
        counts, version = [], start
        while True:
            async with http.get(MAPS, params={"watch": 1, "resourceVersion": version}) as response:
                for _ in range(resumes_after):
                    obj = json.loads(await response.content.readline())["object"]
                    if obj["metadata"]["name"] == "end":
                        return counts
                    counts.append(int(obj["data"]["count"]))
                    version = obj["metadata"]["resourceVersion"]

    async def increment(http):
        while True:
            obj = await (await http.get(f"{MAPS}/counter")).json()
            obj["data"]["count"] = str(int(obj["data"]["count"]) + 1)
            async with http.put(f"{MAPS}/counter", json=obj) as response:
                if response.status == 200:
                    return
                conflicts.append(response.status)

    async def write(http):
        for _ in range(INCREMENTS):
            await increment(http)

    async def run():
        async with aiohttp.ClientSession(bare.url, connector=aiohttp.TCPConnector(limit=0)) as http:
            watchers = asyncio.gather(*(watch(http, 10 + number) for number in range(WATCHERS)))
            await asyncio.gather(*(write(http) for _ in range(WRITERS)))
            await http.post(MAPS, json=config_map("end"), raise_for_status=True)
            return await watchers

    assert asyncio.run(run()) == [list(range(1, total + 1))] * WATCHERS
    assert set(conflicts) == {409}


def test_a_watcher_that_stops_reading_is_dropped_at_the_limit_having_missed_nothing_before(bare):
    """Its socket is first filled with large objects, so that the small ones queue in the server."""
    large = [f"large-{number}" for number in range(30)]
    connection, lines = open_watch(bare, MAPS, version_now(bare, MAPS))
    with closing(connection):
        for name in large:
            bare.call("POST", MAPS, config_map(name, text="x" * 1_000_000))
        small = [config_map(f"small-{number}") for number in range(MAX_BACKLOG // 2 + 1)]
        for each in small:
            each["metadata"]["uid"] = each["metadata"]["name"]
        bare.call("POST", "/api/v1/import", {"apiVersion": "v1", "kind": "List", "items": small})
        assert bare.call("GET", f"{MAPS}/small-0")
        bare.reset()  # A second change for each.
        received = [json.loads(line)["object"]["metadata"]["name"] for line in lines]
    assert received == large[: len(received)] != []
