#include <cstdio>
#include <hip/hip_runtime.h>

int main()
{
    hipDeviceProp_t device;
    if (hipGetDeviceProperties(&device, 0) != hipSuccess)
        return 1;
    printf("Device: %s\n", device.name);
}
