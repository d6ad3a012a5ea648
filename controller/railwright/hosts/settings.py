"""Each vendor's NIC settings: what they should be, how they are read and how they are set.

Commands are shell, run by templates/hosts/nics.sh.j2. It supplies `$netdev`, `$ibdev`, `$sys`,
`$device`, `put`, `in_configfs` and `bnxt_dscp`. No user's text is ever part of one.
"""

from collections.abc import Iterator
from typing import NamedTuple

from railwright.api.fabric import FabricSpec, TrafficClass
from railwright.api.hosts import Vendor
from railwright.api.isolation import ROCE_PORT
from railwright.hosts.classes import notification_class, tos

PCI_VENDORS: dict[Vendor, str] = {"Nvidia": "0x15b3", "Broadcom": "0x14e4"}
_PRIORITIES = range(8)
_BNXT = "in_configfs bnxt_re"


class Setting(NamedTuple):
    name: str
    wanted: str
    read: str
    pick: str
    """Filters what `read` prints down to the value. Runs of white space count as one space."""
    write: str


def nic_settings(fabric: FabricSpec, vendor: Vendor) -> list[Setting]:
    """Returns the settings in the order to write them. The Fabric must have no `class_errors`."""
    data = fabric.default_class
    assert data
    own = {"Nvidia": _nvidia, "Broadcom": _broadcom}[vendor]
    return [*_link(fabric), *own(fabric, data, notification_class(fabric)), *_rdma_cm(data)]


def recovery_settings() -> list[Setting]:
    """Returns NVIDIA's settings that keep one loss between sites from resending a round trip."""
    tool = 'mlxreg -d "$(basename "$(readlink -f "$device")")" --reg_name ROCE_ACCL --yes'
    modes = {
        "selective repeat": ("selective_repeat_forced_en", "selective_repeat_forced_en"),
        "adaptive retransmission": ("roce_adp_retrans_en", "roce_adp_retrans"),
        "slow restart": ("roce_slow_restart_en", "roce_slow_restart"),
    }
    settings = []
    for name, (field, selector) in modes.items():
        write = f"{tool} --set {field}=1,{selector}_field_select=1"
        settings.append(Setting(name, "0x00000001", f"{tool} --get", _after(f"{field} *|"), write))
    return settings


def _after(label: str) -> str:
    return f'sed -n "s/^[[:space:]]*{label}//p"'


def _file(name: str, wanted: object, path: str, within: str = "") -> Setting:
    write = f'{within}put "{wanted}" "{path}"'
    return Setting(name, str(wanted), f'{within}cat "{path}"', "cat", write)


def _link(fabric: FabricSpec) -> Iterator[Setting]:
    if fabric.lossless_classes:  # A port does either PFC or pause, which stops every priority.
        read, write = 'ethtool -a "$netdev"', 'ethtool -A "$netdev" rx off tx off'
        yield Setting("link pause", "off off", read, _after("[RT]X:"), write)


def _rdma_cm(data: TrafficClass) -> Iterator[Setting]:
    """Defaults for programs that connect through the connection manager, such as storage."""
    within = "in_configfs rdma_cm "
    yield _file("RoCE version", "RoCE v2", "default_roce_mode", within)
    yield _file("default ToS", tos(data), "default_roce_tos", within)


def _nvidia(fabric: FabricSpec, data: TrafficClass, cnp: TrafficClass | None) -> Iterator[Setting]:
    def qos(name: str, wanted: str, pick: str, options: str) -> Setting:
        tool = 'mlnx_qos -i "$netdev"'
        return Setting(name, wanted, tool, pick, f"{tool} {options}")

    yield qos("DCBX", "OS controlled", _after("DCBX mode:"), "--dcbx os")
    yield qos("trust", "dscp", _after("Priority trust state:"), "--trust dscp")
    for c in fabric.classes:
        pick = rf'sed -n "s/.*prio:\(.\) dscp.*[:,]{c.dscp:02},.*/\1/p"'
        options = f"--dscp2prio set,{c.dscp},{c.pfc_priority}"
        yield qos(f"priority of DSCP {c.dscp}", str(c.pfc_priority), pick, options)
    paused = {c.pfc_priority for c in fabric.lossless_classes}
    bits = [str(int(priority in paused)) for priority in _PRIORITIES]
    yield qos("PFC", " ".join(bits), _after("enabled "), f"--pfc {','.join(bits)}")

    ecn = "$sys/class/net/$netdev/ecn"
    for priority in sorted(paused | {data.pfc_priority}):
        yield _file(f"ECN notification on {priority}", 1, f"{ecn}/roce_np/enable/{priority}")
        yield _file(f"ECN reaction on {priority}", 1, f"{ecn}/roce_rp/enable/{priority}")
    if cnp:
        yield _file("CNP DSCP", cnp.dscp, f"{ecn}/roce_np/cnp_dscp")
        yield _file("CNP priority", cnp.pfc_priority, f"{ecn}/roce_np/cnp_802p_prio")

    # A forced ToS overrides what every job asks for, which is harmless only with one data class.
    forced, pick = '"$sys/class/infiniband/$ibdev/tc/1/traffic_class"', _after("Global tclass=")
    if all(c in (data, cnp) for c in fabric.classes):
        pick += f" | grep -vx {tos(data)}"
    yield Setting("forced ToS", "none", f"cat {forced}", pick, f"put -1 {forced}")


def _broadcom(
    fabric: FabricSpec, data: TrafficClass, cnp: TrafficClass | None
) -> Iterator[Setting]:
    """Follows Broadcom's bnxt_setupcc.sh: queue 1 for RoCE, 2 for CNPs and 0 for other traffic."""
    roce = [c for c in fabric.classes if c == data or (c.lossless and c != cnp)]
    queues = {c.pfc_priority: 1 for c in roce} | ({cnp.pfc_priority: 2} if cnp else {})
    to_queues = " ".join(f"{p}:{queues.get(p, 0)}" for p in _PRIORITIES)
    share = min(sum(c.weight for c in roce), 99)
    kinds, shares = "0:ets 1:ets 2:strict", f"0:{100 - share} 1:{share} 2:0"
    tool, rest = 'dcb ets set dev "$netdev" tc-tsa', f"tc-bw all:0 {shares} prio-tc {to_queues}"
    # The driver refuses to leave an unused queue as ETS with no share.
    ets = f"{{ {tool} {kinds} {rest} 2>/dev/null || {tool} all:strict {kinds} {rest}; }}"
    pfc = 'dcb pfc set dev "$netdev" prio-pfc'

    def shown(name: str, field: str, wanted: str, write: str) -> Setting:
        pick = f'{_after(field + " ")} | cut -d " " -f 1-{len(wanted.split())}'
        return Setting(name, wanted, f'dcb ets show dev "$netdev" {field}', pick, write)

    # The driver maps queues wrongly if they change while PFC is on.
    yield shown("queues", "prio-tc", to_queues, f"{pfc} all:off && {ets}")
    yield shown("scheduling", "tc-tsa", kinds, ets)
    yield shown("shares", "tc-bw", shares, ets)

    paused = {c.pfc_priority for c in fabric.lossless_classes}
    states = " ".join(f"{p}:{'on' if p in paused else 'off'}" for p in _PRIORITIES)
    read = 'dcb pfc show dev "$netdev" prio-pfc'
    yield Setting("PFC", states, read, _after("prio-pfc"), f"{pfc} {states}")

    marked = sorted([*roce, *([cnp] if cnp else [])], key=lambda c: c.dscp)
    yield _roce_priority(data.pfc_priority)
    yield _trust(" ".join(f"{c.dscp}:{c.pfc_priority}" for c in marked))

    yield _congestion("no priority tag", "disable_prio_vlan_tx", 1)
    yield _congestion("DCQCN mode", "cc_mode", 1)
    yield _ecn("ECN marking", "ecn_marking", "ecn marking", "ECT(1)")
    yield _ecn("ECN", "ecn_enable", "ecn status", "Enabled")
    yield _dscp("RoCE DSCP", "roce", data.dscp)
    if cnp:
        yield _dscp("CNP DSCP", "cnp", cnp.dscp)


def _roce_priority(priority: int) -> Setting:
    """Replaces one entry: `dcb app flush` lacks this table, and its other ports are not ours."""
    entry, read = f"{ROCE_PORT}:{priority}", 'dcb -N app show dev "$netdev" dgram-port-prio'
    write = f'dcb app replace dev "$netdev" dgram-port-prio {entry}'
    return Setting("RoCE priority", entry, read, f'grep -ow "{ROCE_PORT}:[0-7]"', write)


def _trust(entries: str) -> Setting:
    # Not `replace`, which deletes last: the driver would then unmap the DSCP that it just mapped.
    table = 'dev "$netdev" dscp-prio'
    write = f"dcb app flush {table} && dcb app add {table} {entries}"
    return Setting("trust", entries, f"dcb -N app show {table}", _after("dscp-prio"), write)


def _congestion(name: str, file: str, value: int) -> Setting:
    """Writing a file may only stage its value, so this also writes `apply` to commit it."""
    write = f"{_BNXT} put {value:#x} cc/{file} && {_BNXT} put 0x1 cc/apply"
    return Setting(name, f"{value:#x}", f"{_BNXT} cat cc/{file}", "cat", write)


def _ecn(name: str, file: str, label: str, wanted: str) -> Setting:
    """Reads the NIC's state from `apply`. Later drivers put `file=value #` before each label."""
    pick = _after(rf"\({file}=.*# \)\{{0,1\}}{label}[[:space:]]*:")
    read = f"{_BNXT} cat cc/apply"
    return _congestion(name, file, 1)._replace(wanted=wanted, read=read, pick=pick)


def _dscp(name: str, traffic: str, dscp: int) -> Setting:
    read = f"{_BNXT} bnxt_dscp {traffic}"
    return _congestion(name, f"{traffic}_dscp", dscp)._replace(wanted=str(dscp), read=read)
