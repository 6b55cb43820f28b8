"""Histograms of the time that plugins take. Samples are only collected at first, and sorted into buckets in bulk."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kubesim.scheduler.arrays import Ints, zeros

Series = tuple[str, str, str]  # extension point, plugin, status
Timing = tuple[Series, float]

BOUNDS = tuple(np.cumprod([0.00001, *[1.5] * 19]).tolist())  # kube-scheduler's, in seconds
MAX_UNSORTED = 20_000


@dataclass
class Histogram:
    counts: Ints = field(default_factory=lambda: zeros(len(BOUNDS) + 1))  # not cumulative; the last is unbounded
    seconds: float = 0


class Durations:
    def __init__(self) -> None:
        self._samples: defaultdict[Series, list[float]] = defaultdict(list)
        self._unsorted = 0
        self._histograms: defaultdict[Series, Histogram] = defaultdict(Histogram)

    def observe(self, timing: Timing) -> None:
        self._samples[timing[0]].append(timing[1])
        self._unsorted += 1
        if self._unsorted > MAX_UNSORTED:
            self._sort()

    def observe_all(self, timings: Sequence[Timing]) -> None:
        samples = self._samples
        for series, seconds in timings:
            samples[series].append(seconds)
        self._unsorted += len(timings)
        if self._unsorted > MAX_UNSORTED:
            self._sort()

    def histograms(self) -> dict[Series, Histogram]:
        self._sort()
        return dict(self._histograms)

    def _sort(self) -> None:
        for series, samples in self._samples.items():
            histogram = self._histograms[series]
            histogram.counts += np.bincount(np.searchsorted(BOUNDS, samples), minlength=len(BOUNDS) + 1)
            histogram.seconds += sum(samples)
        self._samples.clear()
        self._unsorted = 0
