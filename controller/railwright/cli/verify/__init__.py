from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import Current


class VerifyCommand(WithInput, WithOutput):
    """Prove that the switches are isolated and lossless, or show a counterexample."""

    current: Current = None
