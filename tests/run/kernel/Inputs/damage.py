"""damage.py BITCODE SCRATCH COUNT: gantry-spirv, given seeded damage to the file, either writes a
module or fails with an error and writes nothing."""
import pathlib
import random
import subprocess
import sys

original = pathlib.Path(sys.argv[1]).read_bytes()
damaged, output = pathlib.Path(sys.argv[2] + ".bc"), pathlib.Path(sys.argv[2] + ".spv")
refused = 0
for seed in range(int(sys.argv[3])):
    rng = random.Random(seed)
    data = bytearray(original[:rng.randrange(4, len(original))] if seed % 8 == 0 else original)
    data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    damaged.write_bytes(data)
    output.unlink(missing_ok=True)
    run = subprocess.run(["gantry-spirv", damaged, "-o", output], capture_output=True, timeout=60)
    if run.returncode == 0:
        assert output.exists(), seed
    else:
        assert run.returncode == 1 and b"gantry-spirv: error: " in run.stderr, (seed, run)
        assert not output.exists(), seed
        refused += 1
assert refused > 0
