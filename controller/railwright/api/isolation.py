"""How a fabric keeps owners apart."""

from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from railwright.api.base import Model, Name, cel, invalid, require_unique
from railwright.api.scalars import Prefix

ROCE_PORT = 4791


class Traffic(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            (
                f"self.protocol != 'UDP' || (has(self.port) && self.port != {ROCE_PORT})",
                f"UDP needs a port other than {ROCE_PORT}, or RoCE would pass between tenants",
            ),
            ("self.protocol != 'ICMP' || !has(self.port)", "ICMP has no port"),
        )
    )

    protocol: Literal["ICMP", "TCP", "UDP"]
    """ICMP covers ICMPv6."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The destination port. UDP needs one. TCP's replies pass too, and UDP's do not."""

    def __str__(self) -> str:
        return f"{self.protocol} port {self.port}" if self.port else self.protocol

    @model_validator(mode="after")
    def _is_not_roce(self) -> "Traffic":
        if self.protocol == "UDP" and self.port in (None, ROCE_PORT):
            problem = f"{self} would let RoCE pass between tenants"
            raise invalid(problem, f"give a port other than {ROCE_PORT}", "port")
        if self.protocol == "ICMP" and self.port:
            raise invalid("ICMP has no port", "remove it", "port")
        return self


class Isolation(Model):
    protected_prefixes: list[Prefix] = Field(min_length=1, max_length=32)
    """Every host address lies in these, and shared services such as storage lie outside."""
    rails: Literal["Any", "Same"] = "Any"
    """`Same` permits only ports of one rail to reach each other."""
    rule_budget: int | None = Field(default=None, ge=1, le=100_000)
    """ACL rules that Railwright may use on a leaf. Absent, the platform's figure applies."""
    reserve_percent: int = Field(default=10, ge=0, le=90)
    """The part of the budget that no new job may take, because revoking can need more rules."""
    idle_owner: Name | None = None
    """A Tenant that owns every port that no one else claims, so that idle nodes can be tested."""
    allow: list[Traffic] | None = Field(default=None, max_length=16)
    """What may pass between any two hosts. A leaf that was installed without it needs a reload."""
    clear_neighbours: bool = False
    """Log in over SSH to clear a neighbour entry that outlasts its address in a tenant's prefix."""

    @model_validator(mode="after")
    def _distinct_traffic(self) -> "Isolation":
        require_unique(map(str, self.allow or ()), "traffic", lambda index: ("allow", index))
        return self
