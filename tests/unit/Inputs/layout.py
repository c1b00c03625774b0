"""Prints each breach of the layout in docs/architecture.md. usage: layout.py ROOT"""
import re
import sys
from pathlib import Path

# A folder may include itself and those before it. The last is the program's own files.
ORDER = ["core/support", "core/args", "core/plugins", "core/plan", "core/process", "core/cache",
         "core/run", "driver/formats", "driver/clang", "driver/models", "driver/worker", "driver"]
NAMES = re.compile(r"gfx\d|amd|rocm|spir-?v|vulkan|nvptx|nvidia|llvm|opencl|hlsl|gcc"
                   r"|(?<![a-z])(hip|cuda|openmp|clang|cc1)(?![a-z])", re.IGNORECASE)


def rank(path):
    return next(index for index, folder in enumerate(ORDER) if path.startswith(folder + "/"))


def included_path(name):
    top = name.split("/")[0]
    return f"core/{name}" if f"core/{top}" in ORDER else f"driver/{name}"


def breaches(path, line):
    included = re.match(r'#include "(.*)"', line)
    if path.startswith("plugins/"):
        if included and re.search(r"(^|\.\./)(core|driver)/", included[1]):
            yield "a plugin includes the driver"
    elif included and rank(included_path(included[1])) > rank(path):
        yield "this include runs against the order of the folders"
    if path.startswith("core/") and NAMES.search(line):
        yield "the core names a language, a compiler or a vendor"


root = Path(sys.argv[1])
found = [f"{path}:{number}: {breach}: {line}"
         for top in ("core", "driver", "plugins") for file in sorted(root.glob(f"{top}/**/*.[ch]"))
         for path in [str(file.relative_to(root))]
         for number, line in enumerate(file.read_text().splitlines(), 1)
         for breach in breaches(path, line)]
print(*found, sep="\n")
sys.exit(bool(found))
