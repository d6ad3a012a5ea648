"""Reading a configuration's JSON, and its numbers."""

import pytest

from railwright.configdb.config import checked, natural, whole


def test_tables_that_did_not_change_are_shared_with_the_last_read_and_the_rest_are_checked():
    last = {"PORT": {"Ethernet0": {"mtu": "9100"}}, "ACL_RULE": {}}
    now = checked({"PORT": {"Ethernet0": {"mtu": "9100"}}, "ACL_RULE": {"T|r": {}}}, last)
    assert now["PORT"] is last["PORT"]
    assert now["ACL_RULE"] == {"T|r": {}}
    with pytest.raises(ValueError, match="mtu is not a string"):
        checked({"PORT": {"Ethernet0": {"mtu": 9100}}}, last)


def test_thousands_of_digits_are_no_number_and_no_crash():
    digits = "9" * 5000
    assert [*map(whole, ("12", digits, "-1", "", None, ["1"]))] == [12, *[None] * 5]
    assert sorted([f"a{digits}", "a10", "a9"], key=natural) == ["a9", "a10", f"a{digits}"]
