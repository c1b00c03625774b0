// CHECK-DAG: kernel _Z5applyPi{{$}}
// CHECK-DAG: variable factor{{$}}
// CHECK: started
#include <cstdio>

__device__ int scale(int value);
const char *greeting();

__global__ void apply(int *value)
{
    *value = scale(*value);
}

int main(int argc, char **)
{
    if (argc > 1)
        apply<<<1, 1>>>(nullptr);
    puts(greeting());
}
