"""The command line's state store: each switch's documents, and whether a Set was interrupted."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from railwright.common.errors import UserError
from railwright.executor.state_store import Document


class StateFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._as_user_error():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = (self._folder / "lock").open("w")
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"Another apply is using {self._folder}; wait for it") from None
            yield

    def was_interrupted(self, switch: str) -> bool:
        return self._flag(switch).exists()

    def set_interrupted(self, switch: str, interrupted: bool) -> None:
        if interrupted:
            self._store(self._flag(switch), b"")
        else:
            self._flag(switch).unlink(missing_ok=True)

    def _flag(self, switch: str) -> Path:
        return self._folder / f"{switch}.writing"

    def place(self, switch: str, document: Document) -> str:
        return str(self._folder / f"{switch}.{document}.json")

    async def read(self, switch: str, document: Document) -> bytes | None:
        path = Path(self.place(switch, document))
        with self._as_user_error():
            return path.read_bytes() if path.exists() else None

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        path = Path(self.place(switch, document))
        if content is None:
            with self._as_user_error():
                path.unlink(missing_ok=True)
        else:
            self._store(path, content)

    def _store(self, path: Path, content: bytes) -> None:
        draft = path.with_name(f"{path.name}.new")
        with self._as_user_error():
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)

    @contextmanager
    def _as_user_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            hint = "choose another with --state"
            raise UserError(f"Cannot use {self._folder}: {error.strerror}; {hint}") from error
