"""Turns a request into each network's requirements, and rejects contradictory options."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.design.boxes import Box, Catalogue
from railwright.design.network import LongHaul, Network, Purpose
from railwright.design.request import Impossible, Request, flag
from railwright.topology.longhaul import is_beyond_pfc

_COPPER_METERS = 2
_TO_RAIL_METERS = 20
_ABOVE_METERS = (40, 150)
"""Vendors give headroom for 40 m, and the next row up may be for 300."""
_TO_BORDER_METERS = 150
_UNCLASSIFIED_SHARE = 5
_RACK_GPUS = 72
_MOST_PLANES = 8

_DEPENDENT_OPTIONS = {
    "site_km": "sites",
    "site_oversubscription": "sites",
    "border_hwsku": "sites",
    "lossy_sites": "sites",
    "macsec_secret": "sites",
    "frontend_hwsku": "frontend",
    "frontend_oversubscription": "frontend",
    "storage_on": "storage_ports",
    "storage_share": "storage_ports",
}
_ONE_ASIC = "and the members of a port channel must be on one of its ASICs"
_NOT_ON_A_CHASSIS = {
    "unnumbered": "whose ASICs need each other's next hops to have addresses",
    "port_channels": _ONE_ASIC,
    "dual_port_nics": _ONE_ASIC,
}


@dataclass(frozen=True)
class Requirements:
    request: Request
    catalogue: Catalogue

    def check(self) -> None:
        request, options = self.request, self.request.options
        for option, needed in _DEPENDENT_OPTIONS.items():
            if option in options and needed not in options:
                reason = f"{flag(option)} has no effect without {flag(needed)}"
                raise Impossible(reason, {option: getattr(Request, option)})
        if request.storage_on == "frontend" and not request.frontend:
            raise Impossible("There is no frontend for storage to be on", {"frontend": True})
        if request.sites > 1 and request.site_km is None:
            raise UserError("Give --site-km, the length of the fibre between two sites")
        if request.scale_up_links and not request.domain_gpus:
            rack = _RACK_GPUS - _RACK_GPUS % request.gpus_per_node
            reason = "A scale-up fabric needs the size of its domains"
            raise Impossible(reason, {"domain_gpus": rack})
        self._check_sizes()
        self._check_links()
        if request.scheduling and (request.scheduling == "switch") != self.is_scheduled:
            if self.is_scheduled:
                raise Impossible(f"{request.hwsku} schedules traffic itself", {"scheduling": None})
            reason = f"{request.hwsku} has no virtual output queues"
            others = ({"hwsku": hwsku} for hwsku in self.catalogue.chassis)
            raise Impossible(reason, *others, {"scheduling": None})

    def _check_links(self) -> None:
        request = self.request
        hwskus = filter(None, (request.hwsku, request.frontend_hwsku, request.border_hwsku))
        for hwsku in (hwsku for hwsku in hwskus if self.catalogue.whole(hwsku).is_chassis):
            for option, why in _NOT_ON_A_CHASSIS.items():
                if option in request.options:
                    raise Impossible(f"{hwsku} is a chassis, {why}", {option: False})
        if request.port_channels and self.sprays_in_switch:
            reason = "A port channel hashes flows, so the leaves could not spray over its members"
            raise Impossible(reason, {"port_channels": False}, {"scheduling": None})

    def _check_sizes(self) -> None:
        request, step = self.request, self.request.gpus_per_step
        nodes = f"nodes of {request.gpus_per_node}"
        in_sites = nodes + f" in {request.sites} equal sites" * (request.sites > 1)
        for option, size, unit, what in (
            ("gpus", request.gpus, step, in_sites),
            ("grow_to", request.grow_to, step, in_sites),
            ("domain_gpus", request.domain_gpus, request.gpus_per_node, nodes),
        ):
            if size and size % unit:
                below = size - size % unit
                nearest = sorted(filter(None, (below + unit, below)), key=lambda n: abs(n - size))
                reason = f"{flag(option)} {size} does not divide into {what}"
                raise Impossible(reason, *({option: n} for n in nearest))
        if request.grow_to and request.grow_to < request.gpus:
            raise Impossible("--grow-to is less than --gpus", {"grow_to": None})

    @property
    def is_scheduled(self) -> bool:
        return self.catalogue.whole(self.request.hwsku).platform.voq

    @property
    def sprays_in_switch(self) -> bool:
        dialects = self.catalogue.whole(self.request.hwsku).platform.dialects
        return self.request.scheduling == "spray" and any(d.name == "Packet" for d in dialects)

    @property
    def nic_gbps(self) -> int:
        return self.request.nic_gbps or self.catalogue.whole(self.request.hwsku).speed_gbps

    def backend(self, tiers: int, planes: int) -> Network:
        request, speeds = self.request, self.catalogue.by_speed(self.request.hwsku)
        ports = 2 if request.dual_port_nics else 1
        if (gbps := self.nic_gbps / ports) / planes not in speeds:
            fitting = [n for n in range(1, _MOST_PLANES + 1) if gbps / n in speeds]
            fitting.sort(key=lambda count: abs(count - planes))
            raise Impossible(
                f"A {'dual-port ' * (ports > 1)}{self.nic_gbps}G NIC in {counted(planes, 'plane')} "
                f"needs ports of {gbps / planes:g}G, and those of {request.hwsku} run at "
                f"{listed(f'{speed}G' for speed in speeds)}",
                *({"planes": count} for count in fitting[:1]),
                {"nic_gbps": None},
                {"dual_port_nics": False},
            )
        ratios = request.oversubscription
        if request.tiers and len(ratios) >= tiers and "oversubscription" in request.options:
            reason = f"--oversubscription gives {counted(len(ratios), 'ratio')}, and "
            reason += f"{counted(tiers, 'tier')} can have {tiers - 1}"
            fewer = ratios[: tiers - 1] or Request.oversubscription
            raise Impossible(reason, {"tiers": None}, {"oversubscription": fewer})
        layout = request.layout or ("clos" if self.is_scheduled else "rail")
        is_aligned = tiers > 1 and layout == "rail"
        box = speeds[self.nic_gbps // ports // planes]
        nics = request.rails or request.gpus_per_node
        network = self._network("Backend", box, nics, tiers, is_aligned=is_aligned)
        given = request.cable_meters
        meters = (*given, *network.meters[len(given) :])
        return replace(network, planes=planes, ratios=ratios, meters=meters, nic_ports=ports)

    def frontend(self, tiers: int) -> Network:
        """Returns the frontend, in which each node has a port on each of two leaves."""
        box = self.catalogue.whole(self.request.frontend_hwsku or self.request.hwsku)
        network = self._network("Frontend", box, 2, tiers, is_aligned=True)
        return replace(network, ratios=(self.request.frontend_oversubscription,))

    def scale_up(self) -> Network:
        """Returns the scale-up fabric. Each switch is a plane, linked to its whole rack."""
        box = self.catalogue.whole(self.request.hwsku)
        network = self._network("ScaleUp", box, self.request.gpus_per_node, 1, is_aligned=False)
        return replace(network, planes=self.request.scale_up_links, radix=len(box.sockets))

    def _network(
        self, purpose: Purpose, box: Box, nics: int, tiers: int, *, is_aligned: bool
    ) -> Network:
        request = self.request
        if request.radix and request.radix > len(box.sockets):
            reason = f"{box.platform.hwsku} has {len(box.sockets)} ports at {box.speed_gbps}G"
            raise Impossible(f"{reason}, fewer than --radix", {"radix": None})
        home = request.storage_on or ("frontend" if request.frontend else "backend")
        storage_ports = request.storage_ports if home == purpose.lower() else 0
        in_rack = purpose == "ScaleUp" or not (is_aligned or box.is_chassis or tiers == 1)
        to_host = _COPPER_METERS if in_rack else _TO_RAIL_METERS
        return Network(
            purpose,
            box,
            radix=request.radix or len(box.sockets),
            nodes=request.gpus // request.gpus_per_step,
            final_nodes=(request.grow_to or request.gpus) // request.gpus_per_step,
            nics=nics,
            is_aligned=is_aligned,
            tiers=tiers,
            planes=1,
            sites=request.sites,
            classes=[*_classes(purpose, request.storage_share if storage_ports else 0)],
            meters=(to_host, *_ABOVE_METERS[: tiers - 1], _TO_BORDER_METERS),
            domain_nodes=(request.domain_gpus or request.gpus_per_node) // request.gpus_per_node,
            storage_ports=storage_ports,
            long_haul=None if purpose == "ScaleUp" else self._long_haul(box),
            is_unnumbered=request.unnumbered,
            has_port_channels=request.port_channels,
        )

    def _long_haul(self, box: Box) -> LongHaul | None:
        request = self.request
        if request.site_km is None:
            return None
        hwsku = request.border_hwsku or box.platform.hwsku
        if not (border := self.catalogue.by_speed(hwsku).get(box.speed_gbps)):
            speed = self.catalogue.whole(hwsku).speed_gbps
            raise Impossible(
                f"The borders need ports of {box.speed_gbps}G, which {hwsku} lacks",
                {"planes": None, "nic_gbps": speed, "frontend_hwsku": None},
                {"border_hwsku": None},
            )
        meters = round(request.site_km * 1000, 3)
        is_lossy = request.lossy_sites or is_beyond_pfc(border.platform, meters)
        radix = len(border.sockets)
        return LongHaul(border, radix, meters, request.site_oversubscription, is_lossy)


def _classes(purpose: Purpose, storage_share: int) -> Iterator[dict[str, Any]]:
    """Yields the classes. The weight left of 100 is for unclassified traffic: a frontend's TCP."""
    rest = 100 - storage_share
    weight = rest // 2 if purpose == "Frontend" else rest - _UNCLASSIFIED_SHARE
    yield {"name": "rdma", "dscp": 26, "pfcPriority": 3, "lossless": True, "weight": weight}
    if storage_share:
        lossless = {"lossless": True, "weight": storage_share}
        yield {"name": "storage", "dscp": 34, "pfcPriority": 4, **lossless}
    yield {"name": "congestion-notices", "dscp": 48, "pfcPriority": 6, "strict": True}
