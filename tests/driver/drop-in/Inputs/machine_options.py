"""machine_options.py OPTIONS_INC: each -m option changes each side's -cc1 line as it does in clang.

The options are tried many at a time, without those that clang itself rejects.
"""
import re
import shlex
import subprocess
import sys
from pathlib import Path

MODELS = ["--offload-arch=gfx90a a.hip", "--offload-arch=sm_80 -x cuda a.hip",
          "-fopenmp --offload-arch=gfx90a a.c"]
WITH_VALUES = ["-march=native", "-mtune=skylake", "-mfpmath=sse", "-mcmodel=medium", "-masm=intel",
               "-malign-branch=jmp", "-mprefer-vector-width=256", "-mcode-object-version=5"]
# These change the host's triple or the compiler's action. The last two are for the assembler, which
# clang 23 runs for a device only when it links.
OTHER_KIND = re.compile(r"-m(16|32|64|x32|iamcu|aix..|odule-.*|.*=help|v\d+t?"
                        r"|.*linker-compatible|.*relax-all)$")


def commands(words):
    """The commands that -### prints, and the errors."""
    lines = subprocess.run([*words, "-###"], capture_output=True, text=True).stderr.splitlines()
    return ([shlex.split(line) for line in lines if line.startswith(' "')],
            [line for line in lines if ": error: " in line])


def by_side(found):
    sides = {"host": set(), "device": set()}
    for words in found:
        if "-cc1" in words:
            on_device = "-fcuda-is-device" in words or "-fopenmp-is-target-device" in words
            sides["device" if on_device else "host"] |= {
                word for word in words if "/" not in word and "cuid" not in word}
    return sides


def with_gantry(words):
    planned, errors = commands(["gantry", *words])
    found = []
    for command in planned:
        if command[0].endswith("/clang"):
            # Clang wants its input to exist, and the host's IR does not.
            more, its_errors = commands([re.sub(r"^/.*/gantry-\w+/.*\.bc$", "a.bc", word)
                                         for word in command])
            found += more
            errors += its_errors
    assert not errors, errors
    return by_side(found)


def accepted_batches(base, options):
    """Yields lists of options that clang takes together, each with clang's commands."""
    found, errors = commands(["clang", *base, *options])
    named = set(re.findall(r"-m[\w.+-]+", " ".join(errors)))
    rest = [option for option in options if option.split("=")[0] not in named]
    if not errors:
        yield options, by_side(found)
    elif len(rest) < len(options):
        yield from accepted_batches(base, rest)
    elif len(options) > 1:
        yield from accepted_batches(base, options[::2])
        yield from accepted_batches(base, options[1::2])


flags = re.findall(r"^OPTION\(\d+, \d+ /\* (-m\S+) \*/, \w+, Flag, [^\n]*DefaultVis",
                   Path(sys.argv[1]).read_text(), re.MULTILINE)
flags = [flag for flag in flags if not OTHER_KIND.match(flag)]
halves = [[flag for flag in flags if flag.startswith("-mno-")],
          [flag for flag in flags if not flag.startswith("-mno-")] + WITH_VALUES]
Path("a.bc").touch()
for model in MODELS:
    base = ["-c", "-nogpuinc", "-nogpulib", "-Wno-everything", *model.split()]
    clang_before, before = by_side(commands(["clang", *base])[0]), with_gantry(base)
    checked = 0
    for options, expected in (batch for half in halves for batch in accepted_batches(base, half)):
        got = with_gantry(base + options)
        checked += len(options)
        for side in got:
            # Words in which the two differ without any option do not count.
            differing = (got[side] ^ expected[side]) - (before[side] ^ clang_before[side])
            assert not differing, (model, side, differing)
    print(f"{model}: {checked} options")
    assert checked > 250
