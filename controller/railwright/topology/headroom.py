"""Lossless headroom: room for all that arrives between sending a pause and its taking effect."""

import math

from railwright.api.platform import Buffers, HeadroomRow, SpectrumFormula

PORT_MTU = 9100
_LOSSLESS_MTU = 1024
_METERS_PER_SECOND = 1.98e8
_MAC_AND_PHY_BYTES = 0.8 * 1024
_PAUSE_QUANTA = {10: 67, 25: 80, 40: 118, 50: 147, 100: 394, 200: 453, 400: 905, 800: 905}
"""How long a peer may take to obey a pause, in units of 64 bytes, by speed."""
_UNLISTED_RESPONSE_BYTES = 3.8 * 1024
_SONIC_SMALL_PACKET_PERCENT = 50
_WORST_CELL_WASTE = 3
"""Bytes of buffer per byte on the wire, in the steepest rows that any vendor publishes."""


def round_trip_microseconds(meters: float) -> float:
    """Returns the round trip in the fibre alone. Switches and optics add a few microseconds."""
    return 2 * meters * 1e6 / _METERS_PER_SECOND


def bytes_in_flight(speed_gbps: int, cable_meters: float) -> float:
    """Returns the bytes sent during one round trip of the cable."""
    return 2 * cable_meters * speed_gbps * 1e9 / (8 * _METERS_PER_SECOND)


def headroom(
    buffers: Buffers, speed_gbps: int, lanes: int, cable_meters: float, *, shared: bool = False
) -> HeadroomRow | None:
    """Returns the vendor's next longer row, or else its formula's. `shared` means a pool."""
    row = next((r for r in _rows(buffers, speed_gbps) if r.cable_meters >= cable_meters), None)
    if row is None:
        formula, meters = buffers.formula, math.ceil(cable_meters)
        return spectrum(formula, speed_gbps, lanes, meters, shared=shared) if formula else None
    return _reserving(buffers, row, shared)


def long_headroom(
    buffers: Buffers, speed_gbps: int, lanes: int, cable_meters: float, *, shared: bool = False
) -> HeadroomRow | None:
    """Returns headroom for a link between sites, whose next row may be absent or 60 times it."""
    rows, meters = _rows(buffers, speed_gbps), math.ceil(cable_meters)
    shorter = [row for row in rows if row.cable_meters < meters]
    longer = rows[len(shorter) :]
    if longer and (buffers.formula or not shorter or longer[0].cable_meters == meters):
        return _reserving(buffers, longer[0], shared)
    if buffers.formula:
        # A whole round trip of smallest packets is too unlikely to reserve buffer for.
        small = _SONIC_SMALL_PACKET_PERCENT
        row = spectrum(
            buffers.formula, speed_gbps, lanes, meters, shared=shared, small_packet_percent=small
        )
        floor = max((row.xoff for row in shorter), default=0)
        return _reserving(buffers, row.model_copy(update={"xoff": max(row.xoff, floor)}), shared)
    if not shorter:
        return None
    nearest = [*shorter, *longer[:1]][-2:]
    xoff = shorter[-1].xoff + _slope(nearest) * (meters - shorter[-1].cable_meters)
    xoff = min(_whole_kib(xoff), longer[0].xoff) if longer else _whole_kib(xoff)
    row = nearest[-1].model_copy(update={"cable_meters": meters, "xoff": xoff})
    return _reserving(buffers, row, shared)


def reserved_room(ingress_bytes: int, largest_pool_bytes: int) -> int:
    """Returns the room for reserved headroom: the chip (its largest pool) less the ingress pool."""
    chip = largest_pool_bytes
    # If the pool spans the chip, or the dynamic model sizes it, assume half of the chip.
    return chip - ingress_bytes if 0 < ingress_bytes < 0.95 * chip else chip // 2


def _rows(buffers: Buffers, speed_gbps: int) -> list[HeadroomRow]:
    """Returns a speed's rows, shortest first, without those that hold less than their cable."""
    rows = (row for row in buffers.headroom if row.speed_gbps == speed_gbps)
    enough = (row for row in rows if row.xoff >= bytes_in_flight(speed_gbps, row.cable_meters))
    return sorted(enough, key=lambda row: row.cable_meters)


def _slope(rows: list[HeadroomRow]) -> float:
    """Returns headroom bytes per metre, or the worst case if the rows grow too slowly."""
    first, last = rows[0], rows[-1]
    wire = bytes_in_flight(last.speed_gbps, 1)
    slope = (last.xoff - first.xoff) / max(last.cable_meters - first.cable_meters, 1)
    return slope if slope >= wire else _WORST_CELL_WASTE * wire


def _reserving(buffers: Buffers, row: HeadroomRow, shared: bool) -> HeadroomRow:
    # A row written for a headroom pool reserves almost nothing. Without one, reserve it all.
    if not shared and (buffers.formula or row.size < row.xoff):
        return row.model_copy(update={"size": max(row.size, row.xon + row.xoff)})
    return row


def spectrum(
    formula: SpectrumFormula,
    speed_gbps: int,
    lanes: int,
    cable_meters: int,
    *,
    shared: bool,
    small_packet_percent: int = 100,
    release: str = "202605",
) -> HeadroomRow:
    """Computes headroom as SONiC's dynamic buffer model does, by default for worst-size packets."""
    cell = formula.cell_bytes
    worst_waste = math.ceil(cell / 64 if cell > 128 else 2 * cell / (cell + 1))
    quanta = _PAUSE_QUANTA.get(speed_gbps)
    delay = (
        PORT_MTU
        + bytes_in_flight(speed_gbps, cable_meters)
        + _MAC_AND_PHY_BYTES
        + (64 * quanta if quanta else _UNLISTED_RESPONSE_BYTES)
        + formula.tile_bytes_per_gbps * speed_gbps
    )

    def xoff_at(small: int) -> int:
        small_by_bytes = 64 * 100 / (64 * small + (100 - small) * _LOSSLESS_MTU)
        occupancy = 1 + small_by_bytes * (worst_waste - 1)
        return _whole_kib(_LOSSLESS_MTU + delay * occupancy) + formula.margin_kib * 1024

    xoff, is_wide = xoff_at(small_packet_percent), lanes == 8
    if release >= "202605" and not shared and xoff + 2048 < xoff_at(100):
        xoff += 2048
    xon = formula.pipeline_kib * 1024 * (2 if is_wide else 1)
    size = xon if shared else _whole_kib(xon + xoff + PORT_MTU * is_wide)
    link = {"speedGbps": speed_gbps, "cableMeters": cable_meters}
    return HeadroomRow.model_validate(link | {"size": size, "xon": xon, "xoff": xoff})


def _whole_kib(size: float) -> int:
    return math.ceil(size / 1024) * 1024
