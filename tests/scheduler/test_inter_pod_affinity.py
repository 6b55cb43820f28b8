import pytest

from kubesim.kube.names import ZONE
from kubesim.kube.resources import NAMESPACES, NODES, PODS
from tests.support.builders import make_node, make_pod
from tests.support.judging import attempts_on, details

WEB, DB = {"app": "web"}, {"app": "db"}


def requiring(kind, labels, **term):
    terms = [{"topologyKey": ZONE, "labelSelector": {"matchLabels": labels}, **term}]
    return {kind: {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


@pytest.fixture
def zone(sim):
    sim.create(make_node("a", zone="east"), make_node("b", zone="east"))
    return sim


def test_the_details_name_the_pods_in_the_way_and_the_company_that_is_missing(zone):
    zone.create(make_node("c", zone="west"), make_node("d"))
    zone.create(make_pod("db", labels=DB, nodeName="a", affinity=requiring("podAntiAffinity", WEB)))
    zone.create(make_pod("web", labels=WEB, affinity=requiring("podAffinity", DB) | requiring("podAntiAffinity", DB)))
    clashes = (
        f"the pod keeps away from app=db in default, and {ZONE}=east has default/db on a; "
        f"{ZONE}=east has default/db on a, which must not be near app=web in default"
    )
    assert details(zone, "web", "InterPodAffinity") == {
        "a": clashes,
        "b": clashes,
        "c": f"{ZONE}=west has no pod with app=db in default",
        "d": f"it has no {ZONE} label",
    }


@pytest.mark.parametrize("held_by", ["the new pod", "the running pod"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda sim: sim.delete(PODS, "db"), id="the other pod goes"),
        pytest.param(lambda sim: sim.delete(NODES, "a"), id="its node goes"),
        pytest.param(lambda sim: sim.patch(NODES, "b", {"metadata": {"labels": {ZONE: "west"}}}), id="a node moves"),
    ],
)
def test_a_pod_kept_out_by_anti_affinity_is_placed_once_it_can_be(zone, held_by, change):
    own = held_by == "the new pod"
    zone.create(make_pod("db", labels=DB, nodeName="a", affinity=None if own else requiring("podAntiAffinity", WEB)))
    zone.create(make_pod("web", labels=WEB, affinity=requiring("podAntiAffinity", DB) if own else None))
    zone.settle()
    assert zone.node_of("web") is None
    change(zone)
    zone.settle()
    assert zone.node_of("web")


def test_a_pod_is_tried_again_only_when_its_company_arrives(zone):
    zone.create(make_pod("web", affinity=requiring("podAffinity", DB)), make_pod("other"))
    zone.settle()
    assert attempts_on(zone, "web") == 1
    zone.patch(PODS, "other", {"metadata": {"labels": DB}})
    zone.settle()
    assert zone.node_of("web")


def test_a_pod_is_placed_once_its_selector_picks_the_namespace_of_its_company(zone):
    zone.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "data"}})
    zone.create(make_pod("db", namespace="data", labels=DB))
    zone.create(
        make_pod("web", affinity=requiring("podAffinity", DB, namespaceSelector={"matchLabels": {"env": "prod"}}))
    )
    zone.settle()
    assert zone.node_of("web") is None
    zone.patch(NAMESPACES, "data", {"metadata": {"labels": {"env": "prod"}}})
    zone.settle()
    assert zone.node_of("web")


def test_a_group_starts_again_elsewhere_once_its_last_pod_has_gone(zone):
    zone.create(make_node("c", zone="west", unschedulable=True), make_pod("old", labels=WEB, nodeName="c"))
    zone.create(make_pod("new", labels=WEB, affinity=requiring("podAffinity", WEB)))
    zone.settle()
    assert zone.node_of("new") is None
    zone.delete(PODS, "old")
    zone.settle()
    assert zone.node_of("new") in ("a", "b")
