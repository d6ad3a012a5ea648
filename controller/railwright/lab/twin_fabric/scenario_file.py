"""Reads a load scenario's file, and checks it against the fabric that it is to run on."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from railwright.api.base import FieldPath, Model
from railwright.api.constraints import invalid
from railwright.api.errors import FieldError, InvalidInput
from railwright.api.limits import read_file
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.lab.twin.load.scenario import HOST_FAULTS, Fault, Job, Scenario, incast
from railwright.lab.twin_fabric.traffic import Pattern, dscp_of, jobs_of
from railwright.manifests.documents import Document, YamlFile
from railwright.manifests.parse import errors_in
from railwright.topology.cabling import PortId
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology

_KINDS: Mapping[str, Any] = {kind.__name__: kind for kind in Fault.__subclasses__()}
_ON_HOSTS = [kind.__name__ for kind in HOST_FAULTS]
_ON_LINKS = ("SessionDown", "SkewedHash")


class _Sending(Model):
    gbps: float | None = Field(default=None, ge=0.001, le=100_000)
    dscp: int | None = Field(default=None, ge=0, le=63)
    queue_pairs: int | None = Field(default=None, ge=1, le=128)

    def applied_to(self, job: Job) -> Job:
        given = self.model_dump(include=set(_Sending.model_fields), exclude_none=True)
        return dataclasses.replace(job, **given)


class _Job(_Sending):
    intent: str
    pattern: Pattern = "Ring"


class _Flow(_Sending):
    senders: list[str] = Field(alias="from", min_length=1)
    to: str


class _Fault(Model):
    kind: Literal[*_KINDS]  # type: ignore[valid-type]
    at: str
    gbps: float | None = Field(default=None, ge=0.001, le=100_000)
    dscp: int | None = Field(default=None, ge=0, le=63)
    meters: float | None = Field(default=None, gt=0, le=1e7)
    share: float | None = Field(default=None, gt=0, le=1)

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"kind", "at"}, exclude_none=True)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        _port, *fields = dataclasses.fields(_KINDS[self.kind])
        for name in self.settings.keys() - {field.name for field in fields}:
            raise invalid(f"does not apply to {self.kind}", "remove it", name)
        for field in fields:
            if field.default is dataclasses.MISSING and field.name not in self.settings:
                raise invalid("is missing", f"add it, since {self.kind} has no default", field.name)
        return self


class _File(Model):
    jobs: list[_Job] | None = None
    flows: list[_Flow] = Field(default_factory=list)
    faults: list[_Fault] = Field(default_factory=list)
    seed: int = 0


def read_scenario(path: Path, inputs: Inputs) -> Scenario:
    """Reads a scenario. Raises InvalidInput with the line of each validation error."""
    document = _document(path)
    errors = [
        FieldError(None, at, f"duplicate key, first given on line {line}", "remove one")
        for at, line in document.duplicate_keys()
    ]
    try:
        resolver = _Resolver(inputs)
        scenario = resolver.scenario(_File.model_validate(document.data))
        errors += resolver.errors
    except ValidationError as failure:
        errors += errors_in(_File, failure)
    if errors:
        raise InvalidInput(
            dataclasses.replace(f, file=str(path), line=document.line_of(f.path)) for f in errors
        )
    return scenario


def _document(path: Path) -> Document:
    try:
        file = YamlFile(path, read_file(path))
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}; check --load") from error
    documents = [document for document in file.documents() if document.data is not None]
    if file.errors:
        raise InvalidInput(file.errors)
    data = documents[0].data if len(documents) == 1 else None
    if not isinstance(data, dict) or "kind" in data:
        hint = "write one YAML mapping with jobs, flows or faults, like those in intents/loads"
        raise UserError(f"{path} is not a load scenario; {hint}")
    return documents[0]


class _Resolver:
    def __init__(self, inputs: Inputs) -> None:
        self.errors: list[FieldError] = []
        self._claims = {
            key: (inputs.topologies[fabric], claim)
            for fabric, claims in inputs.claims.items()
            for key, claim in claims.items()
            if not claim.standing
        }
        self._places: dict[str, tuple[Topology, PortId]] = {}
        for topology in inputs.topologies.values():
            live = set(topology.forwarding_switches)
            for port, spec in topology.ports.items():
                far = topology.far_end(port)
                if port.switch in live and (not spec.peer.switch or (far and far.switch in live)):
                    self._places[f"{port.switch}/{port.name}"] = topology, port
                    if spec.peer.node:
                        self._places[f"{spec.peer.node}/{spec.peer.nic}"] = topology, port

    def scenario(self, file: _File) -> Scenario:
        jobs = [_Job(intent=key) for key in self._claims] if file.jobs is None else file.jobs
        made = [*self._jobs(jobs, is_listed=file.jobs is not None), *self._flows(file.flows)]
        return Scenario(made, list(self._faults(file.faults)), file.seed)

    def _jobs(self, jobs: list[_Job], *, is_listed: bool) -> Iterator[Job]:
        seen = set()
        for index, job in enumerate(jobs):
            at, key = ("jobs", index, "intent"), job.intent
            if key in seen:
                self._refuse(at, f"{key} is listed twice", "remove one")
            elif key not in self._claims:
                known = f"write NAMESPACE/NAME, one of {listed(self._claims)}"
                hint = suggest(key, self._claims, known) if self._claims else "add one with -f"
                self._refuse(at, f"there is no FabricIntent {key!r}", hint)
            else:
                topology, claim = self._claims[key]
                made = jobs_of(topology, {key: claim}, job.pattern)
                if is_listed and not made:
                    self._refuse(at, f"{key} has no two nodes that reach each other", "remove it")
                yield from map(job.applied_to, made)
            seen.add(key)

    def _flows(self, flows: list[_Flow]) -> Iterator[Job]:
        for index, flow in enumerate(flows):
            receiver = self._port(("flows", index, "to"), flow.to, is_host=True)
            senders = [
                self._port(("flows", index, "from", place), name, is_host=True)
                for place, name in enumerate(flow.senders)
            ]
            if receiver and receiver in senders:
                self._refuse(("flows", index, "to"), "is also a sender", "remove it from `from`")
            elif receiver:
                pairs = incast(filter(None, senders), receiver)
                dscp = dscp_of(self._places[flow.to][0])
                yield flow.applied_to(Job(f"flow {index + 1}", pairs, dscp=dscp))

    def _faults(self, faults: list[_Fault]) -> Iterator[Fault]:
        seen = set()
        for index, fault in enumerate(faults):
            at, kind = ("faults", index, "at"), fault.kind
            is_host = True if kind in _ON_HOSTS else False if kind in _ON_LINKS else None
            if port := self._port(at, fault.at, is_host=is_host):
                if (kind, port) in seen:
                    self._refuse(at, f"{port} has a {kind} already", "remove one")
                seen.add((kind, port))
                yield _KINDS[kind](port, **fault.settings)

    def _port(self, at: FieldPath, name: str, *, is_host: bool | None) -> PortId | None:
        if name not in self._places:
            hint = suggest(name, self._places, "write NODE/NIC or SWITCH/PORT")
            self._refuse(at, f"there is no cabled port {name!r}", hint)
            return None
        topology, port = self._places[name]
        if is_host and topology.far_end(port):
            self._refuse(at, f"{name} leads to a switch", "name a host, as NODE/NIC")
        elif is_host is False and not topology.far_end(port):
            self._refuse(at, f"{name} is a host's link", "name a port that leads to a switch")
        return port

    def _refuse(self, at: FieldPath, problem: str, hint: str) -> None:
        self.errors.append(FieldError(None, at, problem, hint))
