"""Runs `ib_write_bw` over Soft-RoCE.

Soft-RoCE works only in the guest's first namespace. Each NIC's RDMA engine is therefore a device
there, with the NIC's addresses, and the host relays RoCE frames between that device and its cable.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from ipaddress import ip_address
from itertools import count, product
from typing import NamedTuple

from railwright.lab.packets.derive.devices import MTU
from railwright.lab.packets.errors import CannotExpress, LabError
from railwright.lab.packets.host import Nic
from railwright.lab.packets.kernel import Kernel, wait_until
from railwright.lab.packets.nftables import Chain, transaction
from railwright.lab.packets.packet import ROCE_PORT, Arrival

MESSAGE_BYTES, MESSAGES = 4096, 16
_FIRST_PORT, _FIRST_TABLE = 18515, 1000
_GATEWAYS = {4: "169.254.0.1", 6: "fe80::1"}
_ACK_TIMEOUT = 16
"""The exponent in 4 µs * 2**n, which makes 268 ms. An emulated guest on a busy core is slow."""
_MOST_RETRIES = 7
_AT_ONCE = 4
_LISTENING = "0A"
_ENGINE = "engine"
_TRANSPORT_HEADER = {4: slice(42, 54), 6: slice(62, 74)}
"""Where a RoCE frame has its queue pair and its sequence number, which starts at random."""


class End(NamedTuple):
    nic: Nic
    address: str
    gateway_mac: str


Pair = tuple[End, End]


def reached(frames: Iterable[tuple[str, str]], sender: End, receiver: End) -> set[str]:
    """Returns the namespaces of the NICs that got any frame that one end sent to the other.

    Addresses cannot tell, since tenants may share them. Frames are matched by their RoCE headers.
    """
    header, taps = _TRANSPORT_HEADER[ip_address(sender.address).version], defaultdict(set)
    for tap, written in frames:
        packet = Arrival(tap, frame := bytes.fromhex(written)).packet
        if packet and (packet.destination, packet.port) == (receiver.address, ROCE_PORT):
            taps[frame[header]].add(tap)
    theirs = (tap for seen in taps.values() if _engine_tap(sender.nic) in seen for tap in seen)
    return {tap for tap in theirs if not tap.endswith(f"/{_ENGINE}")}


def _engine_tap(nic: Nic) -> str:
    return f"{nic.namespace}/{_ENGINE}"


class Rdma:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._engines: dict[Nic, int] = {}
        self._addressed: set[End] = set()
        self._ports = count(_FIRST_PORT)

    def write(self, pairs: Sequence[Pair]) -> list[bool]:
        """Writes from each pair's first end to its second, and returns which completed."""
        if not self._kernel.is_guest:
            raise CannotExpress("RDMA in plain namespaces", "use the guest")
        self._prepare({end: None for pair in pairs for end in pair})
        completed: dict[Pair, bool] = {}
        while left := [pair for pair in pairs if pair not in completed]:
            # Retries are counted per NIC, so each NIC runs at most one write at a time.
            batch = [*{pair[0].nic: pair for pair in left}.values()][:_AT_ONCE]
            completed |= self._write_at_once(batch)
        return [completed[pair] for pair in pairs]

    def _write_at_once(self, pairs: Sequence[Pair]) -> dict[Pair, bool]:
        kernel = self._kernel
        with ExitStack() as stack:

            def start(end: End, port: int, *server: str) -> int:
                process: int = kernel.call("start", "", [*self._command(end, port), *server])
                stack.callback(kernel.call, "stop", process)
                return process

            ports = {pair: next(self._ports) for pair in pairs}
            retries = {pair: self._retries(pair[0]) for pair in pairs}
            servers = {pair: start(pair[1], ports[pair]) for pair in pairs}
            for pair in pairs:
                listens = partial(self._listens, servers[pair], ports[pair])
                wait_until(listens, "ib_write_bw listens", 0.2)
            # The two exchange queue pair numbers over loopback, in place of a front-end network.
            clients = {pair: start(pair[0], ports[pair], "127.0.0.1") for pair in pairs}
            return {pair: self._completes(clients[pair], pair[0], retries[pair]) for pair in pairs}

    def _command(self, end: End, port: int) -> list[str]:
        device = f"rxe{self._engines[end.nic]}"
        gid_index = partial(self._kernel.call, "gid_index", device, end.address)
        index = wait_until(gid_index, f"{device} has its address")
        return [
            *("ib_write_bw", f"--ib-dev={device}", f"--gid-index={index}", f"--port={port}"),
            *(f"--size={MESSAGE_BYTES}", f"--iters={MESSAGES}", f"--qp-timeout={_ACK_TIMEOUT}"),
            *("--mtu=1024", "--CPU-freq"),
        ]

    def _listens(self, server: int, port: int) -> bool:
        status, output = self._kernel.call("poll", server)
        if status is not None:
            raise LabError(f"ib_write_bw ended before it had a client:\n{output}")
        tables = self._kernel.call("read", "", ["/proc/net/tcp", "/proc/net/tcp6"])
        rows = (line.split() for table in tables for line in table.splitlines())
        return any(row[1].endswith(f":{port:04X}") and row[3] == _LISTENING for row in rows)

    def _completes(self, client: int, sender: End, earlier_retries: int) -> bool:
        """Whether a write completes before a real NIC would give up. Soft-RoCE retries for ever."""
        poll = partial(self._kernel.call, "poll", client)

        def is_over() -> bool:
            return poll()[0] is not None or self._retries(sender) > earlier_retries + _MOST_RETRIES

        wait_until(is_over, "ib_write_bw ends", 0.2)
        status, output = poll()
        if status:
            raise LabError(f"ib_write_bw failed:\n{output}")
        return status is not None

    def _retries(self, end: End) -> int:
        counters = f"/sys/class/infiniband/rxe{self._engines[end.nic]}/ports/1/hw_counters"
        return int(self._kernel.call("read", "", [f"{counters}/completer_retry_err"])[0])

    def _prepare(self, ends: Iterable[End]) -> None:
        kernel, commands = self._kernel, {4: list[str](), 6: list[str]()}
        if not self._engines:
            kernel.sysctl("", {"ipv4/conf/all/accept_local": 1, "ipv6/conf/default/accept_dad": 0})
            # Otherwise one engine would reach another locally, bypassing the cables.
            for lines in commands.values():
                lines += ["rule add pref 100 table local", "rule del pref 0"]
        new = [end for end in ends if end not in self._addressed]
        self._add_engines(nics := [*{e.nic: None for e in new if e.nic not in self._engines}])
        for number, lines in product((self._engines[nic] for nic in nics), commands.values()):
            # By device, since two engines may have the same address.
            lines.append(f"rule add pref 10 oif rdma{number} table {_FIRST_TABLE + number}")
        for end in new:
            number, version = self._engines[end.nic], ip_address(end.address).version
            device, table = f"dev rdma{number}", f"table {_FIRST_TABLE + number}"
            commands[version] += [
                f"address add {end.address} {device}",
                f"neighbour replace {_GATEWAYS[version]} {device} lladdr {end.gateway_mac}",
                f"route replace default via {_GATEWAYS[version]} {device} onlink {table}",
            ]
        for family, lines in commands.items():
            kernel.ip("", lines, f"-{family}")
        self._addressed.update(new)

    def _add_engines(self, nics: Sequence[Nic]) -> None:
        if not nics:
            return
        kernel, numbered = self._kernel, dict(zip(nics, count(len(self._engines))))
        veths = (
            f"link add name rdma{number} address {nic.mac} mtu {MTU} up type veth "
            f"peer name {_ENGINE} mtu {MTU} netns {nic.namespace}"
            for nic, number in numbered.items()
        )
        kernel.ip("", veths)
        roce = f"udp dport {ROCE_PORT} fwd to"
        for nic in nics:
            ways = {"inward": (nic.device, _ENGINE), "outward": (_ENGINE, nic.device)}
            passing = {
                ("netdev", name): Chain([f'{roce} "{b}"'], f'ingress device "{a}" priority 0')
                for name, (a, b) in ways.items()
            }
            kernel.ip(nic.namespace, [f"link set dev {_ENGINE} arp off up"])
            kernel.nft(nic.namespace, transaction({}, passing))
            kernel.call("tap", nic.namespace, _ENGINE, _engine_tap(nic))
        links = (f"link add rxe{n} type rxe netdev rdma{n}\n" for n in numbered.values())
        kernel.run("", "rdma", "-b", "-", script="".join(links))
        self._engines |= numbered
