"""Parses lengths, speeds and other values as people write them, or raises `Unreadable`."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from ipaddress import ip_interface
from typing import Any

from railwright.api.base import as_name
from railwright.importers.cabling.problems import Unreadable, quoted


def _units(*scales: tuple[str, str]) -> dict[str, Decimal]:
    return {name: Decimal(scale) for scale, names in scales for name in names.split()}


LENGTH_UNITS = _units(
    ("1", "m meter meters metre metres"),
    ("1000", "km kilometer kilometers kilometre kilometres"),
    ("0.01", "cm centimeter centimeters centimetre centimetres"),
    ("0.3048", "ft foot feet ' \u2019 \u2032"),
    ("0.0254", "in inch inches"),
    ("1609.344", "mi mile miles"),
)
SPEED_UNITS = _units(
    ("1", "g gb gbe ge gbps gbit gig"), ("1000", "t tb tbe tbps"), ("0.001", "mb mbps mbit")
)
NOT_YET_KNOWN = {"?", "tbd"}
NOTHING = {"", "-", "--", "\u2013", "\u2014", "n/a", "na", "none", "null", *NOT_YET_KNOWN}
_INTERFACE_STEMS = {s.lower(): s for s in ("Vlan", "Eth", "Ethernet", "Po", "PortChannel")}
_QUANTITY = re.compile(r"([0-9.,]+(?:[ ']?[0-9]{3})*(?:[.,][0-9]+)?(?:e[-+]?[0-9]{1,2})?) ?(.*)")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([., '])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")


def _number(text: str, whole: str, *, dot_is_decimal: bool) -> Decimal:
    is_decimal = dot_is_decimal and re.fullmatch(r"[0-9]+\.[0-9]+", text)
    if not is_decimal and (grouped := _GROUPED.fullmatch(text)):
        plain = text.replace(grouped[1], "")
        if re.fullmatch("[0-9]+[.,][0-9]{3}", text):
            small = f"{float(text.replace(',', '.')):g}"
            hint = f"write {plain}, or {small + '0' if len(small) == len(text) else small}"
            raise Unreadable(f"{quoted(whole)} could have a decimal mark or a thousands mark", hint)
        text = plain
    if not re.fullmatch(r"[0-9]{0,9}[.,]?[0-9]{1,20}(e.*)?", text):
        raise Unreadable(f"{quoted(whole)} is not a number", "correct it")
    return Decimal(text.replace(",", "."))


def is_given(text: str) -> bool:
    return text.lower() not in NOTHING


@lru_cache(maxsize=4096)
def meters(text: str, unit: str, dot_is_decimal: bool) -> float:
    """Parses a length or a sum of lengths. A unit in the cell overrides the column's `unit`."""
    terms = re.split(r"(?<![0-9]e) ?\+ ?", " ".join(text.lower().split())[:200])
    usual, parts, scales = LENGTH_UNITS.get(unit.lower() or "m"), [], set()
    for found in (_QUANTITY.fullmatch(term[:60]) for term in terms):
        scale = found and (LENGTH_UNITS.get(found[2].rstrip(".")) if found[2] else usual)
        if not found or not scale:
            shown = quoted(f"{text} {unit}" if found and not found[2] else text)
            raise Unreadable(f"{shown} is not a length", "write it like 3 m, 2 km or 10 ft")
        parts.append(_number(found[1], text, dot_is_decimal=dot_is_decimal) * scale)
        scales.add(scale)
    if len(scales) > 1 and any(term[-1].isdigit() for term in terms):
        raise Unreadable(f"{quoted(text)} has a part with no unit", "give each part its unit")
    if not 0 < (length := sum(parts)) <= 1_000_000:
        raise Unreadable(f"{quoted(text)} is not between 0 and 1,000 km", "correct it")
    return int(length) if length == int(length) else float(length)


@lru_cache(maxsize=4096)
def gbps(text: str, unit: str) -> int:
    """Parses a speed. With no unit, 400 is in Gb/s, and 400000 is in Mb/s as in SONiC."""
    unreadable = Unreadable(f"{quoted(text)} is not one port's speed", "write it like 400G")
    found = _QUANTITY.fullmatch(re.sub("/s$|base.*", "", " ".join(text.lower().split())[:60]))
    if not found or (found[2] and found[2] not in SPEED_UNITS):
        raise unreadable
    is_grouped = _GROUPED.fullmatch(found[1]) and not found[2]
    digits = re.sub("[.,](?=[0-9]{3})", "", found[1]) if is_grouped else found[1]
    number = _number(digits, text, dot_is_decimal=True)
    guess = "mb" if int(number) % 1000 == 0 else "g"
    speed = number * SPEED_UNITS.get(found[2] or unit, SPEED_UNITS[guess])
    if speed != int(speed) or not 1 <= speed <= 1600:
        raise unreadable
    return int(speed)


def ordinal(text: str, most: int) -> int:
    found = re.fullmatch(r"(?:rail|plane|r|p)?[-_ ]?([0-9]{1,4})(?:[.,]0+)?", text.lower())
    if not found or int(found[1]) > most:
        raise Unreadable(f"{quoted(text)} is not a number from 0 to {most}", "correct it")
    return int(found[1])


def breakout(text: str) -> int:
    found = re.fullmatch(r"([1248])(?:[.,]0+| ?x.*)?", text.lower())
    if not found:
        raise Unreadable(f"{quoted(text)} is not a breakout", "write 1, 2, 4 or 8")
    return int(found[1])


def is_yes(text: str) -> bool:
    if text.lower() not in ("yes", "y", "true", "1", "x", "no", "n", "false", "0"):
        raise Unreadable(f"{quoted(text)} is neither yes nor no", "write one of them")
    return text.lower() in ("yes", "y", "true", "1", "x")


@lru_cache(maxsize=4096)
def name(text: str) -> str:
    """Makes a Kubernetes name. Non-ASCII is rejected, as dropping it could merge two names."""
    made = as_name(text, 253)
    if not made or len(text) > 253 or re.search(r"[^\x00-\x7f]|[\r\n]", text):
        hint = "use letters a to z, digits, '-' and '.'"
        raise Unreadable(f"{quoted(text)} cannot be a name in Kubernetes", hint)
    return made


def addresses(text: str) -> tuple[str, ...]:
    parts = re.split(r"[\s,;]+", text)
    with suppress(ValueError):
        if all("/" in part for part in parts):
            return tuple(str(ip_interface(part)) for part in parts)
    hint = "write it like 10.128.0.0/31, or take the column out"
    raise Unreadable(f"{quoted(text)} is not an address with a length", hint)


def port_channel(text: str) -> str:
    found = re.fullmatch(r"(?:port[- ]?channel|po|lag)? ?([0-9]{1,4})(?:[.,]0+)?", text.lower())
    if not found:
        hint = "write it like PortChannel1, or take the column out"
        raise Unreadable(f"{quoted(text)} is not a port channel", hint)
    return f"PortChannel{found[1]}"


def interface(text: str) -> str:
    found = re.fullmatch(r"(vlan) ?([0-9]+)|([a-z]+)([0-9]+\.[0-9]+)", text.lower())
    stem = found and _INTERFACE_STEMS.get(found[1] or found[3])
    if not (found and stem):
        hint = "write it like Vlan40 or Ethernet8.100, or leave it empty for the port itself"
        raise Unreadable(f"{quoted(text)} is not a VLAN or a sub-interface", hint)
    return stem + (found[2] or found[4])


def chassis(text: str) -> dict[str, Any]:
    found = re.fullmatch(r"(\S+) slot ([0-9]{1,2}) asic ([0-9]{1,2})", text.lower())
    if not found:
        hint = "write it like big-1 slot 2 asic 0, or take the column out"
        raise Unreadable(f"{quoted(text)} is not a place in a chassis", hint)
    return {"name": name(found[1]), "slot": int(found[2]), "asic": int(found[3])}
