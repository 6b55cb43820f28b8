from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy
from kubesim.apiserver.strategy import field_at
from kubesim.apiserver.validation.jobs import LABEL_PREFIX
from kubesim.kube.objects import Object, dig, labels_of, with_metadata


class JobStrategy(BuiltinStrategy):
    counts_generations = True
    default_propagation = "Orphan"
    selectable_fields = {"status.successful": field_at("status.succeeded", "0")}

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        if not obj["spec"]["manualSelector"]:
            sent_labels = dig(request.body, "metadata", "labels")
            _generate_selector(obj, shares_labels="labels" in obj["metadata"] and not sent_labels)

    def to_storage(self, obj: Object) -> Object:
        """Kubernetes defaults a stored Job again, which is how one sent with no labels at all gets its template's."""
        if labels_of(obj) or not (labels := dig(obj, "spec", "template", "metadata", "labels")):
            return obj
        return with_metadata(obj, labels=dict(labels))


def _generate_selector(job: Object, *, shares_labels: bool) -> None:
    """Go's defaulting makes a Job sent without labels share its template's map, so it gets the generated ones too."""
    metadata, spec = job["metadata"], job["spec"]
    labels = spec["template"]["metadata"].setdefault("labels", {})
    for key, value in (("job-name", metadata.get("name", "")), ("controller-uid", metadata["uid"])):
        labels.setdefault(key, value)
        labels.setdefault(LABEL_PREFIX + key, value)
    selected = spec.setdefault("selector", {}).setdefault("matchLabels", {})
    selected.setdefault(LABEL_PREFIX + "controller-uid", metadata["uid"])
    if shares_labels:
        metadata["labels"] = dict(labels)
