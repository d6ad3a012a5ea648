"""Loads a cluster's resources as the input of a command."""

from pathlib import Path

from railwright.api.fabric import Fabric
from railwright.executor.state_store import StateStore
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import SECRET
from railwright.k8s.secrets import SecretStateStore
from railwright.k8s.store import API_KINDS, require_crds, without_server_metadata
from railwright.k8s.transport import KubeError
from railwright.topology.inputs import ClusterObjects, Inputs, checked


async def from_cluster(kubeconfig: Path | None = None, context: str | None = None) -> Inputs:
    async with KubeClient.connect(kubeconfig, context) as client:
        return checked(await load_cluster(client))


async def load_cluster(client: KubeClient) -> ClusterObjects:
    loaded = ClusterObjects()
    await require_crds(client)
    for kind in API_KINDS.values():
        for item in await client.list(kind):
            loaded.add(without_server_metadata(item))
    for fabric in loaded.resources.all(Fabric):
        users = fabric.spec.credentials, fabric.spec.long_haul.macsec
        for ref in (user.secret_ref.ref for user in users if user):
            try:
                loaded.others[ref] = await client.get(SECRET, ref.name, ref.namespace)
            except KubeError as error:
                # Not every command needs a key, and the environment can give a login.
                loaded.unread_secrets[ref] = str(error)
    return loaded


def state_store_of(client: KubeClient, fabric: Fabric, otherwise: StateStore) -> StateStore:
    """Returns the state store of the fabric's operator, if it has one."""
    namespace = fabric.status.operator_namespace
    return SecretStateStore(client, namespace) if namespace else otherwise
