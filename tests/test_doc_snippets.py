"""The manual's YAML can be pasted into intents/example."""

import re

import pytest
import yaml

from railwright.api.fabric import FabricSpec
from railwright.api.platform import PlatformSpec
from railwright.api.profile import TrafficProfileSpec
from railwright.api.switch import SwitchSpec
from railwright.app.feasibility import check_feasible
from tests.fabrics import load, resource
from tests.shared import ROOT

SPECS = {
    "Fabric": FabricSpec,
    "Switch": SwitchSpec,
    "Platform": PlatformSpec,
    "TrafficProfile": TrafficProfileSpec,
}
OF_ANOTHER_FABRIC = {
    ("adoption.md", "FabricIntent"),
    ("chassis.md", "Switch"),
    ("sites.md", "Switch"),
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


def snippets():
    for page in sorted((ROOT / "docs").glob("*.md")):
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        for number, block in enumerate(blocks, 1):
            ours = [*filter(None, map(as_resource, yaml.safe_load_all(block)))]
            if ours and not any((page.name, each["kind"]) in OF_ANOTHER_FABRIC for each in ours):
                yield pytest.param(ours, id=f"{page.name}-{number}")


def overlaid(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: overlaid(old.get(name), value) for name, value in new.items()}
    return new


@pytest.mark.parametrize("parts", [*snippets()])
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


def test_the_snippets_are_found():
    assert {"hosts.md-2", "prefixes.md-1", "rollout.md-1"} <= {each.id for each in snippets()}
