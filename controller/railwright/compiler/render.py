"""A switch's whole configuration, as it stands once everything has converged."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from railwright.api.faults import UserError
from railwright.compiler import isolation, live, markers
from railwright.compiler.base import compile_base
from railwright.compiler.device import METADATA, Device
from railwright.compiler.underlay import factory_ports
from railwright.configdb.config import Config, Edits, Entry, edited, entries, merged
from railwright.fabric.claims import Claim
from railwright.fabric.topology import PortId, Target, Topology

_DEVICE_TYPES = {
    "Leaf": "BackEndToRRouter",
    "Spine": "BackEndLeafRouter",
    "SuperSpine": "SpineRouter",
}


def render(
    topology: Topology, claims: Mapping[str, Claim], current: Mapping[str, Config] | None = None
) -> Iterator[tuple[str, Config]]:
    """Each switch's configuration: on top of its current one, or else from nothing."""
    ports: dict[str, set[PortId]] = defaultdict(set)
    jobs: dict[str, dict[str, Claim]] = defaultdict(dict)
    for key, claim in claims.items():
        ports[claim.owner] |= claim.ports
        for port in claim.ports:
            jobs[port.switch][key] = claim
    permits: dict[str, set[isolation.Permit]] = defaultdict(set)
    for owner, owned in ports.items():
        reach = isolation.Reach(topology, owner, owned & topology.hosts.keys())
        for leaf in reach.sources:
            permits[leaf] |= reach.permits(leaf)
    for name in topology.switches:
        found = (current or {}).get(name) or factory_config(topology, name)
        yield name, _whole(topology, name, found, permits[name], jobs[name])


def factory_config(topology: Topology, switch: str) -> Config:
    """What a switch has before any base: its identity and its ports."""
    device = Device(topology, switch, {})
    metadata: Entry = {
        "hostname": switch,
        "hwsku": device.spec.hwsku,
        "type": _DEVICE_TYPES[device.spec.role],
        "buffer_model": "traditional",
    }
    if device.platform.platform:
        metadata["platform"] = device.platform.platform
    return edited({}, factory_ports(device) | {METADATA: metadata})


def _whole(
    topology: Topology,
    switch: str,
    found: Config,
    permits: set[isolation.Permit],
    jobs: Mapping[str, Claim],
) -> Config:
    base = compile_base(topology, Target(switch), found)
    if problem := base.problem or "; ".join(base.unsupported):
        raise UserError(f"{switch}: {problem}")
    config = edited(found, base.isolation)
    for edits in base.sections.values():
        config = edited(config, edits)
    modes = {field: value for needs in base.modes.values() for field, value in needs.items()}
    config = edited(config, merged(config, METADATA, modes) if modes else {})
    rules: Edits = {k: None for k, _ in entries(config, "ACL_RULE") if k.head in isolation.TABLES}
    if base.isolation:
        wanted = permits | isolation.drops(topology, switch)
        if len(wanted) > topology.rule_budget(switch):
            raise UserError(
                f"{switch} needs {len(wanted)} isolation rules, and its budget is "
                f"{topology.rule_budget(switch)}; {isolation.FEWER_RULES}"
            )
        rules |= isolation.as_edits(wanted)
    # A file has no ledger, so a switch's own thresholds would be lost under a job's.
    is_ours = topology.fabric.spec.qos == "Managed"
    profiles = live.winning_profiles(topology.fabric.spec, base, jobs if is_ours else {})
    token: Edits = {} if markers.tokens(config) else {markers.token_key(1): markers.INERT}
    return edited(config, rules | live.compile_tuning(base, config, profiles) | token)
