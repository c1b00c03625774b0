"""Builds a project with its own compiler and with Gantry, and checks that the code agrees.

usage: project.py BUILD [COMPILE_COMMANDS]

COMPILE_COMMANDS is the project's compile_commands.json. Its HIP and CUDA commands are run by make,
with a job for each core and an empty cache, and write only to a temporary folder. Without it, the
project is a generated one.
"""
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import reference
from harness import TOOLS, build_folder, print_header, print_row, run, seconds
from workloads import write_library

DRIVERS = build_folder() / "driver"
# Debian's device libraries are too old for most of these archs.
BITCODE = TOOLS / "rocm/lib/amdgcn/bitcode"
NINE = "gfx1030,gfx1031,gfx1032,gfx1100,gfx1101,gfx1102,gfx1151,gfx1200,gfx1201"


class Command(NamedTuple):
    folder: str
    compiler: str
    arguments: list[str]  # without those that name a file to write


class Cost(NamedTuple):
    wall: float
    cpu: float


def read_database(path: Path) -> list[Command]:
    commands = []
    for entry in json.loads(path.read_text(encoding="utf-8-sig")):
        compiler, *words = entry.get("arguments") or shlex.split(entry["command"])
        if not (entry["file"].endswith((".hip", ".cu")) or {"hip", "cuda", "cu"} & set(words)
                or Path(compiler).name == "hipcc"):
            continue
        arguments = [word for before, word in zip(["", *words], words)
                     if not {before, word} & {"-o", "-MF"}]
        commands.append(Command(entry["directory"], compiler, arguments))
    if not commands:
        sys.exit(f"{path} has no command for HIP or CUDA")
    return commands


def is_nvcc(command: Command) -> bool:
    return Path(command.compiler).name == "nvcc"


def gantry_for(command: Command) -> list[str]:
    compiler = Path(command.compiler)
    if compiler.name in ("hipcc", "nvcc"):
        return [str(DRIVERS / f"gantry-{compiler.name}")]
    own_clang = "clang" in compiler.name and compiler.is_absolute()
    return [str(DRIVERS / "gantry-clang++"),
            *([f"--llvm-path={compiler.resolve().parent}"] if own_clang else [])]


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(commands: list[Command], folder: Path, with_gantry: bool) -> Cost:
    folder.mkdir(exist_ok=True)
    rules = [f"all: {' '.join(f'{index}.o' for index in range(len(commands)))}"]
    for index, command in enumerate(commands):
        # A unit's ID is in the names of its symbols, and would otherwise depend on the output's.
        words = [*(gantry_for(command) if with_gantry else [command.compiler]), *command.arguments,
                 *([] if is_nvcc(command) else [f"-cuid={index}"]), "-o", f"{folder}/{index}.o"]
        (folder / f"{index}.sh").write_text(
            f"cd {shlex.quote(command.folder)} && exec {shlex.join(words)}")
        rules.append(f"{index}.o:\n\t+sh {index}.sh")
    (folder / "Makefile").write_text("\n".join(rules) + "\n")
    wall, cpu = time.perf_counter(), cpu_time()
    run(["make", "-B", f"-j{len(os.sched_getaffinity(0))}"], folder,
        GANTRY_CACHE_DIR=str(folder / "cache"))
    return Cost(time.perf_counter() - wall, cpu_time() - cpu)


def code_of(path: Path) -> bytes:
    """The host's instructions, and the fat binary."""
    def dump(*options: str) -> bytes:
        with path.open("rb") as file:
            return subprocess.run([reference.FOLDER / "llvm-objdump", *options, "-"], stdin=file,
                                  capture_output=True).stdout
    fat_binary = dump("--full-contents", "-j", ".hip_fatbin", "-j", ".nv_fatbin")
    return dump("--disassemble") + fat_binary


def compare(work: str, commands: list[Command], folder: Path) -> None:
    ours, theirs = build(commands, folder / "gantry", True), build(commands, folder / "own", False)
    compared = [index for index, command in enumerate(commands) if not is_nvcc(command)]
    different = [index for index in compared if code_of(folder / "gantry" / f"{index}.o")
                 != code_of(folder / "own" / f"{index}.o")]
    size = sum(path.lstat().st_size for path in (folder / "gantry" / "cache").rglob("*"))
    print_row(work, *(f"{seconds(one)}, {seconds(other)} ({other / one:.2f}x)"
                      for one, other in zip(ours, theirs)), f"{size / 1e6:.0f} MB",
              f"{len(compared) - len(different)} of {len(compared)}" if compared
              else "not compared: the code is clang's")
    if different:
        sys.exit("The code differs for:\n" + "\n".join(
            shlex.join(commands[index].arguments) for index in different))


def generated(folder: Path) -> None:
    sources = write_library(folder, 12)
    for name, archs in (("one arch", "gfx1100"), ("nine archs", NINE)):
        options = ["-O3", f"--offload-arch={archs}", f"--rocm-device-lib-path={BITCODE}", "-c"]
        commands = [Command(str(folder), reference.__file__, [*options, source])
                    for source in sources]
        (folder / name).mkdir()
        compare(f"Clean build, {name}", commands, folder / name)
    with (folder / "common.h").open("a") as header:
        header.write("inline int added() { return 1; }\n")
    compare("Then a change to the common header", commands, folder / name)


if __name__ == "__main__":
    print_header("Work", "Wall: Gantry, own compiler", "CPU", "Cache", "Objects that agree")
    with tempfile.TemporaryDirectory() as temporary:
        if len(sys.argv) > 2:
            compare("Clean build", read_database(Path(sys.argv[2])), Path(temporary))
        else:
            generated(Path(temporary))
