// Inline assembly that only loads, stores or waits, in the forms that ROCm's libraries write it.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: not %hip -DOTHER -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/warps.h"

struct Fields {
    signed char byte;
    unsigned char unsigned_byte;
    short half;
    float word;
    double wide;
};

__global__ void copy(Fields *to, Fields *from, int *extended)
{
    short byte, unsigned_byte;
    int half;
    float word;
    unsigned long wide;
    asm volatile("flat_load_sbyte %0, %1 glc" : "=v"(byte) : "v"(&from->byte));
    asm volatile("s_waitcnt (%0)" : : "I"(0));
    asm volatile("flat_load_ubyte %0, %1 glc slc\n\ts_waitcnt vmcnt(0)"
                 : "=v"(unsigned_byte)
                 : "v"(&from->unsigned_byte));
    asm volatile("flat_load_sshort %0, %1 \n\ts_waitcnt(%2)" : "=v"(half) : "v"(&from->half), "I"(0));
    asm volatile("flat_load_dword %0, %1 sc0 sc1" : "=v"(word) : "v"(&from->word));
    asm volatile("flat_load_dwordx2 %0, %1" : "=v"(wide) : "v"(&from->wide));
    asm volatile("" : "+v"(half));
    extended[0] = byte, extended[1] = unsigned_byte, extended[2] = half;
    asm volatile("flat_store_dwordx2 %0, %1" : : "v"(&to->wide), "v"(wide));
    asm volatile("flat_store_dword %0, %1 glc" : : "v"(&to->word), "v"(word));
    asm volatile("flat_store_short %0, %1" : : "v"(&to->half), "v"(half));
    asm volatile("flat_store_byte %0, %1" : : "v"(&to->unsigned_byte), "v"(unsigned_byte));
    asm volatile("flat_store_byte %0, %1\n\ts_waitcnt vmcnt(%2)" : : "v"(&to->byte), "v"(byte), "I"(0));
#ifdef OTHER
    // CHECK: assembly.hip:[[#@LINE+1]]:{{.*}}error: {{.*}}Vulkan has no inline assembly
    asm volatile("flat_load_dword %0, %1 offset:4" : "=v"(extended[0]) : "v"(from));
#endif
}

// A clobber and a wait each keep the lanes in step.
__global__ void pass_on(int *first, int *second, int *out)
{
    int id = threadIdx.x;
    first[id] = id;
    asm volatile("" ::: "memory");
    second[id] = first[id ^ 31];
    __builtin_amdgcn_s_waitcnt(0);
    out[id] = second[id ^ 24];
}

int main()
{
    Fields *fields = mapped_array<Fields>(2);
    int *out = mapped_array<int>(96);
    fields[0] = {-3, 200, -300, 1.5f, 0.1};
    copy<<<1, 1>>>(fields + 1, fields, out);
    FINISH();
    EXPECT(!memcmp(fields, fields + 1, sizeof *fields));
    EXPECT(out[0] == -3 && out[1] == 200 && out[2] == -300);
    pass_on<<<1, 32>>>(out + 32, out + 64, out);
    EXPECT_EACH(out, 32, id ^ 7);
}
