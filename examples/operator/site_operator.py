"""An operator that runs a Deployment for each Site, and lists the sites in a shared ConfigMap.

python site_operator.py KUBECONFIG IDENTITY
"""

import sys
from typing import Any

from kubernetes import config
from kubernetes.dynamic import DynamicClient
from kubernetes.dynamic.exceptions import ConflictError, NotFoundError
from kubernetes.leaderelection import electionconfig, leaderelection
from kubernetes.leaderelection.resourcelock.leaselock import LeaseLock

NAMESPACE = "default"
FINALIZER = "example.com/directory"
MERGE = {"namespace": NAMESPACE, "content_type": "application/merge-patch+json"}
APPLY = {"namespace": NAMESPACE, "field_manager": "site-operator", "force_conflicts": True}


class Operator:
    def __init__(self, api: DynamicClient, identity: str) -> None:
        self.identity = identity
        self.sites = api.resources.get(api_version="example.com/v1", kind="Site")
        self.deployments = api.resources.get(api_version="apps/v1", kind="Deployment")
        self.config_maps = api.resources.get(api_version="v1", kind="ConfigMap")

    def run(self) -> None:
        self.config_maps.server_side_apply(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "directory"}}, **APPLY
        )
        while True:
            for event in self.sites.watch(NAMESPACE):
                try:
                    if event["type"] != "DELETED":
                        self.reconcile(event["raw_object"])
                except (ConflictError, NotFoundError):
                    continue  # The site has changed since, and that event is on its way.

    def reconcile(self, site: dict[str, Any]) -> None:
        metadata = site["metadata"]
        name, finalizers = metadata["name"], metadata.get("finalizers", [])
        if "deletionTimestamp" in metadata:
            self.config_maps.patch({"data": {name: None}}, "directory", **MERGE)
            self.set_finalizers(metadata, [each for each in finalizers if each != FINALIZER])
        elif FINALIZER not in finalizers:
            self.set_finalizers(metadata, [*finalizers, FINALIZER])
        else:
            self.deployments.server_side_apply(deployment_for(site), **APPLY)
            self.config_maps.patch({"data": {name: f"https://{name}.example.com"}}, "directory", **MERGE)
            self.sites.status.patch({"status": {"handledBy": self.identity}}, name, **MERGE)

    def set_finalizers(self, metadata: dict[str, Any], finalizers: list[str]) -> None:
        change = {"finalizers": finalizers, "resourceVersion": metadata["resourceVersion"]}
        self.sites.patch({"metadata": change}, metadata["name"], **MERGE)


def deployment_for(site: dict[str, Any]) -> dict[str, Any]:
    name = site["metadata"]["name"]
    owner = {"apiVersion": site["apiVersion"], "kind": "Site", "name": name, "uid": site["metadata"]["uid"]}
    container = {"name": "web", "image": "web:1", "resources": {"requests": {"cpu": "500m"}}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "ownerReferences": [{**owner, "controller": True}]},
        "spec": {
            "replicas": site["spec"]["replicas"],
            "selector": {"matchLabels": {"site": name}},
            "template": {"metadata": {"labels": {"site": name}}, "spec": {"containers": [container]}},
        },
    }


def main(kubeconfig: str, identity: str) -> None:
    config.load_kube_config(kubeconfig)
    operator = Operator(DynamicClient(config.new_client_from_config(kubeconfig)), identity)
    election = electionconfig.Config(
        LeaseLock("site-operator", NAMESPACE, identity),
        lease_duration=15,
        renew_deadline=10,
        retry_period=2,
        onstarted_leading=operator.run,
        onstopped_leading=lambda: sys.exit("lost the lease"),
    )
    leaderelection.LeaderElection(election).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
