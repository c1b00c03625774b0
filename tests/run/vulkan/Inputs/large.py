"""large.py FOLDER: many kernels, many early returns and many loops, without timing anything."""
import os
import re
import subprocess
import sys

import harness

folder = harness.make_folder(sys.argv[1])


def peak_memory(text: str) -> int:
    source = folder / "large.cl"
    source.write_text(text)
    compiler = subprocess.Popen(["gantry", harness.TARGET, source, "-o", folder / "large.spv"],
                                env=dict(os.environ, GANTRY_CACHE="0"))
    _, status, usage = os.wait4(compiler.pid, 0)
    assert status == 0
    return usage.ru_maxrss


def check_memory(count: int, piece: str, whole: str = "%s") -> None:
    few, many = (peak_memory(whole % "".join(piece.replace("N", str(i)) for i in range(size)))
                 for size in (count, 2 * count))
    assert many < 2 * few, (piece, few, many)


def check_early_returns(count: int) -> None:
    tests = "".join(f"    if (x == {i}) return values[{i % 8}] + {i};\n" for i in range(count))
    source = folder / "returns.cl"
    source.write_text(f"int find(global int *values, int x) {{\n{tests}    return -1;\n}}\n"
                      "kernel void run(global int *values, global int *results) {\n"
                      "    results[get_local_id(0)] = find(values, values[get_local_id(0)]);\n}\n")
    values = [0, 31, 32, 33, count // 2, count - 40, count - 1, count]
    launch = ["--size=8", ",".join(map(str, values)), "0*8", "--print=1"]
    expected = [values[x % 8] + x if x < count else -1 for x in values]
    for name, output in harness.launch_at_each_level(source, folder, [launch],
                                                     harness.drivers()[:1]):
        assert [int(word) for word in output.split()[2:]] == expected, name
    # The validator's work is the sum of the blocks' depths.
    merges: list[str] = []
    depths = []
    for line in harness.run("gantry", harness.TARGET, "-O0", "-S", source, "-o", "-").splitlines():
        if label := re.search(r"(%\d+) = OpLabel", line):
            merges = [merge for merge in merges if merge != label[1]]
            depths.append(len(merges))
        merges += re.findall(r"OpSelectionMerge (%\d+)", line)
    assert len(depths) > count and sum(depths) < 10 * len(depths), sum(depths) / len(depths)


def check_refused(body: str, reason: str) -> None:
    source = folder / "refused.cl"
    source.write_text(f"kernel void run(global volatile int *p) {{\n{body}p[1]++;\n}}\n")
    result = subprocess.run(["gantry", harness.TARGET, source, "-o", folder / "refused.spv"],
                            text=True, stderr=subprocess.PIPE)
    assert result.returncode and reason in result.stderr, result.stderr


KERNEL = "kernel void run(global int *p, int t) { int sum = 0; %s p[t] = sum; }"
check_memory(2000, "kernel void kN(global int *p) { p[get_local_id(0)] = N; }\n")
check_memory(500, "for (int i = 0; i < p[t + N]; i++) sum += p[i];\n", KERNEL)
check_memory(500, "if (p[t + N]) return; if (p[N]) p[sum++] = N;\n", KERNEL)
check_early_returns(200)
check_early_returns(1100)  # With over 2,000 blocks, it takes the other way through LLVM's passes.
# lavapipe computes nonsense in a nest of over 80.
check_refused("for (int i = 0; i < p[0]; i++)\n" * 65, "nested more than 64 deep")
check_refused("while (*p);\n" * 10001, "over 10000 loops")
check_refused("if (*p) return;\n" * 20001, "over 20000 jumps to one place")
