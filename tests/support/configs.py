"""Scheduler configurations, and clusters that run them."""

import orjson

from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.resources import PODS
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.configuration import store_configuration
from tests.support.sim import Sim


def config(version="v1", **fields):
    return {"apiVersion": f"kubescheduler.config.k8s.io/{version}", "kind": "KubeSchedulerConfiguration", **fields}


def named(*names):
    return [{"name": name} for name in names]


def with_plugins(version="v1", **points):
    return config(version, profiles=[{"plugins": points}])


def with_args(plugin, **args):
    return config(profiles=[{"pluginConfig": [{"name": plugin, "args": args}]}])


def sim_with(configuration=None, *plugins, **options):
    """Without a configuration, the plugins are enabled wherever they extend."""
    if configuration is None and plugins:
        configuration = with_plugins(multiPoint={"enabled": named(*(each.name for each in plugins))})
    return Sim(scheduler=SchedulerOptions(configuration=configuration, plugins=plugins, **options))


def reconfigure(sim, configuration):
    checked = sim.ask("scheduler", "check-configuration", {"configuration": configuration})
    store_configuration(sim.server.store, checked["configuration"])
    return checked


def result_of(sim, pod, key):
    """One of the pod's result annotations."""
    return orjson.loads(sim.get(PODS, pod)["metadata"]["annotations"][RESULT_PREFIX + key])
