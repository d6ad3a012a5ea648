"""Designs for tests, as the documents that `design` would write."""

from functools import cache

from railwright.design.assembly import switches_of
from railwright.design.boxes import Catalogue
from railwright.design.choice import design
from railwright.design.policy import policy_of
from railwright.design.report import report_of
from railwright.design.request import Request
from railwright.topology.platforms import built_in

RADIX_128 = "Arista-7060X6-64PE-B-O128"
CHASSIS = "Arista-7800R3A-36D2-D36"
DEEP = "NH-5010-F-O64"


@cache
def catalogue():
    return Catalogue(built_in())


def designed(gpus, hwsku=RADIX_128, **options):
    return design(Request(gpus, hwsku, **options), catalogue())


def reported(gpus, **options):
    return report_of(designed(gpus, **options), catalogue())


def documents(chosen):
    return [
        draft.resource
        for solution in chosen.solutions
        for draft in (*policy_of(chosen, solution), *switches_of(chosen.request, solution.plan))
    ]


def switches(chosen):
    return {d["metadata"]["name"]: d["spec"] for d in documents(chosen) if d["kind"] == "Switch"}
