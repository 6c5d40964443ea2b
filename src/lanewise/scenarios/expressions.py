"""The expressions `${...}` of OpenSCENARIO and of scenario files. They never run as code."""

import math
import operator
import re
from collections.abc import Callable

from lanewise.common.checks import InputError

Value = float | bool | str

LONGEST = 2000  # characters
_DEEPEST = 50  # brackets and operators within each other

_TOKEN = re.compile(
    r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\$?[A-Za-z_]\w*|\*\*|[<>=!]=|[-+*/%(),<>]|$)",
    re.ASCII,
)
_CONSTANTS: dict[str, Value] = {"pi": math.pi, "true": True, "false": False}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: getattr(math, name) for name in ("sqrt", "pow", "floor", "ceil")},
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
    "sign": lambda x: (x > 0) - (x < 0),
    "abs": abs,
    "min": lambda a, b: min(a, b),
    "max": lambda a, b: max(a, b),
}
# With the precedence of each. The standard has no comparisons and no `**`, but files do.
_OPERATORS: dict[str, tuple[int, Callable[[float, float], float]]] = {
    "or": (1, lambda a, b: bool(a or b)),
    "and": (2, lambda a, b: bool(a and b)),
    **{"<": (4, operator.lt), "<=": (4, operator.le), "==": (4, operator.eq)},
    **{">": (4, operator.gt), ">=": (4, operator.ge), "!=": (4, operator.ne)},
    **{"+": (5, operator.add), "-": (5, operator.sub)},
    **{"*": (6, operator.mul), "/": (6, operator.truediv), "%": (6, math.fmod)},
    "**": (8, math.pow),
}
_NOT, _MINUS = 3, 7


def evaluate(text: str, look_up: Callable[[str], str]) -> str:
    """The value of an expression without its braces. `look_up` gives that of a parameter."""
    try:
        if len(text) > LONGEST:
            raise InputError(f"it is longer than {LONGEST:,} characters")
        parser = _Parser(text, look_up)
        value = parser.expression(0, 0)
        parser.expect("")
        if not math.isfinite(value):
            raise InputError("its value is not finite")
    except (ArithmeticError, ValueError) as error:
        raise InputError(f"the expression {text!r:.80} cannot be worked out: {error}") from None
    return as_text(value)


def as_text(value: Value) -> str:
    """As a file would write it. A whole number has no point, so that it can be an id."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else repr(float(value) + 0.0).removesuffix(".0")


class _Parser:
    def __init__(self, text: str, look_up: Callable[[str], str]) -> None:
        self._text, self._look_up, self._position, self._token = text, look_up, 0, ""
        self._take()

    def expression(self, weakest: int, depth: int) -> float:
        """Up to the first operator that binds no more tightly than `weakest`."""
        if depth > _DEEPEST:
            raise InputError(f"it is nested more than {_DEEPEST} deep")
        value = self._operand(depth + 1)
        while self._token in _OPERATORS and _OPERATORS[self._token][0] > weakest:
            precedence, apply = _OPERATORS[self._take()]
            value = apply(value, self.expression(precedence, depth + 1))
        return value

    def expect(self, token: str) -> None:
        if (found := self._take()) != token:
            raise InputError(f"{_called(found)} stands where {_called(token)} is expected")

    def _operand(self, depth: int) -> float:
        token = self._take()
        if token in ("-", "+"):
            return (-1 if token == "-" else 1) * self.expression(_MINUS, depth)
        if token == "not":
            return not self.expression(_NOT, depth)
        if token == "(":
            value = self.expression(0, depth)
            self.expect(")")
            return value
        if token in _FUNCTIONS:
            return self._call(token, depth)
        text = self._look_up(token[1:]) if token.startswith("$") else token
        try:
            return _CONSTANTS[text] if text in _CONSTANTS else float(text)  # type: ignore[return-value]
        except ValueError:
            raise InputError(f"{_called(token)} is no number and no known function") from None

    def _call(self, name: str, depth: int) -> float:
        self.expect("(")
        arguments = [self.expression(0, depth)]
        while self._token == ",":
            self._take()
            arguments.append(self.expression(0, depth))
        self.expect(")")
        try:
            return float(_FUNCTIONS[name](*arguments))
        except TypeError:
            raise InputError(f"{name} does not take {len(arguments)} arguments") from None

    def _take(self) -> str:
        found = _TOKEN.match(self._text, self._position)
        if found is None:
            raise InputError(f"{self._text[self._position :].strip()[:1]!r} has no meaning")
        token, self._token, self._position = self._token, found[1], found.end()
        return token


def _called(token: str) -> str:
    return repr(token) if token else "the end"


def substituted(text: str, look_up: Callable[[str], str]) -> str:
    """The value of `$name` or of `${expression}`. Any other text stands for itself."""
    word = text.strip()
    if word.startswith("${") and word.endswith("}"):
        return evaluate(word[2:-1], look_up)
    return look_up(word[1:]) if word.startswith("$") else text
