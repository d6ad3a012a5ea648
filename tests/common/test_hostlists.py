import pytest

from railwright.common.errors import UserError
from railwright.common.hostlists import compress, expand

EXAMPLES = {
    "gpu[01-03,07],login": "gpu01 gpu02 gpu03 gpu07 login",
    "n[8-11]": "n8 n9 n10 n11",
    "n[098-101]": "n098 n099 n100 n101",
    "r[1-2]n[01-02]": "r1n01 r1n02 r2n01 r2n02",
    "a b,,c[0]": "a b c0",
}


@pytest.mark.parametrize(
    ("hostlist", "hosts"), [*EXAMPLES.items(), ("a[1-2].org", "a1.org a2.org")]
)
def test_a_list_expands_and_compresses_to_the_same_hosts(hostlist, hosts):
    assert expand(hostlist) == hosts.split()
    assert sorted(expand(compress(hosts.split()))) == sorted(hosts.split())


def test_padding_is_kept():
    assert compress(["n9", "n10", "n09", "n8", "n11", "x"]) == "n[8-9,09-11],x"


@pytest.mark.parametrize(
    "bad", ["n[1-", "n1]", "n[]", "n[a]", "n[3-1]", "n[[1]]", "a[0-9999]b[0-9999]"]
)
def test_a_bad_list_is_refused(bad):
    with pytest.raises(UserError):
        expand(bad)
