"""Which writes of a Switch's status may wait."""

from types import SimpleNamespace

import pytest

from railwright.operator.reconcilers.switches import _is_routine
from railwright.planner.model import Ready, Refused, Waiting

CONVERGED, HEARD = Ready("Converged", ""), Ready("NoMiscabling", "4 confirmed")


def shown(reason="Converged", status="True", generation=1):
    ready = {"type": "Ready", "status": status, "reason": reason, "observedGeneration": 1}
    conditions = [ready, {"type": "Cabled", "message": HEARD.message}]
    return SimpleNamespace(
        metadata=SimpleNamespace(generation=generation),
        status={"rules": "2/1000", "phase": "Active", "conditions": conditions},
    )


@pytest.mark.parametrize(
    ("stored", "condition", "fields", "cabled", "may_wait"),
    [
        (shown(), CONVERGED, {"rules": "3/1000"}, HEARD, True),
        (shown(), Waiting("Programming", ""), {}, HEARD, True),
        (shown(), CONVERGED, {}, HEARD, False),
        (shown(), Refused("IsolationBroken", ""), {"rules": "1/1000"}, HEARD, False),
        (shown(), Waiting("SwitchUnread", ""), {}, HEARD, False),
        (shown(), CONVERGED, {"rules": "3/1000"}, Refused("Miscabled", ""), False),
        (shown(), CONVERGED, {"rules": "3/1000", "version": "202605.1"}, HEARD, False),
        (shown(generation=2), Waiting("Progressing", ""), {}, HEARD, False),
        (shown("Programming", "False"), CONVERGED, {"rules": "3/1000"}, HEARD, False),
    ],
)
def test_only_what_every_job_changes_may_wait(stored, condition, fields, cabled, may_wait):
    assert _is_routine(stored, condition, fields, cabled) is may_wait
