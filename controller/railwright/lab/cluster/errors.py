"""What the local control plane raises."""


class ClusterError(Exception):
    """It could not be fetched, started or used. The message is written for the user."""
