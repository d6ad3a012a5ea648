"""Constraints on a resource's fields, as Railwright's validators and the API server check them."""

from collections.abc import Hashable, Iterable
from typing import Any

from pydantic import ConfigDict, Field
from pydantic_core import PydanticCustomError


def invalid(problem: str, hint: str, *at: str | int) -> PydanticCustomError:
    """Returns the error for a validator to raise. `at` is the field's path in its model."""
    context = {"problem": problem, "hint": hint, "at": at}
    return PydanticCustomError("railwright", "{problem}", context)


def require_unique(values: Iterable[Hashable], what: str, field: str, *within: str) -> None:
    """Rejects a repeated value in the list `field`. `within` is its path inside an item."""
    seen = set()
    for index, value in enumerate(values):
        if value in seen:
            problem = f"{what} {value} is listed twice"
            raise invalid(problem, "remove or change one", field, index, *within)
        seen.add(value)


def cel(*rules: tuple[str, str]) -> dict[str, Any]:
    """Returns schema extras that make the API server check (CEL rule, message) pairs."""
    return {"x-kubernetes-validations": [{"rule": r, "message": m} for r, m in rules]}


def model_rules(*rules: tuple[str, str]) -> ConfigDict:
    """Returns the `model_config` that applies such rules to a whole model."""
    return ConfigDict(json_schema_extra=cel(*rules))


def keyed_by(field: str) -> dict[str, Any]:
    """Returns schema extras that make the API server keep a list unique by one field."""
    return {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [field]}


def named_list(max_length: int) -> Any:
    """Returns a field for an optional list whose items have distinct names."""
    return Field(default=[], max_length=max_length, json_schema_extra=keyed_by("name"))


IMMUTABLE = cel(("self == oldSelf", "cannot be changed; delete the object and create it again"))
