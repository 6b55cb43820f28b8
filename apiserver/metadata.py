"""The rules for `metadata`, which every kind shares."""

from collections.abc import Iterator, Mapping

from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

MAX_ANNOTATION_BYTES = 256 * 1024
FOREGROUND, ORPHAN = "foregroundDeletion", "orphan"


def spelling_errors(path: str, value: str, rule: syntax.Rule) -> list[FieldError]:
    return [FieldError.invalid(path, value, problem) for problem in rule(value)]


def label_errors(path: str, labels: Mapping[str, str]) -> Iterator[FieldError]:
    for key, value in labels.items():
        if syntax.qualified_name(key) or syntax.label_value(value):
            yield from spelling_errors(path, key, syntax.qualified_name)
            yield from spelling_errors(path, value, syntax.label_value)


def annotation_errors(path: str, annotations: Mapping[str, str]) -> Iterator[FieldError]:
    for key in annotations:
        for problem in syntax.qualified_name(key.lower()):
            yield FieldError.invalid(path, key, problem)
    if sum(len(key) + len(value.encode()) for key, value in annotations.items()) > MAX_ANNOTATION_BYTES:
        yield FieldError.too_long(path, MAX_ANNOTATION_BYTES)


def _owner_errors(owners: list[Object]) -> Iterator[FieldError]:
    path = "metadata.ownerReferences"
    for owner in owners:
        if not owner["apiVersion"].rpartition("/")[2] or owner["apiVersion"].count("/") > 1:
            yield FieldError.invalid(f"{path}.apiVersion", owner["apiVersion"], "version must not be empty")
        for part in ("kind", "name", "uid"):
            if not owner[part]:
                yield FieldError.invalid(f"{path}.{part}", "", "must not be empty")
        if (owner["apiVersion"], owner["kind"]) == ("v1", "Event"):
            yield FieldError.invalid(path, owner, "/v1, Kind=Event is disallowed from being an owner")
    controllers = [f"{owner['kind']}/{owner['name']}" for owner in owners if owner.get("controller")]
    for other in controllers[1:]:
        found = f'Found "true" in references for {controllers[0]} and {other}'
        yield FieldError.invalid(path, owners, f"Only one reference can have Controller set to true. {found}")


def _finalizer_errors(finalizers: list[str]) -> Iterator[FieldError]:
    for finalizer in finalizers:
        yield from spelling_errors("metadata.finalizers", finalizer, syntax.qualified_name)
    if ORPHAN in finalizers and FOREGROUND in finalizers:
        why = f"finalizer {ORPHAN} and {FOREGROUND} cannot be both set"
        yield FieldError.invalid("metadata.finalizers", finalizers, why)


def _content_errors(metadata: Object) -> Iterator[FieldError]:
    if "labels" in metadata:
        yield from label_errors("metadata.labels", metadata["labels"])
    if "annotations" in metadata:
        yield from annotation_errors("metadata.annotations", metadata["annotations"])
    if "ownerReferences" in metadata:
        yield from _owner_errors(metadata["ownerReferences"])
    if "finalizers" in metadata:
        yield from _finalizer_errors(metadata["finalizers"])


def creation_errors(metadata: Object, name_rule: syntax.Rule) -> Iterator[FieldError]:
    if prefix := metadata.get("generateName"):
        for problem in name_rule(prefix[:-1] + "a" if prefix.endswith("-") else prefix):
            yield FieldError.invalid("metadata.generateName", prefix, problem)
    if "name" in metadata:
        yield from spelling_errors("metadata.name", metadata["name"], name_rule)
    else:
        yield FieldError.required("metadata.name", "name or generateName is required")
    if metadata.get("generation", 0) < 0:
        yield FieldError.invalid("metadata.generation", metadata["generation"], "must be greater than or equal to 0")
    yield from _content_errors(metadata)


def update_errors(new: Object, old: Object) -> Iterator[FieldError]:
    for field in ("uid", "deletionTimestamp", "deletionGracePeriodSeconds"):
        if new.get(field) != old.get(field):
            yield FieldError.immutable(f"metadata.{field}", new.get(field))
    if "deletionTimestamp" in old and (added := set(new.get("finalizers", ())) - set(old.get("finalizers", ()))):
        listed = ", ".join(f'"{name}"' for name in sorted(added))
        why = (
            f"no new finalizers can be added if the object is being deleted, found new finalizers []string{{{listed}}}"
        )
        yield FieldError.forbidden("metadata.finalizers", why)
    yield from _content_errors(new)


def keep_server_fields(new: Object, old: Object) -> None:
    """An update cannot set what the server owns."""
    new.setdefault("uid", old["uid"])
    new.pop("generation", None)
    for field in ("creationTimestamp", "generation", "deletionTimestamp", "resourceVersion"):
        if field in old:
            new[field] = old[field]
    if "deletionGracePeriodSeconds" in old:
        new.setdefault("deletionGracePeriodSeconds", old["deletionGracePeriodSeconds"])
