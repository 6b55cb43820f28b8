"""One workload's pods, kept sorted into groups as they change, and the pace at which it makes more."""

from collections.abc import Hashable, Iterator

from kubesim.controllers.controller import LookAgain
from kubesim.controllers.workloads.groups import Groups
from kubesim.controllers.workloads.pods import created_at, is_active, ready_since, restarts
from kubesim.kube.objects import Object, condition_of, is_terminating
from kubesim.kube.timers import Timers

WRITES_PER_ROUND = 500
SHORT_LIFE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 300
FORGIVEN_AFTER_SECONDS = 2 * LONGEST_PAUSE_SECONDS

# The groups that every kind has. A pod that is terminating or finished may still be READY.
ACTIVE, READY, AVAILABLE, STRAY = "active", "ready", "available", "stray"


class Crew:
    def __init__(self) -> None:
        self.basis: Hashable = None  # all that the grouping depends on, other than the pods
        self.pods: Groups[Object] = Groups()
        self.changed: dict[str, None] = {}  # pods that are yet to be regrouped
        self.ripening: Timers[str] = Timers()  # ready pods that wait out minReadySeconds
        self.seek_orphans = True
        self.creating = 0  # sent in the last round, and not seen yet
        self.deleting: dict[str, str] = {}  # likewise; uids by name
        self.refused = False  # whether the last creation or deletion failed
        self.batch = 1  # how many pods the next round may create
        self._short_lives = 0
        self._last_loss = 0.0
        self._paused_until = 0.0

    def standing(self, pod: Object, min_ready_seconds: int, now: float) -> list[Hashable]:
        """The common groups that the pod is in."""
        tags: list[Hashable] = [ACTIVE] if is_active(pod) else []
        if (since := ready_since(pod)) is None:
            return tags
        if not min_ready_seconds or since + min_ready_seconds <= now:
            return [*tags, READY, AVAILABLE]
        # A pod that keeps crashing may never get there, so settling waits only for a first try.
        first_try = not self._short_lives and not any(restarts(pod))
        self.ripening.set(pod["metadata"]["name"], since + min_ready_seconds, finishing=first_try)
        return [*tags, READY]

    def note_loss(self, last: Object, now: float) -> None:
        """Pauses the making of pods when they keep ending, or being thrown off their nodes, as soon as they start."""
        cause = (condition_of(last, "DisruptionTarget") or {}).get("reason")
        ended = not is_terminating(last) and not is_active(last)
        if now - created_at(last) > SHORT_LIFE_SECONDS or not (ended or cause == "DeletionByTaintManager"):
            return
        self._short_lives = 1 + (self._short_lives if now - self._last_loss < FORGIVEN_AFTER_SECONDS else 0)
        self._last_loss = now
        if (excess := self._short_lives // (self.pods.count(ACTIVE) + 1) - 3) >= 0:
            self._paused_until = now + min(10 * 2 ** min(excess, 10), LONGEST_PAUSE_SECONDS)

    def allowance(self, now: float) -> int:
        """How many pods to create at most in this round."""
        return 0 if now < self._paused_until else self.batch

    def reminders(self, now: float) -> Iterator[LookAgain]:
        if (at := self.ripening.next_at()) is not None:
            yield LookAgain(at, finishing=bool(self.ripening.finishing))
        if now < self._paused_until:
            yield LookAgain(self._paused_until)
