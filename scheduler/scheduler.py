"""The scheduler as a component: keeps its picture of the cluster, and takes each pod from the queue to a node."""

from functools import partial
from random import Random

from kubesim.kube.cache import Cache
from kubesim.kube.clock import Clock
from kubesim.kube.component import Client, ComponentFactory
from kubesim.kube.events import EventRecorder
from kubesim.kube.objects import Object, is_finished
from kubesim.kube.resources import NODES, PODS, Resource
from kubesim.scheduler.binding import Binder
from kubesim.scheduler.changes import Change, Trigger, node_triggers
from kubesim.scheduler.config.assembly import default_setup
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.explain.annotations import Annotator
from kubesim.scheduler.explain.explainer import Explainer
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.invocation import AttemptError, Invoker
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.options import SchedulerOptions
from kubesim.scheduler.placement import Placer
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Setup
from kubesim.scheduler.queue import Entry, SchedulingQueue
from kubesim.scheduler.reporting import Reporter

PODS_PER_STRETCH = 50  # Then the wiring gets its turn to send the writes and read the news.


class Scheduler:
    def __init__(self, options: SchedulerOptions, client: Client, clock: Clock) -> None:
        self.options, self.client, self.clock = options, client, clock
        self.table = NodeTable()
        self.cache = Cache()  # the other kinds that plugins watch
        self.pending: dict[str, PodInfo] = {}  # by UID: every pod without a node, ours or not
        self.invoker = Invoker()
        self.events = EventRecorder(clock)
        self.queue = SchedulingQueue(clock, self.invoker)
        self.placer = Placer(Random(f"ties/{options.seed}"))
        self.reporter = Reporter(client, clock, self.events, Annotator(options.annotations))
        self.binder = Binder(client, clock, self.reporter.annotate, self._binding_ended)
        self.explainer = Explainer(self)
        self._observers: dict[Resource, list[Plugin]] = {}
        client.watch(NODES)
        client.watch(PODS)
        self.install(default_setup(lambda profile, plugin: Handle(self, profile, plugin)))

    def install(self, setup: Setup) -> None:
        """Switches to a configuration. Bindings under way finish under their own."""
        self.setup = setup
        self.queue.initial_backoff, self.queue.max_backoff = setup.initial_backoff, setup.max_backoff
        self._observers = {}
        for profile in setup.profiles.values():
            for plugin in profile.plugins.values():
                for resource in plugin.watches:
                    self._observers.setdefault(resource, []).append(plugin)
                    self.client.watch(resource)
        for pod in self.pending.values():
            if pod.uid not in self.binder:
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
        else:
            change = Change(resource, self.cache.record(resource, obj, deleted), None if deleted else obj)
            for plugin in self._observers.get(resource, ()):
                plugin.observe(change)
            self.queue.notice(change)

    def work(self) -> bool:
        for _ in range(PODS_PER_STRETCH):
            resumed = self.binder.work()
            if entry := self.queue.pop():
                self._schedule(entry)
            elif not resumed:
                return False
        return True

    def wake_at(self) -> float | None:
        return min((at for at in (self.queue.wake_at(), self.binder.wake_at()) if at is not None), default=None)

    def waiting_for(self) -> str | None:
        return self.queue.waiting_for() or self.binder.waiting_for()

    def answer(self, question: str, arguments: Object) -> Object:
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

    def _pod_pending(self, obj: Object) -> None:
        old = self.pending.get(obj["metadata"]["uid"])
        if old and old.adopt(obj):
            return
        pod = self.pending[obj["metadata"]["uid"]] = PodInfo(obj)
        if pod.uid in self.binder:
            if pod.terminating:
                self.binder.reject(pod.uid, "", "pod is being deleted")
        else:
            self._enqueue(pod)

    def _enqueue(self, pod: PodInfo) -> None:
        profile = None if pod.terminating else self.setup.profiles.get(pod.spec["schedulerName"])
        entry = self.queue.get(pod.uid)
        if entry and entry.profile is profile:
            entry.pod = pod
            self.queue.retry(entry)
        else:
            self.queue.remove(pod.uid)
            if profile:
                self.queue.add(pod, profile)
        held = self.table.nominated.get(pod.uid)
        self.nominate(pod, held[1] if held else pod.obj["status"].get("nominatedNodeName", ""))

    def _stop_scheduling(self, uid: str, node: str) -> None:
        if pod := self.pending.pop(uid, None):
            self.queue.remove(uid)
            self.binder.reject(uid, "", "pod no longer needs a node")
            if (held := self.table.nominated.remove(uid)) and held[1] != node:
                self.queue.notice(Change(Trigger.POD_REMOVED, pod.obj, None))

    def _pod_bound(self, obj: Object, node: str) -> None:
        uid = obj["metadata"]["uid"]
        newly_bound = uid in self.pending
        self._stop_scheduling(uid, node)
        old, old_node = self.table.placed.get(uid) or (None, "")
        before = old.obj if old else None
        if not (old and old_node == node and old.adopt(obj)):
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
        cycle = Cycle(entry.pod, entry.profile, self.table, self.invoker, self.clock.now())
        if held := self.table.nominated.remove(entry.pod.uid):  # A pod must not make room for itself.
            cycle.nominated_node = held[1]
        try:
            if self.placer.find_feasible(cycle):
                self.placer.score(cycle)
                self.placer.select(cycle)
        except AttemptError as error:
            cycle.attempt.fail(str(error))
        self.explainer.record(cycle)
        if cycle.attempt.reason:
            return self._attempt_failed(cycle, entry)
        if held and held[1] != cycle.attempt.node:
            self.queue.notice(Change(Trigger.POD_REMOVED, entry.pod.obj, None))
        self.binder.start(cycle)

    def _binding_ended(self, cycle: Cycle) -> None:
        uid = cycle.pod.uid
        self.explainer.binding_ended(cycle)
        if not cycle.attempt.reason:
            return self.reporter.scheduled(cycle)
        if (entry := self.queue.get(uid)) is None:
            return  # It has gone, or something else bound it.
        self.table.placed.remove(uid)
        self.queue.notice(Change(Trigger.POD_REMOVED, cycle.pod.obj, None))
        cycle.nominated_node = ""
        self._attempt_failed(cycle, entry)
        if (pod := self.pending[uid]) is not cycle.pod or self.setup.profiles.get(
            cycle.profile.name
        ) is not cycle.profile:
            self._enqueue(pod)

    def _attempt_failed(self, cycle: Cycle, entry: Entry) -> None:
        attempt, nominated = cycle.attempt, cycle.nominated_node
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


def scheduler_factory(options: SchedulerOptions) -> ComponentFactory:
    return partial(Scheduler, options)
