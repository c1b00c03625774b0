"""The sources that the driver's benchmark builds."""
import itertools
import random
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"
HEADERS = ["algorithm", "array", "chrono", "cmath", "cstdint", "cstdio", "cstdlib", "cstring",
           "functional", "iostream", "limits", "map", "memory", "numeric", "string", "vector"]


class Source:
    """A file whose kernel or host code can be edited, each time into something new."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / name
        self.text = (INPUTS / name).read_text()
        self.numbers = itertools.count(2)
        self.edit()

    def edit(self) -> None:
        number = str(next(self.numbers))
        self.path.write_text(self.text.replace("KERNEL_EDIT", number).replace("HOST_EDIT", number))


def write_project(folder: Path, count: int) -> None:
    """A Makefile, and files that each include the HIP runtime and a few standard headers."""
    chance = random.Random(1)
    for index in range(count):
        includes = "".join(f"#include <{name}>\n" for name in sorted(chance.sample(HEADERS, 4)))
        (folder / f"unit{index}.hip").write_text(f"""#include <hip/hip_runtime.h>
{includes}
__global__ void smooth{index}(const float *in, float *out, int count)
{{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > {index} && i < count - 1)
        out[i] = sqrtf(in[i - 1] * in[i + 1]) + expf(in[i]) * {index + 2};
}}

hipError_t launch{index}(const float *in, float *out, int count)
{{
    smooth{index}<<<(count + 255) / 256, 256>>>(in, out, count);
    return hipDeviceSynchronize();
}}
""")
    objects = " ".join(f"unit{index}.o" for index in range(count))
    (folder / "Makefile").write_text(f"all: {objects}\n%.o: %.hip\n\t$(COMPILE) -c $< -o $@\n")
