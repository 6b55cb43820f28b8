"""Every built-in kind's rules hold up under any object that fits its schema."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.apiserver.defaults import DEFAULTS
from kubesim.apiserver.request import Request
from kubesim.apiserver.resources import STRATEGIES, UNSERVED_GROUPS
from kubesim.apiserver.validation import RULES
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import deep_copy
from kubesim.kube.resources import PODS, SERVICES
from kubesim.kube.schema import builtin_resources, table
from kubesim.kube.writes import Write
from tests.support.sim import Sim

STORED = [
    resource
    for resource, entry in builtin_resources().items()
    if "update" in entry["verbs"] and resource.group not in UNSERVED_GROUPS
]
TEXTS = [
    "",
    "a",
    "a.b/c",
    "../A b",
    "\u00e9\u0663",
    "50%",
    "1-2",
    "192.0.2.1",
    "::1/9",
    "None",
    "cpu",
    "hugepages-0",
    "v1",
]
LEAVES = {
    "string": TEXTS,
    "bool": [False, True],
    "int32": [-1, 0, 1, 2**31 - 1],
    "int64": [-1, 0, 1, 2**63 - 1],
    "float64": [0.5],
    "Quantity": ["0", "-1", "1m", "1Gi"],
    "IntOrString": [*TEXTS, -1, 0, 1],
    "Time": ["2020-01-02T03:04:05Z"],
    "MicroTime": ["2020-01-02T03:04:05.000006Z"],
    "bytes": ["", "YQ=="],
    "StringList": [[], ["a"]],
}


def arbitrary(shape, random, density, choices=()):
    if random.random() < 0.03:
        return None
    if shape.kind == "struct":
        names = [name for name in shape.fields if random.random() < density or name in ("spec", "status")]
        return {name: arbitrary(shape.fields[name].shape, random, density, shape.fields[name].enum) for name in names}
    if shape.item:
        items = [arbitrary(shape.item, random, density, choices) for _ in range(random.randrange(3))]
        return items if shape.kind == "list" else {random.choice(TEXTS): item for item in items}
    return random.choice([*choices, *choices, ""] if choices else LEAVES.get(shape.kind, [{}, 1]))


@cache
def shared_registry():
    return Sim().server.registry


@pytest.mark.parametrize("resource", STORED, ids=lambda resource: f"{resource.api_version}/{resource.plural}")
@settings(max_examples=25)
@given(random=st.randoms(use_true_random=True), density=st.sampled_from([0.15, 0.4, 0.7]))
def test_any_object_is_stored_or_refused(resource, random, density):
    registry = shared_registry()
    strategy, namespace = registry.catalog[resource], "default" if resource.namespaced else ""

    def body():
        made = arbitrary(strategy.shape, random, density) or {}
        return {**made, "kind": resource.kind, "apiVersion": resource.api_version, "metadata": {"name": "a"}}

    def send(verb, content, subresource=""):
        try:
            registry.handle(Request(verb, strategy, namespace, "a", content, subresource, dry_run=True))
        except ApiError as error:
            assert error.code < 500, error.message

    with registry.store.transaction(keep=False):
        send("create", first := body())
        # As an import leaves it: decoded, and never validated.
        imported = {"kind": resource.kind, **strategy.decode(first)[0]}
        imported["metadata"] |= {"uid": "u", **({"namespace": namespace} if namespace else {})}
        stored = strategy.to_storage(imported)
        record = registry.store.put(strategy.storage, stored, strategy.index_terms(stored))
        before = deep_copy(stored)
        for subresource in sorted(
            strategy.discovery.keys() & {"", "status", "resize", "ephemeralcontainers", "approval"}
        ):
            for content in (body(), deep_copy(first)):
                content["metadata"]["resourceVersion"] = str(record.revision)
                send("update", content, subresource)
        assert stored == before


def test_the_tables_name_only_what_exists():
    resources = builtin_resources()
    assert DEFAULTS.keys() <= table()["types"].keys()
    assert RULES.keys() <= {each.name for each in resources}
    assert STRATEGIES.keys() <= {
        name for each in resources for name in (each.plural, f"{each.api_version}/{each.plural}")
    }


def test_an_update_answers_only_for_the_faults_it_brings(sim):
    registry = sim.server.registry
    faulty = {"metadata": {"name": "a", "namespace": "default", "uid": "u"}, "spec": {"containers": [{"name": "Old"}]}}
    with registry.store.transaction():
        registry.store.put("pods", {"kind": "Pod", "apiVersion": "v1", **registry.catalog[PODS].decode(faulty)[0]})
    assert sim.patch(PODS, "a", {"metadata": {"labels": {"a": "b"}}})["metadata"]["labels"] == {"a": "b"}
    with pytest.raises(ApiError) as refusal:
        sim.patch(PODS, "a", {"spec": {"activeDeadlineSeconds": 0}})
    assert [cause["field"] for cause in refusal.value.details["causes"]] == ["spec.activeDeadlineSeconds"]


def test_a_refused_or_deleted_service_holds_no_address(sim):
    def create(name, **spec):
        spec = {"type": "NodePort", "clusterIP": "10.96.0.9", "ports": [{"port": 80, "nodePort": 30001}], **spec}
        return sim.perform(Write("create", SERVICES, "default", "", {"metadata": {"name": name}, "spec": spec}))

    with pytest.raises(ApiError, match="sessionAffinity"):
        create("refused", sessionAffinity="Sticky")
    create("first")
    with pytest.raises(ApiError, match="provided IP is already allocated"):
        create("second")
    sim.delete(SERVICES, "first")
    assert create("second")["spec"]["clusterIPs"] == ["10.96.0.9"]


@pytest.mark.parametrize(
    ("api_version", "kind", "content"),
    [
        ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", {}),
        ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", {}),
        ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", {}),
        (
            "autoscaling/v1",
            "HorizontalPodAutoscaler",
            {"spec": {"scaleTargetRef": {"apiVersion": "a/v1", "kind": "A", "name": "a"}, "maxReplicas": 1}},
        ),
    ],
)
def test_creating_what_is_not_enforced_warns(sim, api_version, kind, content):
    strategy = sim.server.registry.catalog.for_kind(api_version, kind)
    request = Request(
        "create", strategy, "default" * strategy.resource.namespaced, body={"metadata": {"name": "a"}, **content}
    )
    assert sim.server.registry.handle(request).code == 201
    assert ["does not enforce it" in warning for warning in request.warnings] == [True]
