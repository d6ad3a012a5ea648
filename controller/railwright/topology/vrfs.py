"""Which tenants' VRFs a fabric can use, and what is wrong with the others."""

from collections.abc import Iterable
from typing import NamedTuple

from railwright.api.errors import FieldError
from railwright.api.fabric import Fabric
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant, TenantFabric
from railwright.topology.owners import owner_for


class TenantVrf(NamedTuple):
    name: str
    vlan: int | None
    """The tag of its sub-interfaces between switches. A Managed underlay always has one."""


class VrfCheck:
    """A tenant whose VRF is invalid gets none, and no other tenant is affected."""

    def __init__(self, fabric: Fabric, tenants: Iterable[Tenant]) -> None:
        self.errors: list[FieldError] = []
        self.sound: dict[str, TenantVrf] = {}
        """The valid VRFs, by owner. There are none unless the back end is `Vrf`."""
        self._fabric = fabric
        self._taken: dict[str | int | None, str] = {}
        """The tenant that has each VRF name and each VLAN ID."""
        if fabric.spec.isolation.backend != "Vrf":
            return
        # Check Ready tenants first, so that a clash is reported on the one just edited.
        for tenant in sorted(tenants, key=lambda tenant: not tenant.is_ready):
            for index, own in enumerate(tenant.spec.fabrics):
                if own.name != fabric.name or not own.vrf:
                    continue
                if found := self._problem(own):
                    field, problem, hint = found
                    path = ("spec", "fabrics", index, field)
                    error = FieldError(tenant.ref, path, problem, hint, Reason.INVALID_VRF)
                    self.errors.append(error)
                elif tenant.spec.scope == "Tenant":
                    self.sound[owner_for(tenant.name)] = TenantVrf(own.vrf, own.vlan)
                    self._taken |= dict.fromkeys((own.vrf, own.vlan), tenant.name)

    def _problem(self, own: TenantFabric) -> tuple[str, str, str] | None:
        """Returns the field at fault, its problem and a hint, or None if all is valid."""
        if other := self._taken.get(own.vrf):
            return "vrf", f"{own.vrf} is the VRF of Tenant {other}", "give each tenant its own"
        if self._fabric.spec.underlay != "Managed":
            return None
        if own.vlan is None:
            hint = f"add the VLAN ID that is to carry {own.vrf} between the switches"
            return "vlan", "is missing, and the underlay is Managed", hint
        if other := self._taken.get(own.vlan):
            return "vlan", f"{own.vlan} is the VLAN of Tenant {other}", "give each tenant its own"
        return None
