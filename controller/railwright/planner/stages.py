"""The names of the stages, in the order in which a plan shows them."""

from railwright.compiler.registry import listed_stages

FENCE, RESTORE, BIND, BALANCE = "fence", "restore", "bind", "balance"
PERMITS, ENFORCE, AUDIT, TUNE = "permits", "enforce", "audit", "tune"
GUARDS, LOGINS, DENY = "guards", "logins", "deny"
ALLOW, DRAIN, UNDRAIN, UNDO = "allow", "drain", "undrain", "undo"
VRFS = "vrfs"
OPEN, UNBIND, UNMANAGE, RELEASE = "open", "unbind", "handback", "release"
REPAIR, POLICY = PREREQUISITES = "repair", "policy"
"""The other stages of the static configuration wait for these."""

STAGED = (*PREREQUISITES, *listed_stages(), DENY, UNDO, UNMANAGE)
"""These roll out in batches. The other stages go to each switch as soon as they can."""
STAGES = (
    *(FENCE, RESTORE, DRAIN, BIND, GUARDS, BALANCE, PERMITS, ALLOW, AUDIT, ENFORCE, OPEN, UNBIND),
    *STAGED,
    *(TUNE, UNDRAIN, RELEASE),
)
