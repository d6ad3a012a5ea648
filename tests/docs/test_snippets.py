"""The manual's YAML can be pasted into intents/example."""

import pytest
import yaml

from railwright.api.crds import schema_of
from railwright.api.fabric import FabricSpec
from railwright.api.kinds import KINDS
from railwright.api.platform import PlatformSpec
from railwright.api.profile import TrafficProfileSpec
from railwright.api.switch import SwitchSpec
from railwright.cli.validate.feasibility import check_feasible
from tests.docs.pages import PAGES, blocks, name_of, overlaid
from tests.fabrics import load, resource
from tests.shared import ROOT

SPECS = {
    "Fabric": FabricSpec,
    "Switch": SwitchSpec,
    "Platform": PlatformSpec,
    "TrafficProfile": TrafficProfileSpec,
}


def example():
    files = [*sorted((ROOT / "intents/example/fabric").glob("*.yaml"))]
    documents = [d for file in files for d in yaml.safe_load_all(file.read_text())]
    platform = ROOT / "intents/platforms/arista-7060x6-64pe-b-o128.yaml"
    return [*documents, yaml.safe_load(platform.read_text())]


def as_resource(snippet):
    """One with no kind is of the first that has its fields. Else it is not Railwright's."""
    if "kind" in snippet:
        is_ours = snippet.get("apiVersion", "railwright.dev/").startswith("railwright.dev/")
        return snippet if is_ours else None
    spec = snippet.get("spec", snippet)
    for kind, model in SPECS.items():
        if spec.keys() <= {field.alias for field in model.model_fields.values()}:
            return {"kind": kind, "spec": spec}
    return None


def snippets(of_other_fabric):
    """A block with a title is a file, which the page's own commands read."""
    for page in PAGES:
        for number, block in enumerate(blocks(page, "yaml"), 1):
            if block.title or (block.directive == "other fabric") != of_other_fabric:
                continue
            if ours := [*filter(None, map(as_resource, yaml.safe_load_all(block.code)))]:
                yield pytest.param(ours, id=f"{name_of(page)}-{number}")


@pytest.mark.parametrize("parts", [*snippets(of_other_fabric=False)])
def test_a_snippet_fits_the_example(parts):
    documents = example()
    for part in parts:
        name = part.get("metadata", {}).get("name")
        alike = (d for d in documents if d["kind"] == part["kind"])
        if found := next((d for d in alike if name in (None, d["metadata"]["name"])), None):
            found["spec"] = overlaid(found["spec"], part["spec"])
        else:
            documents.append(resource(part["kind"], name, {}) | part)
    assert check_feasible(load(documents)) == []


def unknown_fields(value, schema):
    if isinstance(value, list):
        return [name for item in value for name in unknown_fields(item, schema["items"])]
    if not isinstance(value, dict) or not (fields := schema.get("properties")):
        return []
    below = (unknown_fields(value[name], fields[name]) for name in value.keys() & fields)
    return [*(value.keys() - fields), *(name for names in below for name in names)]


@pytest.mark.parametrize("parts", [*snippets(of_other_fabric=True)])
def test_a_snippet_of_another_fabric_has_only_known_fields(parts):
    for part in parts:
        assert unknown_fields({"spec": part["spec"]}, schema_of(KINDS[part["kind"]])) == []


def test_the_snippets_are_found():
    assert len([*snippets(of_other_fabric=False)]) >= 10
