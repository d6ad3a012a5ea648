"""TrafficProfile, and the congestion settings that it shares with a Fabric's classes."""

from typing import Literal

from pydantic import Field

from railwright.api.base import Column, Label, Model, Resource
from railwright.api.constraints import cel
from railwright.api.scalars import Threshold, threshold_bytes

_MIN, _MAX = "string(self.min)", "string(self.max)"
# Comparing a time with a size needs the port's speed, so `ecn_errors` checks that case.
_ORDERED = cel(
    (
        f"isQuantity({_MIN}) != isQuantity({_MAX}) || (isQuantity({_MIN}) ? "
        f"!quantity({_MIN}).isGreaterThan(quantity({_MAX})) : "
        f"duration({_MIN}) <= duration({_MAX}))",
        "min is above max; lower min or raise max",
    )
)


class Ecn(Model):
    min: Threshold
    """Queue depth where marking starts: time at line rate (`20us`) or bytes (`800k`, `1Mi`)."""
    max: Threshold
    """Queue depth from which every packet is marked."""
    mark_percent: int = Field(default=5, ge=1, le=100)
    """Share of packets marked just below `max`."""

    def bytes_at(self, speed_gbps: int) -> tuple[int, int]:
        return threshold_bytes(self.min, speed_gbps), threshold_bytes(self.max, speed_gbps)


class Pfc(Model):
    alpha_log2: int = Field(ge=-8, le=7)
    """A port pauses its sender once it holds 2^alphaLog2 times the free shared buffer."""


class Nic(Model):
    queue_pairs: int = Field(default=1, ge=1, le=128)
    """Queue pairs per connection, as `NCCL_IB_QPS_PER_CONNECTION`."""


class Dcqcn(Model):
    additive_mbps: int | None = Field(default=None, ge=1, le=100_000)
    """A sender's additive rate increase (R_AI). Defaults to a thousandth of the port's speed."""
    notification_microseconds: int = Field(default=50, ge=1, le=100_000)
    """The minimum time between two cuts in a flow's rate."""
    alpha_microseconds: int = Field(default=55, ge=1, le=100_000)
    """The time between two updates of a sender's estimate of congestion."""
    increase_microseconds: int = Field(default=55, ge=1, le=100_000)
    """The time without a notification after which a sender speeds up."""
    increase_bytes: int = Field(default=10_000_000, ge=10_000, le=10**12)
    """The bytes sent without a notification after which a sender speeds up."""
    fast_recovery_steps: int = Field(default=5, ge=0, le=31)
    """How many increases lead back to the old rate, before the additive ones begin."""
    packet_bytes: int = Field(default=4096, ge=256, le=9216)
    """The size of a full packet."""


class Provenance(Model):
    field: str = Field(min_length=1, max_length=63)
    """The field of the spec, such as `ecn` or `nic.queuePairs`."""
    basis: Literal["Published", "Measured", "Chosen"]
    """`Published` by others for this use, `Measured` on your fabric, or `Chosen` by judgement."""
    note: str = Field(min_length=1, max_length=1024)
    """Where it was published, how it was measured, or why it was chosen."""


LoadBalancing = Literal["Hash", "Flowlet", "Packet"]


class TrafficProfileSpec(Model):
    description: str | None = Field(default=None, max_length=256)
    """The jobs that it is for."""
    class_name: Label = Field(alias="class")
    """The Fabric's class that carries the job's traffic."""
    precedence: int = Field(default=0, ge=0, le=1_000_000)
    """Of the jobs on a leaf, the highest precedence sets the tuning, and then the oldest."""
    collective: Literal["AllReduce", "AllGather", "ReduceScatter", "AllToAll"] | None = None
    """The job's dominant collective. It changes no switch's configuration."""
    ecn: Ecn | None = Field(default=None, json_schema_extra=_ORDERED)
    """ECN marking on the job's leaves. Defaults to the class's."""
    pfc: Pfc | None = None
    """The pause threshold on the job's leaves. Defaults to the class's."""
    load_balancing: list[LoadBalancing] = Field(default=["Hash"], min_length=1, max_length=3)
    """Load-balancing modes in order of preference. The intent's status shows the one in use."""
    nic: Nic | None = None
    """NIC settings for the job's pods, unless a pod sets its own."""
    spans_sites: bool = False
    """Sizes NCCL's buffers for the longest round trip between sites, at a cost in GPU memory."""
    incast: int | None = Field(default=None, ge=1, le=16_384)
    """Senders to one port in the ECN check. Defaults to the Fabric's, or an all-to-all's peers."""
    dcqcn: Dcqcn | None = None
    """How NICs react to ECN marks, for the ECN check only. Defaults to the Fabric's."""
    sources: list[Provenance] | None = Field(default=None, max_length=16)
    """Where its figures come from."""


class TrafficProfile(Resource):
    """The traffic class and tuning that a kind of job needs from the fabric."""

    plural = "trafficprofiles"
    short_name = "rwprofile"
    columns = (Column("Class", ".spec.class"), Column("Precedence", ".spec.precedence", "integer"))

    spec: TrafficProfileSpec
