"""Runs a scheduler's filters and scores on a pod without placing it."""

import numpy as np

from kubesim.kube.resources import PODS
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.pod_info import PodInfo
from kubesim.simulation.local import LocalClient


def scheduler_of(sim):
    client = sim.clients["scheduler"]
    client.catch_up()
    return client.component


def fresh_scheduler(sim):
    """One that has seen only the present state."""
    client = LocalClient("scheduler", sim.settings.factory("scheduler"), sim.server)
    client.catch_up()
    return client.component


def cycle_for(scheduler, stored_pod):
    return Cycle(PodInfo(stored_pod), scheduler.setup.profiles["default-scheduler"], scheduler.table, 0)


def objections(cycle, nodes):
    """Every filter's reasons, by node."""
    found = {nodes.node(position).name: [] for position in range(len(nodes))}
    for _, rejection in cycle.run_filters(nodes).objections:
        for position in np.flatnonzero(rejection.nodes):
            found[nodes.node(position).name].append(rejection.reason)
    return {node: sorted(reasons) for node, reasons in found.items()}


def details(sim, pod, plugin):
    """One filter's specifics, by rejected node."""
    cycle = cycle_for(scheduler_of(sim), sim.get(PODS, pod))
    nodes = NodeView(cycle.table)
    return {
        nodes.node(position).name: rejection.detail(position)
        for rejection in cycle.profile.plugins[plugin].filter(cycle, nodes)
        for position in np.flatnonzero(rejection.nodes).tolist()
    }


def attempts_on(sim, pod):
    return scheduler_of(sim).queue.get(sim.get(PODS, pod)["metadata"]["uid"]).attempts
