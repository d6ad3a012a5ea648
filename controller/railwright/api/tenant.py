"""Tenant: who is kept apart from whom."""

from typing import Literal

from pydantic import Field

from railwright.api.base import Column, Label, Model, Name, Resource


class TenantSpec(Model):
    namespaces: list[Label] = Field(max_length=1024)
    """Jobs and intents in these namespaces are the tenant's."""
    profiles: list[Name] = Field(default=[], max_length=64)
    """The TrafficProfiles that it may use. The first is its default."""
    scope: Literal["Tenant", "Job"] = "Tenant"
    """`Job` keeps even the tenant's own jobs apart. A change applies to new jobs only."""


class Tenant(Resource):
    """A party whose ports no other party may reach."""

    plural = "tenants"
    short_name = "rwtenant"
    columns = (Column("Scope", ".spec.scope"), Column("Namespaces", ".spec.namespaces"))

    spec: TenantSpec
