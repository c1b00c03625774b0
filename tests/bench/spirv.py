#!/usr/bin/env python3
"""gantry-spirv against the Khronos translator and clang 23's SPIR-V back end.

All three read the same bitcode. It comes from clang 19 at -O2, since the translator reads nothing
newer, and is kept in the build folder because making it takes longer than all the timings.
"""
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import harness

HASHCAT = Path("/usr/share/hashcat/OpenCL")
HASHCAT_KERNELS = ["m00000_a3-pure", "m00100_a3-pure", "m01000_a3-pure"]
# What hashcat itself defines for a brute-force attack on a generic device.
HASHCAT_MACROS = ["KERNEL_STATIC", f"INCLUDE_PATH={HASHCAT}", "XM2S(x)=#x", "M2S(x)=XM2S(x)",
                  "LOCAL_MEM_TYPE=1", "VENDOR_ID=64", "CUDA_ARCH=0", "VECT_SIZE=1", "DEVICE_TYPE=2",
                  "DGST_R0=0", "DGST_R1=3", "DGST_R2=2", "DGST_R3=1", "DGST_ELEM=4", "KERN_TYPE=0",
                  "ATTACK_EXEC=11", "ATTACK_KERN=3", "ATTACK_MODE=3"]
SAXPY = """kernel void saxpy(global float *y, global const float *x, float a)
{ y[get_global_id(0)] += a * x[get_global_id(0)]; }
"""
TRANSLATOR = harness.TOOLS / "pocl/bin/llvm-spirv-19"
CLANG_23 = harness.TOOLS / "clang23/bin/clang-23"
GENERATOR = harness.build_folder() / "plugins/spirv-amd/codegen/gantry-spirv"
FOLDER = harness.build_folder() / "tests/bench/spirv"

Command = list[str | Path]


def compile_opencl(source: Path) -> Path:
    bitcode = FOLDER / f"{source.stem}.bc"
    if not bitcode.exists():
        harness.run(["clang-19", "-w", "--target=spir64", "-cl-std=CL1.2", "-O2", "-emit-llvm",
                     "-c", *(f"-D{macro}" for macro in HASHCAT_MACROS), source, "-o", bitcode])
    return bitcode


def commands(bitcode: Path) -> dict[str, Command]:
    files: Command = [bitcode, "-o", FOLDER / "out.spv"]
    return {
        "ours": [GENERATOR, "--no-validate", *files],
        "validated": [GENERATOR, *files],
        # Without the extension it refuses the odd integers that the optimiser makes.
        "translator": [TRANSLATOR, "--spirv-ext=+SPV_INTEL_arbitrary_precision_integers", *files],
        # At -O0, so that it does not optimise the IR again.
        "clang": [CLANG_23, "-w", "--target=spirv64", "-O0", "-c", *files],
    }


def race(rivals: dict[str, Command], rounds: int) -> dict[str, float]:
    return harness.race({name: partial(harness.run, line) for name, line in rivals.items()}, rounds)


def peak_megabytes(command: Command) -> float:
    with subprocess.Popen(command) as process:
        return float(os.wait4(process.pid, 0)[2].ru_maxrss) / 1024


def compare(bitcode: Path, rounds: int) -> None:
    rivals = commands(bitcode)
    time = race(rivals, rounds)
    ours, theirs = peak_megabytes(rivals["ours"]), peak_megabytes(rivals["translator"])
    harness.print_row(
        f"{bitcode.stem}, {bitcode.stat().st_size // 1000:,} kB", harness.seconds(time["ours"]),
        f"{time['translator'] / time['ours']:.1f}x", f"{time['clang'] / time['ours']:.1f}x",
        harness.seconds(time["validated"]), f"{time['clang'] / time['validated']:.1f}x",
        f"{ours:.0f} MB, {theirs:.0f} MB")


def long_function(steps: int) -> Path:
    """One function of `steps` diamonds, each with a load, arithmetic and a phi."""
    lines = ['target triple = "spirv64"', "define i32 @f(ptr addrspace(1) %p, i32 %v0) {", "b0:"]
    for i in range(steps):
        lines += [f"%c{i} = icmp ult i32 %v{i}, {i}", f"br i1 %c{i}, label %t{i}, label %b{i + 1}",
                  f"t{i}:", f"%a{i} = getelementptr i32, ptr addrspace(1) %p, i32 %v{i}",
                  f"%l{i} = load i32, ptr addrspace(1) %a{i}", f"%s{i} = xor i32 %l{i}, %v{i}",
                  f"br label %b{i + 1}", f"b{i + 1}:",
                  f"%v{i + 1} = phi i32 [%v{i}, %b{i}], [%s{i}, %t{i}]"]
    text = FOLDER / f"long-{steps}.ll"
    text.write_text("\n".join([*lines, f"ret i32 %v{steps}", "}"]))
    harness.run(["opt-22", "-passes=strip", text, "-o", text.with_suffix(".bc")])
    return text.with_suffix(".bc")


def main() -> None:
    missing = [str(need) for need in (HASHCAT, TRANSLATOR, CLANG_23) if not need.exists()]
    if missing or not shutil.which("clang-19"):
        sys.exit(f"missing: {', '.join(missing or ['clang-19'])}; ./dev bench installs it")
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "saxpy.cl").write_text(SAXPY)

    harness.print_header("Module", "`--no-validate`", "Translator / ours", "Clang 23 / ours",
                         "Validated", "Clang 23 / validated", "Memory, and the translator's")
    for name in HASHCAT_KERNELS:
        compare(compile_opencl(HASHCAT / f"{name}.cl"), 3)
    compare(compile_opencl(FOLDER / "saxpy.cl"), 21)

    print()
    harness.print_header("One function", "35,000 instructions", "350,000 instructions", "Ratio")
    inputs = {"short": long_function(5_000), "long": long_function(50_000)}
    for label, mode in (("`--no-validate`", "ours"), ("Validated", "validated")):
        time = race({name: commands(path)[mode] for name, path in inputs.items()}, 3)
        harness.print_row(label, harness.seconds(time["short"]), harness.seconds(time["long"]),
                          f"{time['long'] / time['short']:.1f}x")


main()
