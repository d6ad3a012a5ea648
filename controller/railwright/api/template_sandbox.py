"""The part of Jinja2 that a resource may use, metered so that no template can stall the operator.

Jinja2's own sandbox limits what a template can reach, but not what it can cost. Here every
expression is charged for the size of its value, so the limit needs no clock.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import nodes, tests
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

_BUDGET = 5_000_000
_ITEM_COST = 10  # A character costs 1.
_MOST_OUTPUT = 2**20
_LONGEST_RANGE = 4096
_LONGEST_PROBLEM = 400  # It may quote a value, and it ends up in a status.
_RUN = "#run"  # Not an identifier, so no template can name it.

_FILTERS = """abs count default dictsort first int items join last length list lower map max min
    reject rejectattr replace reverse select selectattr sort split string trim unique upper"""
_STATEMENTS = (nodes.Template, nodes.Output, nodes.If, nodes.For, nodes.Assign)
_PARTS = (nodes.Pair, nodes.Keyword, nodes.Operand, nodes.Slice)
_EXPRESSIONS = (
    *(nodes.Literal, nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Filter, nodes.Test),
    *(nodes.BinExpr, nodes.UnaryExpr, nodes.Compare, nodes.CondExpr, nodes.Concat, nodes.Call),
)

STAND_IN = "\ue000{}\ue001"
"""The placeholder for a printed value in the output. It holds the value's index."""


class TemplateError(Exception):
    def __init__(self, line: int, problem: str, hint: str) -> None:
        self.problem, self.hint = f"line {line}: {problem[:_LONGEST_PROBLEM]}", hint
        super().__init__(f"{self.problem}; {hint}")


@dataclass
class Rendering:
    """One rendering. Printed values are kept out of the text, so they cannot alter its YAML."""

    text: str = ""
    values: dict[int, str | list[str]] = field(default_factory=dict)
    origins: list[int] = field(default_factory=list)
    """The template's line for each line of the text."""
    _line: int = 1
    _spent: int = 0
    _printed: int = 0
    _mid_line: bool = False

    def error(self, problem: str, hint: str) -> TemplateError:
        return TemplateError(self._line, problem, hint)

    def charge(self, cost: int) -> None:
        self._spent += cost
        if self._spent > _BUDGET:
            raise self.error("it does too much work", "use fewer loops or smaller values")

    def weigh(self, *values: Any) -> int:
        """Charges for the full size of each value, and returns the charge."""
        before, pending = self._spent, list(values)
        while pending:
            value = pending.pop()
            self.charge(_ITEM_COST + (len(value) if isinstance(value, str) else 0))
            if isinstance(value, dict):
                pending += (*value, *value.values())
            elif isinstance(value, list | tuple):
                pending += value
            elif isinstance(value, int | float) and abs(value) >= 2**64:
                raise self.error("a number is too large", "stay below 2^64")
            elif not isinstance(value, str | int | float | jinja2.Undefined | None):
                raise self.error("it uses something that is not data", "use a field of it")
        return self._spent - before

    def metered(self, value: Any, line: int) -> Any:
        self._line = line
        self.weigh(value)
        return value

    def literal(self, text: str, line: int) -> str:
        for offset, piece in enumerate(text.splitlines(keepends=True)):
            if not self._mid_line:
                self.origins.append(line + offset)
            self._mid_line = not piece.endswith("\n")
        self._count(len(text))
        return text

    def printed(self, value: Any, line: int) -> str:
        is_list = isinstance(value, list | tuple)
        texts = [self._scalar(item) for item in (value if is_list else [value])]
        self._count(sum(map(len, texts)))
        self.values[len(self.values)] = texts if is_list else texts[0]
        return self.literal(STAND_IN.format(len(self.values) - 1), line)

    def _scalar(self, value: Any) -> str:
        if value is None:
            raise self.error("it prints a value that is not set", "guard it with {% if %}")
        if isinstance(value, dict | list | tuple):
            raise self.error("it prints a whole structure", "print a field of it")
        return json.dumps(value) if isinstance(value, bool) else str(value)

    def _count(self, characters: int) -> None:
        self._printed += characters
        if self._printed > _MOST_OUTPUT:
            raise self.error("its output is over 1 MiB", "print less")


class _Environment(SandboxedEnvironment):
    intercepted_binops = frozenset("*%")

    def __init__(self) -> None:
        super().__init__(
            undefined=jinja2.StrictUndefined, optimized=False, trim_blocks=True, lstrip_blocks=True
        )
        self.globals = {"range": _range}
        self.filters["split"] = str.split
        self.tests["divisibleby"] = _of_numbers(tests.test_divisibleby)
        self.tests["even"] = _of_numbers(tests.test_even)
        self.tests["odd"] = _of_numbers(tests.test_odd)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return isinstance(obj, LoopContext) and not attr.startswith("_") and not callable(value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if any(isinstance(side, str | list | tuple) for side in (left, right)):
            raise context[_RUN].error(f"{operator} is only for numbers", "join text with ~")
        return super().call_binop(context, operator, left, right)


def _of_numbers(test: Callable[..., bool]) -> Callable[..., bool]:
    """Restricts a test to numbers, since its `%` would format text to any width."""
    return lambda value, *args: test(0 + value, *args)


def _range(*bounds: int) -> list[int]:
    if range(*bounds)[_LONGEST_RANGE:]:
        raise ValueError(f"a range may have at most {_LONGEST_RANGE} items")
    return list(range(*bounds))


def _prepaid(name: str) -> Callable[..., Any]:
    """Wraps a filter to charge first, since it may use its arguments once per item, as `join`."""

    @jinja2.pass_context
    def call(context: Context, value: Any, /, *args: Any, **kwargs: Any) -> Any:
        if name in ("replace", "trim"):
            value = str(value)  # Convert first, so that the right length is charged.
        if isinstance(value, Sized) and not isinstance(value, jinja2.Undefined):
            each = context[_RUN].weigh(args, *kwargs.values())
            context[_RUN].charge(len(value) * each)
        result = _STOCK.call_filter(name, value, args, kwargs, context)
        is_whole = isinstance(result, str | dict | list | tuple | jinja2.Undefined)
        return list(result) if isinstance(result, Iterable) and not is_whole else result

    return call


def _hook(method: Callable[[Rendering, Any, int], Any]) -> Callable[..., Any]:
    return jinja2.pass_context(lambda context, value, line: method(context[_RUN], value, line))


_STOCK, _ENVIRONMENT = _Environment(), _Environment()
_ENVIRONMENT.filters = {name: _prepaid(name) for name in _FILTERS.split()} | {
    f"#{method.__name__}": _hook(method)
    for method in (Rendering.metered, Rendering.literal, Rendering.printed)
}


class _Metering(NodeTransformer):
    """Rejects what cannot be metered, and makes every other expression charge the rendering."""

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        _check(node)
        if isinstance(node, nodes.Output):
            return nodes.Output([self._output(part) for part in node.nodes], lineno=node.lineno)
        if isinstance(node, nodes.Getattr | nodes.Getitem | nodes.Call):
            self._look_up(node)
        else:
            self.generic_visit(node)
        if not isinstance(node, _EXPRESSIONS) or getattr(node, "ctx", "load") != "load":
            return node
        return _through("metered", node)

    def _output(self, node: nodes.Expr) -> nodes.Node:
        if isinstance(node, nodes.TemplateData):
            return _through("literal", self.visit(nodes.Const(node.data, lineno=node.lineno)))
        return _through("printed", self.visit(node))

    def _look_up(self, node: nodes.Getattr | nodes.Getitem | nodes.Call) -> None:
        """Visits a look-up without charging for the whole variable, since it reads one field."""
        whole = node.node
        self.generic_visit(node)
        if isinstance(whole, nodes.Name):
            node.node = whole


def _through(hook: str, node: nodes.Node) -> nodes.Node:
    line = nodes.Const(node.lineno)
    return nodes.Filter(node, f"#{hook}", [line], [], None, None, lineno=node.lineno)


def _check(node: nodes.Node) -> None:
    if isinstance(node, nodes.Pow):
        raise TemplateError(node.lineno, "** is not allowed", "write the number out")
    recurses = isinstance(node, nodes.For) and node.recursive
    if recurses or not isinstance(node, _STATEMENTS + _PARTS + _EXPRESSIONS):
        what = "recursion" if recurses else type(node).__name__
        raise TemplateError(node.lineno, f"{what} is not allowed", "use only for, if and set")
    if isinstance(node, nodes.Call) and node.node != nodes.Name("range", "load"):
        hint = "use a filter, as in labels | items"
        raise TemplateError(node.lineno, "only range can be called", hint)
    if isinstance(node, nodes.Filter) and node.name not in _FILTERS.split():
        hint = f"use one of {', '.join(_FILTERS.split())}"
        raise TemplateError(node.lineno, f"there is no filter {node.name}", hint)


@lru_cache(maxsize=128)
def compiled(source: str) -> jinja2.Template:
    """Compiles a template with metering. Raises TemplateError."""
    try:
        tree = _Metering().visit(_ENVIRONMENT.parse(source))
        assert isinstance(tree, nodes.Template)
        tree.set_environment(_ENVIRONMENT)
        return _ENVIRONMENT.from_string(tree)
    except jinja2.TemplateSyntaxError as error:
        problem = str(error.message).rstrip(".")
        raise TemplateError(error.lineno, problem, "correct the Jinja2") from None
    except (RecursionError, MemoryError, SyntaxError, ValueError):
        raise TemplateError(1, "it is too complex to compile", "simplify it") from None


def run(source: str, data: Mapping[str, Any]) -> Rendering:
    """Renders a template. Raises TemplateError."""
    template, result = compiled(source), Rendering()
    try:
        result.text = template.render({**data, _RUN: result})
    except jinja2.UndefinedError as error:
        hint = f"the variables are {', '.join(data)}; test others with `is defined`"
        raise result.error(str(error), hint) from None
    except TemplateError:
        raise
    except Exception as error:  # Any exception here was caused by the template.
        raise result.error(str(error).rstrip("."), "correct the expression") from None
    return result
