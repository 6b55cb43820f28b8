"""StatefulSets: numbered pods with claims of their own, made, replaced and removed in order."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from kubesim.controllers.controller import Step, World
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads import stateful_claims
from kubesim.controllers.workloads.crew import ACTIVE, AVAILABLE, READY, WRITES_PER_ROUND
from kubesim.controllers.workloads.revisions import RevisedCrew, RevisedOwner, template_in
from kubesim.controllers.workloads.templates import REVISION_HASH
from kubesim.controllers.workloads.workload import ADMISSION_INPUTS, oldest_first, status_of
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Key, Object, dig, is_finished, is_terminating, key_of, labels_of
from kubesim.kube.resources import CLAIMS, CONTROLLER_REVISIONS, PODS, STATEFUL_SETS, Resource
from kubesim.kube.writes import Write

POD_NAME = "statefulset.kubernetes.io/pod-name"
POD_INDEX = "apps.kubernetes.io/pod-index"

# Groups of pods. All but CONDEMNED hold only pods whose ordinals are wanted.
CONDEMNED, UNHEALTHY, ENDED, OUTDATED = "condemned", "unhealthy", "ended", "outdated"


class StatefulCrew(RevisedCrew):
    def __init__(self) -> None:
        super().__init__()
        self.start = self.filled_below = 0  # Every ordinal from the one up to the other has its pod.
        self.unchecked: dict[str, None] = {}  # pods whose labels and claims may need mending


class StatefulSetController(RevisedOwner[StatefulCrew]):
    name = source = "statefulset-controller"
    resource = STATEFUL_SETS
    watches = (STATEFUL_SETS, PODS, CONTROLLER_REVISIONS, CLAIMS, *ADMISSION_INPUTS)
    crew_type = StatefulCrew
    hash_label = "controller.kubernetes.io/hash"
    always_in_status = ("replicas", "availableReplicas", "collisionCount")

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._waiting: dict[tuple[Resource, Key], Key] = {}  # the set that needs a claim to change, or a pod to go

    def concerned(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if self._waiting and (key := self._waiting.pop((resource, key_of(new or old or {})), None)):
            yield key
        if resource != CLAIMS:
            yield from super().concerned(resource, old, new)

    def running_hash(self, owner: Object, pods: list[Object]) -> str | None:
        name = status_of(owner).get("updateRevision")
        name = name or (labels_of(max(pods, key=oldest_first)).get(REVISION_HASH) if pods else None)
        return name.rpartition("-")[2] if name else None

    def pod_label(self, revision: Object) -> str:
        return key_of(revision)[1]

    def may_own(self, owner: Object, pod: Object) -> bool:
        parent, _, ordinal = pod["metadata"]["name"].rpartition("-")
        return bool(parent == owner["metadata"]["name"] and ordinal.isdigit() and str(int(ordinal)) == ordinal)

    def basis(self, owner: Object, crew: StatefulCrew) -> Hashable:
        return owner["metadata"].get("generation"), self._update_revision(crew)

    def tags(self, owner: Object, crew: StatefulCrew, pod: Object, standing: list[Hashable]) -> Iterator[Hashable]:
        ordinal, wanted = _ordinal(pod["metadata"]["name"]), _ordinals(owner)
        revision = labels_of(pod).get(REVISION_HASH)
        running = pod["status"].get("phase") == "Running"
        yield from (tag for tag in standing if running or tag == ACTIVE)
        yield "in use", revision
        if not is_terminating(pod):
            yield "revision", revision
        if ordinal not in wanted:
            yield CONDEMNED
            return
        if not (running and ACTIVE in standing and AVAILABLE in standing):
            yield UNHEALTHY
        if is_finished(pod):
            yield ENDED
        if revision != self._update_revision(crew) and ordinal >= wanted.start + _partition(owner):
            yield OUTDATED

    def noticed(self, crew: StatefulCrew, before: Object | None, after: Object | None) -> None:
        if after:
            crew.unchecked[after["metadata"]["name"]] = None
        elif before and before["metadata"]["name"].rpartition("-")[2].isdigit():
            crew.filled_below = min(crew.filled_below, _ordinal(before["metadata"]["name"]))

    def success_message(self, owner: Object, verb: str, pod_name: str) -> str:
        return f"{verb} Pod {pod_name} in StatefulSet {owner['metadata']['name']} successful"

    def failure_message(self, owner: Object, write: Write, error: ApiError) -> str:
        name = write.name or write.body["metadata"]["name"]
        return f"{write.verb} Pod {name} in StatefulSet {owner['metadata']['name']} failed error: {error.message}"

    def refused(self, owner: Object, write: Write, error: ApiError) -> Iterator[Write]:
        yield from super().refused(owner, write, error)
        if write.resource == CLAIMS and write.verb == "create":
            self.crew_of(owner).batch = 1
            claim, name = write.body["metadata"]["name"], owner["metadata"]["name"]
            subject = f"Claim {claim} for Pod {name}-{_ordinal(claim)} in StatefulSet {name}"
            yield from self.report(
                owner, "FailedCreate", f"create {subject} failed error: {error.message}", warning=True
            )

    def manage(self, owner: Object, crew: StatefulCrew) -> Iterator[Step]:
        pods, update = crew.pods, self._update_revision(crew)
        current = status_of(owner).get("currentRevision") or update
        if not pods["in use", current] and all(self.pod_label(each) != current for each in crew.history):
            current = update
        if not is_terminating(owner):
            yield from self._mend_changed(owner, crew) or self._tend_pods(owner, crew, current)
        done = min(pods.count(("revision", update)), pods.count(READY))
        if _rolls(owner) and done == len(pods.all) == len(_ordinals(owner)):
            current = update
        yield from self.update_status(
            owner,
            observedGeneration=owner["metadata"].get("generation"),
            replicas=len(pods.all),
            readyReplicas=pods.count(READY),
            availableReplicas=pods.count(AVAILABLE),
            currentReplicas=pods.count(("revision", current)),
            updatedReplicas=pods.count(("revision", update)),
            currentRevision=current,
            updateRevision=update,
            collisionCount=status_of(owner).get("collisionCount", 0),
        )
        yield from self.prune_history(owner, crew, lambda name: name == current or bool(pods["in use", name]))

    def _update_revision(self, crew: StatefulCrew) -> str:
        return self.pod_label(crew.latest) if crew.latest else ""

    def _tend_pods(self, owner: Object, crew: StatefulCrew, current: str | None) -> Iterator[Write]:
        pods, in_order = crew.pods, owner["spec"].get("podManagementPolicy") != "Parallel"
        missing = list(islice(self._missing(owner, crew), 1 if in_order else crew.batch))
        if not in_order:
            yield from self._replace_ended(owner, crew, pods[ENDED].values())
            yield from self._create(owner, crew, missing, current)
            yield from self.delete_pods(crew, pods[CONDEMNED].values())
        elif blocker := min((*missing, *pods[UNHEALTHY]), key=_ordinal, default=None):
            if blocker in missing:
                yield from self._create(owner, crew, missing, current)
            elif blocker in pods[ENDED]:
                yield from self._replace_ended(owner, crew, [pods.all[blocker]])
            return
        elif condemned := pods[CONDEMNED]:
            last = max(condemned, key=_ordinal)
            # One that is not available goes only if no pod before it is unhealthy too.
            if last in pods[AVAILABLE] or all(name in pods[AVAILABLE] for name in condemned if name != last):
                yield from self.delete_pods(crew, [condemned[last]])
            return
        if not missing and not crew.deleting and _rolls(owner):
            yield from self._roll(crew)

    def _roll(self, crew: StatefulCrew) -> Iterator[Write]:
        """Replaces the highest outdated pod, once those above it are healthy."""
        outdated, unhealthy = crew.pods[OUTDATED], crew.pods[UNHEALTHY]
        if outdated and (last := max((*outdated, *unhealthy), key=_ordinal)) in outdated:
            yield from self.delete_pods(crew, [outdated[last]])

    def _missing(self, owner: Object, crew: StatefulCrew) -> Iterator[str]:
        wanted, prefix = _ordinals(owner), owner["metadata"]["name"]
        if len(crew.pods.all) - crew.pods.count(CONDEMNED) == len(wanted):
            return
        if crew.start != wanted.start:
            crew.start, crew.filled_below = wanted.start, 0
        found = False
        for ordinal in range(max(wanted.start, crew.filled_below), wanted.stop):
            if (name := f"{prefix}-{ordinal}") not in crew.pods.all:
                found = True
                yield name
            elif not found:
                crew.filled_below = ordinal + 1

    def _replace_ended(self, owner: Object, crew: StatefulCrew, ended: Iterable[Object]) -> Iterator[Write]:
        for write in self.delete_pods(crew, ended):
            failed = crew.pods.all[write.name]["status"]["phase"] == "Failed"
            reason, adjective = (
                ("RecreatingFailedPod", "failed") if failed else ("RecreatingTerminatedPod", "terminated")
            )
            message = f"StatefulSet {'/'.join(key_of(owner))} is recreating {adjective} Pod {write.name}"
            yield from self.report(owner, reason, message, warning=failed)
            yield write

    def _create(self, owner: Object, crew: StatefulCrew, names: list[str], current: str | None) -> Iterator[Write]:
        """Claims come a round before their pods."""
        namespace, creatable = owner["metadata"]["namespace"], []
        for name in names:
            obstacles = [(PODS, name)] if self.cache.get(PODS, name, namespace) else []
            for claim_name, template in stateful_claims.claim_templates(owner, name):
                claim = self.cache.get(CLAIMS, claim_name, namespace)
                if not claim:
                    yield self._create_claim(owner, name, claim_name, template)
                if not claim or is_terminating(claim) or stateful_claims.is_leaving(owner, claim, name):
                    obstacles.append((CLAIMS, claim_name))
            self._waiting.update({(resource, (namespace, each)): key_of(owner) for resource, each in obstacles})
            if not obstacles:
                creatable.append(name)
        yield from self.create_pods(crew, (self._pod(owner, crew, name, current) for name in creatable))

    def _create_claim(self, owner: Object, pod_name: str, name: str, template: Object) -> Write:
        message = f"create Claim {name} Pod {pod_name} in StatefulSet {owner['metadata']['name']} success"
        self.announce(owner, "SuccessfulCreate", message)
        return writes.create(CLAIMS, stateful_claims.new_claim(owner, name, template))

    def _pod(self, owner: Object, crew: StatefulCrew, name: str, current: str | None) -> Object:
        template, revision = owner["spec"]["template"], self._update_revision(crew)
        if _ordinal(name) < _ordinals(owner).start + _partition(owner) and current != revision:
            for each in crew.history:
                if self.pod_label(each) == current:
                    template, revision = template_in(each), self.pod_label(each)
        pod = self.pod_from(owner, template, {REVISION_HASH: revision, **_identity(name)})
        pod["metadata"]["name"] = name
        volumes = stateful_claims.volumes_with_claims(owner, name, pod["spec"].get("volumes", []))
        pod["spec"].update(hostname=name, subdomain=owner["spec"].get("serviceName", ""), volumes=volumes)
        return pod

    def _mend_changed(self, owner: Object, crew: StatefulCrew) -> list[Write]:
        steps: list[Write] = []
        for name in list(crew.unchecked):
            pod = crew.pods.all.get(name)
            if (
                mends := list(self._mend(owner, pod, name in crew.pods[CONDEMNED]))
                if pod and not is_mirrored(pod)
                else []
            ):
                steps += mends
                if name not in crew.pods[CONDEMNED] and any(each.verb == "patch" for each in mends):
                    self.announce(owner, "SuccessfulUpdate", self.success_message(owner, "update", name))
            else:
                del crew.unchecked[name]
            if len(steps) >= WRITES_PER_ROUND:
                break
        for write in steps:
            self._waiting[write.resource, (write.namespace, write.name or write.body["metadata"]["name"])] = key_of(
                owner
            )
        return steps

    def _mend(self, owner: Object, pod: Object, condemned: bool) -> Iterator[Write]:
        """Mends the pod's identity labels and the owners of its claims, and remakes claims that it waits for."""
        namespace, name = key_of(pod)
        if labels_of(pod).get(POD_NAME) != name and not condemned:
            yield writes.patch(PODS, pod, {"metadata": {"labels": _identity(name)}})
        for claim_name, template in stateful_claims.claim_templates(owner, name):
            claim = self.cache.get(CLAIMS, claim_name, namespace)
            if claim and not is_mirrored(claim):
                owners = stateful_claims.retention_owners(owner, claim, pod, condemned=condemned)
                if owners != claim["metadata"].get("ownerReferences", []):
                    yield writes.amend(CLAIMS, claim, {"metadata": {"ownerReferences": owners or None}})
            elif not claim and not condemned and "nodeName" not in pod["spec"]:
                yield self._create_claim(owner, name, claim_name, template)


def _ordinal(name: str) -> int:
    return int(name.rpartition("-")[2])


def _identity(name: str) -> dict[str, str]:
    return {POD_NAME: name, POD_INDEX: str(_ordinal(name))}


def _ordinals(stateful_set: Object) -> range:
    start = dig(stateful_set, "spec", "ordinals", "start") or 0
    return range(start, start + stateful_set["spec"].get("replicas", 1))


def _rolls(stateful_set: Object) -> bool:
    return bool(dig(stateful_set, "spec", "updateStrategy", "type") != "OnDelete")


def _partition(stateful_set: Object) -> int:
    return dig(stateful_set, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
