"""How a fabric keeps owners apart."""

from ipaddress import ip_network
from itertools import combinations
from typing import Literal

from pydantic import Field, model_validator

from railwright.api.base import Label, Model, Name
from railwright.api.constraints import invalid, model_rules, named_list, require_unique
from railwright.api.scalars import Prefix

ROCE_PORT = 4791


class Traffic(Model):
    model_config = model_rules(
        (
            f"self.protocol != 'UDP' || (has(self.port) && self.port != {ROCE_PORT})",
            f"UDP needs a port other than {ROCE_PORT}, or RoCE would pass between tenants",
        ),
        ("self.protocol != 'ICMP' || !has(self.port)", "ICMP has no port"),
    )

    protocol: Literal["ICMP", "TCP", "UDP"]
    """ICMP covers ICMPv6."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The destination port, required for UDP. TCP replies also pass, and UDP replies do not."""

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


class Service(Model):
    name: Label
    """The service's name in messages."""
    prefixes: list[Prefix] = Field(min_length=1, max_length=16)
    """Its addresses, which lie outside the protected prefixes."""
    tenants: list[Name] | None = Field(default=None, max_length=256)
    """The Tenants that may reach it. Defaults to all of them."""

    @property
    def audience(self) -> frozenset[str] | None:
        return None if self.tenants is None else frozenset(self.tenants)


_NO_VRFS = "!has(self.backend) || self.backend != 'Vrf'"
_VRF_JOINS_RAILS = "a VRF joins all of a tenant's rails", "set rails to Any, or backend to Acl"
_VRF_ALLOWS_NOTHING = "no traffic passes between VRFs", "remove allow, or set backend to Acl"


class Isolation(Model):
    model_config = model_rules(
        (f"{_NO_VRFS} || !has(self.rails) || self.rails == 'Any'", "; ".join(_VRF_JOINS_RAILS)),
        (
            f"{_NO_VRFS} || !has(self.allow) || size(self.allow) == 0",
            "; ".join(_VRF_ALLOWS_NOTHING),
        ),
    )

    backend: Literal["Acl", "Vrf"] = "Acl"
    """`Acl` lists each owner's addresses in rules. `Vrf` moves its ports into its tenant's VRF."""
    protected_prefixes: list[Prefix] = Field(min_length=1, max_length=32)
    """Prefixes that contain every host address. Services such as storage lie outside them."""
    services: list[Service] = named_list(max_length=32)
    """What hosts may reach outside their owner, such as storage. All else is dropped."""
    rails: Literal["Any", "Same"] = "Any"
    """`Same` lets a port reach only ports of the same rail."""
    rule_budget: int | None = Field(default=None, ge=1, le=100_000)
    """The ACL rules that Railwright may use on a leaf. Defaults to the Platform's."""
    reserve_percent: int = Field(default=10, ge=0, le=90)
    """The share of the budget that new jobs may not use, as revoking can need extra rules."""
    idle_owner: Name | None = None
    """A Tenant that owns every unclaimed port, so that idle nodes can be tested."""
    allow: list[Traffic] | None = Field(default=None, max_length=16)
    """Traffic that may pass between any two hosts, whoever owns them."""
    clear_neighbours: bool = False
    """Logs in over SSH to clear a stale ARP/ND entry of a removed tenant-prefix address."""

    @model_validator(mode="after")
    def _fits_the_backend(self) -> "Isolation":
        if self.backend == "Vrf" and self.rails == "Same":
            raise invalid(*_VRF_JOINS_RAILS, "rails")
        if self.backend == "Vrf" and self.allow:
            raise invalid(*_VRF_ALLOWS_NOTHING, "allow")
        return self

    @model_validator(mode="after")
    def _distinct_entries(self) -> "Isolation":
        require_unique(map(str, self.allow or ()), "traffic", "allow")
        require_unique((s.name for s in self.services), "service", "services", "name")
        places = [
            (service, ip_network(prefix), ("services", index, "prefixes", position))
            for index, service in enumerate(self.services)
            for position, prefix in enumerate(service.prefixes)
        ]
        for protected in map(ip_network, self.protected_prefixes):
            for _, prefix, at in places:
                if prefix.overlaps(protected):
                    problem = f"{prefix} overlaps the protected prefix {protected}, where hosts are"
                    raise invalid(problem, "narrow one of the two", *at)
        for (other, theirs, _), (service, prefix, at) in combinations(places, 2):
            if service.audience != other.audience and prefix.overlaps(theirs):
                problem = f"{prefix} overlaps {theirs} of {other.name}, which has other tenants"
                raise invalid(problem, "give each address to one service", *at)
        return self
