"""Reads resources from files and folders, collecting every validation error."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from railwright.api import limits
from railwright.api.base import API_VERSION, GROUP, Ref
from railwright.api.errors import FieldError
from railwright.api.kinds import KINDS, Resources
from railwright.common.text import suggest
from railwright.manifests.documents import Document, YamlFile
from railwright.manifests.parse import parse, ref_of, without_invalid_templates

_SUFFIXES = {".yaml", ".yml", ".json"}
_KUBERNETES_GROUPS = {"v1", "apps", "autoscaling", "batch", "policy"}
_REFERRED_TO = ("classes", "namespaces", "ports", "profiles")


class Loaded:
    """Railwright's resources in some files. Objects of other API groups are set aside."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self.resources = Resources()
        self.others: dict[Ref, dict[str, Any]] = {}
        self.errors: list[FieldError] = []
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

    def locate(self, error: FieldError) -> FieldError:
        """Returns the error with its file and line, if its object came from a file."""
        origin = self._origins.get(error.ref) if error.ref else None
        return _at(origin, error) if origin else error

    def add(self, data: dict[str, Any]) -> None:
        resource, errors = parse(data, salvage=True)
        self.errors.extend(map(self.locate, errors))
        if resource and not any(map(_loses_a_list, errors)):
            self.resources.items[resource.ref] = resource
        elif resource := without_invalid_templates(data, errors):
            self.resources.items[resource.ref] = resource
            self.resources.partial[resource.ref] = errors
        else:
            self.resources.broken.add(ref_of(data))
        # Without its name, an object may be the one that any other refers to.
        self.partial |= any(f.path in (("metadata",), ("metadata", "name")) for f in errors)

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
        hint = "check the path given to -f"
        self.errors.append(FieldError(None, (), problem, hint, file=str(path)))
        self.partial = True

    def _read(self, path: Path) -> None:
        try:
            file = YamlFile(path, limits.read_file(path))
        except OSError as error:
            self._unreadable(path, f"cannot be read: {error.strerror}")
            return
        most = len(self.errors) + limits.ERRORS
        for item in self._objects(file):
            if len(self.errors) > most:
                break
            self._take(item)
        if len(self.errors) > most:
            del self.errors[most:]
            problem = f"has over {limits.ERRORS:,} errors, so the rest was not read"
            file.errors.append(FieldError(None, (), problem, "fix these first", file=str(path)))
        self.errors.extend(file.errors)
        self.partial |= bool(file.errors)

    def _objects(self, file: YamlFile) -> Iterator[Document]:
        for document in file.documents():
            self.errors += islice(_duplicate_keys(document), limits.ERRORS + 1)
            yield from _items(document)

    def _take(self, document: Document) -> None:
        data = document.data
        if not isinstance(data, dict):
            hint = "give it apiVersion, kind, metadata and spec, or move the file away"
            self.errors.append(_at(document, FieldError(None, (), "is not a resource", hint)))
            return
        ref = ref_of(data)
        if _is_foreign(data):
            self.others[ref] = data
        elif ref.kind not in KINDS:
            problem = f"there is no kind {ref.kind}" if ref.kind else "is missing"
            hint = suggest(ref.kind, KINDS, f"use one of {', '.join(KINDS)}")
            if "PORT" in data or "DEVICE_METADATA" in data:
                hint = "this is a switch's configuration, so give its folder as --current, not -f"
            self.errors.append(_at(document, FieldError(ref, ("kind",), problem, hint)))
            self.partial = True
        elif ref.name and (first := self._origins.get(ref)):
            place = f"{first.file.path}:{first.line_of(('metadata', 'name'))}"
            problem = f"duplicate name, first defined at {place}"
            error = FieldError(ref, ("metadata", "name"), problem, "rename or remove one")
            self.errors.append(_at(document, error))
        else:
            self._origins[ref] = dataclasses.replace(document, data=None)  # Only for its lines.
            self.add(data)


def _loses_a_list(error: FieldError) -> bool:
    """Whether a list that other objects refer into is misspelt or unreadable."""
    return len(error.path) == 2 and bool(suggest(str(error.path[1]), _REFERRED_TO, ""))


def _is_foreign(data: dict[str, Any]) -> bool:
    """Whether an object is of another API group. A mistyped apiVersion must not count as one."""
    version = str(data.get("apiVersion"))
    group = version.partition("/")[0]
    if group in _KUBERNETES_GROUPS:
        return str(data.get("kind")).lower() not in map(str.lower, KINDS)
    return "." in group and group != GROUP and not suggest(version, [API_VERSION], "")


def _duplicate_keys(document: Document) -> Iterator[FieldError]:
    for path, first_line in document.duplicate_keys():
        ref = ref_of(document.data) if isinstance(document.data, dict) else None
        problem = f"duplicate key, first given on line {first_line}"
        hint = "remove one" if path[1:] else "remove one, or put --- between two objects"
        yield _at(document, FieldError(ref, path, problem, hint))


def _items(document: Document) -> Iterator[Document]:
    data = document.data
    if isinstance(data, dict) and str(data.get("kind")).endswith("List") and "items" in data:
        items = data["items"] or []
        for index, item in enumerate(items if isinstance(items, list) else [None]):
            yield dataclasses.replace(document, data=item, within=("items", index))
    elif data is not None:
        yield document


def _at(document: Document, error: FieldError) -> FieldError:
    line = document.line_of(error.path)
    return dataclasses.replace(error, file=str(document.file.path), line=line)
