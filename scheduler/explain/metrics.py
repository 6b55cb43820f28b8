"""The scheduler's metrics, under kube-scheduler's names and labels."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector, CollectorRegistry

from kubesim.scheduler.explain.durations import BOUNDS, Durations
from kubesim.scheduler.explain.history import RESULTS
from kubesim.scheduler.queue import SchedulingQueue

QUEUES = ("active", "backoff", "gated", "unschedulable")


class Metrics(Collector):
    def __init__(self, durations: Durations, attempts: Counter[tuple[str, str]], queue: SchedulingQueue) -> None:
        """`attempts` are counted by profile and by the reason of failure."""
        self._durations, self._attempts, self._queue = durations, attempts, queue

    def text(self) -> str:
        registry = CollectorRegistry()
        registry.register(self)
        return generate_latest(registry).decode()

    def collect(self) -> Iterator[Metric]:
        durations = HistogramMetricFamily(
            "scheduler_plugin_execution_duration_seconds",
            "Time of one call of a plugin at an extension point. One call covers every node.",
            labels=["extension_point", "plugin", "status"],
        )
        for series, histogram in sorted(self._durations.histograms().items()):
            buckets = zip((*map(repr, BOUNDS), "+Inf"), histogram.counts.cumsum().tolist(), strict=True)
            durations.add_metric(series, list(buckets), histogram.seconds)
        yield durations

        attempts = CounterMetricFamily(
            "scheduler_schedule_attempts", "Attempts to schedule a pod, by result.", labels=["profile", "result"]
        )
        for (profile, reason), count in sorted(self._attempts.items()):
            attempts.add_metric([profile, RESULTS[reason]], count)
        yield attempts

        pending = GaugeMetricFamily("scheduler_pending_pods", "Pods that wait in each queue.", labels=["queue"])
        waiting = Counter(entry.state.value for entry in self._queue)
        for queue in QUEUES:
            pending.add_metric([queue], waiting[queue])
        yield pending
