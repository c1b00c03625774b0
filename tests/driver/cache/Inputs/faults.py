"""Injects faults into builds. After each, the next build must be right and nothing may be left.

usage: faults.py SEED ROUNDS GANTRY-ARGUMENT...
"""
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

chance = random.Random(int(sys.argv[1]))
COMMAND = ["gantry", *sys.argv[3:], "-O1", "-MD", "-c", "main.hip"]
right = {}


def edit():
    value = chance.randrange(6)
    Path("value.h").write_text(f"#define VALUE {value % 2}\n")
    Path("main.hip").write_text(
        f'#include "value.h"\n__global__ void kernel(int *out) {{ *out = VALUE + {value}; }}\n')
    if value not in right:
        subprocess.run(COMMAND, env={**os.environ, "GANTRY_CACHE": "0"}, check=True)
        right[value] = Path("main.o").read_bytes()
    Path("main.o").unlink(missing_ok=True)
    return right[value]


def start(folder=".", **options):
    return subprocess.Popen(COMMAND, cwd=folder, stderr=subprocess.PIPE, **options)


def children_of(driver):
    return [int(pid) for task in Path(f"/proc/{driver.pid}/task").glob("*/children")
            for pid in task.read_text().split()]


def signal_the_driver():
    driver = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    time.sleep(chance.uniform(0, 0.15))
    driver.send_signal(chance.choice([signal.SIGINT, signal.SIGKILL]))
    driver.communicate()


def signal_a_compiler():
    driver = start()
    time.sleep(chance.uniform(0, 0.15))
    try:
        for pid in children_of(driver):
            if b"gantry" not in os.fsencode(os.path.basename(os.readlink(f"/proc/{pid}/exe"))):
                os.kill(pid, chance.choice([signal.SIGKILL, signal.SIGSEGV]))
    except OSError:
        pass
    message = driver.communicate()[1]
    assert driver.returncode == 0 or b"reproduces it" in message, message


def fill_the_disk():
    """A limit on the size of files fails writes half way, as a full disk does."""
    size = chance.choice([100, 3000, 10000, 100000])
    driver = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    message = driver.communicate()[1]
    assert driver.returncode == 0 or (driver.returncode == 1 and b"error" in message), message


def check(expected):
    assert not Path("main.o").exists() or Path("main.o").read_bytes() == expected
    message = subprocess.check_output(COMMAND, stderr=subprocess.STDOUT)
    assert not message, message
    assert Path("main.o").read_bytes() == expected
    deadline = time.monotonic() + 30
    while os.listdir("tmp") and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not os.listdir("tmp") and not list(Path().glob("main.[od]?*")), os.listdir()


for _ in range(int(sys.argv[2])):
    expected = edit()
    if chance.random() < 0.6:
        subprocess.run(["gantry", "--cache-clear"], check=True)
    chance.choice([signal_the_driver, signal_the_driver, signal_a_compiler, fill_the_disk])()
    check(expected)

# 32 drivers on one cache, which is so small that they evict each other's files.
expected = edit()
os.environ["GANTRY_CACHE_SIZE"] = "2M"
folders = [Path(f"copy{index}") for index in range(32)]
for folder in folders:
    folder.mkdir(exist_ok=True)
    for name in ("value.h", "main.hip"):
        (folder / name).write_bytes(Path(name).read_bytes())
for folder, driver in [(folder, start(folder)) for folder in folders]:
    assert driver.communicate()[1] == b"" and (folder / "main.o").read_bytes() == expected
check(expected)
