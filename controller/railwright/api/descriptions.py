"""Describes each field in a JSON schema by the docstring beneath it.

Pydantic's `use_attribute_docstrings` would read the source on import, which slows every command
by a fifth of its start-up.
"""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import DataclassSchema, ModelSchema


class WithDescriptions(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        return _described(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: DataclassSchema) -> JsonSchemaValue:
        return _described(super().dataclass_schema(schema), schema["cls"])


def _described(schema: JsonSchemaValue, model: Any) -> JsonSchemaValue:
    ours = (base for base in reversed(model.__mro__) if base.__module__.startswith("railwright."))
    docstrings = {name: text for base in ours for name, text in _docstrings(base).items()}
    for name, field in model.__pydantic_fields__.items():
        if text := docstrings.get(name):
            schema["properties"][field.alias or name].setdefault("description", text)
    return schema


@cache
def _docstrings(model: type) -> dict[str, str]:
    """Returns the docstring of each field that the class itself declares, or "" for none."""
    module = ast.parse(inspect.getsource(inspect.getmodule(model) or model))
    classes = (node for node in module.body if isinstance(node, ast.ClassDef))
    return dict(_fields(next(node for node in classes if node.name == model.__name__)))


def _fields(definition: ast.ClassDef) -> Iterator[tuple[str, str]]:
    for statement, following in pairwise([*definition.body, None]):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield name, inspect.cleandoc(text)
            case ast.AnnAssign(target=ast.Name(name)), _:
                yield name, ""
