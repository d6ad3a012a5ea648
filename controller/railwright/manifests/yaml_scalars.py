"""Gives a YAML scalar its type."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

TAG = "tag:yaml.org,2002:"
_TYPED = {TAG + name for name in ("null", "bool", "int", "float", "binary")}
_resolve: Callable[..., str] = yaml.resolver.Resolver().resolve


# A fabric repeats a few scalars millions of times, so each is resolved and stored once.
@lru_cache(4096)
def plain(text: str) -> Any:
    """Resolves a scalar as kubectl does: dates stay text, as does `3:1` (base 60 in YAML 1.1)."""
    if "/" in text or ":" in text:
        return text
    tag = _resolve(yaml.ScalarNode, text, (True, False))
    return tagged(tag, text) if tag in _TYPED else sys.intern(text)


def tagged(tag: str, text: str) -> Any:
    """Raises ConstructorError, LookupError or ValueError, as for `!!int many`."""
    if tag in (TAG + "str", TAG + "timestamp", "!"):
        return text
    if tag not in _TYPED:
        raise LookupError(tag)
    return SafeConstructor().construct_object(yaml.ScalarNode(tag, text))
