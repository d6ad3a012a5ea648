"""Writes a command's files into a folder without losing anything that someone has edited there."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from railwright.common.errors import UserError
from railwright.common.text import listed

FORCE = "Choose another --out, or give --force to replace them"


@dataclass(frozen=True)
class GeneratedFolder:
    path: Path
    command: str
    checksums: str
    """The file that lists what the command wrote. One per command, so they can share a folder."""
    subfolder: str
    mode: int = 0o666

    def write(
        self, files: Iterable[tuple[str, str]], *, force: bool, under: str = "", hint: str = FORCE
    ) -> list[Path]:
        """Replaces the files written earlier `under` a path, once all the new ones are complete."""
        folder = self.path
        try:
            nearest = next(p for p in (folder.absolute(), *folder.absolute().parents) if p.exists())
            with tempfile.TemporaryDirectory(prefix=".railwright-", dir=nearest) as name:
                scratch, recorded = Path(name), self._recorded()
                (scratch / self.subfolder).mkdir()
                sums = {path: self._draft(scratch / path, text) for path, text in files}
                earlier = {path: d for path, d in recorded.items() if path.startswith(under)}
                # Check even with `force`, so that a folder in a file's place fails before any move.
                if (edited := self._edited(earlier, sums)) and not force:
                    raise UserError(
                        f"{folder} has files that {self.command} did not write as they are: "
                        f"{listed(edited)}. Nothing was changed. {hint}"
                    )
                listing = {path: d for path, d in recorded.items() if path not in earlier} | sums
                rows = "".join(f"{digest}  {path}\n" for path, digest in listing.items())
                self._draft(scratch / self.checksums, rows)
                (folder / self.subfolder).mkdir(parents=True, exist_ok=True)
                for path in earlier.keys() - sums.keys():
                    (folder / path).unlink()
                return [(scratch / p).replace(folder / p) for p in (*sums, self.checksums)]
        except OSError as error:
            problem = f"Cannot write to {folder}: {error.strerror}"
            raise UserError(f"{problem}; choose another") from error

    def _draft(self, path: Path, text: str) -> str:
        path.touch(self.mode)
        path.write_text(text, encoding="utf-8", newline="")
        if "SUDO_UID" in os.environ and os.geteuid() == 0 and self.path.exists():
            # A later run without sudo must be able to read it.
            os.chown(path, self.path.stat().st_uid, -1)
        return _digest(path)

    def _recorded(self) -> dict[str, str]:
        """Returns the checksums of the files that the command last wrote and that still exist."""
        folder, checksums = self.path, self.path / self.checksums
        if not checksums.is_file():
            return {}
        paths = (*folder.glob("*"), *folder.glob(f"{self.subfolder}/*"))
        present = {path.relative_to(folder).as_posix() for path in paths}
        rows = (line.partition("  ") for line in checksums.read_text("latin-1").splitlines())
        return {path: digest for digest, _, path in rows if path in present}

    def _edited(self, earlier: dict[str, str], sums: dict[str, str]) -> list[str]:
        paths = (path for path in earlier | sums if (self.path / path).exists())
        return [p for p in paths if _digest(self.path / p) not in (earlier.get(p), sums.get(p))]


def _digest(path: Path) -> str:
    """Returns a file's SHA-256, or "" if it is unreadable, since it can still be replaced."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PermissionError:
        return ""
