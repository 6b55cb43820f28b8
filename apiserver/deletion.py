"""The delete verb: preconditions, propagation, grace periods and finalizers."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kubesim.apiserver.admission import Review
from kubesim.apiserver.decoding import Mismatch, decoder_for
from kubesim.apiserver.metadata import FOREGROUND, ORPHAN
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Reply, Request, success
from kubesim.apiserver.strategy import copy_part
from kubesim.kube.clock import parse_timestamp, timestamp
from kubesim.kube.errors import ApiError, FieldError, details_of
from kubesim.kube.objects import Object, with_metadata
from kubesim.kube.schema import shape_of

if TYPE_CHECKING:
    from kubesim.apiserver.registry import Registry

_FINALIZER_OF_POLICY = {"Foreground": FOREGROUND, "Background": None, "Orphan": ORPHAN}
_LONGEST_GRACE = 100 * 365 * 86400  # Keeps the deadline inside the calendar.


def read_options(body: object) -> Object:
    try:
        options: Object = decoder_for(shape_of("meta.v1.DeleteOptions"))({} if body is None else body, [])
    except Mismatch as mismatch:
        raise ApiError.bad_request(f"DeleteOptions: {mismatch}") from None
    problems = []
    if (policy := options.get("propagationPolicy")) is not None:
        if "orphanDependents" in options:
            why = "orphanDependents and deletionPropagation cannot be both set"
            problems.append(FieldError.invalid("propagationPolicy", policy, why))
        if policy not in _FINALIZER_OF_POLICY:
            problems.append(FieldError.unsupported("propagationPolicy", policy, [*_FINALIZER_OF_POLICY, "nil"]))
    if set(options.get("dryRun", ())) - {"All"}:
        problems.append(FieldError.unsupported("dryRun", options["dryRun"], ["All"]))
    if problems:
        raise ApiError.invalid("meta.k8s.io", "DeleteOptions", "", problems)
    return options


def _check_preconditions(request: Request, preconditions: Object, metadata: Object) -> None:
    for field, label, guess in (
        ("uid", "UID", "deleted and then recreated"),
        ("resourceVersion", "ResourceVersion", "modified"),
    ):
        if preconditions.get(field, metadata[field]) != metadata[field]:
            why = (
                f"the {label} in the precondition ({preconditions[field]}) does not match the {label} in record "
                f"({metadata[field]}). The object might have been {guess}"
            )
            resource = request.strategy.resource
            raise ApiError.conflict(resource._replace(plural=resource.kind), request.name, why)


def _set_propagation(metadata: Object, options: Object, default: str) -> None:
    """The policy reaches the garbage collector as a finalizer."""
    finalizers = metadata.get("finalizers", [])
    if "orphanDependents" in options:
        wanted = ORPHAN if options["orphanDependents"] else None
    elif "propagationPolicy" in options:
        wanted = _FINALIZER_OF_POLICY[options["propagationPolicy"]]
    else:
        wanted = next((each for each in finalizers if each in (ORPHAN, FOREGROUND)), _FINALIZER_OF_POLICY[default])
    kept = [each for each in finalizers if each == wanted or each not in (ORPHAN, FOREGROUND)]
    metadata["finalizers"] = [*kept, wanted] if wanted and wanted not in kept else kept
    if not metadata["finalizers"]:
        del metadata["finalizers"]


def _mark(metadata: Object, now: float, grace: int | None) -> None:
    """Sets the deadline. A second deletion can only bring it forward."""
    if "deletionTimestamp" in metadata:
        earlier = metadata.get("deletionGracePeriodSeconds", 0)
        if grace is None or grace >= earlier:
            return
        now = parse_timestamp(metadata["deletionTimestamp"]) - min(earlier, _LONGEST_GRACE)
    elif "generation" in metadata:
        metadata["generation"] += 1
    metadata["deletionTimestamp"] = timestamp(now + min(grace or 0, _LONGEST_GRACE))
    metadata["deletionGracePeriodSeconds"] = grace or 0


def delete(registry: "Registry", request: Request) -> Reply:
    options = read_options(request.body)
    if options.get("dryRun") and not request.dry_run:
        return registry.handle(replace(request, dry_run=True))
    strategy, record = request.strategy, registry.existing(request)
    old = strategy.from_storage(record.obj)
    review = Review("delete", request, old, old)
    registry.admission.mutate(review)
    _check_preconditions(request, options.get("preconditions", {}), old["metadata"])
    registry.admission.validate(review)

    obj = with_metadata(old)
    metadata, asked = obj["metadata"], options.get("gracePeriodSeconds")
    asked = 1 if asked is not None and asked < 0 else asked
    _set_propagation(metadata, options, strategy.default_propagation)
    grace = strategy.grace_seconds(obj, asked)
    always_marked = strategy.prepare_for_delete(obj, request)
    if grace is not None or always_marked or strategy.is_held(obj):
        _mark(metadata, registry.clock.now(), asked if "deletionTimestamp" in metadata else grace)
        if always_marked:
            metadata.pop("deletionGracePeriodSeconds", None)
            copy_part(old["metadata"], metadata, "generation")
        if obj != old:
            record = registry.save(request, obj, old)
        if metadata.get("deletionGracePeriodSeconds") or strategy.is_held(obj):
            return Reply(200, record)
    last: Record = registry.remove(request, record)
    if strategy.returns_deleted:
        return Reply(200, last)
    details = details_of(strategy.resource.group, strategy.resource.plural, request.name)
    return Reply(200, success(details={**details, "uid": metadata["uid"]}))
