"""Reads another project's manifest a field at a time, checking only the fields that are used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

from railwright.api.base import FieldPath, Ref
from railwright.api.errors import FieldError
from railwright.common.text import suggest

T = TypeVar("T")

_QUANTITY = re.compile(
    r"\+?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})([eE][-+]?[0-9]{1,2}|[KMGTPE]i|[mkMGTPE]|)"
)
_UNITS: dict[str, Fraction | int] = {
    "": 1,
    "m": Fraction(1, 1000),
    **{prefix: 1000**power for power, prefix in enumerate("kMGTPE", 1)},
    **{f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", 1)},
}


class Malformed(Exception):
    def __init__(self, error: FieldError) -> None:
        super().__init__(str(error))
        self.error = error


@dataclass(frozen=True, slots=True)
class Field:
    """A value and its path in the manifest. As in Kubernetes, null is the same as absent."""

    value: Any
    ref: Ref | None = None
    path: FieldPath = ()

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Field":
        return Field(self._mapping().get(key), self.ref, (*self.path, key))

    def __iter__(self) -> Iterator["Field"]:
        items = self._as(list, [], "a list", "start each item with '- '")
        return (Field(item, self.ref, (*self.path, index)) for index, item in enumerate(items))

    def entries(self) -> dict[str, "Field"]:
        return {str(key): self[key] for key in self._mapping()}

    def need(self, key: str) -> "Field":
        found = self[key]
        if found.value in (None, [], {}, ""):
            near = (str(k) for k in self._mapping() if suggest(str(k), [key], "") and k != key)
            typo = next(near, None)
            raise found.malformed("is missing", f"add it, or rename {typo}" if typo else "add it")
        return found

    def text(self, default: str = "") -> str:
        return self._as(str, default, "text", "put it in quotes")

    def flag(self) -> bool:
        return self._as(bool, False, "true or false", "write one of them, without quotes")

    def count(self, default: int) -> int:
        count = self._as(int, default, "a whole number", "write digits, with no quotes or unit")
        if count < 0:
            raise self.malformed(f"{count} is negative", "use 0 or more")
        return count

    def devices(self) -> int:
        """Parses the quantity of an extended resource, which Kubernetes requires to be whole."""
        if match := _QUANTITY.fullmatch(self._scalar() if self else "0"):
            number, suffix = match.groups()
            amount = Fraction(number) * _UNITS[suffix] if suffix in _UNITS else Fraction(match[0])
            if amount.denominator == 1:
                return int(amount)
        raise self.malformed(f"{self._shown()} is not a whole number of devices", "write digits")

    def malformed(self, problem: str, hint: str) -> Malformed:
        return Malformed(FieldError(self.ref, self.path, problem, hint))

    def _mapping(self) -> dict[Any, Any]:
        return self._as(dict, {}, "a mapping", "indent its fields beneath it")

    def _scalar(self) -> str:
        return "" if isinstance(self.value, dict | list) else str(self.value).strip()

    def _shown(self) -> str:
        return "this" if isinstance(self.value, dict | list) else repr(self.value)[:60]

    def _as(self, kind: type[T], default: T, expected: str, hint: str) -> T:
        if self.value is None:
            return default
        if type(self.value) is not kind:
            raise self.malformed(f"{self._shown()} is not {expected}", hint)
        return self.value
