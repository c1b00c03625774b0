// Blocks that wait for a block that cannot start end with an error, and the device recovers.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t 2>&1 | FileCheck %s
// CHECK: kernel '{{.*}}pass_on{{.*}}' was {{stopped: its threads polled memory|cut short}}
#include "Inputs/check.h"

// Each block waits until all later ones are done. The inner loop and the count of attempts change
// all the time, and still get it nowhere.
__global__ void pass_on(volatile int *done, int *attempts)
{
    int count = 0;
    for (unsigned next = blockIdx.x; next != gridDim.x; count++)
        for (next = blockIdx.x + 1; next < gridDim.x && done[next];)
            next++;
    __syncthreads();
    done[blockIdx.x] = true;
    *attempts = count;
}

int main()
{
    const int blocks = 200;
    pass_on<<<blocks, 40>>>(mapped_array<int>(blocks), mapped_array<int>(1));
    EXPECT_EQUAL(hipDeviceSynchronize(), hipErrorLaunchTimeOut);
    OK(hipDeviceReset());
    (void)hipGetLastError();
    int *attempts = mapped_array<int>(1);
    pass_on<<<1, 40>>>(mapped_array<int>(1), attempts);
    FINISH();
    EXPECT_EQUAL(*attempts, 1);
}
