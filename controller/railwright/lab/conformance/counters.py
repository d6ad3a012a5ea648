"""What telemetry and `explain` assume about COUNTERS_DB. These tests only read."""

from collections.abc import Callable, Sequence

from railwright.configdb.config import Key, lookup
from railwright.counters.sample import PRIORITIES, UNKNOWN, Numbers, Sample, sample_of
from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import Bench, Skip, Untrue
from railwright.sonic.counters import take_sample
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.stream import CounterStream
from railwright.sonic.switch import Denied, SwitchError

_STORMS = -1
"""The column of a sample's queues that the watchdog writes."""


@assumes(
    "A port's name leads to its counts of octets, discards, errors and PFC frames.",
    dependents="all telemetry, and `explain`",
)
async def port_counters(bench: Bench) -> None:
    _require_polling(bench, "PORT")
    await _expect(bench, "octets, discards, errors and PFC frames", lambda s: s.ports.values)


@assumes(
    "A lossless queue counts its bytes, drops and ECN marks, and its group counts its drops.",
    dependents="finding congestion, traffic in the wrong class and drops in a lossless one",
)
async def queue_counters(bench: Bench) -> None:
    _require_polling(bench, "QUEUE", "WRED_ECN_QUEUE", "PG_DROP")
    rows = _priorities(bench, "pfc_enable")
    what = "lossless queues' bytes, packets, drops and ECN marks"
    await _expect(bench, what, lambda s: s.queues.values[rows, :_STORMS])
    await _expect(bench, "lossless groups' drops", lambda s: s.groups.values[rows])


@assumes(
    "A lossless queue and its group have watermarks in PERIODIC_WATERMARKS.",
    dependents="reporting how deep the queues were",
)
async def watermarks(bench: Bench) -> None:
    _require_polling(bench, "QUEUE_WATERMARK", "PG_WATERMARK")
    rows = _priorities(bench, "pfc_enable")
    await _expect(bench, "watermarks", lambda s: s.watermarks[rows], watermarks=rows)


@assumes(
    "The PFC watchdog keeps its status and its count of storms with the queue's counters.",
    dependents="reporting a pause storm",
)
async def watchdog_status(bench: Bench) -> None:
    if lookup(bench.config, Key("PFC_WD", bench.port)) is None:
        raise Skip(f"{bench.port} has no PFC watchdog")
    _require_polling(bench, "PFCWD")
    rows = _priorities(bench, "pfcwd_sw_enable")
    await _expect(bench, "watchdog's status", lambda s: s.stormed[rows])
    await _expect(bench, "storms", lambda s: s.queues.values[rows, _STORMS])


@assumes(
    "A POLL subscription to whole tables of COUNTERS_DB answers at once, and again at each poll.",
    dependents="the operator's telemetry",
    needs=port_counters,
)
async def counter_stream(bench: Bench) -> None:
    if not isinstance(bench.client, GnmiClient):
        raise Skip("it needs gNMI")
    _require_polling(bench, "PORT")
    stream = CounterStream(bench.client.management, bench.client.credentials)
    try:
        for answer in ("first", "second"):
            tables = await stream.completed((await stream.poll()).tables(), [bench.port], ())
            if "PORT" in sample_of(tables, [bench.port], 0).uncounted:
                raise Untrue(f"its {answer} answer has no counters for {bench.port}")
    except Denied:
        raise
    except SwitchError as error:
        raise Untrue(f"its {answer} answer did not come: {error}") from None
    finally:
        await stream.close()


async def _expect(
    bench: Bench, what: str, figures: Callable[[Sample], Numbers], watermarks: Sequence[int] = ()
) -> None:
    """Waits for counters to appear: a switch that has just started may not have polled yet."""

    async def problems() -> list[str]:
        found = figures(await take_sample(bench.client, [bench.port], watermarks=watermarks))
        lacking = f"{(found == UNKNOWN).sum()} of the {found.size} figures"
        return [f"COUNTERS_DB lacks {lacking} for {bench.port}'s {what}"] * (UNKNOWN in found)

    if left := await bench.until_none(problems):
        raise Untrue(left[0])


def _require_polling(bench: Bench, *groups: str) -> None:
    for group in groups:
        entry = lookup(bench.config, Key("FLEX_COUNTER_TABLE", group)) or {}
        if entry.get("FLEX_COUNTER_STATUS") != "enable":
            raise Skip(f"{group} is not enabled in FLEX_COUNTER_TABLE; see `counterpoll show`")


def _priorities(bench: Bench, field: str) -> list[int]:
    bound = lookup(bench.config, Key("PORT_QOS_MAP", bench.port)) or {}
    named = str(bound.get(field, "")).split(",")
    if not (priorities := [priority for priority in PRIORITIES if str(priority) in named]):
        raise Skip(f"{bench.port} has no priority in {field}")
    return priorities
