"""The connection to a cluster: credentials, deadlines, throttling and error types."""

import asyncio
import json
import logging
import os
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Self
from urllib.parse import urlencode, urlsplit

import aiohttp
import yaml
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.aio.config import ConfigException, load_incluster_config
from multidict import CIMultiDict

from railwright.common.errors import UserError
from railwright.k8s.kinds import JSON, Json
from railwright.k8s.kubeconfig import Headers, load
from railwright.sonic import leader_term

log = logging.getLogger(__name__)

Query = Mapping[str, str | int | None]

FIELD_MANAGER = "railwright"
_NO_TIMER = aiohttp.ClientTimeout()
"""When aiohttp's own timer fires, it can swallow a cancellation that comes in the same turn."""
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)
"""The kubeconfig loader checks no types, so a malformed file can raise any of these."""


class KubeError(UserError):
    """A request failed. `status` is the HTTP status, or 0 when no answer came."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def transient(self) -> bool:
        """Whether the same request may succeed later, with nobody's help."""
        return self.status in (0, HTTPStatus.TOO_MANY_REQUESTS) or self.status >= 500

    @property
    def is_race(self) -> bool:
        """Whether another client changed or deleted the object first."""
        return isinstance(self, Conflict | NotFound)


class NotFound(KubeError):
    """The object, its namespace or its kind does not exist."""


class Conflict(KubeError):
    """The object already exists, or is no longer the one that was read."""


class _TermEnded(Exception):
    """A write was stopped because its leader's term is over."""


async def _stop_late_write(
    _session: object, _context: object, sending: aiohttp.TraceRequestChunkSentParams
) -> None:
    """aiohttp calls this just before it writes a body, after any wait for a connection."""
    if sending.method != "GET" and leader_term.is_over():
        raise _TermEnded


class Transport:
    def __init__(
        self,
        api: ApiClient,
        kubeconfig: Path | None,
        context: str | None,
        impersonation: Headers = (),
    ) -> None:
        self._api, self._impersonation = api, impersonation
        self._kubeconfig, self._context = kubeconfig, context
        self._reauthenticating = asyncio.Lock()
        self._certificate = _certificate_in(api.configuration)
        self._renewed = AsyncExitStack()
        """A client for each renewed certificate. Earlier clients may still be carrying requests."""

    @classmethod
    @asynccontextmanager
    async def connect(
        cls, kubeconfig: Path | None = None, context: str | None = None
    ) -> AsyncIterator[Self]:
        """Uses the file given, else $KUBECONFIG or ~/.kube/config, else the pod's account."""
        configuration = Configuration()
        impersonation = await _load_credentials(configuration, kubeconfig, context)
        async with _api_client(configuration) as api:
            transport = cls(api, kubeconfig, context, impersonation)
            async with transport._renewed:
                yield transport

    @property
    def server(self) -> str:
        return str(self._api.configuration.host)

    async def _send(
        self,
        method: str,
        path: str,
        query: Query,
        body: Json | None = None,
        content_type: str = JSON,
        *,
        accept: str = JSON,
        deadline: float,
    ) -> aiohttp.ClientResponse:
        """Returns a successful response, still unread. `deadline` is by the event loop's clock."""
        parameters = urlencode({key: value for key, value in query.items() if value is not None})
        url = f"{self._api.configuration.host}{path}?{parameters}"
        now = asyncio.get_running_loop().time
        reauthenticated = False
        async with asyncio.timeout_at(deadline):
            while True:
                token, api = await self._token(), self._api
                headers = {
                    "Accept": accept,
                    "Content-Type": content_type,
                    "User-Agent": FIELD_MANAGER,
                    **({"Authorization": token} if token else {}),
                }
                every = CIMultiDict([*headers.items(), *self._impersonation])
                sent = await api.call_api(method, url, every, body, _request_timeout=_NO_TIMER)
                response: aiohttp.ClientResponse = sent.response
                if response.ok:
                    return response
                error = error_for(f"{method} {path}", response.status, await _explanation(response))
                pause = _retry_after(response)
                if error.status == HTTPStatus.UNAUTHORIZED and not reauthenticated:
                    await self._reauthenticate(rejected=(token, api))
                    reauthenticated = True
                elif pause and now() + pause < deadline:
                    log.debug("Throttled for %d s: %s", pause, error)
                    await asyncio.sleep(pause)
                else:
                    raise error

    async def _token(self) -> str:
        token = await self._api.configuration.get_api_key_with_prefix("BearerToken")
        return (token or "").strip()

    async def _reauthenticate(self, rejected: tuple[str, ApiClient]) -> None:
        """Rereads the files or reruns the credential plugin, once for all rejected requests."""
        async with self._reauthenticating:
            if (await self._token(), self._api) == rejected:
                fresh = Configuration()
                impersonation = await _load_credentials(fresh, self._kubeconfig, self._context)
                # A kubeconfig's current context can change; its token is not for this server.
                if fresh.host == self._api.configuration.host:
                    self._impersonation = impersonation
                    # A connection keeps the certificate that it was opened with.
                    if (certificate := _certificate_in(fresh)) != self._certificate:
                        self._api = await self._renewed.enter_async_context(_api_client(fresh))
                        self._certificate = certificate
                    self._api.configuration.api_key = fresh.api_key
                    self._api.configuration.refresh_api_key_hook = fresh.refresh_api_key_hook

    @contextmanager
    def _transport_errors(self, request: str) -> Iterator[None]:
        server = f"the Kubernetes API at {self.server}"
        try:
            yield
        except TimeoutError as error:
            raise KubeError(f"{request}: {server} did not answer in time") from error
        except (aiohttp.ClientError, OSError) as error:
            if isinstance(error.__cause__, _TermEnded):
                raise KubeError(f"{request}: {leader_term.NOT_SENT}") from None
            raise KubeError(f"{request}: cannot reach {server}: {error}") from error
        except json.JSONDecodeError as error:
            raise KubeError(f"{request}: {server} did not answer with JSON") from error


def _api_client(configuration: Configuration) -> ApiClient:
    if urlsplit(configuration.host).hostname in ("127.0.0.1", "::1", "localhost"):
        # Like kubectl, ignore $HTTPS_PROXY here: a proxy cannot reach our loopback.
        configuration.client_session_kwargs = {"trust_env": False}
    tracing = aiohttp.TraceConfig()
    tracing.on_request_chunk_sent.append(_stop_late_write)
    configuration.trace_configs = [tracing]
    # From Python 3.13 the default rejects older clusters' CA certificates, which kubectl accepts.
    configuration.disable_strict_ssl_verification = True
    try:
        return ApiClient(configuration)
    except ssl.SSLError as error:
        problem = f"Cannot use the certificates for {configuration.host}: {error}"
        raise KubeError(f"{problem}; correct them in the kubeconfig") from error


def _certificate_in(configuration: Configuration) -> bytes:
    return Path(configuration.cert_file).read_bytes() if configuration.cert_file else b""


async def _load_credentials(
    configuration: Configuration, kubeconfig: Path | None, context: str | None
) -> Headers:
    """Fills in `configuration`, and returns any impersonation headers."""
    files = str(kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config")
    paths = (Path(file).expanduser() for file in files.split(os.pathsep))
    found = [path for path in paths if path.is_file()]
    try:
        if found:
            return await load(configuration, found, context)
        if not (kubeconfig or context) and "KUBERNETES_SERVICE_HOST" in os.environ:
            load_incluster_config(configuration)
            return []
        raise KubeError(
            f"No Kubernetes cluster is configured: there is no file {files}. "
            "Set KUBECONFIG to a cluster's kubeconfig, or run inside the cluster."
        )
    except (ConfigException, OSError, yaml.YAMLError, *_MALFORMED) as error:
        source = f"the kubeconfig {files}" if found else "this pod's service account"
        raise KubeError(f"Cannot use {source}: {error}") from error


def error_for(request: str, status: int, explanation: str) -> KubeError:
    error = {404: NotFound, 409: Conflict}.get(status, KubeError)
    # If a patch's UID is not the object's, the server reports an invalid edit of that field.
    if status == HTTPStatus.UNPROCESSABLE_ENTITY and "metadata.uid: Invalid value" in explanation:
        error = Conflict
    return error(f"{request}: {explanation} (HTTP {status})", status)


async def _explanation(response: aiohttp.ClientResponse) -> str:
    """Returns a Status's message, or the start of whatever else the server or a proxy sent."""
    text = await response.text(errors="replace")
    try:
        return str(json.loads(text)["message"])
    except (ValueError, KeyError, TypeError):
        return text.strip()[:200]


def _retry_after(response: aiohttp.ClientResponse) -> int:
    """Returns the seconds after which the server wants a retry, or 0 if it wants none."""
    seconds = response.headers.get("Retry-After", "")
    is_throttled = response.status == HTTPStatus.TOO_MANY_REQUESTS
    if seconds.isdecimal() and (is_throttled or response.status >= 500):
        return max(int(seconds), 1)
    return int(is_throttled)
