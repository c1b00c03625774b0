"""Holds gantry-nvcc against `nvcc --help`: each option there is refused by name, is listed as
having no effect and has none, or changes the plan. All its spellings mean the same."""
import re
import subprocess
import sys

# A value for each option whose help lists none, where "1" will not do.
VALUES = {
    "--gpu-architecture": ["sm_80"], "--gpu-code": ["sm_80"], "--compiler-bindir": ["g++"],
    "--generate-code": ["arch=compute_80,code=sm_80"], "--options-file": ["options.txt"],
    "--compiler-options": ["-fPIC"], "--optimize": ["2"], "--dependency-output": ["a.deps"],
}
# What else a command needs for the option to matter.
CONTEXTS = {
    "--gpu-code": ["-arch=compute_75"], "--dopt": ["-G"], "--keep-dir": ["--keep"],
    "--dependency-output": ["-MD"], "--dependency-target-name": ["-MD"],
    "--generate-dependency-targets": ["-MD"], "--output-directory": ["-MD"],
    "--forward-unknown-to-host-compiler": ["-fPIC"], "--forward-unknown-to-host-linker": ["-fPIC"],
    "--forward-unknown-opts": ["-fPIC"],
}
# These decide how the commands run, which their text does not show.
NOT_IN_PLAN = {"--dryrun", "--threads"}


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, 1), (command, result)
    text = re.sub(r"/gantry-[0-9a-f]{16}/|-cuid=\w+", "", result.stdout + result.stderr)
    return result.returncode, text


def plan(*words):
    return output_of("gantry-nvcc", "--dryrun", "a.cu", *words)


def nvcc_options():
    text = output_of("nvcc", "--help")[1]
    for block in re.split(r"\n\n(?=--)", text)[1:]:
        found = re.match(r"(--[\w-]+)(.*?)\((-[\w-]+)\) *\n", block.split("\n")[0] + "\n")
        name, argument, short = found.groups() if found else (block.split()[0], "", None)
        listed = re.search(r"[{\[](.*)[}\]]", argument)
        allowed = re.search(r"Allowed values for this option: (.*?)\.", block, re.DOTALL)
        if name in VALUES:
            values = VALUES[name]
        elif listed or allowed:
            values = re.findall(r"[\w+-]+", (listed or allowed)[1])
        else:
            values = ["1"] if argument.strip() or name == "--qpp-config" else [None]
        yield name, short or name, values


our_help = output_of("gantry-nvcc", "--help")[1]
ours = dict(re.findall(r"^  (--[\w-]+) \(\S+\) +(\w+)", our_help, re.MULTILINE))
problems = []
options = list(nvcc_options())
assert len(options) > 120, len(options)
for name, short, values in options:
    context = CONTEXTS.get(name, [])
    without = plan(*context)
    changes = False
    for value in values:
        forms = [[name], [short]] if value is None else [[name, value], [f"{short}={value}"]]
        first, second = (plan(*context, *form) for form in forms)
        changes |= first != without
        if first[0] or second[0]:
            if not all(status and f"'{spelling}" in text and "is not supported" in text
                       for (status, text), spelling in [(first, name), (second, short)]):
                # This one is always reported by its long name.
                if f"'{name}=true' is not supported" not in second[1]:
                    problems.append(f"{name} {value}: {first[1][-200:]}")
        elif first != second:
            problems.append(f"{name} {value}: its spellings differ")
    expected = {"refused": True, "has": False, "translated": name not in NOT_IN_PLAN}
    if expected.get(ours.get(name)) != changes:
        problems.append(f"{name}: listed as '{ours.get(name)}', but changes is {changes}")
sys.exit("\n".join(problems) or 0)
