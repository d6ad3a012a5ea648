"""Works out the jobs, placements and failures that `predict`'s options ask for, and predicts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import cast

from numpy.random import default_rng

from railwright.api.profile import TrafficProfile
from railwright.cli.predict import PredictCommand
from railwright.cli.shared.named_job import backend_fabrics, find_job, jobs_of
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.configdb.config import natural
from railwright.predict.collectives import Collective
from railwright.predict.failures import Part
from railwright.predict.predictor import NoCollective, Predictor
from railwright.predict.results import Assumptions, Outage, Prediction, Trial
from railwright.predict.scale_up import with_declared_scale_up
from railwright.topology import profiles
from railwright.topology.cabling import PortId
from railwright.topology.chassis import by_chassis
from railwright.topology.claims import Claim
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology

NEW_JOB = "a new job"
_AFTER_ALL = "~"
"""Sorts after any time, so that existing jobs decide their leaves' balancing modes."""


@dataclass(frozen=True)
class Estimate:
    key: str
    fabric: str
    prediction: Prediction | None = None
    skipped: str = ""
    """Why there is no prediction."""
    placed: tuple[str, ...] = ()
    """The nodes that the options placed it on, in rank order."""
    outage: Outage | None = None
    sweep: list[Outage] | None = None


class Estimator:
    """The constructor raises UserError if an option names something that does not exist."""

    def __init__(self, inputs: Inputs, command: PredictCommand) -> None:
        assumptions = Assumptions(
            command.scale_up_gbps,
            command.gpus_per_node,
            command.storage_gbps,
            command.storage_class,
            command.nic_spraying,
            not command.no_pxn,
            seed=command.seed,
        )
        self._inputs, self._command, self._assumptions = inputs, command, assumptions
        self.jobs = self._jobs()
        """The fabric and key of each job to predict."""
        fabrics = [inputs.topologies[name] for name in dict(self.jobs)]
        self._predictors: dict[str, Predictor] = {}
        for topology in fabrics:
            assumed = with_declared_scale_up(assumptions, topology, inputs.topologies.values())
            self._predictors[topology.fabric.name] = Predictor(topology, assumed)
        self._failed: dict[str, list[Part]] = {}
        for name in command.fail or ():
            fabric, parts = _parts(fabrics, name)
            self._failed[fabric] = [*dict.fromkeys(self._failed.get(fabric, []) + parts)]
        if self._failed:
            self.jobs = [job for job in self.jobs if job[0] in self._failed]
        has_peers = (port.peer.external for t in fabrics for port in t.ports.values())
        if assumptions.storage_gbps and not any(has_peers):
            raise UserError(
                f"--storage-gbps has nowhere to go: no port of Fabric {listed(self._predictors)} "
                "has an external peer; declare the storage ports, or leave the option out"
            )

    def _jobs(self) -> list[tuple[str, str]]:
        inputs, command = self._inputs, self._command
        if command.job is not None:
            job = find_job(inputs, command.job, command.fabric)
            return [(job.topology.fabric.name, job.key)]
        jobs = jobs_of(inputs, command.fabric)
        if command.chooses_nodes:
            return [(command.fabric or _backend(inputs), NEW_JOB)]
        if not jobs:
            raise UserError(
                "There is no job; try one with --gpus N or --nodes, "
                "add a FabricIntent with -f, or use --from-cluster"
            )
        found = ((job.topology.fabric.name, job.key) for job in jobs)
        return sorted(found, key=lambda pair: natural(str(pair)))

    def estimates(self) -> Iterator[Estimate]:
        for fabric, key in self.jobs:
            try:
                yield self._estimate_job(fabric, key)
            except NoCollective as error:
                if self._command.is_for_one_job:
                    raise
                yield Estimate(key, fabric, skipped=str(error))

    def _estimate_job(self, fabric: str, key: str) -> Estimate:
        command, predictor = self._command, self._predictors[fabric]
        topology, claims = predictor.topology, dict(self._inputs.claims[fabric])
        claim = claims.pop(key, Claim(NEW_JOB, frozenset(), since=_AFTER_ALL))
        if command.profile or key == NEW_JOB:
            claim = replace(claim, profile=_profile(self._inputs, topology, command.profile))
        nodes = self._nodes(predictor, claims, claim)
        if command.chooses_nodes:
            claim = replace(claim, ports=frozenset(p for n in nodes for p in topology.nodes[n]))
        claims[key] = claim
        collective = cast(Collective | None, command.collective)
        trial = Trial(collective, command.queue_pairs, tuple(nodes))
        parts = self._failed.get(fabric)
        return Estimate(
            key,
            fabric,
            predictor.predict(claims, key, trial, advise=not (parts or command.sweep)),
            placed=trial.order,
            outage=predictor.fail(claims, key, parts, trial) if parts else None,
            sweep=predictor.sweep(claims, key, trial) if command.sweep else None,
        )

    def _nodes(self, predictor: Predictor, others: dict[str, Claim], claim: Claim) -> list[str]:
        """Returns the nodes in rank order, or an empty list if the job stays as it is."""
        command, topology = self._command, predictor.topology
        rng = default_rng(self._assumptions.seed)
        if command.nodes:
            named = (node for name in command.node_patterns for node in _named(topology, name))
            nodes = [*dict.fromkeys(named)]
        elif command.gpus:
            free = predictor.free_nodes(others, claim.owner)
            count = _node_count(predictor, free, command.gpus)
            nodes = free if command.scatter else predictor.closest(free, count)
            nodes = [nodes[index] for index in sorted(rng.permutation(len(nodes))[:count])]
        elif command.scatter:
            peers = (topology.ports[port].peer for port in claim.ports if port in topology.ports)
            nodes = sorted({peer.node for peer in peers if peer.node})
        else:
            return []
        return [nodes[i] for i in rng.permutation(len(nodes))] if command.scatter else nodes


def _node_count(predictor: Predictor, free: list[str], gpus: int) -> int:
    name = predictor.topology.fabric.name
    if not free:
        raise UserError(f"Fabric {name} has no free node; name some with --nodes, or give a JOB")
    each = predictor.gpus_of(free[0])
    if gpus % each:
        nearest = " or ".join(str(n) for n in (gpus - gpus % each, gpus - gpus % each + each) if n)
        raise UserError(f"--gpus {gpus} does not divide into nodes of {each}; use {nearest}")
    if gpus > each * len(free):
        raise UserError(
            f"--gpus {gpus} is more than Fabric {name} has free, {each * len(free):,}; "
            "ask for fewer, or leave other jobs' files out"
        )
    return gpus // each


def _backend(inputs: Inputs) -> str:
    names = backend_fabrics(inputs)
    if len(names) > 1:
        raise UserError(f"Say which fabric the job is on, with --fabric: {listed(names)}")
    return names[0]


def _profile(inputs: Inputs, topology: Topology, name: str | None) -> TrafficProfile | None:
    """Returns the named profile. The default is the input's only one, as in `design`'s output."""
    resources, fabric = inputs.resources, topology.fabric
    classes = {traffic.name for traffic in fabric.spec.classes}
    if name is None:
        own = [p for p in resources.all(TrafficProfile) if p.spec.class_name in classes]
        return own[0] if len(own) == 1 else None
    if name not in (known := profiles.names(resources)):
        hint = suggest(name, known, f"use {listed(known, 8)}")
        raise UserError(f"There is no TrafficProfile {name}; {hint}")
    profile = profiles.named(resources, name, [fabric.spec])
    if profile is None or profile.spec.class_name not in classes:
        raise UserError(f"Fabric {fabric.name} lacks the class of {name}; use another --profile")
    return profile


def _named(topology: Topology, pattern: str) -> list[str]:
    if pattern in topology.nodes:
        return [pattern]
    if found := [node for node in topology.nodes if fnmatchcase(node, pattern)]:
        return sorted(found, key=natural)
    hint = suggest(pattern, topology.nodes, f"use {listed(topology.nodes)}")
    raise UserError(f"--nodes: Fabric {topology.fabric.name} has no node {pattern}; {hint}")


def _parts(fabrics: list[Topology], name: str) -> tuple[str, list[Part]]:
    """Parses a --fail value: a Switch, a chassis, or a link as SWITCH:PORT or SWITCH PORT."""
    switch, _, port = re.sub(r"[:/\s]+", " ", name.strip()).partition(" ")
    for topology in fabrics:
        if switch not in topology.switches:
            if not port and (asics := by_chassis(topology.switches.values()).get(switch)):
                return topology.fabric.name, [asic.name for asic in asics]
            continue
        ports = [known.name for known in topology.switches[switch].spec.ports]
        if port and port not in ports:
            raise UserError(f"--fail: Switch {switch} has no cable in {port}; use {listed(ports)}")
        return topology.fabric.name, [PortId(switch, port) if port else switch]
    switches = [known for topology in fabrics for known in topology.switches]
    hint = suggest(switch, switches, f"give SWITCH or SWITCH:PORT, with one of {listed(switches)}")
    where = listed(topology.fabric.name for topology in fabrics)
    raise UserError(f"--fail: Fabric {where} has no Switch {switch}; {hint}")
