"""random_control_flow.py FOLDER SEED COUNT: runs random control flow against the host.

Statements nest as C allows, and any of them may be the target of a goto from anywhere, which makes
irreducible loops. Each thread takes its own path, and spends fuel on every jump so that it ends. A
generic pointer wanders among private, workgroup and device memory meanwhile.
"""
import random
import sys

import harness

THREADS = 16
LABELS = 5
WORDS = 8  # For each thread: its variables, then its share of each memory.


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.labels: list[int] = []

    def variable(self) -> str:
        return self.random.choice("abc")

    def condition(self) -> str:
        bits = f"{self.variable()} >> {self.random.randrange(20)} & 3"
        test = f"({bits}) < {self.random.randint(1, 3)}"
        if self.random.random() < 0.3:
            return f"({test} {self.random.choice(['&&', '||'])} {self.condition()})"
        return test

    def simple(self, in_loop: bool) -> str:
        x, y = self.variable(), self.variable()
        part = self.random.choice(["uchar", "ushort"])
        return self.random.choice([
            f"{x} = {x} * {self.random.randrange(3, 1 << 30, 2)}u + {y};",
            f"{x} = ({x} ^ {y} >> 7) * 2654435761u + 1;",
            f"{{ uint old = {x}; {x} = {y} + 1; {y} = old; }}",
            f"p = {self.random.choice(['own', 'shared + 2 * t', 'out + 3'])};",
            f"{x} += p[{y} & 1]; p[{x} >> 9 & 1] = {y};",
            f"(({part} *)p)[{x} & 3] = {y} >> 5;",
            f"if ({self.condition()} && --fuel > 0) goto label{self.random.randrange(LABELS)};",
            f"if ({self.condition()} && --fuel > 0) goto label{self.random.randrange(LABELS)};",
            f"if ({x} % 16 == 5) {{ out[0] = a + b + c; return; }}",
        ] + [f"if ({self.condition()}) {word};" for word in ("break", "continue") if in_loop])

    def statement(self, depth: int, in_loop: bool) -> str:
        kind = self.random.randrange(8) if depth else -1
        if kind == 0:
            return (f"if ({self.condition()}) {self.block(depth - 1, in_loop)}"
                    f" else {self.block(depth - 1, in_loop)}")
        if kind == 1:
            return f"if ({self.condition()}) {self.block(depth - 1, in_loop)}"
        if kind == 2:
            return f"while ({self.condition()} && --fuel > 0) {self.block(depth - 1, True)}"
        if kind == 3:
            return f"do {self.block(depth - 1, True)} while ({self.condition()} && --fuel > 0);"
        if kind == 4:
            cases = [f"{label}: {self.block(depth - 1, in_loop)}"
                     + self.random.choice(["", "break;"])
                     for label in self.random.sample(["case 0", "case 1", "case 3", "default"], 3)]
            return f"switch ({self.variable()} % 5) {{ {' '.join(cases)} }}"
        return self.simple(in_loop)

    def block(self, depth: int, in_loop: bool) -> str:
        code = "{\n"
        for _ in range(self.random.randint(1, 3)):
            if self.labels and self.random.random() < 0.15:
                code += f"label{self.labels.pop()}:;\n"
            code += self.statement(depth, in_loop) + "\n"
        return code + "}"

    def kernel(self, case: int) -> str:
        self.labels = list(range(LABELS))
        body = self.block(3, False) + self.block(2, False)
        return f"""
kernel void case{case}(global uint *words) {{
    LOCAL uint shared[2 * {THREADS}];
    uint t = get_local_id(0), own[2] = {{1, 2}}, *p = own;
    global uint *out = words + {WORDS} * t;
    uint a = out[0], b = out[1], c = out[2];
    int fuel = 40;
    shared[2 * t] = shared[2 * t + 1] = t;
    {body}
    {"".join(f"label{label}:; " for label in self.labels)}
    out[0] = a, out[1] = b, out[2] = c, out[5] = fuel;
    out[6] = own[0] * 3 + own[1], out[7] = shared[2 * t] * 3 + shared[2 * t + 1];
}}
"""


def main() -> None:
    folder, generator = harness.make_folder(sys.argv[1]), Generator(int(sys.argv[2]))
    size, cases = 4 * WORDS * THREADS, range(int(sys.argv[3]))
    (folder / "input").write_bytes(generator.random.randbytes(size))
    host = "".join(f"""{{
    void *words = read_file("input");
    for (thread = 0; thread < {THREADS}; thread++)
        case{case}(words);
    write_file("{case}.host", words, {size});
}}
""" for case in cases)
    launches = [[f"--entry=case{case}", f"--size={THREADS}", "@input", f"--save=0:{case}.device"]
                for case in cases]
    harness.compare_with_host(folder, "".join(map(generator.kernel, cases)), host, launches)


main()
