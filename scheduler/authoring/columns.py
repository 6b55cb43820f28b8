"""Columns and indexes from a plugin's own functions.

These are kept up to date outside any attempt, where nothing may raise. A failure is marked instead, and the function is
called again when the plugin next asks: it then raises inside the attempt.
"""

import inspect
import operator
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from kubesim.kube.cache import Cache, Terms
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.authoring.faults import FAULTS
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Requested, Tally

_FAILED = -(2**63)


def require_lasting(function: Callable[..., Any]) -> None:
    if not inspect.ismethod(function) and "<" in getattr(function, "__qualname__", "<partial>"):
        raise TypeError("pass a module-level function or a method: results are kept for each function")


def _whole(function: Callable[..., int], *arguments: object) -> int:
    return int(np.int64(operator.index(function(*arguments))))


def _measured(subject: object, function: Callable[..., int], *arguments: Hashable) -> int:
    try:
        return _whole(function, subject, *arguments)
    except FAULTS:
        return _FAILED


def _fail_again(function: Callable[..., Any], call: Callable[[], object]) -> NoReturn:
    call()
    raise RuntimeError(f"{function.__name__} failed earlier on an object that it now accepts")


def node_numbers(nodes: NodeView, measure: Callable[..., int], *arguments: Hashable) -> Ints:
    """`measure(node, *arguments)` of each node. It runs again only when a node changes."""
    require_lasting(measure)
    column = nodes.take(nodes.table.numbers(_measured, measure, *arguments)).copy()
    if len(failed := np.flatnonzero(column == _FAILED)):
        node: NodeInfo = nodes.node(int(failed[0]))
        _fail_again(measure, lambda: _whole(measure, node, *arguments))
    return column


@dataclass(frozen=True)
class _Weighed(Tally):
    function: Callable[..., int]
    arguments: tuple[Hashable, ...]
    count_failures: bool = False

    def weigh(self, pod: PodInfo) -> int:
        weight = _measured(pod, self.function, *self.arguments)
        return int(weight == _FAILED) if self.count_failures else 0 if weight == _FAILED else weight


def pod_totals(nodes: NodeView, weigh: Callable[..., int], *arguments: Hashable) -> Ints:
    """The sum of `weigh(pod, *arguments)` over each node's pods, kept up to date as pods come and go."""
    require_lasting(weigh)
    if len(failed := np.flatnonzero(nodes.totals(_Weighed(weigh, arguments, count_failures=True)))):
        pods = nodes.pods(int(failed[0]))
        _fail_again(weigh, lambda: [_whole(weigh, pod, *arguments) for pod in pods])
    return nodes.totals(_Weighed(weigh, arguments)).copy()


def requested(nodes: NodeView, resource: str) -> Ints:
    """What each node's pods request of a resource: millicores of CPU, and whole units of the others."""
    return nodes.totals(Requested(resource)).copy()


@dataclass(frozen=True)
class _Terms:
    function: Terms

    def strictly(self, obj: Object) -> Iterable[Hashable]:
        return dict.fromkeys(self.function(obj))

    def __call__(self, obj: Object) -> Iterable[Hashable]:
        try:
            return self.strictly(obj)
        except FAULTS:
            return (_Terms,)


def find_objects(cache: Cache, resource: Resource, terms: Terms, term: Hashable) -> Collection[Object]:
    require_lasting(terms)
    safe = _Terms(terms)
    if failed := cache.find(resource, safe, _Terms):
        _fail_again(terms, lambda: safe.strictly(next(iter(failed))))
    return cache.find(resource, safe, term)
