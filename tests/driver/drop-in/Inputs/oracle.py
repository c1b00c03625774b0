"""Holds Gantry against clang: oracle.py CHECK TEST_FILE COMMON_ARGUMENT...

Each line of the test file that starts with the check's name and a colon gives further arguments.
  PLAN      -ccc-print-phases and -ccc-print-bindings are the same, temporary names aside
  COMMANDS  each front end and device linker gets the same words, but for those in OURS
  IMAGES    the device images in the output are the same bytes
A version before the colon, as in "PLAN 20:", skips the line with an older clang.
"""
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

from images import images

CLANG_MAJOR = int(subprocess.check_output(["clang", "-dumpversion"], text=True).split(".")[0])
# Gantry states the denormal mode, links device libraries itself, mends an old ROCm, and silences
# warnings about options that only the other side uses.
OURS = re.compile(r"-fdenormal-fp-math|--no-offloadlib|-nogpulib|-mlink-builtin-bitcode|.*/hip\.bc"
                  r"|.*daz_opt|-idirafter$|.*/amdgpu/include$|-include$|__gantry_"
                  r"|-Wno-unused-command-line-argument$"
                  + ("|.*rounded_sqrt" if CLANG_MAJOR >= 23 else ""))
OUTPUTS = re.compile(r".*\.(o|out|hipfb)$|/dev/null$")


def run(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{shlex.join(command)}\n{result.stderr}")
    return result.stderr


def plan(driver: str, arguments: list[str]) -> list[str]:
    text = "".join(run(driver, *arguments, "-Qunused-arguments", option)
                   for option in ("-ccc-print-phases", "-ccc-print-bindings"))
    return re.sub(r'"/[^"]*\.(\w+)"', r"TEMPORARY.\1", text).splitlines()


def jobs(*command: str) -> list[list[str]]:
    printed = [shlex.split(line) for line in run(*command, "-###").splitlines()
               if line.startswith(' "')]
    return [job for each in printed for job in
            (jobs(*each) if each[0].endswith("clang") and "-cc1" not in each[1] else [each])]


def commands(driver: str, arguments: list[str]) -> list[str]:
    return sorted(
        f"{job[job.index('-triple') + 1] if '-triple' in job else 'lld'} {word}"
        for job in jobs(driver, *arguments) if "-triple" in job or job[0].endswith("lld")
        for words in job[1:]
        for word in (re.split("[=,]", words) if "-mattr=" in words else [words])
        if not OURS.match(word) and not OUTPUTS.match(word))


def device_images(driver: str, arguments: list[str]) -> list[str]:
    run(driver, *arguments, "-o", "output")
    return images("output")


def main() -> int:
    name, test, *common = sys.argv[1:]
    check = {"PLAN": plan, "COMMANDS": commands, "IMAGES": device_images}[name]
    cases = [case for since, case in
             re.findall(rf"^{name}( \d+)?:(.*)", Path(test).read_text(), re.MULTILINE)
             if int(since or 0) <= CLANG_MAJOR]
    failed = not cases
    for case in cases:
        theirs, ours = (check(driver, common + shlex.split(case)) for driver in ("clang", "gantry"))
        if theirs != ours or not ours:
            failed = True
            print(f"{name}:{case}\n  only clang: {list(Counter(theirs) - Counter(ours))}\n"
                  f"  only Gantry: {list(Counter(ours) - Counter(theirs))}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
