"""Stops the driver in the middle of a compile, and checks that nothing of it is left."""
import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def processes_here():
    here = os.getcwd()
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            command = (entry / "cmdline").read_bytes()
            if b"endless" in command and os.readlink(entry / "cwd") == here:
                found.append(int(entry.name))
        except OSError:
            pass
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, condition
        time.sleep(0.01)


def restore_signals():
    # Under nohup or in the background, some are inherited as ignored, and the driver respects that.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def start():
    driver = subprocess.Popen(
        ["gantry", *sys.argv[1:], "--offload-jobs=2", "-fconstexpr-steps=2000000000", "-c",
         "endless.hip"],
        stderr=subprocess.PIPE, text=True,
        preexec_fn=restore_signals)
    wait_until(lambda: len(compilers()) == 2)
    return driver


def compilers():
    def is_compiler(pid):
        try:
            return b"-cc1\0" in Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return False
    return [pid for pid in processes_here() if is_compiler(pid)]


def is_clean():
    return not processes_here() and not os.listdir("tmp") and not list(Path().glob("endless.o*"))


for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
    driver = start()
    driver.send_signal(ending)
    assert driver.wait() == -ending
    if ending == signal.SIGKILL:
        wait_until(is_clean)
    assert is_clean() and not driver.stderr.read(), ending

driver = start()
while driver.poll() is None:
    for pid in compilers():
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
    time.sleep(0.01)
message = driver.stderr.read()
assert driver.returncode == 1 and is_clean()
assert "was killed" in message and '"endless.hip"' in message, message
