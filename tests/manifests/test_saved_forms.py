"""YAML as people save it gives the same resources as the clean files."""

import json
import textwrap

import pytest
import yaml

from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS
from tests.shared import SHARED, needs_shared

FILES = [*sorted((INTENTS / "example/fabric").iterdir()), INTENTS / "example/intents/slurm.yaml"]
CLEAN = "---\n".join(file.read_text() for file in FILES)
OBJECTS = list(yaml.safe_load_all(CLEAN))
SERVER_FIELDS = """
  creationTimestamp: 2026-01-02T03:04:05Z
  generation: 2
  managedFields: [{manager: kubectl}]
  resourceVersion: "12"
"""
ANCHORED = CLEAN.replace(
    "spec:\n  fabric: training\n  role: Leaf",
    "spec:\n  <<: {fabric: training, role: Spine}\n  role: Leaf",
)


def with_anchors():
    text = yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": OBJECTS}, sort_keys=False)
    first = text.replace("hwsku: ", "hwsku: &sku ", 1)
    return first.replace("hwsku: Arista-7060X6-64PE-B-O128", "hwsku: *sku")


FORMS = {
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16, as PowerShell redirects it": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "empty documents": f"---\n---\n# nothing\n---\n{CLEAN}---\n...\n".encode(),
    "anchors": with_anchors().encode(),
    "merge keys": ANCHORED.encode(),
    "kind: List": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": OBJECTS}).encode(),
    "JSON": json.dumps({"apiVersion": "v1", "kind": "List", "items": OBJECTS}).encode(),
    "unquoted version": CLEAN.replace('"202605"', "202605").encode(),
    "server's metadata": CLEAN.replace("\nmetadata:\n", f"\nmetadata:{SERVER_FIELDS}").encode(),
    "indented": "---\n".join(textwrap.indent(d, "  ") for d in CLEAN.split("---\n")).encode(),
    "other groups' objects": f"{CLEAN}---\napiVersion: capsule.clastix.io/v1beta2\nkind: Tenant\nmetadata: {{name: vision}}\n".encode(),
}


def specs(inputs):
    return {ref: resource.spec for ref, resource in inputs.resources.items.items()}


@pytest.mark.parametrize("form", FORMS)
def test_it_loads_as_the_clean_files_do(tmp_path, form):
    (tmp_path / "saved.yaml").write_bytes(FORMS[form])
    assert specs(from_files([tmp_path])) == specs(from_files(FILES))


def test_a_file_given_twice_and_an_editors_hidden_file_change_nothing(tmp_path):
    (tmp_path / "saved.yml").write_text(CLEAN)
    (tmp_path / "._saved.yml").write_bytes(b"\0\5\26\7")
    assert specs(from_files([tmp_path, tmp_path / "saved.yml"])) == specs(from_files(FILES))


@needs_shared
def test_the_reference_example_loads_unchanged():
    claims = from_files([SHARED / "example"]).claims["backend"]
    assert {key: (len(c.ports), c.profile.name) for key, c in claims.items()} == {
        "red/pretrain": (4, "dense-llm"),
        "blue/finetune": (3, "expert-parallel"),
    }
