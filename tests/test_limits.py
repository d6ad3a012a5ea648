"""What is past a limit is refused, and before it is read where its size tells."""

import json
import os
import subprocess

import pytest

from railwright.api import limits
from railwright.api.base import API_VERSION
from railwright.common.errors import UserError
from railwright.design.choice import Refusal
from railwright.manifests.loading import Loaded
from railwright.manifests.parse import parse
from railwright.manifests.yaml_data import BadValue, DataReader
from tests.cli.conftest import RAILWRIGHT
from tests.design.blueprints import designed, documents
from tests.fabrics import intent, load
from tests.manifests.test_yaml_data import chained


def hollow(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def test_a_large_file_and_too_many_are_refused_by_their_sizes(tmp_path):
    hollow(tmp_path / "a.yaml", limits.FILE_BYTES + 1)
    assert "a.yaml: cannot be read: it is over 512 MiB" in str(*Loaded([tmp_path]).errors)
    for name in "bcd":
        hollow(tmp_path / f"{name}.yaml", limits.FILE_BYTES)
    assert "with the other files it is over 2,048 MiB" in str(*Loaded([tmp_path]).errors)


def capped(line, folder, most_bytes=1 << 30):
    """What the command says, with no more memory than this."""
    result = subprocess.run(
        ["sh", "-c", f'ulimit -d {most_bytes >> 10} && exec "$@"', "sh", RAILWRIGHT, *line.split()],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Or it takes memory for each core.
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1, result.stderr
    assert "Traceback" not in result.stderr
    return " ".join(result.stderr.split())


def endless(path):
    path.symlink_to("/dev/zero")


def huge(path):
    hollow(path, 8 << 30)


READERS = {
    "validate -f in/x.yaml": ("x.yaml", 512),
    "check-benchmark in/x.log": ("x.log", 512),
    "import cabling in/x.csv": ("x.csv", 512),
    "import switches in": ("x.json", 64),
    "import platform in": ("port_config.ini", 64),
}


@pytest.mark.parametrize(
    ("line", "make"),
    [*((line, huge) for line in READERS), *((line, endless) for line in [*READERS][:3])],
)
def test_each_reader_refuses_too_much_under_a_cap_on_memory(tmp_path, line, make):
    name, most = READERS[line]
    (tmp_path / "in").mkdir()
    make(tmp_path / "in" / name)
    said = capped(line, tmp_path)
    assert name in said
    assert f"it is over {most} MiB" in said


TENANT = f"{{apiVersion: {API_VERSION}, kind: Tenant, metadata: {{name: t}}, spec: "
SHAPES = {
    "it is nested over 100 deep": lambda: "[" * 50_000_000,
    "its aliases stand for over 1,000,000 values": lambda: chained(10, 1, 30),
    "it has over 1,000,000 values in one object": lambda: "[" + "[]," * 20_000_000,
    "has over 1,000 errors, so the rest was not read": lambda: "--- []\n" * 8_000_000,
    "has over 1,000 errors": lambda: TENANT + str({f"k{n}": 1 for n in range(2_000)}) + "}",
}


@pytest.mark.parametrize("said", SHAPES)
def test_a_file_that_would_swell_is_refused_under_a_small_cap(tmp_path, said):
    (tmp_path / "x.yaml").write_text(SHAPES[said]())
    assert said in capped("validate -f x.yaml", tmp_path, 400 << 20)


def test_input_within_the_limits_that_does_not_fit_is_no_crash(tmp_path):
    hollow(tmp_path / "x.yaml", 500 << 20)
    assert "Out of memory" in capped("validate -f x.yaml", tmp_path, 400 << 20)


def test_an_intent_with_an_unknown_field_on_each_of_many_members_still_loads():
    data = intent("red/job", range(2 * limits.ERRORS))
    for member in data["spec"]["members"]:
        member["fromANewerRelease"] = True
    resource, errors = parse(data)
    assert (len(resource.spec.members), len(errors)) == (2 * limits.ERRORS, limits.ERRORS + 1)


def test_a_list_counts_as_its_items(monkeypatch):
    def listing(items, values):
        return json.dumps({"items": [{"data": [0] * (values - 3)}] * items, "kind": "List"})

    monkeypatch.setattr(limits, "OBJECT_VALUES", 50)
    [read] = DataReader(listing(items=50, values=48).encode())
    assert len(read["items"]) == 50
    for past in (listing(items=1, values=51), listing(items=100, values=4)):
        with pytest.raises(BadValue):
            [*DataReader(past.encode())]


def test_design_and_validate_agree_on_the_largest_fabric(monkeypatch):
    monkeypatch.setattr(limits, "PORTS", 3 * 512)
    largest = documents(designed(512))
    assert len(load(largest).topologies["backend"].ports) == limits.PORTS
    monkeypatch.setattr(limits, "PORTS", 3 * 512 - 1)
    with pytest.raises(UserError, match="its Switches have 1,536 ports, of 1,535 at most"):
        load(largest)
    with pytest.raises(Refusal, match="ports, of 1,535 at most") as refused:
        designed(512)
    assert refused.value.nearest
