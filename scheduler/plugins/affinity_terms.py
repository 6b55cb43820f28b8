"""Inter-pod affinity terms, and finding those of placed pods that speak of a new one."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import orjson

from kubesim.kube.objects import Object, dig
from kubesim.kube.selectors import NOTHING, Selector, selector_from
from kubesim.scheduler.ledger import Ledger
from kubesim.scheduler.plugins.node_matching import PREFERRED, REQUIRED
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.shapes import json_key
from kubesim.scheduler.tallies import Tag, Tally


class Kind(Enum):
    NEEDS = "podAffinity", REQUIRED
    FORBIDS = "podAntiAffinity", REQUIRED
    LIKES = "podAffinity", PREFERRED
    DISLIKES = "podAntiAffinity", PREFERRED

    __hash__ = object.__hash__  # Enum's own is slow, and terms are looked up often.


class Term(NamedTuple):
    kind: Kind
    key: str
    selector: Selector
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None  # picks further namespaces

    def covers(self, namespace: str, namespace_labels: Mapping[str, str], labels: Mapping[str, str]) -> bool:
        in_scope = namespace in self.namespaces or (
            self.namespace_selector is not None and self.namespace_selector.matches(namespace_labels)
        )
        return in_scope and self.selector.matches(labels)

    def __str__(self) -> str:
        if self.selector == NOTHING:
            return "no labelSelector"
        scopes = list(self.namespaces)
        if self.namespace_selector is not None:
            scopes.append(f"namespaces with {text}" if (text := str(self.namespace_selector)) else "any namespace")
        return f"{str(self.selector) or 'any labels'} in {' or '.join(scopes)}"


Terms = Mapping[Term, int]  # with their weights; a required term weighs 1, and a repeated one adds up
NO_TERMS: Terms = {}


def terms_in(pod: Object) -> Terms:
    affinity = pod["spec"].get("affinity")
    if not affinity or not ("podAffinity" in affinity or "podAntiAffinity" in affinity):
        return NO_TERMS
    return _parse(pod["metadata"]["namespace"], json_key([dig(affinity, *kind.value) for kind in Kind]))


def terms_of(pod: PodInfo) -> Terms:
    return pod.by_shape(_read_terms) if "affinity" in pod.spec else NO_TERMS


def _read_terms(pod: PodInfo) -> Terms:
    return terms_in(pod.obj)


@lru_cache(maxsize=256)
def _parse(namespace: str, text: str) -> Terms:
    """Cached because a pod that leaves is read again for each pod that waits."""
    terms: dict[Term, int] = {}
    for kind, entries in zip(Kind, orjson.loads(text), strict=True):
        for entry in entries or ():
            source = entry.get("podAffinityTerm", entry)
            scope = source.get("namespaceSelector")
            term = Term(
                kind,
                source["topologyKey"],
                selector_from(source.get("labelSelector")),
                tuple(source.get("namespaces") or ((namespace,) if scope is None else ())),
                None if scope is None else selector_from(scope),
            )
            terms[term] = terms.get(term, 0) + entry.get("weight", 1)
    return terms


@dataclass(frozen=True)
class Holding(Tally):
    """The weight that pods give to one term."""

    term: Term

    def weigh(self, pod: PodInfo) -> int:
        return terms_of(pod).get(self.term, 0)

    def tag(self) -> Tag:
        return terms_of, self.term


holding = lru_cache(maxsize=512)(Holding)


def _by_label_sought(pod: PodInfo) -> Iterable[tuple[Hashable, Term]]:
    return pod.by_shape(_headed_terms) if "affinity" in pod.spec else ()


def _headed_terms(pod: PodInfo) -> list[tuple[Hashable, Term]]:
    return [(heading, term) for term in terms_of(pod) for heading in _headings(term)]


def _headings(term: Term) -> list[Hashable]:
    """Each pod that the term covers is found under exactly one: its namespace or None, and a label or None."""
    scopes = dict.fromkeys(term.namespaces) if term.namespace_selector is None else (None,)
    listing = next((each for each in term.selector.requirements if each.operator == "In"), None)
    labels = [(listing.key, value) for value in dict.fromkeys(listing.values)] if listing else (None,)
    return [(scope, label) for scope in scopes for label in labels]


def is_unconcerned(pod: PodInfo, holders: Ledger) -> bool:
    """Whether neither the pod nor any of the ledger's has a term."""
    return "affinity" not in pod.spec and not holders.inventory(_by_label_sought)


def terms_about(pod: PodInfo, labels_of_namespace: Callable[[str], Mapping[str, str]], holders: Ledger) -> list[Term]:
    """The distinct terms of a ledger's pods that cover this pod."""
    found = []
    if inventory := holders.inventory(_by_label_sought):
        for scope in (pod.namespace, None):
            for label in (None, *pod.labels.items()):
                for term in inventory.get((scope, label), ()):
                    if term.covers(pod.namespace, labels_of_namespace(pod.namespace), pod.labels):
                        found.append(term)
    return found
