from collections.abc import Iterator
from typing import ClassVar

from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube.errors import joined
from kubesim.kube.objects import Object, dig, is_terminating
from kubesim.kube.quota import Usage, pod_total, quantities
from kubesim.kube.resources import CLAIMS, LIMIT_RANGES, PODS

_ANNOTATION = "kubernetes.io/limit-ranger"


class LimitRanger(AdmissionPlugin):
    """Gives containers their namespace's default resources, and holds pods and claims within its bounds."""

    handles: ClassVar = {
        (PODS.name, "create"),
        ("pods/resize", "update"),
        (CLAIMS.name, "create"),
        (CLAIMS.name, "update"),
    }

    def mutate(self, review: Review) -> None:
        for limits in self._limits(review):
            if review.resource == PODS and (filled := "; ".join(_fill_defaults(review.obj["spec"], limits))):
                annotations = review.obj["metadata"].setdefault("annotations", {})
                annotations[_ANNOTATION] = f"LimitRanger plugin set: {filled}"

    def validate(self, review: Review) -> None:
        for limits in self._limits(review):
            breaches = _pod_breaches if review.resource == PODS else _claim_breaches
            if problems := [problem for limit in limits for problem in breaches(review.obj, limit)]:
                raise review.forbidden(joined(problems))

    def _limits(self, review: Review) -> list[list[Object]]:
        ranges = self.registry.store.records(LIMIT_RANGES.name, review.request.namespace)
        if not ranges or (review.old and is_terminating(review.old)):
            return []
        return [dig(each.obj, "spec", "limits") or [] for each in ranges]


def _fill_defaults(spec: Object, limits: list[Object]) -> Iterator[str]:
    """Yields a description of each thing that it fills in."""
    defaults: dict[str, Object] = {"request": {}, "limit": {}}
    for limit in limits:
        if limit["type"] == "Container":
            defaults["request"].update(limit.get("defaultRequest", ()))
            defaults["limit"].update(limit.get("default", ()))
    for field, label in (("containers", "container"), ("initContainers", "init container")):
        for container in spec.get(field) or ():
            for side, amounts in defaults.items():
                own = container["resources"].get(f"{side}s", {})
                if absent := sorted(amounts.keys() - own.keys()):
                    container["resources"][f"{side}s"] = dict(sorted({**amounts, **own}.items()))
                    yield f"{', '.join(absent)} {side} for {label} {container['name']}"


def _pod_breaches(pod: Object, limit: Object) -> Iterator[str]:
    if limit["type"] == "Pod":
        yield from _breaches(limit, pod_total(pod, "requests"), pod_total(pod, "limits"))
    elif limit["type"] == "Container":
        for container in (*pod["spec"]["containers"], *pod["spec"].get("initContainers", ())):
            resources = container["resources"]
            yield from _breaches(limit, quantities(resources.get("requests")), quantities(resources.get("limits")))


def _claim_breaches(claim: Object, limit: Object) -> Iterator[str]:
    if limit["type"] == "PersistentVolumeClaim":
        requests = quantities(dig(claim, "spec", "resources", "requests"))
        yield from _too_small(limit, requests, {})
        yield from _too_large(limit, {"request": requests})


def _breaches(limit: Object, requests: Usage, limits: Usage) -> Iterator[str]:
    yield from _too_small(limit, requests, limits)
    yield from _too_large(limit, {"limit": limits, "request": requests})
    for name, most in quantities(limit.get("maxLimitRequestRatio")).items():
        rule = f"{name} max limit to request ratio per {limit['type']} is {most}, but"
        if name not in requests or not requests[name].nanos:
            yield f"{rule} no request is specified or request is 0"
        elif name not in limits or not limits[name].nanos:
            yield f"{rule} no limit is specified or limit is 0"
        elif limits[name].milli * 1000 > most.milli * requests[name].milli:
            yield f"{rule} provided ratio is {limits[name].milli / requests[name].milli:f}"


def _too_small(limit: Object, requests: Usage, limits: Usage) -> Iterator[str]:
    for name, least in quantities(limit.get("min")).items():
        rule = f"minimum {name} usage per {limit['type']} is {least}"
        if name not in requests:
            yield f"{rule}.  No request is specified"
        elif requests[name].milli < least.milli:
            yield f"{rule}, but request is {requests[name]}"
        elif name in limits and limits[name].milli < least.milli:
            yield f"{rule}, but limit is {limits[name]}"


def _too_large(limit: Object, sides: dict[str, Usage]) -> Iterator[str]:
    """The first of `sides` must be stated."""
    needed = next(iter(sides))
    for name, most in quantities(limit.get("max")).items():
        rule = f"maximum {name} usage per {limit['type']} is {most}"
        if name not in sides[needed]:
            yield f"{rule}.  No {needed} is specified"
        elif over := [side for side, each in sides.items() if name in each and each[name].milli > most.milli]:
            yield f"{rule}, but {over[0]} is {sides[over[0]][name]}"
