import numpy as np

from kubesim.plugins import MAX_NODE_SCORE, Cycle, Handle, Ints, NodeView, Object, Plugin


class NodeResourcesAllocatable(Plugin):
    """Prefers the smallest nodes, or the largest, whatever runs on them."""

    # By default a millicore weighs as much as a mebibyte.
    defaults = {"mode": "Least", "resources": [{"name": "cpu", "weight": 2**20}, {"name": "memory", "weight": 1}]}

    def __init__(self, args: Object, handle: Handle) -> None:
        super().__init__(args, handle)
        if args["mode"] not in ("Least", "Most"):
            raise ValueError(f'mode must be "Least" or "Most", not {args["mode"]!r}')
        self._weights: dict[str, int] = {}
        for index, resource in enumerate(args["resources"] or self.defaults["resources"]):
            match resource:
                case {"name": str(name), "weight": int(weight), **others} if weight > 0 and not others:
                    self._weights[name] = weight
                case _:
                    raise ValueError(f"resources[{index}] must be a name and a positive weight")

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        weighted = (nodes.allocatable(name) * weight for name, weight in self._weights.items())
        sizes: Ints = sum(weighted, np.zeros(len(nodes), np.int64)) // sum(self._weights.values())
        return -sizes if self.args["mode"] == "Least" else sizes

    def normalize_score(self, cycle: Cycle, nodes: NodeView, scores: Ints) -> Ints:
        lowest = int(scores.min())
        return (scores - lowest) * MAX_NODE_SCORE // max(int(scores.max()) - lowest, 1)
