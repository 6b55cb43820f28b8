"""Whether evicting pods of lower priority would make room, found without evicting any."""

import numpy as np

from kubesim.kube.objects import Object
from kubesim.kube.wording import counted, listed
from kubesim.scheduler.arrays import Mask
from kubesim.scheduler.explain.probe import Probe
from kubesim.scheduler.node_view import NodeView, WithoutLowerPriority
from kubesim.scheduler.tallies import BelowPriority, PodCount
from kubesim.scheduler.verdicts import Verdicts


def preemption(probe: Probe) -> Object:
    cycle, verdicts = probe.cycle, probe.verdicts
    table, priority = cycle.table, cycle.pod.priority
    hopeful = verdicts.resolvable()
    has_victims = hopeful & (table.placed.totals(BelowPriority(PodCount(), priority)) > 0)
    emptied = Verdicts(len(table))
    if has_victims.any():
        emptied = cycle.run_filters(NodeView(table).adjusted(WithoutLowerPriority(priority)))
    causes = (
        (~hopeful, f"no eviction would satisfy {_plugins(verdicts, ~hopeful)}"),
        (hopeful & ~has_victims, f"no pod there has a priority below this pod's {priority}"),
        (
            has_victims & ~emptied.feasible,
            f"with every pod of lower priority gone, it would still fail {_plugins(emptied, has_victims)}",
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


def _plugins(verdicts: Verdicts, among: Mask) -> str:
    return listed(list(dict.fromkeys(plugin for plugin, _ in verdicts.decisive(among))), 8)
