import json
import random

import pytest
from pydantic_core import from_json

from railwright.configdb.config import checked
from railwright.sonic.decoding import decode_config
from tests.fabrics import clos, rendered

TEXT = ["a", "b", "é", '}},"B":{', "\\", ""]


def some_config(dice):
    def some(names, value):
        return {name: value() for name in dice.sample(names, dice.randint(0, 2))}

    def entry():
        return some(TEXT, lambda: dice.choice([*TEXT, TEXT[:2]]))

    return some(["A", "B", "odd name"], lambda: some(TEXT[:2], entry))


def compact(config):
    return json.dumps(config, separators=(",", ":"), ensure_ascii=False).encode()


def outcome(decode, content):
    try:
        return decode(content)
    except ValueError:
        return "refused"


def test_it_agrees_with_a_plain_decoder_on_sound_and_damaged_answers():
    dice = random.Random(1)
    for _ in range(3000):
        sound = compact(config := some_config(dice))
        assert decode_config(sound, some_config(dice)) == config
        assert decode_config(json.dumps(config, indent=1).encode(), {}) == config
        cut = dice.randint(0, len(sound))
        patch = dice.choice([b"", b"{", b"}", b",", b"1", b'"', b"\xff"])
        damaged = sound[:cut] + patch + sound[cut + dice.randint(0, 2) :]
        plain = outcome(lambda content: checked(from_json(content)), damaged)
        assert outcome(lambda content: decode_config(content, {}), damaged) == plain


def test_switches_share_the_tables_that_they_have_in_common():
    configs = rendered(clos())
    one, other = (decode_config(compact(configs[name]), {}) for name in ("leaf-0-0", "leaf-0-1"))
    assert one["QUEUE"] is other["QUEUE"]
    assert one["INTERFACE"] != other["INTERFACE"]


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="nested"):
        decode_config(b'{"A":{"k":' + b"[" * 100_000, {})
