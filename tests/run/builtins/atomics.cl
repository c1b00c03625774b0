// The atomic functions of OpenCL 1 and 2, and the tests of a generic pointer.
// RUN: %vulkan-cl %s -o %t.bc
// RUN: %vulkan-spirv %t.bc -o %t.spv --reflect=%t.json
// RUN: %each-lavapipe %launch %t.spv %t.json \
// RUN:   --entry=relaxed --groups=4 --size=16 0*6,-1,0*3 i64:0 --print=0 --print=1:x64 --then \
// RUN:   --entry=ordered --groups=4 --size=16 0*5 f32:0 --print=0 --print=1:f32 --then \
// RUN:   --entry=spaces 0*3 --print=0 | FileCheck %s

// CHECK: 0 = 2016 -64 -32 31 -1 65535 -65536 0 64 64{{$}}
// CHECK-NEXT: 1 = 0000004000000000{{$}}
kernel void relaxed(global int *v, global ulong *wide)
{
    int i = get_global_id(0);
    local int count;
    atomic_xchg(&count, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(v, i);
    atomic_dec(v + 1);
    atomic_min(v + 2, i - 32);
    atomic_max(v + 3, i - 32);
    atomic_max((global uint *)v + 4, i - 32);
    atomic_or(v + 5, 1 << i % 16);
    atom_and(v + 6, ~(1 << i % 16));
    atomic_xor(v + 7, i);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    for (int seen = 0, old; (old = atomic_cmpxchg(v + 8, seen, seen + 1)) != seen;)
        seen = old;
    if (atomic_inc(&count) == 15)
        atomic_sub(v + 9, -16);
    atom_add(wide, 1UL << 32);
}

// CHECK-NEXT: 0 = 128 -1 1 1 7{{$}}
// CHECK-NEXT: 1 = 32{{$}}
kernel void ordered(global atomic_int *v, global atomic_float *sum)
{
    atomic_fetch_add(v, 2);
    atomic_fetch_max_explicit((global atomic_uint *)v + 1, -get_global_id(0), memory_order_relaxed);
    if (!atomic_flag_test_and_set((global atomic_flag *)v + 2))
        atomic_fetch_add_explicit(v + 3, 1, memory_order_acq_rel, memory_scope_device);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
    atomic_store_explicit(v + 4, 7, memory_order_release);
    float seen = atomic_load(sum);
    while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5f))
        continue;
}

static int space_of(int *pointer)
{
    return !!to_global(pointer) * 100 + !!to_local(pointer) * 10 + !!to_private(pointer);
}

// CHECK-NEXT: 0 = 100 10 1{{$}}
kernel void spaces(global int *out)
{
    local int shared;
    int own;
    int *pointers[] = {out, &shared, &own};
    for (int i = 0; i < 3; i++)
        out[i] = space_of(pointers[i + out[2]]);
}
