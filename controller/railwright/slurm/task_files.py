"""A file of NCCL's settings for each job that may start. TaskProlog starts no task without it."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TaskFiles:
    folder: Path

    def jobs(self) -> set[int]:
        return {int(path.name) for path in self.folder.iterdir() if path.name.isdecimal()}

    def write(self, job: int, settings: list[str]) -> None:
        draft = self.folder / f".{job}.{os.getpid()}"
        try:
            draft.write_text("".join(f"{setting}\n" for setting in settings))
            draft.chmod(0o644)
            draft.replace(self.folder / str(job))
        finally:
            draft.unlink(missing_ok=True)

    def remove(self, job: int) -> None:
        (self.folder / str(job)).unlink(missing_ok=True)
