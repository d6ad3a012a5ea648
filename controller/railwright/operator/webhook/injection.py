"""The webhook's edits to a pod. Each is idempotent, since the webhook may be called again."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from railwright.agents.gate import FOLDER, RELEASED, UID_FILE, WAITING
from railwright.api.base import NAME_PATTERN
from railwright.api.gate import Gate
from railwright.api.shared_gpus import FRACTION_ANNOTATION, fractions_among
from railwright.api.workloads import Workloads
from railwright.k8s.kinds import Json
from railwright.operator.sources import pods

OWNER_LABEL = "railwright.dev/owner"
NCCL_ANNOTATION = "railwright.dev/nccl.conf"
_NCCL_FILE = "nccl.conf"
_FRACTION_CONTAINER = "gpu-fraction-container-name"
_FRACTION_CONFIG_MAPS = "runai/shared-gpu-configmap"
_MOUNT = {"name": pods.GATE, "mountPath": FOLDER, "readOnly": True}


def add_gate(
    pod: Json, fabrics: list[str], image: str, gate: Gate, env: Sequence[Json] = ()
) -> None:
    metadata, spec = pod["metadata"], pod["spec"]
    metadata.setdefault("labels", {})[pods.GATED_LABEL] = "true"
    # A pod's manifest may be a copy of one that was released.
    annotations = metadata.get("annotations", {}).items()
    ours = pods.RELEASED_PREFIX, pods.WAITING_PREFIX
    kept = {key: value for key, value in annotations if not key.startswith(ours)}
    metadata["annotations"] = kept | {pods.FABRICS_ANNOTATION: ",".join(fabrics)}
    metadata["finalizers"] = [*dict.fromkeys([*metadata.get("finalizers", ()), pods.POD_FINALIZER])]
    container = _gate_container(fabrics, image, gate) | {"resources": _gate_resources(spec, gate)}
    container |= {"env": [*env]} if env else {}
    had = [theirs.get("name") for theirs in spec.get("initContainers", ())]
    spec["initContainers"] = [container, *_without_ours(spec.get("initContainers", ()))]
    spec["volumes"] = [*_without_ours(spec.get("volumes", ())), _volume(fabrics)]
    _renumber_fraction(pod, had)


def _renumber_fraction(pod: Json, had: list[str]) -> None:
    """Updates the names of KAI's GPU-fraction ConfigMaps, after the gate has been inserted.

    KAI's binder names them by their container's index, which the gate shifts. The names that KAI's
    webhook has already put in the pod would otherwise never exist.
    """
    annotations, spec = pod["metadata"]["annotations"], pod["spec"]
    name, prefix = _fraction_container(pod), annotations.get(_FRACTION_CONFIG_MAPS)
    has = [container.get("name") for container in spec["initContainers"]]
    if prefix and name and name in had and re.fullmatch(NAME_PATTERN, prefix):
        old, new = (f'"{prefix}-i{names.index(name)}' for names in (had, has))
        for part in ("initContainers", "volumes"):
            renamed = re.sub(f'{re.escape(old)}(?=["-])', new, json.dumps(spec[part]))
            spec[part] = json.loads(renamed)


def add_nccl(pod: Json, settings: Mapping[str, str], fabrics: Collection[Workloads]) -> None:
    """Sets NCCL's variables, or its config file where a variable could override `envFrom`."""
    containers = (*pod["spec"]["initContainers"], *pod["spec"]["containers"])
    fractions = {_fraction_container(pod): fractions_among(pod["metadata"]["annotations"])}
    for container in containers if settings else ():
        asked = container.get("resources", {})
        resources = [*asked.get("requests", ()), *fractions.get(container.get("name"), ())]
        if not (asked.get("claims") or any(f.are_used_by(resources, ()) for f in fabrics)):
            continue
        ours = settings
        if container.get("envFrom"):
            ours = {"NCCL_CONF_FILE": f"{FOLDER}/{_NCCL_FILE}"}
            container["volumeMounts"] = [*_without_ours(container.get("volumeMounts", ())), _MOUNT]
            lines = (f"{name}={value}\n" for name, value in settings.items())
            pod["metadata"]["annotations"][NCCL_ANNOTATION] = "".join(lines)
        env = container.setdefault("env", [])
        theirs = {variable["name"] for variable in env}
        env += [{"name": name, "value": v} for name, v in ours.items() if name not in theirs]


def _fraction_container(pod: Json) -> str | None:
    """Returns the name of the container that gets the pod's fraction of a GPU, if any."""
    annotations = pod["metadata"]["annotations"]
    if not (matches := [*filter(None, map(FRACTION_ANNOTATION.fullmatch, annotations))]):
        return None
    named = annotations.get(_FRACTION_CONTAINER, pod["spec"]["containers"][0].get("name"))
    return next((match[1] for match in matches if match[1]), str(named))


def tolerate(pod: Json, tolerations: Iterable[Json]) -> None:
    for toleration in tolerations:
        if toleration not in pod["spec"].setdefault("tolerations", []):
            pod["spec"]["tolerations"].append(toleration)


def keep_apart(pod: Json, owner: str, *, takes_whole_node: bool) -> None:
    """Keeps owners on separate nodes. A pod with its own NICs needs only the owner label."""
    pod["metadata"]["labels"][OWNER_LABEL] = owner
    if not takes_whole_node:
        return
    rules = pod["spec"].setdefault("affinity", {}).setdefault("podAntiAffinity", {})
    terms = rules.setdefault("requiredDuringSchedulingIgnoredDuringExecution", [])
    is_owned = {"key": OWNER_LABEL, "operator": "Exists"}
    by_another = {"key": OWNER_LABEL, "operator": "NotIn", "values": [owner]}
    terms[:] = [t for t in terms if is_owned not in _expressions(t)]
    others = {"labelSelector": {"matchExpressions": [is_owned, by_another]}}
    terms.append(others | {"namespaceSelector": {}, "topologyKey": "kubernetes.io/hostname"})


def _expressions(term: Json) -> list[Json]:
    return [*term.get("labelSelector", {}).get("matchExpressions", ())]


def _without_ours(items: Collection[Json]) -> list[Json]:
    return [item for item in items if item.get("name") != pods.GATE]


def _gate_resources(spec: Json, gate: Gate) -> Json:
    """Returns the gate container's resources, copied from one of the pod's containers.

    A pod is charged the greater of its largest init container and the sum of its containers. So a
    copy costs no quota, passes the same LimitRange, and keeps a Guaranteed pod's pinned CPUs.
    """
    size: Json = {"requests": {}, "limits": {}}
    own = [c.get("resources", {}) for c in spec["containers"]]
    whole = spec.get("resources", {})
    for name, otherwise in (("cpu", gate.cpu), ("memory", gate.memory)):
        model = next((asked for asked in own if name in asked.get("requests", {})), None)
        for part in size:
            if model and name in model.get(part, {}):
                size[part][name] = model[part][name]
            elif not model and not any(name in whole.get(either, {}) for either in size):
                size[part][name] = otherwise
    return size


def _gate_container(fabrics: list[str], image: str, gate: Gate) -> Json:
    timeout = [f"--timeout={gate.timeout_seconds}"] if gate.on_timeout == "Fail" else []
    return {
        "name": pods.GATE,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": [pods.GATE, *timeout, *map(_folder, fabrics)],
        "volumeMounts": [_MOUNT],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 65532,
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }


def _folder(fabric: str) -> str:
    """Returns a fabric's folder in the volume. No Fabric's name has `_`, so that avoids a clash."""
    return f"{fabric}_" if fabric in (UID_FILE, _NCCL_FILE) else fabric


def _volume(fabrics: list[str]) -> Json:
    """Returns the gate's downward API volume. Environment variables would never be updated."""
    keys = {_NCCL_FILE: NCCL_ANNOTATION}
    for fabric in fabrics:
        keys[f"{_folder(fabric)}/{RELEASED}"] = pods.key_for(pods.RELEASED_PREFIX, fabric)
        keys[f"{_folder(fabric)}/{WAITING}"] = pods.key_for(pods.WAITING_PREFIX, fabric)
    fields = {path: f"metadata.annotations['{key}']" for path, key in keys.items()}
    fields[UID_FILE] = "metadata.uid"
    items = [{"path": path, "fieldRef": {"fieldPath": field}} for path, field in fields.items()]
    return {"name": pods.GATE, "downwardAPI": {"items": items}}
