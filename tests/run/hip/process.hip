// The runtime under dlopen, dlclose, fork and exit, and a kernel's bad address.
// RUN: rm -rf %t && split-file %s %t && cd %t && ulimit -c 0
// RUN: %hip -fPIC -I %S/Inputs -c kernels.hip
// RUN: clang++ -fPIC -c main.cpp constructor.cpp loader.cpp
// RUN: %hip main.o kernels.o -o linked
// RUN: %hip -shared kernels.o constructor.o -o library.so
// RUN: clang++ loader.o -o loader && clang++ loader.o -Wl,--no-as-needed -lgantry-hip \
// RUN:   -L%build/plugins/spirv-amd/runtime -Wl,-rpath,%build/plugins/spirv-amd/runtime -o linked-loader
// RUN: export MESA_SHADER_CACHE_DISABLE=true

// RUN: %on_each_driver timeout 60 ./linked fork 2>&1 | FileCheck %s --check-prefix=FORK
// FORK: error: this process was forked from one that had opened the device
// FORK-NEXT: destructor 7

// RUN: %on_each_driver timeout 60 ./linked threads 2>&1 | FileCheck %s --check-prefix=EXIT --implicit-check-not=error
// RUN: %on_each_driver timeout 60 ./linked stuck 2>&1 | FileCheck %s --check-prefix=EXIT --implicit-check-not=error
// EXIT: destructor 7

// RUN: %on_each_driver not --crash ./linked address 2>&1 | FileCheck %s --check-prefix=ADDRESS
// ADDRESS-NOT: error
// ADDRESS: gantry: error: kernel 'store' used the bad address 0x10 [hipErrorIllegalAddress]
// RUN: %lavapipe not --crash ./linked host-crash 2>&1 | not grep gantry:

// RUN: %on_each_driver timeout 60 ./linked-loader ./library.so 2>&1 | FileCheck %s --check-prefixes=LOAD,KEPT
// RUN: %on_each_driver timeout 60 ./loader ./library.so 2>&1 | FileCheck %s --check-prefixes=LOAD,DESTROYED
// LOAD-COUNT-2: destructor 7
// KEPT-NEXT: destructor 7
// DESTROYED-NEXT: error: kernel 'print' is first launched during exit

//--- kernels.hip
#include "check.h"
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static __device__ int seven = 7;

extern "C" __global__ void store(int *place)
{
    *place = seven;
}

extern "C" __global__ void stir(unsigned *value)
{
    unsigned state = *value;
    for (int i = 0; i < 20000; i++)
        state = state * state + i;
    value[1] = state;
}

extern "C" __global__ void print()
{
    printf("destructor %d\n", seven);
}

// Clang unregisters a file's kernels before it destroys the file's globals.
static struct Global {
    ~Global() { print<<<1, 1>>>(); }
} global;

extern "C" void store_and_check()
{
    int *place = mapped_array<int>(1);
    store<<<1, 1>>>(place);
    FINISH();
    EXPECT_EQUAL(*place, 7);
}

extern "C" void keep_busy()
{
    stir<<<500, 8>>>(mapped_array<unsigned>(2));
}

static void in_child(void (*body)())
{
    if (!fork()) {
        body();
        exit(0);
    }
    int status;
    wait(&status);
    EXPECT_EQUAL(status, 0);
}

void run(const std::string &name)
{
    if (name == "fork") {
        in_child([] { store_and_check(), _exit(0); });
        keep_busy();
        in_child([] { EXPECT_EQUAL(hipDeviceSynchronize(), hipErrorNotInitialized); });
        store_and_check();
    } else if (name == "threads") {
        // Each new shape of block keeps the driver's compiler at work.
        for (int first = 1; first <= 2; first++)
            std::thread([first] {
                for (unsigned size = first, *value = mapped_array<unsigned>(2);; size += 2) {
                    stir<<<1, size % 1000 + 1>>>(value);
                    FINISH();
                }
            }).detach();
        store_and_check();
    } else if (name == "stuck") {
        hipStream_t stream;
        OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
        OK(hipLaunchHostFunc(stream, [](void *) { pause(); }, nullptr));
    } else if (name == "address") {
        keep_busy();
        store<<<64, 8>>>((int *)16);
        keep_busy();
        FINISH();
    } else {
        keep_busy();
        raise(SIGSEGV);
    }
}

//--- main.cpp
#include <string>
void run(const std::string &name);
int main(int, char **argv) { run(argv[1]); }

//--- constructor.cpp
extern "C" void store_and_check();
static int checked = (store_and_check(), 0);

//--- loader.cpp
#include <dlfcn.h>

int main(int, char **argv)
{
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        ((void (*)())dlsym(library, "keep_busy"))();
        if (round < 2)
            dlclose(library);
    }
}
