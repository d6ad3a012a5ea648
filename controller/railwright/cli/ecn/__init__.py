from typing import Annotated

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import option


class EcnCommand(WithInput, WithOutput):
    """Estimate each class's and profile's queue depth under incast, and where PFC pauses."""

    profiles: Annotated[
        list[str] | None,
        option("Also try this built-in profile. Repeatable.", "--profile", metavar="NAME"),
    ] = None
    incast: Annotated[
        int | None, option("Try this many senders.", min=1, max=16_384, metavar="N")
    ] = None
