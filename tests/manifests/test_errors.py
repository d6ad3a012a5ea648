"""Each kind of bad input gives its file, line, object, field and hint."""

import shutil

import pytest

from railwright.api.errors import InvalidInput
from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS

FABRIC, SWITCHES, TENANTS = "fabric/fabric.yaml", "fabric/switches.yaml", "fabric/tenants.yaml"
JOBS = "intents/slurm.yaml"

# name: (file, old text, new text, text on the line that is blamed, what is said)
CASES = {
    "unknown field": (
        FABRIC, "  tuning: Always", "  tunning: Always", "tunning",
        "Fabric training: spec.tunning: unknown field; did you mean tuning?",
    ),
    "unknown field in a list": (
        SWITCHES, "172.20.0.12/31], cableMeters", "172.20.0.12/31], cableMetres", "cableMetres",
        "Switch rail-0: spec.ports[3].cableMetres: unknown field; did you mean cableMeters?",
    ),
    "duplicate key": (
        FABRIC, "  qos: Managed", "  qos: Adopt\n  qos: Managed", "qos: Managed",
        "Fabric training: spec.qos: duplicate key, first given on line",
    ),
    "duplicate name": (
        JOBS, "  name: slurm-4133\n  namespace: speech", "  namespace: vision\n  name:  slurm-4127", "name:  slurm",
        "FabricIntent vision/slurm-4127: metadata.name: duplicate name, first defined at",
    ),
    "duplicate port": (
        SWITCHES, "Ethernet8, addresses: [172.20.0.8/", "Ethernet4, addresses: [172.20.0.8/", "172.20.0.8/",
        "Switch rail-0: spec.ports[2].name: port Ethernet4 is listed twice; remove or change one",
    ),
    "one-sided link": (
        SWITCHES, "[172.17.1.3/31], cableMeters: 30, peer: {switch: rail-1, port: Ethernet500}",
        "[172.19.1.3/31], peer: {external: storage}", "172.17.1.2/31",
        "Switch rail-1: spec.ports[7].peer: one-sided link: spine-b Ethernet4 does not name",
    ),
    "overlapping subnets": (
        SWITCHES, "172.20.0.22/31", "172.20.0.21/31", "172.20.0.21/31",
        "Switch rail-1: spec.ports[5].addresses[0]: subnet 172.20.0.20/31 overlaps 172.20.0.20/31 on rail-0 Ethernet20",
    ),
    "node outside the protected prefixes": (
        SWITCHES, "172.20.0.10/31", "172.21.0.10/31", "172.21.0.10",
        "Switch rail-1: spec.ports[2].addresses[0]: node-2 at 172.21.0.10/31 is outside the protected prefixes",
    ),
    "two owners for a port": (
        JOBS, "- node: node-5", "- node:  node-1", "node:  node-1",
        "FabricIntent speech/slurm-4133: spec.members[1]: two owners for a port: FabricIntent vision/slurm-4127 also claims rail-0 Ethernet4",
    ),
    "ECN min above max": (
        TENANTS, "min: 128Ki", "min: 1Mi", "min: 1Mi",
        "TrafficProfile short-queues: spec.ecn.min: min (1Mi) is above max (256Ki); lower min or raise max",
    ),
    "ECN min above max at the ports' speed": (
        TENANTS, "max: 64us", "max: 700k", "max: 700k",
        "TrafficProfile large-messages: spec.ecn.min: min (16us) is above max (700k) on a 400G port",
    ),
    "a profile the tenant may not use": (
        JOBS, "  fabric: training\n  members:", "  fabric: training\n  profile:  large-messages\n  members:", "profile:  large",
        "FabricIntent speech/slurm-4133: spec.profile: Tenant speech may not use large-messages; use short-queues, or",
    ),
    "threshold past 32 bits": (
        TENANTS, "max: 64us", "max: 64ms", "64ms",
        "spec.ecn.max: 64ms is 3,200,000,000 bytes on a 400G port",
    ),
    "cable with no headroom row": (
        SWITCHES, "172.20.0.0/31], cableMeters: 2", "172.20.0.0/31], cableMeters: 900", "900",
        "spec.ports[0].cableMeters: Arista-7060X6-64PE-B-O128 gives no headroom for 900 m at 400G",
    ),
    "unit on a number": (
        SWITCHES, "172.20.0.0/31], cableMeters: 2", "172.20.0.0/31], cableMeters: 2m", "2m",
        "spec.ports[0].cableMeters: '2m' is not a number; write digits",
    ),
    "unknown node": (
        JOBS, "node: node-4", "node: nod-4", "nod-4",
        "spec.members[0].node: no Switch of Fabric training is cabled to nod-4; did you mean node-4?",
    ),
    "mistyped group": (
        TENANTS, "railwright.dev/v1alpha1\nkind: Tenant\nmetadata:\n  name: speech",
        "railright.dev/v1alpha1\nkind: Tenant\nmetadata:\n  name: speech", "railright",
        "Tenant speech: apiVersion: 'railright.dev/v1alpha1' is not allowed",
    ),
    "invalid name": (
        JOBS, "slurm-4133", "Slurm_4133", "Slurm_4133",
        "metadata.name: 'Slurm_4133' is not valid; use lower-case letters",
    ),
    "misspelt list": (
        SWITCHES, "[172.16.0.1/32]\n  ports:", "[172.16.0.1/32]\n  port:", "port:",
        "Switch rail-0: spec.port: unknown field; did you mean ports?",
    ),
    "misspelt classes": (FABRIC, "classes:", "clases:", "clases", "did you mean classes?"),
    "not a list": (
        TENANTS, "[short-queues, large-messages]", "large-messages", "profiles", "is not a list",
    ),
    "switch in an unknown fabric": (
        SWITCHES, "rail-0\nspec:\n  fabric: training", "rail-0\nspec:\n  fabric: trainig", "trainig",
        "there is no Fabric trainig; did you mean training?",
    ),
    "invalid name that others refer to": (
        FABRIC, "name: training\n", "name: Training\n", "Training", "'Training' is not valid",
    ),
    "one subnet far too wide": (
        SWITCHES, "172.20.0.4/31", "172.20.0.4/16", "172.20.0.4/16", "subnet 172.20.0.0/16 overlaps",
    ),
    "network address": (
        SWITCHES, "172.20.0.4/31", "172.20.9.0/24", "172.20.9.0", "network or broadcast address",
    ),
    "two leaves in one AS": (SWITCHES, "asn: 64602", "asn:  64601", "asn:  ", "rail-0 has AS 64601 too"),
    "port in the address": (SWITCHES, "rail-0.example.com", "rail-0:8080", ":8080", "with no port"),
    "no group and a mistyped kind": (
        JOBS, "---\napiVersion: railwright.dev/v1alpha1\nkind: FabricIntent",
        "---\napiVersion: v1alpha1\nkind: Fabricintent", "Fabricintent", "did you mean FabricIntent?",
    ),
    "tab": (FABRIC, "  qos:", "\tqos:", "\tqos", "not valid YAML"),
}  # fmt: skip


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(INTENTS / "example", tmp_path / "example")


def spoil(example, case):
    file, old, new, _, _ = CASES[case]
    text = (example / file).read_text()
    assert text.count(old) == 1
    (example / file).write_text(text.replace(old, new))


def errors_in(example):
    with pytest.raises(InvalidInput) as raised:
        from_files([example])
    return raised.value.errors


def assert_reported(example, case, errors):
    file, _, _, blamed, said = CASES[case]
    (error,) = (error for error in errors if said in str(error))
    assert str(error).startswith(f"{example / file}:{error.line}: ")
    assert blamed in (example / file).read_text().splitlines()[error.line - 1]
    assert error.hint


@pytest.mark.parametrize("case", CASES)
def test_an_error_is_reported_once_and_in_its_place(example, case):
    spoil(example, case)
    errors = errors_in(example)
    assert len(errors) == 1, errors
    assert_reported(example, case, errors)


def test_all_errors_are_reported_at_once(example):
    cases = [
        "unknown field",
        "unknown field in a list",
        "duplicate key",
        "duplicate port",
        "one-sided link",
        "overlapping subnets",
        "node outside the protected prefixes",
        "two owners for a port",
        "ECN min above max",
        "a profile the tenant may not use",
        "unit on a number",
    ]
    for case in cases:
        spoil(example, case)
    errors = errors_in(example)
    for case in cases:
        assert_reported(example, case, errors)
    assert len(errors) == len(cases)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"just words", "is not a resource"),
        (b"kind: Fabrik", "there is no kind Fabrik; did you mean Fabric?"),
        (b"kind: [Fabric]\nmetadata: 3", "there is no kind"),
        (b"kind: List\nitems: 7", "is not a resource"),
        (b"kind: Tenant\n3: 4\nmetadata: {name: [a]}", "is not text"),
        (b"# caf\xe9\nkind: Tenant", "save it as UTF-8"),
        (b"kind: *nowhere", "undefined alias"),
        (b"kind: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (
            b"kind: Tenant\nspec: &loop {namespaces: *loop, extra: 1}",
            "x.yaml:2: an alias stands inside its own anchor",
        ),
        (b"kind: Tenant\n? [a]\n: b", "not valid YAML"),
        (b"kind: Tenant\nspec: !!int many", "not valid YAML"),
        (b"kind: Tenant\nspec: !!int ''", "x.yaml:2: not valid YAML"),
        (
            b"kind: Secret\npassword: !hunter2",
            "x.yaml:2: not valid YAML: a value cannot be read; put",
        ),
        (b"kind: Tenant\nspec: !!bool many", "not valid YAML"),
    ],
)
def test_nonsense_is_an_error_and_not_a_crash(tmp_path, content, said):
    (tmp_path / "x.yaml").write_bytes(content)
    assert any(said in str(error) for error in errors_in(tmp_path))


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    assert "cannot be read: No such file" in str(errors_in(tmp_path / "absent.yaml")[0])
    assert "holds no .yaml" in str(errors_in(tmp_path)[0])
