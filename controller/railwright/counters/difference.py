"""Computes the activity between two samples. A doubtful change counts as nothing."""

from collections.abc import Iterator, Mapping

import numpy as np

from railwright.counters.activity import Activity, GroupActivity, PortActivity, QueueActivity
from railwright.counters.sample import (
    PRIORITIES,
    REFRESH_SECONDS,
    UNKNOWN,
    Numbers,
    Readings,
    Sample,
)

FASTEST_GBPS = 1600
_SMALLEST_FRAME_BYTES = 64
_PLACES = len(PRIORITIES)


def activity_between(
    before: Sample,
    after: Sample,
    speeds: Mapping[str, int] | None = None,
    earlier: Sample | None = None,
) -> Activity:
    """Returns the activity, without ports whose byte counts were reset, unread or implausible.

    `speeds`, in Gb/s, limit what is plausible. `earlier` is the sample before `before`: with it, a
    counter that briefly read low is not mistaken for one that jumped.
    """
    seconds, names = max(after.at - before.at, 1e-3), after.port_names
    gbps = np.array([(speeds or {}).get(name, FASTEST_GBPS) for name in names], float)
    most_bytes = 2 * gbps * 1e9 / 8 * (seconds + REFRESH_SECONDS)
    most_frames = most_bytes.sum() / _SMALLEST_FRAME_BYTES  # All ports can send to one queue.

    def rises(kind: str, byte_columns: int) -> Numbers:
        now: Readings = getattr(after, kind)
        most = np.full(now.values.shape, most_frames)
        if byte_columns and names:
            most[:, :byte_columns] = most_bytes.repeat(len(most) // len(names))[:, None]
        last = _aligned(before, after, kind)
        former = _aligned(earlier, after, kind) if earlier else last
        if kind == "rules":  # A new rule is listed before it is first read.
            last = np.where(last == UNKNOWN, former, last)
        rise = now.values - last
        has_bounced = (former > last) & (now.values >= former)
        return np.where((last == UNKNOWN) | (rise < 0) | (rise > most) | has_bounced, UNKNOWN, rise)

    queues = _queues(rises("queues", 1), after)
    groups = _groups(rises("groups", 0), after)
    ports = {
        name: _port(row, queues.get(index, {}), groups.get(index, {}))
        for index, (name, row) in enumerate(zip(names, rises("ports", 2).tolist(), strict=True))
        if UNKNOWN not in row[:2]
    }
    hits = zip(after.rule_names, rises("rules", 0)[:, 0].tolist(), strict=True)
    return Activity(seconds, ports, {rule: packets for rule, packets in hits if packets > 0})


def has_fallen(before: Sample, after: Sample) -> bool:
    """Whether any counter went down, so that `before` should be kept as the next `earlier`."""
    return any(
        (getattr(after, kind).values < _aligned(before, after, kind)).any()
        for kind in ("ports", "queues", "groups", "rules")
    )


def _aligned(old: Sample, new: Sample, kind: str) -> Numbers:
    """Returns the old sample's values, in the order of the new sample's objects."""
    was: Readings = getattr(old, kind)
    now: Readings = getattr(new, kind)
    if np.array_equal(was.ids, now.ids):
        return was.values
    # A new rule starts at zero. A new port or queue may be an old one that was not listed, and so
    # may any rule if none was listed, since an isolating leaf always has its deny rules.
    unseen = 0 if kind == "rules" and old.rule_names else UNKNOWN
    rows = {oid: row for row, oid in enumerate(was.ids.tolist())}
    padded = np.vstack([was.values, np.full((1, was.values.shape[1]), unseen)])
    return padded[np.array([rows.get(oid, -1) for oid in now.ids.tolist()], np.intp)]


def _port(
    rises: list[int], queues: dict[int, QueueActivity], groups: dict[int, GroupActivity]
) -> PortActivity:
    received, sent, rx_discards, tx_discards, rx_errors, tx_errors = (max(n, 0) for n in rises[:6])
    rx_pauses, tx_pauses = [
        {priority: n for priority, n in enumerate(frames) if n > 0} if max(frames) > 0 else {}
        for frames in (rises[6 : 6 + _PLACES], rises[6 + _PLACES :])
    ]
    counts = received, sent, rx_discards, tx_discards, rx_errors, tx_errors
    return PortActivity(*counts, rx_pauses, tx_pauses, queues, groups)


def _queues(rises: Numbers, sample: Sample) -> dict[int, dict[int, QueueActivity]]:
    found: dict[int, dict[int, QueueActivity]] = {}
    for port, queue, row in _busy(rises, sample.watermarks[:, 0], sample.stormed):
        sent, packets, dropped, marked, storms, peak, stormed = row
        found.setdefault(port, {})[queue] = QueueActivity(
            sent_bytes=max(sent, 0),
            sent_packets=max(packets, 0),
            dropped_packets=max(dropped, 0),
            marked_packets=_known(marked),
            watermark_bytes=_known(peak),
            is_stormed=None if stormed == UNKNOWN else bool(stormed),
            storms=max(storms, 0),
        )
    return found


def _groups(rises: Numbers, sample: Sample) -> dict[int, dict[int, GroupActivity]]:
    found: dict[int, dict[int, GroupActivity]] = {}
    for port, group, (dropped, peak, headroom) in _busy(rises, sample.watermarks[:, 1:]):
        activity = GroupActivity(max(dropped, 0), _known(peak), _known(headroom))
        found.setdefault(port, {})[group] = activity
    return found


def _busy(*columns: Numbers) -> Iterator[tuple[int, int, list[int]]]:
    """Yields the port index, priority and values of each row that has a positive value."""
    table = np.column_stack(columns)
    rows = np.flatnonzero((table > 0).any(axis=1))
    for row, figures in zip(rows.tolist(), table[rows].tolist(), strict=True):
        yield row // _PLACES, row % _PLACES, figures


def _known(number: int) -> int | None:
    return None if number == UNKNOWN else number
