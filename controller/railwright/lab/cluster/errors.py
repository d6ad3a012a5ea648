"""The local control plane's error."""

from railwright.common.errors import UserError


class ClusterError(UserError):
    """The cluster could not be downloaded, started or used."""
