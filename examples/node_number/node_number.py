"""Sends a pod to a node whose name ends in the same digit as its own."""

from kubesim.plugins import MAX_NODE_SCORE, SKIP, Cycle, Node, NodePlugin, NodeView, Skip


class NodeNumber(NodePlugin):
    defaults = {"reverse": False}  # True avoids such nodes instead

    def pre_score(self, cycle: Cycle, nodes: NodeView) -> Skip | None:
        return None if cycle.pod.name[-1].isdigit() else SKIP

    def score_node(self, cycle: Cycle, node: Node) -> int:
        same = node.name[-1] == cycle.pod.name[-1]
        return MAX_NODE_SCORE if same != self.args["reverse"] else 0
