"""loop_limit.py SOURCE FOLDER: each kernel counts to its first buffer's number, in its second."""
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import harness

folder = harness.make_folder(sys.argv[2])
harness.compile_module(Path(sys.argv[1]), "-O2", folder)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def launch(driver: str, entry: str, count: int, *words: str) -> str:
    environment = dict(os.environ, VK_ICD_FILENAMES=driver)
    environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"
    result = subprocess.run(["vulkan-launch", "--validate", "module.spv", "module.json",
                             f"--entry={entry}", str(count), f"0*{count + 1}", "--print=1", *words],
                            cwd=folder, env=environment, text=True, capture_output=True)
    if result.returncode == -signal.SIGSEGV:
        return "ended"
    if result.returncode and f"the driver cut the loops of {entry} short" in result.stderr:
        return "reported"
    return "right" if result.stdout.startswith(f"1 = {count} ") else result.stderr or "wrong"


# Given either constant, the launcher sets neither, like a host that knows nothing of them.
UNAWARE = "loop_limit_flag_high=0"
for entry in json.loads((folder / "module.json").read_text())["entry_points"]:
    for driver in harness.drivers():
        outcomes = [launch(driver, entry["name"], count, *words)
                    for count in (60000, 70000) for words in ([], [UNAWARE])]
        assert outcomes in (["right"] * 4, ["right", "right", "reported", "ended"]), outcomes
