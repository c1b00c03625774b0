"""Compiles kernels for Vulkan and for the host, and runs them."""
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

CHECKERS = Path(os.environ.get("GANTRY_TOOLS", "")) / "checkers"
TARGET = "--target=spirv-unknown-vulkan1.3-compute"

# OpenCL C as C, for kernels that need no barrier. Threads run one after another.
HOST_PRELUDE = """
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#define kernel
#define global
#define local
#define constant const
#define LOCAL static
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
static uint thread;
static uint get_local_id(int axis) { return thread; }
static void *read_file(const char *path) {
    void *bytes = aligned_alloc(128, 1 << 20);
    fread(bytes, 1, 1 << 20, fopen(path, "rb"));
    return bytes;
}
static void write_file(const char *path, void *bytes, size_t size) {
    fwrite(bytes, 1, size, fopen(path, "wb"));
}
"""


def run(*command: str | Path, folder: Path | None = None, driver: str | None = None) -> str:
    environment = dict(os.environ, LP_NUM_THREADS="1", MESA_SHADER_CACHE_DISABLE="true")
    if driver:
        environment["VK_ICD_FILENAMES"] = driver
    result = subprocess.run(command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"{result.stdout}exit status {result.returncode}: {command}")
    return result.stdout


def drivers() -> list[str]:
    return os.environ["DRIVERS"].split()


def compile_module(source: Path, level: str, folder: Path) -> None:
    flags = re.findall(r" FLAG: (.*)", source.read_text())
    if source.suffix != ".hlsl":
        flags += ["-cl-std=CL2.0", "-fno-strict-aliasing"]
    run("gantry", TARGET, level, *flags, "-w", source,
        "-o", folder / "module.spv", f"--reflect={folder}/module.json")
    if (CHECKERS / "bin/spirv-val").exists():
        run(CHECKERS / "bin/spirv-val", "--target-env", "vulkan1.3", folder / "module.spv")


def launch_at_each_level(source: Path, folder: Path, launches: Sequence[Sequence[str]],
                         devices: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields the name of each configuration, and what the launches printed in it."""
    words = [word for launch in launches for word in ["--then", *launch]][1:]
    for level in ("-O0", "-O3"):
        compile_module(source, level, folder)
        if level == "-O0":  # RADV compiles what a test leaves behind.
            for suffix in (".spv", ".json"):
                shutil.copy(folder / f"module{suffix}", folder / f"unoptimized{suffix}")
        for driver in devices or sys.exit("lavapipe is not installed"):
            yield f"{level} on {driver}", run("vulkan-launch", "--validate", "module.spv",
                                              "module.json", *words, folder=folder, driver=driver)


def compare_with_host(folder: Path, kernels: str, main: str,
                      launches: Sequence[Sequence[str]]) -> None:
    """Case N writes N.host in `main`, and N.device in its launch."""
    (folder / "host.c").write_text(f"{HOST_PRELUDE}{kernels}int main(void) {{\n{main}}}\n")
    (folder / "device.cl").write_text(f"#define LOCAL local\n{kernels}")
    run("clang", "-w", "host.c", "-o", "host", folder=folder)
    run("./host", folder=folder)
    # Nearly all the time goes into lavapipe's own compiler.
    os.environ["GALLIVM_PERF"] = "nopt"
    device = folder / "device.cl"
    for configuration, _ in launch_at_each_level(device, folder, launches, drivers()):
        for case in range(len(launches)):
            if (folder / f"{case}.device").read_bytes() != (folder / f"{case}.host").read_bytes():
                sys.exit(f"case {case} of {folder}/device.cl differs at {configuration}")
            (folder / f"{case}.device").unlink()
    print(f"{len(launches)} cases agree")


def make_folder(path: str) -> Path:
    os.makedirs(path, exist_ok=True)
    return Path(path).resolve()
