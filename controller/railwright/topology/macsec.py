"""A fabric's MACsec key, from its Secret. No message here quotes a value."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from railwright.api.sites import Macsec


@dataclass(frozen=True)
class MacsecKey:
    cak: str = field(repr=False)
    ckn: str
    """The key's name, which crosses the link in the clear."""


def key_from(secret: Mapping[str, Any], macsec: Macsec) -> MacsecKey | str:
    """Returns the key, or the reason why the Secret has no valid key."""
    source = macsec.secret_ref.ref
    try:
        values = {k: base64.b64decode(v) for k, v in (secret.get("data") or {}).items()}
        values |= {k: v.encode() for k, v in (secret.get("stringData") or {}).items()}
    except (AttributeError, TypeError, ValueError):
        return f"{source} is malformed; data holds base64, and stringData quoted text"
    digits = 64 if macsec.cipher.endswith("256") else 32
    found = {}
    for name, lengths in (("cak", (digits,)), ("ckn", (32, 64))):
        hint = f"make one with `openssl rand -hex {lengths[-1] // 2}`"
        if name not in values:
            return f"{source} has no {name}; {hint}"
        text = found[name] = values[name].decode(errors="replace").strip().lower()
        if not re.fullmatch("[0-9a-f]*", text) or len(text) not in lengths:
            wanted = " or ".join(map(str, lengths))
            return f"{name} in {source} must be {wanted} hex digits for {macsec.cipher}; {hint}"
    if found["cak"] in found["ckn"] or found["ckn"] in found["cak"]:
        return f"ckn in {source} gives away cak, and is sent in the clear; make each on its own"
    return MacsecKey(**found)
