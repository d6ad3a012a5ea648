"""What every resource shares: strictness, naming, metadata and conditions."""

import re
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from railwright.api.constraints import invalid, keyed_by

GROUP = "railwright.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
LABEL_PATTERN = rf"^{_LABEL}$"
NAME_PATTERN = rf"^{_LABEL}(\.{_LABEL})*$"
Label = Annotated[str, Field(pattern=LABEL_PATTERN, max_length=63)]
Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=253)]

FieldPath = tuple[str | int, ...]


STRICT = ConfigDict(
    alias_generator=to_camel,
    extra="forbid",
    strict=True,
    defer_build=True,
)
"""Strict like the API server, so that a file means the same to kubectl and to the CLI."""


class Model(BaseModel):
    model_config = STRICT | ConfigDict(frozen=True)


def is_name(text: str) -> bool:
    """Whether Kubernetes accepts this as an object's name."""
    return len(text) <= 253 and bool(re.fullmatch(NAME_PATTERN, text))


def as_name(text: str, most: int = 200) -> str:
    """Returns the closest valid Kubernetes name to the text, which may be empty."""
    if len(text) <= most and re.fullmatch(NAME_PATTERN, text):
        return text
    labels = (re.sub("[^a-z0-9]+", "-", part).strip("-") for part in text.lower()[:most].split("."))
    return ".".join(filter(None, labels))


# Set by the API server and printed by `kubectl get -o yaml`; nothing here depends on them.
_SERVER_METADATA = {
    "deletionGracePeriodSeconds",
    "generateName",
    "managedFields",
    "ownerReferences",
    "selfLink",
}


class Metadata(Model):
    name: Name
    namespace: Label | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: list[str] = []
    uid: str = ""
    generation: int = 0
    resource_version: str = ""
    creation_timestamp: str = ""
    deletion_timestamp: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_server_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if k not in _SERVER_METADATA and v is not None}


class StatusModel(Model):
    """Ignores unknown fields, since a newer release may have written them."""

    model_config = ConfigDict(extra="ignore")


class Condition(StatusModel):
    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str = ""
    observed_generation: int = 0
    last_transition_time: str


class Status(StatusModel):
    observed_generation: int = 0
    """The generation that the conditions describe."""
    conditions: list[Condition] = Field(default=[], json_schema_extra=keyed_by("type"))
    """`Ready`, with `Reconciling` or `Stalled` while it is false."""


class Ref(NamedTuple):
    kind: str
    name: str
    namespace: str | None = None

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @classmethod
    def from_key(cls, kind: str, key: str) -> "Ref":
        namespace, _, name = key.rpartition("/")
        return cls(kind, name, namespace or None)

    def __str__(self) -> str:
        return f"{self.kind} {self.key}".strip()


class Column(NamedTuple):
    """A column of `kubectl get`."""

    name: str
    path: str
    type: str = "string"
    wide: bool = False


class Resource(Model):
    plural: ClassVar[str]
    short_name: ClassVar[str]
    namespaced: ClassVar[bool] = False
    columns: ClassVar[tuple[Column, ...]] = ()

    api_version: Literal["railwright.dev/v1alpha1"]
    kind: str
    metadata: Metadata
    status: Status = Status()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.name, self.metadata.namespace if self.namespaced else None)

    @property
    def is_ready(self) -> bool:
        ready = ("Ready", "True", self.metadata.generation)
        conditions = self.status.conditions
        return any((c.type, c.status, c.observed_generation) == ready for c in conditions)

    def as_given(self) -> dict[str, Any]:
        """Returns its manifest, without the status or the fields that were left out."""
        return self.model_dump(
            by_alias=True, exclude_unset=True, exclude_none=True, exclude={"status"}
        )

    @model_validator(mode="after")
    def _has_namespace(self) -> "Resource":
        if self.namespaced and not self.metadata.namespace:
            hint = "add it: the namespace decides the tenant"
            raise invalid("is missing", hint, "metadata", "namespace")
        return self
