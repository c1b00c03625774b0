"""A CUDA rebuild after a kernel edit, for three archs: Gantry beside clang and nvcc.

usage: cuda.py BUILD
"""
import os
import shutil
import tempfile
from pathlib import Path

from harness import Action, build_folder, print_header, print_row, race, run, seconds
from reference import CLANG
from workloads import Source

GANTRY = build_folder() / "driver" / "gantry"
ARCHS = ["80", "89", "90"]
ROUNDS = 5


def cuda_source(name: str) -> Source:
    """The HIP benchmark's file, in CUDA's spelling."""
    source = Source(Path(), name)
    source.text = source.text.replace("hip/hip_", "cuda_").replace("hip", "cuda")
    source.text = source.text.replace("__shfl_down(", "__shfl_down_sync(~0u, ")
    source.path = source.path.with_suffix(".cu")
    source.edit()
    return source


def rebuild(nvcc: str, name: str) -> None:
    source = cuda_source(name)
    common: list[str | Path] = ["-O2", "-std=c++17", "-c", source.path]
    offload = [f"--offload-arch=sm_{arch}" for arch in ARCHS]
    # Like clang, nvcc is asked for no PTX in the fat binary.
    gencode = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in ARCHS]
    rivals: dict[str, Action] = {
        "Gantry": lambda: run([GANTRY, *offload, *common]),
        "clang": lambda: run([CLANG, *offload, *common]),
        "nvcc": lambda: run([nvcc, "--threads", "2", *gencode, *common]),
    }
    for _ in range(2):
        rivals["Gantry"]()
        source.edit()
    times = race(rivals, ROUNDS, source.edit)
    ours = times.pop("Gantry")
    print_row(f"Kernel edit, {source.path}, three archs", seconds(ours),
              *(f"{seconds(time)} ({time / ours:.2f}x)" for time in times.values()),
              "4x clang, 2x nvcc")


def main() -> None:
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if not nvcc:
        print("Skipped: the CUDA toolkit is not installed.")
        return
    print_header("Work", "Gantry", "clang", "`nvcc --threads 2`", "Target")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["GANTRY_CACHE_DIR"] = f"{folder}/cache"
        rebuild(nvcc, "typical.hip")


if __name__ == "__main__":
    main()
