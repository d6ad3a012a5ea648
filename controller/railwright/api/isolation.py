"""How a fabric keeps owners apart."""

from typing import Literal

from pydantic import Field

from railwright.api.base import Model, Name
from railwright.api.scalars import Prefix


class Isolation(Model):
    protected_prefixes: list[Prefix] = Field(min_length=1, max_length=32)
    """Every host address lies in these, and shared services such as storage lie outside."""
    rails: Literal["Any", "Same"] = "Any"
    """`Same` permits only ports of one rail to reach each other, which needs fewer rules."""
    rule_budget: int | None = Field(default=None, ge=1, le=100_000)
    """ACL rules that Railwright may use on a leaf. Absent, the platform's figure applies."""
    reserve_percent: int = Field(default=10, ge=0, le=90)
    """The part of the budget that no new job may take, because revoking can need more rules."""
    idle_owner: Name | None = None
    """A Tenant that owns every port that no one else claims, so that idle nodes can be tested."""
