from railwright.cli.shared.command import WithInput, WithOutput


class DoctorCommand(WithInput, WithOutput):
    """Check that each switch is reachable, writable and supported."""
