"""What every source yields."""

from typing import NamedTuple

from kubesim.kube.objects import Object

EXPORT_FORMAT = 1
CONFIGURATION_KIND = "KubeSchedulerConfiguration"

# A source's remarks about itself travel among its objects, as this kind. Each has some of these keys:
#   listed    a kind that the source holds all of, even if that is none
#   version   of the Kubernetes it came from
#   caveats   what could make answers wrong
#   skipped   why something at this origin was left out
NOTE_KIND = "kubesim.io/Note"


class Item(NamedTuple):
    obj: Object  # has `kind` and `apiVersion`
    origin: str  # "pods.yaml:12"
    exact: bool = False  # from kubesim's own export, so it needs no marks beyond those it has


def note(origin: str, **content: object) -> Item:
    return Item({"kind": NOTE_KIND, "apiVersion": "", **content}, origin)
