"""random_c.py SEED: a random kernel that is both OpenCL C and C, for opencl-run to compare. It
mixes integer types, structs, unions, arrays, vectors, pointers, calls, loops, switches and gotos,
with no undefined behaviour."""
import random
import sys

PRELUDE = """
#ifdef __OPENCL_C_VERSION__
#define GLOBAL global
#define CONSTANT constant
#else
#define GLOBAL
#define CONSTANT const
#endif
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long u64;
typedef u32 u32x4 __attribute__((ext_vector_type(4)));
typedef u8 u8x16 __attribute__((ext_vector_type(16)));
union lanes { u32x4 words; u8x16 bytes; };
struct __attribute__((packed)) packed { u8 tag; u64 wide; short half_word; };
struct inner { signed char small[3]; u32 word; _Bool flag; };
struct state {
    u64 wide[4]; int word[5]; u16 narrow[3]; struct inner inner[2]; struct packed packed;
    union { u64 whole; u8 bytes[8]; u16 parts[4]; } mixed; u32x4 vector;
};
CONSTANT struct packed table[3] = {{1, 2, -3}, {200, 1UL << 63, 5}, {7, 99, -32768}};
"""

EPILOGUE = """
void test_item(GLOBAL u64 *data, u64 id) {
    GLOBAL u64 *row = data + 4096 * id;
    struct state state = {0}, *s = &state;
    for (int i = 0; i < 4; i++)
        s->wide[i] = row[i], s->word[i] = row[4 + i], s->vector[i] = row[8 + i];
    for (int i = 0; i < 3; i++) row[16 + i] = %s(s, row, s->inner[i & 1]).word;
    %s
}
#ifdef __OPENCL_C_VERSION__
kernel void test(global u64 *data) { test_item(data, get_global_id(0)); }
#endif
"""

PLACES = ["s->wide[{} % 4]", "s->word[{} % 5]", "s->narrow[{} % 3]", "s->inner[{} % 2].word",
          "s->inner[1].small[{} % 3]", "s->inner[{} % 2].flag", "s->packed.wide",
          "s->packed.half_word", "s->mixed.whole", "s->mixed.bytes[{} % 8]",
          "s->mixed.parts[{} % 4]", "s->vector[{} % 4]", "row[32 + {} % 16]"]
LOCALS = ["a", "b", "c", "*p", "own.word", "own.small[1]"]
rng = random.Random(int(sys.argv[1]))


def place(depth: int) -> str:
    return rng.choice(LOCALS if rng.random() < 0.5 else PLACES).format(expression(depth - 1))


def expression(depth: int) -> str:
    """Of type u64, with no side effect."""
    if depth <= 0:
        constant = rng.getrandbits(rng.choice([3, 8, 33, 64]))
        return rng.choice([f"(u64){rng.choice(LOCALS)}", f"{constant}UL"])
    x, y = expression(depth - 1), expression(depth - 2)
    narrow = rng.choice(["signed char", "u8", "short", "u16", "int", "u32", "long"])
    return "(u64)(" + rng.choice([
        lambda: place(depth), lambda: place(depth),
        lambda: f"{x} {rng.choice('+-*&|^')} {y}", lambda: f"(u32){x} {rng.choice('+-*')} (u32){y}",
        lambda: f"({narrow}){x} {rng.choice(['<', '>=', '==', '&&', '||'])} ({narrow}){y}",
        lambda: f"({narrow}){x} {rng.choice('/%')} ({narrow})({y} % 100 + 2)",
        lambda: f"({narrow}){x} >> {y} % 8", lambda: f"{x} << {y} % 64",
        lambda: f"{x} & 1 ? {y} : {expression(depth - 1)}", lambda: f"table[{x} % 3].half_word",
        lambda: f"(long)((float)(short){x} * 0.5f + (double)(int){y})",
        lambda: f"__builtin_popcountl({x}) + __builtin_clzl({y} | 1)",
        lambda: f"__builtin_bswap32({x}) + __builtin_rotateleft16({y}, a)",
    ])() + ")"


def statement(depth: int, callees: int) -> str:
    def block() -> str:
        statements = [statement(depth - 1, callees) for _ in range(rng.randint(1, 3))]
        return "{ " + " ".join(statements) + " }"

    e = expression(3)
    simple = [
        lambda: f"{place(2)} = {e};", lambda: f"{place(2)} ^= {e};", lambda: f"a += {e};",
        lambda: f"p = {e} & 1 ? &c : &s->inner[b & 1].word;",
        lambda: f"own = s->inner[{e} & 1];", lambda: f"s->packed = table[{e} % 3];",
        lambda: f"s->vector = s->vector.wzxy * (u32){e}"
                " + ((union lanes){.bytes = ((union lanes){s->vector}).bytes >> (u8x16)3}).words;",
        lambda: f"if (fuel > 0 && {e} & 1) {{ fuel--; goto label{rng.randrange(3)}; }}",
        lambda: f"__builtin_memmove(s->word + {e} % 2, s->word + a % 2, 4 * (b & 3));",
        lambda: f"__builtin_memset(s->mixed.bytes, {e}, a % 9);",
        lambda: f"for (u32 i = 0, n = {e} % 50; i < n; i++) a += (u64)i * i;",
    ]
    if callees:
        simple.append(lambda: f"own = f{rng.randrange(callees)}(s, row, own);")
    nested = [
        lambda: f"if ({e} & 2) {block()} else {block()}",
        lambda: f"for (int i = {e} % 4; i > 0; i--) {block()}",
        lambda: f"switch ({e} % 9) {{ case 1: case 2: case 7: break;"
                f" case 3: {block()} case 4: b++; break; default: {block()} }}",
    ]
    return rng.choice(nested if depth > 0 and rng.random() < 0.5 else simple)()


print(PRELUDE)
for index in range(3):
    print(f"static struct inner f{index}(struct state *s, GLOBAL u64 *row, struct inner own) {{")
    print("u64 a = s->wide[0]; short b = s->word[1]; u32 c = row[12], *p = &c; int fuel = 3;")
    for label in range(3):
        print(f"label{label}:", statement(2, index), statement(1, index))
    print("own.word += a + b + c; return own; }")
results = [template.format(i) for template in PLACES for i in range(5)]
print(EPILOGUE % ("f2", "\n".join(f"row[{64 + i}] = {value};" for i, value in enumerate(results))))
