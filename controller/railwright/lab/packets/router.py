"""FRR's daemons in one namespace."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from railwright.lab.packets.derive.frr import Peer
from railwright.lab.packets.errors import LabError
from railwright.lab.packets.kernel import Kernel, wait_until
from railwright.lab.packets.steps import Step, transition

_SONIC_ZEBRA = ("ip nht resolve-via-default", "ipv6 nht resolve-via-default")


class Router:
    """Starts zebra at once, and each other daemon when it first has configuration."""

    def __init__(self, kernel: Kernel, namespace: str) -> None:
        self._kernel, self._namespace = kernel, namespace
        self._folder = f"/run/frr/{namespace}"
        self._processes: dict[str, int] = {}
        self._steps: dict[str, Sequence[Step]] = {}
        kernel.call("make_folder", self._folder)
        self.start("zebra")

    def start(self, daemon: str) -> None:
        if daemon in self._processes:
            return
        if [*self._processes] == ["zebra"]:
            self.ask("zebra", "configure terminal", *_SONIC_ZEBRA)
        folder = self._folder
        command = [
            *(daemon, "--config_file", "/dev/null", "--vty_port", "0", "--log", "stdout"),
            *("--vty_socket", folder, "--socket", f"{folder}/zserv"),
            *("--pid_file", f"{folder}/{daemon}.pid"),
        ]
        self._processes[daemon] = self._kernel.call("start", self._namespace, command)

    def configure(self, daemon: str, steps: Sequence[Step]) -> bool:
        """Applies a daemon's configuration, and returns whether anything changed."""
        if commands := transition(self._steps.get(daemon, ()), steps):
            self.start(daemon)
            self.ask(daemon, *commands)
        self._steps[daemon] = steps
        return bool(commands)

    def load(self, frr_conf: str) -> None:
        """Loads a site's own file, once, as SONiC does in the `split-unified` routing mode."""
        for daemon in ("staticd", "bgpd"):
            self.start(daemon)
            self.ask(daemon, "show version")
        # vtysh would otherwise ask PAM, which the guest lacks.
        login = "username root nopassword\n"
        self._kernel.run("", "tee", f"{self._folder}/vtysh.conf", script=login)
        places = ("--vty_socket", self._folder, "--config_dir", self._folder)
        self._kernel.run("", "vtysh", *places, "--inputfile", "/dev/stdin", script=frr_conf)

    def ask(self, daemon: str, *commands: str) -> str:
        """Runs commands in a daemon, and returns the last one's output."""

        def answers() -> Any:
            found = self._kernel.call("vty", f"{self._folder}/{daemon}.vty", commands)
            if found is None:
                status, log = self._kernel.call("poll", self._processes[daemon])
                if status is not None:
                    raise LabError(f"{daemon} of {self._namespace} ended:\n{log}")
            return found

        found = wait_until(answers, f"{daemon} of {self._namespace} answers")
        for command, (status, output) in zip(commands, found, strict=True):
            if status:
                raise LabError(f"FRR on {self._namespace} refused `{command}`: {output.strip()}")
        return str(found[-1][1])

    def peers(self) -> set[Peer]:
        """Returns the neighbours that are not shut down."""
        return {peer for peer, _, state in self._summary() if state["state"] != "Idle (Admin)"}

    def sessions(self) -> dict[Peer, tuple[object, ...]]:
        """Returns each established session's counts, which stop changing once it converges."""
        found: dict[Peer, tuple[object, ...]] = {}
        for peer, version, state in self._summary():
            if state["state"] == "Established":
                counts = (state.get(name) for name in ("pfxRcd", "pfxSnt", "inq", "outq"))
                found[peer] = (*found.get(peer, ()), version, *counts)
        return found

    def _summary(self) -> Iterator[tuple[Peer, int, dict[str, Any]]]:
        """Yields each neighbour in each family, with the version of that family's table."""
        if "bgpd" not in self._processes:
            return
        for vrf, families in json.loads(self.ask("bgpd", "show bgp vrf all summary json")).items():
            for family in families.values():
                for name, state in family.get("peers", {}).items():
                    yield Peer(vrf, name), family["tableVersion"], state

    def routes(self) -> list[str]:
        """Returns zebra's routes, with whether each is in the kernel, but without their ages."""
        shown = (self.ask("zebra", f"show {family} route vrf all") for family in ("ip", "ipv6"))
        return [line.rpartition(",")[0] for text in shown for line in text.splitlines()]
