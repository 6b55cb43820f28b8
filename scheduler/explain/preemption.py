"""Whether evicting pods of lower priority would make room, found without evicting any."""

from collections.abc import Iterable

import numpy as np

from kubesim.kube.objects import Object
from kubesim.kube.wording import counted
from kubesim.scheduler.arrays import Mask
from kubesim.scheduler.cycle import PRE_FILTER
from kubesim.scheduler.explain.probe import Probe
from kubesim.scheduler.node_view import NodeView, WithoutLowerPriority
from kubesim.scheduler.tallies import BelowPriority, PodCount
from kubesim.scheduler.verdicts import Verdicts

HOPELESS = {
    "NodeResourcesFit": "the pod asks for more than the node has even when empty",
    PRE_FILTER: "the pod is restricted to other nodes",
}


def preemption(probe: Probe) -> Object:
    cycle, verdicts = probe.cycle, probe.verdicts
    table, priority = cycle.table, cycle.pod.priority
    hopeful = verdicts.resolvable()
    has_victims = hopeful & (table.placed.totals(BelowPriority(PodCount(), priority)) > 0)
    emptied = Verdicts(len(table))
    if has_victims.any():
        emptied = cycle.run_filters(NodeView(table).adjusted(WithoutLowerPriority(priority)))
    causes = (
        *(
            (nodes, HOPELESS.get(plugin, f"no eviction would satisfy {plugin}"))
            for plugin, nodes in _firsts(verdicts, ~hopeful)
        ),
        (hopeful & ~has_victims, f"no pod there has a priority below this pod's {priority}"),
        *(
            (nodes, f"with every pod of lower priority gone, it would still fail {plugin}")
            for plugin, nodes in _firsts(emptied, has_victims)
        ),
    )
    obstacles = [{"count": int(nodes.sum()), "text": text} for nodes, text in causes if nodes.any()]
    workable = int(np.count_nonzero(has_victims & emptied.feasible))
    barred = ""
    if "DefaultPreemption" not in (plugin.name for plugin in cycle.profile.at["postFilter"]):
        barred = f"the profile {cycle.profile.name} does not run DefaultPreemption"
    elif cycle.pod.spec.get("preemptionPolicy") == "Never":
        barred = "the pod's preemptionPolicy is Never"
    if workable:
        room = f"Evicting pods of lower priority would make room on {counted(workable, 'node')}"
        text = f"{room}, but {barred}." if barred else f"{room}."
    else:
        text = f"Preemption would not help{f', and {barred}' if barred else ''}."
    return {"helps": bool(workable and not barred), "text": text, "obstacles": obstacles}


def _firsts(verdicts: Verdicts, among: Mask) -> Iterable[tuple[str, Mask]]:
    """The nodes, by the first plugin that rejects each."""
    nodes: dict[str, Mask] = {}
    for plugin, rejection in verdicts.decisive(among):
        nodes[plugin] = rejection.nodes | nodes.get(plugin, False)
    return nodes.items()
