"""What the operator keeps in Secrets: the switches' credentials, and their ledgers."""

import asyncio
import base64
import math
import os
from time import monotonic

from railwright.api.fabric import FabricSpec, SecretRef
from railwright.api.faults import UserError
from railwright.kube.client import SECRET, KubeClient, NotFound
from railwright.rollout.ledger import Ledgers
from railwright.sonic.credentials import Credentials

_FRESH_SECONDS = 5.0


async def read_credentials(client: KubeClient, ref: SecretRef) -> Credentials:
    try:
        return Credentials.from_secret(await client.get(SECRET, ref.name, ref.namespace))
    except NotFound as error:
        remedy = "create it, or correct the Fabric's credentials"
        raise UserError(f"there is no Secret {ref.namespace}/{ref.name}; {remedy}") from error


class CredentialSource:
    """Reads the Secret by name when it is needed, so no permission to watch Secrets is."""

    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._lock = asyncio.Lock()
        self._ref: SecretRef | None = None
        self._answer: Credentials | str = ""
        self._read_at = -math.inf

    async def get(self, fabric: FabricSpec) -> Credentials:
        ref = fabric.credentials.secret_ref if fabric.credentials else None
        async with self._lock:
            if ref != self._ref or monotonic() - self._read_at > _FRESH_SECONDS:
                try:
                    self._answer = (
                        await read_credentials(self._client, ref)
                        if ref
                        else Credentials.from_environment(os.environ)
                    )
                except UserError as error:
                    self._answer = str(error)
                self._ref, self._read_at = ref, monotonic()
        if isinstance(self._answer, str):
            raise UserError(self._answer)
        return self._answer


class ClusterLedgers(Ledgers):
    """A Secret for each switch, since an original entry may hold a BGP password.

    It has no owner, so that it outlives its Switch.
    """

    def __init__(self, client: KubeClient, namespace: str) -> None:
        super().__init__()
        self._client = client
        self._namespace = namespace

    def _name(self, switch: str) -> str:
        return f"railwright-ledger-{switch}"

    def _place(self, switch: str) -> str:
        return f"Secret {self._namespace}/{self._name(switch)}"

    async def _read(self, switch: str) -> bytes | None:
        try:
            secret = await self._client.get(SECRET, self._name(switch), self._namespace)
        except NotFound:
            return None
        return base64.b64decode(secret.get("data", {}).get("ledger.json", ""))

    async def _write(self, switch: str, content: bytes) -> None:
        secret = {
            "metadata": {"name": self._name(switch), "namespace": self._namespace},
            "type": "railwright.dev/ledger",
            "data": {"ledger.json": base64.b64encode(content).decode()},
        }
        await self._client.apply(SECRET, secret)
