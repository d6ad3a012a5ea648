import yaml

from railwright.topology.platforms import INTENTS
from tests.fabrics import clos, spec_of, write

SCALE_UP = INTENTS / "scale-up" / "fabric"
LEVELS = [f"{level}.topology.railwright.dev/backend" for level in ("site", "block", "leaves", "domain")]  # fmt: skip


def test_the_labels_and_each_schedulers_form_agree(cli):
    shown = cli(f"placement -f {SCALE_UP} -o json")
    assert (shown["fabric"], shown["levels"], shown["labelled"]) == ("backend", LEVELS, True)
    assert [*shown["nodes"]["node-00005"].values()] == [
        "default",
        "spine-0-0",
        "leaf-0-0",
        "rack-1",
    ]
    assert f"      {LEVELS[3]}=rack-1  4 nodes: node-00004, " in cli(f"placement -f {SCALE_UP}")

    levels = [{"nodeLabel": key} for key in (*LEVELS, "kubernetes.io/hostname")]
    assert yaml.safe_load(cli(f"placement -f {SCALE_UP} --for kueue"))["spec"] == {"levels": levels}
    discovery = yaml.safe_load(cli(f"placement -f {SCALE_UP} --for volcano-discovery"))
    assert discovery["networkTopologyDiscovery"] == [
        {
            "source": "label",
            "enabled": True,
            "config": {"networkTopologyTypes": {"backend": levels}},
        }
    ]
    tree = {
        item["metadata"]["name"]: (
            item["spec"]["tier"],
            [member["selector"]["exactMatch"]["name"] for member in item["spec"]["members"]],
        )
        for item in cli(f"placement -f {SCALE_UP} --for volcano -o json")["items"]
    }
    assert tree == {
        "backend.domain.rack-0": (1, [f"node-0000{n}" for n in range(4)]),
        "backend.domain.rack-1": (1, [f"node-0000{n}" for n in range(4, 8)]),
        "backend.leaves.leaf-0-0": (2, ["backend.domain.rack-0", "backend.domain.rack-1"]),
        "backend.block.spine-0-0": (3, ["backend.leaves.leaf-0-0"]),
        "backend.site.default": (4, ["backend.block.spine-0-0"]),
    }


def test_it_says_what_is_missing(cli, tmp_path):
    assert "did you mean backend?" in cli(f"placement -f {SCALE_UP} --fabric bakend", 1)
    documents = clos(mode="Observe")
    assert "set its placement.nodeLabels to Always" in cli(
        f"placement -f {write(tmp_path / 'f.yaml', documents)}"
    )
    other = {**documents[0], "metadata": {"name": "g"}}
    both = write(tmp_path / "both.yaml", [*documents, other])
    assert "use --fabric with one of f, g" in cli(f"placement -f {both}", 1)
    assert "No Switch of Fabric g is cabled to a node" in cli(f"placement -f {both} --fabric g", 1)
    spec_of(documents, "f")["placement"] = {"nodeLabels": "Always"}
    assert cli(f"placement -f {write(tmp_path / 'f.yaml', documents)} -o json")["labelled"]
