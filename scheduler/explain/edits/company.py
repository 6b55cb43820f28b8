"""Edits for rules about where other pods are."""

from collections.abc import Iterator
from functools import partial

from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import selector_from
from kubesim.scheduler.explain.edits.edit import POD, Edit, Situation, deletion, remove_item
from kubesim.scheduler.plugins.node_matching import REQUIRED


def spread(at: Situation) -> Iterator[Edit]:
    def alter(key: str, changes: Object, spec: Object) -> None:
        constraints = spec["topologySpreadConstraints"]
        mine = {each["whenUnsatisfiable"]: each for each in constraints if each["topologyKey"] == key}
        if hard := mine.get("DoNotSchedule"):
            hard.update(changes)
            if "whenUnsatisfiable" in changes:
                hard.pop("minDomains", None)
                if "ScheduleAnyway" in mine:  # A key may have only one constraint of each kind.
                    constraints.remove(mine["ScheduleAnyway"])

    for constraint in at.pod.spec.get("topologySpreadConstraints", ()):
        key, skew = constraint["topologyKey"], constraint["maxSkew"]
        if constraint["whenUnsatisfiable"] == "DoNotSchedule":
            text = f"raise the maxSkew of the pod's spread over {key} from {skew} to {skew + 1}"
            yield Edit(POD, text, 2, partial(alter, key, {"maxSkew": skew + 1}))
            text = f"make the pod's spread over {key} ScheduleAnyway"
            yield Edit(POD, text, 3, partial(alter, key, {"whenUnsatisfiable": "ScheduleAnyway"}))


def pod_affinity(at: Situation) -> Iterator[Edit]:
    for field, words in (("podAffinity", "affinity"), ("podAntiAffinity", "anti-affinity")):
        path = ("affinity", field, REQUIRED)
        terms = dig(at.pod.spec, *path) or ()
        for number, term in enumerate(terms, 1):
            pods = str(selector_from(term.get("labelSelector"))) or "all pods"
            text = f"drop the pod's required {words} to {pods} over {term['topologyKey']}"
            text += f" (term {number})" if len(terms) > 1 else ""
            yield Edit(POD, text, 4, partial(remove_item, path, term))
    for other, name in at.table.placed:
        for term in dig(other.spec, "affinity", "podAntiAffinity", REQUIRED) or ():
            key, host = term["topologyKey"], at.table.get(name)
            near = host and key in host.labels and host.labels[key] == at.node.labels.get(key)
            if near and selector_from(term.get("labelSelector")).matches(at.pod.labels):
                yield from deletion(other, at)
