"""All the resources together: each fabric's topology, the tenants, and their validation errors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import filterfalse

from railwright.api import limits
from railwright.api.base import FieldPath, Ref
from railwright.api.errors import FieldError
from railwright.api.fabric import Fabric
from railwright.api.fabric_names import name_errors
from railwright.api.intent import FabricIntent, StaticKind
from railwright.api.kinds import Resources
from railwright.api.profile import TrafficProfile
from railwright.api.reasons import Reason
from railwright.api.switch import Switch, SwitchSpec
from railwright.api.tenant import Tenant
from railwright.common.text import listed, suggest
from railwright.topology import platforms, profiles, renaming, sharing
from railwright.topology.cabling import Cabling, PortId
from railwright.topology.chassis_checks import ChassisCheck, stalled_mates
from railwright.topology.checks import CablingCheck, ecn_errors
from railwright.topology.claims import Claim, Resolution, held_ports, member_ports
from railwright.topology.owners import NO_OWNER, owner_for, owner_name
from railwright.topology.prefixes import PrefixCheck
from railwright.topology.slurm_accounts import SlurmAccountIndex
from railwright.topology.static_claims import static_claim_errors, static_intents
from railwright.topology.topology import Topology
from railwright.topology.vrfs import VrfCheck

CLOSED = Reason.TENANT_DELETED, Reason.TENANT_SUSPENDED
_NAMESPACE = ("metadata", "namespace")
_Claimants = dict[PortId, tuple[FabricIntent, str]]
"""For each port, the intent that comes first, and its owner."""


class Inventory:
    """Indexes every resource but the intents, which change too often to rebuild it for."""

    def __init__(self, resources: Resources, last: "Inventory | None" = None) -> None:
        """`last` only saves time: what it found is reused for each Switch whose spec it shares."""
        self.resources = resources
        self.errors: list[FieldError] = [*platforms.platform_errors(resources)]
        self.topologies: dict[str, Topology] = {}
        self.tenants: dict[str, Tenant] = {}
        """The Tenant of each namespace."""
        switches, known = resources.all(Switch), last._lowest if last else {}
        self._lowest: dict[str, tuple[SwitchSpec, str]] = {}
        for switch in switches:
            name, spec = switch.name, switch.spec
            was = known.get(name)
            is_known = was is not None and was[0] is spec
            self._lowest[name] = (
                known[name] if is_known else (spec, renaming.lowest_address(switch))
            )
        self.superseded = renaming.superseded(
            switches, {n: a for n, (_, a) in self._lowest.items()}
        )
        """For each Switch that is ignored, the Switch that describes the same device."""
        self._contested: set[str] = set()
        self._unnumbered: dict[str, set[str]] = {}
        """For each fabric, the tenants whose prefixes there are invalid."""
        self._speeds: set[int] = set()
        self._checks: dict[str, CablingCheck] = {}
        self._index_fabrics(switches, last)
        self._index_tenants()
        self._slurm_accounts = SlurmAccountIndex(resources.all(Tenant))
        self.errors += self._slurm_accounts.errors
        profile_errors = [*self._profile_errors()]
        self._bad_profiles = {error.ref for error in profile_errors}
        self.errors += profile_errors
        self.errors += static_claim_errors(resources, self.topologies)
        self._errors_by_ref: dict[Ref | None, list[FieldError]] = defaultdict(list)
        for error in self.errors:
            self._errors_by_ref[error.ref].append(error)

    def errors_of(self, ref: Ref) -> list[FieldError]:
        return self._errors_by_ref.get(ref, [])

    def _index_fabrics(self, switches: list[Switch], last: "Inventory | None") -> None:
        members = defaultdict(list)
        # In a conflict a switch that forwards wins, however new it is.
        switches = sorted(switches, key=lambda s: not s.spec.forwards)
        self.errors += renaming.duplicate_errors(switches, self.superseded)
        set_aside = []
        if self.superseded:
            set_aside = [switch for switch in switches if switch.name in self.superseded]
            switches = [switch for switch in switches if switch.name not in self.superseded]
        for switch in switches:
            members[switch.spec.fabric].append(switch)
        if any(self.resources.lacks(Fabric, name) for name in members):
            self.errors += (e for s in switches for e in self._unknown_fabric(s, s.spec.fabric))
        known = platforms.by_hwsku(self.resources)
        chassis = ChassisCheck(switches, known, last._chassis if last else None)
        self._chassis: ChassisCheck = chassis
        ambiguous = self._sharing_an_address(switches) | chassis.unaddressable
        self.errors += chassis.errors
        roster = self._roster(members)
        any_unreadable = self.resources.any_broken(Switch)
        for fabric in self.resources.all(Fabric):
            former = [switch for switch in set_aside if switch.spec.fabric == fabric.name]
            was = last.topologies.get(fabric.name) if last else None
            cabling = Cabling(fabric, members[fabric.name], known, was)
            names = cabling.switches.keys()
            check = CablingCheck(
                cabling, self.resources, last._checks.get(fabric.name) if last else None
            )
            self._checks[fabric.name] = check
            unsound = check.unsound | {port for port in chassis.unsound if port in cabling.ports}
            vrfs = VrfCheck(cabling, self.resources.all(Tenant))
            speeds = set[int]().union(*check.speeds.values())
            self._speeds |= speeds
            fabric_errors = [*self._fabric_errors(cabling, speeds)]
            stalled = dict.fromkeys(filterfalse(cabling.platform, names), "its Platform is invalid")
            stalled |= dict.fromkeys(names if fabric_errors else (), "its Fabric is invalid")
            stalled |= vrfs.stalled
            stalled |= check.stalled | {n: why for n, why in chassis.stalled.items() if n in names}
            stalled |= stalled_mates(cabling, stalled, any_unreadable=any_unreadable)
            topology = self.topologies[fabric.name] = Topology(
                cabling,
                unsound=unsound | vrfs.unsound,
                vrfs=vrfs.sound,
                stalled=stalled,
                unaddressable=ambiguous,
                roster=roster,
                renamed=renaming.new_names(former, self.superseded),
                moved_from=renaming.moved_from(former, self.superseded),
                last=was,
            )
            prefixes = PrefixCheck(topology, check.in_use, self.resources.all(Tenant))
            topology.prefixes, self._unnumbered[fabric.name] = prefixes.sound, prefixes.stalled
            self.errors += check.errors + fabric_errors + prefixes.errors + vrfs.errors

    def _fabric_errors(self, cabling: Cabling, speeds: set[int]) -> Iterator[FieldError]:
        fabric, ports = cabling.fabric, len(cabling.ports)
        for index, c in enumerate(fabric.spec.classes):
            yield from ecn_errors(fabric.ref, ("spec", "classes", index, "ecn"), c.ecn, speeds)
        yield from name_errors(fabric, self.resources.all(Fabric))
        yield from self.resources.partial.get(fabric.ref, ())
        if ports > limits.PORTS:
            problem = f"its Switches have {ports:,} ports, of {limits.PORTS:,} at most"
            yield FieldError(fabric.ref, (), problem, "divide it into several")

    def _roster(self, members: Mapping[str, list[Switch]]) -> dict[str, set[str]]:
        """Returns each Fabric's forwarding Switches. An unreadable one counts in every Fabric."""
        unread = {ref.name for ref in self.resources.broken if ref.kind == "Switch"}
        return {
            name: unread | {s.name for s in members.get(name, ()) if s.spec.forwards}
            for name in {*members, *(fabric.name for fabric in self.resources.all(Fabric))}
        }

    def _sharing_an_address(self, switches: list[Switch]) -> set[str]:
        """Returns the Switches that share a management address, except the ASICs of one card."""
        first: dict[tuple[str, int], Switch] = {}
        ambiguous: set[str] = set()
        forwarding = [switch for switch in switches if switch.spec.forwards]
        if len({switch.spec.management.endpoint for switch in forwarding}) == len(forwarding):
            return ambiguous
        for switch in renaming.oldest_first(forwarding):
            other = first.setdefault(switch.spec.management.endpoint, switch)
            ours, theirs = switch.spec.chassis, other.spec.chassis
            if other is not switch and not (ours and theirs and ours.card == theirs.card):
                problem = f"Switch {other.name} has the same address and port"
                path, reason = ("spec", "management"), Reason.SAME_ENDPOINT
                self.errors.append(FieldError(switch.ref, path, problem, "correct one", reason))
                ambiguous.add(switch.name)
        # Within a Fabric either address may be the wrong one, so block every Switch that has it.
        places = {s.name: (s.spec.fabric, s.spec.management.endpoint) for s in forwarding}
        doubted = {places[name] for name in ambiguous}
        return {name for name, place in places.items() if place in doubted}

    def _unknown_fabric(self, resource: Switch | FabricIntent, name: str) -> Iterator[FieldError]:
        if self.resources.lacks(Fabric, name):
            hint = suggest(name, (f.name for f in self.resources.all(Fabric)), "add it")
            problem = f"there is no Fabric {name}"
            yield FieldError(resource.ref, ("spec", "fabric"), problem, hint, Reason.UNKNOWN_FABRIC)

    def _index_tenants(self) -> None:
        for tenant in self.resources.all(Tenant):
            for index, namespace in enumerate(tenant.spec.namespaces):
                other = self.tenants.setdefault(namespace, tenant)
                if other is not tenant:
                    problem = f"namespace {namespace} already belongs to Tenant {other.name}"
                    path, hint = ("spec", "namespaces", index), "remove it from one of them"
                    error = FieldError(tenant.ref, path, problem, hint, Reason.NAMESPACE_TAKEN)
                    self.errors.append(error)
                    self._contested.add(namespace)
            for index, name in enumerate(tenant.spec.profiles):
                self.errors += self._listing_errors(tenant, index, name)

    def _listing_errors(self, tenant: Tenant, index: int, name: str) -> Iterator[FieldError]:
        path, fabrics = ("spec", "profiles", index), [t.fabric for t in self.topologies.values()]
        if profiles.is_built_in(self.resources, name):
            all_known = fabrics and not self.resources.any_broken(Fabric)
            if all_known and not profiles.named(self.resources, name, (f.spec for f in fabrics)):
                problem, hint = profiles.class_mismatch(name, fabrics)
                yield FieldError(tenant.ref, path, problem, hint, Reason.UNKNOWN_CLASS)
        elif self.resources.lacks(TrafficProfile, name):
            problem = f"there is no TrafficProfile {name}"
            hint = suggest(name, profiles.names(self.resources), "add it")
            yield FieldError(tenant.ref, path, problem, hint, Reason.UNKNOWN_PROFILE)

    def _profile_errors(self) -> Iterator[FieldError]:
        classes = {c.name for t in self.topologies.values() for c in t.fabric.spec.classes}
        all_known = self.topologies and not self.resources.any_broken(Fabric)
        for profile in self.resources.all(TrafficProfile):
            ref, name = profile.ref, profile.spec.class_name
            if all_known and name not in classes:
                instead = f", or use {listed(sorted(classes))}" if classes else ""
                hint = suggest(name, classes, f"add it to a Fabric's classes{instead}")
                problem = f"no Fabric has a class {name}"
                yield FieldError(ref, ("spec", "class"), problem, hint, Reason.UNKNOWN_CLASS)
            if profile.spec.ecn:
                yield from ecn_errors(ref, ("spec", "ecn"), profile.spec.ecn, self._speeds)

    def held_ports(self, intent: FabricIntent) -> frozenset[PortId]:
        """Returns the intent's allocated ports, by their switches' current names."""
        held, topology = held_ports(intent), self.topologies.get(intent.spec.fabric)
        return topology.as_renamed(held) if topology else held

    def resolve(self, intent: FabricIntent) -> Resolution:
        result = Resolution(errors=[*self._unknown_fabric(intent, intent.spec.fabric)])

        def report(path: FieldPath, problem: str, hint: str, reason: Reason) -> None:
            result.errors.append(FieldError(intent.ref, path, problem, hint, reason))

        topology = self.topologies.get(intent.spec.fabric)
        tenant = self.tenants.get(intent.metadata.namespace or "")
        held = self.held_ports(intent)
        # A running job keeps its owner, and its ports, through a mistaken edit elsewhere.
        owner = intent.status.owner if held and intent.status.owner != NO_OWNER else None
        has_no_tenant = not tenant and not self.resources.any_broken(Tenant)
        is_ownerless = has_no_tenant and intent.is_derived and not (owner or intent.spec.standing)
        if has_no_tenant and not is_ownerless:
            problem = f"no Tenant has namespace {intent.metadata.namespace}"
            report(_NAMESPACE, problem, "add it to a Tenant's namespaces", Reason.UNKNOWN_TENANT)
        if contested := intent.metadata.namespace in self._contested:
            # Guessing would let the job reach the other tenant's ports.
            hint = "remove it from one of them"
            report(_NAMESPACE, "two Tenants list it", hint, Reason.NAMESPACE_TAKEN)
        if foreign := self._slurm_accounts.error_in(intent, tenant):
            result.errors.append(foreign)
        profile = None
        standing = intent.spec.standing
        if tenant and not standing:
            profile, result.profile_error = self._profile(intent, tenant, topology)
        if not topology:
            return result
        named, unknown = member_ports(intent, topology)
        if intent.spec.slurm and not (named or unknown or held):
            return result  # The job is on other fabrics, so nothing here may hold it.
        if not self.resources.any_broken(Switch):
            result.errors += unknown
        result.left_out = [p for p in named if not topology.switches[p.switch].spec.forwards]
        ports = named.keys() - result.left_out
        if standing:  # Otherwise a leaf in Maintenance would never drain.
            ports = {p for p in ports if topology.switches[p.switch].spec.state == "Active"}
        if standing == "Idle":  # Observed leaves are never fenced, so could never be cleared.
            ports = {p for p in ports if topology.switches[p.switch].spec.mode != "Observe"}
        if not standing or self._may_be_mistaken(standing, tenant):
            ports |= {port for port in held if unknown or port not in topology.ports}
        unplaced = tenant and self._why_no_new_port(tenant, topology)
        if unplaced and not (intent.is_ready and ports <= held):
            report((), *unplaced)
        no_prefix = tenant and sharing.why_no_prefix(topology, owner_for(tenant.name), ports)
        if no_prefix and standing != "Idle" and not (intent.is_ready and ports <= held):
            report(("spec", "members"), *no_prefix, Reason.INVALID_INTERFACE)
        is_new = not (standing or held or intent.status.ports)
        if tenant and is_new and takes_no_new_job(tenant):
            report((), *_why_closed(tenant))
            ports = set()
        if is_stalled := bool(contested or foreign or not (tenant or is_ownerless) or unplaced):
            ports &= held
        if tenant and not (owner or (held and result.errors)):
            owner = owner_name(tenant, intent)
        if owner := owner or (NO_OWNER if is_ownerless or held else None):
            since = "" if standing else intent.metadata.creation_timestamp
            unnamed = sharing.hosts_beside(topology, ports)
            whole = unnamed.union(ports)
            result.claim = Claim(owner, whole, profile, since, standing, is_stalled, unnamed)
        return result

    def _why_no_new_port(
        self, tenant: Tenant, topology: Topology
    ) -> tuple[str, str, Reason] | None:
        fabric = topology.fabric
        if tenant.name in self._unnumbered[fabric.name]:
            problem = f"the prefixes of Tenant {tenant.name} are invalid, so it gets no new port"
            return problem, "fix them", Reason.INVALID_PREFIX
        if fabric.spec.isolation.backend == "Vrf" and owner_for(tenant.name) not in topology.vrfs:
            problem = f"Tenant {tenant.name} has no valid VRF on Fabric {fabric.name}"
            hint = "give it scope: Tenant, and a vrf of its own in its fabrics"
            return f"{problem}, so it gets no new port", hint, Reason.NO_VRF
        return None

    def _may_be_mistaken(self, standing: StaticKind, tenant: Tenant | None) -> bool:
        """Whether a static claim keeps ports that seem to have left, since an error may hide them.

        Otherwise it must release them, because it never ends.
        """
        is_in_doubt = not tenant or self.errors_of(tenant.ref) or self.resources.any_broken(Switch)
        return standing == "Dedicated" and bool(is_in_doubt)

    def _profile(
        self, intent: FabricIntent, tenant: Tenant, topology: Topology | None
    ) -> tuple[TrafficProfile | None, FieldError | None]:
        def refused(problem: str, hint: str, reason: Reason) -> tuple[None, FieldError]:
            return None, FieldError(intent.ref, ("spec", "profile"), problem, hint, reason)

        allowed = tenant.spec.profiles
        name = intent.spec.profile or next(iter(allowed), None)
        if name is None:
            return None, None
        if name not in allowed:
            choice = f"use {listed(allowed)}, or " if allowed else ""
            problem = f"Tenant {tenant.name} may not use {name}"
            hint = f"{choice}add it to the Tenant's profiles"
            return refused(problem, hint, Reason.PROFILE_NOT_ALLOWED)
        profile = profiles.named(self.resources, name, [topology.fabric.spec] if topology else [])
        if profile is None and topology and profiles.is_built_in(self.resources, name):
            return refused(*profiles.class_mismatch(name, [topology.fabric]), Reason.UNKNOWN_CLASS)
        if profile is None or profile.ref in self._bad_profiles:
            problem = f"TrafficProfile {name} is missing or invalid"
            return refused(problem, "fix it", Reason.PROFILE_UNUSABLE)
        wanted = profile.spec.class_name
        if topology and not topology.fabric.spec.class_named(wanted):
            problem = f"Fabric {topology.fabric.name} has no class {wanted}, which {name} needs"
            return refused(problem, "add the class, or use another profile", Reason.UNKNOWN_CLASS)
        return profile, None

    def resolve_all(
        self, intents: Iterable[FabricIntent], *, settle: bool = False
    ) -> tuple[dict[str, dict[str, Claim]], list[FieldError]]:
        """Returns each fabric's claims by intent, and their errors. `intents` must be complete.

        With `settle`, a contested port stays only in the claim to which the operator would give it.
        """
        claims: dict[str, dict[str, Claim]] = {name: {} for name in self.topologies}
        errors: list[FieldError] = []
        resolved = [(intent, self.resolve(intent)) for intent in self._with_static_claims(intents)]
        first = self._winners(resolved) if settle else {}
        for intent, resolution in resolved:
            # The Tenant's own error says more. In a cluster, a closed Tenant's job may wait.
            omitted = (Reason.INVALID_PREFIX, *CLOSED) if settle else (Reason.INVALID_PREFIX,)
            errors += (error for error in resolution.errors if error.reason not in omitted)
            # An unusable profile has an error of its own, which says more.
            if (error := resolution.profile_error) and error.reason != Reason.PROFILE_UNUSABLE:
                errors.append(error)
            if claim := resolution.claim:
                if claim.standing != "Idle":
                    errors += self._conflicts(intent, claim, first, is_settled=settle)
                if settle or claim.standing == "Idle":
                    lost = (p for p in claim.ports if p in first and first[p][1] != claim.owner)
                    claim = replace(claim, ports=claim.ports.difference(lost))
                if claim.owner != NO_OWNER and (claim.ports or not (settle and intent.is_derived)):
                    claims[intent.spec.fabric][intent.ref.key] = claim
        claimed = [(intent, result.claim) for intent, result in resolved if result.claim]
        errors += sharing.partial_claim_errors(self.topologies, claimed)
        return claims, errors

    def _winners(self, resolved: list[tuple[FabricIntent, Resolution]]) -> _Claimants:
        """Decides each contested port: its holder keeps it, or else the older claim wins."""
        # Static claims are rebuilt without a status, so take that from the cluster's intents.
        held = {i.ref: self.held_ports(i) for i in self.resources.all(FabricIntent)}
        rivals = [(i, r.claim) for i, r in resolved if r.claim and r.claim.standing != "Idle"]
        rivals.sort(key=lambda rival: (rival[1].since, rival[0].ref.key), reverse=True)
        winners = {port: (i, claim.owner) for i, claim in rivals for port in claim.ports}
        for intent, claim in rivals:
            kept = claim.ports.intersection(held.get(intent.ref, ()))
            winners |= dict.fromkeys(kept, (intent, claim.owner))
        return winners

    def _with_static_claims(self, intents: Iterable[FabricIntent]) -> list[FabricIntent]:
        """Adds static claims. Dedicated go first, so that a job gets any conflict's error."""
        static = (i for t in self.topologies.values() for i in static_intents(self.resources, t))
        by_ref = {intent.ref: intent for intent in (*intents, *static)}
        order = ("Dedicated", None, "Idle")
        return sorted(by_ref.values(), key=lambda intent: order.index(intent.spec.standing))

    def _conflicts(
        self, intent: FabricIntent, claim: Claim, first: _Claimants, *, is_settled: bool
    ) -> Iterator[FieldError]:
        topology = self.topologies[intent.spec.fabric]
        contested = defaultdict(list)
        for port, index in member_ports(intent, topology)[0].items():
            other, owner = first.setdefault(port, (intent, claim.owner))
            if owner != claim.owner:
                contested[index, other.ref].append(topology.describe(port))
        for (index, other_ref), ports in contested.items():
            problem = f"two owners for a port: {other_ref} also claims {listed(ports)}"
            hint = "remove the node from one of them, or give each its own nics"
            if is_settled and intent.is_derived:
                fix = "take the node from its Tenant" if claim.standing else "move its pod"
                hint = f"this one waits until the other releases it, unless you {fix}"
            path = ("spec", "members", index)
            yield FieldError(intent.ref, path, problem, hint, Reason.PORT_CONFLICT)


def takes_no_new_job(tenant: Tenant | None) -> bool:
    return bool(tenant and (tenant.metadata.deletion_timestamp or tenant.spec.suspend))


def _why_closed(tenant: Tenant) -> tuple[str, str, Reason]:
    if tenant.metadata.deletion_timestamp:
        problem = f"Tenant {tenant.name} is being deleted, and gets no new job"
        return problem, "apply it again to keep it", Reason.TENANT_DELETED
    problem = f"Tenant {tenant.name} is suspended, and gets no new job"
    return problem, "set its spec.suspend to false", Reason.TENANT_SUSPENDED
