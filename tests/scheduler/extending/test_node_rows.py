import pytest

from kubesim import Cluster
from kubesim.plugins import Plugin, Rejection, node_named, node_rows
from tests.support.builders import make_node, make_pod
from tests.support.configs import with_plugins


@pytest.fixture
def watched():
    """A cluster, a function that gives each node's row as a new pod's filter sees it, and the nodes measured."""
    measured, rows = [], {}

    class Rows(Plugin):
        def measure(self, node):
            measured.append(node.name)
            return [int(node.labels.get("size", 0)), *(pod.requests["cpu"] for pod in node.pods)]

        def filter(self, cycle, nodes):
            matrix = node_rows(nodes, self.measure)
            rows.clear()
            rows.update({nodes.node(position).name: row for position, row in enumerate(matrix.tolist())})
            assert [node_named(nodes, name).name for name in rows] == list(rows)
            matrix[:] = -1  # It is the plugin's own copy.
            yield Rejection("only looking", matrix[:, 0] < 0)

    def look():
        cluster.settle()
        measured.clear()
        cluster.apply(make_pod("probe"))
        cluster.settle()
        cluster.delete("pod", "probe")
        return rows

    cluster = Cluster(plugins=Rows, scheduler_config=with_plugins(filter={"enabled": [{"name": "Rows"}]}))
    cluster.apply(make_node("a"), make_node("b"), make_node("c", labels={"size": "3"}))
    return cluster, look, measured


def test_rows_follow_pods_and_nodes_and_only_what_changed_is_measured(watched):
    cluster, look, measured = watched
    assert (look(), measured) == ({"a": [0], "b": [0], "c": [3]}, ["a", "b", "c"])
    assert (look(), measured) == ({"a": [0], "b": [0], "c": [3]}, [])
    cluster.apply(make_pod("p", "1", nodeName="b"), make_pod("q", "2", nodeName="b"))
    assert (look(), measured) == ({"a": [0, 0, 0], "b": [0, 1000, 2000], "c": [3, 0, 0]}, ["b"])
    cluster.delete("pod", "p")
    cluster.patch("node", "c", {"metadata": {"labels": {"size": "4"}}})
    assert (look(), measured) == ({"a": [0, 0, 0], "b": [0, 2000, 0], "c": [4, 0, 0]}, ["b", "c"])
    cluster.delete("node", "a")
    cluster.apply(make_node("d"))
    assert look() == {"b": [0, 2000, 0], "c": [4, 0, 0], "d": [0, 0, 0]}


def test_a_failing_measure_fails_the_attempt_until_the_node_is_mended(watched):
    cluster, look, _ = watched
    cluster.apply(make_node("b", labels={"size": "big"}), make_pod("p"))
    cluster.advance(1)
    assert 'running Filter plugin "Rows": ValueError' in cluster.pod("p").message
    cluster.apply(make_node("b", labels={"size": "2"}))
    assert look() == {"a": [0], "b": [2], "c": [3]}
