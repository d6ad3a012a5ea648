"""What one switch needs next, in the order that keeps jobs safe and starts them soonest."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from railwright.compiler import drain, markers
from railwright.compiler.tables import DEFINITIONS, TABLES
from railwright.configdb.config import Config, Edits, Key, edited, entries, merged, missing
from railwright.configdb.limits import is_up
from railwright.plan import clearance, stages
from railwright.plan.bindings import binding_sets, is_binding
from railwright.plan.model import Change
from railwright.plan.outlook import Outlook
from railwright.plan.portions import portion
from railwright.plan.rules import removing
from railwright.plan.sections import Section


def changes(outlook: Outlook) -> Iterator[Change]:
    """What could be sent next, most urgent first. Only one is: the rest is planned afresh."""
    view = outlook.view
    if outlook.compiled.is_unpatchable:
        yield from _base(outlook, disruptive=False)  # Only its repair can be due.
        return
    if view.token is not None:
        yield from _change(outlook, stages.BIND, outlook.compiled.missing_tables)
    if outlook.opening is not None:
        yield from _opening(outlook)
        return
    work = (
        _handing_back if outlook.handing_back else _draining if outlook.in_maintenance else _serving
    )
    marker = missing(view.config, {markers.OPERATOR: markers.INERT if outlook.operator else None})
    marker |= _naming(outlook, work)
    if view.token is not None and not marker:
        yield from work(outlook)
    elif _needs_token(outlook, work):
        yield _fence(outlook, marker)


def _naming(outlook: Outlook, work: Callable[[Outlook], Iterator[Change]]) -> Edits:
    config, switch = outlook.view.config, outlook.target.switch
    edits = markers.naming(config, markers.SwitchName(outlook.topology.fabric.name, switch))
    if not edits or outlook.handing_back:
        return {}
    # A switch that was only rendered, and needs nothing else, is not written to for its Fabric.
    is_same = all(name.switch == switch for name in markers.names(config))
    can_wait = is_same and not outlook.operator and markers.is_unused(config)
    return {} if can_wait and not any(work(outlook)) else edits


def _fence(outlook: Outlook, marker: Edits) -> Change:
    view = outlook.view
    edits = outlook.compiled.missing_tables | view.rotation() | marker
    return Change(outlook.target, stages.FENCE, view.config, edits, None)


def pending_stages(outlook: Outlook) -> set[str]:
    sections = (section.name for section in outlook.compiled.sections)
    return {*sections, *(change.stage for change in changes(outlook))}


def _needs_token(outlook: Outlook, work: Callable[[Outlook], Iterator[Change]]) -> bool:
    view = outlook.view
    if outlook.handing_back:
        return any(work(outlook)) or bool(outlook.compiled.sections)
    if outlook.in_maintenance:
        # Others may be waiting to know that no late Set will bring a permit or an address back.
        recorded = outlook.grants.mentions.recorded_on[outlook.target.switch]
        is_awaited = view.inherited and bool(recorded or not outlook.operator)
        return any(work(outlook)) or view.may_permit or is_awaited or bool(view.addresses.prefixes)
    return True


def _serving(outlook: Outlook) -> Iterator[Change]:
    view, compiled = outlook.view, outlook.compiled
    yield from _repairing(outlook)
    yield from _restoring(outlook)
    yield from _change(outlook, stages.BALANCE, outlook.balancing)
    yield from _permits(outlook)
    yield from _enforcing(outlook)
    if view.is_catching_up:
        return  # A slow Set now would hold up the read that releases a job.
    yield from _base(outlook, disruptive=False)
    yield from _change(outlook, stages.TUNE, outlook.tuning)
    yield from _base(outlook, disruptive=True)
    if clearance.is_left_open(outlook) and not compiled.base.problem:
        yield from _undraining(outlook)


def _draining(outlook: Outlook) -> Iterator[Change]:
    """Until its last job has ended, a leaf is kept isolated like any other."""
    view = outlook.view
    is_guarding = view.may_permit and view.enforced
    if is_guarding:
        yield from _repairing(outlook)
    yield from _restoring(outlook)
    if view.may_permit:
        yield from _permits(outlook)
    if is_guarding:
        yield from _enforcing(outlook)
    can_drain = outlook.is_drained_by_routing and outlook.mode != "Audit"
    edits = drain.next_to_drain(view.config) if can_drain else {}
    if edits and not outlook.partners().cut_off():
        yield from _change(outlook, stages.DRAIN, edits)


def _opening(outlook: Outlook) -> Iterator[Change]:
    """The marker comes with a new token, so that no other writer can put a drop back after."""
    view = outlook.view
    is_bound = outlook.opening and any(map(view.has, DEFINITIONS))
    marker = missing(view.config, {markers.OPEN: markers.INERT if is_bound else None})
    drops = _without_drops(outlook) if is_bound else {}
    if marker or (drops and view.token is None):
        yield _fence(outlook, marker)
    else:
        yield from _change(outlook, stages.OPEN, drops)


def _without_drops(outlook: Outlook) -> Edits:
    return removing(name for name, rule in outlook.view.rules.items() if rule.drops)


def _handing_back(outlook: Outlook) -> Iterator[Change]:
    """The drops leave the ASIC before any permit does, so that no job is cut."""
    view = outlook.view
    yield from _restoring(outlook)
    drops = _without_drops(outlook)
    permits = removing(view.rules)
    tables = missing(view.config, dict.fromkeys(DEFINITIONS))
    if drops:
        yield from _change(outlook, stages.OPEN, drops)
    elif view.status.keys() - view.rules.keys() - set(TABLES):
        return
    elif permits or tables:
        yield from _change(outlook, stages.UNBIND, permits or tables)
    elif outlook.compiled.sections or outlook.compiled.base.problem:
        yield from _base(outlook, disruptive=False)
        yield from _base(outlook, disruptive=True)
    elif view.has(markers.DRAINED):
        yield from _undraining(outlook)
    elif outlook.target.switch not in outlook.staging.batch and not view.flapped:
        ours: Edits = {k: None for k, _ in entries(view.config) if markers.is_marker(k)}
        # It removes the token, so it cannot name it. Every late Set is then refused.
        yield from [Change(outlook.target, stages.RELEASE, view.config, ours, None)] if ours else ()


def _repairing(outlook: Outlook) -> Iterator[Change]:
    yield from _change(outlook, stages.BIND, outlook.binding)
    yield from _change(outlook, stages.GUARDS, outlook.rules.guards)
    if not outlook.rules.repair_would_cut:
        yield from _dropping(outlook, outlook.rules.repair)


def _enforcing(outlook: Outlook) -> Iterator[Change]:
    rules = outlook.rules
    if not rules.repair:
        yield from _change(outlook, stages.ALLOW, rules.allows)
    yield from _dropping(outlook, rules.repair or rules.drops)
    yield from _change(outlook, stages.UNBIND, outlook.unbinding)


def _dropping(outlook: Outlook, drops: Edits) -> Iterator[Change]:
    return _change(outlook, stages.AUDIT if outlook.mode == "Audit" else stages.ENFORCE, drops)


def _undraining(outlook: Outlook) -> Iterator[Change]:
    view = outlook.view
    return _change(outlook, stages.UNDRAIN, drain.next_to_undrain(view.config, view.ledger))


def _restoring(outlook: Outlook) -> Iterator[Change]:
    config, edits = outlook.view.config, Edits()
    for port in outlook.view.flapped:
        if not is_up(config, port):
            edits |= merged(config, Key("PORT", port), {"admin_status": "up"})
    yield from _change(outlook, stages.RESTORE, edits)
    yield from _putting_back(outlook)


def _putting_back(outlook: Outlook) -> Iterator[Change]:
    """A watchdog or a session that a rollout took away must not wait for new consent."""
    view = outlook.view
    edits: Edits = {**view.absent}
    if edits and any(edits.keys() & section.edits.keys() for section in clearance.due(outlook)):
        return
    management = outlook.topology.switches[outlook.target.switch].spec.management
    for change in _change(outlook, stages.RESTORE, edits):
        is_refused = any(outlook.updater.needs_reload(view.config, edits))
        yield replace(change, direct=management.direct_load and is_refused)


def _permits(outlook: Outlook) -> Iterator[Change]:
    return _change(outlook, stages.PERMITS, outlook.rules.permits)


def _base(outlook: Outlook, *, disruptive: bool) -> Iterator[Change]:
    for section in clearance.due(outlook):
        if section.disruptive == disruptive:
            yield _part_of(outlook, section, outlook.view.config, section.first_set())


def later_bindings(outlook: Outlook, first: Change) -> Iterator[Change]:
    """The Sets that would follow a port's, found without compiling the base after each."""
    is_of_port = all(map(is_binding, first.edits))
    for section in clearance.due(outlook) if is_of_port else ():
        if section.name == first.stage:
            bindings = {key: entry for key, entry in section.edits.items() if is_binding(key)}
            change = first
            for edits in islice(binding_sets(section.updater, section.config, bindings), 1, None):
                change = _part_of(outlook, section, edited(change.before, change.edits), edits)
                yield change


def _part_of(outlook: Outlook, section: Section, config: Config, edits: Edits) -> Change:
    return Change(
        outlook.target,
        section.name,
        config,
        edits,
        outlook.view.token,
        section.interrupted_by(edits),
        section.disruptive,
        section.name == stages.REPAIR
        or (section.direct and any(section.updater.needs_reload(config, edits))),
        section.caution if clearance.needs_consent(outlook, section) else "",
        to_put_back=section.to_put_back(edits),
    )


def _change(outlook: Outlook, stage: str, edits: Edits) -> Iterator[Change]:
    if edits:
        config, token = outlook.view.config, outlook.view.token
        yield Change(outlook.target, stage, config, portion(outlook.updater, config, edits), token)
