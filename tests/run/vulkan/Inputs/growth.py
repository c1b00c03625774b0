"""growth.py FOLDER: counts, under valgrind, the instructions that the generator executes."""
import re
import sys

import harness

folder = harness.make_folder(sys.argv[1])

# An early return, a loop, a local variable, a call, and a shuffle that only some lanes reach.
PIECE = """
    if (p[t + N] == N) return;
    for (int i = 0; i < p[N]; i++) sum += p[i];
    int vN = next(p, sum);
    if (vN) sum += __builtin_amdgcn_ds_bpermute(4, vN);
"""
KERNEL = """
__attribute__((device)) int next(int *p, int i) { return i < 0 ? 0 : p[i]; }
__attribute__((global)) void run(int *p) {
    int t = __builtin_amdgcn_workitem_id_x(), sum = 0;
    %s
    p[t] = sum;
}
"""


def count_instructions(pieces: int) -> int:
    (folder / "long.hip").write_text(
        KERNEL % "".join(PIECE.replace("N", str(i)) for i in range(pieces)))
    harness.run("clang", "--offload-arch=amdgcnspirv", "--offload-device-only", "-nogpuinc",
                "--no-gpu-bundle-output", "-nogpulib", "-O2", "-Xclang", "-disable-llvm-passes",
                "-emit-llvm", "-c", "long.hip", "-o", "long.bc", folder=folder)
    harness.run("valgrind", "--quiet", "--tool=cachegrind", "--cache-sim=no",
                "--cachegrind-out-file=counts", "gantry-spirv", harness.TARGET, "long.bc",
                "-o", "long.module", folder=folder)
    return int(re.findall(r"summary: (\d+)", (folder / "counts").read_text())[0])


start, few, many = (count_instructions(pieces) for pieces in (1, 60, 480))
growth = (many - start) / (few - start)
print(start, few, many, growth)
assert growth < 10
