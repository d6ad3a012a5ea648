from railwright.cli.shared.command import WithInput, WithOutput


class ValidateCommand(WithInput, WithOutput):
    """Check the resources for errors, without contacting a switch."""
