"""Our reader of YAML events agrees with PyYAML's loader, and refuses what is past the limits."""

import random

import pytest
import yaml

from railwright.api import limits
from railwright.manifests.loading import Loaded
from railwright.manifests.yaml_data import DataReader

SAMPLE = """\
base: &base {a: 1, b: [0x1F, 017, 1_000, -2.5e+3, .inf, ~, "", yes, 'no', !!str 5, !!int "6"]}
more: &more {a: 2, c: &word word}
first: {<<: [*base, *more], d: *word}
second:
  <<: *more
  a: 3
  ? long
  : |
    two
    lines
---
- !!binary aGk=
- !!map {}
- ! 12
- - []
-
"""


def test_it_reads_what_pyyaml_reads():
    assert [*DataReader(SAMPLE.encode())] == [*yaml.safe_load_all(SAMPLE)]


def test_ratios_and_dates_are_text_as_they_are_for_kubectl():
    assert [*DataReader(b"[3:1, 2026-01-02, =, 2001:0:0:0:0:0:0:1]")] == [
        ["3:1", "2026-01-02", "=", "2001:0:0:0:0:0:0:1"]
    ]


def test_whatever_is_done_to_a_file_it_gives_errors_with_lines_and_no_crash(tmp_path):
    rng, path = random.Random(1), tmp_path / "x.yaml"
    for _ in range(1000):
        text = [*("kind: Tenant\n" + SAMPLE)]
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice([*"&*!<:-?[]{},\n '\"#%|0a", "", "*more"])
        path.write_text("".join(text))
        errors = Loaded([path]).errors
        assert errors
        assert all(error.line for error in errors)


def chained(width, depth, count):
    def nested(inner):
        return "[" * depth + ", ".join([inner] * width) + "]" * depth

    return "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} {nested(f'*a{n}')}\n" for n in range(count)
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[" * 500, "x.yaml:1: it is nested over 100 deep"),
        ("kind: Fabrik\n---\n" + "{a: " * 1_000_000, "x.yaml:3: it is nested over 100 deep"),
        (chained(1, 60, 50), "x.yaml:3: it is nested over 100 deep"),
        (chained(10, 1, 30), "x.yaml:7: its aliases stand for over 1,000,000 values"),
    ],
    ids=["lists", "after a fault", "by aliases", "a billion laughs"],
)
def test_past_a_limit_it_is_refused(tmp_path, content, said):
    (tmp_path / "x.yaml").write_text(content)
    assert said in str(Loaded([tmp_path]).errors[-1])


def test_a_file_is_read_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1 << 20)
    (tmp_path / "x.yaml").write_text("#" * (1 << 20))
    assert Loaded([tmp_path]).errors == []
    (tmp_path / "x.yaml").write_text("#" * (1 << 20) + "\n")
    assert "x.yaml: cannot be read: it is over 1 MiB" in str(Loaded([tmp_path]).errors[0])
