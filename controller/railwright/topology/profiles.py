"""The built-in traffic profiles, and the user's own, which override them.

A built-in profile is not a resource. It is read only when something names it, so it cannot cause an
error in an input that does not.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from railwright.api.fabric import Fabric, FabricSpec, TrafficClass
from railwright.api.kinds import Resources
from railwright.api.profile import TrafficProfile
from railwright.common.text import listed
from railwright.topology.platforms import INTENTS, read_built_in

_TRAINING_CLASS = "rdma"


@cache
def files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(INTENTS.glob("profiles/*.yaml"))}


@cache
def built_in(name: str) -> TrafficProfile:
    return read_built_in(files()[name]).all(TrafficProfile)[0]


def is_built_in(resources: Resources, name: str) -> bool:
    """Whether no resource overrides the name. An invalid one does, so a typo changes no figure."""
    return name in files() and resources.lacks(TrafficProfile, name)


def names(resources: Resources) -> list[str]:
    own = (profile.name for profile in resources.all(TrafficProfile))
    return [*dict.fromkeys((*own, *files()))]


def named(resources: Resources, name: str, fabrics: Iterable[FabricSpec]) -> TrafficProfile | None:
    """Returns the user's profile, or else the built-in one in a class that these fabrics have."""
    if not is_built_in(resources, name):
        return resources.get(TrafficProfile, name)
    profile, fabrics = built_in(name), list(fabrics)
    wanted = profile.spec.class_name
    if not fabrics or any(fabric.class_named(wanted) for fabric in fabrics):
        return profile
    if not (other := next(filter(None, (_substitute(f, wanted) for f in fabrics)), None)):
        return None
    spec = profile.spec.model_copy(update={"class_name": other.name})
    return profile.model_copy(update={"spec": spec})


def _substitute(fabric: FabricSpec, wanted: str) -> TrafficClass | None:
    """Returns the class to use for a missing one. Among several, storage's cannot be guessed."""
    is_plain = wanted == _TRAINING_CLASS or len(fabric.lossless_classes) <= 1
    return fabric.default_class if is_plain else None


def class_mismatch(name: str, fabrics: list[Fabric]) -> tuple[str, str]:
    """Returns the problem and hint for a built-in profile for which `named` found no class."""
    wanted = built_in(name).spec.class_name
    where = f"Fabric {listed(fabric.name for fabric in fabrics)}"
    problem = f"the built-in profile {name} needs a class {wanted}, which {where} lacks"
    if lossless := sorted({c.name for fabric in fabrics for c in fabric.spec.lossless_classes}):
        choice = f"set its class to one of {listed(lossless)}"
        return problem, f"save `railwright profiles {name}` as your own, and {choice}"
    return problem, "add a lossless class, or name another in hosts.defaultClass"
