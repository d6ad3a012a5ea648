import pytest

from railwright.k8s.names import lease_name
from railwright.operator.shards.replicas import surplus


def holding(**planes):
    """The first replica also has the fabric's own Lease."""
    holders = {lease_name("f", int(plane)): name for name, own in planes.items() for plane in own}
    return holders | {lease_name("f"): next(iter(planes))}


@pytest.mark.parametrize(
    ("planes", "given_up"),
    [
        ({"a": "123", "b": ""}, {"a": 3}),
        ({"a": "1", "b": "23"}, {}),
        ({"a": "1", "b": "23", "c": ""}, {"b": 3}),
        ({"a": "1", "b": "2", "c": "3"}, {}),
        ({"a": "", "b": "1", "c": ""}, {}),
    ],
)
def test_one_replica_at_a_time_gives_up_a_plane_and_only_to_even_out_the_work(planes, given_up):
    found = {n: surplus(n, [*planes.keys() - {n}], holding(**planes)) for n in planes}
    assert {name: lease for name, lease in found.items() if lease} == {
        name: lease_name("f", plane) for name, plane in given_up.items()
    }


def test_a_fabrics_own_lease_is_never_given_up():
    assert surplus("a", ["b"], dict.fromkeys(map(lease_name, "fgh"), "a")) is None
