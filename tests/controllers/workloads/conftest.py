import pytest

from tests.support.builders import make_node


@pytest.fixture
def cluster(sim):
    """`sim` with three nodes."""
    sim.create(*(make_node(f"node-{number}") for number in range(3)))
    sim.settle()
    return sim
