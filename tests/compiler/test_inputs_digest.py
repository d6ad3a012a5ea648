"""The digest is stored with each switch. If it changes, an upgrade takes drift for an edit."""

import pytest

from railwright.compiler.registry import inputs_digest
from tests.chassis.systems import chassis
from tests.fabrics import ADOPTED, clos, topology_of
from tests.sites import encrypted, sites


def with_template():
    documents = clos(overlays=[{"name": "ntp", "template": "NTP: {global: {vrf: mgmt}}"}])
    documents[1]["metadata"]["labels"] = {"rack": "r7"}
    return documents


@pytest.mark.parametrize(
    ("documents", "switch", "digest"),
    [
        (clos(), "leaf-0-0", "7191485704bf30cc"),
        (clos(), "spine-0", "faf927ae418d9a27"),
        (clos(**ADOPTED), "leaf-0-0", "979018b516a07fa4"),
        (clos(isolation={"ruleBudget": 500}), "leaf-0-0", "a190424660a69a50"),
        (clos(balancing={"hashAlgorithm": "CRC"}), "leaf-0-0", "e864b5650efe9002"),
        (with_template(), "leaf-0-0", "ec742824e9128fe2"),
        (sites(1, lossy=True), "a0", "728c4f732d79cc52"),
        (encrypted(), "a0", "4fa87ac906567655"),
        (chassis(), "c-1-0", "5e0cd7525b8dedac"),
    ],
)
def test_the_digest_is_what_earlier_releases_stored(documents, switch, digest):
    assert inputs_digest(topology_of(documents), switch) == digest
