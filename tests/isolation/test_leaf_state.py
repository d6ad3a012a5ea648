"""What a leaf's isolation state gives to the thread that compiles ahead of a topology update."""

from railwright.isolation.backends import BACKEND

TABLES = {"ACL_TABLE": {"RW_ISOLATE": {"type": "RW_V4_3", "stage": "ingress"}}}
MALFORMED = {"RW_ISOLATE|RW_red_x0123456789ab": {"PACKET_ACTION": "FORWARD", "DST_IP": "nowhere"}}


def test_compiling_survives_a_read_that_lands_meanwhile():
    leaf = BACKEND.new_leaf("leaf")
    leaf.observe({**TABLES, "ACL_RULE": MALFORMED}, {}, set(), is_settled=True)
    assert leaf.without_rules() == {**TABLES, "ACL_RULE": MALFORMED}

    leaf.config = TABLES  # The thread took the configuration before that read, and the rules after.
    assert leaf.without_rules() == TABLES
