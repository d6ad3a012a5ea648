"""Simulates SONiC's Generic Config Updater (GCU): its checks before and after it writes."""

from collections.abc import Sequence
from random import Random

from railwright.lab.twin.config import Changes, Config, diff
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.model import Validator
from railwright.lab.twin.patch import NoSuchPath, Operation
from railwright.lab.twin.release import Release
from railwright.lab.twin.restrictions import violations
from railwright.lab.twin.sorter import Sorter
from railwright.lab.twin.timing import sort_seconds

# Daemons write these as well, so the final comparison leaves them out.
_BACKEND_TABLES = ("BUFFER_PG", "BUFFER_PROFILE", "FLEX_COUNTER_TABLE")


class GenericConfigUpdater:
    def __init__(self, release: Release, validator: Validator, shuffle: Random | None) -> None:
        self._release = release
        self._shuffle = shuffle
        self._validator = validator

    def plan(
        self, config: Config, patch: Sequence[Operation]
    ) -> tuple[Config, list[Changes], float]:
        """Returns the target, the moves to it and the seconds to sort them, or raises SetError."""
        target = self._simulate(config, patch)
        self.validate(target, patch)
        if reason := next(violations(self._release, config, target), None):
            raise SetError.from_gcu(Cause.RESTRICTED, reason)
        if empty := [name for name, table in target.items() if not table]:
            raise SetError.from_gcu(Cause.EMPTY_TABLE, f"{empty[0]} would be left empty")
        named = [path[0] for _, path, _ in patch if path] or [t for t, _ in diff(config, target)]
        for table in named:
            if not self._validator.has_model(table):
                raise SetError.from_gcu(Cause.INVALID, f"{table} has no YANG model")
        batched = self._release.batches_moves
        sorter = Sorter(self._validator, config, target, batched=batched, shuffle=self._shuffle)
        moves = sorter.sort()
        return target, moves, sort_seconds(self._release, config, target, sorter.effort)

    def validate(self, target: Config, patch: Sequence[Operation]) -> None:
        if error := self._validator.error(target):
            raise SetError(Cause.INVALID, f"Error: Failed validating patch:{_show(patch)}", error)

    def verify(self, config: Config, target: Config) -> None:
        """Checks the result. Another writer's change fails the patch even if all was written."""
        for table, key in diff(config, target):
            if table not in _BACKEND_TABLES:
                reason = f"there are still some parts not updated: {table}|{key}"
                raise SetError.from_gcu(Cause.UNFINISHED, reason)

    def _simulate(self, config: Config, patch: Sequence[Operation]) -> Config:
        target = config
        if self._release.creates_missing_tables:
            named = (path[0] for _, path, _ in patch if path)
            target = config | {table: {} for table in named if table not in config}
        try:
            for operation in patch:
                target = operation.apply(target)
        except NoSuchPath as error:
            message = f"Error: Validate json patch: {_show(patch)} failed due to:{error}"
            raise SetError(Cause.INAPPLICABLE, message) from None
        return target


def _show(patch: Sequence[Operation]) -> str:
    return str([operation.to_json() for operation in patch])
