"""pack.py BUILD FOLDER [REGEX]: packs the run tests into a folder that needs only a Vulkan driver.

The tests need a compiler, Python and FileCheck; the programs in them that use Vulkan do not. So the
tests are run here, with a recorder that notes each such program and its inputs. Since the tests
pass, what those programs print and save on lavapipe is right, and the folder expects the same.
"""
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOST_BYTES = 50_000_000
# The verdict comes from hashes. This much of the output is kept to show where a run differs.
SHOWN_BYTES = 100_000
# Every system has these, and its drivers may need later versions than ours.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|pthread|stdc\+\+|gcc_s)\.so")
# These tune lavapipe. A run with any of the others tests a setting or a layer, not the device.
KEPT_VARIABLES = ["LP_NUM_THREADS", "GALLIVM_PERF"]
SPECIAL_VARIABLE = re.compile("GANTRY_VULKAN_|VK_INSTANCE_LAYERS")
CUDA_ARCHS = "--offload-arch=sm_75,sm_80,sm_90,sm_100,sm_120"
# Each CUDA program's compiler and options.
CUDA_BUILDS = {
    "default": ["gantry-clang++"],
    "archs": ["gantry-clang++", CUDA_ARCHS],
    "relocatable": ["gantry-clang++", CUDA_ARCHS, "-fgpu-rdc"],
    "nvcc": ["gantry-nvcc", "-arch=compute_75"],
    "nvcc-separable": ["gantry-nvcc", "-arch=all-major", "-rdc=true", str(HERE / "cuda-mix.cu")],
}


@dataclass
class Run:
    test: str
    program: str
    command: list[str]
    drivers: set[str] = field(default_factory=set)


def record(build: Path, recordings: Path, pattern: str) -> list[Run]:
    (recordings / "files").mkdir()
    subprocess.run(["lit", "--succinct", "--verbose", "--no-progress-bar", "--filter", pattern,
                    f"--param=recordings={recordings}", build / "tests" / "run"], check=True)
    runs: dict[tuple[str, ...], Run] = {}
    for path in sorted(recordings.glob("*.json"), key=os.path.getmtime):
        noted = json.loads(path.read_text())
        environment = noted["environment"]
        driver = environment.get("VK_ICD_FILENAMES", "")
        if "/lvp_icd" not in driver or any(map(SPECIAL_VARIABLE.match, environment)):
            continue
        if any(word.startswith("--time=") for word in noted["command"]):
            continue
        settings = [f"{name}={environment[name]}" for name in KEPT_VARIABLES if name in environment]
        command = ["env", *settings, *noted["command"]]
        run = runs.setdefault(tuple(command), Run(noted["test"], noted["program"], command))
        run.drivers.add(driver)
    return list(runs.values())


def replay(run: Run, recordings: Path, **variables: str) -> dict[str, bytes] | None:
    """What the run leaves, by file; None if it fails, or times out as would hang a GPU."""
    with tempfile.TemporaryDirectory(dir=recordings) as folder:
        result = subprocess.run(run.command, cwd=folder, capture_output=True,
                                env=dict(os.environ, GANTRY_CACHE="0", **variables))
        if result.returncode or b"hipErrorLaunchTimeOut" in result.stderr:
            return None
        saved = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    lines = sorted(result.stdout.splitlines())
    return saved | {"output": b"".join(line + b"\n" for line in lines)}


def expected_results(run: Run, recordings: Path) -> list[dict[str, bytes]]:
    """One for each lavapipe. A run that needs the device to be the CPU, or varies, has none."""
    drivers = sorted(run.drivers)
    results = [replay(run, recordings, VK_ICD_FILENAMES=driver) for driver in drivers]
    as_gpu = replay(run, recordings, VK_ICD_FILENAMES=drivers[0], GANTRY_VULKAN_DISCRETE="1")
    return [result for result in results if result] if all(results) and as_gpu == results[0] else []


def write_run(folder: Path, test: str, command: list[str], results: list[dict[str, bytes]]) -> None:
    test_folder = folder / "runs" / test.removeprefix("run/").replace("/", "-")
    place = test_folder / str(len(list(test_folder.glob("*"))) + 1)
    for number, result in enumerate(results):
        expected = place / f"expected-{number}"
        expected.mkdir(parents=True)
        (expected / "output").write_bytes(result["output"][:SHOWN_BYTES])
        (expected / "sums").write_text("".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n"
                                               for name, data in sorted(result.items())))
    (place / "command").write_text(f"exec {shlex.join(command)}\n")


def copy_libraries(program: str | Path, folder: Path) -> None:
    listing = subprocess.check_output(["ldd", program], text=True)
    for name, path in re.findall(r"(\S+) => (/\S+)", listing):
        if not SYSTEM_LIBRARY.match(name):
            shutil.copy(path, folder / "lib" / name)


def pack_vulkan(build: Path, folder: Path, pattern: str) -> None:
    left_out: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        recordings = Path(name)
        for run in record(build, recordings, pattern):
            results = expected_results(run, recordings)
            if not results:
                left_out[run.test] += 1
                continue
            write_run(folder, run.test, run.command, results)
            copy_libraries(run.program, folder)
            for file in re.findall(r"\.\./(files/\w+)", " ".join(run.command)):
                shutil.copy(recordings / file, folder / file)
    for test, count in sorted(left_out.items()):
        print(f"Left out {count} of the runs of {test}: they fail on purpose, vary, or need a CPU")


def pack_cuda(gantry: Path, folder: Path) -> None:
    """The CUDA runtime is linked statically, so these need only NVIDIA's driver."""
    if not shutil.which("ptxas", path=os.environ["PATH"] + ":/usr/local/cuda/bin"):
        print("Left out the CUDA programs: the CUDA toolkit is not installed")
        return
    for name, (compiler, *flags) in CUDA_BUILDS.items():
        subprocess.run([gantry.with_name(compiler), "-O2", "-w", *flags, HERE / "cuda.cu", "-o",
                        folder / "files" / name], check=True)
        write_run(folder, f"cuda/{name}", [f"../files/{name}"], [{"output": b""}])


def main() -> None:
    build, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    gantry = next(build.glob("*/gantry-clang++"))
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("files", "lib"):
        (folder / part).mkdir(parents=True)
    shutil.copy(HERE / "check.sh", folder / "check")
    subprocess.run([gantry, "--offload-arch=vulkan", HERE / "device-name.hip", "-o",
                    folder / "device-name"], check=True)
    copy_libraries(folder / "device-name", folder)
    pack_vulkan(build, folder, "".join(sys.argv[3:]) or ".")
    pack_cuda(gantry, folder)
    size = sum(path.stat().st_size for path in folder.glob("**/*") if path.is_file())
    print(f"Packed {len(list(folder.glob('runs/*/*')))} runs into {folder}: {size / 1e6:.1f} MB")
    if size > MOST_BYTES:
        sys.exit(f"That is over the limit of {MOST_BYTES / 1e6:.0f} MB")


main()
