"""record.py ARGV...: notes the command that the parent process is about to run, in the folder
$GANTRY_RECORDINGS. Tests overwrite their files, so those that it names are copied at once."""
import hashlib
import json
import os
import re
import sys
from pathlib import Path

FOLDER = Path(os.environ["GANTRY_RECORDINGS"])


def keep(path: Path) -> str:
    """Files are named by their contents, so that runs share them."""
    data = path.read_bytes()
    name = hashlib.sha256(data).hexdigest()[:12]
    if not (FOLDER / "files" / name).exists():
        partial = FOLDER / f"partial.{os.getpid()}"
        partial.write_bytes(data)
        partial.chmod(0o755)
        partial.rename(FOLDER / "files" / name)
    return f"../files/{name}"


def make_portable(position: int, word: str) -> str:
    """A run takes place in an empty folder beside files/."""
    if word.startswith("--save="):
        return f"{word.split(':')[0]}:saved-{position}"
    prefix, at, path = word.rpartition("@")
    return prefix + at + keep(Path(path)) if os.path.isfile(path) else word


def main() -> None:
    program = Path(f"/proc/{os.getppid()}/exe").resolve()
    # The layer is not there on another machine.
    words = [word for word in sys.argv[2:] if word != "--validate"]
    test = re.search(r"/output/(run/\S+?)/Output/(\S+?)\.tmp",
                     " ".join([str(program), os.getcwd(), *words]))
    record = {"test": "/".join(test.groups()) if test else program.name,
              "program": str(program),
              "command": [keep(program), *map(make_portable, range(len(words)), words)],
              "environment": dict(os.environ)}
    (FOLDER / f"{os.getppid()}.json").write_text(json.dumps(record))


main()
