"""Defaults by schema type. The decoder calls each on a newly built value, after those of the value's fields."""

from kubesim.apiserver.defaults import core, pods, storage, workloads
from kubesim.apiserver.defaults.filling import Defaulter

DEFAULTS: dict[str, Defaulter] = {**core.DEFAULTS, **pods.DEFAULTS, **storage.DEFAULTS, **workloads.DEFAULTS}
