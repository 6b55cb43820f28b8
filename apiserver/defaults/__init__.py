"""Defaults by schema type. The decoder calls each on a newly built value, after those of the value's fields."""

from kubesim.apiserver.defaults import core, pods, policies, services, storage, workloads
from kubesim.apiserver.defaults.filling import Defaulter

DEFAULTS: dict[str, Defaulter] = {
    name: defaulter
    for module in (core, pods, policies, services, storage, workloads)
    for name, defaulter in module.DEFAULTS.items()
}
