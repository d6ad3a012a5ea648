"""Reads resources from files and folders, gathering every fault on the way."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from railwright.api import limits
from railwright.api.base import API_VERSION, GROUP, Ref
from railwright.api.documents import Document, YamlFile
from railwright.api.faults import Fault, suggest
from railwright.api.kinds import KINDS, Resources
from railwright.api.parse import parse, ref_of, without_faulty_overlays

_SUFFIXES = {".yaml", ".yml", ".json"}
_KUBERNETES_GROUPS = {"v1", "apps", "autoscaling", "batch", "policy"}
_REFERRED_TO = ("classes", "namespaces", "ports", "profiles")


class Loaded:
    """Railwright's resources in some files. Objects of other API groups are set aside."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self.resources = Resources()
        self.others: dict[Ref, dict[str, Any]] = {}
        self.faults: list[Fault] = []
        self.partial = False
        """Whether some input could not be read at all, so that anything may be missing."""
        self._origins: dict[Ref, Document] = {}
        files = {os.path.realpath(file): file for path in paths for file in self._files(path)}
        sizes = {file: file.stat().st_size for file in files.values() if file.is_file()}
        if len(sizes) > 1 and sum(sizes.values()) > limits.RESOURCE_BYTES:
            problem = f"with the other files it is over {limits.RESOURCE_BYTES >> 20:,} MiB"
            self._unreadable(max(sizes, key=sizes.__getitem__), problem)
            return
        for file in files.values():
            self._read(file)

    def locate(self, fault: Fault) -> Fault:
        """The fault with its file and line, if its object came from a file."""
        origin = self._origins.get(fault.ref) if fault.ref else None
        return _at(origin, fault) if origin else fault

    def add(self, data: dict[str, Any]) -> None:
        resource, faults = parse(data, salvage=True)
        self.faults.extend(map(self.locate, faults))
        if resource and not any(map(_loses_a_list, faults)):
            self.resources.items[resource.ref] = resource
        elif resource := without_faulty_overlays(data, faults):
            self.resources.items[resource.ref] = resource
            self.resources.partial[resource.ref] = faults
        else:
            self.resources.broken.add(ref_of(data))
        # Without its name, an object may be the one that any other refers to.
        self.partial |= any(f.path in (("metadata",), ("metadata", "name")) for f in faults)

    def _files(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        files = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in _SUFFIXES
            and not file.is_dir()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not files:
            self._unreadable(path, "holds no .yaml, .yml or .json file")
        return files

    def _unreadable(self, path: Path, problem: str) -> None:
        self.faults.append(Fault(None, (), problem, "check the path given to -f", file=str(path)))
        self.partial = True

    def _read(self, path: Path) -> None:
        try:
            file = YamlFile(path, limits.read_file(path))
        except OSError as error:
            self._unreadable(path, f"cannot be read: {error.strerror}")
            return
        most = len(self.faults) + limits.FAULTS
        for item in self._objects(file):
            if len(self.faults) > most:
                break
            self._take(item)
        if len(self.faults) > most:
            del self.faults[most:]
            problem = f"has over {limits.FAULTS:,} faults, so the rest was not read"
            file.faults.append(Fault(None, (), problem, "mend these first", file=str(path)))
        self.faults.extend(file.faults)
        self.partial |= bool(file.faults)

    def _objects(self, file: YamlFile) -> Iterator[Document]:
        for document in file.documents():
            self.faults += islice(_duplicate_keys(document), limits.FAULTS + 1)
            yield from _items(document)

    def _take(self, document: Document) -> None:
        data = document.data
        if not isinstance(data, dict):
            remedy = "give it apiVersion, kind, metadata and spec, or move the file away"
            self.faults.append(_at(document, Fault(None, (), "is not a resource", remedy)))
            return
        ref = ref_of(data)
        if _is_foreign(data):
            self.others[ref] = data
        elif ref.kind not in KINDS:
            problem = f"there is no kind {ref.kind}" if ref.kind else "is missing"
            remedy = suggest(ref.kind, KINDS, f"use one of {', '.join(KINDS)}")
            if "PORT" in data or "DEVICE_METADATA" in data:
                remedy = "this is a switch's configuration, so give its folder as --current, not -f"
            self.faults.append(_at(document, Fault(ref, ("kind",), problem, remedy)))
            self.partial = True
        elif ref.name and (first := self._origins.get(ref)):
            place = f"{first.file.path}:{first.line_of(('metadata', 'name'))}"
            problem = f"duplicate name, first defined at {place}"
            fault = Fault(ref, ("metadata", "name"), problem, "rename or remove one")
            self.faults.append(_at(document, fault))
        else:
            self._origins[ref] = dataclasses.replace(document, data=None)  # Only for its lines.
            self.add(data)


def _loses_a_list(fault: Fault) -> bool:
    """Whether a list that other objects refer into is misspelt or unreadable."""
    return len(fault.path) == 2 and bool(suggest(str(fault.path[1]), _REFERRED_TO, ""))


def _is_foreign(data: dict[str, Any]) -> bool:
    """A mistyped apiVersion must not pass for another group's: the object would vanish."""
    version = str(data.get("apiVersion"))
    group = version.partition("/")[0]
    if group in _KUBERNETES_GROUPS:
        return str(data.get("kind")).lower() not in map(str.lower, KINDS)
    return "." in group and group != GROUP and not suggest(version, [API_VERSION], "")


def _duplicate_keys(document: Document) -> Iterator[Fault]:
    for path, first_line in document.duplicate_keys():
        ref = ref_of(document.data) if isinstance(document.data, dict) else None
        problem = f"duplicate key, first given on line {first_line}"
        remedy = "remove one" if path[1:] else "remove one, or put --- between two objects"
        yield _at(document, Fault(ref, path, problem, remedy))


def _items(document: Document) -> Iterator[Document]:
    data = document.data
    if isinstance(data, dict) and str(data.get("kind")).endswith("List") and "items" in data:
        items = data["items"] or []
        for index, item in enumerate(items if isinstance(items, list) else [None]):
            yield dataclasses.replace(document, data=item, within=("items", index))
    elif data is not None:
        yield document


def _at(document: Document, fault: Fault) -> Fault:
    line = document.line_of(fault.path)
    return dataclasses.replace(fault, file=str(document.file.path), line=line)
