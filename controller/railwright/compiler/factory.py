"""A switch's configuration before Railwright's: its identity, ports and vendor's buffers."""

from railwright.api.platform import PlatformPort
from railwright.compiler.device import METADATA, Device
from railwright.compiler.features.underlay import MTU
from railwright.compiler.recent import Recent
from railwright.configdb.config import Config, Edits, Entry, Key, Table, edited
from railwright.topology.chassis import System
from railwright.topology.topology import Topology

_DEVICE_TYPES = {
    "Leaf": "BackEndToRRouter",
    "Spine": "BackEndLeafRouter",
    "SuperSpine": "SpineRouter",
    "Border": "SpineRouter",
}
_CPU = PlatformPort.model_construct(name="Cpu0", lanes=[], speed_gbps=10, core=0, core_port=0)
_QUEUES_PER_PORT = "8"
_recent = Recent[Config]()


def factory_config(topology: Topology, switch: str) -> Config:
    device = Device(topology, switch, {})
    platform = device.platform
    metadata = _entry(
        hostname=switch,
        hwsku=device.spec.hwsku,
        type=_DEVICE_TYPES[device.spec.role],
        buffer_model="traditional",
        platform=platform.platform,
    )
    config = _recent.get(device.hardware, lambda: _of_hardware(device))
    if platform.voq and (table := system_ports(device.system)):
        metadata |= _voq_metadata(device)
        config = edited(config, _inner_ports(device)) | {"SYSTEM_PORT": table}
    return edited(config, {METADATA: metadata})


def _of_hardware(device: Device) -> Config:
    ports = _ports(device)
    return edited({}, ports | _stock_buffers(device, [key.name for key in ports]))


def with_new_cards(topology: Topology, switch: str, found: Config) -> Config:
    """Adds new line cards to a chassis's SYSTEM_PORT, unless someone else numbered it."""
    theirs = found.get("SYSTEM_PORT")
    if not theirs or not topology.switches[switch].spec.chassis or switch in topology.stalled:
        return found
    ours = system_ports(Device(topology, switch, found).system)
    any_speed: Entry = {"speed": ""}
    is_ours = all(e | any_speed == ours.get(name, {}) | any_speed for name, e in theirs.items())
    return found | {"SYSTEM_PORT": ours} if is_ours else found


def _entry(**fields: object) -> Entry:
    return {field: str(value) for field, value in fields.items() if value is not None}


def _port(port: PlatformPort, speed: int, *, is_up: bool) -> Entry:
    return _entry(
        admin_status="up" if is_up else "down",
        alias=port.alias,
        fec=port.fec,
        index=port.index,
        lanes=",".join(map(str, port.lanes)),
        mtu=MTU,
        speed=f"{speed}000",
    )


def _ports(device: Device) -> Edits:
    """Returns every port of the platform, with the undeclared ones down."""
    edits: Edits = {}
    for port in device.platform.ports:
        is_declared = port.name in device.ports
        if speed := device.speed(port.name) if is_declared else port.speed_gbps:
            edits[Key("PORT", port.name)] = _port(port, speed, is_up=is_declared)
    return edits


def _stock_buffers(device: Device, ports: list[str]) -> Edits:
    profiles = device.platform.buffers.stock_profiles
    edits: Edits = {Key("BUFFER_POOL", n): pool for n, pool in device.pools.items() if profiles}
    for p in profiles:
        edits[Key("BUFFER_PROFILE", p.name)] = _entry(
            pool=p.pool, size=p.size, static_th=p.static_threshold, dynamic_th=p.alpha_log2
        )
    for side in ("ingress", "egress"):
        names = [p.name for p in profiles if p.whole_ports and device.pools[p.pool]["type"] == side]
        table = f"BUFFER_PORT_{side.upper()}_PROFILE_LIST"
        edits |= {Key(table, port): {"profile_list": ",".join(names)} for port in ports if names}
    return edits


def _voq_metadata(device: Device) -> Entry:
    system, chassis = device.system, device.spec.chassis
    asic = system.declared[device.name]
    return _entry(
        hostname=asic.hostname,
        asic_name=asic.name,
        switch_type="voq",
        switch_id=asic.place * system.cores_per_asic,
        max_cores=system.most_cores,
        chassis_hostname=chassis and chassis.name,
        sub_role=chassis and "FrontEnd",
    )


def _inner_ports(device: Device) -> Edits:
    edits: Edits = {}
    for port in device.platform.inner_ports:
        if port.speed_gbps:
            entry = _port(port, port.speed_gbps, is_up=True)
            edits[Key("PORT", port.name)] = entry | {"role": "Inb" if port.is_inband else "Rec"}
            if port.is_inband:
                edits[Key("VOQ_INBAND_INTERFACE", port.name)] = {"inband_type": "port"}
            else:
                edits[Key("INTERFACE", port.name)] = {}
    return edits


def system_ports(system: System) -> Table:
    """Returns SYSTEM_PORT, the same on every ASIC. Empty if any port's core is not known."""
    ports = [(_CPU, *asic.platform.ports, *asic.platform.inner_ports) for asic in system.asics]
    if any(port.core is None for own in ports for port in own):
        return {}
    stride, table = max(map(len, ports)), {}
    for asic, own in zip(system.asics, ports, strict=True):
        speeds = {p.name: p.speed_gbps for p in asic.switch.spec.ports} if asic.switch else {}
        for number, port in enumerate(own, 1 + asic.place * stride):
            if speed := speeds.get(port.name) or port.speed_gbps:
                table[f"{asic.prefix}|{port.name}"] = _entry(
                    system_port_id=number,
                    switch_id=asic.place * system.cores_per_asic,
                    core_index=port.core,
                    core_port_index=port.core_port,
                    speed=f"{speed}000",
                    num_voq=_QUEUES_PER_PORT,
                )
    return table
