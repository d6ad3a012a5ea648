"""An assumption about SONiC, and the result of testing it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from railwright.lab.conformance.bench import Bench

Test = Callable[[Bench], Awaitable[None]]
"""Returns if the assumption held, and raises Untrue or Skip otherwise."""


@dataclass(frozen=True)
class Assumption:
    claim: str
    dependents: str
    """The parts of Railwright that rely on the assumption."""
    test: Test
    needs: "Assumption | None" = None
    """A prerequisite. If it is false this test is skipped, as its failure would add nothing."""

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", "-")


class Result(NamedTuple):
    assumption: Assumption
    verdict: Literal["held", "false", "skipped"]
    detail: str = ""
    """What was seen, or why it was skipped."""


def assumes(
    claim: str, *, dependents: str, needs: Assumption | None = None
) -> Callable[[Test], Assumption]:
    return lambda test: Assumption(claim, dependents, test, needs)
