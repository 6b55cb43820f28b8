"""Edits for a node that lacks room, a port or storage."""

from collections.abc import Iterator
from functools import partial

from kubesim.kube.objects import Object, dig
from kubesim.kube.pod_resources import all_containers, amount_of, amounts_of, format_amount, is_extended
from kubesim.scheduler.explain.edits.edit import NODE, POD, Edit, Situation, deletion
from kubesim.scheduler.pod_info import PodInfo


def ports(at: Situation) -> Iterator[Edit]:
    def unpublish(number: int, spec: Object) -> None:
        for container in all_containers(spec):
            for port in [each for each in container.get("ports", ()) if each.get("hostPort") == number]:
                # On the host's network, every container port is a host port.
                container["ports"].remove(port) if spec.get("hostNetwork") else port.pop("hostPort")

    wanted = (port.get("hostPort") for each in all_containers(at.pod.spec) for port in each.get("ports", ()))
    for number in filter(None, wanted):
        yield Edit(POD, f"give up the host port {number}", 4, partial(unpublish, number))


def resources(at: Situation) -> Iterator[Edit]:
    node, pod = at.node, at.pod
    nominees = (each for each in at.table.nominated.on(node.name) if each.priority >= pod.priority)
    neighbours = [*at.table.placed.on(node.name), *nominees]
    for resource, asked in {**pod.requests, "pods": 1}.items():
        used = len(neighbours) if resource == "pods" else sum(each.requests.get(resource, 0) for each in neighbours)
        whole = node.allocatable.get(resource, 0)
        if not asked or asked <= (free := whole - used):
            continue
        amount = partial(format_amount, resource)
        text = f"raise {node.name}'s allocatable {resource} from {amount(whole)} to {amount(used + asked)}"
        yield Edit(NODE, text, 9, partial(_enlarge, resource, used + asked))
        overhead = amounts_of(pod.spec.get("overhead")).get(resource, 0)
        if resource in ("memory", "ephemeral-storage") and free > 2**20:
            free -= free % 2**20
        if resource != "pods" and (free > overhead or is_extended(resource)):
            text = f"lower the pod's {resource} request from {amount(asked)} to {amount(max(free, 0))}"
            shrink = partial(_shrink, resource, max(free - overhead, 0), max(asked - overhead, 1))
            yield Edit(POD, text, 1.5 + 4 * (1 - max(free, 0) / asked), shrink)


def _enlarge(resource: str, amount: int, node: Object) -> None:
    for field in ("allocatable", "capacity"):
        listed = node["status"].setdefault(field, {})
        if amount_of(resource, listed.get(resource, "0")) < amount:
            listed[resource] = format_amount(resource, amount)


def _shrink(resource: str, part: int, whole: int, spec: Object) -> None:
    """Every container gives up the same share."""
    for holder in (spec, *all_containers(spec)):
        if resource in (requests := dig(holder, "resources", "requests") or {}):
            requests[resource] = format_amount(resource, amount_of(resource, requests[resource]) * part // whole)
            must_match = is_extended(resource) or resource.startswith("hugepages-")
            if must_match and resource in holder["resources"].get("limits", ()):
                holder["resources"]["limits"][resource] = requests[resource]


def volumes(at: Situation) -> Iterator[Edit]:
    def empty(name: str, spec: Object) -> None:
        spec["volumes"] = [{"name": name, "emptyDir": {}} if each["name"] == name else each for each in spec["volumes"]]
        for container in all_containers(spec):
            for device in [each for each in container.get("volumeDevices", ()) if each["name"] == name]:
                container["volumeDevices"].remove(device)

    warning = "The pod then runs without its data; if it needs that, mend the claim or the volume instead."
    for volume in at.pod.spec.get("volumes", ()):
        if not volume.keys() & {"emptyDir", "configMap", "secret", "projected", "downwardAPI", "hostPath"}:
            claim = dig(volume, "persistentVolumeClaim", "claimName")
            lost = f'the claim "{claim}"' if claim else "its storage"
            text = f'do without {lost}, making the volume "{volume["name"]}" an emptyDir'
            yield Edit(POD, text, 12, partial(empty, volume["name"]), warning=warning)


def claim_users(at: Situation) -> Iterator[Edit]:
    def claims(pod: PodInfo) -> set[str]:
        return {dig(each, "persistentVolumeClaim", "claimName") for each in pod.spec.get("volumes", ())} - {None}

    if wanted := claims(at.pod):
        for other, _ in at.table.placed:
            if other.namespace == at.pod.namespace and wanted & claims(other):
                yield from deletion(other, at)


def resource_claims(at: Situation) -> Iterator[Edit]:
    def drop(spec: Object) -> None:
        spec.pop("resourceClaims", None)
        for container in all_containers(spec):
            container["resources"].pop("claims", None)

    yield Edit(POD, "drop the pod's resourceClaims", 8, drop)


def evictions(at: Situation) -> Iterator[Edit]:
    for other in at.table.placed.on(at.node.name):
        yield from deletion(other, at)
