from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import option


class InspectCommand(WithInput, WithOutput):
    """Show which NICs and which profile each job in a manifest would get.

    With --from-cluster, it uses the cluster's resources, and without -f the cluster's jobs too.
    """

    namespace: Annotated[
        str, option("The namespace of manifests that name none.", "-n", "--namespace")
    ] = "default"

    def check(self) -> None:
        if not self.from_cluster:
            super().check()
        if not self.namespace:
            raise typer.BadParameter("--namespace is empty")
