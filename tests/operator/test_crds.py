"""The CRDs, against the real API server."""

import pytest
import yaml

from railwright.api.kinds import KINDS
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError
from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS
from tests.fabrics import clos, resource, spec_of
from tests.shared import SHARED, needs_shared


@needs_shared
def test_the_reference_example_goes_through_kubectl_and_back_unchanged(
    release, control_plane, tmp_path
):
    paths = [SHARED / "example", INTENTS / "platforms"]
    flags = ["--recursive", *(f"--filename={path}" for path in paths)]
    for namespace in ("red", "blue"):
        control_plane.kubectl("create", "namespace", namespace)
    control_plane.kubectl("apply", *flags)
    try:
        (tmp_path / "dump.yaml").write_text(
            control_plane.kubectl("get", "railwright", "-A", "-o", "yaml")
        )
        table = control_plane.kubectl(
            "get", ",".join(kind.short_name for kind in KINDS.values()), "-A"
        )
    finally:
        control_plane.kubectl("delete", *flags)
    before, after = from_files(paths).resources.items, from_files([tmp_path]).resources.items
    assert {ref: r.spec for ref, r in after.items()} == {ref: r.spec for ref, r in before.items()}
    assert ["switch.railwright.dev/leaf-0", "backend", "Leaf", "Active"] in [
        line.split()[:4] for line in table.splitlines()
    ]


def serving(*services):
    return f"isolation: {{protectedPrefixes: [10.128.0.0/9], services: [{', '.join(services)}]}}"


def changed(name, text):
    documents = clos()
    spec_of(documents, name).update(yaml.safe_load(text))
    return next(document for document in documents if document["metadata"]["name"] == name)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("bulk", "ecn: {min: 2Mi, max: 1000000}", "min is above max"),
        ("bulk", "ecn: {min: 1ms, max: 20us}", "min is above max"),
        ("bulk", "ecn: {min: 1 GB, max: 20us}", "spec.ecn.min in body should match"),
        ("f", "isolation: {protectedPrefixes: [10.128.0.1/9]}", "must be like 10.128.0.0/9"),
        (
            "f",
            "classes: [{name: a, dscp: 1, pfcPriority: 1}, {name: b, dscp: 1, pfcPriority: 2}]",
            "same dscp",
        ),
        (
            "f",
            "classes: [{name: a, dscp: 1, pfcPriority: 1, pfc: {alphaLog2: 0}}]",
            "pfc needs lossless",
        ),
        ("f", serving("{name: a, prefixes: [10.9.0.1/24]}"), "must be like 10.128.0.0/9"),
        ("f", serving("{name: a, prefixes: []}"), "at least 1"),
        ("f", serving("{name: A, prefixes: [10.9.0.0/24]}"), "name in body should match"),
        ("f", serving(*["{name: a, prefixes: [10.9.0.0/24]}"] * 2), "Duplicate value"),
        ("spine-0", "ports: [{name: Ethernet0, peer: {node: a}}]", "give node and nic"),
        (
            "spine-0",
            "ports: [{name: Ethernet0, peer: {external: a}}, {name: Ethernet0, peer: {external: b}}]",
            "Duplicate value",
        ),
        ("spine-0", "sonicVersion: 201911", "Unsupported value"),
    ],
)
async def test_the_api_server_refuses_what_it_can_judge_alone(release, kube, name, change, said):
    document = changed(name, change)
    with pytest.raises(KubeError, match=said):
        await kube.create(API_KINDS[document["kind"]], document)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("spine-0", "sonicVersion: 202505"),
        ("bulk", "ecn: {min: 20us, max: 1.5Mi}"),
        (
            "f",
            serving(
                "{name: a, prefixes: [10.9.0.0/24]}",
                "{name: b, prefixes: ['fd77::/64'], tenants: []}",
            ),
        ),
        ("leaf-0-0", "ports: [{name: Ethernet0, bgp: true, peer: {node: a, nic: b}}]"),
    ],
)
async def test_it_accepts_what_the_command_line_does(site, name, change):
    document = changed(name, change)
    stored = await site.kube.create(API_KINDS[document["kind"]], document)
    await site.kube.delete(API_KINDS[document["kind"]], name)
    kind = KINDS[document["kind"]]
    assert kind.model_validate(stored).spec == kind.model_validate(document).spec


async def test_a_switch_cannot_move_to_another_fabric(release, kube):
    await kube.create(API_KINDS["Switch"], resource("Switch", "fixed", spec_of(clos(), "spine-0")))
    with pytest.raises(KubeError, match="cannot be changed"):
        await kube.patch(API_KINDS["Switch"], "fixed", {"spec": {"fabric": "other"}})
    await kube.delete(API_KINDS["Switch"], "fixed")
