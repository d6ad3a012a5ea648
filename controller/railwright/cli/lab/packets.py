"""`lab packets`: runs the isolation demonstration with real packets."""

import logging

from railwright.cli.lab import PacketsCommand
from railwright.cli.shared.output import say
from railwright.cli.shared.running import log_to_stderr
from railwright.cli.shared.source import Source
from railwright.cli.shared.terminal import Terminal
from railwright.lab.demos.packets import run_packets
from railwright.lab.demos.two_tenants import EXAMPLE
from railwright.lab.packets.trials import Trial
from railwright.lab.scratch import scratch_for_everything

_MOST_DETAILS = 5


class _Terminal(Terminal):
    def trial(self, trial: Trial) -> None:
        if not trial.failures:
            say(f"  ok      {trial.summary}", "green")
            return
        say(f"  FAILED  {trial.summary}", "bold red")
        details = [line for line in dict.fromkeys(trial.failures) if line != trial.summary]
        for line in details[:_MOST_DETAILS]:
            say(f"            {line}", "red")
        if len(details) > _MOST_DETAILS:
            say(f"            and {len(details) - _MOST_DETAILS:,} more", "red")


async def run(command: PacketsCommand) -> bool:
    log_to_stderr(logging.ERROR)
    inputs = await Source(command.files or [EXAMPLE / "fabric"]).load()
    with scratch_for_everything():
        return await run_packets(_Terminal(), inputs)
