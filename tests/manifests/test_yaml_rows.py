"""Reading rows as JSON gives the data and the errors that reading them as YAML does."""

import random

import pytest
import yaml

from railwright.api import limits
from railwright.manifests import yaml_data
from railwright.manifests.yaml_data import BadValue, DataReader
from railwright.manifests.yaml_rows import Abridged, NotRows, Rows
from railwright.topology.platforms import INTENTS

WORDS = ["a", "b", "c", "d", "e", "Ethernet0", "10.0.0.0/31", '"fd00::1/127"', '"5"', '""'] * 8
WORDS += ["5", "017", "0x1F", "0x_", "1_000", "2.5", "1.0e-3", "1e3", "yes", "null", "2026-01-02"]
OPENINGS = ["k{}:\n", "k{}: &anchor\n", "k{}:\n  inner:\n"] * 4
OPENINGS += ["k{}: |\n", "k{}: text\n", 'k{}: "\n', "k{}: [\n", "items:\n", "k{}:\n- |\n"]
CLOSINGS = ["", "", "", "---\n", "# note\n", "---\n", "z: *anchor\n", '"\n', "]\n", "     more\n"]
DAMAGE = [*"&*!<:-?[]{},\n\r\t '\"#%|0a\x00\x85é", "", ": ", ", ", "*railwright-rows-0"]


def generated(rng):
    def mapping(value):
        keys = rng.sample(WORDS if rng.random() < 0.1 else "abcde", rng.randint(1, 2))
        return "{" + ", ".join(f"{key}: {value()}" for key in keys) + "}"

    def word():
        return rng.choice(WORDS)

    def value():
        return rng.choice([word(), word(), f"[{word()}]", f"[{word()}, {word()}]", mapping(word)])

    text = ""
    for number in range(rng.randint(1, 3)):
        indent = " " * rng.choice([0, 2, 4])
        rows = "".join(f"{indent}- {mapping(value)}\n" for _ in range(rng.randint(1, 3)))
        text += rng.choice(OPENINGS).format(number) + rows + rng.choice(CLOSINGS)
    if rng.random() < 0.3:
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(DAMAGE) + text[at + 1 :]
    return text.replace("\n", rng.choice(["\n", "\r\n"])).encode()


def outcome(content):
    reader, found = DataReader(content), []
    try:
        for data in reader:
            found.append((repr(data), reader.repeats_a_key))
    except BadValue as error:
        found.append(vars(error))
    except yaml.YAMLError as error:
        found.append(str(error))
    return found


def refuse(content):
    raise NotRows


def rows_in(content):
    try:
        return sum(len(e.items) for e in Abridged(content).events() if isinstance(e, Rows))
    except (NotRows, yaml.YAMLError):
        return 0


@pytest.mark.parametrize(
    "limit", [{}, {"OBJECT_VALUES": 25}, {"NESTING": 3}, {"NESTING": 4}, {"ALIASED_VALUES": 12}]
)
def test_generated_files_are_read_alike_either_way(monkeypatch, limit):
    for name, most in limit.items():
        monkeypatch.setattr(limits, name, most)
    rng = random.Random(str(limit))
    files = [generated(rng) for _ in range(2000)]
    assert sum(map(bool, map(rows_in, files))) > 200
    with_rows = [*map(outcome, files)]
    monkeypatch.setattr(yaml_data, "Abridged", refuse)
    for content, found in zip(files, with_rows, strict=True):
        assert found == outcome(content), content


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_every_port_of_a_designed_fabric_is_a_row(ending):
    content = (INTENTS / "planes/fabric/backend-leaf.yaml").read_bytes().replace(b"\n", ending)
    switches = [*yaml.load_all(content, yaml.CSafeLoader)]
    assert rows_in(content) == sum(len(switch["spec"]["ports"]) for switch in switches)
    assert [*DataReader(content)] == switches


def test_a_list_longer_than_one_run_stays_one_list():
    content = b"k:\n" + b"".join(b"- {n: %d}\n" % number for number in range(3000))
    assert rows_in(content) == 3000
    assert [*DataReader(content)] == [{"k": [{"n": number} for number in range(3000)]}]
