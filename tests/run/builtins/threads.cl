// The work-item, work-group and sub-group functions, and copies by a workgroup.
// RUN: %vulkan-cl %s -o %t.bc
// RUN: %vulkan-spirv %t.bc -o %t.spv --reflect=%t.json
// RUN: %each-lavapipe %launch %t.spv %t.json \
// RUN:   --entry=items --groups=2,3 --size=4,2 global_offset_y=10 0*31 --print=0 --then \
// RUN:   --entry=far_items --groups=2 --size=2 global_offset_x=u32:4294967294 u64:0*4 --print=0:u64 --then \
// RUN:   --entry=dimensions work_dim=3 0 --print=0 --then \
// RUN:   --entry=collectives --groups=2 --size=100,3 0*11 --print=0 --then \
// RUN:   --entry=sub_groups --size=20 0*6 --print=0 --then \
// RUN:   --entry=copies --size=3 i16:0..31 --print=0:i16 | FileCheck %s

// A row for each axis and one past them: sizes, then the last thread's position.
// CHECK: 0 = 8 4 2 0 7 3 1 6 2 3 10 15 1 2 1 1 1 0 0 0 0 1 1 1 0 0 0 0 2 47 7{{$}}
kernel void items(global int *out)
{
    if (get_global_linear_id() != 47)
        return;
    for (uint axis = 0; axis < 4; axis++) {
        *out++ = get_global_size(axis);
        *out++ = get_local_size(axis);
        *out++ = get_num_groups(axis);
        *out++ = get_global_offset(axis);
        *out++ = get_global_id(axis);
        *out++ = get_local_id(axis);
        *out++ = get_group_id(axis);
    }
    *out++ = get_work_dim();
    *out++ = get_global_linear_id();
    *out++ = get_local_linear_id();
}

// CHECK-NEXT: 0 = 4294967294 4294967295 4294967296 4294967297{{$}}
kernel void far_items(global ulong *out)
{
    out[get_global_linear_id()] = get_global_id(0);
}

// CHECK-NEXT: 0 = 3{{$}}
kernel void dimensions(global int *out)
{
    *out = get_work_dim();
}

// Each counts the threads, of 600, that got the right answer.
// CHECK-NEXT: 0 = 600 600 600 600 600 600 600 600 600 600 600{{$}}
kernel void collectives(global int *right)
{
    int i = get_local_linear_id();
    atomic_add(right++, work_group_reduce_add(i) == 299 * 300 / 2);
    atomic_add(right++, work_group_scan_inclusive_add((long)i << 32) >> 32 == i * (i + 1) / 2);
    atomic_add(right++, work_group_scan_exclusive_add((float)i) == i * (i - 1) / 2);
    atomic_add(right++, work_group_scan_exclusive_min(-i) == (i ? 1 - i : INT_MAX));
    atomic_add(right++, work_group_scan_inclusive_max(i % 200 * 0.5) == min(i, 199) * 0.5);
    atomic_add(right++, work_group_reduce_min((uint)i - 1) == 0);
    atomic_add(right++, work_group_broadcast(i, 7, 2) == 207);
    atomic_add(right++, work_group_broadcast(i * 0.5f, 7, 1, 0) == 53.5f);
    atomic_add(right++, work_group_any(i == 299) && !work_group_any(i == 300));
    atomic_add(right++, work_group_all(i + 1) && !work_group_all(i));
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    atomic_inc(right);
}

// CHECK-NEXT: 0 = 20 20 20 20 20 20{{$}}
kernel void sub_groups(global int *right)
{
    uint i = get_local_id(0), lane = get_sub_group_local_id(), full = get_max_sub_group_size();
    atomic_add(right++, get_sub_group_id() * full + lane == i);
    atomic_add(right++, get_num_sub_groups() == (20 + full - 1) / full);
    atomic_add(right++, sub_group_reduce_add(1) == get_sub_group_size());
    atomic_add(right++, sub_group_scan_exclusive_add(2.0f) == 2 * lane);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(right++, sub_group_broadcast(i, 1) == i - lane + 1);
    atomic_add(right++, sub_group_any(lane == 1) && !sub_group_all(lane));
}

// Gathers every third pair, then writes the five back: once in a row, and two of them spread out.
// CHECK-NEXT: 0 = 0 1 6 7 12 13 18 19 24 25 10 11 12 13 14 15 0 1 18 19 20 21 22 23 6 7 26 27
kernel void copies(global short2 *data)
{
    local short2 pairs[5];
    prefetch(data, 16);
    event_t events[2];
    events[0] = async_work_group_strided_copy(pairs, data, 5, 3, 0);
    wait_group_events(1, events);
    events[0] = async_work_group_copy(data, pairs, 5, 0);
    events[1] = async_work_group_strided_copy(data + 8, pairs, 2, 4, 0);
    wait_group_events(2, events);
}
