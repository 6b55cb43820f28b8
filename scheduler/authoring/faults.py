"""Says what went wrong in a plugin, and on which of its lines."""

import traceback
from collections.abc import Iterator

import orjson

from kubesim.kube.resources import Resource
from kubesim.scheduler.changes import Trigger
from kubesim.scheduler.plugin import Plugin

# A plugin that calls sys.exit must not end the scheduler either.
FAULTS = (Exception, SystemExit)
MAX_MESSAGE_LENGTH = 500


def describe(error: BaseException, file: str = "", otherwise: str = "") -> str:
    """With the innermost line that is in `file`; failing that `otherwise`, or else the innermost line of all."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"SyntaxError: {error.msg} ({error.filename}:{error.lineno})"
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    inside = [f"{name}:{line}" for name, line in frames if name == file]
    place = inside[-1] if inside else otherwise or "{}:{}".format(*frames[-1])
    text = traceback.format_exception_only(error)[0].strip()[:MAX_MESSAGE_LENGTH]
    return f"{text} ({place})".encode(errors="replace").decode()


def declaration_problems(plugin: Plugin | type[Plugin]) -> Iterator[str]:
    def all_are(values: object, *kinds: type) -> bool:
        return isinstance(values, tuple | list | set | frozenset) and all(isinstance(each, kinds) for each in values)

    if not isinstance(plugin.name, str) or plugin.name in ("", "*"):
        yield "`name` must be a name"
    if not all_are(plugin.watches, Resource):
        yield "`watches` must be a tuple of Resources, such as (PODS,)"
    if plugin.retry_on is not None and not all_are(plugin.retry_on, Resource, Trigger):
        yield "`retry_on` must be None, or a tuple of Triggers and Resources"
    try:
        orjson.dumps({} if plugin.defaults is None else {**plugin.defaults})
    except TypeError:
        yield "`defaults` must be a dict of JSON values"
