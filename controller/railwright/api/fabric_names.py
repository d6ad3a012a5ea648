"""A Fabric's name as it appears in annotation and taint keys, which allow 63 characters."""

from collections.abc import Iterable, Iterator

from railwright.api.errors import FieldError
from railwright.api.fabric import Fabric
from railwright.api.reasons import Reason


def in_keys(fabric: str) -> str:
    return fabric[:63].rstrip("-.")


def alike_in_keys(fabrics: Iterable[str]) -> dict[str, str]:
    """Maps each name that shortens to the same key as an earlier name to that earlier name."""
    first: dict[str, str] = {}
    earlier = {name: first.setdefault(in_keys(name), name) for name in fabrics}
    return {name: other for name, other in earlier.items() if name != other}


def name_errors(fabric: Fabric, fabrics: Iterable[Fabric]) -> Iterator[FieldError]:
    """Reports a Fabric whose name shortens to the same key as an older Fabric's."""
    oldest_first = sorted(fabrics, key=lambda f: (f.metadata.creation_timestamp, f.name))
    if other := alike_in_keys(f.name for f in oldest_first).get(fabric.name):
        problem = f"it starts like Fabric {other}, so they would share annotations and taints"
        hint = "give it a name that differs in its first 63 characters, less any final - or ."
        yield FieldError(fabric.ref, ("metadata", "name"), problem, hint, Reason.NAME_TAKEN)
