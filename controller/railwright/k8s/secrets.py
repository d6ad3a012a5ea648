"""Reads credentials and MACsec keys from Secrets, and stores each switch's state in them."""

import asyncio
import base64
import math
import os
from contextlib import suppress
from time import monotonic

from railwright.api.fabric import FabricSpec
from railwright.api.secrets import SecretRef
from railwright.api.sites import Macsec
from railwright.common.errors import UserError
from railwright.executor.state_store import Document
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import SECRET
from railwright.k8s.names import secret_name
from railwright.k8s.transport import KubeError, NotFound
from railwright.sonic.credentials import Credentials
from railwright.topology.macsec import MacsecKey, key_from

SWITCH_ANNOTATION = "railwright.dev/switch"
"""Names the switch that a Secret belongs to, since the Secret's name may be shortened."""
_FRESH_SECONDS = 5.0


async def read_credentials(client: KubeClient, ref: SecretRef) -> Credentials:
    if secret := await client.find(SECRET, ref.name, ref.namespace):
        return Credentials.from_secret(secret)
    hint = "create it, or correct the Fabric's credentials"
    raise UserError(f"there is no Secret {ref.namespace}/{ref.name}; {hint}")


class CredentialSource:
    """Reads switch credentials on demand, so that the operator needs no right to watch Secrets."""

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
                    if ref:
                        self._answer = await read_credentials(self._client, ref)
                    else:
                        self._answer = Credentials.from_environment(os.environ)
                except UserError as error:
                    self._answer = str(error)
                self._ref, self._read_at = ref, monotonic()
        if isinstance(self._answer, str):
            raise UserError(self._answer)
        return self._answer


class MacsecSource:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._last: dict[str, MacsecKey | str] = {}

    async def get(self, macsec: Macsec) -> MacsecKey | str:
        """Returns the key, or why there is none. During an API outage, returns the last result."""
        ref, asked = macsec.secret_ref.ref, macsec.model_dump_json()
        try:
            answer = key_from(await self._client.get(SECRET, ref.name, ref.namespace), macsec)
        except NotFound:
            answer = f"there is no {ref}; create it, or correct secretRef"
        except KubeError as error:
            hint = "outside the operator's namespace, list it in the chart's credentialSecrets"
            answer = f"{ref} cannot be read: {error}; {hint}"
            answer = self._last.get(asked, answer) if error.transient else answer
        self._last = {asked: answer}
        return answer


class SecretStateStore:
    """Stores each document in a Secret, since original configuration may hold a BGP password.

    The Secret has no owner reference, so that it outlives its Switch.
    """

    def __init__(self, client: KubeClient, namespace: str) -> None:
        self._client = client
        self._namespace = namespace

    def place(self, switch: str, document: Document) -> str:
        return f"Secret {self._namespace}/{secret_name(switch, document)}"

    async def read(self, switch: str, document: Document) -> bytes | None:
        secret = await self._client.find(SECRET, secret_name(switch, document), self._namespace)
        if not secret:
            return None
        return base64.b64decode(secret.get("data", {}).get(f"{document}.json", ""))

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        name = secret_name(switch, document)
        if content is None:
            with suppress(NotFound):
                await self._client.delete(SECRET, name, self._namespace)
            return
        annotations = {SWITCH_ANNOTATION: switch}
        secret = {
            "metadata": {"name": name, "namespace": self._namespace, "annotations": annotations},
            "type": f"railwright.dev/{document}",
            "data": {f"{document}.json": base64.b64encode(content).decode()},
        }
        await self._client.apply(SECRET.metadata, secret)
