import asyncio

import pytest

from kubesim.apiserver import listing, turns
from kubesim.apiserver.selection import Selection
from kubesim.kube.resources import CONFIG_MAPS
from tests.support.controllers import make_config


@pytest.mark.parametrize("limit", [0, 1, 3, 5])
def test_a_filtered_list_lets_others_write_and_still_shows_one_moment(sim, monkeypatch, limit):
    monkeypatch.setattr(listing, "RECORDS_PER_STEP", 2)
    monkeypatch.setattr(turns, "SORTED_PER_STEP", 3)
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    sim.create(*(make_config(name, labels={"wanted": str(name in "cdfij")}) for name in "abcdefghij"))
    selection = Selection(sim.server.registry.catalog[CONFIG_MAPS], "default", "wanted=True")

    async def run():
        asyncio.get_running_loop().call_soon(sim.delete, CONFIG_MAPS, "i")
        pages = [await sim.server.lister.page_in_turns(selection, limit=limit)]
        assert sim.get(CONFIG_MAPS, "i") is None
        while token := pages[-1].metadata.get("continue"):
            pages.append(await sim.server.lister.page_in_turns(selection, limit=limit, token=token))
        return [[record.key[1] for record in page.records] for page in pages]

    pages = asyncio.run(run())
    assert "".join(map("".join, pages)) == "cdfij"
    assert len(pages[0]) == (limit or 5)
