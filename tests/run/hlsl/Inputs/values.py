"""HLSL's values and their arithmetic, computed on the host."""
import math
import operator
from dataclasses import dataclass

# In the order of their rank.
LANES = ["bool", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "half", "float",
         "double"]
FLOATS = LANES[-3:]
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
               "==": operator.eq, "!=": operator.ne}
BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
              "%": math.fmod}
SHIFTS = {"<<": operator.lshift, ">>": operator.rshift}


class Undefined(Exception):
    """HLSL does not have this expression, or does not fix its value."""


@dataclass(frozen=True)
class Type:
    lane: str
    rows: int = 0  # 0 unless it is a matrix
    columns: int = 0  # 0 for a scalar

    def __str__(self) -> str:
        return self.lane + (f"{self.rows}x" if self.rows else "") + str(self.columns or "")

    def of(self, lane: str) -> "Type":
        return Type(lane, self.rows, self.columns)

    @property
    def places(self) -> list[tuple[int, int]]:
        return [(r, c) for r in range(self.rows or 1) for c in range(self.columns or 1)]

    @property
    def paths(self) -> list[str]:
        return [(f"[{r}]" if self.rows else "") + (f"[{c}]" if self.columns else "")
                for r, c in self.places]


@dataclass
class Value:
    type: Type
    numbers: list[float]  # row by row

    def at(self, row: int, column: int) -> float:
        return self.numbers[row * self.type.columns + column if len(self.numbers) > 1 else 0]


def width(lane: str) -> int:
    return 16 if "16" in lane else 64 if "64" in lane else 32


def convert(number: float, lane: str) -> float:
    if lane == "bool":
        return int(number != 0)
    if lane in FLOATS:
        # Only numbers that every float holds exactly are used.
        if abs(number) > 255 or number * 8 % 1:
            raise Undefined
        return float(number)
    if isinstance(number, float) and number < 0 and lane[0] == "u":
        raise Undefined
    low = 0 if lane[0] == "u" else -(1 << width(lane) - 1)
    return (int(number) - low) % (1 << width(lane)) + low


def cast(value: Value, to: Type) -> Value:
    """A splat, a truncation, or a change between a vector and a matrix."""
    own = value.type
    if len(value.numbers) == 1 or bool(own.rows) == bool(to.rows) or not to.columns:
        if len(value.numbers) > 1 and (to.rows > own.rows or to.columns > own.columns):
            raise Undefined
        return Value(to, [convert(value.at(*place), to.lane) for place in to.places])
    if len(value.numbers) != len(to.places):
        raise Undefined
    return Value(to, [convert(number, to.lane) for number in value.numbers])


def common_shape(lane: str, *types: Type) -> Type:
    shaped = [each for each in types if each.columns]
    if len({bool(each.rows) for each in shaped}) > 1:
        raise Undefined
    larger = [each for each in shaped if len(each.places) > 1] or shaped or [Type(lane)]
    smallest = min(larger, key=lambda each: len(each.places))
    if any(each.rows < smallest.rows or each.columns < smallest.columns for each in larger):
        raise Undefined
    return smallest.of(lane)


def promote(lane: str) -> str:
    return "int" if lane == "bool" else lane


def compute(token: str, left: float, right: float, lane: str) -> float:
    if token in SHIFTS:
        return SHIFTS[token](int(left), int(right) % width(lane))
    if token in ("/", "%") and not right:
        raise Undefined
    if token in ("/", "%") and lane not in FLOATS:
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if token == "/" else left - quotient * right
    # Vulkan may divide by multiplying with the reciprocal.
    if token in ("/", "%") and math.log2(abs(right)) % 1:
        raise Undefined
    return {**ARITHMETIC, **BITWISE, **COMPARISONS}[token](left, right)


def binary(token: str, left: Value, right: Value) -> Value:
    lane = max(left.type.lane, right.type.lane, key=LANES.index)
    if lane in FLOATS and token in (*BITWISE, *SHIFTS):
        raise Undefined
    if lane == "double" and token == "%":
        raise Undefined
    if token in (*ARITHMETIC, *SHIFTS):
        lane = promote(left.type.lane if token in SHIFTS else lane)
    shape = common_shape(lane, left.type, right.type)
    result = shape.of("bool" if token in COMPARISONS else lane)
    pairs = zip(cast(left, shape).numbers, cast(right, shape).numbers)
    return Value(result, [convert(compute(token, a, b, lane), result.lane) for a, b in pairs])


def unary(token: str, value: Value) -> Value:
    if token == "~" and value.type.lane in FLOATS:
        raise Undefined
    function = {"+": operator.pos, "-": operator.neg, "~": operator.inv, "!": operator.not_}[token]
    result = value.type.of("bool" if token == "!" else promote(value.type.lane))
    return Value(result, [convert(function(number), result.lane) for number in value.numbers])


def choose(condition: Value, yes: Value, no: Value) -> Value:
    lane = max(yes.type.lane, no.type.lane, key=LANES.index)
    shape = common_shape(lane, condition.type, yes.type, no.type)
    triples = zip(cast(condition, shape.of("bool")).numbers, cast(yes, shape).numbers,
                  cast(no, shape).numbers)
    return Value(shape, [a if chosen else b for chosen, a, b in triples])
