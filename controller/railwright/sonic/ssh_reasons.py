"""Why a command failed, from output that may quote a patch or the configuration."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from railwright.configdb.patch import Op

_SECRET = re.compile(r"passw|passkey|secret|community|auth_key|_cak\b", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")""")
_REJECTED_VALUE = re.compile(r'(?:(?<=[Vv]alue )|(?<= - ))"([^"]*)"')
_DUMP = re.compile(r"(?: in|:)? *\[?\{.*", re.DOTALL)
_HIDDEN = "(hidden)"


def updater_reason(output: str, ops: Sequence[Op]) -> str:
    """`config apply-patch` reports twice: before its usage line, and after."""
    _, found, report = output.partition("Failed to apply patch due to: ")
    if not found:
        return last_words(output, ops)
    report = report.partition("\nUsage: config")[0]
    if report.startswith("Validate json patch:"):
        report = report.rpartition("] failed due to:")[2]
    elif report.startswith("Failed validating patch"):
        report = "the result would not be valid by its YANG models; run `railwright doctor`"
    return _safe(re.sub(r"^Failed to apply patch on .*\n- localhost: ", "", report), ops)


def last_words(output: str, ops: Sequence[Op] = ()) -> str:
    """The last line, which is where a Python program names its exception."""
    return _safe(output.strip().rpartition("\n")[2], ops) or "it printed nothing"


def _safe(reason: str, ops: Sequence[Op]) -> str:
    words = [word for op in ops for word in _words(op.path, op.value)]
    for secret in sorted((word for word, is_secret in words if is_secret), key=len, reverse=True):
        for form in (repr(secret)[1:-1], secret):
            reason = reason.replace(form, _HIDDEN)
    reason = _DUMP.sub("", reason)
    if _SECRET.search(reason):
        reason = re.sub(r"(?<=SNMP_COMMUNITY\|)[^\s:]+", _HIDDEN, _QUOTED.sub(_HIDDEN, reason))
    # libyang quotes a value that it rejects without always saying whose it is.
    ours = {word for word, _ in words}
    reason = _REJECTED_VALUE.sub(lambda found: found[0] if found[1] in ours else _HIDDEN, reason)
    return " ".join(reason.split())[:400]


def _words(path: tuple[str, ...], node: Any) -> Iterator[tuple[str, bool]]:
    """Each value, and whether it is a secret."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _words((*path, name), child)
    elif isinstance(node, list):
        for item in node:
            yield from _words(path, item)
    elif isinstance(node, str) and node:
        yield node, bool(_SECRET.search(path[-1]))
