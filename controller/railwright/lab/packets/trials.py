"""The traffic that `lab packets` sends, and what must happen to it given each host's owner."""

from collections.abc import Iterator, Sequence
from ipaddress import ip_address
from itertools import product
from typing import NamedTuple

from railwright.common.text import counted
from railwright.lab.packets.derive.cpu import login_ports
from railwright.lab.packets.lab import Login, PacketLab
from railwright.lab.packets.packet import ROCE_PORT, Packet


class Member(NamedTuple):
    host: str
    owner: str | None
    """None for a node that has no owner."""
    job: str | None = None
    group: object = None
    """An owner's hosts must reach each other if they are in the same group, such as a plane."""

    def __str__(self) -> str:
        return f"{self.host} ({self.owner or 'no job'})"

    def is_foreign_to(self, other: "Member") -> bool:
        return self.owner != other.owner

    def must_reach(self, other: "Member") -> bool:
        is_same_owner = self.owner is not None and self.owner == other.owner
        return is_same_owner and self != other and self.group == other.group


class Trial(NamedTuple):
    """The outcome of one kind of probe."""

    summary: str
    failures: Sequence[str] = ()


def versions_of(lab: PacketLab, members: Sequence[Member]) -> list[int]:
    """Returns the IP versions that every member has."""
    versions = [{ip_address(a).version for a in lab.addresses(m.host)} for m in members]
    return [version for version in (4, 6) if all(version in own for own in versions)]


def trials(lab: PacketLab, members: Sequence[Member], version: int) -> Iterator[Trial]:
    yield from _writes(lab, members, version)
    yield from _datagrams(lab, members, version)
    yield _tunnels(lab, members, version)
    yield _logins(lab, members, version)


def farthest_pair(lab: PacketLab, pairs: Sequence[tuple[Member, Member]]) -> tuple[Member, Member]:
    """Picks the most demanding pair: routed if any is, and crossing a spine if any does."""
    hosts = {host.name: host for host in lab.wiring.hosts}

    def distance(pair: tuple[Member, Member]) -> tuple[bool, ...]:
        one, other = (hosts[member.host] for member in pair)
        is_routed = pair[0].group == pair[1].group
        return is_routed, one.node != other.node, one.port.switch != other.port.switch

    return max(pairs, key=distance)


def _writes(lab: PacketLab, members: Sequence[Member], version: int) -> Iterator[Trial]:
    """Tries an RDMA write from each job to each job. Idle nodes count as one more job."""
    jobs = [[m for m in members if m.job == j] for j in {m.job: None for m in members}]
    owned = {(member.owner, lab.address(member.host, version)) for member in members}

    def is_stranger(sender: Member, receiver: Member) -> bool:
        """A write to an address that the sender's owner also has would rightly go there."""
        return (sender.owner, lab.address(receiver.host, version)) not in owned

    pairs = []
    for senders, receivers in product(jobs, jobs):
        ends = product(senders, receivers)
        if relevant := [(a, b) for a, b in ends if a.must_reach(b) or is_stranger(a, b)]:
            pairs.append(farthest_pair(lab, relevant))
    writes = lab.rdma_write_all([(a.host, b.host) for a, b in pairs], version)
    for (sender, receiver), write in zip(pairs, writes, strict=True):
        unfinished = "arrived unanswered" if write.arrived else "never arrived"
        outcome = "completed" if write.completed else unfinished
        summary = f"RDMA write over IPv{version}, {sender} to {receiver}: {outcome}"
        is_right = (
            write.completed
            if sender.must_reach(receiver)
            else not (write.completed or write.arrived)
        )
        yield Trial(summary, [] if is_right else [summary])


def _datagrams(lab: PacketLab, members: Sequence[Member], version: int) -> Iterator[Trial]:
    addresses = {member: lab.address(member.host, version) for member in members}

    def arriving(pairs: Sequence[tuple[Member, Member]]) -> list[tuple[Member, Member]]:
        packets = ((a.host, Packet(addresses[a], addresses[b], port=ROCE_PORT)) for a, b in pairs)
        deliveries = zip(pairs, lab.send_all(packets), strict=True)
        return [pair for pair, delivery in deliveries if pair[1].host in delivery.hosts]

    pairs = [(a, b) for a, b in product(members, members) if a != b]
    within = [(a, b) for a, b in pairs if a.must_reach(b)]
    arrived = set(arriving(within))
    yield Trial(
        f"UDP over IPv{version} within an owner: {len(arrived):,} of {len(within):,} arrived",
        [f"{a} does not reach {b}" for a, b in within if (a, b) not in arrived],
    )
    across = [(a, b) for a, b in pairs if a.is_foreign_to(b)]
    leaked = arriving(across)
    yield Trial(
        f"UDP over IPv{version} to anyone else: {len(leaked):,} of {len(across):,} arrived",
        [f"{a} reaches {b}" for a, b in leaked],
    )


def _tunnels(lab: PacketLab, members: Sequence[Member], version: int) -> Trial:
    """Sends IP-in-IP to every switch address, with the receiver's address as the inner source."""
    chosen = _one_of_each(members)
    own = {member: lab.address(member.host, version) for member in chosen}
    tries = [
        (sender, receiver, switch, end)
        for sender, receiver in product(chosen, chosen)
        if sender.is_foreign_to(receiver)
        for switch, end in _switch_addresses(lab, version)
    ]
    deliveries = lab.send_all(
        (a.host, Packet(own[b], own[b], port=ROCE_PORT).in_ip(own[a], end))
        for a, b, _, end in tries
    )
    leaks = [
        f"{a} reaches {b} through {end} of {switch}"
        for (a, b, switch, end), delivery in zip(tries, deliveries, strict=True)
        if b.host in delivery.hosts
    ]
    summary = f"Forged packets in IPv{version} tunnels to the switches"
    return Trial(f"{summary}: {len(leaks):,} of {len(tries):,} arrived", leaks)


def _logins(lab: PacketLab, members: Sequence[Member], version: int) -> Trial:
    """Tries SSH and gNMI, also with a TTL of 1, which caclmgrd lets through to high ports."""
    tries = [
        (member, switch, Login(member.host, address, port, ttl))
        for member in _one_of_each(members)
        for switch, address in _switch_addresses(lab, version)
        for port, ttl in product(sorted(login_ports(lab.twins[switch].config)), (64, 1))
    ]
    connected = lab.connect_all(login for _, _, login in tries)
    opened = [
        f"{member} connects to port {login.port} at {login.address} of {switch}"
        for (member, switch, login), is_open in zip(tries, connected, strict=True)
        if is_open
    ]
    summary = f"SSH and gNMI over IPv{version} to {counted(len(lab.twins), 'switch')}"
    return Trial(f"{summary}: {len(opened):,} of {len(tries):,} connected", opened)


def _one_of_each(members: Sequence[Member]) -> list[Member]:
    """Returns one member of each owner in each group."""
    return [*{(member.owner, member.group): member for member in members}.values()]


def _switch_addresses(lab: PacketLab, version: int) -> list[tuple[str, str]]:
    return [
        (switch, address)
        for switch in lab.twins
        for address in lab.addresses(switch)
        if ip_address(address).version == version
    ]
