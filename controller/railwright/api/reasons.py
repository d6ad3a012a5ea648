"""Every reason that a condition, an Event, a history record or a command's report can give.

The values are public: scripts and alerts match on them.
"""

from enum import StrEnum


class Reason(StrEnum):
    # A resource is invalid.
    INVALID = "Invalid"
    ACCOUNT_TAKEN = "AccountTaken"
    AMBIGUOUS_NODE = "AmbiguousNode"
    DUPLICATE_HWSKU = "DuplicateHwsku"
    DUPLICATE_NIC = "DuplicateNic"
    DUPLICATE_PORT = "DuplicatePort"
    FABRIC_INVALID = "FabricInvalid"
    HOST_OFF_LEAF = "HostOffLeaf"
    INVALID_CHASSIS = "InvalidChassis"
    INVALID_ECN = "InvalidEcn"
    INVALID_INTERFACE = "InvalidInterface"
    INVALID_PREFIX = "InvalidPrefix"
    INVALID_VRF = "InvalidVrf"
    LINK_MISMATCH = "LinkMismatch"
    NAMESPACE_TAKEN = "NamespaceTaken"
    NAME_TAKEN = "NameTaken"
    NEEDS_ACL_BACKEND = "NeedsAclBackend"
    NEEDS_DEEP_BUFFER = "NeedsDeepBuffer"
    NOT_A_HOST = "NotAHost"
    NOT_A_LINK = "NotALink"
    NO_ADDRESS = "NoAddress"
    NO_BREAKOUT = "NoBreakout"
    NO_HEADROOM = "NoHeadroom"
    NO_RAIL = "NoRail"
    NO_SITE = "NoSite"
    NO_SPEED = "NoSpeed"
    NO_VRF = "NoVrf"
    ONE_SIDED_LINK = "OneSidedLink"
    OVERLAPPING_SUBNETS = "OverlappingSubnets"
    PLACEHOLDER = "Placeholder"
    PROFILE_NOT_ALLOWED = "ProfileNotAllowed"
    PROFILE_UNUSABLE = "ProfileUnusable"
    SAME_ASN = "SameAsn"
    SAME_ENDPOINT = "SameEndpoint"
    SAME_SWITCH = "SameSwitch"
    SHARED_INTERFACE = "SharedInterface"
    SWITCH_INVALID = "SwitchInvalid"
    SWITCH_IN_SERVICE = "SwitchInService"
    TOO_MANY_VRFS = "TooManyVrfs"
    UNDERLAY_INCOMPLETE = "UnderlayIncomplete"
    UNKNOWN_ACCOUNT = "UnknownAccount"
    UNKNOWN_CLASS = "UnknownClass"
    UNKNOWN_FABRIC = "UnknownFabric"
    UNKNOWN_NIC = "UnknownNic"
    UNKNOWN_NODE = "UnknownNode"
    UNKNOWN_PLATFORM = "UnknownPlatform"
    UNKNOWN_PORT = "UnknownPort"
    UNKNOWN_PROFILE = "UnknownProfile"
    UNKNOWN_TENANT = "UnknownTenant"
    UNPROTECTED = "Unprotected"
    UNREACHABLE = "Unreachable"

    # The state of a resource of any kind.
    VALID = "Valid"
    DELETED = "Deleted"
    DELETING = "Deleting"
    DELETION_HELD = "DeletionHeld"
    IN_USE = "InUse"
    UNREPORTED = "Unreported"
    WAITING = "Waiting"

    # The state of a switch, or of a fabric as the sum of its switches.
    CONVERGED = "Converged"
    AUDITING = "Auditing"
    BASE_HELD = "BaseHeld"
    CANNOT_DRAIN = "CannotDrain"
    CLOSING = "Closing"
    DRAINING = "Draining"
    DRIFTED = "Drifted"
    FENCED = "Fenced"
    INVALID_ENTRIES = "InvalidEntries"
    ISOLATION_BROKEN = "IsolationBroken"
    ISOLATION_OPEN = "IsolationOpen"
    JOBS_RUNNING = "JobsRunning"
    LAST_PATH = "LastPath"
    LOGINS_OPEN = "LoginsOpen"
    UNUSED_VRF = "UnusedVrf"
    MAINTENANCE = "Maintenance"
    MANAGED_BY_OPERATOR = "ManagedByOperator"
    NEEDS_CONSENT = "NeedsConsent"
    NEEDS_RELOAD = "NeedsReload"
    NEEDS_REPAIR = "NeedsRepair"
    NO_DEFAULT_DENY = "NoDefaultDeny"
    NO_LEADER = "NoLeader"
    NO_SWITCHES = "NoSwitches"
    NOT_ENFORCING = "NotEnforcing"
    OBSERVING = "Observing"
    OPENED = "Opened"
    PARTNER_UNAVAILABLE = "PartnerUnavailable"
    PLANNED = "Planned"
    PROFILES_KEPT = "ProfilesKept"
    PROGRAMMING = "Programming"
    PROGRESSING = "Progressing"
    REVOCATION_PAUSED = "RevocationPaused"
    ROLLOUT_PAUSED = "RolloutPaused"
    RULE_BUDGET_EXCEEDED = "RuleBudgetExceeded"
    RULE_REJECTED = "RuleRejected"
    SET_FAILED = "SetFailed"
    SUSPENDED = "Suspended"
    SWITCHES_STALLED = "SwitchesStalled"
    SWITCH_UNREAD = "SwitchUnread"
    UNMANAGED = "Unmanaged"
    UNSUPPORTED = "Unsupported"
    UNSUPPORTED_VERSION = "UnsupportedVersion"

    # Whether a job's pods may start.
    ISOLATED = "Isolated"
    BASE_ROLLOUT = "BaseRollout"
    GATE_TIMEOUT = "GateTimeout"
    GATHERING = "Gathering"
    HANDOVER = "Handover"
    INTENT_REFUSED = "IntentRefused"
    NEIGHBOUR_LINGERS = "NeighbourLingers"
    NO_PORTS = "NoPorts"
    NO_TENANT = "NoTenant"
    NOT_GRANTED = "NotGranted"
    PARTLY_ISOLATED = "PartlyIsolated"
    PERMITS_NOT_REVOKED = "PermitsNotRevoked"
    PORT_CONFLICT = "PortConflict"
    PORT_UNUSABLE = "PortUnusable"
    PREFIX_IN_USE = "PrefixInUse"
    QUARANTINED = "Quarantined"
    READ_DENIED = "ReadDenied"
    RECORDING = "Recording"
    RELEASE_REFUSED = "ReleaseRefused"
    REVOKING = "Revoking"
    SWITCH_DELETED = "SwitchDeleted"
    TENANT_DELETED = "TenantDeleted"
    TENANT_SUSPENDED = "TenantSuspended"
    VRF_MOVE_PAUSED = "VrfMovePaused"

    # The conditions `Tuned`, `Cabled`, `Gated` and `Proved`.
    TUNED = "Tuned"
    MODE_KEPT = "ModeKept"
    NO_PROFILE = "NoProfile"
    NO_SLOTS = "NoSlots"
    OUTRANKED = "Outranked"
    SHARED = "Shared"
    TUNING_DISABLED = "TuningDisabled"
    NO_MISCABLING = "NoMiscabling"
    MISCABLED = "Miscabled"
    NOTHING_HEARD = "NothingHeard"
    ALL_GATED = "AllGated"
    UNGATED = "Ungated"
    UNGATED_PODS = "UngatedPods"
    PROVED = "Proved"
    PARTLY_PROVED = "PartlyProved"

    # Events of the host agent, and the Event that sums up a finished job.
    NICS_AGREE = "NicsAgree"
    NICS_DISAGREE = "NicsDisagree"
    NICS_SET = "NicsSet"
    NICS_UNKNOWN = "NicsUnknown"
    FABRIC_SUMMARY = "FabricSummary"

    # Why a Set was sent, in the history.
    FENCE = "Fence"
    ISOLATION = "Isolation"
    JOBS = "Jobs"
    PORTS_LEFT_DOWN = "PortsLeftDown"
    REPAIR = "Repair"
    RESOURCES = "Resources"
    UNDO = "Undo"
    UNMANAGE = "Unmanage"
    UPGRADE = "Upgrade"

    # What a command refused, left undone or warns of.
    FINALIZER_LEFT = "FinalizerLeft"
    GATE_UNTOUCHED = "GateUntouched"
    INVALID_PLAN = "InvalidPlan"
    KEEP_COMING_BACK = "KeepComingBack"
    LABEL_LEFT = "LabelLeft"
    LEFT_ALONE = "LeftAlone"
    MANAGED_ELSEWHERE = "ManagedElsewhere"
    NO_CREDENTIALS = "NoCredentials"
    NO_LEDGER = "NoLedger"
    NOT_DELETED = "NotDeleted"
    NOT_LABELLED = "NotLabelled"
    NOT_RELEASED = "NotReleased"
    NOT_RESTORED = "NotRestored"
    NOT_UNDONE = "NotUndone"
    NOT_WITHDRAWN = "NotWithdrawn"
    NO_UNDO = "NoUndo"
    OTHER_VERSION = "OtherVersion"
    PARTIAL_LEDGER = "PartialLedger"
    PARTLY_OPEN = "PartlyOpen"
    STAYS_IN_ASIC = "StaysInAsic"
    STILL_LABELLED = "StillLabelled"
    STILL_THERE = "StillThere"
    TAINT_LEFT = "TaintLeft"


TRANSIENT = frozenset(
    {Reason.PROGRESSING, Reason.PROGRAMMING, Reason.RECORDING, Reason.NOTHING_HEARD}
)
"""States that every change passes through. They raise no Event."""
CONVERGING = frozenset({Reason.PROGRESSING, Reason.PROGRAMMING})
"""A switch is being written, or its ASIC has yet to confirm the rules."""
STARTING = CONVERGING | {Reason.GATHERING, Reason.RECORDING, Reason.HANDOVER}
"""What a pod waits for during a normal start."""
UNENFORCED = frozenset({Reason.OBSERVING, Reason.AUDITING, Reason.ISOLATION_OPEN})
"""Isolation is not enforced, so a job may run although its intent is not Ready."""
DRIFT = frozenset({Reason.DRIFTED, Reason.ISOLATION_BROKEN})
"""Someone else changed a switch's configuration."""
TUNING_NOT_REQUESTED = frozenset({Reason.NO_PROFILE, Reason.TUNING_DISABLED})
"""No one asked for tuning, so its absence is not reported as a problem."""
ROUTINE = frozenset(
    {
        Reason.AUDITING,
        Reason.BASE_ROLLOUT,
        Reason.DRAINING,
        Reason.FENCED,
        Reason.HANDOVER,
        Reason.JOBS_RUNNING,
        Reason.MAINTENANCE,
        Reason.MODE_KEPT,
        Reason.NO_SLOTS,
        Reason.OBSERVING,
        Reason.OUTRANKED,
        Reason.PLANNED,
        Reason.REVOKING,
        Reason.SHARED,
        Reason.TENANT_SUSPENDED,
    }
)
"""States that need no action. Their Events are Normal, not Warnings."""
