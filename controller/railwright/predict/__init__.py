"""A flow-level model of how fast a job's collectives should run. Start at `predictor.py`."""

from railwright.predict.collectives import PAYLOAD_SHARE, Collective, bus_bandwidth, bus_factor
from railwright.predict.predictor import NoCollective, Predictor
from railwright.predict.results import Advice, Assumptions, Bottleneck, Outage, Prediction, Trial
from railwright.predict.scale_up import with_declared_scale_up

__all__ = [
    "PAYLOAD_SHARE",
    "Advice",
    "Assumptions",
    "Bottleneck",
    "Collective",
    "NoCollective",
    "Outage",
    "Prediction",
    "Predictor",
    "Trial",
    "bus_bandwidth",
    "bus_factor",
    "with_declared_scale_up",
]
