#!/usr/bin/env python3
"""Stock clang with the workarounds that Debian 12's ROCm needs, and nothing of Gantry's driver.

It is the oracle for device code and the baseline for speed. As a program, it takes clang's
arguments.
"""
import os
import sys
from pathlib import Path

CLANG = "/usr/lib/llvm-22/bin/clang++"
BITCODE = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
HEADERS = Path(__file__).resolve().parents[2] / "plugins" / "amdgpu" / "include"


def libraries(processor: str, arguments: list[str]) -> list[str]:
    def switch(name: str, on: bool) -> str:
        return f"oclc_{name}_{'on' if on else 'off'}"

    fast = "-ffast-math" in arguments
    return [
        "hip", "ocml", "ockl",
        switch("daz_opt", "-fgpu-flush-denormals-to-zero" in arguments),
        switch("unsafe_math", fast),
        switch("finite_only", fast),
        switch("correctly_rounded_sqrt", True),
        switch("wavefrontsize64", wavefront(processor) == 64),
        f"oclc_isa_version_{processor[3:]}",
        "oclc_abi_version_400",
    ]


def wavefront(processor: str) -> int:
    return 32 if len(processor) == len("gfx1030") else 64


def command(arguments: list[str]) -> list[str]:
    words = [CLANG, "-mcode-object-version=4", f"--rocm-device-lib-path={BITCODE}",
             "-Qunused-arguments", "-Xarch_host", "-D__AMDGCN_WAVEFRONT_SIZE=64",
             "-idirafter", str(HEADERS), "-isystem", str(HEADERS / "shuffles")]
    for header in ("__gantry_half_reciprocal.h", "__gantry_atomic_wrap.h"):
        words += ["-include", header]
    for argument in arguments:
        if not argument.startswith("--offload-arch="):
            continue
        for arch in argument.split("=")[1].split(","):
            own = [f"--hip-device-lib={name}.bc" for name in libraries(arch, arguments)]
            for word in own + [f"-D__AMDGCN_WAVEFRONT_SIZE={wavefront(arch)}"]:
                words += [f"-Xarch_{arch}", word]
    return words + arguments


if __name__ == "__main__":
    os.execv(CLANG, command(sys.argv[1:]))
