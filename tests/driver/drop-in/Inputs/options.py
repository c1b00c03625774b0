"""options.py OPTIONS_INC: Gantry splits each of clang's options from its values as clang does.

Each option that takes values is followed by that many names of files. None may be seen as an input.
"""
import re
import subprocess
import sys
from pathlib import Path

text = Path(sys.argv[1]).read_text()
PREFIXES = {"1": ["-"], "3": ["-", "--"], "6": ["--"], "8": ["--", "-"], "12": ["-"]}
# These end the run early, or mean something else before a file.
STEERING = {"-o", "--output", "-x", "--language", "-target", "-Xarch_", "-Xarch_host",
            "-Xarch_device", "-Xopenmp-target", "-Xopenmp-target=", "--print-file-name",
            "--print-prog-name", "-working-directory"}
ROW = re.compile(r"^OPTION\((\d+), \d+ /\* [-/]+(\S+) \*/, \w+, (\w+), \w+, \w+, "
                 r"(?:nullptr|\"[^\"]*\"), [^,]+, ([^,]+), (\d+),", re.MULTILINE)

words, checked = [], 0
for prefixes, name, kind, visibility, count in ROW.findall(text):
    values = {"Separate": 1, "JoinedOrSeparate": 1, "JoinedAndSeparate": 1,
              "MultiArg": int(count)}.get(kind)
    for spelling in (prefix + name for prefix in PREFIXES[prefixes]):
        if values and "DefaultVis" in visibility and spelling not in STEERING:
            words += [spelling] + [f"value-of{spelling}.hip"] * values
            checked += 1
assert checked > 150, checked

Path("real.hip").touch()
result = subprocess.run(["gantry", "-ccc-print-phases", "-c", *words, "real.hip"],
                        capture_output=True, text=True, check=False)
print(result.stderr)
sys.exit(result.returncode or set(re.findall(r'input, "(.*)"', result.stderr)) != {"real.hip"})
