"""The two forms of SONiC's virtual switch, under containerlab's names for them."""

from typing import NamedTuple

HWSKU = "Force10-S6000"
HOST_IMAGE = "wbitt/network-multitool:3.22.2"
HOST_MIB = 32
LOGIN = "admin"
"""Both the user name and the password that containerlab gives a VM."""
VM_ADDRESS, VM_GATEWAY = "10.0.0.15/24", "10.0.0.2"
"""Inside its wrapper, every VM has this management address."""

_ARTIFACTS = "https://sonic-build.azurewebsites.net/api/sonic/artifacts"


class Kind(NamedTuple):
    name: str
    repository: str
    artifact: str
    installing: str
    mib: int

    def image(self, release: str) -> str:
        return f"{self.repository}:{release}"

    def how_to_get(self, release: str) -> str:
        url = f"{_ARTIFACTS}?branchName={release}&platform=vs&target=target/{self.artifact}"
        return f"download {url}, {self.installing.format(release=release)}"


VM = Kind(
    "sonic-vm",
    "vrnetlab/sonic_sonic-vs",
    "sonic-vs.img.gz",
    "unpack it as sonic/sonic-vs-{release}.qcow2 in a clone of "
    "https://github.com/srl-labs/vrnetlab, and run `make` there",
    mib=4096,
)
CONTAINER = Kind(
    "sonic-vs",
    "docker-sonic-vs",
    "docker-sonic-vs.gz",
    "`docker load` it, and tag it docker-sonic-vs:{release}",
    mib=1024,  # An estimate: SONiC publishes no figure.
)
KINDS = {kind.name: kind for kind in (VM, CONTAINER)}


def container_name(lab: str, node: str) -> str:
    """Returns a node's container name, which containerlab also puts in /etc/hosts."""
    return f"clab-{lab}-{node}"
