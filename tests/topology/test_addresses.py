import ipaddress
from random import Random

import pytest

from railwright.api.scalars import plain_ipv4
from railwright.topology.addresses import AddressSet, Span, subnet


def random_set(die):
    spans = [
        Span(first, first + die.randrange(9)) for first in die.sample(range(64), die.randrange(7))
    ]
    return AddressSet.of(spans), {a for span in spans for a in range(span.first, span.last + 1)}


def members(addresses):
    return {a for span in addresses.spans for a in range(span.first, span.last + 1)}


def test_it_agrees_with_sets_of_single_addresses():
    die = Random(1)
    for _ in range(500):
        (a, plain_a), (b, plain_b) = random_set(die), random_set(die)
        assert (members(a | b), members(a & b), members(a - b)) == (
            plain_a | plain_b,
            plain_a & plain_b,
            plain_a - plain_b,
        )
        assert all(span in a for span in b.spans) == (plain_b <= plain_a)
        collapsed = ipaddress.collapse_addresses(map(ipaddress.IPv4Address, plain_a))
        assert [str(prefix) for prefix in a.prefixes()] == [str(network) for network in collapsed]


@pytest.mark.parametrize(
    "prefix", ["0.0.0.0/0", "255.255.255.255/32", "::/0", "::/127", "fd00::/32"]
)
def test_a_prefix_keeps_its_family_and_length(prefix):
    assert [str(span) for span in AddressSet.of([subnet(prefix)]).prefixes()] == [prefix]


@pytest.mark.parametrize("octet", ["0", "9", "10", "99", "100", "199", "200", "249", "250", "255"])
def test_the_quick_reading_of_ipv4_agrees_with_the_standard_librarys(octet):
    for text in (f"{octet}.1.{octet}.{octet}/{length}" for length in range(33)):
        interface = ipaddress.ip_interface(text)
        assert plain_ipv4(text) == (int(interface), interface.network.prefixlen)
        assert (text, str(subnet(text))) == (str(interface), str(interface.network))


@pytest.mark.parametrize(
    "text", ["256.0.0.0/8", "010.0.0.0/8", "1.0.0/8", "1.0.0.0/33", "1.0.0.0/8\n", "1.0.0.\u0661/8"]
)
def test_it_reads_nothing_that_the_standard_library_refuses(text):
    with pytest.raises(ValueError, match="does not appear to be"):
        subnet(text)
