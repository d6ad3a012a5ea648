"""A gNMI client, which writes CONFIG_DB through SONiC's native `sonic-db` origin.

It uses pygnmi's protobuf stubs but not its client, which has no deadline for a Set and ignores
a CA given alone.
"""

import asyncio
import hashlib
import json
import re
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Self

import grpc
from pydantic_core import from_json
from pygnmi.spec.v080 import gnmi_pb2, gnmi_pb2_grpc

from railwright.api.switch import Management
from railwright.configdb.config import Config, Entry, Table, checked
from railwright.configdb.patch import Op
from railwright.configdb.secrecy import without_secrets
from railwright.sonic import switch
from railwright.sonic.bgp_summary import sessions_in
from railwright.sonic.card import Card
from railwright.sonic.channel import endpoint, login_for, open_channel
from railwright.sonic.credentials import Credentials
from railwright.sonic.decoding import decode_config
from railwright.sonic.switch import Denied, SwitchError, TooLarge, Unreachable, require_term

_KEYS_PER_GET = 256
_MOST_SPLITS = switch.SURE_KEYS - 1
"""How often a failed Get is halved: enough to find three absent keys, and cheap if none exists."""

_POLL = gnmi_pb2.SubscribeRequest(poll=gnmi_pb2.Poll())
_Code = grpc.StatusCode
_REJECTED = {
    _Code.INVALID_ARGUMENT,
    _Code.NOT_FOUND,
    _Code.PERMISSION_DENIED,
    _Code.RESOURCE_EXHAUSTED,
    _Code.UNAUTHENTICATED,
    _Code.UNIMPLEMENTED,
}
_NO_SUCH_KEY = re.compile(r"redis: nil$|No valid entry found")
"""Tells an absent key from a Redis failure: the server answers NOT_FOUND for both."""
_ANY_REASON = re.compile("")
_NO_SUCH_PATH = re.compile(r".* not found in clientTrie tree")
_NO_ROLE = re.compile(r"[^\[{]* does not have (write )?access, target ")
_QUOTATION = re.compile(r"""map\[|[\[{"]|(?<![a-z])'""")
_CAUSE_AFTER_PATCH = re.compile(r"\] failed due to:([\w '/|.:~()-]*)")


class GnmiClient:
    asks_frr = False

    def __init__(
        self,
        management: Management,
        credentials: Credentials,
        *,
        asic: str = "localhost",
        card: Card | None = None,
        read_seconds: float = switch.READ_SECONDS,
        set_seconds: float = switch.SET_SECONDS,
    ) -> None:
        self.management = management
        self.credentials = credentials
        self._asic, self._card = asic, card
        self._root = ("CONFIG_DB", asic)
        self._instance = "" if asic == "localhost" else f"/{asic}"
        self._read_seconds = read_seconds
        self._set_seconds = set_seconds
        self._channel: grpc.aio.Channel | None = None
        self._stub: Any = None
        self._opening = asyncio.Lock()
        self._last_read: tuple[bytes, Config] = b"", {}
        self._users = 1

    def shared(self) -> Self:
        """Adds a user. The connection stays open until each of them has called `close`."""
        self._users += 1
        return self

    async def read_config(self) -> Config:
        # Read the whole database: one absent table would fail a request that names several.
        request = _get_request(gnmi_pb2.Path(origin="sonic-db"), _path(self._root))
        try:
            content = _value(await self._get(request))
            # Most reads find no change. Reusing the last object makes later comparisons fast too.
            if (digest := hashlib.sha256(content).digest()) != self._last_read[0]:
                self._last_read = digest, self._decoded(content, self._last_read[1])
            config = self._last_read[1]
        except grpc.aio.AioRpcError as error:
            raise self._switch_error(error) from None
        except ValueError as error:
            raise SwitchError(f"its CONFIG_DB is not readable: {error}") from error
        if self._card:
            self._card.observe(self._asic, config)
        return config

    def _decoded(self, content: bytes, last: Config) -> Config:
        if not self._instance:
            return decode_config(content, last)
        # During a Set, a card returns its checkpoint of all namespaces.
        whole = from_json(content)
        is_checkpoint = isinstance(whole, dict) and self._asic in whole
        return checked(whole[self._asic] if is_checkpoint else whole, last)

    async def confirms(self, tables: Config) -> bool:
        paths = (_path((*self._root, name)) for name in tables)
        request = _get_request(gnmi_pb2.Path(origin="sonic-db"), *paths)
        response = await self._get_if_found(request, _ANY_REASON)
        return bool(response) and hashes_in(response.notification, "CONFIG_DB") == tables

    async def read_acl_status(self) -> dict[str, str]:
        tables, rules = await asyncio.gather(
            self.read_table("STATE_DB", "ACL_TABLE_TABLE"),
            self.read_table("STATE_DB", "ACL_RULE_TABLE"),
        )
        return {name: str(entry.get("status")) for name, entry in (tables | rules).items()}

    async def read_table(self, database: str, table: str) -> Table:
        """Of COUNTERS_DB's keyed tables, SONiC can list only COUNTERS. Read the others by key."""
        content = await self._read_legacy(database + self._instance, [table])
        return _parsed(database, b'{"table": %s}' % content)["table"]

    async def read_entry(self, database: str, *path: str) -> Entry:
        absent = _NO_SUCH_KEY if path[1:] else None
        content = await self._read_legacy(database + self._instance, path, absent)
        return _parsed(database, b'{"table": {"key": %s}}' % content)["table"]["key"]

    async def read_keys(self, database: str, table: str, groups: Sequence[Sequence[str]]) -> Table:
        """One absent key fails a whole Get, so a batch that fails is retried in halves."""
        prefix = gnmi_pb2.Path(target=database + self._instance)
        found: Table = {}
        for keys in groups:
            batches = deque(keys[n : n + _KEYS_PER_GET] for n in range(0, len(keys), _KEYS_PER_GET))
            splits = 0
            while batches:
                batch = batches.popleft()
                request = gnmi_pb2.GetRequest(prefix=prefix, encoding=gnmi_pb2.JSON_IETF)
                for key in batch:
                    names = request.path.add().elem
                    names.add(name=table)
                    names.add(name=key)
                if response := await self._get_if_found(request, _NO_SUCH_KEY):
                    found |= hashes_in(response.notification, database)
                elif len(batch) > 1 and splits < _MOST_SPLITS:
                    splits += 1
                    batches += batch[: len(batch) // 2], batch[len(batch) // 2 :]
        return {key: entry for key, entry in found.items() if entry}

    async def read_bgp_summary(self, *, all_vrfs: bool = False) -> dict[str, bool]:
        """gNMI shows only IPv6 in the default VRF, from 202511, and not on a multi-ASIC card."""
        if self._instance:
            return {}
        try:
            return sessions_in(await self._read_legacy("SHOW", ["ipv6", "bgp", "summary"]))
        except Unreachable:
            raise
        except SwitchError:
            return {}

    async def read_version(self) -> str:
        try:
            content = await self._read_legacy("OTHERS", ["osversion", "build"], _NO_SUCH_PATH)
        except Denied:
            return ""
        reply = _parsed("version", b'{"table": {"key": %s}}' % content)["table"]["key"]
        # The server adds this prefix, and says "sonic.NA" if it cannot read the version.
        version = str(reply.get("build_version", ""))
        return "" if version == "sonic.NA" else version.removeprefix("SONiC.")

    async def _read_legacy(
        self, target: str, names: Iterable[str], absent: re.Pattern[str] | None = None
    ) -> bytes:
        """Reads a path by its `target`, not by origin. An absent table comes as an empty object."""
        request = _get_request(gnmi_pb2.Path(target=target), _path(names))
        response = await self._get_if_found(request, absent)
        return _value(response) if response else b"{}"

    async def _get_if_found(self, request: Any, absent: re.Pattern[str] | None) -> Any:
        try:
            return await self._get(request)
        except grpc.aio.AioRpcError as error:
            if error.code() == _Code.NOT_FOUND and absent and absent.match(error.details() or ""):
                return None
            raise self._failed_read(error) from None

    async def _get(self, request: Any) -> Any:
        try:
            return await self._call("Get", request, self._read_seconds)
        except grpc.aio.AioRpcError as error:
            if error.code() != _Code.UNAVAILABLE or "GOAWAY" not in (error.details() or ""):
                raise
        # SONiC closes a connection after 5 idle seconds. This request raced with that, so retry.
        return await self._call("Get", request, self._read_seconds)

    def _failed_read(self, error: grpc.aio.AioRpcError) -> SwitchError:
        converted = self._switch_error(error)
        if "message larger than max" in (error.details() or ""):
            return TooLarge(str(converted))
        return Denied(str(converted)) if _is_denial(error) else converted

    async def write(self, ops: Sequence[Op]) -> None:
        request = gnmi_pb2.SetRequest(prefix=gnmi_pb2.Path(origin="sonic-db"))
        for op in ops:
            if op.op == "remove":
                path = request.delete.add()
            else:
                update = (request.replace if op.op == "replace" else request.update).add()
                path, update.val.json_ietf_val = update.path, json.dumps(op.value).encode()
            for name in (*self._root, *op.escaped):
                path.elem.add(name=name)
        async with self._card.sending(self._asic) if self._card else nullcontext():
            try:
                await self._call("Set", request, self._set_seconds)
            except grpc.aio.AioRpcError as error:
                raise self._switch_error(error, ops) from None

    async def subscribe(self, database: str, paths: Iterable[Iterable[str]]) -> Any:
        """Opens a POLL subscription and returns its call. A connection can have only one."""
        request = gnmi_pb2.SubscriptionList(
            prefix=gnmi_pb2.Path(target=database + self._instance),
            mode=gnmi_pb2.SubscriptionList.POLL,
            encoding=gnmi_pb2.JSON_IETF,
            subscription=[gnmi_pb2.Subscription(path=_path(names)) for names in paths],
        )
        call = (await self._method("Subscribe"))()
        await _send(call, gnmi_pb2.SubscribeRequest(subscribe=request))
        return call

    async def until_disconnected(self) -> None:
        if self._channel:
            await self._channel.wait_for_state_change(grpc.ChannelConnectivity.READY)

    async def close(self) -> None:
        self._users = max(self._users - 1, 0)
        if not self._users and (channel := self._channel):
            self._channel = None
            await channel.close()

    async def _call(self, method: str, request: Any, seconds: float) -> Any:
        call = await self._method(method)
        if method == "Set":
            require_term()
        return await call(request, timeout=seconds)

    async def _method(self, name: str) -> Any:
        async with self._opening:
            if self._channel is None:
                channel = await open_channel(self.management, self.credentials, self._read_seconds)
                self._channel, self._stub = channel, gnmi_pb2_grpc.gNMIStub(channel)
        login = login_for(self.management, self.credentials)
        return partial(getattr(self._stub, name), metadata=login)

    def _switch_error(self, error: grpc.aio.AioRpcError, ops: Sequence[Op] = ()) -> SwitchError:
        """Converts an RPC error. Raise the result `from None`, or a traceback shows secrets."""
        code, where = error.code(), endpoint(self.management)
        details = error.details() or code.name
        detail = _without_quoted_data(details)
        if code == _Code.UNAVAILABLE:
            cause = _without_quoted_data(details.rpartition("last error: ")[2])
            hint = "check spec.management, and that the credentials' CA signed its certificate"
            if not self.credentials.certificate:
                hint += "; if it wants a client certificate, give tls.crt and tls.key"
                hint += ", or set client_auth: false in GNMI|gnmi" * bool(self.credentials.password)
            message = f"cannot reach {where} ({cause}); {hint}"
        elif code == _Code.DEADLINE_EXCEEDED:
            message = f"{where} did not answer in time"
        elif code == _Code.UNAUTHENTICATED:
            hint = "check the password or the client certificate, and user_auth in GNMI|gnmi"
            if self.management.transport == "InsecurePlaintext":
                hint = "no password is sent in plaintext, so set management.transport to TLS"
            message = f"{where} refused the login; {hint}"
        else:
            if password := self.credentials.password:
                details = details.replace(password, "***")
            message = f"{where} answered {code.name}: {_without_quoted_data(details, ops)}"
        # SONiC's own errors are UNKNOWN. Of those, only its timeout leaves the work running.
        is_own = code == _Code.UNKNOWN and detail.startswith(("Error", "Invalid"))
        ended = code in _REJECTED or _is_denial(error) or (is_own and "Timeout" not in detail)
        kind = Unreachable if code == _Code.UNAVAILABLE else SwitchError
        return kind(message, may_land=not ended)


async def send_poll(subscription: Any) -> None:
    await _send(subscription, _POLL)


async def _send(subscription: Any, request: Any) -> None:
    # Writing to a call that has ended fails. The next read reports why it ended.
    with suppress(asyncio.InvalidStateError, grpc.aio.AioRpcError):
        await subscription.write(request)


def _without_quoted_data(details: str, ops: Sequence[Op] = ()) -> str:
    """Strips the patch, value or configuration that SONiC's errors quote, as it may be secret."""
    details = without_secrets(details, ((op.path, op.value) for op in ops))
    kept = _QUOTATION.split(details, maxsplit=1)[0].rstrip(" :->")
    if cause := _CAUSE_AFTER_PATCH.search(details):
        kept += f": {cause[1]}"
    return " ".join(kept.split())[:300]


def _is_denial(error: grpc.aio.AioRpcError) -> bool:
    """Whether access was denied. SONiC reports a role that forbids a database as UNKNOWN."""
    forbidden = error.code() == _Code.UNKNOWN and bool(_NO_ROLE.match(error.details() or ""))
    return forbidden or error.code() in (_Code.PERMISSION_DENIED, _Code.UNIMPLEMENTED)


def _parsed(what: str, content: bytes) -> Config:
    try:
        return checked(from_json(content))
    except ValueError as error:
        raise SwitchError(f"its {what} is not readable: {error}") from error


def hashes_in(notifications: Iterable[Any], database: str) -> dict[str, dict[str, Any]]:
    """Returns each update's object by the last name in its path, since their order varies."""
    found = {}
    for update in (update for note in notifications for update in note.update):
        try:
            value = from_json(update.val.json_ietf_val or b"{}")  # Twice as fast as json's.
        except ValueError as error:
            raise SwitchError(f"its {database} is not readable: {error}") from None
        if isinstance(value, dict) and (names := update.path.elem):
            found[names[-1].name] = value
    return found


def _path(names: Iterable[str]) -> Any:
    return gnmi_pb2.Path(elem=[gnmi_pb2.PathElem(name=name) for name in names])


def _get_request(prefix: Any, *paths: Any) -> Any:
    return gnmi_pb2.GetRequest(prefix=prefix, path=paths, encoding=gnmi_pb2.JSON_IETF)


def _value(response: Any) -> bytes:
    updates = (update for note in response.notification for update in note.update)
    return next((bytes(update.val.json_ietf_val) for update in updates), b"") or b"{}"
