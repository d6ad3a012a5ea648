"""The names of the stages, in the order in which a plan shows them."""

FENCE, RESTORE, BIND, BALANCE = "fence", "restore", "bind", "balance"
PERMITS, ENFORCE, AUDIT, TUNE = "permits", "enforce", "audit", "tune"
GUARDS, LOGINS, DENY = "guards", "logins", "deny"
ALLOW, DRAIN, UNDRAIN, UNDO = "allow", "drain", "undrain", "undo"
OPEN, UNBIND, UNMANAGE, RELEASE = "open", "unbind", "handback", "release"
REPAIR, POLICY = PREREQUISITES = "repair", "policy"
"""The rest of a base waits for these."""

BASE = (
    *("qos", "counters", "hashing", "ecmp", "trimming", "dialects"),
    *("macsec", "underlay", "overlays", LOGINS, DENY),
)
STAGED = (*PREREQUISITES, *BASE, UNDO, UNMANAGE)
"""These go across the fabric in batches. The others go to each switch as soon as they can."""
STAGES = (
    *(FENCE, RESTORE, DRAIN, BIND, GUARDS, BALANCE, PERMITS, ALLOW, AUDIT, ENFORCE, OPEN, UNBIND),
    *STAGED,
    *(TUNE, UNDRAIN, RELEASE),
)
