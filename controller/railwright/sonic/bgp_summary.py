"""Parses FRR's `show bgp summary json`, for one VRF or for all."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from railwright.sonic.switch import SwitchError


def sessions_in(summary: str | bytes) -> dict[str, bool]:
    """Returns whether each peer is Established, in every VRF that has it."""
    try:
        states = [*_states(from_json(summary))]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise SwitchError("its BGP summary is not readable as FRR's JSON") from None
    down = {peer for peer, state in states if state != "Established"}
    return {peer: peer not in down for peer, _ in states}


def _states(node: Any) -> Iterator[tuple[str, str]]:
    for name, child in node.items():
        if name == "peers":
            yield from ((peer, fields["state"]) for peer, fields in (child or {}).items())
        elif isinstance(child, dict):
            yield from _states(child)
