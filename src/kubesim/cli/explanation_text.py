"""An explanation as `kubesim explain` prints it."""

import re
import shlex

import orjson

from kubesim.cli.page import Page
from kubesim.kube.objects import Object
from kubesim.kube.wording import counted, listed

SPECIFICS_SHOWN = 4  # of each reason
LONGEST_COMMAND = 400
STATES = {
    "pending": "is Pending",
    "gated": "is gated",
    "unclaimed": "has no scheduler",
    "binding": "is being bound",
    "ended": "never got a node",
}
SOURCES = {"record": "", "today": ", on today's state", "annotations": ", from the pod's result annotations"}


def explanation_lines(explanation: Object, width: int, *, timings: bool = False) -> list[str]:
    page, pod, node = Page(width), explanation["pod"], explanation["node"]
    page.heading(f"{pod['namespace']}/{pod['name']} {f'is on {node}' if node else STATES[explanation['state']]}")
    page.paragraph(explanation["summary"])
    for section in (_focus, _original, _suggestions, _scores, _reasons, _filters, _preemption, _history, _caveats):
        section(page, explanation)
    _timings(page, explanation, in_full=timings)
    return page.lines


def _stacked(plugin: str) -> list[str]:
    """A long name as a narrow heading."""
    lines: list[str] = []
    for word in re.split(r"(?<=[a-z])(?=[A-Z])", plugin):
        if lines and len(lines[-1] + word) <= 8:
            lines[-1] += word
        else:
            lines.append(word)
    return lines


def _focus(page: Page, explanation: Object) -> None:
    if not (focus := explanation["focus"]):
        return
    page.heading(f"Why {'' if focus['name'] == explanation['node'] else 'not '}{focus['name']}?")
    page.paragraph(focus["text"])
    today = {(each["plugin"], each["reason"]): each["detail"] for each in focus["failuresToday"] or ()}
    for failure in focus["failures"]:
        still = today.get((failure["plugin"], failure["reason"]))
        detail = failure["detail"] or (still and f"today: {still}")
        page.paragraph(f"{failure['plugin']}: {failure['reason']}{f' ({detail})' if detail else ''}", "  - ")


def _original(page: Page, explanation: Object) -> None:
    if original := explanation["original"]:
        page.heading("Beside the real scheduler")
        if original["message"]:
            page.paragraph(original["message"], "  real:     ")
        if not explanation["node"] and explanation["attempts"]:
            page.paragraph(explanation["attempts"][-1]["message"] or "", "  kubesim:  ")
        page.paragraph(original["text"])


def _suggestions(page: Page, explanation: Object) -> None:
    if suggestions := explanation["suggestions"]:
        page.heading("What would place it" + (" (any one of these)" if len(suggestions) > 1 else ""))
    for number, each in enumerate(suggestions, 1):
        page.paragraph(" ".join((each["text"], f"It then fits {each['node']}.", *each["notes"])), f"  {number}. ")
        commands = [_command(step) for step in each["steps"]]
        if all(0 < len(command) <= LONGEST_COMMAND for command in commands) and len(commands) <= 3:
            for command in commands:
                page.verbatim(command, " " * 7)


def _command(step: Object) -> str:
    """Empty for a replacement, which takes a whole manifest."""
    words = ["kubectl", step["action"], step["kind"].lower(), step["name"]]
    words += ["-n", step["namespace"]] if step["namespace"] else []
    words += ["--subresource", step["subresource"]] if step["subresource"] else []
    words += ["--type", "merge", "-p", orjson.dumps(step["patch"]).decode()] if step["patch"] else []
    return "" if step["action"] == "replace" else shlex.join(words)


def _listed(explanation: Object, verdict: str) -> list[Object]:
    nodes, focus = [each for each in explanation["nodes"] if each["verdict"] == verdict], explanation["focus"]
    if focus and focus["verdict"] == verdict and focus["name"] not in (each["name"] for each in nodes):
        nodes.append(focus)
    return nodes


def _label(entry: Object, explanation: Object) -> str:
    return f"{'*' if entry['name'] == explanation['node'] else ' '} {entry['name']}"


def _scores(page: Page, explanation: Object) -> None:
    nodes, counts, scorers = _listed(explanation, "feasible"), explanation["counts"], explanation["scorers"]
    if not nodes:
        return
    page.heading(f"{'Scores' if scorers else 'Feasible nodes'}{SOURCES[explanation['source']]}")
    tally = f"{counts['feasible']:,} of {counted(counts['examined'], 'node')} passed the filters"
    if explanation["source"] == "today":
        tally = f"Were the pod to be scheduled now, {tally.replace('passed', 'would pass')}"
    if not scorers:
        page.paragraph(f"{tally}: {listed([each['name'] for each in nodes], len(nodes), counts['feasible'])}.")
    else:
        page.paragraph(f"{tally}{'; the best are shown' if counts['feasible'] > len(nodes) else ''}.")
        _score_table(page, explanation, nodes)
    if unexamined := counts["nodes"] - counts["examined"]:
        page.paragraph(f"{counted(unexamined, 'other node')} went unexamined; `--node NAME` says why.")


def _score_table(page: Page, explanation: Object, nodes: list[Object]) -> None:
    scorers = explanation["scorers"]
    headings = [[*_stacked(each["plugin"]), *([f"x{each['weight']}"] if each["weight"] else [])] for each in scorers]
    cells = [[_score(node["scores"].get(each["plugin"])) for each in scorers] for node in nodes]
    rows = [
        [
            _label(node, explanation),
            str(node["rank"] or "-"),
            "-" if node["total"] is None else str(node["total"]),
            *row,
        ]
        for node, row in zip(nodes, cells, strict=True)
    ]
    page.table([["  node"], ["rank"], ["total"], *headings], rows)
    key = "A cell is the plugin's weighted score"
    if any("(" in cell for row in cells for cell in row):
        normalized = explanation["source"] != "annotations"
        key += f", with {'(raw>normalised)' if normalized else 'the (raw) one'} where they differ"
    page.paragraph(f"{key}.")


def _score(score: Object | None) -> str:
    if score is None:
        return "-"
    raw, normalized, weighted = score["raw"], score["normalized"], score["weighted"]
    if normalized is None:
        return str(weighted) if raw in (None, weighted) else f"({raw}) {weighted}"
    return str(weighted) if raw == normalized == weighted else f"({raw}>{normalized}) {weighted}"


def _reasons(page: Page, explanation: Object) -> None:
    if explanation["reasons"]:
        page.heading(f"Why nodes fail{SOURCES[explanation['source']]}")
    for group in explanation["reasons"]:
        page.paragraph(group["reason"], f"  {group['plugin']}, {counted(group['count'], 'node')}: ", hang=6)
        shown = group["specifics"][:SPECIFICS_SHOWN]
        rest = group["count"] - sum(each["count"] for each in shown)
        for each in shown:
            if not each["detail"] and len(shown) == 1:
                page.paragraph(listed(each["nodes"], 5, group["count"]), "    - ")
                rest = 0
            else:
                page.paragraph(
                    f"{listed(each['nodes'], 3, each['count'])}: {each['detail'] or 'no specifics'}", "    - "
                )
        if rest:
            page.paragraph(f"{counted(rest, 'further node')}; `--node NAME` gives the specifics", "    - ")


def _filters(page: Page, explanation: Object) -> None:
    if not (nodes := _listed(explanation, "rejected")):
        return
    counts = explanation["counts"]
    rejected = counts["examined"] - counts["feasible"]
    failing = [{each["plugin"] for each in node["failures"]} for node in nodes]
    telling = set.union(*failing, {each["plugin"] for each in explanation["reasons"]})
    plugins = [each for each in explanation["filters"] if each in telling]
    # Annotations stop at a node's first failure, so they do not say that the other filters passed.
    complete = explanation["source"] != "annotations"
    part = f" ({len(nodes)} of {rejected:,})" if rejected > len(nodes) else ""
    page.heading(f"{'Nearest misses' if complete else 'Rejected nodes'}{part}")
    rows = [
        [_label(node, explanation), *("FAIL" if each in failed else "ok" if complete else "-" for each in plugins)]
        for node, failed in zip(nodes, failing, strict=True)
    ]
    page.table([["  node"], *map(_stacked, plugins)], rows)
    if complete and (others := [each for each in explanation["filters"] if each not in telling]):
        page.paragraph(f"Passed everywhere: {', '.join(others)}.")


def _preemption(page: Page, explanation: Object) -> None:
    preemption, victims = explanation["preemption"], explanation["preempted"]
    if preemption or victims:
        page.heading("Preemption")
    for each in victims[:10]:
        page.paragraph(
            f"It preempted {each['namespace']}/{each['name']} (priority {each['priority']}) on {each['node']}."
        )
    if len(victims) > 10:
        page.paragraph(f"It preempted {len(victims) - 10} more.")
    if preemption:
        page.paragraph(preemption["text"])
        for each in preemption["obstacles"]:
            page.paragraph(f"{counted(each['count'], 'node')}: {each['text']}", "    - ")


def _history(page: Page, explanation: Object) -> None:
    attempts = explanation["attempts"]
    if any(each["message"] for each in attempts):
        page.heading("Attempts")
        for each in attempts:
            outcome = each["message"] or f"Placed on {each['node']}."
            outcome += f" Nominated {each['nominatedNode']}." if each["nominatedNode"] else ""
            outcome += f" ({each['repeats']} times)" if each["repeats"] > 1 else ""
            page.paragraph(outcome, f"  {each['time']}  ")
    elif not attempts and explanation["events"]:
        page.heading("From the pod's events")
        for each in explanation["events"]:
            source = f" from {each['from']}" if each["from"] else ""
            page.paragraph(f"{each['time']}  {each['reason']}{source}: {each['message']}", "  - ")


def _caveats(page: Page, explanation: Object) -> None:
    if explanation["caveats"]:
        page.heading("Caveats")
    for caveat in explanation["caveats"]:
        page.paragraph(caveat, "  - ")


def _timings(page: Page, explanation: Object, *, in_full: bool) -> None:
    if not (timings := sorted(explanation["timings"], key=lambda each: -each["seconds"])):
        return
    page.heading(f"Time in plugins{SOURCES[explanation['source']]}")
    total, slowest = sum(each["seconds"] for each in timings), timings[0]
    if not in_full:
        most = f"{slowest['plugin']} at {slowest['extensionPoint']}"
        page.paragraph(f"{total * 1000:.2f} ms, led by {most}; see `--timings`.")
        return
    rows = [[t["plugin"], t["extensionPoint"], str(t["calls"]), f"{t['seconds'] * 1000:.3f}"] for t in timings]
    page.table(
        [["plugin"], ["extension point"], ["calls"], ["ms"]], [*rows, ["all", "", "", f"{total * 1000:.3f}"]], labels=2
    )
