"""Work of many steps that goes on past a failure, and keeps a list of what is left."""

from collections.abc import Awaitable
from dataclasses import dataclass, field

from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.executor.events import Event
from railwright.executor.planning import Problem


@dataclass
class Account:
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)

    def on_event(self, event: Event) -> None:
        """Something happened on a switch."""

    def on_step(self, step: str) -> None:
        """Something was done in the cluster."""

    async def attempt(self, subject: str, reason: Reason, step: Awaitable[str]) -> bool:
        """`step` says what it did, if anything. Returns whether it did."""
        try:
            done = await step
        except UserError as error:
            self.problems.append(Problem(subject, reason, str(error)))
            return False
        if done:
            self.on_step(done)
        return bool(done)
