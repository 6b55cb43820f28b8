"""Plugins of kubernetes-sigs/scheduler-plugins that come with kubesim. They use `kubesim.plugins` alone."""

from kubesim.plugins import Plugin
from kubesim.scheduler.shipped.coscheduling import Coscheduling
from kubesim.scheduler.shipped.node_resources_allocatable import NodeResourcesAllocatable

SHIPPED_PLUGINS: tuple[type[Plugin], ...] = (Coscheduling, NodeResourcesAllocatable)
