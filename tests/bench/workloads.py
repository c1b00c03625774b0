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


def write_library(folder: Path, count: int) -> list[str]:
    """Sources that reach one large header through a header of their own, as a library's kernels do.
    Each has a template with a few or many instances."""
    includes = "".join(f"#include <{name}>\n" for name in ["hip/hip_runtime.h", *HEADERS])
    (folder / "common.h").write_text(f"""#pragma once
{includes}
template <int Width> __device__ __forceinline__ float warp_sum(float value)
{{
#pragma unroll
    for (int offset = Width / 2; offset; offset /= 2)
        value += __shfl_xor(value, offset, Width);
    return value;
}}
""")
    for index in range(count):
        (folder / f"op{index}.h").write_text(
            f'#include "common.h"\nvoid run{index}(const float *in, float *out, int rows);\n')
        launches = "".join(f"    op{index}<{rows}><<<rows, 32>>>(in, out);\n"
                           for rows in range(1, 3 + index % 4 * 6))
        (folder / f"op{index}.hip").write_text(f"""#include "op{index}.h"

template <int Rows> __global__ void op{index}(const float *in, float *out)
{{
    float total = 0;
#pragma unroll
    for (int row = 0; row < Rows; row++)
        total += expf(in[(blockIdx.x * Rows + row) * 32 + threadIdx.x]) / (row + {index + 1});
    out[blockIdx.x] = rsqrtf(warp_sum<32>(total));
}}

void run{index}(const float *in, float *out, int rows)
{{
{launches}}}
""")
    return [f"op{index}.hip" for index in range(count)]
