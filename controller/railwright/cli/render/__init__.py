from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import ConfigsOut, Current


class RenderCommand(WithInput, WithOutput):
    """Write each switch's whole configuration to a file.

    With --current, it adds to the saved configurations.
    """

    out: ConfigsOut
    current: Current = None
