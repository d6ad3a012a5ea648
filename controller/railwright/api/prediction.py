"""The predicted performance of a running job."""

from pydantic import ConfigDict

from railwright.api.base import StatusModel


class PredictionStatus(StatusModel):
    # For the dashboard's OpenAPI description, which includes this model.
    model_config = ConfigDict(use_attribute_docstrings=True)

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
