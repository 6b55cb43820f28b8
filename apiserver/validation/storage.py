"""storage.k8s.io."""

from kubesim.apiserver.metadata import spelling_errors
from kubesim.apiserver.validation.checks import (
    NOT_NEGATIVE,
    Errors,
    Rules,
    amount,
    between,
    duplicate,
    entries,
    forbidden,
    invalid,
    not_negative,
    one_of,
    present,
    repeated,
    required,
    spelt,
    unchanged,
    unsupported,
    within,
)
from kubesim.apiserver.validation.selectors import label_selector_errors
from kubesim.apiserver.validation.volume_sources import driver_name_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object


def _provisioner_errors(obj: Object, name: str) -> Errors:
    yield from present(obj, "", name) or spelling_errors(name, obj[name].lower(), syntax.qualified_name)
    if "" in obj.get("parameters", ()):
        yield invalid("parameters", "", "field can not be empty.")


def _class_errors(storage_class: Object) -> Errors:
    yield from _provisioner_errors(storage_class, "provisioner")
    yield from (
        one_of(storage_class, "", "reclaimPolicy", ("Delete", "Retain")) if storage_class["reclaimPolicy"] else ()
    )
    yield from one_of(storage_class, "", "volumeBindingMode", ("Immediate", "WaitForFirstConsumer"))
    terms = []
    for term, path in entries(storage_class, "", "allowedTopologies"):
        keys: set[str] = set()
        for requirement, place in entries(term, path, "matchLabelExpressions"):
            values: set[str] = set()
            yield from present(requirement, place, "values")
            for value, value_place in entries(requirement, place, "values"):
                yield from repeated(values, value, value_place)
            yield from spelt(requirement, place, "key", syntax.qualified_name)
            yield from repeated(keys, requirement["key"], f"{place}.key")
        meaning = {each["key"]: set(each["values"] or ()) for each in term.get("matchLabelExpressions", ())}
        if not meaning or meaning in terms:
            yield duplicate(f"{path}.matchLabelExpressions", "")
        terms.append(meaning)


def _class_change_errors(new: Object, old: Object) -> Errors:
    for name in ("parameters", "provisioner", "reclaimPolicy", "driverName"):
        if new.get(name) != old.get(name):
            yield forbidden(name, f"updates to {name} are forbidden.")
    yield from unchanged(new, old, "", "volumeBindingMode")


def _attributes_class_errors(attributes_class: Object) -> Errors:
    yield from _provisioner_errors(attributes_class, "driverName")
    yield from present(attributes_class, "", "parameters", detail="must contain at least one key/value pair")


def _driver_errors(driver: Object) -> Errors:
    spec = driver["spec"]
    yield from one_of(spec, "spec", "fsGroupPolicy", ("File", "None", "ReadWriteOnceWithFSType"))
    for mode in spec["volumeLifecycleModes"]:
        if mode not in ("Persistent", "Ephemeral"):
            yield unsupported("spec.volumeLifecycleModes", mode, ("Persistent", "Ephemeral"))
    audiences: set[str] = set()
    for token, place in entries(spec, "spec", "tokenRequests"):
        yield from repeated(audiences, token["audience"], f"{place}.audience")
        yield from between(
            token, place, "expirationSeconds", 600, 2**63, "may not specify a duration less than 10 minutes"
        )


def _driver_change_errors(new: Object, old: Object) -> Errors:
    if new["spec"]["attachRequired"] != old["spec"]["attachRequired"]:
        yield FieldError.immutable("spec.attachedRequired", new["spec"]["attachRequired"])  # Kubernetes' spelling
    yield from unchanged(new["spec"], old["spec"], "spec", "volumeLifecycleModes")


def _node_errors(node: Object) -> Errors:
    names: set[str] = set()
    for driver, path in entries(node["spec"], "spec", "drivers"):
        yield from driver_name_errors(driver["name"], f"{path}.name")
        yield from present(driver, path, "nodeID")
        yield from not_negative(driver.get("allocatable", {}), f"{path}.allocatable", "count")
        yield from repeated(names, driver["name"], f"{path}.name")
        keys: set[str] = set()
        for key in driver["topologyKeys"] or ():
            yield from repeated(keys, key, path) if key else [required(path)]
            yield from spelling_errors(path, key, syntax.qualified_name)


def _node_change_errors(new: Object, old: Object) -> Errors:
    earlier = {driver["name"]: driver for driver in old["spec"]["drivers"] or ()}
    for driver in new["spec"]["drivers"] or ():
        if earlier.get(driver["name"], driver) != driver:
            yield FieldError.immutable("spec.drivers", driver)


def _capacity_errors(capacity: Object) -> Errors:
    yield from within(capacity, "", "nodeTopology", label_selector_errors)
    yield from spelt(capacity, "", "storageClassName", syntax.dns_subdomain)
    if amount(capacity.get("capacity", "0")) < 0:
        yield invalid("capacity", capacity["capacity"], NOT_NEGATIVE)


def _attachment_errors(attachment: Object) -> Errors:
    spec, source = attachment["spec"], attachment["spec"]["source"]
    yield from driver_name_errors(spec["attacher"], "spec.attacher")
    if not source:
        yield required("spec.source", "must specify exactly one of inlineVolumeSpec and persistentVolumeName")
    elif len(source) > 1:
        yield forbidden("spec.source", "must specify exactly one of inlineVolumeSpec and persistentVolumeName")
    elif source.get("persistentVolumeName") == "":
        yield required("spec.source.persistentVolumeName", "must specify non empty persistentVolumeName")
    yield from spelt(source, "spec.source", "persistentVolumeName", syntax.dns_subdomain)
    yield from spelt(spec, "spec", "nodeName", syntax.dns_subdomain)


RULES = {
    "storageclasses.storage.k8s.io": Rules(_class_errors, _class_change_errors),
    "volumeattributesclasses.storage.k8s.io": Rules(_attributes_class_errors, _class_change_errors),
    "csidrivers.storage.k8s.io": Rules(_driver_errors, _driver_change_errors),
    "csinodes.storage.k8s.io": Rules(_node_errors, _node_change_errors),
    "csistoragecapacities.storage.k8s.io": Rules(
        _capacity_errors, lambda new, old: unchanged(new, old, "", "nodeTopology", "storageClassName")
    ),
    "volumeattachments.storage.k8s.io": Rules(_attachment_errors, lambda new, old: unchanged(new, old, "", "spec")),
}
