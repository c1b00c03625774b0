"""random_kernels.py FIRST COUNT OPTION...: for each seed, makes a file of kernels that share
functions and variables, edits it a few times, and compares every image with clang's."""
import random
import subprocess
import sys
from pathlib import Path

EDITS = 2
PROCESSORS = ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100"]
OPTIONS = [[], [], [], ["-O1"], ["-O3"], ["-Os"], ["-ffunction-sections"], ["-fdata-sections"]]
PROLOGUE = """
#define X8(x) x x x x x x x x
#define SHARED __attribute__((shared))
typedef float Vector __attribute__((ext_vector_type(2)));
struct Pair { int a; long b; };
template <int N> __device__ int instance[N] = {N};
extern SHARED int dynamic[];
__global__ void ballast(int *p) { asm volatile(X8(X8(X8(X8("; comment ")))) :); }
"""
# Each has a definition and a use.
VARIABLES = [
    ("__device__ int {name}[{size}];", "{name}[*p]++"),
    ("__device__ char {name}[{size}] = {{{size}}};", "{name}[*p]++"),
    ("__attribute__((constant)) long {name}[{size}] = {{1}};", "{name}[*p - 1]"),
    ("static __device__ const int {name}[] = {{{size}, 7, 1, 9}};", "{name}[*p]"),
    ("static __device__ const short {name}[] = {{{size}, 2, 3, 8, 5}};", "{name}[*p + 1]"),
    ("static __device__ int {name}[{size}];", "{name}[*p]++"),
    ("alignas(256) __device__ const int {name}[2] = {{{size}}};", "{name}[*p]"),
    ('__device__ const char *{name}[] = {{"a{size}", "b"}};', "*{name}[*p]"),
    ("__device__ int {name}_to[9], *{name} = {name}_to + 2;", "*{name}"),
    ("__attribute__((used)) static __device__ int {name} = {size};", "{name}++"),
    ("", "instance<{size}>[*p]++"),
]
# Each has a type, how to make it of the integer `all`, and how to make an integer of it.
RESULTS = [("int", "all", "{}"), ("void", "(void)(*p = all)", "({}, 1)"),
           ("Pair", "Pair{all, *p}", "{}.b"), ("Vector", "(Vector)(all)", "(int){}.y"),
           ("int *", "p + all", "*{}")]
ARGUMENTS = ["p, 3", "p, all", "&local, 9"]
FUNCTION_KINDS = ["static", "inline", "", "static __attribute__((cold))", "__attribute__((weak))"]


def make_body(chance, uses, is_kernel):
    lines = ["int all = 1, local = *p;"]
    for _ in range(chance.randint(1, 4)):
        use = chance.choice(uses).replace("ARGUMENTS", chance.choice(ARGUMENTS))
        lines.append(chance.choice([
            f"all += {use};", f"all ^= {use};", f"if (p[2]) all *= {use};",
            f'all += "text {chance.randint(1, 5)}"[all];',
            "for (int *q = p; *q; q += all) all += q[q[1]] * q[q[2]];",
            f"{{ SHARED int kept[{chance.randint(2, 40)}]; all += kept[all]++ + dynamic[all]; }}"
            if is_kernel else "all += n;"]))
    return " ".join(lines)


def make_source(seed, versions):
    """Each definition has its own generator, so that an edit changes only that one."""
    layout = random.Random(seed)
    lines, uses = [PROLOGUE], ["p[1]"]
    for index, version in enumerate(versions):
        own = random.Random(f"{seed} {index} {version}")
        name, kind = f"name{index}", layout.choice("vvffkkk")
        if kind == "v":
            definition, use = (part.format(name=name, size=own.randint(1, 30))
                               for part in layout.choice(VARIABLES))
            lines.append(definition)
            uses.append(use)
        elif kind == "f":
            result, make, use = layout.choice(RESULTS)
            lines.append(f"{layout.choice(FUNCTION_KINDS)} __attribute__((noinline)) __device__ "
                         f"{result} {name}(int *p, int n) "
                         f"{{ {make_body(own, uses, False)} return {make}; }}")
            uses += [use.format(f"{name}(ARGUMENTS)")] * 2
        else:
            kernel = f"__global__ void {name}(int *p) {{ {make_body(own, uses, True)} *p = all; }}"
            lines.append(kernel if layout.random() < 0.5 else
                         f"template <int> {kernel} template __global__ void {name}<1>(int *);")
    return "\n".join(lines) + "\n"


def check(seed, options):
    """Gives how many of its builds reused a kernel."""
    chance = random.Random(seed)
    versions, reusing = [0] * 16, 0
    command = [f"--offload-arch={chance.choice(PROCESSORS)}", "-O2", *chance.choice(OPTIONS),
               "--cuda-device-only", "--no-gpu-bundle-output", "-mcode-object-version=5", "-cuid=1",
               "-w", "-c", "random.hip", *options]
    for _ in range(1 + EDITS):
        Path("random.hip").write_text(make_source(seed, versions))
        subprocess.run(["clang", *command, "-o", "theirs"], check=True)
        log = subprocess.run(["gantry", *command, "--explain", "-o", "ours"], check=True, text=True,
                             stderr=subprocess.PIPE).stderr
        print(seed, *command[:3], log.splitlines()[0])
        assert Path("ours").read_bytes() == Path("theirs").read_bytes(), "the images differ"
        assert "cannot take apart" not in log and "in one go" not in log
        reusing += " kernels" in log and "together" not in log and "reused 0 of" not in log
        versions[chance.randrange(len(versions))] += 1
    return reusing


first, count = map(int, sys.argv[1:3])
print("Builds that reused a kernel:",
      sum(check(seed, sys.argv[3:]) for seed in range(first, first + count)))
