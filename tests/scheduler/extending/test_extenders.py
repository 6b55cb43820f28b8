import base64
import threading

import pytest

from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import condition_of
from kubesim.kube.resources import NODES, PODS
from kubesim.simulation.configuration import store_configuration
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.configs import config, reconfigure, result_of, sim_with
from tests.support.extender import FakeExtender, make_certificate, server_tls
from tests.support.live import eventually

GPU = "example.com/gpu"
OTHER_PROFILE = config(profiles=[{"schedulerName": "other"}])


@pytest.fixture
def serve():
    servers = []
    yield lambda **verbs: servers.append(FakeExtender(**verbs)) or servers[-1]
    for server in servers:
        server.close()


def cluster(*entries, nodes="abc"):
    sim = sim_with(config(extenders=list(entries)))
    sim.create(*map(make_node, nodes))
    return sim


def place(sim, pod=None):
    sim.create(pod := pod or make_pod("p"))
    sim.settle()
    return sim.node_of(pod["metadata"]["name"])


def keep(*names):
    def verb(request):
        offered = request["NodeNames"]
        failed = {name: "no licence" for name in offered if name not in names}
        return {"NodeNames": [name for name in offered if name in names], "FailedNodes": failed}

    return verb


def once(change, verb):
    """The cluster changes while the extender thinks about its first request."""
    changes = [change]

    def changing(request):
        if changes:
            changes.pop()()
        return verb(request)

    return changing


def test_filters_are_asked_in_turn_about_the_nodes_that_are_left(serve):
    first, second = serve(filter=keep("b", "c", "d")), serve(filter=keep("a", "c"))
    sim = cluster(first.entry(), second.entry())
    sim.create(make_node("d", unschedulable=True))
    assert place(sim) == "c"
    assert [each.requests[0][1]["NodeNames"] for each in (first, second)] == [["a", "b", "c"], ["b", "c"]]
    assert result_of(sim, "p", "extender-filter-result")[second.url]["FailedNodes"] == {"b": "no licence"}


def test_without_a_node_cache_it_gets_and_returns_whole_nodes_under_names_in_any_case(serve):
    server = serve(filter=lambda request: {"nodes": {"items": request["Nodes"]["items"][1:2]}, "error": ""})
    assert place(cluster(server.entry(nodeCacheCapable=False))) == "b"
    [(_, request)] = server.requests
    assert (request["Pod"]["metadata"]["name"], request["NodeNames"]) == ("p", None)


def test_its_reasons_are_in_the_message_and_any_change_retries_the_pod(serve):
    reply = {"NodeNames": [], "FailedNodes": {"a": "busy"}, "FailedAndUnresolvableNodes": {"b": "old"}}
    sim = cluster((server := serve(filter=lambda _: reply)).entry())
    assert place(sim) is None
    assert sim.message_of("p") == (
        "0/3 nodes are available: 1 busy, 1 old. no new claims to deallocate, preemption: 0/3 nodes are available: "
        "1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling."
    )
    server.verbs["filter"] = keep("c")
    sim.patch(NODES, "c", {"metadata": {"annotations": {"licence": "yes"}}})
    sim.settle()
    assert sim.node_of("p") == "c"


def test_its_scores_count_tenfold_times_its_weight(serve):
    server = serve(prioritize=lambda _: [{"host": "b", "score": 4}, {"Host": "gone", "Score": 9}])
    sim = cluster(server.entry(weight=3))
    assert place(sim) == "b"
    final = result_of(sim, "p", "finalscore-result")
    assert [final[node][f"extender {server.url}"] for node in "abc"] == ["0", "120", "0"]


def test_it_sees_only_pods_with_its_resources_which_the_scheduler_can_be_told_to_ignore(serve):
    server = serve(filter=keep("b"))
    sim = cluster(server.entry(managedResources=[{"name": GPU, "ignoredByScheduler": True}]))
    assert place(sim, make_pod("plain"))
    assert place(sim, make_pod("p", container={"resources": {"limits": {GPU: "1"}}})) == "b"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"Error": "out of order"}, "out of order"),
        (500, "failed filter with extender at URL"),
        (302, "code 302"),
        (b"<html>", "the reply is not JSON"),
        ([1], "has the wrong type"),
        ({"NodeNames": [1]}, "NodeNames has the wrong type"),
        ({"NodeNames": ["z"]}, 'claims a filtered node "z"'),
    ],
)
def test_a_failure_fails_the_attempt_unless_the_extender_is_ignorable(serve, reply, message):
    server = serve(filter=lambda _: reply)
    sim = cluster(server.entry())
    assert place(sim) is None
    condition = condition_of(sim.get(PODS, "p"), "PodScheduled")
    assert (condition["reason"], message in condition["message"]) == ("SchedulerError", True)
    reconfigure(sim, config(extenders=[server.entry(ignorable=True)]))
    sim.settle()
    assert message in result_of(sim, "p", "extender-filter-result")[server.url]["Error"]
    assert sim.node_of("p")


def test_a_failure_to_score_is_always_ignored(serve):
    assert place(cluster(serve(prioritize=lambda _: 500).entry()))


@pytest.mark.parametrize("trickles", [False, True])
def test_the_time_out_bounds_the_whole_exchange(serve, trickles):
    def trickle(_):
        while not server.closing.wait(0.01):
            yield b" "

    server = serve(filter=trickle if trickles else lambda _: server.closing.wait())
    sim = cluster(server.entry(httpTimeout="200ms"))
    assert place(sim) is None
    assert sim.message_of("p") == f'Post "{server.url}/filter": no reply within 0.2s (httpTimeout)'


@pytest.mark.parametrize(
    ("change", "approved", "expected"),
    [
        pytest.param(lambda sim: sim.delete(NODES, "a"), "c", "c", id="a node goes and the rows move"),
        pytest.param(lambda sim: sim.delete(NODES, "b"), "b", None, id="the only approved node goes"),
        pytest.param(lambda sim: sim.create(make_pod("hog", "4", nodeName="a")), "ac", "c", id="a node fills up"),
        pytest.param(lambda sim: sim.create(make_node("d")), "d", "d", id="the right node arrives"),
        pytest.param(lambda sim: sim.create(make_node("d", cpu="64")), "b", "b", id="an unapproved node arrives"),
        pytest.param(lambda sim: store_configuration(sim.server.store, OTHER_PROFILE), "a", None, id="no profile"),
    ],
)
def test_the_outcome_is_right_for_the_cluster_as_it_is_when_the_reply_comes(serve, change, approved, expected):
    server = serve(filter=once(lambda: change(sim), keep(*approved)), prioritize=lambda _: [{"Host": "a", "Score": 10}])
    sim = cluster(server.entry())
    assert place(sim, make_pod("p", "1")) == expected


def test_a_pod_that_changes_meanwhile_is_asked_about_again(serve):
    def by_label(request):
        return keep(request["Pod"]["metadata"]["labels"]["wants"])(request)

    server = serve(filter=once(lambda: sim.patch(PODS, "p", {"metadata": {"labels": {"wants": "c"}}}), by_label))
    sim = cluster(server.entry())
    assert place(sim, make_pod("p", labels={"wants": "a"})) == "c"


def test_a_pod_that_is_deleted_meanwhile_takes_no_room(serve):
    sim = cluster(serve(filter=once(lambda: sim.delete(PODS, "gone"), keep("a"))).entry())
    sim.create(make_pod("gone", "4"))
    assert place(sim, make_pod("p", "4")) == "a"


def full_cluster(entry):
    sim = cluster(entry, nodes="ab")
    sim.create(make_priority_class("high", 10), make_priority_class("low", 1))
    sim.create(make_pod("on-a", "4", nodeName="a"), make_pod("on-b", "4", nodeName="b", priorityClassName="low"))
    sim.settle()
    sim.create(make_pod("p", "2", priorityClassName="high"))
    return sim


def only_victims_on(node):
    def verb(request):
        if proposed := request["NodeNameToMetaVictims"]:
            return {"NodeNameToMetaVictims": {name: each for name, each in proposed.items() if name == node}}
        pods = request["NodeNameToVictims"][node]["Pods"]
        return {"NodeNameToMetaVictims": {node: {"Pods": [{"UID": each["metadata"]["uid"]} for each in pods]}}}

    return verb


def placements(sim):
    sim.settle()
    return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in sim.list(PODS)}


@pytest.mark.parametrize("names_only", [True, False])
def test_it_narrows_the_choice_of_victims(serve, names_only):
    sim = full_cluster(serve(preempt=only_victims_on("b")).entry(nodeCacheCapable=names_only))
    assert placements(sim) == {"on-a": "a", "p": "b"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({}, "no new claims to deallocate, preemption: no candidate node for preemption"),
        ({"NodeNameToMetaVictims": {"a": {"Pods": [{"UID": "other"}]}}}, "a pod that is not on it"),
        ({"NodeNameToMetaVictims": {"a": {}}}, 'expected at least one victim pod on node "a"'),
    ],
)
def test_without_its_consent_nobody_is_evicted(serve, reply, message):
    sim = full_cluster(serve(preempt=lambda _: reply).entry())
    assert placements(sim) == {"on-a": "a", "on-b": "b", "p": None}
    assert sim.message_of("p").endswith(message)


def test_nobody_is_evicted_if_room_appears_meanwhile(serve):
    sim = full_cluster(serve(preempt=once(lambda: sim.create(make_node("c")), only_victims_on("b"))).entry())
    assert placements(sim) == {"on-a": "a", "on-b": "b", "p": "c"}


def test_nobody_is_evicted_if_that_has_stopped_being_enough(serve):
    crowd = make_pod("peer", "3", nodeName="b", priorityClassName="high")
    sim = full_cluster(serve(preempt=once(lambda: sim.create(crowd), only_victims_on("b"))).entry())
    assert placements(sim) == {"on-a": "a", "on-b": "b", "peer": "b", "p": None}


def test_a_nominated_node_that_it_rejects_does_not_hide_the_others(serve):
    sim = cluster((server := serve(filter=keep("c"))).entry())
    sim.create(make_pod("p"))
    sim.patch(PODS, "p", {"status": {"nominatedNodeName": "a"}}, "status")
    assert placements(sim) == {"p": "c"}
    assert [request["NodeNames"] for _, request in server.requests] == [["a"], ["a", "b", "c"]]


def test_it_binds(serve):
    def bind(request):
        sim.perform(writes.bind(sim.get(PODS, request["PodName"], request["PodNamespace"]), request["Node"]))
        return {}

    sim = cluster((server := serve(bind=bind)).entry(), nodes="a")
    assert place(sim) == "a"
    assert result_of(sim, "p", "bind-result") == {f"extender {server.url}": "success"}
    assert sim.events_of("p") == [("Scheduled", "Successfully assigned default/p to a")]


@pytest.mark.parametrize(("ignorable", "node", "message"), [(False, None, "no"), (True, "a", None)])
def test_when_it_fails_to_bind(serve, ignorable, node, message):
    sim = cluster(serve(bind=lambda _: {"Error": "no"}).entry(ignorable=ignorable), nodes="a")
    assert (place(sim), sim.message_of("p")) == (node, message)


@pytest.fixture
def secure(serve, tmp_path):
    """A server that demands a client certificate, and the tlsConfig that satisfies it."""
    (authority, key), client = make_certificate(tmp_path, "extender"), make_certificate(tmp_path, "scheduler")
    server = serve(tls=server_tls(authority, key, client[0]), filter=keep("b"))
    files = {"caFile": str(authority), "certFile": str(client[0]), "keyFile": str(client[1])}
    return server, {"serverName": "extender", **files}


def as_data(tls):
    def read(path):
        with open(path, "rb") as file:
            return base64.b64encode(file.read()).decode()

    return {key.replace("File", "Data"): read(value) if "File" in key else value for key, value in tls.items()}


@pytest.mark.parametrize(
    ("changes", "fields", "node"),
    [
        pytest.param({}, {}, "b", id="both sides are verified"),
        pytest.param({"serverName": "other"}, {}, None, id="the wrong name"),
        pytest.param({"caFile": None}, {}, None, id="an unknown authority"),
        pytest.param({"certFile": None, "keyFile": None}, {}, None, id="no client certificate"),
        pytest.param({"caFile": None, "insecure": True}, {}, "b", id="insecure"),
        pytest.param({"caFile": None}, {"enableHTTPS": True}, "b", id="enableHTTPS without a CA checks nothing"),
    ],
)
def test_tls(secure, changes, fields, node):
    server, tls = secure
    assert place(cluster(server.entry(tlsConfig={**tls, **changes}, **fields))) == node


def test_only_the_configuration_given_at_start_may_name_files(secure, serve, sim):
    server, tls = secure
    started = cluster(server.entry(tlsConfig=tls))
    reconfigure(started, {**started.ask("scheduler", "configuration"), "parallelism": 2})
    assert place(started) == "b"
    for target, entry in ((sim, server.entry(tlsConfig=tls)), (started, serve(filter=keep()).entry(tlsConfig=tls))):
        with pytest.raises(ApiError, match=r"extenders\[0\].tlsConfig.caFile: Forbidden: .* use caData"):
            reconfigure(target, config(extenders=[entry]))
    reconfigure(sim, config(extenders=[server.entry(tlsConfig=as_data(tls))]))
    sim.create(*map(make_node, "abc"))
    assert place(sim) == "b"


def test_a_certificate_that_is_none_is_refused(sim, serve):
    with pytest.raises(ApiError, match=r"extenders\[0\].tlsConfig: Invalid value"):
        reconfigure(sim, config(extenders=[serve().entry(tlsConfig={"caData": "bm8="})]))


def test_the_scheduler_observes_and_answers_while_an_extender_hangs(live, serve):
    release, path = threading.Event(), "/api/v1/schedulerconfiguration"
    server = serve(filter=lambda request: release.wait(120) and keep("a", "b")(request))
    try:
        live.call("POST", path, config(extenders=[server.entry()]))
        for node in (make_node("a", cpu="64"), make_node("b")):
            live.call("POST", "/api/v1/nodes", node)
        live.call("POST", "/api/v1/namespaces/default/pods", make_pod("p", "2"))
        eventually(lambda: server.requests)
        live.call("DELETE", "/api/v1/nodes/a")
        assert live.call("GET", path)["extenders"][0]["urlPrefix"] == server.url
        assert live.request("POST", "/kubesim/v1/settle?timeout=0.1")[0] == 504
    finally:
        release.set()
    live.settle()
    assert live.call("GET", "/api/v1/namespaces/default/pods/p")["spec"]["nodeName"] == "b"
    assert len(server.requests) == 1
