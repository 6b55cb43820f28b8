"""Custom resources where the recorded cases cannot look: resets, restarts, rollbacks and warnings."""

import pytest

from kubesim.apiserver.crds.patterns import compile_pattern, has_pattern
from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import CRDS, Resource
from tests.support.sim import Sim

WIDGETS = Resource("example.com/v1", "widgets", "Widget", True)


def definition(spec_schema=None, group="example.com", plural="widgets", **spec):
    spec_schema = spec_schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec_schema}}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    names = {"plural": plural, "kind": "Widget"}
    return {
        "apiVersion": CRDS.api_version,
        "kind": CRDS.kind,
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": versions, **spec},
    }


def widget(name="a", spec=None, **metadata):
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name, **metadata}, "spec": spec}


def is_served(sim, group="example.com"):
    return sim.server.registry.catalog.for_kind(f"{group}/v1", "Widget") is not None


def test_a_reset_stops_serving_a_custom_resource(sim):
    sim.create(definition(), widget())
    sim.server.reset()
    assert not is_served(sim)
    sim.create(definition())
    assert sim.list(WIDGETS) == []


def test_a_server_on_a_loaded_store_serves_its_custom_resources(sim):
    sim.create(definition(), widget())
    restarted = Sim()
    with restarted.server.store.transaction():
        restarted.server.store.put(CRDS.name, sim.get(CRDS, WIDGETS.name))
    assert restarted.create(widget("b", {"size": 1}))["spec"] == {"size": 1}


def test_a_rollback_takes_a_definition_away_or_brings_it_back(sim):
    with sim.server.store.transaction(keep=False):
        sim.create(definition(), widget())
    assert not is_served(sim)
    sim.create(definition(), widget())
    with sim.server.store.transaction(keep=False):
        sim.delete(CRDS, WIDGETS.name)
        assert not is_served(sim)
    assert is_served(sim)
    assert len(sim.list(WIDGETS)) == 1


def test_a_definition_goes_with_the_last_of_its_objects(sim):
    sim.create(definition(), widget("free"), widget("held", finalizers=["example.com/hold"]))
    sim.delete(CRDS, WIDGETS.name)
    assert [each["metadata"]["name"] for each in sim.list(WIDGETS)] == ["held"]
    sim.patch(WIDGETS, "held", {"metadata": {"finalizers": None}})
    assert (sim.list(WIDGETS), sim.list(CRDS), is_served(sim)) == ([], [], False)


def test_a_name_passes_to_the_definition_that_waited_for_it(sim):
    sim.create(definition(), definition(plural="gadgets"))
    sim.delete(CRDS, WIDGETS.name)
    assert sim.server.registry.catalog.for_kind("example.com/v1", "Widget").resource.plural == "gadgets"


def test_a_definition_cannot_take_over_a_built_in_resource(sim):
    crd = definition(group="storage.k8s.io", plural="storageclasses")
    crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
    with pytest.raises(ApiError, match="built in"):
        sim.create(crd)


WEBHOOK = {"clientConfig": {"url": "https://127.0.0.1:1"}, "conversionReviewVersions": ["v1"]}


@pytest.mark.parametrize(
    ("crd", "phrases"),
    [
        (definition(), []),
        (definition({"type": "string", "x-kubernetes-validations": [{"rule": "self != ''"}]}), ["CEL rules"]),
        (definition(conversion={"strategy": "Webhook", "webhook": WEBHOOK}), ["conversion webhooks"]),
    ],
)
def test_what_will_not_be_run_draws_a_warning(sim, crd, phrases):
    request = Request("create", sim.server.registry.catalog[CRDS], body=crd)
    sim.server.registry.handle(request)
    assert [phrase in warning for phrase, warning in zip(phrases, request.warnings, strict=True)] == [True] * len(
        phrases
    )


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        (r"^a$", "a\n", False),
        (r"(?m)^a$", "a\nb", True),
        (r"^[$]\$$", "$$", True),
        (r"^\d[\w-]$", "1é", False),
        (r"^[[:alpha:]\d]+\z", "a1", True),
        (r"^\Qa.b\E\x{e9}", "a.bé", True),
    ],
)
def test_patterns_mean_what_they_do_in_go(pattern, text, matches):
    assert has_pattern(pattern, text) == matches


@pytest.mark.parametrize("pattern", ["(", "(?!a)", r"(a)\1"])
def test_patterns_that_go_refuses_are_refused(pattern):
    with pytest.raises(ValueError, match=r"missing|unsupported"):
        compile_pattern(pattern)


def test_a_pattern_that_backtracks_without_end_is_given_up(sim):
    sim.create(definition({"type": "string", "pattern": "^(a|aa)+$"}))
    with pytest.raises(ApiError, match="gave up matching"):
        sim.create(widget(spec="a" * 100 + "!"))


def test_kubectl_is_told_of_a_deprecated_version(bare):
    crd = definition()
    current = crd["spec"]["versions"][0]
    crd["spec"]["versions"].append({**current, "name": "v1beta1", "storage": False, "deprecated": True})
    bare.call("POST", CRDS.path(), crd)
    warning = "example.com/v1beta1 Widget is deprecated; use example.com/v1 Widget"
    assert warning in bare.kubectl("get", "widgets.v1beta1.example.com").stderr


@pytest.mark.parametrize("old", [False, True], ids=["1.34", "1.25"])
def test_kubectl_checks_a_list_file_against_the_published_schema(bare, old):
    bare.call("POST", CRDS.path(), definition({"type": "object", "properties": {"size": {"type": "integer"}}}))

    def apply(spec):
        listed = {"apiVersion": "v1", "kind": "List", "items": [widget(spec=spec)]}
        return bare.kubectl("apply", "-f", "-", stdin=[listed], old=old, check=False)

    assert apply({"size": 1}).stdout == "widget.example.com/a created\n"
    assert "unknown field" in apply({"colour": "red"}).stderr
    assert "size\t<integer>" in bare.kubectl("explain", "widgets.spec", old=old).stdout
