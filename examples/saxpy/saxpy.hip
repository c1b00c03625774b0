// y = a * x + y on a GPU, checked against the host.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(hipError_t status)
{
    if (status != hipSuccess) {
        std::fprintf(stderr, "HIP error: %s\n", hipGetErrorString(status));
        std::exit(1);
    }
}

__global__ void saxpy(int count, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = a * x[i] + y[i];
}

int main()
{
    const int count = 1 << 20, block = 256;
    const size_t bytes = count * sizeof(float);
    std::vector<float> x(count), y(count, 1.0f);
    for (int i = 0; i < count; i++)
        x[i] = i;

    float *device_x, *device_y;
    check(hipMalloc(&device_x, bytes));
    check(hipMalloc(&device_y, bytes));
    check(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
    check(hipMemcpy(device_y, y.data(), bytes, hipMemcpyHostToDevice));
    saxpy<<<count / block, block>>>(count, 2.0f, device_x, device_y);
    check(hipGetLastError());
    check(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
    check(hipFree(device_x));
    check(hipFree(device_y));

    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong += y[i] != 2.0f * x[i] + 1.0f;
    hipDeviceProp_t device;
    check(hipGetDeviceProperties(&device, 0));
    std::printf("%d of %d results are right on %s\n", count - wrong, count, device.name);
    return wrong != 0;
}
