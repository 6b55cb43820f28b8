"""Reduces what a server answered to the part that every conforming server shares."""

from __future__ import annotations

import re
from subprocess import CompletedProcess
from typing import Any

from tools.conformance.api.server import Response, decode
from tools.conformance.api.suite import Result, Step
from tools.conformance.api.templates import lookup

UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
AGE = re.compile(r"(?<![\w.-])\d+s(?![\w-])")
# Cases write their own times in 2020 and their own addresses in 192.0.2.0/24; those stay.
VOLATILE_TEXT = [
    (re.compile(r"(?!2020)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"), "<time>"),
    (re.compile(r"(?!2020)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"), "<microtime>"),
    (re.compile(r"\b10(?:\.\d{1,3}){3}\b"), "<cluster-ip>"),
    (re.compile(r"(ResourceVersion in [\w ]+)\(\d+\)"), r"\1(<rv>)"),
]
FIELD_WARNING = re.compile(r"unknown field|duplicate field")
REASONS_WITH_STABLE_MESSAGE = ("NotFound", "AlreadyExists", "Conflict")
NODE_PORTS = range(30000, 32768)
MAX_GENERATED_PREFIX = 58


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def mentioned(step: Step, text: str) -> Result:
    return {"mentions": {phrase: phrase in text for phrase in step["mentions"]}} if "mentions" in step else {}


def reduced_metadata(metadata: dict[str, Any], keep_managed_fields: bool) -> dict[str, Any]:
    result = dict(metadata)
    if isinstance(version := result.get("resourceVersion"), str) and version.isdigit():
        result["resourceVersion"] = "<rv>"
    if result.get("continue"):
        result["continue"] = "<continue>"
    if isinstance(prefix := result.get("generateName"), str):
        generated = re.compile(f"^({re.escape(prefix[:MAX_GENERATED_PREFIX])})[a-z0-9]{{5}}$")
        result["name"] = generated.sub(r"\1<suffix>", str(result.get("name")))
    managers = dicts_in(result.pop("managedFields", None))
    if managers and keep_managed_fields:  # the server's own order depends on the second of each write
        result["managedFields"] = sorted(
            managers, key=lambda entry: [str(entry.get(key, "")) for key in ("manager", "operation", "subresource")]
        )
    return result


def reduced_table(table: dict[str, Any]) -> dict[str, Any]:
    result = dict(table)
    if columns := dicts_in(table.get("columnDefinitions")):
        result["columnDefinitions"] = [f"{column.get('name')}:{column.get('priority')}" for column in columns]
    if rows := dicts_in(table.get("rows")):
        result["rows"] = [
            {
                **row,
                "cells": [AGE.sub("<age>", cell) if isinstance(cell, str) else cell for cell in row.get("cells") or []],
            }
            for row in rows
        ]
    return result


def reduced_failure(step: Step, status: Any) -> Result:
    if not isinstance(status, dict):
        return {}
    result = {key: status.get(key) for key in ("kind", "apiVersion", "status", "code", "reason")}
    if status.get("code") in (409, 422):
        causes = dicts_in(lookup(status, "details.causes"))
        result["causes"] = sorted({f"{cause.get('field', '')}: {cause.get('reason', '')}" for cause in causes})
    if step.get("message", status.get("reason") in REASONS_WITH_STABLE_MESSAGE):
        result["message"] = status.get("message")
        result["details"] = {
            key: value for key in ("group", "kind", "name") if (value := lookup(status, f"details.{key}"))
        }
    return {"failure": result, **mentioned(step, str(status.get("message")))}


def output_lines(text: str, pattern: str = "") -> list[str]:
    """Lines of kubectl output without ages, and without the padding that depends on them."""
    return [
        re.sub(r"(?<=\S) {2,}", "  ", AGE.sub("<age>", line)).rstrip()
        for line in text.splitlines()
        if re.search(pattern, line)
    ]


class Normaliser:
    """Serves one case: equal uids keep equal numbers from step to step."""

    def __init__(self, namespace: str, keep_managed_fields: bool) -> None:
        self._namespace = namespace
        self._keep_managed_fields = keep_managed_fields
        self._uids: dict[str, int] = {}

    def response(self, step: Step, response: Response) -> Result:
        result: Result = {"code": response.code}
        if step.get("quiet") or "given" in step:
            return result
        if response.code >= 400:
            return self.value({**result, **reduced_failure(step, response.body)})
        if warnings := sorted(filter(FIELD_WARNING.search, response.warnings)):
            result["warnings"] = warnings
        body = {path: lookup(response.body, path) for path in step["only"]} if "only" in step else response.body
        return self.value({**result, "body": body})

    def kubectl(self, step: Step, process: CompletedProcess[str]) -> Result:
        result: Result = {"exit": process.returncode, **mentioned(step, process.stderr)}
        if not step.get("quiet"):
            document = decode(process.stdout.encode())
            is_object = isinstance(document, dict)
            result["stdout"] = document if is_object else output_lines(process.stdout, step.get("lines", ""))
        if step.get("message"):
            result["stderr"] = output_lines(process.stderr)
        return self.value(result)

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._text(key): self.value(item) for key, item in sorted(self._reduced(value).items())}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self._text(value) if isinstance(value, str) else value

    def _reduced(self, node: dict[str, Any]) -> dict[str, Any]:
        result = reduced_table(node) if node.get("kind") == "Table" else dict(node)
        if isinstance(node.get("metadata"), dict):
            result["metadata"] = reduced_metadata(node["metadata"], self._keep_managed_fields)
        if isinstance(node.get("nodePort"), int) and node["nodePort"] in NODE_PORTS:
            result["nodePort"] = "<node-port>"
        return result

    def _text(self, text: str) -> str:
        text = text.replace(self._namespace, "<ns>")
        for pattern, replacement in VOLATILE_TEXT:
            text = pattern.sub(replacement, text)
        return UID.sub(lambda match: f"<uid-{self._uids.setdefault(match[0], len(self._uids) + 1)}>", text)
