"""Reads a Kueue Workload's pod sets, and the hosts that topology-aware scheduling gave them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from railwright.api.intent import MOST_MEMBERS
from railwright.workloads.fields import Field
from railwright.workloads.templates import Template, read_template

HOSTNAME_LABEL = "kubernetes.io/hostname"


class PodSet(NamedTuple):
    template: Template
    hostnames: frozenset[str]
    """Its Nodes' hostname labels. Empty if Kueue leaves the choice to the scheduler."""


def assigned_pod_sets(workload: Field) -> tuple[PodSet, ...]:
    """Returns the pod sets that have pods. Beyond what an intent can list, none has hostnames."""
    assignments = workload["status"]["admission"]["podSetAssignments"]
    by_name = {assignment["name"].text(): assignment for assignment in assignments}
    found, room = [], MOST_MEMBERS
    for pod_set in workload["spec"]["podSets"]:
        assignment = by_name.get(pod_set["name"].text(), Field(None))
        if (assignment["count"] or pod_set["count"]).count(1):
            names = [*islice(_hostnames(assignment["topologyAssignment"]), max(room + 1, 0))]
            room -= len(names)
            found.append(PodSet(read_template(pod_set["template"]), frozenset(names)))
    return tuple(found if room >= 0 else (PodSet(one.template, frozenset()) for one in found))


def _hostnames(assignment: Field) -> Iterator[str]:
    levels = [level.text() for level in assignment["levels"]]
    for part in assignment["slices"] if HOSTNAME_LABEL in levels else ():
        values = dict(zip(levels, part["valuesPerLevel"], strict=False))
        hosts = values.get(HOSTNAME_LABEL, Field(None))
        if hosts["universal"]:
            yield hosts["universal"].text()
        prefix, suffix = (hosts["individual"][end].text() for end in ("prefix", "suffix"))
        yield from (prefix + root.text() + suffix for root in hosts["individual"]["roots"])
