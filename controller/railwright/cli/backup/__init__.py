from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import ConfigsOut


class BackupCommand(WithInput, WithOutput):
    """Save each switch's configuration, in a folder that --current can read."""

    out: ConfigsOut
