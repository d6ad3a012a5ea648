"""The six kinds, and a set of resources of any of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from railwright.api.base import Ref, Resource
from railwright.api.errors import FieldError
from railwright.api.fabric import Fabric
from railwright.api.intent import FabricIntent
from railwright.api.platform import Platform
from railwright.api.profile import TrafficProfile
from railwright.api.switch import Switch
from railwright.api.tenant import Tenant

KINDS: dict[str, type[Resource]] = {
    kind.__name__: kind for kind in (Fabric, Switch, Platform, TrafficProfile, Tenant, FabricIntent)
}

R = TypeVar("R", bound=Resource)


@dataclass
class Resources:
    items: dict[Ref, Resource] = field(default_factory=dict)
    broken: set[Ref] = field(default_factory=set)
    """Objects that exist but did not load. A reference to one is not a second error."""
    partial: dict[Ref, list[FieldError]] = field(default_factory=dict)
    """Fabrics that loaded only without their templates, with the templates' errors."""

    @classmethod
    def of(cls, resources: Iterable[Resource]) -> "Resources":
        return cls({resource.ref: resource for resource in resources})

    def all(self, kind: type[R]) -> list[R]:
        """Returns the oldest first, so that a conflict is reported on the newer object."""
        name = kind.__name__  # Comparing it first saves pydantic's slow `isinstance`.
        found = (i for ref, i in self.items.items() if ref.kind == name and isinstance(i, kind))
        return sorted(found, key=lambda item: item.metadata.creation_timestamp)

    def get(self, kind: type[R], name: str) -> R | None:
        item = self.items.get(Ref(kind.__name__, name))
        return item if isinstance(item, kind) else None

    def lacks(self, kind: type[Resource], name: str) -> bool:
        ref = Ref(kind.__name__, name)
        return ref not in self.items and ref not in self.broken

    def any_broken(self, kind: type[Resource]) -> bool:
        return any(ref.kind == kind.__name__ for ref in self.broken)
