"""random_functions.py SEED COUNT prints a HIP program of COUNT random functions.

Each is __host__ __device__, and the program checks that every thread gets the host's result. They
have loops whose trip counts differ by thread, early exits, every width of integer and float,
conversions, unions, and pointers that may lead to private, shared or device memory. None has
undefined behaviour; random_functions.h has the operations that see to that. Compile the program
with -ffp-contract=off.
"""
import random
import sys

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
FLOATS = ["f16", "f32", "f64"]
INTEGER_CONSTANTS = ["0", "1", "2", "3", "7", "-1", "-5", "100", "255", "0x8000", "16777217",
                     "0x7fffffff", "0x123456789abcdefl"]
FLOAT_CONSTANTS = ["0.0", "-0.0", "0.0", "1.0", "-1.0", "0.1", "3.0", "41.0", "-2.5", "1000.3"]
INTEGER_OPERATIONS = ["add", "subtract", "multiply", "divide", "modulo", "shift_left",
                      "shift_right", "exclusive_or", "least"]
FLOAT_OPERATIONS = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "least({}, {})",
                    "root({})", "round_down({})", "round_even({})", "absolute({})", "(-{})"]
MEMBERS = {"u8": 8, "i16": 4, "u32": 2, "i64": 1}


class Function:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        types = self.random.choices(INTEGERS, k=3) + self.random.choices(FLOATS + INTEGERS[4:], k=2)
        self.variables = {f"v{i}": kind for i, kind in enumerate(types)}
        self.counters: list[str] = []
        self.loops = 0
        self.budget = 10

    def index(self, length: int) -> str:
        return f"{self.leaf('u32')} % {length}"

    def leaf(self, kind: str) -> str:
        choice = self.random.random()
        if choice < 0.15:
            constants = FLOAT_CONSTANTS if kind in FLOATS else INTEGER_CONSTANTS
            return f"({kind}){self.random.choice(constants)}"
        if choice < 0.3 and self.counters:
            source = self.random.choice(self.counters)
        elif choice < 0.45:
            source = self.random.choice([f"input[{self.index(64)}]", self.place()])
        else:
            source = self.random.choice(list(self.variables))
        return f"to<{kind}>({source})"

    def place(self) -> str:
        member = self.random.choice(list(MEMBERS))
        position = self.random.choice(self.counters + ["t", "1"])
        return self.random.choice([f"p[{position} % 4]",
                                   f"u.as_{member}[{position} % {MEMBERS[member]}]"])

    def expression(self, kind: str, depth: int = 2) -> str:
        choice = self.random.random()
        if not depth or choice < 0.2:
            return self.leaf(kind)
        if choice < 0.35:
            other = self.random.choice(INTEGERS + FLOATS)
            return f"to<{kind}>({self.expression(other, depth - 1)})"
        left, right = self.expression(kind, depth - 1), self.expression(kind, depth - 1)
        if choice < 0.42:
            return f"({kind})({self.condition()} ? {left} : {right})"
        if kind in FLOATS:
            return f"({kind}){self.random.choice(FLOAT_OPERATIONS).format(left, right)}"
        return f"{self.random.choice(INTEGER_OPERATIONS)}<{kind}>({left}, {right})"

    def condition(self) -> str:
        if self.random.random() < 0.6:
            return f"{self.index(self.random.randint(2, 5))} == 1"
        kind = self.random.choice(list(self.variables.values()))
        return f"{self.leaf(kind)} {self.random.choice(['<', '>=', '!='])} {self.leaf(kind)}"

    def assignment(self) -> str:
        choice = self.random.random()
        if choice < 0.12:
            return f"{self.place()} = {self.expression('u32', 1)};"
        if choice < 0.2:
            return "p = {} ? {} : {};".format(
                self.condition(), *self.random.sample(["own", "shared", "device", "p"], 2))
        name, kind = self.random.choice(list(self.variables.items()))
        if choice < 0.26:
            return f"u.as_f32[t % 2] = canonical({self.expression('f32', 1)});"
        return f"{name} = tame({self.expression(kind)});"

    def exit(self) -> str:
        jumps = ["break;", "break;", "continue;"] if self.counters else []
        jump = self.random.choice(jumps + ["goto done;", f"return {self.leaf('u64')};"])
        before = self.assignment() if self.random.random() < 0.3 else ""
        return f"if ({self.condition()}) {{ {before} {jump} }}"

    def loop(self) -> str:
        counter, trips = f"i{self.loops}", self.random.choice([self.index(6), "t % 5", "3"])
        self.loops += 1
        self.counters.append(counter)
        body = self.block(3)
        self.counters.pop()
        return self.random.choice([
            f"for (u32 {counter} = 0, n = {trips}; {counter} < n; {counter}++) {{\n{body}}}",
            f"{{ u32 {counter} = {trips}; do {{\n{body}}} while ({counter}-- > 0); }}",
            f"for (u32 {counter} = {trips};;) {{ if (!{counter}--) break;\n{body}}}"])

    def statement(self) -> str:
        self.budget -= 1
        choice = self.random.random() if self.budget > 0 else 1
        if choice < 0.25 and len(self.counters) < 3:
            return self.loop()
        if choice < 0.33:
            return f"if ({self.condition()}) {{\n{self.block(1)}}} else {{\n{self.block(1)}}}"
        if choice < 0.37:
            return (f"switch ({self.index(4)}) {{\ncase 0: {self.block(1)}"
                    f"case 1: {self.block(1)} break;\ncase 3: {self.block(1)}}}")
        if choice < (0.6 if self.counters else 0.42):
            return self.exit()
        return self.assignment()

    def block(self, most: int) -> str:
        return "".join(self.statement() + "\n" for _ in range(self.random.randint(1, most)))

    def text(self, name: str) -> str:
        declarations = "".join(f"{kind} {variable} = tame(to<{kind}>((i32)input[t + {i}]));\n"
                               for i, (variable, kind) in enumerate(self.variables.items()))
        body = self.assignment() + "\n" + self.loop() + "\n" + self.block(3)
        return (f"FUNCTION({name}) {{\nu32 own[4] = {{t, 1, 2, 3}}, *p = own;\n"
                f"Union u = {{{{t * 0x123456789abcdefl}}}};\n{declarations}{body}"
                f"done: return digest({', '.join(self.variables)}, p[0], u.as_i64[0]);\n}}\n")


def main() -> None:
    first, count = map(int, sys.argv[1:])
    seeds = range(first, first + count)
    print('#include "random_functions.h"')
    for seed in seeds:
        print(Function(seed).text(f"seed_{seed}"))
    print("int main() {")
    for seed in seeds:
        print(f'compare<seed_{seed}>("seed_{seed}");')
    print("return report();\n}")


main()
