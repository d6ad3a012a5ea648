"""The predicted performance of a running job."""

from pydantic import Field

from railwright.api.base import StatusModel


class PredictionStatus(StatusModel):
    # The dashboard's OpenAPI description includes this model, and would not see docstrings.
    share: str = Field(
        default="",
        description="The expected share of the ideal bus bandwidth, such as `82%`. "
        "It is a model's estimate.",
    )
    collective: str = Field(
        default="",
        description="The collective that was modelled: the profile's, or else `AllReduce`.",
    )
    bus_bandwidth: str = Field(
        default="",
        description="The expected bus bandwidth as nccl-tests defines it, such as `310 GB/s`.",
    )
    bottleneck: str = Field(default="", description="The expected bottleneck.")
    advice: str = Field(default="", description="The change that would help most.")
