"""Prints a HIP program of random kernels, in which threads branch, loop, break and return around
warp operations, barriers and polling loops. The program holds the results of a SIMD machine whose
warps meet only at barriers, worked out here. The arguments are a seed and the size of a warp."""
import random
import sys
from collections.abc import Generator
from dataclasses import dataclass, field

WARP = int(sys.argv[2])
THREADS = 72 if WARP == 32 else 3 * WARP
KERNELS = 12
WORD = 0xFFFFFFFF
POLLS = 15

# A warp at a barrier gives its votes, and gets the block's. In the end it returns a set of threads.
Run = Generator[int, int, set[int]]


@dataclass
class Statement:
    kind: str
    number: int
    uniform: bool  # Its condition depends on the warp, not on the lane.
    body: list["Statement"] = field(default_factory=list)
    other: list["Statement"] = field(default_factory=list)


def generate(rng: random.Random, depth: int, in_loop: bool, waits: list[str]) -> list[Statement]:
    kinds = ["ballot", "shuffle", "exchange", "mix"] + waits
    kinds += ["if", "loop"] * (depth < 3) * (1 + bool(waits)) + ["return"] * (depth > 1)
    statements = []
    for _ in range(rng.randint(1, 3) + (depth == 0)):
        kind = rng.choice(kinds + ["break", "continue"] * in_loop)
        statement = Statement(kind, rng.randrange(1, 24), rng.random() < 0.3)
        if kind in ("if", "loop"):
            statement.body = generate(rng, depth + 1, in_loop or kind == "loop", waits)
        if kind == "if" and rng.random() < 0.5:
            # A warp may take the two sides of a branch in either order.
            other = [wait for wait in waits if statement.uniform or wait != "barrier"]
            statement.other = generate(rng, depth + 1, in_loop, other)
        statements.append(statement)
    return statements


def source(statements: list[Statement]) -> str:
    text = ""
    for each in statements:
        base = "id / WARP" if each.uniform else f"v >> {each.number}"
        choice = f"(({base}) + {each.number}) % 4"
        lane = f"(id + {each.number}) % WARP"
        body, other = source(each.body), source(each.other)
        text += {
            "ballot": f"v = v * 3 + (unsigned)__ballot({choice} < 2);\n",
            "shuffle": f"v = v * 5 + __shfl(v, {lane});\n",
            "exchange": f"{{ unsigned other = id - id % WARP + {lane}; row[other] = 0;\n"
                        "((volatile unsigned *)row)[id] = v; v = v * 7 + row[other]; }\n",
            "mix": f"v = v * 2654435761u + id + {each.number};\n",
            "barrier": f"v = v * 9 + __syncthreads_count({choice} < 2);\n",
            "poll": f"for (unsigned n = 0, end = {choice}; n < end * *polls; n++) v += n;\n",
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

    def update(self, each: Statement, active: set[int]) -> Run:
        old = list(self.values)
        voters = [thread for thread in active if self.choice(each, thread) < 2]
        count = (yield len(voters)) if active and each.kind == "barrier" else 0
        for thread in active:
            partner = thread - thread % WARP + (thread + each.number) % WARP
            received = old[partner] if partner in active else 0
            self.values[thread] = WORD & {
                "ballot": old[thread] * 3 + sum(1 << voter % WARP for voter in voters),
                "shuffle": old[thread] * 5 + received,
                "exchange": old[thread] * 7 + received,
                "mix": old[thread] * 2654435761 + thread + each.number,
                "barrier": old[thread] * 9 + count,
                "poll": old[thread] + sum(range(self.choice(each, thread) * POLLS)),
            }[each.kind]
        return active

    def loop(self, each: Statement, active: set[int]) -> Run:
        trips = {thread: self.choice(each, thread) for thread in active}
        done: set[int] = set()
        for trip in range(4):
            done |= {thread for thread in active if trips[thread] == trip}
            left: dict[str, set[int]] = {"break": done, "continue": set(), "return": set()}
            active = (yield from self.run(each.body, active - done, left)) | left["continue"]
        return done

    def run(self, statements: list[Statement], active: set[int], left: dict[str, set[int]]) -> Run:
        """Returns the threads that reach the end, and adds the others to `left`."""
        for each in statements:
            if each.kind == "if":
                taken = {thread for thread in active if self.choice(each, thread) < 2}
                ended = yield from self.run(each.body, taken, left)
                active = ended | (yield from self.run(each.other, active - taken, left))
            elif each.kind == "loop":
                active = yield from self.loop(each, active)
            elif each.kind in left:
                leaving = {thread for thread in active if self.choice(each, thread) == 0}
                left[each.kind] |= leaving
                active = active - leaving
            else:
                yield from self.update(each, active)
        return active

    def run_block(self, statements: list[Statement]) -> None:
        warps = [self.run(statements, set(range(first, min(first + WARP, THREADS))),
                          {"return": set()}) for first in range(0, THREADS, WARP)]
        votes = {warp: next(warp, None) for warp in warps}
        while waiting := {warp: vote for warp, vote in votes.items() if vote is not None}:
            for warp in waiting:
                try:
                    votes[warp] = warp.send(sum(waiting.values()))
                except StopIteration:
                    votes[warp] = None


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    print(f'#define WARP {WARP}\n#include "warps.h"')
    checks = ""
    for index in range(KERNELS):
        statements = generate(rng, 0, False, [[], ["barrier"], ["barrier", "poll"]][index % 3])
        print(f"__global__ void kernel{index}(unsigned *out, volatile unsigned *polls) {{\n"
              "__shared__ unsigned row[96];\n"
              "unsigned id = threadIdx.x, v = id * 40503 * 40503;\n"
              f"{source(statements)}out[id] = v;\n}}")
        machine = Machine()
        machine.run_block(statements)
        print(f"const unsigned expected{index}[] = {{{str(machine.values)[1:-1]}}};")
        checks += (f"kernel{index}<<<1, {THREADS}>>>(out, polls);\n"
                   f"EXPECT_EACH(out, {THREADS}, expected{index}[id]);\n")
    print(f"int main() {{\nauto *out = mapped_array<unsigned>({THREADS});\n"
          f"auto *polls = mapped_array<unsigned>(1);\n*polls = {POLLS};\n{checks}}}")


main()
