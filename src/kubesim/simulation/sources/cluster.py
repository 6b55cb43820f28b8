"""Reads a real cluster. It sends nothing but GET, and never asks for Secrets or ConfigMaps."""

import http.client
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import orjson

from kubesim.kube import resources
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import Resource
from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.simulation.remote import connect
from kubesim.simulation.sources.filters import Filters
from kubesim.simulation.sources.items import Item, note

# What the scheduler, admission and the controllers read. Pods come last, so that what they refer to is no older.
KINDS_READ = (
    resources.NAMESPACES,
    resources.PRIORITY_CLASSES,
    resources.RUNTIME_CLASSES,
    resources.NODES,
    resources.STORAGE_CLASSES,
    resources.CSI_DRIVERS,
    resources.CSI_NODES,
    resources.CSI_CAPACITIES,
    resources.VOLUME_ATTACHMENTS,
    resources.VOLUMES,
    resources.CLAIMS,
    resources.LIMIT_RANGES,
    resources.RESOURCE_QUOTAS,
    resources.SERVICE_ACCOUNTS,
    resources.SERVICES,
    resources.DISRUPTION_BUDGETS,
    resources.CRON_JOBS,
    resources.JOBS,
    resources.DEPLOYMENTS,
    resources.REPLICA_SETS,
    resources.REPLICATION_CONTROLLERS,
    resources.STATEFUL_SETS,
    resources.DAEMON_SETS,
    resources.CONTROLLER_REVISIONS,
    resources.PODS,
)
PAGE_SIZE = 500
TIMEOUT_SECONDS = 120
ATTEMPTS = 8
LONGEST_PAUSE_SECONDS = 30
SPOOL_BYTES = 32 * 2**20


class Unreachable(UserError):
    pass


class Collection(NamedTuple):
    resource: Resource
    namespace: str
    selector: str

    @property
    def path(self) -> str:
        return self.resource.path(quote(self.namespace, safe=""))

    def typed(self, obj: Object) -> Object:
        return {**obj, "apiVersion": self.resource.api_version, "kind": self.resource.kind}


@dataclass
class ClusterReader:
    endpoint: Endpoint
    filters: Filters = field(default_factory=Filters)
    versions: dict[Collection, str] = field(default_factory=dict)  # how far each has been read

    @contextmanager
    def open(self, path: str, query: Mapping[str, object]) -> Iterator[http.client.HTTPResponse]:
        """Waits and asks again while the server says that it is busy. Raises ApiError or Unreachable."""
        address = urlsplit(self.endpoint.url)
        target = f"{address.path}{path}?{urlencode({key: value for key, value in query.items() if value})}"
        headers = {"Accept": "application/json", "User-Agent": "kubesim", **self.endpoint.headers()}
        try:
            for attempt in range(1, ATTEMPTS + 1):
                with closing(connect(self.endpoint, TIMEOUT_SECONDS)) as connection:
                    connection.request("GET", target, headers=headers)
                    response = connection.getresponse()
                    if response.status == 200:
                        yield response
                        return
                    if response.status != 429 or attempt == ATTEMPTS:
                        raise _refusal(response)
                    pause = response.getheader("Retry-After", "")
                time.sleep(min(int(pause) if pause.isdecimal() else 2**attempt / 4, LONGEST_PAUSE_SECONDS))
        except orjson.JSONDecodeError:
            raise self._not_kubernetes() from None
        except (OSError, http.client.HTTPException) as error:
            raise Unreachable(f"cannot read {self.endpoint.url}: {getattr(error, 'strerror', None) or error}") from None

    def get(self, path: str, **query: object) -> Object:
        with self.open(path, query) as response:
            answer = orjson.loads(response.read())
        if not isinstance(answer, dict):
            raise self._not_kubernetes()
        return answer

    def _not_kubernetes(self) -> Unreachable:
        return Unreachable(f"cannot read {self.endpoint.url}: its answer is not one that a Kubernetes API server gives")

    def collections(self) -> Iterator[Collection]:
        for resource in KINDS_READ:
            for namespace in self.filters.namespaces or [""] if resource.namespaced else [""]:
                yield Collection(resource, namespace, self.filters.selector_for(resource.kind))

    def listed(self, collection: Collection) -> Iterator[Object]:
        """Yields nothing until it has every page, so that a list which expires halfway can simply start again."""
        with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as spool:
            token, restarts = "", 0
            while True:
                try:
                    query = {"limit": PAGE_SIZE, "continue": token, "labelSelector": collection.selector}
                    page = self.get(collection.path, **query)
                except ApiError as error:
                    if error.code != 410 or (restarts := restarts + 1) == ATTEMPTS:
                        raise
                    token = ""
                    spool.seek(0)
                    spool.truncate()
                    continue
                if "items" not in page or dig(page, "metadata", "resourceVersion") is None:
                    raise self._not_kubernetes()
                spool.writelines(orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in page["items"] or ())
                if not (token := page["metadata"].get("continue", "")):
                    break
            self.versions[collection] = page["metadata"]["resourceVersion"]
            spool.seek(0)
            yield from (collection.typed(orjson.loads(line)) for line in spool)

    def items(self) -> Iterator[Item]:
        origin = urlsplit(self.endpoint.url).hostname or ""
        try:
            yield note(origin, version=self.get("/version").get("gitVersion", ""))
        except ApiError as error:
            if error.code != 403:
                raise UserError(f"{self.endpoint.url} answered {error.code}: {error.message}") from None
        for collection in self.collections():
            try:
                yield from (Item(obj, origin) for obj in self.listed(collection))
                yield note(origin, listed=collection.resource.kind)
            except ApiError as error:
                if error.code not in (403, 404):
                    raise UserError(f"listing {collection.resource.name} failed: {error.message}") from None
                where = f" in {collection.namespace}" if collection.namespace else ""
                why = "the account may not list them" if error.code == 403 else "the cluster does not serve them"
                yield note(f"{collection.resource.name}{where}", skipped=why, unread=collection.resource.kind)
        if not self.versions:
            raise UserError(f"the account may list nothing in {self.endpoint.url}; docs/importing.md has a ClusterRole")


def _refusal(response: http.client.HTTPResponse) -> ApiError:
    try:
        message = orjson.loads(response.read())["message"]
    except (ValueError, KeyError, TypeError):
        message = response.reason
    return ApiError(response.status, "", str(message))
