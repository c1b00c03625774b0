#!/usr/bin/env python3
"""Our kernels against the same ones in GLSL, built by glslang, as lavapipe runs them.

The GLSL is written the usual way, with storage buffers and a fixed workgroup size. The two take
turns, each time is the least of its dispatches, and both must write the same bytes. Each pair asks
for the same accuracy, but for the last, which shows what correct rounding costs.
"""
import array
import glob
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness

ROUNDS = 3
DISPATCHES = 4
COUNT = 1 << 21
ORDER = 256


@dataclass
class Kernel:
    """It has three buffers of floats, a, b and result, and then an int, n."""
    name: str
    size: tuple[int, int]
    groups: tuple[int, int]
    n: int
    shared: str
    body: str
    flags: tuple[str, ...] = ()


# Both languages allow a quotient 2.5 ulp. These divide by powers of two, so any way is exact.
DIVISION = """
        int i = GLOBAL_X;
        if (i < n)
            result[i] = a[i] / (b[i] * b[i] - a[i] * b[i] + 4.0f);"""
ROOT = """
        int i = GLOBAL_X;
        if (i < n)
            result[i] = sqrt(a[i] * b[i]) / (b[i] * b[i] - a[i] * b[i] + 4.0f);"""

KERNELS = [
    Kernel("SAXPY", (256, 1), (COUNT // 256, 1), COUNT, "", """
        int i = GLOBAL_X;
        if (i < n)
            result[i] = 2.0f * a[i] + b[i];"""),
    Kernel("Tiled matrix product", (16, 16), (ORDER // 16, ORDER // 16), ORDER,
           "float left[16][16], right[16][16];", """
        int x = LOCAL_X, y = LOCAL_Y, column = GLOBAL_X, row = GLOBAL_Y;
        float sum = 0.0f;
        for (int tile = 0; tile < n; tile += 16) {
            left[y][x] = a[row * n + tile + x];
            right[y][x] = b[(tile + y) * n + column];
            BARRIER;
            for (int k = 0; k < 16; k++)
                sum += left[y][k] * right[k][x];
            BARRIER;
        }
        result[row * n + column] = sum;"""),
    Kernel("Reduction", (256, 1), (COUNT // 1024, 1), COUNT // 4, "float partial[256];", """
        int t = LOCAL_X, i = GLOBAL_X;
        partial[t] = i < n ? a[i] : 0.0f;
        BARRIER;
        for (int stride = 128; stride > 0; stride >>= 1) {
            if (t < stride)
                partial[t] += partial[t + stride];
            BARRIER;
        }
        if (t == 0)
            result[GROUP_X] = partial[0];"""),
    Kernel("Division", (256, 1), (COUNT // 256, 1), COUNT, "", DIVISION),
    Kernel("Division and root, fast math", (256, 1), (COUNT // 256, 1), COUNT, "", ROOT,
           ("-cl-fast-relaxed-math",)),
    Kernel("The same, correctly rounded (GLSL is not)", (256, 1), (COUNT // 256, 1), COUNT, "",
           ROOT, ("-cl-fp32-correctly-rounded-divide-sqrt",)),
]


def opencl(kernel: Kernel) -> str:
    return f"""
#define GLOBAL_X get_global_id(0)
#define GLOBAL_Y get_global_id(1)
#define LOCAL_X get_local_id(0)
#define LOCAL_Y get_local_id(1)
#define GROUP_X get_group_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
kernel void run(global const float *a, global const float *b, global float *result, int n) {{
    {"local" if kernel.shared else ""} {kernel.shared}
    {kernel.body}
}}
"""


def glsl(kernel: Kernel) -> str:
    return f"""#version 450
#define GLOBAL_X int(gl_GlobalInvocationID.x)
#define GLOBAL_Y int(gl_GlobalInvocationID.y)
#define LOCAL_X int(gl_LocalInvocationID.x)
#define LOCAL_Y int(gl_LocalInvocationID.y)
#define GROUP_X int(gl_WorkGroupID.x)
#define BARRIER barrier()
layout(local_size_x = {kernel.size[0]}, local_size_y = {kernel.size[1]}) in;
layout(binding = 0) readonly buffer A {{ float a[]; }};
layout(binding = 1) readonly buffer B {{ float b[]; }};
layout(binding = 2) buffer Result {{ float result[]; }};
layout(push_constant) uniform Arguments {{ int n; }};
{"shared" if kernel.shared else ""} {kernel.shared}
void main() {{ {kernel.body} }}
"""


def glsl_reflection(kernel: Kernel) -> str:
    bindings = [{"name": name, "kind": "storage_buffer", "set": 0, "binding": index}
                for index, name in enumerate(["a", "b", "result"])]
    return json.dumps({"version": 1, "vulkan": "1.3", "entry_points": [{
        "name": "main", "workgroup_size": [*kernel.size, 1],
        "bindings": [*bindings, {"name": "n", "kind": "push_constant", "size": 4}]}]})


def build(kernel: Kernel, folder: Path) -> None:
    (folder / "ours.cl").write_text(opencl(kernel))
    (folder / "glsl.comp").write_text(glsl(kernel))
    (folder / "glsl.json").write_text(glsl_reflection(kernel))
    harness.run([harness.build_folder() / "driver/gantry",
                 "--target=spirv-unknown-vulkan1.3-compute",
                 *kernel.flags, "ours.cl", "-o", "ours.spv", "--reflect=ours.json"], folder,
                GANTRY_CACHE="0")
    harness.run(["glslangValidator", "--target-env", "vulkan1.2", "glsl.comp", "-o", "glsl.spv"],
                folder)


def least_seconds(kernel: Kernel, rival: str, driver: str, folder: Path) -> float:
    output = subprocess.check_output(
        [harness.build_folder() / "tests/run/builtins/vulkan-launch", f"{rival}.spv",
         f"{rival}.json", "--size={},{}".format(*kernel.size),
         "--groups={},{}".format(*kernel.groups), "@input", "@input", "@input", str(kernel.n),
         f"--time={DISPATCHES}", f"--save=2:{rival}.out"],
        cwd=folder, env={**os.environ, "VK_ICD_FILENAMES": driver}, text=True)
    return float(output.split("=")[1])


def compare(kernel: Kernel, source: str, driver: str, folder: Path) -> None:
    rounds = [[least_seconds(kernel, rival, driver, folder) for rival in ("ours", "glsl")]
              for _ in range(ROUNDS)]
    if (folder / "ours.out").read_bytes() != (folder / "glsl.out").read_bytes():
        sys.exit(f"{kernel.name}: the results differ")
    ours, theirs = (min(times[rival] for times in rounds) for rival in (0, 1))
    harness.print_row(kernel.name, source, harness.seconds(ours), harness.seconds(theirs),
                      f"{ours / theirs:.2f}x")


def main() -> None:
    if not shutil.which("glslangValidator"):
        print("Skipped: install glslang-tools.")
        return
    prefixes = {"system": Path("/usr"), "conda-forge": harness.TOOLS / "checkers"}
    harness.print_header("Kernel", "lavapipe", "Gantry", "GLSL", "Gantry's time over GLSL's")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Small whole numbers, so that every sum is exact however it is fused.
        (folder / "input").write_bytes(array.array("f", (i % 7 for i in range(COUNT))).tobytes())
        for kernel in KERNELS:
            build(kernel, folder)
            for source, prefix in prefixes.items():
                for driver in sorted(glob.glob(f"{prefix}/share/vulkan/icd.d/lvp_icd*"))[-1:]:
                    compare(kernel, source, driver, folder)


if __name__ == "__main__":
    main()
