"""Prints each device image in a file: its ID, its kernels and a digest of its bytes."""
import hashlib
import re
import struct
import sys
from pathlib import Path

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"


def images(path: str) -> list[str]:
    data = Path(path).read_bytes()
    lines = []
    for bundle in re.finditer(MAGIC + b"(?=.\0{7})", data, re.DOTALL):
        (count,) = struct.unpack_from("<Q", data, bundle.end())
        position = bundle.end() + 8
        for _ in range(count):
            offset, size, length = struct.unpack_from("<3Q", data, position)
            name = data[position + 24:position + 24 + length].decode()
            position += 24 + length
            image = data[bundle.start() + offset:][:size]
            kernels = sorted({k.decode() for k in re.findall(rb"(?<=\0)(\w+)\.kd(?=\0)", image)})
            if image:
                lines.append(f"{name} [{' '.join(kernels)}] {hashlib.sha256(image).hexdigest()}")
    return lines


if __name__ == "__main__":
    print(*images(sys.argv[1]), sep="\n")
