"""The field reference in the docs, generated from the CRDs' schemas."""

import json
from collections.abc import Iterator

from railwright.api.base import API_VERSION
from railwright.api.crds import Schema, schema_of
from railwright.api.kinds import KINDS


def reference_markdown() -> str:
    lines = [
        "# Resources",
        "",
        f"All are `apiVersion: {API_VERSION}`, and the same YAML serves `kubectl apply` and the",
        "command line. `make generate` writes this page from the models.",
    ]
    for name, kind in KINDS.items():
        schema = schema_of(kind)
        scope = "Namespaced" if kind.namespaced else "Cluster-scoped"
        lines += ["", f"## {name}", "", schema["description"]]
        lines += [f"{scope}; short name `{kind.short_name}`.", ""]
        lines += ["| Field | Type | Default | Meaning |", "|---|---|---|---|"]
        for part in ("spec", "status"):
            lines += _rows(part, schema["properties"][part])
    return "\n".join(lines) + "\n"


def _rows(prefix: str, schema: Schema) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        path = f"{prefix}.{name}"
        default = "required" if name in schema.get("required", ()) else _default(field)
        yield f"| `{path}` | {_type(field)} | {default} | {field.get('description', '')} |"
        if name != "conditions":
            yield from (
                _rows(f"{path}[]", field["items"]) if "items" in field else _rows(path, field)
            )


def _default(field: Schema) -> str:
    return f"`{json.dumps(field['default'])}`" if field.get("default", []) != [] else ""


def _type(field: Schema) -> str:
    if "items" in field:
        return f"list of {_type(field['items'])}"
    if "enum" in field:
        return ", ".join(dict.fromkeys(f"`{value}`" for value in field["enum"]))
    if field.get("type") == "integer" and field.get("maximum", 2**31) < 2**31:
        return f"{field['minimum']} to {field['maximum']}"
    return str(field.get("type", "integer or string"))


if __name__ == "__main__":
    print(reference_markdown(), end="")
