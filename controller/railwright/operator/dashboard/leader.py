"""Forwards a request to the replica that leads its fabric, which alone has the live figures."""

import hashlib
import logging
from http import HTTPStatus
from pathlib import Path

import aiohttp
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from fastapi import Request, Response
from yarl import URL

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import LEASE
from railwright.k8s.lease import DASHBOARD_URL
from railwright.k8s.names import lease_name
from railwright.k8s.transport import KubeError
from railwright.k8s.ttl_cache import TtlCache

log = logging.getLogger(__name__)

FORWARDED = "Railwright-Forwarded"
_PATIENCE = aiohttp.ClientTimeout(total=10, connect=2)
_LEASE_SECONDS = 2.0


class Leaders:
    def __init__(self, client: KubeClient, namespace: str, certificates: Path | None) -> None:
        self._client = client
        self._namespace = namespace
        self._certificates = certificates
        self._urls = TtlCache[str](_LEASE_SECONDS)
        self._unreached: set[str] = set()

    async def ask(self, fabric: str, request: Request) -> Response | None:
        """Returns the leader's response, or None if this replica must answer by itself."""
        if not self._certificates or FORWARDED in request.headers:
            return None
        try:
            url = await self._urls.get(fabric, lambda: self._url_of(fabric))
            answer = await _get(url, request, self._certificates) if url else None
        except (KubeError, aiohttp.ClientError, OSError, ValueError) as error:
            if fabric not in self._unreached:
                why = str(error) or type(error).__name__
                log.warning("Fabric %s: the dashboard cannot reach its leader: %s", fabric, why)
            self._unreached.add(fabric)
            return None
        self._unreached.discard(fabric)
        return answer

    async def _url_of(self, fabric: str) -> str:
        lease = await self._client.get(LEASE, lease_name(fabric), self._namespace)
        url: str = lease["metadata"].get("annotations", {}).get(DASHBOARD_URL, "")
        return url if lease["spec"].get("holderIdentity") else ""


async def _get(leader: str, request: Request, certificates: Path) -> Response | None:
    """Sends the token only to a server that has our own certificate, whatever the Lease says."""
    ours = x509.load_pem_x509_certificate((certificates / "tls.crt").read_bytes())
    pinned = aiohttp.Fingerprint(hashlib.sha256(ours.public_bytes(Encoding.DER)).digest())
    url = URL(leader).with_scheme("https").with_path(request.url.path).with_query(request.url.query)
    headers = {"Authorization": request.headers["Authorization"], FORWARDED: "1"}
    async with (
        aiohttp.ClientSession(timeout=_PATIENCE) as session,
        session.get(url, headers=headers, ssl=pinned, allow_redirects=False) as answer,
    ):
        if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return None
        return Response(await answer.read(), answer.status, media_type=answer.content_type)
