"""The standard wiring keeps the promises of `kubesim.kube.component`, through a proxy that delays every watch."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import orjson
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import CONFIG_MAPS, PODS, Resource
from kubesim.kube.wiring import plain_api
from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.kube.wiring.run import open_session, run_standard
from tests.clients import samples
from tests.support.builders import make_pod
from tests.support.live import PATIENCE_SECONDS

WIDGETS = Resource("example.com/v1", "widgets", "Widget", True)
LAG_SECONDS = 0.05


class Probe:
    """A component that remembers what it is shown."""

    def __init__(self, client):
        self.client, self.objects, self.at_first_work = client, {}, asyncio.Future()
        for resource in (PODS, CONFIG_MAPS, WIDGETS):
            client.watch(resource)

    def observe(self, resource, obj, deleted):
        self.objects[obj["metadata"]["name"]] = obj
        if deleted:
            del self.objects[obj["metadata"]["name"]]

    def work(self):
        if not self.at_first_work.done():
            self.at_first_work.set_result({name: obj["kind"] for name, obj in self.objects.items()})
        return False

    def wake_at(self):
        return None

    def waiting_for(self):
        return None

    def write(self, write):
        """The error's code, or else what had been observed when `done` ran."""
        outcome = asyncio.Future()
        self.client.send(write, lambda error: outcome.set_result(error.code if error else dict(self.objects)))
        self.client.stirred.set()
        return outcome


@asynccontextmanager
async def wired(cluster, scripted_watches=()):
    """A queue of the probes as they are built. The first watches of pods get `scripted_watches` for an answer."""
    probes, script = asyncio.Queue(), list(scripted_watches)

    def factory(client, clock):
        probes.put_nowait(probe := Probe(client))
        return probe

    async def relay(request):
        watching = "watch" in request.query
        if watching and script and request.path == PODS.path():
            return web.Response(body=script.pop(0))
        content = {"data": await request.read(), "headers": {"Content-Type": request.content_type}}
        async with upstream.request(request.method, cluster.url + request.path_qs, **content) as answer:
            response = web.StreamResponse(status=answer.status)
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await asyncio.sleep(LAG_SECONDS if watching else 0)
                await response.write(chunk)
            return response

    async with asyncio.timeout(PATIENCE_SECONDS), aiohttp.ClientSession() as upstream, RawTestServer(relay) as proxy:
        endpoint = Endpoint(f"http://127.0.0.1:{proxy.port}")
        async with open_session(endpoint) as session:
            wiring = asyncio.create_task(run_standard(factory, plain_api.PlainApi(session, endpoint, "probe")))
            try:
                yield probes
            finally:
                wiring.cancel()


def test_work_starts_once_every_page_has_been_observed(bare, monkeypatch):
    monkeypatch.setattr(plain_api, "PAGE_SIZE", 2)
    for name in "abcde":
        bare.call("POST", samples.PODS, make_pod(name))

    async def scenario():
        async with wired(bare) as probes:
            shown = await (await probes.get()).at_first_work
        assert shown == dict.fromkeys("abcde", "Pod")

    asyncio.run(scenario())


def test_done_runs_after_the_effect_has_been_observed(bare):
    held = make_pod("a", terminationGracePeriodSeconds=0)
    held["metadata"]["finalizers"] = ["example.com/hold"]

    async def scenario():
        async with wired(bare) as probes:
            probe = await probes.get()
            pod = (await probe.write(writes.create(PODS, held)))["a"]
            assert (await probe.write(writes.bind(pod, "one")))["a"]["spec"]["nodeName"] == "one"
            assert await probe.write(writes.bind(pod, "two")) == 409
            assert "a" in await probe.write(writes.patch(PODS, pod, {}))
            assert "deletionTimestamp" in (await probe.write(writes.delete(PODS, pod)))["a"]["metadata"]
            assert await probe.write(writes.patch(PODS, pod, {"metadata": {"finalizers": None}})) == {}

    asyncio.run(scenario())


def test_writes_to_one_object_land_in_order(bare):
    async def scenario():
        async with wired(bare) as probes:
            probe = await probes.get()
            versions = [make_pod("a", labels={"step": str(step)}) for step in range(6)]
            patches = [writes.Write("patch", PODS, "default", "a", each, "", writes.MERGE_PATCH) for each in versions]
            seen = await asyncio.gather(*map(probe.write, [writes.create(PODS, versions[0]), *patches[1:]]))
        assert [each["a"]["metadata"]["labels"]["step"] for each in seen] == list("012345")

    asyncio.run(scenario())


def test_a_resource_is_followed_once_it_is_served(bare):
    async def scenario():
        async with wired(bare) as probes:
            probe = await probes.get()
            assert await probe.at_first_work == {}
            bare.call("POST", samples.CRDS, samples.widget_definition())
            creation = writes.Write("create", WIDGETS, "default", "", samples.widget("a", 1))
            assert (await probe.write(creation))["a"]["spec"] == {"size": 1}

    asyncio.run(scenario())


def test_an_ended_watch_is_resumed_and_an_expired_one_starts_afresh(bare):
    expired = orjson.dumps({"type": "ERROR", "object": ApiError.expired("too old").status()}) + b"\n"
    bare.call("POST", samples.PODS, make_pod("a"))

    async def scenario():
        async with wired(bare, [expired, b""]) as probes:
            await probes.get()
            second = await probes.get()
            assert await second.at_first_work == {"a": "Pod"}
            assert set(await second.write(writes.create(PODS, make_pod("b")))) == {"a", "b"}
            assert probes.empty()

    asyncio.run(scenario())
