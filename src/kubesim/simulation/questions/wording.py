"""Each question's answer as a report."""

from collections.abc import Sequence

from kubesim.kube.objects import Object
from kubesim.kube.wording import counted
from kubesim.simulation.reports import Report, Table, listing

NO_NUMBER_HELPS = "No number of nodes like the template would make them fit."


def _pod_table(title: str, pods: Sequence[Object], **columns: str) -> Table:
    rows = [[pod["namespace"], pod["name"], *(pod.get(key) for key in columns.values())] for pod in pods]
    return Table(title, ["NAMESPACE", "POD", *columns], rows)


def _pending_tables(title: str, pods: Sequence[Object], **columns: str) -> list[Table]:
    """Replicas share one reason, which is given once."""
    groups: dict[str, list[Object]] = {}
    for pod in pods:
        groups.setdefault(pod["why"], []).append(pod)
    firsts = [{**same[0], "like": len(same)} for same in groups.values()]
    advice = [{**pod, "change": text} for pod in firsts for text in pod["suggestions"][:2]]
    return [
        _pod_table(title, firsts, **columns, ALIKE="like", WHY="why"),
        _pod_table("What would place them", advice, CHANGE="change"),
    ]


def fit_report(answer: Object, *, with_template: bool) -> Report:
    pods = answer["pods"]
    placed, pending = [pod for pod in pods if pod["node"]], [pod for pod in pods if not pod["node"]]
    if answer["fits"]:
        on = f"{counted(len(pods), 'pod')} would run, on {counted(len({pod['node'] for pod in pods}), 'node')}"
        headlines = [f"It fits: {on}." if pods else "It fits: the manifests start no new pod."]
    else:
        short = f": {len(pending):,} of {counted(len(pods), 'pod')} would stay Pending" if pending else ""
        headlines = [f"It does not fit{short}.", *answer["refused"]]
        headlines += (
            f"{each['kind']} {each['namespace']}/{each['name']} would stop with "
            f"{counted(each['pods'], 'pod')} still to make."
            for each in answer["notCreated"]
        )
        if answer["nodesNeeded"]:
            headlines.append(f"It would fit with {counted(answer['nodesNeeded'], 'more node')} like the template.")
        elif with_template:
            headlines.append(NO_NUMBER_HELPS)
    if answer["preempted"]:
        headlines.append(f"It would preempt {counted(len(answer['preempted']), 'pod')}.")
    tables = [
        *_pending_tables("Pending", pending),
        _pod_table("Preempted", answer["preempted"], NODE="node"),
        _pod_table("Other workloads' pods left Pending", answer["displaced"]),
        _pod_table("Placed", placed, NODE="node"),
    ]
    csv = listing(pods, "namespace", "name", "node", "message")
    return Report("kubesim fit", headlines, answer, tables, (), answer["caveats"], csv, is_no=not answer["fits"])


def capacity_report(answer: Object) -> Report:
    copies = answer["copies"]
    headlines = [f"{copies:,} more {'copy fits' if copies == 1 else 'copies fit'}.", answer["why"]]
    reasons = [[each["count"], each["plugin"], each["reason"]] for each in answer["reasons"]]
    nodes = Table("Where they go", ["NODE", "COPIES"], [[each["name"], each["copies"]] for each in answer["nodes"]])
    tables = [Table("What stops the next one", ["NODES", "PLUGIN", "REASON"], reasons), nodes]
    return Report(
        "kubesim capacity", headlines, answer, tables, (), answer["caveats"], listing(answer["nodes"], "name", "copies")
    )


def drain_report(answer: Object) -> Report:
    outcomes = ("moved", "stranded", "blocked", "lost", "preempted", "displaced", "retired", "ignored")
    counts = [(len(answer[outcome]), outcome) for outcome in outcomes[:-1] if answer[outcome]]
    tally = ", ".join(f"{counted(count, 'pod')} {outcome}" for count, outcome in counts)
    headline = f"Draining {counted(len(answer['nodes']), 'node')}: {tally or 'no pod has to move'}."
    tables = [
        *_pending_tables("Stranded", answer["stranded"], FROM="from"),
        _pod_table("Blocked by a disruption budget", answer["blocked"], ON="from", BUDGET="budget", WHY="message"),
        _pod_table("Lost, since no controller would recreate them", answer["lost"], FROM="from"),
        _pod_table("Preempted to make room", answer["preempted"], NODE="node"),
        _pod_table("Their replacements left Pending", answer["displaced"]),
        _pod_table("Not replaced, since their controller now wants fewer", answer["retired"], FROM="from"),
        _pod_table("Moved", answer["moved"], FROM="from", TO="to"),
        _pod_table("DaemonSet and static pods, which go with their node", answer["ignored"], ON="from"),
    ]
    rows = [{"from": pod.get("node"), **pod, "outcome": outcome} for outcome in outcomes for pod in answer[outcome]]
    csv = listing(rows, "namespace", "name", "outcome", "from", "to", "budget", "message")
    is_no = any(answer[outcome] for outcome in ("stranded", "blocked", "lost", "displaced"))
    return Report("kubesim drain", [headline], answer, tables, (), answer["caveats"], csv, is_no)
