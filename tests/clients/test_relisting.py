import asyncio
import gc
import weakref

import pytest

from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.kube.wiring.run import run_component
from kubesim.simulation.settings import Settings


@pytest.mark.parametrize("name", ["scheduler", "controllers"])
def test_a_reset_frees_what_the_component_held_before(bare, name):
    make, made, alive = Settings().factory(name), [], asyncio.Queue()

    def factory(client, clock):
        alive.put_nowait(sum(each() is not None for each in made))
        made.append(weakref.ref(component := make(client, clock)))
        return component

    async def counts():
        running = asyncio.create_task(run_component(name, factory, Endpoint(bare.url)))
        found = [await alive.get()]
        for _ in range(2):
            await asyncio.to_thread(bare.reset)
            found.append(await alive.get())
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        return found

    gc.disable()
    try:
        assert asyncio.run(counts()) == [0, 0, 0]
    finally:
        gc.enable()
