"""Joins the answers of the replicas that share a fabric's planes and counters."""

from collections.abc import Sequence
from typing import TypeVar

from railwright.counters.congestion import LEVELS, Level
from railwright.operator.dashboard.models import (
    Bundle,
    FabricResponse,
    JobDetail,
    Overview,
    SwitchDetail,
    Traffic,
)

A = TypeVar("A", bound=FabricResponse)


def merged(answers: Sequence[A], planes: Sequence[int]) -> A:
    """Takes each live figure from the replica that has it, and the rest from a leader."""
    answers = sorted(answers, key=lambda answer: not answer.live)
    first, fields = answers[0], dict[str, object](stale=any(answer.stale for answer in answers))
    if led := sorted({plane for answer in answers for plane in answer.planes or ()}):
        fields |= {"live": led == [*planes], "planes": led}
    if overviews := [answer for answer in answers if isinstance(answer, Overview)]:
        fields |= _of_overviews(overviews)
    if switches := [answer for answer in answers if isinstance(answer, SwitchDetail)]:
        fields |= _of_switch(switches)
    if jobs := [answer for answer in answers if isinstance(answer, JobDetail)]:
        obstacle = next((job.obstacle for job in jobs if job.obstacle), None)
        fields |= {"obstacle": obstacle, "traffic": _traffic(jobs)}
    return first.model_copy(update=fields)


def _of_overviews(answers: Sequence[Overview]) -> dict[str, object]:
    first = answers[0]
    rows, links = list(first.switches), first.links
    for answer in answers[1:]:
        # A replica that has yet to see an edit numbers the switches in another way.
        if answer.groups != first.groups or [r.name for r in answer.switches] != [
            r.name for r in rows
        ]:
            continue
        for number, (ours, theirs) in enumerate(zip(rows, answer.switches, strict=True)):
            row = theirs if answer.groups[theirs.group].plane in (answer.planes or ()) else ours
            level = ours.congestion or theirs.congestion
            rows[number] = (
                row if row.congestion == level else row.model_copy(update={"congestion": level})
            )
        levels = {link.ends: link.congestion for link in answer.links or ()}
        links = links and [_at_least(link, levels.get(link.ends)) for link in links]
    intervals = filter(None, (answer.sample_seconds for answer in answers))
    return {"switches": rows, "links": links, "sample_seconds": max(intervals, default=None)}


def _at_least(link: Bundle, level: Level | None) -> Bundle:
    worse = max(filter(None, (link.congestion, level)), key=LEVELS.index, default=None)
    return link.model_copy(update={"congestion": worse})


def _of_switch(answers: Sequence[SwitchDetail]) -> dict[str, object]:
    first = answers[0]
    if first.counters or not (theirs := next((a for a in answers if a.counters), None)):
        return {}
    levels = {port.name: port.congestion for port in theirs.ports}
    ports = [port.model_copy(update={"congestion": levels.get(port.name)}) for port in first.ports]
    return {"counters": theirs.counters, "ports": ports}


def _traffic(answers: Sequence[JobDetail]) -> Traffic | None:
    """Each part's coverage is already a share of all the job's ports."""
    if not (parts := [answer.traffic for answer in answers if answer.traffic]):
        return None
    sums = {name: sum(getattr(part, name) for part in parts) for name in Traffic.model_fields}
    return Traffic(**sums | {"seconds": max(part.seconds for part in parts)})
