import json
from random import Random

import jsonpatch
import pytest

from railwright.configdb.config import Key, edited, loads
from railwright.configdb.patch import patch


def test_any_patch_is_valid_rfc_6902_and_leaves_no_table_empty():
    die = Random(3)
    keys = [Key(table, name) for table in "AB" for name in ("x", "p|10.0.0.0/31", "~")]

    def random_edits():
        entries = [None, {}, {"f": "1"}, {"f": "2", "g": ["a"]}, {"g": ["b"]}]
        return {key: die.choice(entries) for key in die.sample(keys, die.randrange(7))}

    for _ in range(500):
        config, edits = edited({}, random_edits()), random_edits()
        document, ops = json.loads(
            json.dumps([config, [op.as_json() for op in patch(config, edits)]])
        )
        assert jsonpatch.apply_patch(document, ops) == edited(config, edits)


def test_an_edit_names_only_its_field_so_that_it_overwrites_no_other():
    ops = patch(
        {"T": {"k": {"ours": "1", "theirs": "2"}}}, {Key("T", "k"): {"ours": "3", "theirs": "2"}}
    )
    assert [op.as_json() for op in ops] == [{"op": "replace", "path": "/T/k/ours", "value": "3"}]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"PORT": {},}', "line 1 .* it is not JSON"),
        (b"[]", "expected an object of tables"),
        (b'{"PORT": {"a": {}, "a": {}}}', "duplicate key a"),
        (b'{"PORT": {"a": {"mtu": {}}}}', r"PORT\|a: mtu is not a string"),
        (b'{"PORT": ["a"]}', "PORT is not a table"),
        (b'{"localhost": {}, "asic0": {}}', "a configuration for each namespace"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_malformed_configuration_is_named(content, said):
    with pytest.raises(ValueError, match=said):
        loads(content)
