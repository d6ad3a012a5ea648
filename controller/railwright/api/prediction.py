"""The predicted performance of a running job."""

from railwright.api.base import StatusModel


class PredictionStatus(StatusModel):
    share: str = ""
    """The expected share of the ideal bus bandwidth, such as `82%`. It is a model's estimate."""
    collective: str = ""
    """The collective that was modelled: the profile's, or else `AllReduce`."""
    bus_bandwidth: str = ""
    """The expected bus bandwidth as nccl-tests defines it, such as `310 GB/s`."""
    bottleneck: str = ""
    """The expected bottleneck."""
    advice: str = ""
    """The change that would help most."""
