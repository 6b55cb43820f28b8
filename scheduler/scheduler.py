"""The scheduler as a component: keeps its picture of the cluster, and takes each pod from the queue to a node."""

from functools import partial
from random import Random

from kubesim.kube.cache import Cache
from kubesim.kube.clock import Clock, VirtualClock
from kubesim.kube.component import Client, ComponentFactory
from kubesim.kube.events import EventRecorder
from kubesim.kube.objects import Object, is_finished
from kubesim.kube.resources import NODES, PODS, SCHEDULER_CONFIGURATIONS, Resource
from kubesim.scheduler.binding import Binder
from kubesim.scheduler.changes import Change, Trigger, node_triggers
from kubesim.scheduler.config.control import Configurator
from kubesim.scheduler.config.startup import Startup, prepare
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.explain.annotations import Annotator
from kubesim.scheduler.explain.durations import Durations
from kubesim.scheduler.explain.explainer import Explainer
from kubesim.scheduler.extenders.consultation import Consultation, Progress
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.invocation import AttemptError, Invoker
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.observers import Observers
from kubesim.scheduler.options import SchedulerOptions
from kubesim.scheduler.placement import Placer
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Setup
from kubesim.scheduler.queue import Entry, SchedulingQueue, State
from kubesim.scheduler.reporting import Reporter

PODS_PER_STRETCH = 50  # Then the wiring gets its turn to send the writes and read the news.


class Scheduler:
    def __init__(self, startup: Startup, client: Client, clock: Clock) -> None:
        self.options, self.client, self.clock = startup.options, client, clock
        self.table = NodeTable()
        self.cache = Cache()  # the other kinds that plugins watch
        self.pending: dict[str, PodInfo] = {}  # by UID: every pod without a node, ours or not
        self.durations = Durations()
        self.events = EventRecorder(clock)
        self.queue = SchedulingQueue(clock, Invoker(self.durations.observe))
        self.placer = Placer(Random(f"ties/{self.options.seed}"))
        self.reporter = Reporter(client, clock, self.events, Annotator(self.options.annotations))
        self.binder = Binder(client, clock, self.reporter.annotate, self._binding_ended)
        self.explainer = Explainer(self)
        self.observers = Observers(self.cache, client, self._known_objects)
        self.setup = Setup({})
        self._consulting: tuple[Entry, Consultation] | None = None  # the attempt that waits for extenders
        for resource in (SCHEDULER_CONFIGURATIONS, NODES, PODS):
            client.watch(resource)
        self.configurator = Configurator(startup, partial(Handle, self), self.install)
        self.configurator.start()

    def install(self, setup: Setup) -> None:
        """Switches to a configuration. Every pod whose binding has not been sent yet starts again under it."""
        self.setup = setup
        self.queue.initial_backoff, self.queue.max_backoff = setup.initial_backoff, setup.max_backoff
        if self._consulting:
            self._stop_consulting(self._consulting[0].pod.uid)
        self.queue.reorder()
        self.observers.switch(setup)
        for pod in self.pending.values():
            self.binder.withdraw(pod.uid, "the scheduler's configuration changed")
            self._enqueue(pod)

    def observe(self, resource: Resource, obj: Object, deleted: bool) -> None:
        if resource == PODS:
            if deleted or is_finished(obj):
                self._pod_left(obj)
            elif node := obj["spec"].get("nodeName"):
                self._pod_bound(obj, node)
            else:
                self._pod_pending(obj)
            if deleted:
                self.explainer.forget(obj)
        elif resource == NODES:
            self._node_changed(obj, deleted)
        elif resource == SCHEDULER_CONFIGURATIONS:
            return self.configurator.observe(obj, deleted)
        if resource in self.observers.watched:
            self.queue.notice(self.observers.tell(resource, obj, deleted))

    def _known_objects(self, resource: Resource) -> list[Object]:
        if resource == PODS:
            return [pod.obj for pod in (*(pod for pod, _ in self.table.placed), *self.pending.values())]
        return [node.obj for node in self.table.nodes] if resource == NODES else []

    def work(self) -> bool:
        for _ in range(PODS_PER_STRETCH):
            resumed = self.binder.work()
            if self._consulting:
                if not self._consult(*self._consulting) and not resumed:
                    return False
            elif entry := self.queue.pop():
                self._schedule(entry)
            elif not resumed:
                return False
        return True

    def wake_at(self) -> float | None:
        times = None if self._consulting else self.queue.wake_at(), self.binder.wake_at()
        return min((at for at in times if at is not None), default=None)

    def waiting_for(self) -> str | None:
        return self.queue.waiting_for() or self.binder.waiting_for()

    def answer(self, question: str, arguments: Object) -> Object:
        if question == "configuration":
            return self.configurator.running()
        if question == "check-configuration":
            return self.configurator.check(arguments["configuration"])
        return self.explainer.answer(question, arguments)

    def nominate(self, pod: PodInfo, node: str) -> None:
        """Holds room for a pod on a node, or with "" on none."""
        held = self.table.nominated.remove(pod.uid)
        if node:
            self.table.nominated.add(pod, node)
        if held and held[1] != node:
            self.queue.notice(Change(Trigger.POD_REMOVED, pod.obj, None))

    def _node_changed(self, obj: Object, deleted: bool) -> None:
        if deleted:
            self.table.remove(obj["metadata"]["name"])
            return self.queue.notice(Change(Trigger.NODE_REMOVED, obj, None))
        old = self.table.put(node := NodeInfo(obj))
        for trigger in node_triggers(old, node):
            self.queue.notice(Change(trigger, old.obj if old else None, obj))
        if old and _other_facts(old.obj) != _other_facts(obj):  # for extenders, and plugins retried on any change
            self.queue.notice(Change(NODES, old.obj, obj))

    def _pod_pending(self, obj: Object) -> None:
        old = self.pending.get(obj["metadata"]["uid"])
        if old:
            was, node = (each["status"].get("nominatedNodeName", "") for each in (old.obj, obj))
            if old.adopt(obj):
                if node != was and (entry := self.queue.get(old.uid)) and entry.state is not State.IN_FLIGHT:
                    self.nominate(old, node)
                return
        pod = self.pending[obj["metadata"]["uid"]] = PodInfo(obj)
        self._stop_consulting(pod.uid)
        if pod.terminating:
            self.binder.withdraw(pod.uid, "the pod is being deleted")
        self._enqueue(pod)

    def _enqueue(self, pod: PodInfo) -> None:
        if self.table.placed.get(pod.uid):
            return  # It is on its way to a node.
        profile = None if pod.terminating else self.setup.profiles.get(pod.spec["schedulerName"])
        entry = self.queue.get(pod.uid)
        if entry and entry.profile is profile:
            self.queue.update(entry, pod)
        else:
            self.queue.remove(pod.uid)
            if profile:
                self.queue.add(pod, profile)
        held = self.table.nominated.get(pod.uid)
        node = held[1] if held else pod.obj["status"].get("nominatedNodeName", "")
        if held or node:
            self.nominate(pod, node if profile else "")

    def _stop_scheduling(self, uid: str, node: str) -> None:
        if pod := self.pending.pop(uid, None):
            self._stop_consulting(uid)
            self.queue.remove(uid)
            self.binder.withdraw(uid, "the pod no longer needs a node")
            if (held := self.table.nominated.remove(uid)) and held[1] != node:
                self.queue.notice(Change(Trigger.POD_REMOVED, pod.obj, None))

    def _pod_bound(self, obj: Object, node: str) -> None:
        uid = obj["metadata"]["uid"]
        newly_bound = uid in self.pending
        if newly_bound:
            self._stop_scheduling(uid, node)
        old, old_node = self.table.placed.get(uid) or (None, "")
        before = old.obj if old else None
        if old and old_node == node and old.adopt(obj):
            self.table.placed.notes.pop(node, None)
        else:
            self.table.placed.remove(uid)
            self.table.placed.add(PodInfo(obj), node)
            if old:
                self.queue.notice(Change(Trigger.POD_CHANGED if old_node == node else Trigger.POD_REMOVED, before, obj))
        if newly_bound or not old:
            self.queue.notice(Change(Trigger.POD_PLACED, None, obj))

    def _pod_left(self, obj: Object) -> None:
        self._stop_scheduling(obj["metadata"]["uid"], "")
        if self.table.placed.remove(obj["metadata"]["uid"]):
            self.queue.notice(Change(Trigger.POD_REMOVED, obj, None))

    def _schedule(self, entry: Entry) -> None:
        held = self.table.nominated.remove(entry.pod.uid)  # A pod must not make room for itself.
        nominated_node = held[1] if held else ""
        fault = entry.fault or self.observers.fault_in(entry.profile)
        if entry.profile.extenders and not fault:
            new_cycle = partial(self._new_cycle, entry, nominated_node)
            self._consulting = (
                entry,
                Consultation(new_cycle, self.placer, self.client, lambda: self.queue.changes_noticed),
            )
            return
        cycle = self._new_cycle(entry, nominated_node)
        try:
            if fault:
                raise AttemptError(fault)
            self.placer.place(cycle)
        except AttemptError as error:
            cycle.attempt.fail(str(error))
        self._conclude(cycle, entry)

    def _new_cycle(self, entry: Entry, nominated_node: str) -> Cycle:
        cycle = Cycle(entry.pod, entry.profile, self.table, self.clock.now())
        cycle.nominated_node = nominated_node
        return cycle

    def _consult(self, entry: Entry, consultation: Consultation) -> bool:
        """False while the extenders have not answered."""
        progress = consultation.advance()
        if progress is Progress.OVERTAKEN:
            self._stop_consulting(entry.pod.uid)
        elif progress is Progress.DECIDED:
            self._consulting, missed_changes = None, consultation.saw_changes
            self._conclude(consultation.cycle, entry)
            if missed_changes:
                self.queue.retry(entry)
        return progress is not Progress.WAITING

    def _stop_consulting(self, uid: str) -> None:
        """If the extenders are being asked about this pod, it goes back to the queue and their answer is dropped."""
        if self._consulting and self._consulting[0].pod.uid == uid:
            (entry, consultation), self._consulting = self._consulting, None
            self.nominate(entry.pod, consultation.cycle.nominated_node)
            self.queue.put_back(entry)

    def _conclude(self, cycle: Cycle, entry: Entry) -> None:
        self.explainer.record(cycle)
        if cycle.attempt.reason:
            return self._attempt_failed(cycle, entry)
        if cycle.nominated_node not in ("", cycle.attempt.node):
            self.queue.notice(Change(Trigger.POD_REMOVED, entry.pod.obj, None))
        self.binder.start(cycle)

    def _binding_ended(self, cycle: Cycle, withdrawn: bool) -> None:
        uid = cycle.pod.uid
        self.explainer.binding_ended(cycle)
        if not cycle.attempt.reason:
            return self.reporter.scheduled(cycle)
        if (entry := self.queue.get(uid)) is None:
            return  # It has gone, or something else bound it.
        self.table.placed.remove(uid)
        # Only pods tried since saw it take room. Waking the others would let two that Permit refuses wake each other.
        self.queue.notice(Change(Trigger.POD_REMOVED, cycle.pod.obj, None), after_turn=entry.turn)
        cycle.nominated_node = ""
        if withdrawn:
            self.queue.remove(uid)
        else:
            self._attempt_failed(cycle, entry)
        if "DefaultPreemption" in cycle.attempt.rejected_by:
            self.queue.retry(entry)  # It lost this node, but may fit another.
        pod, profile = self.pending[uid], self.setup.profiles.get(cycle.profile.name)
        if withdrawn or pod is not cycle.pod or profile is not cycle.profile:
            self._enqueue(pod)

    def _attempt_failed(self, cycle: Cycle, entry: Entry) -> None:
        attempt = cycle.attempt
        nominated = cycle.nominated_node if attempt.reason == "Unschedulable" else ""
        if attempt.remedy and attempt.remedy.nominated is not None:
            nominated = attempt.remedy.nominated
        if cycle.nominated_node not in ("", nominated):
            self.queue.notice(Change(Trigger.POD_REMOVED, entry.pod.obj, None))
        self.nominate(entry.pod, nominated)
        self.reporter.failed(cycle, entry, nominated)
        if attempt.reason == "Unschedulable":
            self.queue.reject(entry, attempt.rejected_by)
        else:
            self.queue.fail(entry)


def _other_facts(node: Object) -> object:
    conditions = [(each.get("type"), each.get("status")) for each in node["status"].get("conditions") or ()]
    return node["metadata"].get("annotations"), conditions


def scheduler_factory(options: SchedulerOptions) -> ComponentFactory:
    """Reads the configuration and loads the plugins, once. Raises UserError."""
    return partial(Scheduler, prepare(options, lambda startup, client: Scheduler(startup, client, VirtualClock())))
