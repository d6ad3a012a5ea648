"""Fields that an update may not omit, because their defaults would remove a safeguard.

The API server fills in defaults before it validates. So these fields have no default in the CRDs,
and get theirs when Railwright reads them.
"""

import json
from typing import Any

from railwright.api.constraints import cel

_GUARDED = {
    "Fabric": {
        "mode": "stop all writes, and leave ended jobs' permits in force",
        "isolation.backend": "take the ports out of their tenants' VRFs",
        "isolation.rails": "let the rails reach each other",
        "isolation.services.tenants": "open the service to every tenant",
        "workloads.resources": "let pods that request those start ungated",
        "workloads.rdmaResources": "let pods that request those start ungated",
        "workloads.deviceClasses": "let pods that claim those start ungated",
        "workloads.rdmaDeviceClasses": "let pods that claim those start ungated",
    },
    "Tenant": {"scope": "let the tenant's jobs reach each other"},
}


def refuse_omissions(kind: str, spec: dict[str, Any]) -> None:
    """Adds CEL rules that reject such an update to the schema of a kind's spec."""
    for path, effect in _GUARDED.get(kind, {}).items():
        *parents, name = path.split(".")
        parent = spec
        for step in parents:
            parent = parent["properties"][step]
            parent = parent.get("items", parent)
        parent.get("default", {}).pop(name, None)
        rule, hint = f"has(self.{name}) || !has(oldSelf.{name})", "give the entry a new name"
        if "default" in parent["properties"][name]:
            default = json.dumps(parent["properties"][name].pop("default"))
            rule, hint = f"{rule} || oldSelf.{name} == {default}", f"write {name}: {default}"
        message = f"leaving {name} out would {effect}; put it back, or if that is meant, {hint}"
        for keyword, rules in cel((rule, message)).items():
            parent[keyword] = [*parent.get(keyword, ()), *rules]
