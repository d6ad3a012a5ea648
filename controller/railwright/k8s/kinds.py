"""Types of Kubernetes resources, and where the API serves each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]
JSON = "application/json"


def version_of(item: Json) -> int:
    return int(item["metadata"]["resourceVersion"])


@dataclass(frozen=True)
class Kind:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    metadata_only: bool = False
    """Makes lists, watches and writes return no spec or status, which may be large."""
    page_size: int = 500

    @cached_property
    def metadata(self) -> "Kind":
        return replace(self, metadata_only=True)

    def media_type(self, *, is_list: bool = False) -> str:
        partial = "PartialObjectMetadata" + "List" * is_list
        return f"{JSON};as={partial};g=meta.k8s.io;v=v1" if self.metadata_only else JSON

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        parts = ["/apis" if "/" in self.api_version else "/api", self.api_version]
        if self.namespaced and namespace:
            parts += ["namespaces", quote(namespace, safe="")]
        elif self.namespaced and name is not None:
            # The server would answer 404, which reads as "the object is gone".
            raise ValueError(f"{self.kind} {name} needs a namespace")
        parts.append(self.plural)
        if name == "":
            # That path is the whole collection's, and deleting it deletes everything in it.
            raise ValueError(f"a {self.kind}'s name cannot be empty")
        if name is not None:
            parts.append(quote(name, safe=""))
        return "/".join(parts)

    def typed(self, body: Json) -> Json:
        """Returns the body with its `apiVersion` and `kind` filled in."""
        return {"apiVersion": self.api_version, "kind": self.kind, **body}


POD = Kind("v1", "Pod", "pods", namespaced=True)
NODE = Kind("v1", "Node", "nodes", namespaced=False)
SECRET = Kind("v1", "Secret", "secrets", namespaced=True)
CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps", namespaced=True)
EVENT = Kind("v1", "Event", "events", namespaced=True)
NAMESPACE = Kind("v1", "Namespace", "namespaces", namespaced=False)
JOB = Kind("batch/v1", "Job", "jobs", namespaced=True)
LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases", namespaced=True)
