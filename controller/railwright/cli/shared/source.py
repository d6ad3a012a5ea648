"""Where a command's resources come from: files, or the cluster."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from railwright.api.errors import InvalidInput
from railwright.api.fabric import Fabric
from railwright.cli.shared.output import progress, warn
from railwright.executor.state_store import StateStore
from railwright.topology.inputs import Inputs, from_files

if TYPE_CHECKING:
    from railwright.k8s.client import KubeClient

_MOST_WARNINGS = 5


@dataclass(frozen=True)
class Source:
    """The files to read. If there are none, the cluster is read."""

    files: list[Path]
    kubeconfig: Path | None = None
    context: str | None = None

    @property
    def is_cluster(self) -> bool:
        return not self.files

    def connect(self) -> AbstractAsyncContextManager["KubeClient"]:
        from railwright.k8s.client import KubeClient

        return KubeClient.connect(self.kubeconfig, self.context)

    def client(self) -> AbstractAsyncContextManager["KubeClient | None"]:
        return self.connect() if self.is_cluster else nullcontext()

    @asynccontextmanager
    async def state_stores(
        self, state: StateStore
    ) -> AsyncIterator[Callable[[Fabric], StateStore]]:
        """Yields a function that returns a Fabric's state store."""
        if not self.is_cluster:
            yield lambda _: state
            return
        from railwright.k8s.from_cluster import state_store_of

        async with self.connect() as client:
            yield lambda fabric: state_store_of(client, fabric, state)

    async def load(self) -> Inputs:
        """Loads the resources, and rejects any error, even in an intent that the operator made."""
        inputs = await self._read()
        if inputs.tolerated:
            raise InvalidInput(inputs.tolerated)
        return inputs

    async def load_fabrics(self) -> Inputs:
        inputs = await self._read()
        inputs.require_fabric()
        for error in inputs.tolerated[:_MOST_WARNINGS]:
            warn(f"Continuing despite {error}")
        if len(inputs.tolerated) > _MOST_WARNINGS:
            warn(f"`railwright validate --from-cluster` lists all {len(inputs.tolerated):,}.")
        return inputs

    async def _read(self) -> Inputs:
        with progress("Loading resources", forks=bool(self.files)):
            if self.files:
                return from_files(self.files)
            from railwright.k8s.from_cluster import from_cluster

            return await from_cluster(self.kubeconfig, self.context)
