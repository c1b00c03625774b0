"""Prints a HIP program of random kernels, in which threads branch, loop, break and return around
warp operations. The program holds the results of a 32-wide SIMD machine, worked out here."""
import random
import sys
from dataclasses import dataclass, field

THREADS = 72
WARP = 32
KERNELS = 12
WORD = 0xFFFFFFFF


@dataclass
class Statement:
    kind: str
    number: int
    uniform: bool  # Its condition depends on the warp, not on the lane.
    body: list["Statement"] = field(default_factory=list)
    other: list["Statement"] = field(default_factory=list)


def generate(rng: random.Random, depth: int, in_loop: bool) -> list[Statement]:
    kinds = ["ballot", "shuffle", "mix"] + ["if", "loop"] * (depth < 3) + ["return"] * (depth > 1)
    statements = []
    for _ in range(rng.randint(1, 3) + (depth == 0)):
        kind = rng.choice(kinds + ["break", "continue"] * in_loop)
        statement = Statement(kind, rng.randrange(1, 24), rng.random() < 0.3)
        if kind in ("if", "loop"):
            statement.body = generate(rng, depth + 1, in_loop or kind == "loop")
        if kind == "if" and rng.random() < 0.5:
            statement.other = generate(rng, depth + 1, in_loop)
        statements.append(statement)
    return statements


def source(statements: list[Statement]) -> str:
    text = ""
    for each in statements:
        base = f"id / {WARP}" if each.uniform else f"v >> {each.number}"
        choice = f"(({base}) + {each.number}) % 4"
        body, other = source(each.body), source(each.other)
        text += {
            "ballot": f"v = v * 3 + (unsigned)__ballot({choice} < 2);\n",
            "shuffle": f"v = v * 5 + __shfl(v, (id + {each.number}) % {WARP});\n",
            "mix": f"v = v * 2654435761u + id + {each.number};\n",
            "if": f"if ({choice} < 2) {{\n{body}}} else {{\n{other}}}\n",
            "loop": f"for (unsigned n = {choice}; n; n--) {{\n{body}}}\n",
            "return": f"if ({choice} == 0) {{ out[id] = v; return; }}\n",
        }.get(each.kind, f"if ({choice} == 0) {each.kind};\n")
    return text


class Machine:
    def __init__(self) -> None:
        self.values = [thread * 40503 * 40503 & WORD for thread in range(THREADS)]

    def choice(self, each: Statement, thread: int) -> int:
        base = thread // WARP if each.uniform else self.values[thread] >> each.number
        return (base + each.number) % 4

    def update(self, each: Statement, active: set[int]) -> None:
        old = list(self.values)
        voters = [thread for thread in active if self.choice(each, thread) < 2]
        for thread in active:
            first = thread - thread % WARP
            partner = first + (thread + each.number) % WARP
            votes = sum(1 << voter - first for voter in voters if first <= voter < first + WARP)
            self.values[thread] = WORD & {
                "ballot": old[thread] * 3 + votes,
                "shuffle": old[thread] * 5 + (old[partner] if partner in active else 0),
                "mix": old[thread] * 2654435761 + thread + each.number,
            }[each.kind]

    def loop(self, each: Statement, active: set[int]) -> set[int]:
        trips = {thread: self.choice(each, thread) for thread in active}
        done: set[int] = set()
        for trip in range(4):
            done |= {thread for thread in active if trips[thread] == trip}
            left: dict[str, set[int]] = {"break": done, "continue": set(), "return": set()}
            active = self.run(each.body, active - done, left) | left["continue"]
        return done

    def run(self, statements: list[Statement], active: set[int],
            left: dict[str, set[int]]) -> set[int]:
        """Returns the threads that reach the end, and adds the others to `left`."""
        for each in statements:
            if each.kind == "if":
                taken = {thread for thread in active if self.choice(each, thread) < 2}
                active = self.run(each.body, taken, left) | self.run(each.other, active - taken,
                                                                     left)
            elif each.kind == "loop":
                active = self.loop(each, active)
            elif each.kind in left:
                leaving = {thread for thread in active if self.choice(each, thread) == 0}
                left[each.kind] |= leaving
                active = active - leaving
            else:
                self.update(each, active)
        return active


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    print('#include "check.h"')
    checks = ""
    for index in range(KERNELS):
        statements = generate(rng, 0, False)
        print(f"__global__ void kernel{index}(unsigned *out) {{\n"
              "unsigned id = threadIdx.x, v = id * 40503 * 40503;\n"
              f"{source(statements)}out[id] = v;\n}}")
        machine = Machine()
        machine.run(statements, set(range(THREADS)), {"return": set()})
        print(f"const unsigned expected{index}[] = {{{str(machine.values)[1:-1]}}};")
        checks += (f"kernel{index}<<<1, {THREADS}>>>(out); FINISH();\n"
                   f"for (int i = 0; i < {THREADS}; i++) "
                   f"EXPECT_EQUAL(out[i], expected{index}[i]);\n")
    print(f"int main() {{\nauto *out = mapped_array<unsigned>({THREADS});\n{checks}}}")


main()
