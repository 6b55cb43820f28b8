"""The extenders asked in turn. These functions block but never raise, and so can be offloaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kubesim.kube.objects import Object
from kubesim.scheduler.extenders.extender import Extender, Filtered, Victims
from kubesim.scheduler.extenders.transport import ExtenderError


@dataclass
class Advice:
    replies: dict[str, dict[str, object]] = field(default_factory=dict)  # by verb, then by URL prefix
    error: str = ""  # of an extender that may not be ignored
    filtered: list[tuple[Extender, Filtered]] = field(default_factory=list)
    scores: list[tuple[Extender, dict[str, int]]] = field(default_factory=list)
    victims: dict[str, Victims] = field(default_factory=dict)
    bound_by: str = ""

    def note(self, verb: str, extender: Extender, reply: object) -> None:
        self.replies.setdefault(verb, {})[extender.url] = reply

    def note_failure(self, verb: str, extender: Extender, error: ExtenderError) -> None:
        self.note(verb, extender, {"Error": str(error)})
        if not extender.ignorable and verb != "prioritize":  # Scores can always be done without.
            self.error = str(error)


def ask_about_nodes(extenders: Sequence[Extender], pod: Object, nodes: Mapping[str, Object]) -> Advice:
    advice = Advice()
    for extender in extenders:
        if nodes and not advice.error and extender.handles("filter", pod):
            try:
                result = extender.filter(pod, nodes)
            except ExtenderError as error:
                advice.note_failure("filter", extender, error)
                continue
            keys = "NodeNames", "FailedNodes", "FailedAndUnresolvableNodes"
            advice.note("filter", extender, dict(zip(keys, result, strict=True)))
            advice.filtered.append((extender, result))
            nodes = {name: nodes[name] for name in result.kept}
    for extender in extenders:
        if len(nodes) > 1 and not advice.error and extender.handles("prioritize", pod):
            try:
                scores = extender.prioritize(pod, nodes)
            except ExtenderError as error:
                advice.note_failure("prioritize", extender, error)
                continue
            advice.note("prioritize", extender, [{"Host": host, "Score": score} for host, score in scores.items()])
            advice.scores.append((extender, scores))
    return advice


def ask_about_victims(
    extenders: Sequence[Extender],
    pod: Object,
    proposed: dict[str, Victims],
    pods_on: Mapping[str, Mapping[str, Object]],
) -> Advice:
    advice = Advice(victims=proposed)
    for extender in extenders:
        if advice.victims and not advice.error and extender.handles("preempt", pod):
            try:
                advice.victims = extender.preempt(pod, advice.victims, pods_on)
            except ExtenderError as error:
                advice.note_failure("preempt", extender, error)
                continue
            entries = {
                node: {"Pods": [{"UID": uid} for uid in each.uids], "NumPDBViolations": each.violations}
                for node, each in advice.victims.items()
            }
            advice.note("preempt", extender, {"NodeNameToMetaVictims": entries})
    return advice


def ask_to_bind(extender: Extender, pod: Object, node: str) -> Advice:
    advice = Advice()
    try:
        extender.bind(pod, node)
    except ExtenderError as error:
        advice.note_failure("bind", extender, error)
    else:
        advice.note("bind", extender, {"Error": ""})
        advice.bound_by = extender.name
    return advice
