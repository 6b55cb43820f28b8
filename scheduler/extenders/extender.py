"""One extender, and the four calls of Kubernetes' extender protocol. Each call blocks, and raises ExtenderError."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from kubesim.kube.durations import parse_duration
from kubesim.kube.objects import Object
from kubesim.scheduler.extenders.transport import ExtenderError, post, tls_context

T = TypeVar("T")

MAX_TEXT_LENGTH = 1024


class Filtered(NamedTuple):
    kept: list[str]
    failed: dict[str, str]  # the reason, by node
    hopeless: dict[str, str]  # the same, where preemption would not help


class Victims(NamedTuple):
    uids: list[str]
    violations: int


class Extender:
    def __init__(self, config: Object) -> None:
        """Raises OSError or ValueError if its TLS settings cannot be used."""
        self.url: str = config["urlPrefix"]
        self.name = f"extender {self.url}"  # where a plugin's name would stand
        self.weight: int = config.get("weight", 0)
        self.ignorable: bool = config.get("ignorable", False)
        verbs = {verb: config.get(f"{verb}Verb") for verb in ("filter", "prioritize", "preempt", "bind")}
        self.verbs = {verb: path for verb, path in verbs.items() if path}
        self._names_only: bool = config.get("nodeCacheCapable", False)
        self._managed = {each["name"] for each in config.get("managedResources", ())}
        self._seconds = parse_duration(config["httpTimeout"])
        tls, secure = config.get("tlsConfig", {}), self.url.lower().startswith("https:")
        self._server_name: str = tls.get("serverName", "")
        context = tls_context(tls, enable_https=config.get("enableHTTPS", False)) if secure or tls else None
        self._tls = context if secure else None

    def handles(self, verb: str, pod: Object) -> bool:
        if verb not in self.verbs or not self._managed:
            return verb in self.verbs
        containers = (*pod["spec"]["containers"], *pod["spec"].get("initContainers", ()))
        amounts = (each["resources"].get(kind, ()) for each in containers for kind in ("requests", "limits"))
        return not all(map(self._managed.isdisjoint, amounts))

    def filter(self, pod: Object, nodes: Mapping[str, Object]) -> Filtered:
        reply = self._call("filter", self._about(pod, nodes))
        self._raise_its_error(reply)
        if self._names_only and _look_up(reply, "NodeNames") is not None:
            kept = [self._typed(name, str, "NodeNames") for name in self._field(reply, "NodeNames", list)]
        else:
            items = self._field(self._field(reply, "Nodes", dict), "items", list)
            kept = [self._field(self._field(item, "metadata", dict), "name", str) for item in items]
        for name in kept:
            if name not in nodes:
                why = f'claims a filtered node "{name[:MAX_TEXT_LENGTH]}" which is not found in the input node list'
                raise ExtenderError(f'extender "{self.url}" {why}')
        failed, hopeless = (
            {
                node: self._typed(reason, str, key)[:MAX_TEXT_LENGTH]
                for node, reason in self._field(reply, key, dict).items()
                if node in nodes
            }
            for key in ("FailedNodes", "FailedAndUnresolvableNodes")
        )
        return Filtered(kept, failed, hopeless)

    def prioritize(self, pod: Object, nodes: Mapping[str, Object]) -> dict[str, int]:
        scores: dict[str, int] = {}
        for entry in self._typed(self._call("prioritize", self._about(pod, nodes)), list, "the reply"):
            host, score = self._field(entry, "Host", str), self._field(entry, "Score", int)
            if abs(score) >= 2**31:
                raise ExtenderError(f"{self.name} gave the score {score}; scores are from 0 to 10")
            if host in nodes:
                scores[host] = scores.get(host, 0) + score
        return scores

    def preempt(
        self, pod: Object, proposed: Mapping[str, Victims], pods_on: Mapping[str, Mapping[str, Object]]
    ) -> dict[str, Victims]:
        """`pods_on` holds each proposed node's pods by UID, any of which the extender may choose."""
        entries = {
            node: {
                "Pods": [{"UID": uid} if self._names_only else pods_on[node][uid] for uid in victims.uids],
                "NumPDBViolations": victims.violations,
            }
            for node, victims in proposed.items()
        }
        question: Object = {"Pod": pod, "NodeNameToVictims": None, "NodeNameToMetaVictims": None}
        question["NodeNameToMetaVictims" if self._names_only else "NodeNameToVictims"] = entries
        chosen = {}
        for node, entry in self._field(self._call("preempt", question), "NodeNameToMetaVictims", dict).items():
            uids = list(dict.fromkeys(self._field(each, "UID", str) for each in self._field(entry, "Pods", list)))
            if node not in proposed or not all(uid in pods_on[node] for uid in uids):
                where = f'node "{node[:MAX_TEXT_LENGTH]}"'
                raise ExtenderError(f"{self.name} chose {where}, which was not proposed, or a pod that is not on it")
            if uids:
                chosen[node] = Victims(uids, self._field(entry, "NumPDBViolations", int))
            elif not self.ignorable:
                raise ExtenderError(f'expected at least one victim pod on node "{node}"')
        return chosen

    def bind(self, pod: Object, node: str) -> None:
        name, namespace, uid = (pod["metadata"][key] for key in ("name", "namespace", "uid"))
        question = {"PodName": name, "PodNamespace": namespace, "PodUID": uid, "Node": node}
        self._raise_its_error(self._call("bind", question))

    def _about(self, pod: Object, nodes: Mapping[str, Object]) -> Object:
        if self._names_only:
            return {"Pod": pod, "Nodes": None, "NodeNames": list(nodes)}
        return {"Pod": pod, "Nodes": {"metadata": {}, "items": list(nodes.values())}, "NodeNames": None}

    def _call(self, verb: str, question: Object) -> Any:
        url = f"{self.url.rstrip('/')}/{self.verbs[verb]}"
        status, reply = post(url, question, self._seconds, self._tls, self._server_name)
        if status != 200:
            raise ExtenderError(f"failed {self.verbs[verb]} with extender at URL {url}, code {status}")
        return reply

    def _raise_its_error(self, reply: Any) -> None:
        if error := self._field(reply, "Error", str):
            raise ExtenderError(error[:MAX_TEXT_LENGTH])

    def _field(self, holder: Any, name: str, kind: type[T]) -> T:
        return self._typed(_look_up(self._typed(holder, dict, f"what holds {name}"), name), kind, name)

    def _typed(self, value: Any, kind: type[T], name: str) -> T:
        if value is None:
            return kind()
        if not isinstance(value, kind) or isinstance(value, bool):
            raise ExtenderError(f"{self.name} gave a reply in which {name} has the wrong type")
        return value


def _look_up(fields: Object | None, name: str) -> Any:
    """As Go decodes JSON, names match in any case."""
    return next((value for key, value in (fields or {}).items() if key.lower() == name.lower()), None)
