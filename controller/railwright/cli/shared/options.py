"""Single options that several commands have, and the parsers of their values."""

import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

if TYPE_CHECKING:
    from railwright.api.switch import Management


class Transport(StrEnum):
    TLS = "TLS"
    SKIP_VERIFY = "InsecureSkipVerify"
    PLAINTEXT = "InsecurePlaintext"


class Format(StrEnum):
    text = "text"
    json = "json"


def option_in(panel: str | None) -> Callable[..., Any]:
    """Returns a `typer.Option` that takes its help first, and is shown in the given panel."""

    def option(help: str, *names: str, **settings: Any) -> Any:
        return typer.Option(*names, help=help, rich_help_panel=panel, **settings)

    return option


option = option_in(None)

DEFAULT_STATE = Path(".railwright")
Current = Annotated[
    Path | None, option("Use saved SWITCH.json files instead of live switches.", metavar="DIR")
]
ConfigsOut = Annotated[Path, option("The folder to write each SWITCH.json to.", metavar="DIR")]
PlatformFiles = Annotated[
    list[Path] | None,
    option("A file of your own Platforms. Repeatable.", "-f", "--file", metavar="PATH"),
]
Yang = Annotated[
    Path | None, option("Validate against the switches' YANG models, cached here.", metavar="DIR")
]
Undo = Annotated[str | None, option("Undo a rollout that `history` lists.", metavar="ROLLOUT")]
JobFabric = Annotated[str | None, option("The job's Fabric, if it has several.", metavar="NAME")]
Delays = Annotated[bool, option("Make each Set take as long as it would on SONiC.", "--delays")]
DryRun = Annotated[bool, option("Show the plan, and change nothing.", "--dry-run")]
Yes = Annotated[bool, option("Do not ask for confirmation.", "-y", "--yes")]
Force = Annotated[bool, option("Overwrite files in --out that have been edited.", "--force")]
Prune = Annotated[bool, option("Revoke ports and services that the input omits.", "--prune")]
AllowDisruption = Annotated[
    bool, option("Allow changes that take ports down.", "--allow-disruption")
]
TakeOver = Annotated[
    bool, option("Take the switches from a stopped operator or another Fabric.", "--take-over")
]
LedgersLost = Annotated[
    bool,
    option("Keep changes whose original values, saved by `apply`, are lost.", "--ledgers-lost"),
]

COLLECTIVES = {
    "all-reduce": "AllReduce",
    "all-gather": "AllGather",
    "reduce-scatter": "ReduceScatter",
    "all-to-all": "AllToAll",
}


def parse_collective(text: str) -> str:
    """Also accepts the spellings of a TrafficProfile and of nccl-tests."""
    for name in COLLECTIVES.values():
        if name.lower() == re.sub("[-_]", "", text.lower()):
            return name
    raise typer.BadParameter(f"use one of {', '.join(COLLECTIVES)}")


def parse_address(flag: str, host: str, transport: Transport, *, ssh: bool) -> "Management":
    """Parses a switch's `ADDRESS[:PORT]`. `flag` names the option in an error."""
    from railwright.api.switch import Management

    try:
        url = urlsplit(f"//[{host}]" if host.count(":") > 1 and "[" not in host else f"//{host}")
        if url.path or url.query or url.fragment or "@" in host:
            raise ValueError(host)
        port = {} if url.port is None else {"sshPort" if ssh else "port": url.port}
        gnmi = {} if transport is Transport.TLS else {"transport": transport.value}
        fields = {"protocol": "Ssh"} if ssh else gnmi
        return Management.model_validate({"address": url.hostname, **port, **fields})
    except ValueError:
        example = "leaf-1, 10.0.0.1:8080 or [fd00::1]:8080"
        raise typer.BadParameter(f"write {flag} like {example}") from None
