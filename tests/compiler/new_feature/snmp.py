"""Publishes a switch's site as its SNMP location."""

from railwright.compiler.device import Device
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Key, merged

LOCATION = Key("SNMP", "LOCATION")


def _check(device: Device) -> str:
    return "its site is a placeholder; correct spec.site" if device.spec.site == "todo" else ""


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    if device.spec.site:
        wanted = merged(device.found, LOCATION, {"Location": device.spec.site})
    else:
        wanted = {LOCATION: device.original(LOCATION)}
    return so_far.with_stage(SNMP.stage, wanted)


SNMP = Feature(
    stage="snmp",
    compile=_compile,
    check=_check,
    tables=(LOCATION.table,),
    setting="a Switch's spec.site",
    switch_fields=("site",),
)
