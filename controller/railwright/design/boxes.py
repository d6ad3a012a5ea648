"""Models a switch or chassis as a row of equal ports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from railwright.api.platform import PlatformPort, PlatformSpec
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.topology.breakout import broken_out, data_ports, why_not_split

BREAKOUTS = (1, 2, 4, 8)


class Socket(NamedTuple):
    slot: int
    asic: int
    port: str


@dataclass(frozen=True, eq=False)
class Box:
    platform: PlatformSpec
    breakout: int

    @cached_property
    def split_platform(self) -> PlatformSpec:
        return broken_out(self.platform, self.breakout)

    @cached_property
    def ports(self) -> list[PlatformPort]:
        """The ports of one line card, or of a whole fixed switch."""
        return data_ports(self.split_platform)

    @property
    def speed_gbps(self) -> int:
        return self.ports[0].speed_gbps or 0

    @property
    def is_chassis(self) -> bool:
        return self.platform.most_line_cards is not None

    @cached_property
    def asics(self) -> list[int]:
        return sorted({port.asic for port in self.ports})

    @cached_property
    def sockets(self) -> list[Socket]:
        slots = range(1, (self.platform.most_line_cards or 1) + 1)
        return [Socket(slot, port.asic, port.name) for slot in slots for port in self.ports]

    @cached_property
    def ports_per_cage(self) -> int:
        """How many links one optical module carries."""
        cages = Counter(port.index for port in self.ports)
        return 1 if None in cages else min(cages.values())


class Catalogue:
    """The boxes that a design can be made of."""

    def __init__(self, platforms: Mapping[str, PlatformSpec]) -> None:
        self.platforms = platforms
        self.by_speed = cache(self._variants)

    def whole(self, hwsku: str) -> Box:
        return next(iter(self.by_speed(hwsku).values()))

    @property
    def chassis(self) -> list[str]:
        return [hwsku for hwsku, p in self.platforms.items() if p.voq and p.most_line_cards]

    def _variants(self, hwsku: str) -> dict[int, Box]:
        """Returns an hwsku at each speed that its ports support, fastest first."""
        if hwsku not in self.platforms:
            choices = f"give its Platform with -f, or use one of {listed(self.platforms, 20)}"
            hint = suggest(hwsku, self.platforms, choices)
            raise UserError(f"No Platform describes {hwsku}; {hint}")
        platform = self.platforms[hwsku]
        if not (speed := data_ports(platform)[0].speed_gbps):
            raise UserError(f"The Platform of {hwsku} gives its ports no speed; add speedGbps")
        possible = (ways for ways in BREAKOUTS if not why_not_split(platform, ways))
        return {speed // ways: Box(platform, ways) for ways in possible}
