"""The pods that wait to be scheduled: active, backing off, unschedulable or gated."""

import heapq
import itertools
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from kubesim.kube.clock import Clock
from kubesim.kube.resources import PODS
from kubesim.kube.timers import Timers
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.invocation import AttemptError, Invoker
from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.profile import Profile

log = logging.getLogger(__name__)

SWEEP_SECONDS = 300  # An unschedulable pod is retried this often even if nothing seems to have helped it.
ERRORS_AWAITED = 2  # Settling waits for this many retries after an error; later ones go on in the background.


class State(Enum):
    ACTIVE = "active"
    BACKOFF = "backoff"
    UNSCHEDULABLE = "unschedulable"
    GATED = "gated"
    IN_FLIGHT = "in flight"


@dataclass(slots=True, eq=False)
class Entry:
    pod: PodInfo
    profile: Profile
    queued_at: float
    state: State = State.IN_FLIGHT
    attempts: int = 0
    rejections: int = 0
    errors: int = 0  # in a row
    turn: int = 0  # its last attempt's place among all attempts
    fault: str = ""  # a plugin failed while queueing it, so the attempt that follows fails too
    backoff_until: float = 0
    waits_on: tuple[Plugin | None, ...] = ()  # the plugins that rejected or gated it; None where no plugin did
    gate: str = ""  # why it is gated
    ticket: int = 0  # of its one valid place in the heap
    reported: object = None  # the last failure that was written to the pod


class SchedulingQueue:
    def __init__(self, clock: Clock, invoker: Invoker) -> None:
        self._clock = clock
        self._call = invoker.call
        self.initial_backoff: float = 1
        self.max_backoff: float = 10
        self.changes_noticed = 0
        self._entries: dict[str, Entry] = {}
        self._heap: list[tuple[bool, tuple[Any, ...], int, Entry]] = []
        self._tickets = itertools.count(1)
        self._turns = itertools.count(1)
        self._backoff: Timers[Entry] = Timers()  # cut short whenever nothing is active, as in Kubernetes 1.34
        self._delays: Timers[Entry] = Timers()  # backoffs after an error, and sweeps
        self._parked: dict[Plugin | None, dict[Entry, None]] = {}

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def get(self, uid: str) -> Entry | None:
        return self._entries.get(uid)

    def add(self, pod: PodInfo, profile: Profile) -> None:
        entry = self._entries[pod.uid] = Entry(pod, profile, self._clock.now())
        self._admit(entry)

    def remove(self, uid: str) -> None:
        if entry := self._entries.pop(uid, None):
            self._lift(entry)

    def reorder(self) -> None:
        """Every active pod must then be added again: keys from two sort plugins cannot be compared."""
        self._heap.clear()

    def pop(self) -> Entry | None:
        now = self._clock.now()
        for entry in self._delays.pop_due(now) + self._backoff.pop_due(now):
            self.activate(entry)
        while True:
            while self._heap:
                _, _, ticket, entry = heapq.heappop(self._heap)
                if entry.ticket == ticket:
                    entry.state, entry.ticket, entry.turn = State.IN_FLIGHT, 0, next(self._turns)
                    entry.attempts += 1
                    return entry
            if (soonest := self._backoff.next_at()) is None:
                return None
            for entry in self._backoff.pop_due(soonest):
                self.activate(entry)

    def reject(self, entry: Entry, plugins: tuple[str, ...]) -> None:
        """Parks a pod until something changes that one of these plugins cares about."""
        entry.errors, entry.rejections = 0, entry.rejections + 1
        self._start_backoff(entry, entry.rejections)
        self._park(entry, State.UNSCHEDULABLE, tuple(entry.profile.plugins.get(name) for name in plugins) or (None,))

    def fail(self, entry: Entry) -> None:
        entry.errors += 1
        self._start_backoff(entry, entry.errors)
        entry.state = State.BACKOFF
        self._delays.set(entry, entry.backoff_until, finishing=entry.errors <= ERRORS_AWAITED)

    def update(self, entry: Entry, pod: PodInfo) -> None:
        """A pod that has changed may now be gated, sort elsewhere, or fit."""
        entry.pod = pod
        if entry.state is State.ACTIVE:
            self._admit(entry)
        else:
            self.retry(entry)

    def put_back(self, entry: Entry) -> None:
        """For a pod whose attempt was given up before it had an outcome."""
        self._admit(entry)

    def activate(self, entry: Entry) -> None:
        """Skips what is left of its backoff."""
        if entry.state is not State.IN_FLIGHT:
            entry.backoff_until = 0
            self._admit(entry)

    def retry(self, entry: Entry) -> None:
        if entry.state in (State.UNSCHEDULABLE, State.GATED):
            self._admit(entry)

    def notice(self, change: Change, after_turn: int = 0) -> None:
        """Retries the parked pods that this change could help, of those last tried after the given turn."""
        self.changes_noticed += change.what != PODS
        for plugin, entries in list(self._parked.items()) if self._parked else ():
            if change.what == PODS and (plugin is None or plugin.retry_on is None):
                continue  # A pod's own failure is such a change. The triggers cover those that matter.
            if plugin is None or change.what is Trigger.NODE_ADDED:
                helped = list(entries)
            elif plugin.retry_on is None or change.what in plugin.retry_on:
                helped = [entry for entry in entries if self._could_help(plugin, entry, change)]
            else:
                continue
            for entry in helped:
                if not after_turn or entry.turn > after_turn:
                    self.retry(entry)

    def wake_at(self) -> float | None:
        return self._delays.next_at()

    def waiting_for(self) -> str | None:
        return next((f"pod {entry.pod} is backing off" for entry in self._delays.finishing), None)

    def _could_help(self, plugin: Plugin, entry: Entry, change: Change) -> bool:
        try:
            return plugin.could_help(entry.pod, change)
        except Exception as error:  # A broken hint must not strand the pod.
            log.warning("pod %s: %s", entry.pod, error)
            return True

    def _start_backoff(self, entry: Entry, failures: int) -> None:
        entry.queued_at = self._clock.now()
        seconds = min(self.initial_backoff * 2 ** min(failures - 1, 40), self.max_backoff)
        entry.backoff_until = entry.queued_at + seconds

    def _admit(self, entry: Entry) -> None:
        self._lift(entry)
        try:
            for plugin in entry.profile.at["preEnqueue"]:
                if refusal := self._call("PreEnqueue", plugin, plugin.pre_enqueue, entry.pod):
                    entry.gate = refusal.message
                    return self._park(entry, State.GATED, (plugin,))
            if entry.backoff_until > self._clock.now():
                entry.state = State.BACKOFF
                # Whole seconds, so that pods which failed together come back together, in order of priority.
                return self._backoff.set(entry, math.floor(entry.backoff_until), finishing=True)
            plugin = entry.profile.at["queueSort"][0]
            key = self._call("QueueSort", plugin, plugin.sort_key, entry.pod, entry.queued_at)
        except AttemptError as error:
            key, entry.fault = (), str(error)
        entry.state, entry.ticket = State.ACTIVE, next(self._tickets)
        heapq.heappush(self._heap, (not entry.fault, key, entry.ticket, entry))

    def _park(self, entry: Entry, state: State, plugins: tuple[Plugin | None, ...]) -> None:
        entry.state, entry.waits_on = state, tuple(dict.fromkeys(plugins))
        for plugin in entry.waits_on:
            self._parked.setdefault(plugin, {})[entry] = None
        self._delays.set(entry, self._clock.now() + SWEEP_SECONDS, finishing=False)

    def _lift(self, entry: Entry) -> None:
        """Takes it out of wherever it waits."""
        for plugin in entry.waits_on:
            del self._parked[plugin][entry]
            if not self._parked[plugin]:
                del self._parked[plugin]
        entry.waits_on, entry.ticket, entry.gate, entry.fault = (), 0, "", ""
        if entry.state is not State.IN_FLIGHT:
            self._backoff.cancel(entry)
            self._delays.cancel(entry)
