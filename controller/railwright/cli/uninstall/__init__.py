from typing import Annotated

from railwright.cli.shared.command import WithCluster, WithOutput, WithState
from railwright.cli.shared.options import AllowDisruption, DryRun, LedgersLost, Yes, option


class UninstallCommand(WithState, WithCluster, WithOutput):
    """Restore every switch, release every pod and delete the resources.

    Run it before `helm uninstall`.
    """

    dry_run: DryRun = False
    yes: Yes = False
    keep_base: Annotated[
        bool, option("Keep the static configuration, such as QoS and routing.", "--keep-base")
    ] = False
    allow_disruption: AllowDisruption = False
    ledgers_lost: LedgersLost = False
