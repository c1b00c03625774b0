"""The built-in functions that have one right answer, against Python's integers and fractions.

    check_exact.py GROUP source FILE.cl          writes the kernels
    check_exact.py GROUP check LAUNCH...         runs them on edge and seeded random operands

A kernel loads the vectors a, b and c, and stores several expressions of them.
"""
import math
import operator
import random
import struct
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

FORMATS = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I",
           "long": "q", "ulong": "Q", "half": "e", "float": "f", "double": "d"}
FLOATS = {"half": (11, 15), "float": (24, 127), "double": (53, 1023)}  # digits, top exponent
INTEGERS = [name for name in FORMATS if name not in FLOATS]
ROUNDINGS = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}
COUNT = 384


def bits(t):
    return 8 * struct.calcsize(FORMATS[t])


def integer(width, prefix=""):
    return prefix + {8: "char", 16: "short", 32: "int", 64: "long"}[width]


def limits(t):
    return (0, 2**bits(t) - 1) if t[0] == "u" else (-2**(bits(t) - 1), 2**(bits(t) - 1) - 1)


def wrap(t, x):
    return (x - limits(t)[0]) % 2**bits(t) + limits(t)[0]


def saturate(t, x):
    return min(max(x, limits(t)[0]), limits(t)[1])


def to_float(t, x, rounding=round):
    if x == 0 or not math.isfinite(x):
        return float(x)
    digits, top = FLOATS[t]
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    ulp = Fraction(2)**(max(exponent, 2 - top) - digits)
    result = abs(rounding(Fraction(x) / ulp) * ulp)
    largest = (2**digits - 1) * 2**(top + 1 - digits)
    if result > largest:
        result = math.inf if rounding(math.copysign(0.75, x)) else largest
    return math.copysign(result, x)


def operand(t, source):
    """Mostly near a power of two or a tie, where mistakes are. Never denormal, but for halves."""
    power = source.randrange(66)
    x = source.choice([1, -1]) * (source.choice([2**power, source.getrandbits(power + 1)])
                                  + (source.randrange(3) << max(power - source.choice(
                                      [11, 24, 53]), 0)) + source.randrange(-1, 2))
    if t in INTEGERS:
        return wrap(t, source.choice([x, x, x >> 40, *limits(t)]))
    if source.random() < 0.1:
        return source.choice([0.0, -0.0, 0.5, -1.5, math.inf, -math.inf, math.nan])
    return to_float(t, math.ldexp(x, source.choice([0, -1, -power - source.randrange(-17, 30)])))


def integer_rows(t, lanes):
    n, unsigned = bits(t), integer(bits(t), "u")
    yield from [
        ("abs(a)", unsigned, lambda a, b, c: abs(a)),
        ("abs_diff(a, b)", unsigned, lambda a, b, c: abs(a - b)),
        ("add_sat(a, b)", t, lambda a, b, c: saturate(t, a + b)),
        ("sub_sat(a, b)", t, lambda a, b, c: saturate(t, a - b)),
        ("hadd(a, b)", t, lambda a, b, c: (a + b) >> 1),
        ("rhadd(a, b)", t, lambda a, b, c: (a + b + 1) >> 1),
        ("clamp(a, min(b, c), max(b, c))", t, lambda a, b, c: sorted([a, b, c])[1]),
        (f"max(a, ({t})3)", t, lambda a, b, c: max(a, 3)),
        ("clz(a)", t, lambda a, b, c: n - (a % 2**n).bit_length()),
        ("ctz(a)", t, lambda a, b, c: (a & -a).bit_length() - 1 if a else n),
        ("popcount(a)", t, lambda a, b, c: bin(a % 2**n).count("1")),
        ("mul_hi(a, b)", t, lambda a, b, c: a * b >> n),
        ("mad_hi(a, b, c)", t, lambda a, b, c: wrap(t, (a * b >> n) + c)),
        ("mad_sat(a, b, c)", t, lambda a, b, c: saturate(t, a * b + c)),
        ("rotate(a, b)", t, lambda a, b, c: wrap(t, a % 2**n * (2**n + 1) >> (n - b % n))),
        ("bitselect(a, b, c)", t, lambda a, b, c: a & ~c | b & c),
        ("select(a, b, c)", t, lambda a, b, c: b if (c >> (n - 1) if lanes else c) else a),
    ]
    if n < 64:
        yield (f"upsample(a, as_{unsigned}{lanes}(b))", integer(2 * n, t[0].strip("csi")),
               lambda a, b, c: a << n | b % 2**n)
    if n == 32:
        yield "mad24(a >> 8, b >> 8, c)", t, lambda a, b, c: wrap(t, (a >> 8) * (b >> 8) + c)


def relational_rows(t, lanes):
    result, true = (integer(bits(t)), -1) if lanes else ("int", 1)
    tests = {
        "isequal(a, b)": operator.eq, "isnotequal(a, b)": operator.ne,
        "isgreater(a, b)": operator.gt, "isgreaterequal(a, b)": operator.ge,
        "isless(a, b)": operator.lt, "islessequal(a, b)": operator.le,
        "islessgreater(a, b)": lambda a, b: a < b or a > b,
        "isordered(a, b)": lambda a, b: a == a and b == b,
        "isunordered(a, b)": lambda a, b: a != a or b != b,
        "isnan(a)": lambda a, b: a != a, "isinf(a)": lambda a, b: math.isinf(a),
        "isfinite(a)": lambda a, b: math.isfinite(a),
        "isnormal(a)": lambda a, b: 2.0**(1 - FLOATS[t][1]) <= abs(a) < math.inf,
        "signbit(a)": lambda a, b: math.copysign(1, a) < 0,
    }
    for call, test in tests.items():
        yield call, result, lambda a, b, c, test=test: true * test(a, b)


def converted(to, x, saturates, rounding):
    """None where OpenCL leaves the result to the implementation."""
    if to in FLOATS:
        return to_float(to, x, rounding or round)
    if isinstance(x, int):
        return saturate(to, x) if saturates else wrap(to, x)
    whole = (rounding or math.trunc)(x) if math.isfinite(x) else x
    if saturates:
        return saturate(to, whole) if x == x else 0
    return whole if x == x and saturate(to, whole) == whole else None


def conversion_rows(t, lanes):
    for to in FORMATS:
        for sat in ["", "_sat"] if to in INTEGERS else [""]:
            for suffix in ["", *ROUNDINGS] if t in FLOATS or to in FLOATS else [""]:
                yield (f"convert_{to}{lanes}{sat}{suffix}(a)", to,
                       lambda a, b, c, to=to, sat=sat, suffix=suffix:
                       converted(to, a, sat, ROUNDINGS.get(suffix)))


def half_storage_rows(t, lanes):
    for form in ["", "a"] if lanes else [""]:
        for suffix in ["", *ROUNDINGS]:
            yield (f"(vstore{form}_half{lanes}{suffix}(a, 1, halves), "
                   f"vload{form}_half{lanes}(1, halves))", "float",
                   lambda a, b, c, suffix=suffix: to_float("half", a, ROUNDINGS.get(suffix, round)))


def cycle(types, rows, widths):
    return [(t, widths[index % len(widths)], rows) for index, t in enumerate(types)]


GROUPS = {
    "integer": cycle(INTEGERS, integer_rows, [""]) + cycle(INTEGERS, integer_rows, [16, 3, 8, 2]),
    "float": cycle([*FLOATS] * 2, relational_rows, ["", 3])
    + cycle(["float", "double"] * 3, half_storage_rows, ["", 3, 8]),
    "convert": cycle(FORMATS, conversion_rows, ["", "", 2]),
}

PRELUDE = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define vload(index, pointer) (pointer)[index]
#define vstore(value, index, pointer) ((pointer)[index] = (value))
"""


def kernel_source(name, t, lanes, rows):
    lines = [f"kernel void {name}(global {t} *in, global ulong *out) {{",
             "size_t i = get_global_id(0);", "ulong room[4];",
             "private half *halves = (private half *)room;"]
    lines += [f"{t}{lanes} {v} = vload{lanes}(i, in + {index * COUNT});"
              for index, v in enumerate("abc")]
    lines += [f"vstore{lanes}({call}, i, (global {result} *)(out + {index * COUNT}));"
              for index, (call, result, _) in enumerate(rows)]
    return "\n".join(lines) + "\n}\n"


def mismatches(t, lanes, rows, operands, output):
    for index, (call, result, reference) in enumerate(rows):
        values = struct.unpack_from(f"{COUNT}{FORMATS[result]}", output, 8 * COUNT * index)
        for i, got in enumerate(values):
            abc = operands[i::COUNT]
            wanted = reference(*abc)
            if wanted is not None and repr(got) != repr(wanted):
                yield f"{t}{lanes} {call} of {abc} gave {got}, not {wanted}"
                break


def check(kernels, command, folder):
    source = random.Random(1)
    operands = {}
    for name, t, lanes, rows in kernels:
        operands[name] = [operand(t, source) for _ in range(3 * COUNT)]
        (folder / name).write_bytes(struct.pack(f"{3 * COUNT}{FORMATS[t]}", *operands[name]))
        command += [f"--entry={name}", "--size=8", f"--groups={COUNT // 8 // (lanes or 1)}",
                    f"@{folder / name}", f"i64:0*{COUNT * len(rows)}",
                    f"--save=1:{folder / name}", "--then"]
    subprocess.run(command[:-1], check=True)
    return "\n".join(line for name, t, lanes, rows in kernels for line in
                     mismatches(t, lanes, rows, operands[name], (folder / name).read_bytes()))


def main(group, action, *rest):
    kernels = [(f"k{index}", t, lanes, list(rows(t, lanes)))
               for index, (t, lanes, rows) in enumerate(GROUPS[group])]
    if action == "source":
        Path(rest[0]).write_text(PRELUDE + "".join(kernel_source(*kernel) for kernel in kernels))
        return None
    with tempfile.TemporaryDirectory() as folder:
        return check(kernels, list(rest), Path(folder)) or None


sys.exit(main(*sys.argv[1:]))
