"""Who put a placed pod on its node."""

from kubesim.kube.marks import is_restored
from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.wording import counted


def origin_of(pod: Object, result: Object) -> tuple[str, str]:
    """The explanation's `decidedBy` and `summary`."""
    node, name = result["node"], pod["spec"]["schedulerName"]
    if result["decidedBy"]:
        profile = result["attempts"][-1]["profile"] if result["attempts"] else name
        victims = f", after preempting {counted(len(result['preempted']), 'pod')}" if result["preempted"] else ""
        decision = f" {result['decision']['text']}" if result["decision"] else ""
        return "kubesim", f"The profile {profile} placed the pod on {node}{victims}.{decision}"
    event = next((each for each in reversed(result["events"]) if each["reason"] == "Scheduled"), None)
    if event and event["byKubesim"] and event["message"].endswith(f" to {node}"):
        return "kubesim", (
            f"kubesim placed the pod on {node}, but no longer has the record: "
            "its scheduler has started afresh since, as it does after a restart or an import."
        )
    if is_restored(pod):
        return "import", f"The pod was imported already on {node}, so kubesim did not decide it."
    annotated, given = annotations_of(pod).get(RESULT_PREFIX + "selected-node") == node, _was_created_with_node(pod)
    if event or (annotated and (given or name not in result["profiles"])):
        return "scheduler", f"Another scheduler, {(event and event['from']) or name}, placed the pod on {node}."
    if given:
        return "creator", f"The pod was created with spec.nodeName set to {node}, so no scheduler decided it."
    return "unknown", (
        f"The pod is on {node}, and kubesim has no record of deciding that: "
        "something else bound it, or the scheduler has started afresh since."
    )


def _was_created_with_node(pod: Object) -> bool:
    """A binding gives the field no owner, and no later write may set it."""
    owners = pod["metadata"].get("managedFields") or ()
    return any(dig(each, "fieldsV1", "f:spec", "f:nodeName") is not None for each in owners)
