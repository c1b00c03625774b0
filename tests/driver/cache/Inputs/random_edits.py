"""Makes random edits to a small project. After each, the cached build must give what a build
without the cache gives: the status, the object, the messages and the depfile.

usage: random_edits.py SEED STEPS GANTRY-ARGUMENT...
"""
import os
import random
import subprocess
import sys
from pathlib import Path

chance = random.Random(int(sys.argv[1]))
FOLDERS = ["src", "first", "second", "system", "variable"]
HEADERS = ["a", "b", "c"]
state = {"kernel": 1, "host": 1, "order": ["a", "b"], "brackets": '""', "flags": [], "cpath": ""}


def write_header(path):
    name, value = path.stem, chance.randrange(10, 14)
    guard = chance.choice(["#pragma once", "// no guard.."])
    warning = chance.choice(["#warning here"] + ["// no warning"] * 5)
    nested = chance.choice(["#include <c.h>", "// none ......"]) if name != "c" else ""
    path.write_text(f"{guard}\n{warning}\n{nested}\n#undef {name}\n#define {name} {value}\n")


def write_source():
    left, right = state["brackets"]
    includes = "".join(f"#include {left}{name}.h{right}\n" for name in state["order"])
    Path("src/main.hip").write_text(
        "#if __has_include(<extra.h>)\n#include <extra.h>\n#else\n#define extra 0\n#endif\n"
        f"{includes}"
        f"__global__ void kernel(int *out) {{ *out = a * {state['kernel']} + b + extra; }}\n"
        f"int host() {{ return a + b * {state['host']}; }}\n")


def existing():
    return sorted(path for folder in FOLDERS for path in Path(folder).glob("*.h"))


def edit_keeping_size_and_time():
    path = chance.choice(existing())
    before = path.stat()
    text = path.read_text()
    path.write_text(text[:-2] + chance.choice("0123") + "\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def add_header():
    write_header(Path(chance.choice(FOLDERS), chance.choice(HEADERS + ["extra"]) + ".h"))


def remove_header():
    spare = [path for path in existing() if path.parent.name != "system" or path.stem == "extra"]
    if spare:
        chance.choice(spare).unlink()


def edit_source():
    state[chance.choice(["kernel", "host"])] = chance.randrange(3)
    write_source()


def edit_includes():
    state["order"] = chance.choice([["a", "b"], ["b", "a"], ["a", "c", "b"], ["a", "b", "a"]])
    state["brackets"] = chance.choice(['""', "<>"])
    write_source()


def change_options():
    state["flags"] = chance.choice([[], ["-O2"], ["-g"], ["-Werror"], ["-O1", "-ffast-math"]])
    state["cpath"] = chance.choice(["", "variable"])


def build(**variables):
    outputs = [Path("main.o"), Path("main.d")]
    for path in outputs:
        path.unlink(missing_ok=True)
    done = subprocess.run(
        ["gantry", *sys.argv[3:], *state["flags"], "-Ifirst", "-I", os.path.abspath("second"),
         "-isystem", "system", "-MD", "-c", "src/main.hip"],
        env={**os.environ, "CPATH": state["cpath"], **variables}, capture_output=True, text=True)
    return [done.returncode, done.stderr] + [p.read_bytes() for p in outputs if not done.returncode]


for folder in FOLDERS:
    os.makedirs(folder, exist_ok=True)
for header in HEADERS:
    write_header(Path("system", header + ".h"))
write_source()
edits = [edit_keeping_size_and_time, add_header, remove_header, edit_source] * 2
successes = 0
for step in range(int(sys.argv[2])):
    edit = chance.choice(edits + [edit_includes, change_options])
    edit()
    cached, fresh = build(), build(GANTRY_CACHE="0")
    assert cached == fresh, (step, edit.__name__, [a == b for a, b in zip(cached, fresh)],
                             cached[1], fresh[1], cached[3:], fresh[3:])
    successes += cached[0] == 0
assert successes > int(sys.argv[2]) // 3, successes
