"""Generated requests to every route of a running cluster: each is answered, and none with a traceback."""

import json
import re
from random import Random
from urllib.parse import quote, urlencode

import pytest

from kubesim.apiserver.http import discovery, links, openapi
from kubesim.kube import writes
from kubesim.kube.schema import shape_of, shape_of_kind
from kubesim.simulation.routes import simulator_routes
from kubesim.simulation.sources.items import NOTE_KIND
from tests.apiserver.test_kinds import arbitrary
from tests.faults.fuzzing import EFFORT, damaged, some_of_everything
from tests.support.configs import with_args
from tests.support.live import Live

METHODS = {
    **dict.fromkeys(("get", "list", "watch"), "GET"),
    **dict.fromkeys(("delete", "deletecollection"), "DELETE"),
    **{"create": "POST", "update": "PUT", "patch": "PATCH"},
}
PARAMETERS = [
    *("limit", "continue", "labelSelector", "fieldSelector", "resourceVersion", "resourceVersionMatch"),
    *("dryRun", "fieldManager", "force", "fieldValidation", "includeObject", "container", "tailLines"),
    *("gracePeriodSeconds", "propagationPolicy", "orphanDependents"),
    *("node", "mode", "reschedule", "mirror", "redact", "timeout", "component"),
]
VALUES = [
    "",
    "0",
    "1",
    "-1",
    "true",
    "a",
    "All",
    "Exact",
    "a in (",
    "a=b",
    "9" * 30,
    "nan",
    "\u00b2",
    "\0",
    "../a",
    "%",
]
ACCEPTED = [
    "application/json",
    "application/yaml",
    "application/json;as=Table;v=v1;g=meta.k8s.io",
    "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io",
    "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io",
    ";;=,q",
]
PATCH_TYPES = [writes.MERGE_PATCH, writes.JSON_PATCH, writes.APPLY_PATCH, "application/strategic-merge-patch+json"]
# One would end the cluster. The other never ends its answer, so only what it refuses is sent.
SHUTDOWN, ENDLESS = "/kubesim/v1/shutdown", "/api/v1/listwatchresources"


@pytest.fixture(scope="module")
def _own_live(tmp_path_factory):
    with Live(tmp_path_factory.mktemp("fuzzed")) as cluster:
        yield cluster


@pytest.fixture
def cluster(_own_live):
    _own_live.reset()
    _own_live.call("POST", "/api/v1/import", {"apiVersion": "v1", "kind": "List", "items": some_of_everything()})
    _own_live.settle()
    logged = len(_own_live.log)
    yield _own_live
    _own_live.call("GET", "/api/v1/schedulerconfiguration")  # The scheduler has seen it all, and still answers.
    assert "Traceback" not in _own_live.log[logged:], _own_live.log[logged:]


def send(cluster, random, method, path, body, **query):
    """The code of the answer."""
    query = {name: random.choice(VALUES) for name in random.sample(PARAMETERS, random.choice([0, 0, 1, 3]))} | query
    headers = {"Accept": random.choice(ACCEPTED)}
    if method == "PATCH":
        headers["Content-Type"] = random.choice(PATCH_TYPES)
        query.setdefault("fieldManager", "fuzzer")
        if headers["Content-Type"] == writes.JSON_PATCH:
            body = [{"op": "add", "path": f"/{key}", "value": value} for key, value in (body or {}).items()]
    code, answer = cluster.request(method, f"{path}?{urlencode(query)}", None if method == "GET" else body, headers)
    # Kubernetes itself answers some bad patches with 500. An unintended one comes with a traceback.
    assert code != 500 or "Traceback" not in cluster.log, f"{method} {path} {query} {headers} {body}: {answer}"
    return code


def served_resources(cluster):
    groups = cluster.call("GET", "/apis")["groups"]
    for base in ("/api/v1", *(f"/apis/{each['groupVersion']}" for group in groups for each in group["versions"])):
        yield from ((base, entry) for entry in cluster.call("GET", base)["resources"])


def generated(random, base, entry, name):
    """An object of the kind that a resource or subresource takes."""
    own = f"{entry.get('group', '')}/{entry['version']}".lstrip("/") if "version" in entry else base.split("/", 2)[2]
    shape = shape_of_kind(own, entry["kind"])
    density = 0.03 if entry["kind"] == "CustomResourceDefinition" else random.choice([0.1, 0.4])  # Schemas recur.
    text = json.dumps((arbitrary(shape, random, density) if shape else None) or {})
    content = json.loads(re.sub(r'("(?:replicas|parallelism)": \d)\d+', r"\1", text))  # It would run that many.
    return {**content, "apiVersion": own, "kind": entry["kind"], "metadata": {"name": name}}


@pytest.mark.parametrize("seed", range(EFFORT))
def test_every_verb_of_every_resource(cluster, seed):
    random, codes = Random(seed), set()
    resources = list(served_resources(cluster))
    for verb, method in sorted(METHODS.items(), key=lambda item: item[1] == "DELETE"):
        for base, entry in resources:
            if verb not in entry["verbs"] or verb == "watch":
                continue
            plural, _, subresource = entry["name"].partition("/")
            collection = f"{base}{'/namespaces/default' * entry['namespaced']}/{plural}"
            code, listing = cluster.request("GET", collection)
            existing = listing["items"] if code == 200 else []
            for _ in range(6 if existing else 2):
                stored = random.choice(existing) if existing else None
                name = stored["metadata"]["name"] if stored else "a"
                body = generated(random, base, entry, name)
                if stored and stored.get("kind", entry["kind"]) == entry["kind"] and random.random() < 0.7:
                    stored["metadata"].pop("resourceVersion", None)
                    body = damaged(stored, random)
                if method == "DELETE":
                    body = arbitrary(shape_of("meta.v1.DeleteOptions"), random, 0.2)
                whole = verb in ("list", "deletecollection") or (verb == "create" and not subresource)
                path = collection if whole else f"{collection}/{quote(name, safe='')}/{subresource}".rstrip("/")
                codes.add(send(cluster, random, method, path, body))
    assert codes >= {200, 201, 400, 404, 409, 422}


def lines(*values):
    return b"".join(json.dumps(value).encode() + b"\n" for value in values)


@pytest.mark.parametrize("seed", range(EFFORT))
def test_every_other_route(cluster, seed):
    random, codes = Random(seed), set()
    pod = cluster.call("GET", "/api/v1/namespaces/default/pods/placed")
    note = {"apiVersion": "", "kind": NOTE_KIND, "version": "v1.30.0", "listed": "Pod", "unread": "Node"}
    configuration = with_args("NodeResourcesFit", scoringStrategy={"type": "MostAllocated"})
    bodies = {
        "/api/v1/schedulerconfiguration": lambda: damaged(configuration, random),
        "/api/v1/import": lambda: damaged({"pods": [pod], "schedulerConfig": configuration}, random),
        "/kubesim/v1/import": lambda: lines(damaged([random.choice([pod, note]), "file", False], random), None),
        "/kubesim/v1/mirror": lambda: lines(damaged([random.choice(["Add", "Delete"]), pod], random)),
    }
    parts = {"namespace": "default", "name": "stuck", "group": "apps", "version": "v1", "path": "api/v1"}

    def part(match):
        return parts.get(match[1], "livez") if random.random() < 0.7 else quote(random.choice(VALUES), safe="")

    routes = [*simulator_routes(), *links.routes, *discovery.routes, *openapi.routes]
    for route in sorted(routes, key=lambda route: (route.method != "GET", route.path.endswith("reset"))):
        if route.path == SHUTDOWN:
            continue
        for _ in range(30 if route.path in bodies else 4):
            junk = random.choice([None, b"", b"\xff\0", b"[", b"null", b"[[]]\n", b"a: &a [*a]", pod])
            body = bodies[route.path]() if route.path in bodies and random.random() < 0.8 else junk
            query = {"podsLastResourceVersion": random.choice(["a", "-1", "9" * 30])} if route.path == ENDLESS else {}
            codes.add(send(cluster, random, route.method, re.sub(r"{(\w+)[^}]*}", part, route.path), body, **query))
    assert codes >= {200, 202, 400, 404, 422}
