"""Parses FRR's `show bgp summary json`, for one VRF or for all."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from railwright.sonic.switch import SwitchError


def sessions_in(summary: str | bytes) -> dict[str, bool]:
    """Returns whether each peer is Established: in the default VRF, or else in all that have it.

    VRF-lite reuses a link's addresses, and a tenant's session is down until both ends have it.
    """
    try:
        document = from_json(summary)
        states, default = [*_states(document)], [*_states(document.get("default", {}))]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise SwitchError("its BGP summary is not readable as FRR's JSON") from None
    return _established(states) | _established(default)


def _established(states: list[tuple[str, str]]) -> dict[str, bool]:
    down = {peer for peer, state in states if state != "Established"}
    return {peer: peer not in down for peer, _ in states}


def _states(node: Any) -> Iterator[tuple[str, str]]:
    for name, child in node.items():
        if name == "peers":
            yield from ((peer, fields["state"]) for peer, fields in (child or {}).items())
        elif isinstance(child, dict):
            yield from _states(child)
