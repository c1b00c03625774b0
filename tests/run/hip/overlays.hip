// Variables are laid out as on the host: arrays run on into the storage that follows their struct,
// and dynamic shared memory has the strictest alignment that any of its names asks for.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
#include "Inputs/check.h"

template <int length> struct Message {
    float weight;
    int words[length];
};

union InUnion {
    Message<1> message;
    double storage[40];
};

struct BeforeStorage {
    Message<4> message;
    float storage[60];
};

struct InArray {
    Message<3> message;
};

struct BeforeBytes {
    struct {
        int words[2];
        char storage[200];
    } message;
};

// A lane that overwrote another's word would change the sum.
template <typename Overlay, int count> __global__ void run_on(int *out, int last)
{
    __shared__ Overlay shared[count];
    shared[0].message.words[threadIdx.x] = threadIdx.x;
    __syncthreads();
    Overlay local[count];
    for (int i = 0; i <= last; i++)
        local[0].message.words[i] = 100 * shared[0].message.words[last - i];
    out[threadIdx.x] = local[0].message.words[threadIdx.x];
}

template <typename Overlay, int count = 1> static void test_running_on()
{
    int *out = mapped_array<int>(40);
    run_on<Overlay, count><<<1, 40>>>(out, 39);
    FINISH();
    for (int id = 0; id < 40; id++)
        EXPECT_EQUAL(out[id], 100 * (39 - id));
}

extern __shared__ short plain[];
extern __shared__ __attribute__((aligned(512))) char strict[];

// One pointer may reach both variables, so they are laid out together.
__global__ void find_addresses(size_t *out, int choice)
{
    __shared__ char fixed[40];
    char *either = choice ? strict : fixed;
    either[threadIdx.x] = 7;
    __syncthreads();
    out[0] = (size_t)either;
    out[1] = (size_t)plain;
    out[2] = plain[1];
}

int main()
{
    test_running_on<InUnion>();
    test_running_on<BeforeStorage>();
    test_running_on<InArray, 16>();
    test_running_on<BeforeBytes>();

    size_t *out = mapped_array<size_t>(3);
    find_addresses<<<1, 4, 4>>>(out, 1);
    FINISH();
    EXPECT_EQUAL(out[0] % 512, 0);
    EXPECT_EQUAL(out[1], out[0]);
    EXPECT_EQUAL(out[2], 0x707);
}
