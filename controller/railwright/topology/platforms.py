"""The built-in platforms, and the user's own, which override them."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from railwright.api.errors import FieldError, InvalidInput
from railwright.api.kinds import Resources
from railwright.api.platform import Platform, PlatformSpec
from railwright.api.reasons import Reason
from railwright.manifests.loading import Loaded

INTENTS = Path(__file__).parent.parent / "intents"


class _Platforms(Mapping[str, PlatformSpec]):
    """Reads a built-in platform's file, named after its hwsku, only when it is needed."""

    def __init__(self, own: dict[str, PlatformSpec]) -> None:
        self._own = own

    def __getitem__(self, hwsku: str) -> PlatformSpec:
        if hwsku in self._own:
            return self._own[hwsku]
        return _read(_files()[hwsku.lower()])[hwsku]

    def __iter__(self) -> Iterator[str]:
        return iter(built_in() | self._own)

    def __len__(self) -> int:
        return len(built_in() | self._own)

    def __eq__(self, other: object) -> bool:
        return self._own == other._own if isinstance(other, _Platforms) else super().__eq__(other)


@cache
def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(INTENTS.glob("platforms/*.yaml"))}


def read_built_in(path: Path) -> Resources:
    loaded = Loaded([path])
    if loaded.errors:
        raise InvalidInput(loaded.errors)
    return loaded.resources


@cache
def _read(path: Path) -> dict[str, PlatformSpec]:
    return {p.spec.hwsku: p.spec for p in read_built_in(path).all(Platform)}


@cache
def built_in() -> dict[str, PlatformSpec]:
    return {hwsku: spec for path in _files().values() for hwsku, spec in _read(path).items()}


def by_hwsku(resources: Resources) -> Mapping[str, PlatformSpec]:
    return _Platforms({p.spec.hwsku: p.spec for p in reversed(resources.all(Platform))})


def platform_errors(resources: Resources) -> Iterator[FieldError]:
    first: dict[str, Platform] = {}
    for platform in resources.all(Platform):
        other = first.setdefault(platform.spec.hwsku, platform)
        if other is not platform:
            problem = f"Platform {other.name} describes {platform.spec.hwsku} too"
            path = ("spec", "hwsku")
            yield FieldError(platform.ref, path, problem, "keep one", Reason.DUPLICATE_HWSKU)
