"""random_layouts.py FOLDER SEED COUNT: moves random nested types between storage classes.

A value tours every ordered pair of the writable kinds of memory, whole or member by member, and is
changed on the way. An argument (push constants or a uniform block, by its size) and an initialised
constant each go to one of those kinds in turn. Results are written member by member into zeroes, so
that padding does not count and every other byte does.
"""
import random
import sys
from dataclasses import dataclass

import harness

SIZES = {"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8, "float": 4, "double": 8, "bool": 1}
MOST_BYTES = 48  # lavapipe takes seconds to compile the moves of more.
PLACES = ["scratch", "own", "shared", "lasting{case}"]
TOUR = [0, 0, 1, 1, 2, 2, 3, 3, 0, 2, 0, 3, 1, 3, 2, 1, 0]
BUFFER_SIZE = 1 << 14


@dataclass
class Type:
    name: str
    leaves: list[tuple[str, str]]  # The path to each, and its scalar type.
    initializer: str
    size: int  # Without padding.


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.definitions: list[str] = []

    def define(self, before: str, after: str = "") -> str:
        name = f"T{len(self.definitions)}"
        self.definitions.append(f"typedef {before} {name}{after};\n")
        return name

    def number(self, in_union: bool) -> Type:
        scalar = self.random.choice([name for name in SIZES if name != "bool" or not in_union])
        lanes = 1 if scalar == "bool" else self.random.choice([1, 1, 1, 1, 2, 3, 3, 4, 8])
        values = ", ".join(str(self.random.randrange(200)) for _ in range(lanes))
        if lanes == 1:
            return Type(scalar, [("", scalar)], values, SIZES[scalar])
        # Storing a whole three-vector may write a fourth lane.
        paths = [".x", ".y", ".z"] if lanes == 3 else [""]
        return Type(self.define(scalar, f" __attribute__((ext_vector_type({lanes})))"),
                    [(path, scalar) for path in paths], f"{{{values}}}", lanes * SIZES[scalar])

    def record(self, depth: int, in_union: bool) -> Type:
        kind = self.random.choice(["struct"] * 4 + ["struct __attribute__((packed))", "union"])
        members = [self.any(depth - 1, in_union or kind == "union")
                   for _ in range(self.random.randint(1, 4))]
        fields = " ".join(f"{member.name} m{i};" for i, member in enumerate(members))
        leaves = [(f".m{i}{path}", scalar)
                  for i, member in enumerate(members) for path, scalar in member.leaves]
        values = "0" if kind == "union" else ", ".join(member.initializer for member in members)
        return Type(self.define(f"{kind} {{ {fields} }}"), leaves, f"{{{values}}}",
                    sum(member.size for member in members))

    def any(self, depth: int, in_union: bool) -> Type:
        choice = self.random.random() if depth else 0
        if choice < 0.5:
            return self.number(in_union)
        if choice < 0.75:
            return self.record(depth, in_union)
        element, count = self.any(depth - 1, in_union), self.random.randint(1, 3)
        # `zero` is an argument, so the compiler sees these indices as unknown, bounded or fixed.
        index = self.random.choice(["{} + zero", f"({{}} + zero) % {count}", "{}"])
        leaves = [(f"[{index.format(i)}]{path}", scalar)
                  for i in range(count) for path, scalar in element.leaves]
        return Type(self.define(element.name, f"[{count}]"), leaves,
                    f"{{{', '.join([element.initializer] * count)}}}", count * element.size)

    def move(self, moved: Type, target: str, source: str) -> str:
        if self.random.random() < 0.75:
            code = f"{target} = {source};"
        else:
            code = by_members(moved, target, source)
        path, scalar = self.random.choice(moved.leaves)
        if scalar.startswith("u"):
            code += f" {target}{path} += ({scalar}){self.random.randint(1, 99)};"
        return f"    {code}\n"

    def kernel(self, case: int) -> tuple[str, str, bool]:
        """Returns the kernel, its type's name, and whether it takes one as an argument."""
        moved = self.record(3, False)
        while not 2 <= len(moved.leaves) <= 10 or moved.size > MOST_BYTES:
            moved = self.record(3, False)
        bools = [path for path, scalar in moved.leaves if scalar == "bool"]
        places = [place.format(case=case) for place in PLACES]
        code = f"""
constant {moved.name} table{case}[2] = {{{moved.initializer}, {moved.initializer}}};
global {moved.name} lasting{case}[2];
kernel void case{case}(global {moved.name} *scratch, global {moved.name} *out, uint zero,
                  {"uint" if bools else moved.name} argument) {{
    {moved.name} own[2];
    LOCAL {moved.name} shared[2];
    {" ".join(f"scratch[0]{path} = {i % 2};" for i, path in enumerate(bools))}
"""
        source = "scratch[0 + zero]"
        for step, place in enumerate(TOUR[1:], 1):
            target = f"{places[place]}[{step % 2} + zero]"
            code += self.move(moved, target, source)
            source = target
        code += f"    {by_members(moved, 'out[0]', source)}\n"
        for slot, source in enumerate([f"table{case}[zero]", "argument"][:1 if bools else 2], 1):
            target = f"{places[(case + slot) % len(places)]}[zero]"
            code += self.move(moved, target, source)
            code += f"    {by_members(moved, f'out[{slot}]', target)}\n"
        return code + "}\n", moved.name, not bools


def by_members(moved: Type, target: str, source: str) -> str:
    return " ".join(f"{target}{path} = {source}{path};" for path, _ in moved.leaves)


def main() -> None:
    folder, generator = harness.make_folder(sys.argv[1]), Generator(int(sys.argv[2]))
    (folder / "input").write_bytes(generator.random.randbytes(BUFFER_SIZE))
    (folder / "zeroes").write_bytes(bytes(BUFFER_SIZE))
    kernels, host, launches = "", "", []
    for case in range(int(sys.argv[3])):
        code, name, has_argument = generator.kernel(case)
        argument = name if has_argument else "uint"
        kernels += code
        host += f"""{{
    void *input = read_file("input"), *out = read_file("zeroes");
    write_file("{case}.argument", input + 1024, sizeof({argument}));
    case{case}(input, out, 0, *({argument} *)(read_file("input") + 1024));
    write_file("{case}.host", out, {BUFFER_SIZE});
}}
"""
        launches.append([f"--entry=case{case}", "@input", "@zeroes", "0", f"@{case}.argument",
                         f"--save=1:{case}.device"])
    harness.compare_with_host(folder, "".join(generator.definitions) + kernels, host, launches)


main()
