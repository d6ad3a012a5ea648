from typing import Annotated

from railwright.cli.shared.command import Command
from railwright.cli.shared.options import Delays, option


class DemoCommand(Command):
    """Run Kubernetes, simulated switches, the operator and three jobs on this machine."""

    keep: Annotated[bool, option("Leave it all running, with the dashboard.", "--keep")] = False
    delays: Delays = False

    @property
    def runs_until_stopped(self) -> bool:
        return self.keep
