"""Wakes an imported object, so that controllers start to look after it, once it is changed."""

from kubesim.apiserver.request import Request
from kubesim.kube.marks import DORMANT
from kubesim.kube.objects import Object, annotations_of


def wake_on_change(request: Request, new: Object | None, old: Object | None) -> None:
    if new and old and DORMANT in annotations_of(old):
        kept = {key: value for key, value in annotations_of(new).items() if key != DORMANT}
        new["metadata"]["annotations"] = kept
