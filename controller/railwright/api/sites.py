"""The links between a fabric's sites."""

from typing import Literal

from pydantic import Field

from railwright.api.base import Model
from railwright.api.secrets import SecretRef

Cipher = Literal["GCM-AES-XPN-256", "GCM-AES-XPN-128", "GCM-AES-256", "GCM-AES-128"]


class Macsec(Model):
    secret_ref: SecretRef
    """A Secret with the key as `cak` and its name as `ckn`, both in plain hex."""
    cipher: Cipher = "GCM-AES-XPN-256"
    """The cipher suite. Without XPN, a 400G link must rekey every few minutes."""
    rekey_seconds: int = Field(default=0, ge=0, le=2**31 - 1)
    """How often session keys are renewed. At 0, only when packet numbers run out."""


class LongHaul(Model):
    macsec: Macsec | None = None
    """Encrypts every link between Switches of different sites."""
