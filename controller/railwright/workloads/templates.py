"""Reads what a pod template or a DRA claim requests."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from railwright.api.base import FieldPath, as_name
from railwright.api.shared_gpus import NVIDIA_GPU, fractions_among
from railwright.api.workloads import CLASS_RESOURCE_PREFIX
from railwright.workloads.fields import Field

PROFILE_ANNOTATION = "railwright.dev/profile"
NETWORKS_ANNOTATION = "k8s.v1.cni.cncf.io/networks"
_NETWORK_ANNOTATIONS = (NETWORKS_ANNOTATION, "v1.multus-cni.io/default-network")
_FRACTION_DEVICES = "gpu-fraction-num-devices"
CLAIM, CLAIM_TEMPLATE = "ResourceClaim", "ResourceClaimTemplate"


class ClaimSource(NamedTuple):
    kind: str
    name: str


class SharedClaim(NamedTuple):
    """Claims that a job's operator makes from a template, each for several pods."""

    path: FieldPath
    """Where the job requests them, which distinguishes them from others of the same template."""
    copies: int
    template: str
    namespace: str
    spec: Field
    """The claim's spec, if the template is inline in the job."""


class DeviceRequest(NamedTuple):
    name: str
    """The name in an allocation's results: `request`, or `request/alternative`."""
    device_class: str
    amount: int | None
    """None requests all that the node has."""
    is_fallback: bool = False


@dataclass(frozen=True, slots=True)
class Template:
    resources: Mapping[str, int] = field(default_factory=dict)
    """Extended resources only, with any annotation that asks for a fraction of a GPU."""
    claims: tuple[ClaimSource, ...] = ()
    host_network: bool = False
    has_attachments: bool = False
    profile: str | None = None
    shared_claims: tuple[SharedClaim, ...] = ()

    @property
    def has_only_gpus(self) -> bool:
        has_more = self.host_network or self.has_attachments or self.claims or self.shared_claims
        return self.resources.keys() == {NVIDIA_GPU} and not has_more


class Role(NamedTuple):
    name: str
    pods: int | None
    """How many run at once. None for one on each node."""
    template: Template


def profile_in(owner: Field) -> str | None:
    return owner["metadata"]["annotations"][PROFILE_ANNOTATION].text() or None


def profile_named(annotation: str) -> str:
    """Turns any annotation into a valid name, so that the API server accepts the FabricIntent."""
    return as_name(annotation, 253) or "unnamed"


def has_attachments(annotations: Field) -> bool:
    """Whether a pod asks Multus for further networks, which may be on any NIC."""
    return any(annotations[key].text().strip(" []\n") for key in _NETWORK_ANNOTATIONS)


def read_template(
    template: Field, overrides: Mapping[str, Field] = {}, patches: Iterable[Field] = ()
) -> Template:
    """Merges `overrides` into the named containers' resources, and `patches` into annotations."""
    metadata = [layer["metadata"] for layer in (template, *patches)]
    return read_pod(template.need("spec"), metadata, overrides)


def read_pod(
    spec: Field, metadata: Sequence[Field], overrides: Mapping[str, Field] = {}
) -> Template:
    """Reads a pod's spec. Later items of `metadata` override earlier ones."""
    layers = [layer["annotations"] for layer in metadata]
    profiles = (annotations[PROFILE_ANNOTATION].text() for annotations in reversed(layers))
    running, starting = Counter[str](), Counter[str]()
    for container in spec["initContainers"]:
        asked = extended_resources(container["resources"])
        if container["restartPolicy"].text() == "Always":
            running += asked
        else:
            starting |= running + asked
    for container in spec.need("containers"):
        override = overrides.get(container["name"].text(), Field(None))
        running += extended_resources(container["resources"], override)
    return Template(
        resources=dict(running | starting) | fraction(*layers),
        claims=tuple(map(_claim_source, spec["resourceClaims"])),
        host_network=spec["hostNetwork"].flag(),
        has_attachments=any(map(has_attachments, layers)),
        profile=next(filter(None, profiles), None),
    )


def fraction(*layers: Field) -> dict[str, int]:
    """Returns any annotation that requests a fraction of a GPU, with its number of devices."""
    annotations = {key: value for layer in layers for key, value in layer.entries().items()}
    # The scheduler validates the amounts. Check only that they are text, as the API server does.
    amounts = {name: annotations[name].text() for name in fractions_among(annotations)}
    if not amounts:
        return {}
    return {min(amounts): max(annotations.get(_FRACTION_DEVICES, Field(None)).devices(), 1)}


def extended_resources(*layers: Field) -> Counter[str]:
    """Counts the extended resources requested. A limit is used where the request is left out."""
    amounts = {
        name: amount.devices()
        for resources in layers
        for bound in ("limits", "requests")
        for name, amount in resources[bound].entries().items()
        if _is_extended(name)
    }
    return +Counter(amounts)


def _is_extended(resource: str) -> bool:
    is_native = "/" not in resource or resource.partition("/")[0].endswith("kubernetes.io")
    return not is_native or resource.startswith(CLASS_RESOURCE_PREFIX)


def _claim_source(claim: Field) -> ClaimSource:
    claim = claim["source"] or claim  # Before Kubernetes 1.31.
    if name := claim["resourceClaimName"].text():
        return ClaimSource(CLAIM, name)
    return ClaimSource(CLAIM_TEMPLATE, claim.need("resourceClaimTemplateName").text())


def device_requests(kind: str, claim: Field) -> Iterator[DeviceRequest]:
    return requests_in(claim["spec"]["spec"] if kind == CLAIM_TEMPLATE else claim["spec"])


def requests_in(spec: Field) -> Iterator[DeviceRequest]:
    for request in spec["devices"]["requests"]:
        name = request["name"].text()
        alternatives = list(request["firstAvailable"])
        for rank, option in enumerate(alternatives):
            yield _request(f"{name}/{option['name'].text()}", option, is_fallback=rank > 0)
        if not alternatives:
            # Before v1beta2, the fields of `exactly` were the request's own.
            yield _request(name, request if request["deviceClassName"] else request.need("exactly"))


def _request(name: str, request: Field, *, is_fallback: bool = False) -> DeviceRequest:
    amount = None if request["allocationMode"].text() == "All" else request["count"].count(1)
    return DeviceRequest(name, request.need("deviceClassName").text(), amount, is_fallback)
