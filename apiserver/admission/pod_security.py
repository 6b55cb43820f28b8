import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from kubesim.apiserver.admission.pod_standards import PodFacts
from kubesim.apiserver.admission.review import AdmissionPlugin, Review
from kubesim.kube import resources
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object, dig, labels_of
from kubesim.kube.pod_resources import all_containers
from kubesim.kube.resources import NAMESPACES, PODS

_PREFIX = "pod-security.kubernetes.io/"
_ENFORCE, _WARN = f"{_PREFIX}enforce", f"{_PREFIX}warn"
_LEVELS = ("privileged", "baseline", "restricted")
_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]{0,8})")
_LATEST_MINOR = 34
_POD_AT: dict[str, tuple[str, ...]] = {
    PODS.name: (),
    "podtemplates": ("template",),
    resources.CRON_JOBS.name: ("spec", "jobTemplate", "spec", "template"),
    **{
        each.name: ("spec", "template")
        for each in (
            resources.DAEMON_SETS,
            resources.DEPLOYMENTS,
            resources.JOBS,
            resources.REPLICA_SETS,
            resources.REPLICATION_CONTROLLERS,
            resources.STATEFUL_SETS,
        )
    },
}


class PodSecurity(AdmissionPlugin):
    """Refuses a pod, and warns of a template, that falls short of the level in its namespace's labels."""

    handles: ClassVar = {
        ("pods/ephemeralcontainers", "update"),
        *((name, verb) for name in (*_POD_AT, NAMESPACES.name) for verb in ("create", "update")),
    }

    def validate(self, review: Review) -> None:
        if review.resource == NAMESPACES:
            problems = list(_label_errors(labels_of(review.obj)))
            if problems and not (review.old and problems == list(_label_errors(labels_of(review.old)))):
                raise ApiError.invalid("", "Namespace", review.obj["metadata"]["name"], problems)
            return
        namespace = self.lookup(NAMESPACES, review.request.namespace)
        if namespace and (_ENFORCE in (labels := labels_of(namespace)) or _WARN in labels):
            _judge(review, labels)


def _judge(review: Review, labels: Mapping[str, str]) -> None:
    pod = dig(review.obj, *_POD_AT[review.resource.name]) or {}
    if review.resource == PODS:
        if review.old and _images(pod) == _images(review.old):
            return
        if breach := _breach(pod, labels.get(_ENFORCE), labels.get(f"{_ENFORCE}-version", "latest")):
            raise review.forbidden(f"violates {breach}")
    warned_by = _WARN if _WARN in labels else _ENFORCE
    version = labels.get(f"{_WARN}-version", labels.get(f"{warned_by}-version", "latest"))
    if breach := _breach(pod, labels[warned_by], version):
        review.request.warnings.append(f"would violate {breach}")


def _breach(pod: Object, level: str | None, version: str) -> str:
    if level not in _LEVELS[1:]:
        return ""
    pinned = _VERSION.fullmatch(version)
    found = PodFacts(pod).violations(level, int(pinned[1]) if pinned and pinned[1] else _LATEST_MINOR)
    return found and f'PodSecurity "{level}:{version}": {found}'


def _images(pod: Object) -> list[str | None]:
    """An update is judged only if it changes what runs."""
    return [each.get("image") for each in (*all_containers(pod["spec"]), *pod["spec"].get("ephemeralContainers", ()))]


def _label_errors(labels: Mapping[str, str]) -> Iterator[FieldError]:
    for key in (f"{_PREFIX}{mode}" for mode in ("enforce", "audit", "warn")):
        if labels.get(key, _LEVELS[0]) not in _LEVELS:
            yield FieldError.invalid(f"metadata.labels[{key}]", labels[key], f"must be one of {', '.join(_LEVELS)}")
        if not _VERSION.fullmatch(version := labels.get(f"{key}-version", "latest")):
            yield FieldError.invalid(f"metadata.labels[{key}-version]", version, 'must be "latest" or "v1.x"')
