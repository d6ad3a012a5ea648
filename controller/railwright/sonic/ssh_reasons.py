"""Extracts why a command failed from its output, which may quote secrets that must be hidden."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from railwright.configdb.patch import Op
from railwright.configdb.secrecy import HIDDEN, without_secrets

_MAY_QUOTE_SECRET = re.compile(r"passw|passkey|secret|community|auth_key|_cak\b", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")""")
_REJECTED_VALUE = re.compile(r'(?:(?<=[Vv]alue )|(?<= - ))"([^"]*)"')
_DUMP = re.compile(r"(?: in|:)? *\[?\{.*", re.DOTALL)


def gcu_reason(output: str, ops: Sequence[Op]) -> str:
    """Returns why `config apply-patch` failed, which it prints before and after its usage."""
    _, found, report = output.partition("Failed to apply patch due to: ")
    if not found:
        return last_line(output, ops)
    report = report.partition("\nUsage: config")[0]
    if report.startswith("Validate json patch:"):
        report = report.rpartition("] failed due to:")[2]
    elif report.startswith("Failed validating patch"):
        report = "the result would not be valid by its YANG models; run `railwright doctor`"
    return _safe(re.sub(r"^Failed to apply patch on .*\n- localhost: ", "", report), ops)


def last_line(output: str, ops: Sequence[Op] = ()) -> str:
    """Returns the last line without secrets. That is where a Python program names its exception."""
    return _safe(output.strip().rpartition("\n")[2], ops) or "it printed nothing"


def _safe(reason: str, ops: Sequence[Op]) -> str:
    reason = without_secrets(reason, ((op.path, op.value) for op in ops))
    reason = _DUMP.sub("", reason)
    if _MAY_QUOTE_SECRET.search(reason):
        reason = _QUOTED.sub(HIDDEN, reason)
    # libyang quotes a rejected value without always naming its field, so hide any but ours.
    ours = {word for op in ops for word in _values(op.value)}
    reason = _REJECTED_VALUE.sub(lambda found: found[0] if found[1] in ours else HIDDEN, reason)
    return " ".join(reason.split())[:400]


def _values(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _values(child)
    elif isinstance(node, str):
        yield node
