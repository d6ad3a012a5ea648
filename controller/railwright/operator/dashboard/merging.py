"""Joins the answers of the replicas that lead a split fabric's planes."""

from collections.abc import Sequence
from typing import TypeVar

from railwright.operator.dashboard.models import FabricResponse, JobDetail, Overview, Traffic

A = TypeVar("A", bound=FabricResponse)


def merged(answers: Sequence[A], planes: Sequence[int]) -> A:
    """Takes each live figure from the replica that leads its plane, and the rest from the first."""
    first, led = answers[0], sorted({plane for answer in answers for plane in answer.planes or ()})
    fields: dict[str, object] = {"live": led == [*planes], "planes": led}
    fields["stale"] = any(answer.stale for answer in answers)
    if overviews := [answer for answer in answers if isinstance(answer, Overview)]:
        fields |= _of_overviews(overviews)
    if jobs := [answer for answer in answers if isinstance(answer, JobDetail)]:
        obstacle = next((job.obstacle for job in jobs if job.obstacle), None)
        fields |= {"obstacle": obstacle, "traffic": _traffic(jobs)}
    return first.model_copy(update=fields)


def _of_overviews(answers: Sequence[Overview]) -> dict[str, object]:
    first = answers[0]
    rows, links = list(first.switches), first.links and list(first.links)
    for answer in answers[1:]:
        # A replica that has yet to see an edit numbers the switches in another way.
        if [row.name for row in answer.switches] != [row.name for row in rows]:
            continue
        for number, row in enumerate(answer.switches):
            if answer.groups[row.group].plane in (answer.planes or ()):
                rows[number] = row.model_copy(update={"group": rows[number].group})
        congested = {link.ends: link for link in answer.links or () if link.congestion}
        links = links and [congested.get(link.ends, link) for link in links]
    intervals = filter(None, (answer.sample_seconds for answer in answers))
    return {"switches": rows, "links": links, "sample_seconds": max(intervals, default=None)}


def _traffic(answers: Sequence[JobDetail]) -> Traffic | None:
    """Each part's coverage is already a share of all the job's ports."""
    if not (parts := [answer.traffic for answer in answers if answer.traffic]):
        return None
    sums = {name: sum(getattr(part, name) for part in parts) for name in Traffic.model_fields}
    return Traffic(**sums | {"seconds": max(part.seconds for part in parts)})
