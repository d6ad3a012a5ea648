"""The platforms that ship with Railwright, and the user's own on top of them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from railwright.api.faults import Fault, InvalidInput
from railwright.api.kinds import Resources
from railwright.api.loading import Loaded
from railwright.api.platform import Platform, PlatformSpec

INTENTS = Path(__file__).parent.parent / "intents"


@cache
def built_in() -> dict[str, PlatformSpec]:
    loaded = Loaded([INTENTS / "platforms"])
    if loaded.faults:
        raise InvalidInput(loaded.faults)
    return {platform.spec.hwsku: platform.spec for platform in loaded.resources.all(Platform)}


def by_hwsku(resources: Resources) -> dict[str, PlatformSpec]:
    return built_in() | {p.spec.hwsku: p.spec for p in reversed(resources.all(Platform))}


def platform_faults(resources: Resources) -> Iterator[Fault]:
    first: dict[str, Platform] = {}
    for platform in resources.all(Platform):
        other = first.setdefault(platform.spec.hwsku, platform)
        if other is not platform:
            problem = f"Platform {other.name} describes {platform.spec.hwsku} too"
            yield Fault(platform.ref, ("spec", "hwsku"), problem, "keep one", "DuplicateHwsku")
