"""large.py FOLDER: many kernels, many early returns and many loops, without timing anything."""
import os
import re
import subprocess
import sys

import harness

folder = harness.make_folder(sys.argv[1])


def peak_memory(kernels: int) -> int:
    source = folder / "kernels.cl"
    source.write_text("".join(f"kernel void k{i}(global int *p) {{ p[get_local_id(0)] = {i}; }}\n"
                              for i in range(kernels)))
    compiler = subprocess.Popen(["gantry", harness.TARGET, source, "-o", folder / "kernels.spv"],
                                env=dict(os.environ, GANTRY_CACHE="0"))
    _, status, usage = os.wait4(compiler.pid, 0)
    assert status == 0
    return usage.ru_maxrss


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


def check_many_loops(count: int) -> None:
    """With LICM, this takes minutes."""
    loops = "".join(f"for (int i = 0; i < p[t + {i}]; i++) sum += p[i];\n" for i in range(count))
    source = folder / "loops.cl"
    source.write_text("kernel void run(global int *p, int t) {\n"
                      f"int sum = 0;\n{loops}p[t] = sum;\n}}\n")
    harness.compile_module(source, "-O2", folder)


def check_deep_loops() -> None:
    """lavapipe computes nonsense in a nest of over 80."""
    source = folder / "nest.cl"
    source.write_text("kernel void run(global volatile int *p) {\n"
                      + "for (int i = 0; i < p[0]; i++)\n" * 65 + "p[1]++;\n}\n")
    result = subprocess.run(["gantry", harness.TARGET, source, "-o", folder / "nest.spv"],
                            text=True, stderr=subprocess.PIPE)
    assert result.returncode and "nested more than 64 deep" in result.stderr, result.stderr


few, many = peak_memory(2000), peak_memory(4000)
assert many < 2 * few, (few, many)
check_early_returns(200)
check_many_loops(800)
check_deep_loops()
