"""A lab's folder: its topology, its own resources, and its switches' start-up configurations."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from railwright.api.limits import read_file
from railwright.common.errors import UserError
from railwright.configdb.config import Config
from railwright.lab.containers import files
from railwright.lab.containers.files import CONFIGS
from railwright.lab.containers.fit import require_fit
from railwright.lab.containers.kinds import KINDS, Kind
from railwright.lab.containers.resources import LabResources
from railwright.lab.containers.wiring import Wiring
from railwright.manifests.generated_folder import GeneratedFolder
from railwright.manifests.loading import Loaded
from railwright.manifests.yaml_data import BadValue, DataReader
from railwright.topology.inputs import Inputs, checked, from_files
from railwright.topology.topology import Topology

TOPOLOGY, RESOURCES, CHECKSUMS = "lab.clab.yml", "resources.yaml", "lab.sha256"
_AGAIN = "run `railwright lab generate` again"


@dataclass(frozen=True)
class Lab:
    folder: Path
    name: str
    kind: Kind
    images: Mapping[str, str]
    """Each switch's image."""
    links: Collection[frozenset[str]]

    @classmethod
    def read(cls, folder: Path) -> "Lab":
        path = folder / TOPOLOGY
        try:
            [document] = DataReader(read_file(path))
            name, nodes = str(document["name"]), document["topology"]["nodes"]
            switches = {str(n): node for n, node in nodes.items() if node["kind"] in KINDS}
            [kind] = {KINDS[node["kind"]] for node in switches.values()}
            images = {switch: str(node["image"]) for switch, node in switches.items()}
            links = {frozenset(link["endpoints"]) for link in document["topology"]["links"]}
        except OSError as error:
            hint = "give a folder that `railwright lab generate` wrote"
            raise UserError(f"Cannot read {path}: {error.strerror}; {hint}") from None
        except (AttributeError, KeyError, TypeError, ValueError, BadValue, yaml.YAMLError):
            raise UserError(f"{path} is not a lab's topology; {_AGAIN}") from None
        if not name:
            raise UserError(f"{path} does not name its lab; {_AGAIN}")
        return cls(folder, name, kind, images, links)

    @property
    def topology_path(self) -> Path:
        return (self.folder / TOPOLOGY).resolve()

    @cached_property
    def topologies(self) -> list[Topology]:
        return list(from_files([self.folder / RESOURCES]).topologies.values())

    @cached_property
    def wiring(self) -> Wiring:
        """The resources' wiring. Raises if the topology file has other switches or links."""
        wiring = Wiring(self.topologies)
        switches = {name for topology in self.topologies for name in topology.switches}
        links = {frozenset((str(link.switch), str(link.far))) for link in wiring.links}
        if switches != self.images.keys() or not links.issubset(self.links):
            raise UserError(f"{TOPOLOGY} and {RESOURCES} in {self.folder} disagree; {_AGAIN}")
        return wiring

    def write_configs(self) -> dict[str, Config]:
        configs = files.startup_configs(self.topologies, self.kind)
        _generated(self.folder).write(
            files.startup_files(configs).items(),
            force=not (self.folder / CHECKSUMS).exists(),
            under=f"{CONFIGS}/",
            hint=f"Make your edits in {RESOURCES}, with `overlays` if need be, and delete them",
        )
        return configs


def generate(
    inputs: Inputs,
    out: Path,
    name: str,
    kind: Kind,
    image: str | None,
    memory_gib: float,
    *,
    force: bool,
) -> LabResources:
    """Writes a lab's folder, but only if the lab's own resources are valid and render."""
    require_fit(inputs.topologies.values(), kind, memory_gib)
    for path in (out / TOPOLOGY, out / RESOURCES):
        if path.exists() and not path.read_bytes().startswith(files.HEADER.encode()):
            raise UserError(f"{path} is not from an earlier lab; choose another folder with --out")
    if (out / CONFIGS).exists() and not (out / TOPOLOGY).exists():
        raise UserError(f"{out / CONFIGS} is not a lab's; choose another folder with --out")
    adapted = LabResources(inputs.resources, inputs.topologies.values(), name, kind)
    loaded = Loaded()
    for manifest in adapted.manifests:
        loaded.add(manifest)
    try:
        topologies = checked(loaded).topologies.values()
        configs = files.startup_configs(topologies, kind)
    except UserError as error:
        raise UserError(f"A virtual switch cannot stand in for this fabric:\n{error}") from None
    texts = {
        TOPOLOGY: files.topology_file(name, topologies, kind, image, adapted.omissions),
        RESOURCES: files.resources_file(adapted.manifests),
    }
    _generated(out).write((texts | files.startup_files(configs)).items(), force=force)
    return adapted


def _generated(folder: Path) -> GeneratedFolder:
    """Returns the folder's writer. Files are private, since templates may hold secrets."""
    return GeneratedFolder(folder, "lab generate", CHECKSUMS, CONFIGS, mode=0o600)
