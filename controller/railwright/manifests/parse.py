"""Turns one object's data into a resource, and pydantic's errors into validation errors."""

import copy
import functools
import operator
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from railwright.api import limits
from railwright.api.base import LABEL_PATTERN, NAME_PATTERN, FieldPath, Ref, Resource
from railwright.api.errors import FieldError
from railwright.api.kinds import KINDS
from railwright.api.scalars import PORT_PATTERN
from railwright.api.switch import HOST_PATTERN
from railwright.common.text import suggest

_PATTERNS = {
    LABEL_PATTERN: "use lower-case letters, digits and '-'",
    NAME_PATTERN: "use lower-case letters, digits, '-' and '.'",
    PORT_PATTERN: "use SONiC's name for the port, such as Ethernet0",
    HOST_PATTERN: "give a bare host name or IP address, with no port",
}
_TYPES = {
    "string_type": ("text", "put it in quotes"),
    "int_type": ("a whole number", "write digits, with no quotes or unit"),
    "float_type": ("a number", "write digits, with no quotes or unit"),
    "bool_type": ("true or false", "write one of them, without quotes"),
    "list_type": ("a list", "write it like [a, b]"),
    "dict_type": ("a mapping", "indent its fields beneath it"),
    "dataclass_type": ("a mapping", "indent its fields beneath it"),
    "model_type": ("a mapping", "indent its fields beneath it"),
}
_UNKNOWN_FIELD = ("extra_forbidden", "unexpected_keyword_argument")
"""Pydantic's error for a model, and for a dataclass."""


def ref_of(data: dict[str, Any]) -> Ref:
    """Returns the object's kind and name as written, whether or not they are valid."""
    metadata = data["metadata"] if isinstance(data.get("metadata"), dict) else {}
    kind = KINDS.get(str(data.get("kind")))
    namespace = metadata.get("namespace") if kind is None or kind.namespaced else None
    name = metadata.get("name") or ""
    return Ref(str(data.get("kind") or ""), str(name), str(namespace) if namespace else None)


def parse(
    data: dict[str, Any], *, salvage: bool = False
) -> tuple[Resource | None, list[FieldError]]:
    """Returns the resource, if it can be built, and its errors. Unknown fields are left out.

    With `salvage`, invalid fields are left out too. Use that resource only to find further errors.
    """
    kind, ref = KINDS[data["kind"]], ref_of(data)
    try:
        return kind.model_validate(data), []
    except ValidationError as failure:
        details = failure.errors()
    errors = [_error(kind, ref, error) for error in details[: limits.ERRORS + 1]]
    # Unknown fields are left out however many they are: a newer CRD may add one to each member.
    if sum(error["type"] not in _UNKNOWN_FIELD for error in details) > limits.ERRORS:
        return None, errors
    trimmed, was_trimmed = copy.deepcopy(data), False
    for error in details:
        if error["type"] in _UNKNOWN_FIELD or (salvage and error["loc"][:1] == ("spec",)):
            was_trimmed |= _remove(trimmed, error["loc"])
    if not was_trimmed:
        return None, errors
    resource, more = parse(trimmed, salvage=salvage)
    return resource, errors + [error for error in more if not error.follows_from(errors)]


def without_invalid_templates(data: dict[str, Any], errors: list[FieldError]) -> Resource | None:
    """Parses a Fabric without its templates, if only they have errors.

    No CRD can check a template, and a typo in one must not take a whole Fabric out of use.
    """
    if not errors or any(error.path[:2] != ("spec", "overlays") for error in errors):
        return None
    return parse(data | {"spec": data["spec"] | {"overlays": []}})[0]


def _remove(data: Any, path: FieldPath) -> bool:
    """Removes a field, but not a list item: errors in later items would get the wrong index."""
    try:
        parent = functools.reduce(operator.getitem, path[:-1], data)
        return isinstance(parent, dict) and parent.pop(path[-1], parent) is not parent
    except LookupError:  # An alias shares one mapping between places, so it may be gone.
        return False


def errors_in(model: type[BaseModel], failure: ValidationError) -> list[FieldError]:
    """Converts pydantic's errors for a model that is not a resource."""
    return [_error(model, None, error) for error in failure.errors()]


def _error(kind: type[BaseModel], ref: Ref | None, error: ErrorDetails) -> FieldError:
    path, value, context = error["loc"], error["input"], error.get("ctx", {})
    shown = repr(value)[:60] if not isinstance(value, dict | list) else "this"
    match error["type"]:
        case "railwright":
            return FieldError(ref, (*path, *context["at"]), context["problem"], context["hint"])
        case name if name in _UNKNOWN_FIELD:
            known = _fields_at(kind, path[:-1])
            hint = suggest(str(path[-1]), known, f"remove it (known: {', '.join(known)})")
            return FieldError(ref, path, "unknown field", hint)
        case "invalid_key":
            return FieldError(ref, (*path[:-1], str(path[-1])), "unknown field", "remove it")
        case "missing":
            return FieldError(ref, path, "is missing", "add it")
        case _ if value is None:
            return FieldError(ref, path, "is empty", "give it a value or remove the line")
        case "literal_error":
            return FieldError(ref, path, f"{shown} is not allowed", f"use {context['expected']}")
        case "string_pattern_mismatch":
            hint = _PATTERNS.get(context["pattern"], f"match {context['pattern']}")
            return FieldError(ref, path, f"{shown} is not valid", hint)
        case name if name in _TYPES:
            expected, hint = _TYPES[name]
            return FieldError(ref, path, f"{shown} is not {expected}", hint)
        case _:
            demand = error["msg"].partition(" should ")[2] or "be valid"
            return FieldError(ref, path, f"{shown} is not allowed", f"it should {demand}")


def _fields_at(model: Any, path: FieldPath) -> list[str]:
    fields = {field.alias or name: field for name, field in model.__pydantic_fields__.items()}
    steps = tuple(step for step in path if isinstance(step, str))
    if not steps:
        return list(fields)
    return _fields_at(next(_models_in(fields[steps[0]].annotation)), steps[1:])


def _models_in(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type) and hasattr(annotation, "__pydantic_fields__"):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
