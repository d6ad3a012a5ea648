"""Finds what later commands would reject, by running their checks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from railwright.api.errors import FieldError, InvalidInput
from railwright.api.fabric import Fabric
from railwright.api.reasons import Reason
from railwright.api.switch import Switch
from railwright.api.tenant import Tenant
from railwright.cli.shared.profiles import in_use
from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.features.qos.shared_profiles import why_ecn_is_fixed
from railwright.compiler.problems import Provisional
from railwright.hosts.networks import planned_networks
from railwright.hosts.nics import cables_by_node, supported_cables
from railwright.planner.render import Rendered, Unrenderable
from railwright.topology.claims import Claim
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology


def check_feasible(inputs: Inputs) -> list[str]:
    """Raises InvalidInput. Host errors are returned as warnings if no Fabric has host settings."""
    errors = [e for topology in inputs.topologies.values() for e in _of_switches(inputs, topology)]
    of_hosts = [*dict.fromkeys(_of_hosts(inputs))]
    if any(f.spec.hosts.model_dump(exclude_defaults=True) for f in inputs.resources.all(Fabric)):
        # A small prefix is sound for hosts that take no address from a pool.
        errors += (error for error in of_hosts if error.reason != Reason.PREFIX_IN_USE)
    if errors:
        raise InvalidInput(errors)
    return [f"The host commands would refuse {listed(of_hosts, 1)}"] if of_hosts else []


def _of_switches(inputs: Inputs, topology: Topology) -> Iterator[FieldError]:
    """Yields one error for all the switches that share a problem."""
    fabric, switches = topology.fabric, defaultdict(list)
    problems = [*_unrenderable(topology, inputs.claims[fabric.name])]
    if fabric.spec.qos == "Managed" and any(isinstance(p, Provisional) for _, p in problems):
        # Compilation stops at buffers that only the switch knows, which would hide later errors.
        adopting = topology.with_spec(fabric.spec.model_copy(update={"qos": "Adopt"}))
        problems += _unrenderable(adopting, inputs.claims[fabric.name])
    for switch, problem in dict.fromkeys([*problems, *_untunable(inputs, topology)]):
        if not isinstance(problem, Provisional):
            switches[problem].append(switch)
    for text, names in switches.items():
        problem, _, hint = text.partition("; ")
        yield FieldError(fabric.ref, (), f"on {listed(names)}: {problem}", hint or "correct it")


def _unrenderable(topology: Topology, claims: Mapping[str, Claim]) -> Iterator[tuple[str, str]]:
    rendered = Rendered(topology, claims)
    for switch in rendered:
        try:
            rendered.check(switch)
        except Unrenderable as error:
            yield from ((switch, problem) for problem in error.problems)


def _untunable(inputs: Inputs, topology: Topology) -> Iterator[tuple[str, str]]:
    """Finds leaves whose ECN cannot be tuned. Only this rejects them, as tuning holds no job."""
    fabric = topology.fabric.spec
    tunable = {c.name for c in fabric.lossless_classes if fabric.tuning != "Disabled"}
    profiles = in_use(inputs.resources, topology)
    names = [p.name for p in profiles if p.spec.ecn and p.spec.class_name in tunable]
    hint = f"upgrade SONiC, set tuning to Disabled, or take ecn out of {listed(names)}"
    for leaf in filter(topology.host_ports, topology.switches if names else ()):
        if problem := why_ecn_is_fixed(Device(topology, leaf, {})):
            yield leaf, f"tuning: {problem}; {hint}"


def _of_hosts(inputs: Inputs) -> Iterator[FieldError]:
    fabrics = {fabric.name: fabric for fabric in inputs.resources.all(Fabric)}
    # A fabric with no traffic classes has no NIC settings.
    switches = (s for s in inputs.resources.all(Switch) if fabrics[s.spec.fabric].spec.classes)
    for node, cables in cables_by_node(switches).items():
        try:
            supported_cables(node, cables, fabrics)
        except InvalidInput as error:
            yield from error.errors
    try:
        planned_networks(inputs.resources.all(Tenant), inputs.topologies)
    except InvalidInput as error:
        yield from error.errors
