from railwright.cli.shared.command import Group, WithInput, WithOutput


class ExportCablingCommand(WithInput, WithOutput, subcommand="cabling"):
    """Print the cabling sheet as CSV, with a row for each cable."""


EXPORT = Group("export", "Convert resources to other formats.", ExportCablingCommand)
