"""Gantry beside the reference clang, that clang's own jobs run two at a time, and ccache.

usage: driver.py BUILD [ROW]...
"""
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import reference
from harness import Action, build_folder, print_header, print_row, race, run, seconds
from workloads import Source, write_project

GANTRY = str(build_folder() / "driver" / "gantry")
FOUR = ["-O2", "--offload-arch=gfx906,gfx90a,gfx1010,gfx1030"]
TWO = ["-O2", "--offload-arch=gfx90a,gfx1030"]
COLUMNS = ["clang", "parallel clang", "ccache"]


def parallel_clang(arguments: list[str]) -> Action:
    """Each device's compile and link as one of two parallel jobs, then the bundler and the host."""
    listing = subprocess.run(reference.command([*arguments, "-###"]), text=True, check=True,
                             stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": os.getcwd()})
    jobs = [shlex.split(line) for line in listing.stderr.splitlines() if line.startswith(' "')]
    devices, rest = [jobs[i:i + 2] for i in range(0, len(jobs) - 2, 2)], jobs[-2:]

    def in_turn(commands: list[list[str]]) -> None:
        for command in commands:
            run(command)

    def action() -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(in_turn, devices))
        in_turn(rest)
    return action


def rivals(arguments: list[str], *peers: str) -> dict[str, Action]:
    actions: dict[str, Action] = {"Gantry": lambda: run([GANTRY, *arguments])}
    if "clang" in peers:
        actions["clang"] = lambda: run(reference.command(arguments))
    if "parallel clang" in peers:
        actions["parallel clang"] = parallel_clang(arguments)
    if "ccache" in peers:
        # ccache refuses -Xarch_, so the workarounds are behind a script that it takes for clang.
        actions["ccache"] = lambda: run(["ccache", reference.__file__, "-x", "hip", *arguments],
                                        CCACHE_COMPILERTYPE="clang")
    return actions


def report(work: str, target: str, times: dict[str, float]) -> None:
    ours = times["Gantry"]
    cells = [f"{seconds(times[name])} ({times[name] / ours:.2f}x)" if name in times else ""
             for name in COLUMNS]
    print_row(work, seconds(ours), *cells, target)


def empty_cache() -> None:
    shutil.rmtree(os.environ["GANTRY_CACHE_DIR"], ignore_errors=True)


def rebuild(name: str, rounds: int, *peers: str) -> dict[str, float]:
    source = Source(Path(), name)
    actions = rivals([*FOUR, "-c", name, "-o", "out.o"], *peers)
    for _ in range(2):
        actions["Gantry"]()
        source.edit()
    return race(actions, rounds, source.edit)


def kernel_edit() -> None:
    report("Edit a kernel in a typical file", "8x clang, 4x parallel clang",
           rebuild("typical.hip", 5, *COLUMNS))


def host_edit() -> None:
    report("Edit host code in a rocPRIM-heavy file", "8x clang", rebuild("heavy.hip", 1, "clang"))


def project() -> None:
    write_project(Path(), 20)

    def make(command: list[str]) -> Action:
        return lambda: run(["make", "-B", "-j2", f"COMPILE={shlex.join(command)}"])
    report("Clean build of 20 files, `make -j2`, two archs", "2.5x clang",
           race({"Gantry": make([GANTRY, *TWO]), "clang": make(reference.command(TWO))}, 1))


def second_checkout() -> None:
    """The first checkout and its cache are gone when the second is built."""
    def make(folder: Path, command: list[str], prefix: str, *flags: str, **variables: str) -> None:
        words = [*command, *(flag.replace("ROOT", str(folder)) for flag in flags)]
        run(["make", "-B", "-j2", "-C", folder / "build", "-f", "../Makefile",
             f"VPATH={prefix.replace('ROOT', str(folder))}", f"COMPILE={shlex.join(words)}"],
            None, GANTRY_CACHE_DIR=str(folder / "cache"), **variables)

    def objects(folder: Path) -> list[bytes]:
        return [path.read_bytes() for path in sorted(folder.glob("build/*.o"))]

    for work, target, paths in [("relative paths", "10x", ["..", "-I.."]),
                                ("absolute paths", "3x", ["ROOT", "-IROOT"]),
                                ("absolute paths and `-ffile-prefix-map`", "10x",
                                 ["ROOT", "-IROOT", "-ffile-prefix-map=ROOT=."])]:
        first, second = Path("first").absolute(), Path("second").absolute()
        for folder in first, second:
            (folder / "build").mkdir(parents=True)
            write_project(folder, 20)
        make(first, [GANTRY, *TWO], *paths)
        run(["tar", "-C", first, "-cf", "cache.tar", "cache"])
        shutil.rmtree(first)
        run(["tar", "-C", second, "--touch", "-xf", "cache.tar"])
        times = race({"clang": lambda: make(second, reference.command(TWO), *paths),
                      "Gantry": lambda: make(second, [GANTRY, *TWO], *paths)}, 1)
        cached = objects(second)
        make(second, [GANTRY, *TWO], *paths, GANTRY_CACHE="0")
        if cached != objects(second):
            sys.exit(f"With {work}, the restored cache has changed an object")
        shutil.rmtree(second)
        report(f"The 20 files in a second checkout, {work}", f"{target} clang", times)


def cold() -> None:
    Source(Path(), "typical.hip")
    actions = rivals([*FOUR, "-c", "typical.hip", "-o", "out.o"], "clang", "parallel clang")
    report("One file, empty cache", "1.5x clang", race(actions, 3, empty_cache))


def first_edit() -> None:
    source = Source(Path(), "typical.hip")
    actions = rivals([*FOUR, "-c", "typical.hip", "-o", "out.o"], "clang", "parallel clang")

    def build_once_and_edit() -> None:
        empty_cache()
        actions["Gantry"]()
        source.edit()
    report("Its first edit, which builds the preambles", "", race(actions, 3, build_once_and_edit))


def unchanged() -> None:
    source = Source(Path(), "typical.hip")
    # ccache does not trust a file of the current second.
    os.utime(source.path, (0, 0))
    actions = rivals([*FOUR, "-c", "typical.hip", "-o", "out.o"], "ccache")
    race(actions, 2)
    report("Nothing changed", "0.5x ccache", race(actions, 50))


def relocatable() -> None:
    source = Source(Path(), "heavy.hip")
    compile_it = rivals([*FOUR, "-fgpu-rdc", "-c", "heavy.hip"])["Gantry"]
    compile_it()
    actions = rivals([*FOUR, "-fgpu-rdc", "--hip-link", "heavy.o", "-o", "program"], "clang")
    report("`-fgpu-rdc` link of the rocPRIM file", "1.6x clang", race(actions, 1))

    def change_host() -> None:
        source.edit()
        compile_it()
    report("Relink after a host-only change", "8x clang", race(actions, 1, change_host))


def relocatable_project() -> None:
    write_project(Path(), 20)
    run(["make", "-j2", f"COMPILE={shlex.join([GANTRY, *FOUR, '-fgpu-rdc', '-fPIC'])}"])
    objects = sorted(map(str, Path().glob("*.o")))
    actions = rivals([*FOUR, "-fgpu-rdc", "--hip-link", "-shared", *objects, "-o", "all.so"],
                     "clang")
    report("`-fgpu-rdc` link of the 20 files", "1.6x clang", race(actions, 3, empty_cache))


def plain() -> None:
    Path("plain.cpp").write_text("int twice(int x) { return 2 * x; }\n")
    arguments = ["-c", "plain.cpp"]
    report("Plain C++", "at most 3 ms more",
           race({"Gantry": lambda: run([GANTRY, *arguments]),
                 "clang": lambda: run([reference.CLANG, *arguments])}, 50))


def planning() -> None:
    def measure(words: list[str]) -> str:
        Path("words.rsp").write_text("\n".join(words))
        command = ["/usr/bin/time", "-f%M", "-omemory", GANTRY, *FOUR, "-c", "@words.rsp",
                   "-ccc-print-bindings"]
        elapsed = race({"Gantry": lambda: run(command)}, 3)["Gantry"]
        return f"{seconds(elapsed)}, {int(Path('memory').read_text()) / 1000:.0f} MB"

    inputs = [f"unit{index}.hip" for index in range(2000)]
    for name in inputs:
        Path(name).touch()
    macros = [f"-DMACRO_{index}=1" for index in range(50000)]
    for work, small, large in [("200 and 2,000 inputs", inputs[:200], inputs),
                               ("5,000 and 50,000 arguments", inputs[:1] + macros[:5000],
                                inputs[:1] + macros)]:
        print_row(f"Planning {work}", f"{measure(small)}; {measure(large)}", "", "", "",
                  "linear, under 100 MB")


ROWS: list[Callable[[], None]] = [kernel_edit, host_edit, project, second_checkout, cold,
                                  first_edit, unchanged, relocatable_project,
                                  relocatable, plain, planning]

if __name__ == "__main__":
    print_header("Work", "Gantry", *COLUMNS, "Target")
    for row in ROWS:
        if len(sys.argv) > 2 and row.__name__ not in sys.argv:
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ.update(GANTRY_CACHE_DIR=f"{folder}/cache", CCACHE_DIR=f"{folder}/ccache")
            row()
