"""What a change to one switch's base must wait for: consent, jobs, partners and its batch."""

from collections.abc import Collection

from railwright.api.faults import listed
from railwright.configdb.config import natural
from railwright.fabric.chassis import namespace_of
from railwright.fabric.topology import PortId
from railwright.plan import macsec
from railwright.plan.exposure import exposed_ports
from railwright.plan.login_order import stops_accepting
from railwright.plan.model import Refused, Verdict, Waiting
from railwright.plan.outlook import Outlook
from railwright.plan.sections import Section
from railwright.plan.stages import LOGINS, PREREQUISITES, REPAIR


def needs_consent(outlook: Outlook, section: Section) -> bool:
    if section.disruptive or outlook.staging.paused:
        return True
    has_drifted = outlook.has_drifted(section.name)
    if section.name == LOGINS and has_drifted:
        # Like the drops, they come back under any policy. The switch has had such rules before.
        return stops_accepting(section.config, section.edits)
    return bool(section.caution) or (outlook.only_reports_drift and has_drifted)


def left_open(outlook: Outlook) -> list[Section]:
    """The sections without which the switch serves, and that wait only for consent."""
    sections = () if outlook.staging.paused else outlook.compiled.sections
    return [s for s in sections if s.caution and s.name != REPAIR and _lacks_consent(outlook, s)]


def is_left_open(outlook: Outlook) -> bool:
    """Whether its base lacks nothing else."""
    return outlook.compiled.sections == left_open(outlook)


def _lacks_consent(outlook: Outlook, section: Section) -> bool:
    is_approved = outlook.staging.covers(outlook.target.switch, section)
    return needs_consent(outlook, section) and not is_approved


def exposed_by(outlook: Outlook, section: Section) -> set[PortId]:
    if outlook.carries_nothing:
        return set()
    # What bypasses the updater takes no port down, and may upset any.
    interrupts = section.interrupts | ({"CONFIG_DB"} if section.direct else set())
    return exposed_ports(outlook.topology, outlook.target.switch, interrupts)


def _awaited_jobs(outlook: Outlook, section: Section) -> set[str]:
    """A section waits whole, or a job would run on half of it. Once begun, jobs wait for it.

    A port that still has a permit counts as busy, since its owner's next job could start at once.
    Under a standing claim the permit never goes, so there the job waits instead.
    """
    if outlook.staging.interrupts_jobs:
        return set()
    grants, ports = outlook.grants, exposed_by(outlook, section) - outlook.staging.reserved
    return {key for port in ports for key in grants.jobs_at(port)} or {
        f"the last job of {owner}"
        for port in ports
        for owner in grants.mentions.sources[port]
        if all(grants.claims[key].owner != owner for key in grants.claimants[port])
    }


def partner_down(
    outlook: Outlook, section: Section, also_interrupting: Collection[str] = ()
) -> str:
    if not section.disruptive or outlook.carries_nothing:
        return ""
    return outlook.partners(also_interrupting).objection(section)


def _next_sections(outlook: Outlook) -> list[Section]:
    sections = outlook.compiled.sections
    if outlook.compiled.is_unpatchable:
        return [section for section in sections if section.name == REPAIR]
    return [section for section in sections if section.name in PREREQUISITES] or sections


def cleared(outlook: Outlook) -> list[Section]:
    """The sections that lack only their turn. Partners are asked again before every Set."""
    return [
        section
        for section in _next_sections(outlook)
        if section.is_possible
        and not _lacks_consent(outlook, section)
        and not _awaited_jobs(outlook, section)
        and not partner_down(outlook, section)
    ]


def due(outlook: Outlook) -> list[Section]:
    """Those that the open batch may send now."""
    staging = outlook.staging
    if outlook.target.switch not in staging.batch:
        return []
    return [
        section
        for section in macsec.parts(outlook, cleared(outlook), staging.interrupting)
        if not macsec.is_ahead(outlook, section)
        if not section.disruptive
        or (
            staging.batch[outlook.target.switch]
            and (staging.interrupts_jobs or exposed_by(outlook, section) <= staging.reserved)
        )
    ]


def obstacle(outlook: Outlook, section: Section) -> Verdict:
    name = section.name
    if not section.is_possible:
        remedy = "load the output of `railwright render --current` with `config reload`"
        if section.goes_back:
            remedy = "reload the configuration that it had before"
        topology, switch = outlook.topology, outlook.target.switch
        is_card = namespace_of(topology.switches[switch].spec, topology.platform(switch))
        direct = ", or set management.directLoad" if section.loadable and not is_card else ""
        return Refused("NeedsReload", f"{name} needs reload: {section.refusal}; {remedy}{direct}")
    if not outlook.staging.paused and (why := partner_down(outlook, section)):
        return Waiting("PartnerUnavailable", f"the {name} change waits: {why}")
    if _lacks_consent(outlook, section):
        return _without_consent(outlook, section)
    if jobs := listed(sorted(_awaited_jobs(outlook, section))):
        remedy = "or approve it with rollout.interruptJobs"
        return Waiting("JobsRunning", f"the {name} change waits for {jobs} to end; {remedy}")
    if far := listed(
        sorted({end.switch for end in macsec.awaited_ends(outlook, section).values()})
    ):
        why = "MACsec changes at both ends of a link at once"
        return Waiting("PartnerUnavailable", f"the {name} change waits for {far}: {why}")
    if outlook.target.switch in outlook.staging.batch:
        return Waiting("Progressing", f"the {name} stage is under way")
    return Waiting("Progressing", f"the {name} change waits for its batch")


def how_to_consent(outlook: Outlook, option: str = "--allow-disruption") -> str:
    if outlook.operator:
        plan = "read `railwright plan --from-cluster`"
        return f"{plan}, and put its hash in the Fabric's rollout.approve"
    return f"see `railwright plan`, and then `railwright apply {option}`"


def _without_consent(outlook: Outlook, section: Section) -> Verdict:
    remedy = how_to_consent(outlook)
    if outlook.staging.paused:
        return Refused("RolloutPaused", f"the rollout paused at {outlook.staging.paused}; {remedy}")
    if section.caution:
        return Refused(
            "NeedsConsent", f"the {section.name} change would {section.caution}; {remedy}"
        )
    if outlook.has_drifted(section.name):
        return Refused(
            "Drifted", f"someone changed {listed(section.edits, 2)}; to repair it, {remedy}"
        )
    what = listed(sorted(section.interrupts, key=natural))
    effect = f"interrupt {what}" if what else "bypass the updater"
    return Refused("NeedsConsent", f"the {section.name} change would {effect}; {remedy}")
