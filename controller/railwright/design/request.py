"""The options of `design`, and the errors that suggest a feasible alternative."""

import math
import re
import shlex
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from railwright.common.errors import UserError


class Ratio(NamedTuple):
    """Bandwidth down to bandwidth up."""

    down: int = 1
    up: int = 1

    @classmethod
    def parse(cls, text: str) -> "Ratio":
        """Parses `3:1`, `1.5:1` or `3`."""
        number = r"\s*([0-9]{1,3}(?:\.[0-9]{1,2})?)\s*"
        if found := re.fullmatch(f"{number}(?::{number})?", text):
            down, up = (round(float(part or 1) * 100) for part in found.groups())
            if down and up and max(down, up) < 1000 * (common := math.gcd(down, up)):
                return cls(down // common, up // common)
        raise ValueError(f"{text!r} is not a ratio; write it like 1:1 or 3:1")

    def split(self, ports: int) -> tuple[int, int]:
        """Returns the most downlinks and uplinks that keep the ratio exactly."""
        units = ports // (self.down + self.up)
        return units * self.down, units * self.up

    def uplinks_for(self, downlinks: int) -> int:
        return math.ceil(downlinks * self.up / self.down)

    def __str__(self) -> str:
        return f"{self.down}:{self.up}"


_FRONTEND_RATIO, _SITE_RATIO = Ratio(3, 1), Ratio(7, 1)


@dataclass(frozen=True)
class Request:
    """The options of `design`, named as its flags. None lets `design` choose."""

    gpus: int
    hwsku: str
    files: tuple[str, ...] = ()
    gpus_per_node: int = 8
    rails: int | None = None
    layout: str | None = None
    tiers: int | None = None
    planes: int | None = None
    oversubscription: tuple[Ratio, ...] = (Ratio(),)
    nic_gbps: int | None = None
    radix: int | None = None
    scheduling: str | None = None
    grow_to: int | None = None
    cable_meters: tuple[float, ...] = ()
    unnumbered: bool = False
    port_channels: bool = False
    dual_port_nics: bool = False
    domain_gpus: int | None = None
    scale_up_links: int = 0
    frontend: bool = False
    frontend_hwsku: str | None = None
    frontend_oversubscription: Ratio = _FRONTEND_RATIO
    storage_ports: int = 0
    storage_on: str | None = None
    storage_share: int = 20
    sites: int = 1
    site_km: float | None = None
    site_oversubscription: Ratio = _SITE_RATIO
    border_hwsku: str | None = None
    lossy_sites: bool = False
    macsec_secret: str | None = None
    addresses: str = "10.0.0.0/8"
    node_prefix: str = "node-"
    management_domain: str | None = None
    sonic_version: str = "202605"

    @property
    def gpus_per_step(self) -> int:
        """Sites are equal, and hold whole nodes."""
        return self.gpus_per_node * self.sites

    @property
    def options(self) -> dict[str, Any]:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    @property
    def command(self) -> str:
        words = ["railwright", "design"]
        for name, value in self.options.items():
            if name == "files":
                words += (word for path in value for word in ("-f", path))
            else:
                words += [flag(name)] if value is True else [flag(name), _spelled(value)]
        return shlex.join(words)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _spelled(value: object) -> str:
    if isinstance(value, tuple) and not isinstance(value, Ratio):
        return ",".join(map(_spelled, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


class Impossible(UserError):
    """The request cannot be met. Each of `instead` is a change of options that would help."""

    def __init__(self, reason: str, *instead: dict[str, Any]) -> None:
        super().__init__(reason)
        self.instead = instead


class TooLarge(Impossible):
    """The request could also be met with fewer GPUs."""
