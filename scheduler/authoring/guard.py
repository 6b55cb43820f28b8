"""Stands between the framework and a plugin that is not built in: it checks each result and names each fault."""

import inspect
import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from kubesim.kube.objects import Object
from kubesim.kube.writes import Write
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.authoring.faults import FAULTS, declaration_problems, describe
from kubesim.scheduler.handle import Handle, check_write
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, OnlyNodes, Plugin, Refusal, Rejection, Remedy, Skip, Wait
from kubesim.scheduler.pod_info import PodInfo

Check = Callable[..., Any]  # of a result, then the call's arguments; returns what the framework gets


class PluginError(AttemptError):
    pass


def _wrong(result: object, expected: str) -> TypeError:
    return TypeError(f"it must return {expected}, not {reprlib.repr(result)}")


def _is_text(*values: object) -> bool:
    return all(isinstance(each, str) for each in values)


def _is_sound(result: object) -> bool:
    match result:
        case Refusal():
            return _is_text(result.message) and isinstance(result.resolvable, bool)
        case OnlyNodes():
            return not isinstance(result.names, str) and len(result.names) >= 0 and _is_text(*result.names)
        case Wait():
            finite = isinstance(result.seconds, int | float) and 0 <= result.seconds < math.inf
            return finite and _is_text(result.message)
        case Remedy():
            victims = all(isinstance(each, PodInfo) for each in result.victims)
            return victims and _is_text(result.message, "" if result.nominated is None else result.nominated)
        case Write():
            check_write(result)
    return True


def _one_of(*kinds: type, optional: bool = True) -> Check:
    names = ["SKIP" if each is Skip else f"a {each.__name__}" for each in kinds]
    expected = " or ".join([*names, "None"] if optional else names)

    def check(result: object, *_: object) -> object:
        if not (result is None and optional) and not (isinstance(result, kinds) and _is_sound(result)):
            raise _wrong(result, expected)
        return result

    return check


def _remedy(result: object, *_: object) -> object:
    return _one_of(Remedy)(result) or Remedy()


def _sort_key(result: object, *_: object) -> tuple[tuple[int, Any], ...]:
    """Numbers sort before strings, so that any two keys can be compared."""
    if not isinstance(result, tuple) or not all(isinstance(part, str | Real) for part in result):
        raise _wrong(result, "a tuple of numbers and strings")
    return tuple((isinstance(part, str), part) for part in result)


def _mask(value: object, nodes: NodeView) -> Mask:
    mask = np.array(value)
    if mask.dtype != np.bool_ or mask.shape != (len(nodes),):
        raise _wrong(value, f"Rejections with one True or False for each of the {len(nodes)} nodes")
    return mask


def _rejections(result: object, _: object, nodes: NodeView) -> list[Rejection]:
    items = [result] if isinstance(result, Rejection) else () if result is None else result
    if not isinstance(items, Iterable):
        raise _wrong(result, "Rejections")
    rejections = []
    for item in items:
        if not isinstance(item, Rejection) or not _is_text(item.reason):
            raise _wrong(item, "Rejections, each with its reason as a string")
        resolvable = item.resolvable if isinstance(item.resolvable, bool) else _mask(item.resolvable, nodes)
        detail = None if item.detail is None else partial(_detail, item.detail)
        rejections.append(Rejection(item.reason, _mask(item.nodes, nodes), resolvable, detail))
    return rejections


def _detail(detail: Callable[[int], str], position: int) -> str:
    try:
        return str(detail(position))
    except FAULTS as error:
        return f"the plugin failed to give its specifics: {describe(error)}"


def _scores(result: object, _: object, nodes: NodeView, *__: object, bounded: bool) -> Ints:
    scores = np.asarray(result)
    whole = scores.dtype.kind in "iub" or (scores.dtype.kind == "f" and (np.abs(scores) < 2**63).all())
    if scores.shape != (len(nodes),) or not whole or (scores != scores.astype(np.int64)).any():
        raise _wrong(result, f"one whole number for each of the {len(nodes)} nodes")
    if bounded and len(outside := np.flatnonzero((scores < 0) | (scores > MAX_NODE_SCORE))):
        position = int(outside[0])
        given = f"node {nodes.node(position).name} got {int(scores[position])}"
        raise ValueError(f"scores must be from 0 to {MAX_NODE_SCORE} after normalize_score, and {given}")
    return scores.astype(np.int64)


def _ignored(*_: object) -> None:
    pass


_METHODS: Mapping[str, tuple[str, Check]] = {
    "observe": ("Observe", _ignored),
    "could_help": ("QueueingHint", lambda result, *_: bool(result)),
    "pre_enqueue": ("PreEnqueue", _one_of(Refusal)),
    "sort_key": ("QueueSort", _sort_key),
    "pre_filter": ("PreFilter", _one_of(Refusal, OnlyNodes, Skip)),
    "filter": ("Filter", _rejections),
    "post_filter": ("PostFilter", _remedy),
    "pre_score": ("PreScore", _one_of(Skip)),
    "score": ("Score", partial(_scores, bounded=False)),
    "normalize_score": ("NormalizeScore", partial(_scores, bounded=True)),
    "reserve": ("Reserve", _one_of(Refusal)),
    "unreserve": ("Unreserve", _ignored),
    "permit": ("Permit", _one_of(Refusal, Wait)),
    "pre_bind": ("PreBind", _one_of(Refusal, Wait)),
    "bind": ("Bind", _one_of(Write, Skip, optional=False)),
    "post_bind": ("PostBind", _ignored),
}


def _definition(cls: type[Plugin], method: str) -> tuple[str, str]:
    """The file of the author's own method, and its first line as file:line."""
    for name in (f"{method}_node", method):
        if code := getattr(inspect.unwrap(getattr(cls, name, len)), "__code__", None):
            return code.co_filename, f"{code.co_filename}:{code.co_firstlineno}"
    return "", ""


def _checked(cls: type[Plugin], method: str, call: Callable[..., Any], check: Check, doing: str) -> Callable[..., Any]:
    def checked(*arguments: Any) -> Any:
        try:
            return check(call(*arguments), *arguments)
        except AttemptError:
            raise
        except FAULTS as error:
            raise PluginError(f'{doing} plugin "{cls.name}": {describe(error, *_definition(cls, method))}') from error

    return checked


def guarded(cls: type[Plugin]) -> Callable[[Object, Handle], Plugin]:
    """Its constructor. That and every method of the result raise nothing but AttemptError."""

    def build(args: Object, handle: Handle) -> Plugin:
        plugin = cls(args, handle)
        if problem := next(declaration_problems(plugin), None if plugin.name == cls.name else "`name` must not change"):
            raise TypeError(problem)
        own = {"args": args, "handle": handle, **vars(plugin)}  # It may not have called `super().__init__`.
        for method, (title, check) in _METHODS.items():
            if method == "score" and cls.normalize_score is Plugin.normalize_score:
                check = partial(_scores, bounded=True)
            if getattr(cls, method) is not getattr(Plugin, method):
                own[method] = _checked(cls, method, getattr(plugin, method), check, f"running {title}")
        vars(plugin).update(own)
        return plugin

    return _checked(cls, "__init__", build, lambda plugin, *_: plugin, "initializing")
