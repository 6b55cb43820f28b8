"""The names and URLs of API resources."""

from functools import lru_cache
from typing import NamedTuple


class Resource(NamedTuple):
    api_version: str
    plural: str
    kind: str
    namespaced: bool

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    @lru_cache(maxsize=1024)  # noqa: B019 (a Resource is a small value)
    def name(self) -> str:
        """The name that all versions share: "pods", "deployments.apps"."""
        return f"{self.plural}.{group}" if (group := self.group) else self.plural

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        root = "apis" if self.group else "api"
        scope = f"namespaces/{namespace}" if self.namespaced and namespace else ""
        return "/" + "/".join(filter(None, (root, self.api_version, scope, self.plural, name, subresource)))


CONFIG_MAPS = Resource("v1", "configmaps", "ConfigMap", True)
EVENTS = Resource("v1", "events", "Event", True)
LIMIT_RANGES = Resource("v1", "limitranges", "LimitRange", True)
NAMESPACES = Resource("v1", "namespaces", "Namespace", False)
NODES = Resource("v1", "nodes", "Node", False)
CLAIMS = Resource("v1", "persistentvolumeclaims", "PersistentVolumeClaim", True)
VOLUMES = Resource("v1", "persistentvolumes", "PersistentVolume", False)
PODS = Resource("v1", "pods", "Pod", True)
REPLICATION_CONTROLLERS = Resource("v1", "replicationcontrollers", "ReplicationController", True)
RESOURCE_QUOTAS = Resource("v1", "resourcequotas", "ResourceQuota", True)
SECRETS = Resource("v1", "secrets", "Secret", True)
SERVICE_ACCOUNTS = Resource("v1", "serviceaccounts", "ServiceAccount", True)
SERVICES = Resource("v1", "services", "Service", True)
CRDS = Resource("apiextensions.k8s.io/v1", "customresourcedefinitions", "CustomResourceDefinition", False)
CONTROLLER_REVISIONS = Resource("apps/v1", "controllerrevisions", "ControllerRevision", True)
DAEMON_SETS = Resource("apps/v1", "daemonsets", "DaemonSet", True)
DEPLOYMENTS = Resource("apps/v1", "deployments", "Deployment", True)
REPLICA_SETS = Resource("apps/v1", "replicasets", "ReplicaSet", True)
STATEFUL_SETS = Resource("apps/v1", "statefulsets", "StatefulSet", True)
CRON_JOBS = Resource("batch/v1", "cronjobs", "CronJob", True)
JOBS = Resource("batch/v1", "jobs", "Job", True)
RUNTIME_CLASSES = Resource("node.k8s.io/v1", "runtimeclasses", "RuntimeClass", False)
DISRUPTION_BUDGETS = Resource("policy/v1", "poddisruptionbudgets", "PodDisruptionBudget", True)
PRIORITY_CLASSES = Resource("scheduling.k8s.io/v1", "priorityclasses", "PriorityClass", False)
CSI_DRIVERS = Resource("storage.k8s.io/v1", "csidrivers", "CSIDriver", False)
CSI_NODES = Resource("storage.k8s.io/v1", "csinodes", "CSINode", False)
CSI_CAPACITIES = Resource("storage.k8s.io/v1", "csistoragecapacities", "CSIStorageCapacity", True)
STORAGE_CLASSES = Resource("storage.k8s.io/v1", "storageclasses", "StorageClass", False)
VOLUME_ATTACHMENTS = Resource("storage.k8s.io/v1", "volumeattachments", "VolumeAttachment", False)

# Stored and streamed to components, but not served: one object, SCHEDULER_CONFIGURATION_KEY, with the text in `spec`.
SCHEDULER_CONFIGURATIONS = Resource("kubesim.io/v1", "schedulerconfigurations", "SchedulerConfiguration", False)
SCHEDULER_CONFIGURATION_KEY = ("", "current")
# Likewise one object, with `caveats`: what the imports lacked, that could make answers wrong.
IMPORT_NOTES = Resource("kubesim.io/v1", "importnotes", "ImportNotes", False)
IMPORT_NOTES_KEY = ("", "current")
