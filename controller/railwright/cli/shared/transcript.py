"""Records what a command changes, and prints it as it happens or as one JSON document."""

from collections.abc import Awaitable
from dataclasses import dataclass, field

from railwright.api.reasons import Reason
from railwright.cli.shared.diffs import change_json, sent_lines
from railwright.cli.shared.output import out, print_json, say, warn
from railwright.cli.shared.plan_output import outcome_json, report
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.executor.events import BatchEnded, BatchStarted, Event, Sent
from railwright.executor.planning import Problem


@dataclass
class Transcript:
    as_json: bool
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    sent: list[Sent] = field(default_factory=list)
    rollouts: dict[str, None] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)

    def on_event(self, event: Event) -> None:
        if isinstance(event, Sent):
            self.sent.append(event)
        elif isinstance(event, BatchStarted):
            self.rollouts[event.rollout] = None
        if not self.as_json:
            _narrate(event)

    def on_step(self, step: str) -> None:
        self.steps.append(step)
        if not self.as_json:
            say(step)

    async def attempt(self, subject: str, reason: Reason, step: Awaitable[str]) -> bool:
        """Runs a step, recording its message or its error. Returns whether it changed anything."""
        try:
            done = await step
        except UserError as error:
            self.problems.append(Problem(subject, reason, str(error)))
            return False
        if done:
            self.on_step(done)
        return bool(done)

    def end(self, success: str, failure: str = "") -> bool:
        if self.as_json:
            sets = [
                change_json(s.change)
                | {"stage": s.change.stage, "seconds": s.seconds, "error": s.error}
                for s in self.sent
            ]
            done = {"sets": sets, "rollouts": [*self.rollouts], "steps": self.steps}
            print_json(done | outcome_json(self.problems, self.notes))
        elif not self.problems:
            say(success, "green")
        if not (succeeded := report(self.problems, self.notes)) and failure:
            warn(failure, "bold red")
        return succeeded


def _narrate(event: Event) -> None:
    if isinstance(event, Sent):
        out.print(*sent_lines(event), sep="\n")
    elif isinstance(event, BatchStarted):
        say(f"Rollout {event.rollout}: a batch of {listed(event.batch)}", "bold cyan")
    elif isinstance(event, BatchEnded) and event.unseen and not event.failure:
        say(f"  Nothing was seen to fail, but BGP is unseen from {listed(event.unseen)}.", "yellow")
    elif isinstance(event, BatchEnded) and not event.failure:
        say("  Its links and BGP sessions are up.", "green")
