"""Escapes CSV cells so that a spreadsheet does not evaluate them as formulas."""

import re

# A spreadsheet that expects another delimiter starts a cell after any of these, quoted or not.
_START = r"(^|[,;\t\r\n])"
# An apostrophe is escaped too, so that unescaping returns exactly the original.
_RISKY = r"(?=[\s\"]*[-=+@'\uff1d\uff0b\uff0d\uff20])"
_UNGUARDED, _GUARDED = re.compile(_START + _RISKY), re.compile(f"{_START}'{_RISKY}")


def guarded(text: str) -> str:
    return _UNGUARDED.sub(r"\1'", text)


def unguarded(cell: str) -> str:
    return _GUARDED.sub(r"\1", cell) if "'" in cell else cell
