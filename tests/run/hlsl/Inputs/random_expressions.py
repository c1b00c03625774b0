"""random_expressions.py SEED COUNT FOLDER: random expressions must have the host's values.

Each shader has COUNT cases, one to a line, and there is one shader for each layout of matrices.
An operand is a constant, or lives in a local, static or groupshared variable, a structured buffer
or a cbuffer. Operands are set, and results are read, one number at a time."""
import random
import sys
from collections.abc import Callable
from pathlib import Path

import harness
import values
from values import FLOATS, LANES, Type, Undefined, Value

# A result is written as its type's code, and then its numbers.
PRELUDE = "RWStructuredBuffer<int> Out; StructuredBuffer<float> In; static int n;" + "".join(
    f"void number({lane} x) {{ Out[n++] = (int)({'x * 8' if lane in FLOATS else 'x'}); }}"
    f"int code({lane} x) {{ return {100 * rank}; }}" for rank, lane in enumerate(LANES)) + """
template <typename T> void put(T x) { Out[n++] = code(x); number(x); }
template <typename T, int C> void put(vector<T, C> x) {
  Out[n++] = code(x[0]) + C;
  for (int c = 0; c < C; c++) number(x[c]);
}
template <typename T, int R, int C> void put(matrix<T, R, C> x) {
  Out[n++] = code(x[0][0]) + 10 * R + C;
  for (int i = 0; i < R * C; i++) number(x[i / C][i % C]);
}
"""
NUMBERS = [quarter / 4 for quarter in range(-36, 37)]


class Shader:
    """What the cases share: the buffers, and the words that the host puts in them."""

    def __init__(self, row_major: bool) -> None:
        self.row_major = row_major
        self.members: dict[str, list[str]] = {"Data": [], "Constants": []}
        self.words: dict[str, list[str]] = {"Data": [], "Constants": []}
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def store(self, buffer: str, value: Value) -> str:
        own, name, words = value.type, self.name(), self.words[buffer]
        lines = [[value.at(r, c) for c in range(own.columns or 1)] for r in range(own.rows or 1)]
        if own.rows and not self.row_major:
            lines = [list(column) for column in zip(*lines)]
        for line in lines:
            if buffer == "Constants" and (len(lines) > 1 or len(words) % 4 + len(line) > 4):
                words += ["i32:0"] * (-len(words) % 4)
            words += [f"f32:{x}" if own.lane == "float" else f"i32:{values.convert(x, 'int')}"
                      for x in line]
        self.members[buffer].append(f"{own} {name};")
        return f"Data[0].{name}" if buffer == "Data" else name


class Case:
    def __init__(self, shader: Shader) -> None:
        self.shader = shader
        self.declarations = self.statements = ""
        self.expected: list[int] = []

    def fill(self, name: str, value: Value) -> None:
        for path, number in zip(value.type.paths, value.numbers):
            self.statements += f"{name}{path} = ({value.type.lane})In[{NUMBERS.index(number)}]; "

    def operand(self, own: Type, writable: bool = False) -> tuple[str, Value]:
        value = random_value(own)
        homes = ["", "", "static", "groupshared"] + ["constant"] * (not writable)
        if own.lane in ("bool", "int", "uint", "float"):
            homes += ["Data"] + ["Constants"] * (not writable)
        home = random.choice(homes)
        if home == "constant":
            return f"{own}({', '.join(map(str, value.numbers))})", value
        if home in self.shader.members:
            return self.shader.store(home, value), value
        name = self.variable(home, str(own))
        self.fill(name, value)
        return name, value

    def variable(self, home: str, own: str) -> str:
        name = self.shader.name()
        if home:
            self.declarations += f"{home} {own} {name}; "
        else:
            self.statements += f"{own} {name}; "
        return name

    def index(self, number: int) -> str:
        return random.choice([str(number), f"(int)In[{NUMBERS.index(number)}]"])

    def check(self, expression: str, value: Value) -> None:
        own = value.type
        self.statements += f"put({expression}); "
        self.expected.append(100 * LANES.index(own.lane) + 10 * own.rows + own.columns)
        self.expected += [int(values.convert(x * 8 if own.lane in FLOATS else x, "int"))
                          for x in value.numbers]


def random_value(own: Type) -> Value:
    choices: list[float] = [0, 1] if own.lane == "bool" else [*range(-9 * (own.lane[0] != "u"), 10)]
    if own.lane in FLOATS:
        choices = [0.0, 0.5, -0.5, 1.0, 1.5, 2.0, -2.0, -2.5, 3.0, 4.0, 7.5]
    return Value(own, [random.choice(choices) for _ in own.places])


def random_lane() -> str:
    return random.choice([*LANES, *["bool", "int", "uint", "float"] * 3])


def random_type(kinds: str = "svvmm") -> Type:
    kind = random.choice(kinds)
    return Type(random_lane(), random.randint(1, 4) * (kind == "m"),
                random.randint(1, 4) * (kind != "s"))


def related_type(own: Type) -> Type:
    return random.choice([own, own.of(random_lane()), own.of(random_lane()), Type(random_lane()),
                          random_type("m" if own.rows else "v")])


def expression(case: Case, own: Type, depth: int) -> tuple[str, Value]:
    if not depth:
        return case.operand(own)
    text, value = expression(case, own, depth - 1)
    form = random.choice("bbbbuc")
    if form == "u":
        token = random.choice("+-~!")
        return f"({token}{text})", values.unary(token, value)
    other, second = expression(case, related_type(own), random.randrange(depth))
    if form == "c":
        last, third = case.operand(related_type(own))
        return f"({text} ? {other} : {last})", values.choose(value, second, third)
    token = random.choice([*values.ARITHMETIC, *values.ARITHMETIC, *values.BITWISE, *values.SHIFTS,
                           *values.COMPARISONS])
    return f"({text} {token} {other})", values.binary(token, value, second)


def try_operators(case: Case) -> None:
    case.check(*expression(case, random_type(), random.choice([1, 1, 2])))


def random_part(case: Case, name: str, own: Type, distinct: bool) -> tuple[str, Type, list[int]]:
    """A chain of subscripts and swizzles, its type, and which numbers of the whole it has."""
    lanes = list(range(len(own.places)))
    for _ in range(random.randint(0, 3)):
        pick = random.sample if distinct else random.choices
        count = random.randint(1, min(4, len(lanes)) if distinct else 4)
        chosen = pick(range(len(lanes)), k=count)
        if own.rows and random.random() < 0.3:
            prefix, first = random.choice([("_m", 0), ("_", 1)])
            name += "." + "".join(f"{prefix}{i // own.columns + first}{i % own.columns + first}"
                                  for i in chosen)
            return name, Type(own.lane, 0, count * (count > 1)), [lanes[i] for i in chosen]
        if own.rows:
            row = random.randrange(own.rows)
            name += f"[{case.index(row)}]"
            chosen = list(range(row * own.columns, (row + 1) * own.columns))
            own = Type(own.lane, 0, own.columns)
        elif own.columns and random.random() < 0.3:
            name, own, chosen = f"{name}[{case.index(chosen[0])}]", Type(own.lane), chosen[:1]
        else:
            letters = random.choice(["xyzw", "rgba"])
            name += "." + "".join(letters[i] for i in chosen)
            own = Type(own.lane, 0, count * (count > 1))
        lanes = [lanes[i] for i in chosen]
    return name, own, lanes


def try_reading_parts(case: Case) -> None:
    name, value = expression(case, random_type(), random.choice([0, 0, 1]))
    part, own, lanes = random_part(case, name, value.type, False)
    case.check(part, Value(own, [value.numbers[i] for i in lanes]))


def try_assignments(case: Case) -> None:
    name, whole = case.operand(random_type(), writable=True)
    part, own, lanes = random_part(case, name, whole.type, True)
    before = Value(own, [whole.numbers[i] for i in lanes])
    token = random.choice(["", "", "", "step", "out", *values.ARITHMETIC, *values.BITWISE,
                           *values.SHIFTS])
    if token == "step" and own.lane != "bool":
        sign, is_prefix = random.choice("+-"), random.random() < 0.5
        after = values.binary(sign, before, Value(Type(own.lane), [1]))
        text, value = (sign * 2 + part, after) if is_prefix else (part + sign * 2, before)
        case.check(text, value)
    elif token == "out" and (not whole.type.rows or not own.columns or "." not in part[len(name):]):
        function, (other, value) = case.shader.name(), case.operand(own)
        case.declarations += f"void {function}(inout {own} a, {own} b) {{ a += b; }} "
        case.statements += f"{function}({part}, {other}); "
        after = values.cast(values.binary("+", before, value), own)
    elif token not in ("step", "out"):
        other, value = case.operand(related_type(own))
        if own.columns and value.type.columns and bool(value.type.rows) != bool(own.rows):
            raise Undefined
        # Clang refuses to assign a vector of one lane to a matrix's row.
        if whole.type.rows and value.type == Type(value.type.lane, 0, 1):
            raise Undefined
        values.cast(value, own.of(value.type.lane))
        after = values.cast(values.binary(token, before, value) if token else value, own)
        case.check(f"{part} {token}= {other}", after)
    else:
        raise Undefined
    for lane, number in zip(lanes, after.numbers):
        whole.numbers[lane] = number
    case.check(name, whole)


def try_casts(case: Case) -> None:
    name, value = expression(case, random_type(), random.choice([0, 0, 1]))
    to = random.choice([random_type(), related_type(value.type)])
    result = values.cast(value, to)
    if value.type.rows and len(value.numbers) < len(to.places):
        raise Undefined
    # Clang refuses to spread a matrix of one lane, and a vector of one without a cast.
    is_implicit = not to.columns or not value.type.columns or (
        bool(to.rows) == bool(value.type.rows) and len(value.numbers) >= len(to.places))
    if is_implicit and random.random() < 0.5:
        variable = case.shader.name()
        case.statements += f"{random.choice(['', 'static '])}{to} {variable} = {name}; "
        case.check(variable, result)
    else:
        case.check(f"({to}){name}", result)


def random_struct(case: Case, is_base: bool = False) -> tuple[str, list[tuple[str, Type]]]:
    """Its name, and the path and type of each scalar, vector and matrix in it."""
    name, base, body, leaves = case.shader.name(), "", "", []
    if random.random() < 0.25:
        base, leaves = random_struct(case, True)
    elif is_base:
        # Clang refuses to initialise a base that starts with anything but a scalar.
        leaves = [(f".{name}_first", Type("int"))]
        body = f"int {name}_first; "
    for _ in range(random.randint(1, 2)):
        member, own, count = case.shader.name(), random_type(), random.choice([0, 0, 0, 2])
        text, inner = random_struct(case) if random.random() < 0.15 else (str(own), [("", own)])
        body += f"{text} {member}{f'[{count}]' if count else ''}; "
        leaves += [(f".{member}{f'[{i}]' if count else ''}{path}", leaf)
                   for i in range(count or 1) for path, leaf in inner]
    case.declarations += f"struct {name} {f': {base}' if base else ''} {{ {body}}}; "
    return name, leaves


def struct_operand(case: Case) -> tuple[str, list[float]]:
    own, leaves = random_struct(case)
    name, numbers = case.variable(random.choice(["", "static", "groupshared"]), own), []
    for path, leaf in leaves:
        value = random_value(leaf)
        case.fill(name + path, value)
        numbers += value.numbers
    return name, numbers


def random_items(case: Case, count: int) -> tuple[list[str], list[float]]:
    items, numbers = [], []
    while len(numbers) < count:
        if count - len(numbers) > 8 and random.random() < 0.3:
            item, more = struct_operand(case)
        else:
            own = random_type()
            item, value = case.operand(own if len(own.places) <= count - len(numbers)
                                       else Type(own.lane))
            more = value.numbers
        items.append(item)
        numbers += more
    if len(numbers) > count:
        raise Undefined
    return items, numbers


def try_initialisers(case: Case) -> None:
    """Lists, constructors, and casts to and from structs."""
    own = random_type("vmm")
    is_struct = random.random() < 0.5
    text, leaves = random_struct(case) if is_struct else (str(own), [("", own)])
    count, form = sum(len(leaf.places) for _, leaf in leaves), random.choice("lllcsz")
    if count > 40:
        raise Undefined
    if form == "s":
        source, numbers = struct_operand(case)
        initialiser = f"({text}){source}"
    elif form == "z":
        source, value = case.operand(random_type("sssvm" if is_struct else "s"))
        initialiser = f"({text}){source}"
        numbers = value.numbers * (count if len(value.numbers) == 1 and not value.type.rows else 1)
    else:
        items, numbers = random_items(case, count)
        # Clang takes a constructor with one argument for a cast.
        is_list = is_struct or form == "l" or len(items) == 1
        initialiser = ("{%s}" if is_list else f"{text}(%s)") % ", ".join(items)
    if not count <= len(numbers) <= 60:
        raise Undefined
    name = case.shader.name()
    case.statements += f"{random.choice(['', '', 'static '])}{text} {name} = {initialiser}; "
    if random.random() < 0.4:
        name, original = case.variable(random.choice(["", "groupshared"]), text), name
        case.statements += f"{name} = {original}; "
    for path, leaf in leaves:
        case.check(name + path, Value(leaf, [values.convert(numbers.pop(0), leaf.lane)
                                             for _ in leaf.places]))


def make_case(shader: Shader, kind: Callable[[Case], None]) -> Case:
    while True:
        case = Case(shader)
        lengths = [(each, len(each)) for each in (*shader.members.values(), *shader.words.values())]
        try:
            kind(case)
            return case
        except Undefined:
            for each, length in lengths:
                del each[length:]


KINDS = [try_operators, try_operators, try_reading_parts, try_assignments, try_assignments,
         try_casts, try_initialisers]


def find_faults(shader: Shader, cases: list[Case], folder: Path) -> list[str]:
    flags = ["--enable-16bit-types"] + ["-fmatrix-memory-layout=row-major"] * shader.row_major
    source = folder / "shader.hlsl"
    source.write_text("\n".join([
        *(f"{case.declarations}void case{i}();" for i, case in enumerate(cases)), PRELUDE,
        f"struct Item {{ {' '.join(shader.members['Data'])} int last; }};",
        "RWStructuredBuffer<Item> Data;",
        f"cbuffer Constants {{ {' '.join(shader.members['Constants'])} int last; }};",
        *(f"void case{i}() {{ {case.statements}}}" for i, case in enumerate(cases)),
        "[numthreads(1, 1, 1)] void main() { Data[0].last = last + In[0];",
        *(f"  n = {256 * i}; case{i}();" for i in range(len(cases))), "}",
        *(f"// FLAG: {flag}" for flag in flags), ""]))
    launch = [f"Out=0*{256 * len(cases)}", "In=f32:" + ",".join(map(str, NUMBERS)), "--print=Out",
              *(f"{name}={','.join([*words, 'i32:0*8'])}" for name, words in shader.words.items())]
    faults = []
    for name, output in harness.launch_at_each_level(source, folder, [launch],
                                                     harness.drivers()[-1:]):
        words = list(map(int, output.split()[2:]))
        for i, case in enumerate(cases):
            got = words[256 * i:][:len(case.expected)]
            if got != case.expected:
                faults.append(f"case{i} of {source}, at {name}:\n"
                              f"  gives {got}\n  not   {case.expected}")
    return faults


def main(seed: int, count: int, folder: str) -> None:
    random.seed(seed)
    for layout in ("column-major", "row-major"):
        shader = Shader(layout == "row-major")
        cases = [make_case(shader, KINDS[i % len(KINDS)]) for i in range(count)]
        if faults := find_faults(shader, cases, harness.make_folder(f"{folder}/{layout}")):
            sys.exit("\n".join(faults))
    print(f"{2 * count} cases agree")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
