"""The names of the objects that the operator keeps for a Fabric or a Switch."""

from railwright.executor.state_store import Document
from railwright.topology.locality import with_digest

_LONGEST_NAME = 253


def lease_name(fabric: str) -> str:
    return _fitted(f"railwright-{fabric}")


def secret_name(switch: str, document: Document) -> str:
    return _fitted(f"railwright-{document}-{switch}")


def _fitted(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else with_digest(name, name)
