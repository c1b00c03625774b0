"""random_packing.py SEED FOLDER: random structs must be read at DirectX's offsets.

Each 16-bit unit of the input holds its own index, so the low bits of any number read tell its
offset. A struct is read in a cbuffer, in a structured buffer, and after a trip through a local and
groupshared memory into another buffer."""
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import harness

SIZES = {"uint16_t": 2, "uint": 4, "uint64_t": 8}
CASES, ROW, UNITS = 6, 16, 8192


@dataclass
class Member:
    type: str
    size: int = 0  # of a lane; 0 for a struct
    lanes: int = 1
    count: int = 0  # 0 unless it is an array
    members: list["Member"] = field(default_factory=list)


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def make_struct(source: list[str], depth: int) -> Member:
    members = [make_member(source, depth) for _ in range(random.randint(1, 4))]
    text = " ".join(f"{m.type} m{i}{f'[{m.count}]' if m.count else ''};"
                    for i, m in enumerate(members))
    source.append(f"struct S{len(source)} {{ {text} }};")
    return Member(f"S{len(source) - 1}", members=members)


def make_member(source: list[str], depth: int) -> Member:
    lane, lanes = random.choice([*SIZES, "uint"]), random.randint(1, 4)
    member = (make_struct(source, depth - 1) if depth and random.random() < 0.4
              else Member(lane + (str(lanes) if lanes > 1 else ""), SIZES[lane], lanes))
    member.count = random.choice([0, 0, 0, 1, 2, 3])
    return member


def alignment(member: Member) -> int:
    return member.size or max(map(alignment, member.members))


def place(member: Member, path: str, end: int, on_rows: bool, found: dict[str, int]) -> int:
    """Adds the offset of each number's last lane, and gives the new end."""
    for index in indices(member):
        end = align(end, alignment(member))
        if on_rows and (index or member.members or end % ROW + member.size * member.lanes > ROW):
            end = align(end, ROW)
        for i, inner in enumerate(member.members):
            end = place(inner, f"{path}{index}.m{i}", end, on_rows, found)
        if member.size:
            end += member.size * member.lanes
            found[path + index + ["", ".y", ".z", ".w"][member.lanes - 1]] = end - member.size
        elif not on_rows:
            end = align(end, alignment(member))
    return end


def indices(member: Member) -> Iterator[str]:
    """Those of odd items are only known at run time."""
    for i in range(member.count or 1):
        yield f"[{'one' if i == 1 else i}]" if member.count else ""


random.seed(int(sys.argv[1]))
source = ["RWStructuredBuffer<uint> Out;"]
body: list[str] = []
expected: list[int] = []
launch: list[str] = []
for case in range(CASES):
    struct = make_struct(source, 2)
    source.append(f"cbuffer C{case} {{ {struct.type} c{case}; }};"
                  f" groupshared {struct.type} g{case};"
                  f" RWStructuredBuffer<{struct.type}> B{case};")
    body.append(f"{{ {struct.type} own = B{case}[one]; g{case} = own; B{case}[0] = g{case}; }}")
    launch += [f"C{case}=u16:0..{UNITS - 1}", f"B{case}=u16:0..{UNITS - 1}"]
    offsets: dict[str, int] = {}
    place(struct, f"c{case}", 0, True, offsets)
    stride = place(struct, "", 0, False, {})
    for item in "01":
        place(struct, f"B{case}[{item}]", stride, False, offsets)
    for path in random.sample(sorted(offsets), min(len(offsets), 24)):
        body.append(f"Out[{len(expected)}] = (uint16_t){path};")
        expected.append(offsets[path] // 2)

folder = harness.make_folder(sys.argv[2])
shader = folder / "shader.hlsl"
shader.write_text("\n".join(["// FLAG: --enable-16bit-types", *source,
                             "[numthreads(1, 1, 1)] void main() { uint one = Out[0];",
                             *body, "}\n"]))
launch += [f"Out=1*{len(expected)}", "--print=Out"]
for name, output in harness.launch_at_each_level(shader, folder, [launch], harness.drivers()[-1:]):
    for i, (value, right) in enumerate(zip(map(int, output.split()[2:]), expected, strict=True)):
        if value != right:
            sys.exit(f"Out[{i}] of {shader} is {value}, not {right}, at {name}")
