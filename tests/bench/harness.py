"""What the benchmarks share: timing commands side by side, and printing a table."""
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

Action = Callable[[], object]
# Where `./dev` installs what it takes from conda-forge.
TOOLS = Path(os.environ.get("GANTRY_TOOLS", Path.home() / ".cache/gantry-tools"))


def build_folder() -> Path:
    return Path(sys.argv[1]).resolve()


def run(command: Sequence[str | Path], folder: Path | None = None, **variables: str) -> None:
    """Runs a command that must succeed, and shows its messages only if it does not."""
    done = subprocess.run(command, cwd=folder, env={**os.environ, **variables},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stdout.decode(errors='replace')}")


def race(rivals: Mapping[str, Action], rounds: int,
         prepare: Action = lambda: None) -> dict[str, float]:
    """The median seconds of each rival. They take turns, so that drift touches all alike, and
    `prepare` runs untimed before each round."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        prepare()
        for name, action in rivals.items():
            start = time.perf_counter()
            action()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) for name, values in times.items()}


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 0.1 else f"{value:.2f} s"


def print_header(*columns: str) -> None:
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
