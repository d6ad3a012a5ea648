"""What the local control plane raises."""

from railwright.common.errors import UserError


class ClusterError(UserError):
    """It could not be fetched, started or used. The message is written for the user."""
