"""The scheduler's configuration as a hidden stored object, so that it outlives the scheduler but not a reset."""

from kubesim.apiserver.store import Store
from kubesim.kube.objects import Object
from kubesim.kube.resources import SCHEDULER_CONFIGURATION_KEY, SCHEDULER_CONFIGURATIONS


def store_configuration(store: Store, configuration: Object) -> None:
    """Takes the `configuration` from the scheduler's answer to "check-configuration"."""
    resource, metadata = SCHEDULER_CONFIGURATIONS, {"name": SCHEDULER_CONFIGURATION_KEY[1]}
    obj = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, "spec": configuration}
    with store.transaction():
        store.put(resource.name, obj)
