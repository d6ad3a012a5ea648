"""CustomResourceDefinitions, generated from the models."""

from functools import partial
from typing import Any

import yaml

from railwright.api.base import GROUP, VERSION, Column, Resource
from railwright.api.descriptions import WithDescriptions
from railwright.api.kinds import KINDS
from railwright.api.omissions import refuse_omissions

Schema = dict[str, Any]

_READY = '.status.conditions[?(@.type=="Ready")]'
_COMMON_COLUMNS = (
    Column("Ready", f"{_READY}.status"),
    Column("Reason", f"{_READY}.reason"),
    Column("Message", f"{_READY}.message", wide=True),
    Column("Age", ".metadata.creationTimestamp", "date"),
)


def schema_of(kind: type[Resource]) -> Schema:
    """Returns the kind's structural schema, which has no references, unions or nulls."""
    source = kind.model_json_schema(schema_generator=WithDescriptions)
    return {
        "description": source["description"],
        "type": "object",
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": _structural(source["properties"]["spec"], source, defaults=True),
            # A status holds only what the operator has observed.
            "status": _structural(source["properties"]["status"], source, defaults=False),
        },
    }


def _structural(schema: Schema, root: Schema, *, defaults: bool) -> Schema:
    schema = dict(schema)
    if "anyOf" in schema:
        (present,) = (option for option in schema.pop("anyOf") if option.get("type") != "null")
        schema = present | schema
    if "$ref" in schema:
        schema = root["$defs"][schema.pop("$ref").rpartition("/")[2]] | schema
    for keyword in ("title", "additionalProperties"):
        schema.pop(keyword, None)
    if defaults and schema.get("default") is not None:
        schema["default"] = _without_nulls(schema["default"])
    else:
        schema.pop("default", None)
    if "exclusiveMinimum" in schema:
        schema |= {"minimum": schema["exclusiveMinimum"], "exclusiveMinimum": True}
    if schema.get("type") == "integer":
        schema["format"] = "int64"
    convert = partial(_structural, root=root, defaults=defaults)
    if "items" in schema:
        schema["items"] = convert(schema["items"])
    if "properties" in schema:
        schema["properties"] = {n: convert(s) for n, s in schema["properties"].items()}
    return schema


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(part) for name, part in value.items() if part is not None}
    return value


def crd(kind: type[Resource]) -> dict[str, Any]:
    schema = schema_of(kind)
    refuse_omissions(kind.__name__, schema["properties"]["spec"])
    columns = [
        {"name": c.name, "type": c.type, "jsonPath": c.path, "priority": int(c.wide)}
        for c in (*kind.columns, *_COMMON_COLUMNS)
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced" if kind.namespaced else "Cluster",
            "names": {
                "kind": kind.__name__,
                "plural": kind.plural,
                "singular": kind.__name__.lower(),
                "shortNames": [kind.short_name],
                "categories": ["railwright"],
            },
            "versions": [
                {
                    "name": VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def crds_yaml() -> str:
    return yaml.dump_all(map(crd, KINDS.values()), Dumper=_Dumper, sort_keys=False, width=100)
