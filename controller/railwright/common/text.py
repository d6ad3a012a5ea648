"""Helpers for wording messages."""

import difflib
from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 4) -> str:
    """Joins the first few names, and counts the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def numbered(sentences: list[str], most: int = 8) -> str:
    """Joins the first few sentences with numbers, since they may contain commas."""
    rest = f" and {len(sentences) - most} more" if len(sentences) > most else ""
    return " ".join(f"({n}) {text}" for n, text in enumerate(sentences[:most], 1)) + rest


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def suggest(wrong: str, choices: Iterable[str], otherwise: str) -> str:
    """Returns a hint that names the closest choice, or `otherwise` if none is close."""
    spellings = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(wrong.lower(), spellings, n=1, cutoff=0.7)
    return f"did you mean {spellings[close[0]]}? If not, {otherwise}" if close else otherwise
