"""Converts between gNMI messages and the simulated switch's types."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from grpc import StatusCode
from pydantic_core import PydanticSerializationError, to_json
from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from railwright.lab.twin.gnmi.card import Card
from railwright.lab.twin.gnmi.host import Host
from railwright.lab.twin.gnmi.reads import build_version, read, read_legacy, show
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.patch import Path
from railwright.lab.twin.request import SetOps
from railwright.lab.twin.switch import TwinSwitch

MESSAGE_LIMIT = 4 * 2**20
_NATIVE = "sonic-db"
_ENCODINGS = (gnmi.JSON, gnmi.JSON_IETF, gnmi.PROTO)


def capabilities() -> gnmi.CapabilityResponse:
    return gnmi.CapabilityResponse(
        supported_models=[gnmi.ModelData(name=_NATIVE, organization="SONiC", version="0.1.0")],
        supported_encodings=_ENCODINGS,
        gNMI_version="0.7.0",
    )


def database_of(request: gnmi.GetRequest) -> str:
    """Returns the database that a Get names, even if the request is malformed."""
    names = [name for path in request.path for name in _names(request.prefix, path)]
    return str(request.prefix.target.partition("/")[0] or next(iter(names), ""))


def instance_of(request: gnmi.GetRequest | gnmi.SetRequest) -> str:
    """Returns the instance that the native paths name: `asic0` in CONFIG_DB/asic0."""
    if isinstance(request, gnmi.SetRequest):
        paths = [*request.delete, *(each.path for each in (*request.replace, *request.update))]
    else:
        paths = request.path
    instances = {name for path in paths for name in _names(request.prefix, path)[1:2]}
    if len(instances) > 1:
        raise Rejected(StatusCode.UNIMPLEMENTED, "Namespace/container conflict in path")
    return next(iter(instances), "")


def answer_get(card: Card, request: gnmi.GetRequest) -> gnmi.GetResponse:
    target = request.prefix.target
    host = card.behind(target) if target else card.at(instance_of(request))
    if request.type != gnmi.GetRequest.ALL:
        kind = gnmi.GetRequest.DataType.Name(request.type)
        raise Rejected(StatusCode.UNIMPLEMENTED, f"unsupported request type: {kind}")
    if request.encoding not in _ENCODINGS:
        encoding = gnmi.Encoding.Name(request.encoding)
        raise Rejected(StatusCode.UNIMPLEMENTED, f"unsupported encoding: {encoding}")

    # A target selects the legacy reader, whatever the origin.
    if target:
        values = [*map(encode_legacy, _get_legacy(card, request.prefix, request.path))]
    else:
        values = [_get_native(card, host, request, path) for path in request.path]
    response, switch = gnmi.GetResponse(), host.switch
    for path, value in zip(request.path, values, strict=True):
        if value is not None:
            reply = response.notification.add(timestamp=timestamp(switch), prefix=request.prefix)
            reply.update.add(path=path, val=value)
    return response


def follow(card: Card, prefix: gnmi.Path, path: gnmi.Path) -> Callable[[], Any]:
    """Returns a function that reads a subscribed path, giving None if nothing is there."""
    database, _, instance = prefix.target.partition("/")
    if database == "COUNTERS_DB":
        return partial(card.counters.read, card.counters.locate(_names(prefix, path), instance))

    def read_now() -> Any:
        try:
            return _get_legacy(card, prefix, [path])[0] or {}
        except Rejected:
            return {} if len(_names(prefix, path)) < 3 else None

    return read_now


def timestamp(switch: TwinSwitch) -> int:
    clock = switch.clock
    return time.time_ns() if clock.epoch_ns is None else clock.epoch_ns + round(clock.seconds * 1e9)


def encode_legacy(node: Any) -> gnmi.TypedValue | None:
    return gnmi.TypedValue(string_val=node) if isinstance(node, str) else _encode(node)


def decode_set(request: gnmi.SetRequest) -> SetOps:
    def locate(path: gnmi.Path) -> Path:
        if _NATIVE not in (request.prefix.origin, path.origin):
            raise Rejected(StatusCode.UNIMPLEMENTED, "Translib write is disabled")
        database, below = _native_path(request.prefix, path)
        if database != "CONFIG_DB":
            raise Rejected(StatusCode.UNKNOWN, f"Set RPC does not support {database}")
        return below

    return SetOps(
        deletes=[locate(path) for path in request.delete],
        replaces=[(locate(update.path), _decode(update.val)) for update in request.replace],
        updates=[(locate(update.path), _decode(update.val)) for update in request.update],
    )


def acknowledge_set(request: gnmi.SetRequest) -> gnmi.SetResponse:
    """Builds a Set's response, which echoes every operation, even those that were skipped."""
    result = gnmi.UpdateResult
    return gnmi.SetResponse(
        prefix=request.prefix,
        response=[
            *(result(path=path, op=result.DELETE) for path in request.delete),
            *(result(path=update.path, op=result.REPLACE) for update in request.replace),
            *(result(path=update.path, op=result.UPDATE) for update in request.update),
        ],
    )


def _get_native(
    card: Card, host: Host, request: gnmi.GetRequest, path: gnmi.Path
) -> gnmi.TypedValue | None:
    if _NATIVE not in (request.prefix.origin, path.origin):
        raise Rejected(StatusCode.NOT_FOUND, f"only the origin {_NATIVE} is simulated")
    database, below = _native_path(request.prefix, path)
    if database == "CONFIG_DB":
        sources: list[Any] = [*card.checkpoints(host), host.switch.config]
    else:
        sources = [host.switch.read_database(database)]
    node = read(host.switch.release, database, sources, below)
    if request.encoding != gnmi.JSON_IETF:
        encoding = gnmi.Encoding.Name(request.encoding)
        raise Rejected(StatusCode.NOT_FOUND, f"Unknown encoding {encoding}")
    return _encode(node)


def _encode(node: Any) -> gnmi.TypedValue | None:
    """The json module is several times slower, but only it can write half of a surrogate pair."""
    try:
        encoded = to_json(node)
    except PydanticSerializationError:
        encoded = json.dumps(node, separators=(",", ":")).encode()
    return None if node is None else gnmi.TypedValue(json_ietf_val=encoded)


def _get_legacy(card: Card, prefix: gnmi.Path, paths: Sequence[gnmi.Path]) -> list[Any]:
    database, _, instance = prefix.target.partition("/")
    switch, named = card.behind(prefix.target).switch, [_names(prefix, path) for path in paths]
    if database == "OTHERS":
        return [build_version(switch.build_version, path) for path in named]
    if database == "SHOW":
        return [show(switch, path, is_card=len(card.namespaces) > 1) for path in named]
    if database == "COUNTERS_DB":
        return [card.counters.get(*path, namespace=instance) for path in named]
    return read_legacy(switch, database, named)


def _native_path(prefix: gnmi.Path, path: gnmi.Path) -> tuple[str, Path]:
    """Splits a native path into its database and the path below the instance."""
    if not path.elem:
        raise Rejected(StatusCode.NOT_FOUND, "No target specified in path")
    names = _names(prefix, path)
    if len(names) < 2:
        raise Rejected(StatusCode.NOT_FOUND, f"Invalid elem length: {len(names)}")
    return names[0], names[2:]


def _names(prefix: gnmi.Path, path: gnmi.Path) -> Path:
    return tuple(element.name for element in (*prefix.elem, *path.elem))


def _decode(value: gnmi.TypedValue) -> Any:
    if not value.json_ietf_val:
        raise Rejected(StatusCode.UNKNOWN, "Value encoding is not IETF JSON")
    try:
        return json.loads(value.json_ietf_val)
    except ValueError:
        text = value.json_ietf_val.decode(errors="replace")
        raise Rejected(StatusCode.UNKNOWN, f"Fail to parse {text}") from None
