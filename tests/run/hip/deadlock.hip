// Blocks that wait for a block that cannot start end with an error, and the device recovers.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t 2>&1 | FileCheck %s
// CHECK: kernel '{{.*}}pass_on{{.*}}' was {{stopped: its threads polled memory|cut short}}

// Slow work is no deadlock, and nothing is one when the watchdog is off. Each outlasts the limit.
// RUN: (%on_each_driver %t search & %on_each_driver env GANTRY_VULKAN_WATCHDOG=0 %t idle; wait) 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALIVE --implicit-check-not=stopped
// ALIVE: finished
#include "Inputs/check.h"
#include <thread>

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

// With a step of 0 it only polls.
__global__ void search(volatile int *stop, unsigned step)
{
    for (unsigned guess = 1; !*stop; guess += step)
        if (guess == 0)
            *stop = 2;
}

static int outlast_limit(unsigned step)
{
    int *stop = mapped_array<int>(1);
    search<<<1, 1>>>(stop, step);
    std::thread([=] {
        std::this_thread::sleep_for(std::chrono::seconds(7));
        *(volatile int *)stop = 1;
    }).detach();
    // A driver that cuts loops short ends the kernel by itself, with the other message.
    (void)hipDeviceSynchronize();
    puts("finished");
    return 0;
}

int main(int count, char **arguments)
{
    if (count > 1)
        return outlast_limit(arguments[1][0] == 's' ? 2 : 0);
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
