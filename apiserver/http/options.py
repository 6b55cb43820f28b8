"""Query parameters."""

from collections.abc import Iterator
from dataclasses import dataclass

from aiohttp import web

from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError, FieldError, quoted
from kubesim.kube.objects import Object
from kubesim.kube.selectors import as_int64
from kubesim.kube.writes import APPLY_PATCH

FIELD_VALIDATIONS = ("", "Ignore", "Strict", "Warn")
MAX_MANAGER_LENGTH = 128


def flag(request: web.Request, name: str) -> bool:
    return request.query.get(name, "false").lower() not in ("0", "false")


def integer(request: web.Request, name: str) -> int | None:
    if not (text := request.query.get(name)):
        return None
    if (number := as_int64(text)) is None:
        raise ApiError.bad_request(f"{name}: strconv.ParseInt: parsing {quoted(text)}: invalid syntax")
    return number


def revision(request: web.Request) -> int | None:
    version = request.query.get("resourceVersion", "")
    if version and not (version.isdigit() and as_int64(version) is not None):
        problem = FieldError.invalid("resourceVersion", version, f"strconv.ParseUint: parsing {quoted(version)}")
        raise ApiError.bad_request(f"invalid resource version: {problem}")
    return int(version) if version else None


def read_write_options(http: web.Request, request: Request) -> None:
    query = http.query
    request.manager = query.get("fieldManager") or http.headers.get("User-Agent", "").partition("/")[0] or "unknown"
    if query or request.patch_type == APPLY_PATCH:
        if problems := list(_write_option_errors(http, request)):
            raise ApiError.invalid("meta.k8s.io", f"{request.verb.title()}Options", "", problems)
        request.dry_run = "dryRun" in query
        request.force = flag(http, "force")
        request.field_validation = query.get("fieldValidation") or "Warn"
    if not request.manager.isprintable():
        request.manager = "".join(filter(str.isprintable, request.manager))
    request.manager = request.manager[:MAX_MANAGER_LENGTH]


def _write_option_errors(http: web.Request, request: Request) -> Iterator[FieldError]:
    query = http.query
    if request.patch_type == APPLY_PATCH:
        if not query.get("fieldManager"):
            yield FieldError.required("fieldManager", "is required for apply patch")
    elif request.verb == "patch" and "force" in query:
        yield FieldError.forbidden("force", "may not be specified for non-apply patch")
    if set(modes := query.getall("dryRun", [])) - {"All"}:
        yield FieldError.unsupported("dryRun", modes, ["All"])
    if request.verb == "delete":
        return
    if len(manager := query.get("fieldManager", "")) > MAX_MANAGER_LENGTH:
        yield FieldError.too_long("fieldManager", MAX_MANAGER_LENGTH)
    if not manager.isprintable():
        yield FieldError.invalid("fieldManager", manager, "must hold only printable characters")
    if (validation := query.get("fieldValidation", "")) not in FIELD_VALIDATIONS:
        yield FieldError.unsupported("fieldValidation", validation, FIELD_VALIDATIONS)


def delete_options(http: web.Request) -> Object:
    """For a DELETE without a body."""
    return {
        "gracePeriodSeconds": integer(http, "gracePeriodSeconds"),
        "propagationPolicy": http.query.get("propagationPolicy"),
        "orphanDependents": flag(http, "orphanDependents") if "orphanDependents" in http.query else None,
    }


@dataclass(frozen=True)
class ListOptions:
    watch: bool
    revision: int | None  # None when unset, which is not the same as 0
    match: str
    limit: int
    token: str
    timeout: int | None
    bookmarks: bool
    initial_events: bool | None


def list_options(http: web.Request, watch: bool) -> ListOptions:
    query = http.query
    options = ListOptions(
        watch=watch or flag(http, "watch"),
        revision=revision(http),
        match=query.get("resourceVersionMatch", ""),
        limit=integer(http, "limit") or 0,
        token=query.get("continue", ""),
        timeout=integer(http, "timeoutSeconds"),
        bookmarks=flag(http, "allowWatchBookmarks"),
        initial_events=flag(http, "sendInitialEvents") if "sendInitialEvents" in query else None,
    )
    if problems := list(_watch_option_errors(options) if options.watch else _list_option_errors(options)):
        raise ApiError.invalid("meta.k8s.io", "ListOptions", "", problems)
    if options.token and options.revision and not options.watch:
        raise ApiError.bad_request("specifying resource version is not allowed when using continue")
    return options


def _forbidden_match(why: str) -> FieldError:
    return FieldError.forbidden("resourceVersionMatch", why)


def _list_option_errors(options: ListOptions) -> Iterator[FieldError]:
    if options.match:
        if options.revision is None:
            yield _forbidden_match("resourceVersionMatch is forbidden unless resourceVersion is provided")
        if options.token:
            yield _forbidden_match("resourceVersionMatch is forbidden when continue is provided")
        if options.match not in ("Exact", "NotOlderThan"):
            yield FieldError.unsupported("resourceVersionMatch", options.match, ["Exact", "NotOlderThan", ""])
        if options.match == "Exact" and options.revision == 0:
            yield _forbidden_match('resourceVersionMatch "exact" is forbidden for resourceVersion "0"')
    if options.initial_events is not None:
        yield FieldError.forbidden("sendInitialEvents", "sendInitialEvents is forbidden for list")


def _watch_option_errors(options: ListOptions) -> Iterator[FieldError]:
    if options.initial_events is not None and options.match != "NotOlderThan":
        yield _forbidden_match("sendInitialEvents requires setting resourceVersionMatch to NotOlderThan")
    if options.match:
        if options.initial_events is None:
            yield _forbidden_match("resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided")
        if options.match != "NotOlderThan":
            yield FieldError.unsupported("resourceVersionMatch", options.match, ["NotOlderThan"])
        if options.token:
            yield _forbidden_match("resourceVersionMatch is forbidden when continue is provided")
