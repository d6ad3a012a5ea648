"""Validates a configuration against a switch's own YANG models, with the optional libyang."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from railwright.common.errors import UserError
from railwright.configdb.config import Config, Key, edited
from railwright.configdb.yang_schema import read_module, table_shapes
from railwright.configdb.yang_xml import Instance, Place

_FETCH = "copy the whole of /usr/local/yang-models from the switch"
_STEP = re.compile(r"""/(?:[-\w]+:)?([-\w.]+)((?:\[[^=\]]+=(?:'[^']*'|"[^"]*")\])*)""")
_KEY_PART = re.compile(r"""=(?:'([^']*)'|"([^"]*)")\]""")
# libyang quotes the offending value, which may be a secret, so only the model's words are kept.
_WORDINGS = (
    (r'Invalid leafref .*[:/](\w+)_LIST/[-\w:]+" with the same value\.', r"refers to no \1 entry"),
    (r'Mandatory (?:node|choice) "([-\w]+)" .*', "is required"),
    (r'(?:Must|When) condition "(.*)" not satisfied\.', r"is allowed only where \1"),
    (r"Duplicate instance .*", "is given twice"),
    (r"Too (few|many) .*", r"has too \1 items"),
    (r"Unsatisfied range .*", "is out of range"),
    (r"Unsatisfied length .*", "is too long or too short"),
    (r"Invalid union value .*leafref.*", "refers to no entry, and is no other value it may be"),
)


class Models:
    """A folder of `.yang` files, as in `/usr/local/yang-models` on a switch."""

    def __init__(self, folder: Path) -> None:
        self._yang = yang = _library()
        files = sorted(folder.glob("*.yang"))
        if not files:
            raise UserError(f"{folder} holds no .yang file; {_FETCH}")
        yang.set_log_options(yang.LogOptions.Store)
        options = yang.ContextOptions.DisableSearchCwd | yang.ContextOptions.NoYangLibrary
        self._context = yang.Context(str(folder), options)
        modules = [read_module(self._load(file)) for file in files]
        self._shapes = table_shapes(modules)
        if not self._shapes:
            raise UserError(f"{folder} has no model of a SONiC table; {_FETCH}")
        self._own_words = {
            " ".join(clause.argument.split())
            for module in modules
            for clause in module.everywhere("error-message")
        }

    def _load(self, file: Path) -> str:
        try:
            source = file.read_text(encoding="utf-8", errors="replace")
            self._context.parse_module(source, self._yang.SchemaFormat.YANG)
        except OSError as error:
            raise UserError(f"{file} cannot be read: {error.strerror}; {_FETCH}") from None
        except self._yang.Error:
            cause = next((error.message for error in self._errors()), "It is not YANG.")
            raise UserError(f"{file} cannot be loaded: {cause.rstrip('.')}; {_FETCH}") from None
        return source

    def has_table(self, name: str) -> bool:
        return name in self._shapes

    def errors(self, config: Config, release: str = "") -> list[str]:
        """Returns each error as `TABLE|key field: problem`. Tables with no model are skipped.

        `release` selects only the bugs of SONiC's converter. By default it is inferred from the
        models.
        """
        is_old = release <= "202505" if release else not self._is_after_202505
        instance = Instance(config, self._shapes, is_202505=is_old)
        errors = [*instance.errors]
        if first := [*self._validate(instance, config, first_only=True)]:
            # libyang crashes if it continues past a rejected key, so remove those entries first.
            errors += self._validate(instance, config, values_only=True)
            unkeyed = {Key(place.table, place.key): None for place, _ in errors if not place.field}
            rest = Instance(edited(config, {**unkeyed}), self._shapes, is_202505=is_old)
            errors += (*self._validate(rest, config), *first)
        found: dict[Place, str] = {}
        for place, problem in errors:
            found.setdefault(place, problem)  # An omitted value is also reported as missing.
        return [f"{place}: {problem}" for place, problem in found.items()]

    @property
    def _is_after_202505(self) -> bool:
        """Models name no release, but PFC_WD gained a field in the one after 202505."""
        lists = self._shapes["PFC_WD"].node.of_kind("list") if self.has_table("PFC_WD") else []
        return any("pfc_stat_history" in node.members for node in lists)

    def _validate(
        self, xml: Instance, config: Config, *, first_only: bool = False, values_only: bool = False
    ) -> Iterator[tuple[Place, str]]:
        yang = self._yang
        parsing = yang.ParseOptions.Strict | yang.ParseOptions.NoState
        checks = yang.ValidationOptions.NoState | yang.ValidationOptions.Present
        self._context.clean_all_errors()
        try:
            self._context.parse_data(
                str(xml),
                yang.DataFormat.XML,
                parsing | yang.ParseOptions.ParseOnly if values_only else parsing,
                checks if first_only else checks | yang.ValidationOptions.MultiError,
            )
        except yang.Error:
            for error in self._errors():
                if 0 < error.line <= len(xml.lines):
                    place = xml.lines[error.line - 1][0]
                else:
                    place = _place_at(error.data_path or error.schema_path or "", config)
                if missing := re.match(r'Mandatory node "([-\w]+)"', error.message):
                    place = place._replace(field=missing[1])
                yield place, self._wording(" ".join(error.message.split()))

    def _errors(self) -> list[Any]:
        level = self._yang.LogLevel.Error
        return [error for error in self._context.errors() if error.level == level]

    def _wording(self, message: str) -> str:
        if message in self._own_words:
            return message
        for pattern, words in _WORDINGS:
            if found := re.fullmatch(pattern, message):
                return found.expand(words)
        return "is not a value that the models allow"


def _library() -> Any:
    try:
        return importlib.import_module("oopt_gnpy_libyang")
    except ImportError:
        hint = "run `pip install '.[yang]'` in a clone of Railwright"
        raise UserError(f"Checking against YANG models needs libyang; {hint}") from None


def _place_at(path: str, config: Config) -> Place:
    """Parses `/module/TABLE/LIST[key='a'][key='b']/field`, or `/module/TABLE/key/field`."""
    steps = [
        (name, "|".join(map("".join, _KEY_PART.findall(keys))))
        for name, keys in _STEP.findall(path)
    ]
    table, entry, field = [*steps[1:], *[("", "")] * 3][:3]
    key, rows = entry[1] or entry[0], config.get(table[0], {})
    if key not in rows:  # libyang writes an address in its canonical form.
        key = next((name for name in rows if name.lower() == key.lower()), key)
    name = field[1] if len(steps) > 4 else field[0]  # A map's field is the key of an inner list.
    return Place(table[0] or "CONFIG_DB", key, name if name in rows.get(key, {}) else "")
