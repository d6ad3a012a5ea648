import pytest

from railwright.topology.headroom import (
    bytes_in_flight,
    headroom,
    long_headroom,
    round_trip_microseconds,
)
from railwright.topology.longhaul import Link, judge, reach, taken_by
from railwright.topology.platforms import built_in

SPECTRUM_3, SPECTRUM_4, SPECTRUM_5 = "Mellanox-SN4700-O32", "ACS-SN5600", "Mellanox-SN5640-O128X2"
TOMAHAWK_4, TOMAHAWK_5 = "DellEMC-Z9664f-O64", "Dell-Z9864f-O64"
ARISTA = "Arista-7060X6-64PE-B-O128"
JERICHO, QUMRAN = "Arista-7800R3A-36D2-D36", "NH-5010-F-O64"
KILOMETRES = (2, 10, 80, 500)
FITS, DEEP, LOSSY = "Lossless", "NeedsDeepBuffer", "Lossy"


def assessment(hwsku, speed, km, **options):
    return judge(built_in()[hwsku], Link(speed, 8, km * 1000), **options)


def rounds_to(size, figure):
    digits = len(figure.partition(".")[2])
    return f"{size / 1e6:.{digits}f}" == figure


@pytest.mark.parametrize(("speed", "figures"), [(400, "1.0 5.1 40 253"), (800, "2.0 10.1 81 505")])
def test_bytes_in_flight(speed, figures):
    for km, figure in zip(KILOMETRES, figures.split(), strict=True):
        assert rounds_to(bytes_in_flight(speed, km * 1000), figure)


@pytest.mark.parametrize(
    ("hwsku", "speed", "figures", "outcomes"),
    [
        (SPECTRUM_4, 400, "1.3 6.3 50 312", (FITS, DEEP, DEEP, LOSSY)),
        (SPECTRUM_4, 800, "2.6 12.6 100 624", (DEEP, DEEP, DEEP, LOSSY)),
        (TOMAHAWK_5, 400, "3.4 15.5 121 756", (FITS, FITS, DEEP, LOSSY)),
        (TOMAHAWK_5, 800, "6.8 31 243 1513", (FITS, FITS, DEEP, LOSSY)),
        (JERICHO, 400, "1.4 6.8 53 333", (FITS, FITS, FITS, LOSSY)),
        (QUMRAN, 400, "1.5 5.7 42 260", (FITS, FITS, FITS, LOSSY)),
        (QUMRAN, 800, "2.7 13 102 639", (FITS, FITS, FITS, LOSSY)),
    ],
)
def test_megabytes_and_outcomes_by_length(hwsku, speed, figures, outcomes):
    for km, figure, outcome in zip(KILOMETRES, figures.split(), outcomes, strict=True):
        found = assessment(hwsku, speed, km)
        is_close = found.needed_bytes == pytest.approx(float(figure) * 1e6, rel=0.001)
        assert rounds_to(found.needed_bytes, figure) or is_close, (km, found)
        assert found.outcome == outcome


@pytest.mark.parametrize(
    ("hwsku", "speed", "fits"),
    [
        (TOMAHAWK_4, 400, [14, 3, 0]),
        (TOMAHAWK_5, 400, [9, 2, 0]),
        (TOMAHAWK_5, 800, [4, 1, 0]),
        (ARISTA, 400, [6, 1, 0]),
    ],
)
def test_a_tomahawk_holds_a_few_links_of_2_km_up_to_three_of_10_and_none_of_80(hwsku, speed, fits):
    assert [assessment(hwsku, speed, km).fits for km in (2, 10, 80)] == fits
    assert assessment(hwsku, speed, 10, links=fits[1]).outcome == FITS
    assert assessment(hwsku, speed, 10, links=fits[1] + 1).outcome == DEEP


@pytest.mark.parametrize(
    ("hwsku", "speed", "km"),
    [
        (SPECTRUM_4, 400, 2.4),
        (SPECTRUM_4, 800, 1.2),
        (SPECTRUM_3, 400, 1.7),
        (SPECTRUM_5, 400, 1.7),
    ],
)
def test_a_spectrum_port_is_capped(hwsku, speed, km):
    assert assessment(hwsku, speed, km - 0.05).outcome == FITS
    assert assessment(hwsku, speed, km + 0.1).outcome == DEEP
    assert assessment(hwsku, speed, km / 2, groups=2).outcome == DEEP


@pytest.mark.parametrize(("hwsku", "speed"), [(JERICHO, 400), (QUMRAN, 400), (QUMRAN, 800)])
def test_deep_buffers_reach_120_km(hwsku, speed):
    assert assessment(hwsku, speed, 120, links=16).outcome == FITS
    assert assessment(hwsku, speed, 120.001).outcome == LOSSY


def test_a_platform_with_a_longer_row_reaches_further():
    qumran = built_in()[QUMRAN]
    row = long_headroom(qumran.buffers, 400, 4, 200_000, shared=True)
    buffers = qumran.buffers.model_copy(update={"headroom": [*qumran.buffers.headroom, row]})
    assert (
        judge(qumran.model_copy(update={"buffers": buffers}), Link(400, 4, 150_000)).outcome == FITS
    )


def test_a_refusal_has_the_numbers_and_a_platform_that_would_do():
    found = assessment(TOMAHAWK_5, 400, 10, links=4)
    assert found.reason == (
        "10 km at 400G needs 15.5 MB of headroom a port, and Dell-Z9864f-O64 has 33.4 MB, "
        "enough for 2, not 4"
    )
    assert assessment(found.alternative, 400, 10, links=4).outcome == FITS


def test_too_many_links_for_any_platform_are_refused_rather_than_made_lossy():
    found = assessment(QUMRAN, 800, 120, links=32)
    assert (found.outcome, found.fits, found.alternative) == (DEEP, 26, None)


def test_short_links_take_their_share_of_the_room():
    taken = 63 * taken_by(built_in()[TOMAHAWK_5], Link(800, 8, 40))
    assert taken == pytest.approx(63 * 835_406 / 8, abs=63)
    assert assessment(TOMAHAWK_5, 800, 10, taken=taken).outcome == DEEP


def test_without_a_lossless_class_any_length_will_do():
    assert assessment(TOMAHAWK_5, 800, 500, groups=0).outcome == FITS


@pytest.mark.parametrize("hwsku", built_in())
def test_headroom_grows_with_length_and_holds_the_cable(hwsku):
    buffers = built_in()[hwsku].buffers
    lengths = [1, 5, 39, 40, 41, 300, 301, 999, 1001, 1999, 2000, 2001, 80_000, 120_000]
    for speed in {row.speed_gbps for row in buffers.headroom}:
        rows = [long_headroom(buffers, speed, 4, meters) for meters in lengths]
        assert [row.xoff for row in rows] == sorted(row.xoff for row in rows)
        for meters, row in zip(lengths, rows, strict=True):
            assert row.size >= row.xoff >= bytes_in_flight(speed, meters)
            next_up = headroom(buffers, speed, 4, meters)
            assert buffers.formula or not next_up or row.xoff <= next_up.xoff


def test_lengths_have_names_and_round_trips():
    assert [reach(km * 1000) for km in KILOMETRES] == ["campus", "campus", "metro", "regional"]
    assert round_trip_microseconds(99_000) == pytest.approx(1000)
