"""How a fabric's counters are collected."""

from pydantic import Field

from railwright.api.base import Model


class Telemetry(Model):
    enabled: bool = True
    """Whether the operator streams the switches' counters. It writes nothing to do so."""
    interval_seconds: int = Field(default=30, ge=1, le=3600)
    """How often each switch sends them."""
    cpu_percent: int = Field(default=20, ge=1, le=50)
    """The share of one core that reading them may use. Above it, the interval is lengthened."""
