"""Runs the steps of one case against a server and returns a normalised result for each."""

from __future__ import annotations

import itertools
import json
import secrets
import shlex
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import yaml

from tools.conformance.api.normalise import Normaliser
from tools.conformance.api.server import JSON, Exchange, NoAnswer, Request, Response, Server
from tools.conformance.api.suite import Case, Result, Step, title_of, verb_of
from tools.conformance.api.templates import CaseError, Target, edited, filled, lookup

Answer = TypeVar("Answer")

CREATES = ("given", "create")
PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "jsonpatch": "application/json-patch+json",
    "apply": "application/apply-patch+yaml",
}
METHODS = {
    "given": "POST",
    "create": "POST",
    "post": "POST",
    "get": "GET",
    "watch": "GET",
    "put": "PUT",
    "delete": "DELETE",
    **dict.fromkeys(PATCH_TYPES, "PATCH"),
}
META_VIEWS = ("Table", "PartialObjectMetadata", "PartialObjectMetadataList")
UNTIL_SECONDS = 4
MAX_EVENTS = 50


def repeat_until(conditions: dict[str, Any], attempt: Callable[[], Answer]) -> Answer:
    """Repeat until each dotted path of the answer holds the wanted value."""
    deadline = time.monotonic() + UNTIL_SECONDS
    while True:
        answer = attempt()
        seen = {path: lookup(vars(answer), path) for path in conditions}
        if seen == conditions:
            return answer
        if time.monotonic() > deadline:
            raise CaseError(f"waited for {conditions}, last saw {seen}")
        time.sleep(0.03)


def query_string(step: Step) -> str:
    query = dict(step.get("query", {}))
    if "manager" in step:
        query["fieldManager"] = step["manager"]
    if "watch" in step:
        query["watch"] = True
    texts = {key: json.dumps(value) if isinstance(value, bool) else value for key, value in query.items()}
    return f"?{urlencode(texts)}" if texts else ""


def accept_header(step: Step) -> str:
    accept = step.get("accept", JSON)
    return f"{JSON};as={accept};v=v1;g=meta.k8s.io" if accept in META_VIEWS else accept


def versions_increase(start: str, events: list[Any]) -> bool:
    versions = [start, *(str(lookup(event, "object.metadata.resourceVersion")) for event in events)]
    return all(map(str.isdigit, versions)) and all(int(a) < int(b) for a, b in itertools.pairwise(versions))


def complaint_in(response: Response) -> str:
    return str(lookup(response.body, "message") or response.body) if response.code >= 400 else ""


class CaseRun:
    def __init__(self, server: Server, case: Case, cleanup: ExitStack) -> None:
        self.complaint = ""  # the latest step's error message or stderr: shown with a failure, not compared
        self._server = server
        self._cleanup = cleanup
        self._namespace = f"case{secrets.token_hex(4)}"
        self._variables: dict[str, Any] = {"ns": self._namespace}
        self._watches: dict[str, tuple[Exchange, str]] = {}
        self._normaliser = Normaliser(self._namespace, keep_managed_fields=case.family.startswith("apply"))
        self._scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="conformance-")))

    def run(self, step: Step) -> Result:
        self.complaint = ""
        handlers = {"kubectl": self._kubectl, "watch": self._watch, "read": self._read}
        handler = handlers.get(verb_of(step), self._http)
        return {"step": title_of(step), **handler(self._filled(step))}

    def _filled(self, value: Any) -> Any:
        return filled(value, self._variables)

    def _http(self, step: Step) -> Result:
        response = repeat_until(step.get("until", {}), lambda: self._send(step))
        self.complaint = complaint_in(response)
        result = self._normaliser.response(step, response)
        if "since" in step:
            before = lookup(self._variables[step["since"]], "metadata.resourceVersion")
            result["resourceVersionChanged"] = lookup(response.body, "metadata.resourceVersion") != before
        if "as" in step:
            self._variables[step["as"]] = response.body
        return result

    def _send(self, step: Step) -> Response:
        response = self._server.send(self._request(step))
        verb = verb_of(step)
        if verb in CREATES and response.code == 201:
            self._remove_later(Target(Target.parse(step[verb]).kind, str(lookup(response.body, "metadata.name"))))
        return response

    def _remove_later(self, target: Target) -> None:
        """Namespaces and their contents stay: without controllers nothing would finish deleting them."""
        if not target.namespaced and target.kind != "Namespace":
            self._cleanup.callback(self._remove, self._filled(target.path("")))

    def _remove(self, path: str) -> None:
        with suppress(NoAnswer):
            deleted = self._server.send(Request("DELETE", path))
            if "/persistentvolumes/" in path and lookup(deleted.body, "metadata.finalizers"):
                self._server.send(Request("PATCH", path, b'{"metadata":{"finalizers":null}}', PATCH_TYPES["merge"]))

    def _request(self, step: Step) -> Request:
        verb = verb_of(step)
        return Request(
            METHODS[verb],
            self._path(step) + query_string(step),
            self._payload(step),
            step.get("type", PATCH_TYPES.get(verb, JSON)),
            accept_header(step),
        )

    def _path(self, step: Step) -> str:
        verb = verb_of(step)
        if step[verb].startswith("/"):
            return step[verb]
        target, namespace = Target.parse(step[verb]), step.get("ns", self._namespace)
        return self._filled(target.collection(namespace) if verb in CREATES else target.path(namespace))

    def _payload(self, step: Step) -> bytes | None:
        if "raw" in step:
            return step["raw"].encode()
        base = self._base_object(step)
        return None if base is None else json.dumps(edited(base, step.get("with", {}))).encode()

    def _base_object(self, step: Step) -> Any:
        """The object that `with` edits."""
        verb = verb_of(step)
        if "body" in step:
            return step["body"]
        if "from" in step:
            source = step["from"]
            return self._variables[source] if source in self._variables else self._template(source)
        if verb in (*CREATES, "apply"):
            return self._template(step[verb])
        if verb == "put":
            return self._server.send(Request("GET", self._path(step))).body
        return {} if "with" in step else None

    def _template(self, target: str) -> dict[str, Any]:
        return self._filled(Target.parse(target).template())

    def _watch(self, step: Step) -> Result:
        exchange = self._cleanup.enter_context(closing(self._server.open(self._request(step))))
        if exchange.code != 200:
            return self._normaliser.response(step, exchange.read_all())
        start = str(lookup(step, "query.resourceVersion") or "0")
        if "as" in step:
            self._watches[step["as"]] = exchange, start
            return {"code": 200}
        return {"code": 200, **self._events(step, exchange, start)}

    def _read(self, step: Step) -> Result:
        return self._events(step, *self._watches[step["read"]])

    def _events(self, step: Step, exchange: Exchange, start: str) -> Result:
        events = list(itertools.islice(iter(exchange.read_event, None), step.get("events", MAX_EVENTS)))
        result = {"events": self._normaliser.value(events)}
        if start != "0":
            result["versionsIncrease"] = versions_increase(start, events)
        return result

    def _kubectl(self, step: Step) -> Result:
        arguments = [f"--namespace={step.get('ns', self._namespace)}", *shlex.split(step["kubectl"])]
        manifests = [edited(self._template(target), changes) for target, changes in step.get("manifests", {}).items()]
        stdin = step.get("stdin", yaml.safe_dump_all(manifests))
        process = repeat_until(step.get("until", {}), lambda: self._server.kubectl(arguments, stdin, self._scratch))
        self.complaint = process.stderr
        return self._normaliser.kubectl(step, process)


@contextmanager
def start_case(server: Server, case: Case) -> Iterator[CaseRun]:
    """A run in a new namespace; the cluster-scoped objects it creates are deleted at the end."""
    with ExitStack() as cleanup:
        run = CaseRun(server, case, cleanup)
        if (code := run.run({"given": "Namespace/<ns>"})["code"]) != 201:
            raise CaseError(f"creating the case's namespace answered {code} {run.complaint[:200]}")
        yield run
