"""The names of the objects that the operator keeps for a Fabric, a Switch or a replica."""

import hashlib

from railwright.api.switch import MOST_PLANES
from railwright.executor.state_store import Document
from railwright.topology.locality import with_digest

_LONGEST_NAME = 253
PLANE_PREFIX, REPLICA_PREFIX = "railwright.plane-", "railwright.replica."
"""The dot keeps these Leases' names apart from every fabric's."""


def lease_name(fabric: str, plane: int | None = None) -> str:
    """Names a fabric's Lease, or that of one of its planes."""
    return _fitted(f"railwright-{fabric}" if plane is None else f"{PLANE_PREFIX}{plane}.{fabric}")


def plane_lease_names(fabric: str) -> dict[int, str]:
    return {plane: lease_name(fabric, plane) for plane in range(MOST_PLANES)}


def replica_lease_name(identity: str) -> str:
    return REPLICA_PREFIX + hashlib.sha256(identity.encode()).hexdigest()[:16]


def secret_name(switch: str, document: Document) -> str:
    return _fitted(f"railwright-{document}-{switch}")


def _fitted(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else with_digest(name, name)
