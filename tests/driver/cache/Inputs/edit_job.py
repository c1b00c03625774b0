"""Changes one field of a worker's job. usage: edit_job.py JOB NEW compiler|options|input WORD..."""
import ctypes
import struct
import sys
from pathlib import Path


class Digest(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


digest = ctypes.CDLL("libxxhash.so.0").XXH3_128bits_withSeed
digest.restype = Digest
digest.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]

job, new, name, *words = sys.argv[1:]
data, offset, fields = Path(job).read_bytes(), 8, []
while offset < len(data):
    size, = struct.unpack_from("Q", data, offset)
    fields.append(data[offset + 24:offset + 24 + size])
    offset += 24 + (size + 8 & ~7)

if name == "options":
    fields[3] += "".join(f"{word}\0" for word in words).encode()
else:
    fields[{"compiler": 1, "input": 4}[name]] = words[0].encode()
Path(new).write_bytes(data[:8] + b"".join(
    struct.pack("Q", len(field)) + bytes(digest(field, len(field), index))
    + field + bytes(8 - len(field) % 8) for index, field in enumerate(fields)))
