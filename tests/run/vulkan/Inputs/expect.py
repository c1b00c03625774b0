"""expect.py SOURCE FOLDER: the source's LAUNCH lines must print its EXPECT lines."""
import difflib
import re
import sys
from pathlib import Path

import harness

source = Path(sys.argv[1])
launches = [line.split() for line in re.findall(r" LAUNCH: (.*)", source.read_text())]
expected = re.findall(r" EXPECT: (.*)", source.read_text())
folder = harness.make_folder(sys.argv[2])
for name, output in harness.launch_at_each_level(source, folder, launches, harness.drivers()):
    if not expected or output.splitlines() != expected:
        difference = difflib.unified_diff(expected, output.splitlines(), "expected", name)
        sys.exit("\n".join(difference))
