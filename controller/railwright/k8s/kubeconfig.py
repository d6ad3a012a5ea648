"""Loads a kubeconfig with the client library, and as kubectl does where the two differ."""

import asyncio
import base64
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from kubernetes.aio.client import Configuration
from kubernetes.aio.config import ConfigException
from kubernetes.aio.config.kube_config import KubeConfigLoader, KubeConfigMerger

from railwright.k8s.kinds import Json

Headers = Sequence[tuple[str, str]]

_CREDENTIALS = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")
_CLUSTER_INFO_FIELDS = (
    "server",
    "tls-server-name",
    "insecure-skip-tls-verify",
    "certificate-authority-data",
    "proxy-url",
)
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


async def load(configuration: Configuration, files: list[Path], context: str | None) -> Headers:
    """Fills in `configuration`, and returns any impersonation headers."""
    merged = KubeConfigMerger(os.pathsep.join(str(file) for file in files if file.stat().st_size))
    # The library takes the last file's current context, which may be another cluster.
    current = (config.get("current-context") for config in merged.config_files.values())
    context = context or next(filter(None, current), None)
    loader = KubeConfigLoader(merged.config, context, config_base_path=None)
    user = loader._user.value if loader._user else {}
    if (plugin := user.pop("exec", None)) and not any(map(user.get, _CREDENTIALS)):
        if plugin.get("provideClusterInfo"):
            cluster = loader._cluster
            plugin["cluster"] = _cluster_info(cluster.value, Path(cluster.path).parent)
        user |= await _credentials_from(plugin, Path(loader._user.path).parent.absolute())
    await loader.load_and_set(configuration)
    return [*_impersonation(user)]


async def _credentials_from(plugin: Json, folder: Path) -> Json:
    """Runs a credential plugin. The library would hide its prompts, and ignore its failure."""
    command = str(folder / plugin["command"]) if os.sep in plugin["command"] else plugin["command"]
    is_interactive = plugin.get("interactiveMode") != "Never" and sys.stdin.isatty()
    spec = {"interactive": is_interactive, **{k: v for k, v in plugin.items() if k == "cluster"}}
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    env = {variable["name"]: variable["value"] for variable in plugin.get("env") or ()}
    try:
        process = await asyncio.create_subprocess_exec(
            command,
            *plugin.get("args") or (),
            env={**os.environ, **env, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if is_interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        hint = plugin.get("installHint") or "Install it, or correct the user's exec.command."
        raise ConfigException(f"cannot run {command}: {error.strerror}. {hint}") from error
    try:
        output, _ = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise ConfigException(f"its credential plugin {command} exited with {process.returncode}")
    try:
        status = json.loads(output)["status"]
        if status.get("token"):
            return {"token": status["token"]}
        return {
            "client-certificate-data": _encoded(status["clientCertificateData"].encode()),
            "client-key-data": _encoded(status["clientKeyData"].encode()),
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        problem = "printed no ExecCredential with a token or a certificate"
        raise ConfigException(f"its credential plugin {command} {problem}") from None


def _cluster_info(cluster: Json, folder: Path) -> Json:
    described = {key: cluster[key] for key in _CLUSTER_INFO_FIELDS if cluster.get(key)}
    if authority := cluster.get("certificate-authority"):
        described["certificate-authority-data"] = _encoded((folder / authority).read_bytes())
    extensions = {e["name"]: e["extension"] for e in cluster.get("extensions") or ()}
    return described | {"config": extensions.get(_PLUGIN_EXTENSION)}


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _impersonation(user: Json) -> Iterator[tuple[str, str]]:
    """Yields impersonation headers, which the library omits: it would use the login's rights."""
    for field, header in (("as", "User"), ("as-uid", "Uid")):
        if user.get(field):
            yield f"Impersonate-{header}", str(user[field])
    groups, extra = user.get("as-groups") or [], user.get("as-user-extra") or {}
    if not (isinstance(extra, dict) and all(type(v) is list for v in (groups, *extra.values()))):
        raise ConfigException("as-groups, and each value of as-user-extra, must be a list")
    yield from (("Impersonate-Group", str(group)) for group in groups)
    for key, values in extra.items():
        yield from ((f"Impersonate-Extra-{quote(key, safe='')}", str(value)) for value in values)
