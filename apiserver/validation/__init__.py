"""The rules of each built-in kind, by resource name. They are given decoded objects, which have their defaults."""

from kubesim.apiserver.validation import (
    access,
    autoscalers,
    configuration,
    devices,
    events,
    jobs,
    limits,
    networking,
    nodes,
    pods,
    services,
    storage,
    volumes,
    workloads,
)
from kubesim.apiserver.validation.checks import Rules

_MODULES = (
    access,
    autoscalers,
    configuration,
    devices,
    events,
    jobs,
    limits,
    networking,
    nodes,
    pods,
    services,
    storage,
    volumes,
    workloads,
)

RULES: dict[str, Rules] = {name: rules for module in _MODULES for name, rules in module.RULES.items()}
