"""Reads an object that a tenant's object refers to. The reference is not trusted."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from railwright.api.base import Ref, is_name
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Kind
from railwright.k8s.transport import KubeError
from railwright.workloads.fields import Field

log = logging.getLogger(__name__)

_API_VERSION = re.compile(r"([a-z0-9.-]+/)?v[0-9]{1,3}((alpha|beta)[0-9]{1,3})?")


async def read_referenced(client: KubeClient, kind: Kind, namespace: str, name: str) -> Field:
    """Returns the object, or an empty field if it is absent or forbidden."""
    # Both become part of a URL, and the API server checks neither in a reference.
    if is_name(name) and _API_VERSION.fullmatch(kind.api_version):
        with ignoring_permanent_errors():
            return Field(await client.get(kind, name, namespace), Ref(kind.kind, name, namespace))
    return Field(None)


@contextmanager
def ignoring_permanent_errors() -> Iterator[None]:
    """Suppresses API errors, except those that a retry may fix."""
    try:
        yield
    except KubeError as error:
        if error.transient or error.status == HTTPStatus.UNAUTHORIZED:
            raise
        if error.status != HTTPStatus.NOT_FOUND:
            log.warning("Continuing without an object that a pod refers to: %s", error)
