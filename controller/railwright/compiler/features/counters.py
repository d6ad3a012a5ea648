"""Turns on the counters that Railwright reads, where it manages QoS."""

from railwright.compiler.device import Device
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Edits, Key, merged

_COUNTER_GROUPS = (
    "ACL",
    "BUFFER_POOL_WATERMARK",
    "PFCWD",
    "PG_DROP",
    "PG_WATERMARK",
    "PORT",
    "QUEUE",
    "QUEUE_WATERMARK",
    "WRED_ECN_QUEUE",
)


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    if device.fabric.qos != "Managed":
        return so_far
    edits: Edits = {}
    for group in _COUNTER_GROUPS:
        key = Key("FLEX_COUNTER_TABLE", group)
        edits |= merged(device.found, key, {"FLEX_COUNTER_STATUS": "enable"})
    return so_far.with_stage(COUNTERS.stage, edits)


COUNTERS = Feature(
    stage="counters",
    compile=_compile,
    tables=("FLEX_COUNTER_TABLE",),
    setting="spec.qos",
    fabric_fields=("qos",),
)
