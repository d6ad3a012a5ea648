"""Forwards a request to a fabric's leaders, which alone have the live figures."""

import asyncio
import hashlib
import logging
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

import aiohttp
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from fastapi import Request, Response
from yarl import URL

from railwright.k8s.lease import DASHBOARD_URL
from railwright.k8s.names import lease_name, replica_lease_name
from railwright.operator.shards.replicas import Replicas

log = logging.getLogger(__name__)

FORWARDED = "Railwright-Forwarded"
_PATIENCE = aiohttp.ClientTimeout(total=10, connect=2)


class Leaders:
    def __init__(self, replicas: Replicas, certificates: Path | None) -> None:
        self._replicas, self._certificates = replicas, certificates
        self._unreached: set[str] = set()

    def of(self, fabric: str, planes: Iterable[int]) -> tuple[set[str], bool]:
        """Returns the URLs of the others that know about these planes, and whether we do."""
        leases, identity = self._replicas.leases, self._replicas.identity
        leader = leases.held(lease_name(fabric))
        holders = [leases.held(lease_name(fabric, plane)) or leader for plane in planes]
        holders += (leases.held(replica_lease_name(one)) for one in self._replicas.standbys)
        theirs = [lease for lease in holders if lease and lease.holder != identity]
        urls = {lease.annotations.get(DASHBOARD_URL, "") for lease in theirs} - {""}
        return urls, any(lease and lease.holder == identity for lease in holders)

    async def ask(self, urls: Iterable[str], request: Request) -> list[Response]:
        """Returns the responses of those that answer. A forwarded request goes no further."""
        if not self._certificates or FORWARDED in request.headers:
            return []
        asked = (self._ask(url, request, self._certificates) for url in sorted(urls))
        return [*filter(None, await asyncio.gather(*asked))]

    async def _ask(self, url: str, request: Request, certificates: Path) -> Response | None:
        try:
            answer = await _get(url, request, certificates)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            if url not in self._unreached:
                why = str(error) or type(error).__name__
                log.warning("The dashboard cannot reach the leader at %s: %s", url, why)
            self._unreached.add(url)
            return None
        self._unreached.discard(url)
        return answer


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
