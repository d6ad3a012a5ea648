"""Reading a configuration's JSON, and its numbers."""

import pytest

from railwright.configdb.config import checked, loads, natural, whole
from railwright.configdb.spaces import trimmed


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


def test_a_files_numbers_booleans_nulls_and_notes_are_read_as_text_or_as_nothing():
    content = b"""{
        "_comment": "by hand", "VERSION": 3, "meta": {"by": "me"}, "VLAN": null, "VRF": [],
        "PORT": {"a": {"mtu": 9100, "on": true, "off": null, "lanes": [1, 2]}, "b": null}
    }"""
    assert loads(content) == {"PORT": {"a": {"mtu": "9100", "on": "true", "lanes": ["1", "2"]}}}


def test_trimming_spares_secrets_and_the_tables_that_are_not_about_cabling():
    kept = {"BANNER_MESSAGE": {"global": {"motd": " hi "}}}
    neighbours = {"default| ::1 ": {"asn ": " 1", "auth_password": "x "}, "default|::1": {"a": "b"}}
    assert trimmed({"BGP_NEIGHBOR": neighbours, **kept}) == {
        "BGP_NEIGHBOR": {"default|::1": {"asn": "1", "auth_password": "x ", "a": "b"}},
        **kept,
    }
