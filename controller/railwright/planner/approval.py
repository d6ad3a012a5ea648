"""The risks that a person has accepted, by a command's flags or by a plan hash in the Fabric."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from railwright.api.revocation import RevocationPolicy
from railwright.api.rollout import RolloutPolicy


class Risk(Enum):
    DISRUPTION = auto()
    """Changing static configuration in a way that may interrupt or block traffic."""
    INTERRUPT_JOBS = auto()
    """Disrupting ports that running jobs use. Otherwise the change waits for the jobs to end."""
    REPAIR = auto()
    """Only the repair stage of `DISRUPTION`."""
    PRUNE = auto()
    """Removing what the input does not declare."""
    TAKE_OVER = auto()
    """Writing to switches that an operator or another Fabric manages."""
    LEDGERS_LOST = auto()
    """Unmanaging a switch although part of its original configuration is unknown."""
    REVOCATION = auto()
    """Taking ports, addresses or services from running jobs."""


@dataclass(frozen=True)
class Approval:
    risks: frozenset[Risk] = frozenset()
    plan_hash: str | None = None
    """The one plan for which the risks are accepted. None accepts them for any plan."""

    @classmethod
    def from_flags(
        cls,
        *,
        prune: bool = False,
        disruption: bool = False,
        repair: bool = False,
        take_over: bool = False,
        ledgers_lost: bool = False,
    ) -> "Approval":
        flags = {
            Risk.PRUNE: prune,
            Risk.DISRUPTION: disruption,
            Risk.INTERRUPT_JOBS: disruption,
            Risk.REPAIR: repair,
            Risk.TAKE_OVER: take_over,
            Risk.LEDGERS_LOST: ledgers_lost,
        }
        return cls(frozenset(risk for risk, is_given in flags.items() if is_given))

    @classmethod
    def from_rollout(cls, policy: RolloutPolicy) -> "Approval":
        jobs = [Risk.INTERRUPT_JOBS] if policy.interrupt_jobs else []
        return cls(frozenset([Risk.DISRUPTION, *jobs]), policy.approve)

    @classmethod
    def from_revocation(cls, policy: RevocationPolicy) -> "Approval":
        return cls(frozenset([Risk.REVOCATION]), policy.approve)

    def accepts(self, risk: Risk, plan_hash: str | None = None) -> bool:
        """Whether the risk is accepted for that plan, or with no hash, for any plan."""
        return risk in self.risks and self.plan_hash in (None, plan_hash)

    def missing(self, risks: Iterable[Risk], plan_hash: str | None = None) -> list[Risk]:
        """Returns those of a plan's risks that are not accepted."""
        return [risk for risk in risks if not self.accepts(risk, plan_hash)]

    def without(self, risk: Risk) -> "Approval":
        return replace(self, risks=self.risks - {risk})
