#!/usr/bin/env python3
"""Stock clang with the workarounds that the installed ROCm needs, and nothing of Gantry's driver.

It is the oracle for device code and the baseline for speed. As a program, it takes clang's
arguments. GANTRY_LLVM_PATH chooses the clang, and --rocm-path= and --rocm-device-lib-path=
choose the ROCm.
"""
import os
import re
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("GANTRY_LLVM_PATH") or "/usr/lib/llvm-22/bin")
CLANG = str(FOLDER / "clang++")
RESOURCES = max((Path(CLANG).resolve().parents[1] / "lib" / "clang").glob("[0-9][0-9]"))
MAJOR = int(RESOURCES.name)
BITCODE = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
HEADERS = Path(__file__).resolve().parents[2] / "plugins" / "amdgpu" / "include"


def option(arguments: list[str], name: str, default: str) -> Path:
    return Path([default, *(word[len(name):] for word in arguments if word.startswith(name))][-1])


def mentions(path: Path, text: str) -> bool:
    return path.exists() and text.encode() in path.read_bytes()


def code_object_version(root: Path, bitcode: Path) -> int:
    text = (root / "share" / "hip" / "version").read_text()
    hip = tuple(map(int, re.findall(r"HIP_VERSION_M[A-Z]+=(\d+)", text)))
    if hip >= (6, 3) and MAJOR >= 21 and (bitcode / "oclc_abi_version_600.bc").exists():
        return 6
    return 5 if hip >= (5, 6) else 4


def libraries(processor: str, arguments: list[str], root: Path, bitcode: Path) -> list[str]:
    def switch(name: str, on: bool) -> str:
        return f"oclc_{name}_{'on' if on else 'off'}"

    fast = "-ffast-math" in arguments
    names = [
        "hip", "ocml", "ockl",
        switch("daz_opt", "-fgpu-flush-denormals-to-zero" in arguments),
        switch("unsafe_math", fast),
        switch("finite_only", fast),
        switch("correctly_rounded_sqrt", True),
        switch("wavefrontsize64", wavefront(processor) == 64),
        f"oclc_isa_version_{processor[3:]}",
        f"oclc_abi_version_{code_object_version(root, bitcode)}00",
    ]
    return [name for name in names if (bitcode / f"{name}.bc").exists()]


def wavefront(processor: str) -> int:
    return 32 if processor.startswith("gfx1") else 64


def header_words(root: Path) -> list[str]:
    detail = root / "include" / "hip" / "amd_detail"
    words = [f"--hip-path={root}", "-idirafter", str(HEADERS)]
    if root != Path("/usr"):
        words += ["-cxx-isystem", str(root / "include")]
    if not mentions(detail / "amd_warp_functions.h", "maybe_undef"):
        words += ["-isystem", str(HEADERS / "shuffles")]
    if MAJOR >= 22 and mentions(detail / "amd_hip_fp16.h", "__llvm_amdgcn_rcp_f16"):
        words += ["-include", "__gantry_half_reciprocal.h"]
    if MAJOR >= 23 and mentions(detail / "amd_hip_fp16.h", "__ocml_floor_2f16"):
        words += ["-include", "__gantry_math_declarations.h"]
    if mentions(detail / "amd_hip_atomic.h", "llvm.amdgcn.atomic.inc"):
        words += ["-include", "__gantry_atomic_wrap.h"]
    return words


def wavefront_words(size: int) -> list[str]:
    return [f"-D__AMDGCN_WAVEFRONT_SIZE={size}"] if MAJOR >= 22 else []


def command(arguments: list[str]) -> list[str]:
    root = option(arguments, "--rocm-path=", "/usr")
    bitcode = option(arguments, "--rocm-device-lib-path=", BITCODE)
    words = [CLANG, f"-mcode-object-version={code_object_version(root, bitcode)}",
             f"--rocm-device-lib-path={bitcode}", "-Qunused-arguments", *header_words(root)]
    # Clang 23's default pipeline needs an lld that can read its bitcode.
    if MAJOR >= 23 and not (FOLDER / "lld").exists():
        words.append("--no-offload-new-driver")
    passes = {"host": wavefront_words(64)}
    for argument in arguments:
        if argument.startswith("--offload-arch="):
            # Clang 21 reads only the first arch of a list.
            for arch in argument.split("=")[1].split(","):
                words.append(f"--offload-arch={arch}")
                passes[arch] = wavefront_words(wavefront(arch)) + [
                    f"--hip-device-lib={name}.bc"
                    for name in libraries(arch, arguments, root, bitcode)]
    for name, own in passes.items():
        for word in own:
            words += [f"-Xarch_{name}", word]
    return words + arguments


if __name__ == "__main__":
    os.execv(CLANG, command(sys.argv[1:]))
