"""Turns one switch's successive samples into activity, storing as little as possible."""

import pickle
import zlib
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from railwright.counters.activity import Activity
from railwright.counters.difference import activity_between, has_fallen
from railwright.counters.sample import REFRESH_SECONDS, Sample


class Measured(NamedTuple):
    step: Activity
    """The activity since the last sample, for totals."""
    recent: Activity
    """The activity over at least one poll of the queue counters, which change in bursts."""


class _StoredSample:
    """A compressed sample. Samples are mostly zeros, and a fabric stores thousands."""

    def __init__(self, sample: Sample) -> None:
        self.at = sample.at
        self._packed = zlib.compress(pickle.dumps(sample), 1)

    def unpacked(self) -> Sample:
        sample: Sample = pickle.loads(zlib.decompress(self._packed))
        return sample


class Meter:
    def __init__(self) -> None:
        self._stored: deque[_StoredSample] = deque(maxlen=REFRESH_SECONDS + 1)
        self._before_fall: _StoredSample | None = None
        self._fell_at = 0.0

    def read(self, sample: Sample, speeds: Mapping[str, int]) -> Measured | None:
        """Adds a sample, and returns the new activity, or None if it is the first."""
        stored, fall = self._stored, self._before_fall
        if not stored:
            stored.append(_StoredSample(sample))
            return None
        last = stored[-1].unpacked()
        if fall and last.at - self._fell_at >= REFRESH_SECONDS:
            fall = None  # The low value has outlasted a poll, so the counter was reset.
        earlier = fall.unpacked() if fall else None
        step = activity_between(last, sample, speeds, earlier)
        self._before_fall = fall
        if has_fallen(last, sample):
            self._before_fall, self._fell_at = stored[-1], sample.at
            stored.clear()
        elif earlier and not has_fallen(earlier, sample):
            self._before_fall = None
            stored.clear()
        while len(stored) > 1 and sample.at - stored[1].at >= REFRESH_SECONDS:
            stored.popleft()
        recent = step
        if len(stored) > 1:
            recent = activity_between(stored[0].unpacked(), sample, speeds, earlier)
        if step.seconds >= REFRESH_SECONDS:
            stored.clear()
        stored.append(_StoredSample(sample))
        return Measured(step, recent)
