"""Builds leaves that restrict a value's text, as YANG's type statements do."""

import re
from dataclasses import replace
from math import inf

from railwright.lab.twin.model.shapes import Leaf


def pattern(expression: str) -> Leaf:
    return Leaf(re.compile(expression, re.DOTALL).fullmatch)


def one_of(words: str) -> Leaf:
    return Leaf(frozenset(words.split()).__contains__)


def number(low: int = 0, high: int = 2**64 - 1) -> Leaf:
    digits = re.compile("-?[0-9]{1,20}")
    return Leaf(lambda text: digits.fullmatch(text) and low <= int(text) <= high)


def either(*leaves: Leaf) -> Leaf:
    return Leaf(lambda text: any(leaf.accepts(text) for leaf in leaves))


def sized(shortest: int, longest: int) -> Leaf:
    return Leaf(lambda text: shortest <= len(text) <= longest)


def list_of(
    leaf: Leaf, *, may_be_joined: bool = False, is_never_empty: bool = False, most: float = inf
) -> Leaf:
    return replace(
        leaf, is_list=True, may_be_joined=may_be_joined, is_never_empty=is_never_empty, most=most
    )
