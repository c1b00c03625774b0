"""The HIP runtime's own costs on lavapipe, beside bare Vulkan and memcpy in the same process, and
what the sanitizers add to a kernel's CPU time.

Usage: runtime.py BUILD_DIR
"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import TOOLS, build_folder, print_header, print_row, run

EMPTY_SHADER = """#version 450
layout(push_constant) uniform Arguments { int unused; };
void main() {}
"""

ROWS = {
    "waited": ("One launch, then a wait", "Vulkan dispatch and fence", "us"),
    "queued": ("1,000 launches, then a wait", "1,000 dispatches in one command buffer", "us"),
    "upload": ("64 MiB to the device", "`memcpy`", "us"),
    "within": ("64 MiB within the device", "`memcpy`", "us"),
    "download": ("64 MiB from the device", "`memcpy`", "us"),
    "memory": ("Peak memory after 100,000 more launches", "after the first 10,000", "KiB"),
}


def measure(build: Path, driver: Path) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        shader, program = Path(folder, "empty.spv"), Path(folder, "runtime")
        subprocess.run(["glslangValidator", "--quiet", "-V", "--stdin", "-S", "comp", "-o", shader],
                       input=EMPTY_SHADER, text=True, check=True)
        run([build / "driver" / "gantry-clang++", "--offload-arch=vulkan", "-O2",
             Path(__file__).parent / "Inputs" / "runtime.hip", "-lvulkan", "-o", program])
        output = subprocess.check_output([program, shader], text=True,
                                         env={**os.environ, "VK_ICD_FILENAMES": str(driver)})
    return {name: [float(number) for number in numbers]
            for name, *numbers in map(str.split, output.splitlines())}


def kernel_times(build: Path, drivers: list[Path], option: str) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "sanitized")
        run([build / "driver" / "gantry-clang++", "--offload-arch=vulkan", "-O2", option,
             Path(__file__).parent / "Inputs" / "sanitized.hip", "-o", program])
        outputs = [subprocess.check_output([program], text=True,
                                           env={**os.environ, "VK_ICD_FILENAMES": str(driver)})
                   for driver in drivers]
    return [{name: float(time) for name, time in map(str.split, output.splitlines())}
            for output in outputs]


def print_sanitizers(build: Path, system_driver: Path) -> None:
    drivers = [system_driver, *TOOLS.glob("checkers/share/vulkan/icd.d/lvp_icd*.json")]
    times = [kernel_times(build, drivers, option)
             for option in ("-fno-sanitize=all", "-fsanitize=address", "-fsanitize=thread")]
    print_header("Kernel", "lavapipe", "CPU time", "`address` / plain", "`thread` / plain")
    for source, plain, address, thread in zip(["The system's", "conda-forge's"], *times):
        for name, time in plain.items():
            print_row(f"`{name}`", source, f"{time:,.0f} us", f"{address[name] / time:.1f}",
                      f"{thread[name] / time:.1f}")


def main() -> None:
    driver = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
    if not driver:
        sys.exit("lavapipe is not installed: apt install mesa-vulkan-drivers")
    # Waking a thread on another core costs several launches, and where threads land is chance.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    results = measure(build_folder(), driver)
    print_header("HIP on Vulkan", "Gantry", "Baseline", "Its cost", "Gantry / baseline")
    for name, (work, baseline, unit) in ROWS.items():
        ours, theirs = results[name]
        print_row(work, f"{ours:,.0f} {unit}", baseline, f"{theirs:,.0f} {unit}",
                  f"{ours / theirs:.2f}")
    print()
    print_sanitizers(build_folder(), driver)


if __name__ == "__main__":
    main()
