// RUN: %vulkan-script expect.py %s %t

// A loop with two entries, taken through each.
// LAUNCH: --entry=two_entries --size=4 0*4 --print=0
// EXPECT: 0 = 45 22 45 22
kernel void two_entries(global int *out) {
    int t = get_local_id(0), value = 1, rounds = 2;
    if (t & 1)
        goto triple;
    do {
        value += 2;
    triple:
        value = 3 * value + 1;
    } while (--rounds);
    out[t] = value + (t & 1 ? 3 : 8);
}

// The inner loop's exit is the outer loop's back edge.
// LAUNCH: --entry=tight_nest 3,5,0 --print=0
// EXPECT: 0 = 3 5 30
kernel void tight_nest(global int *data) {
    int row = 0;
    do {
        int column = 0;
        do
            data[2] += column;
        while (++column < data[1]);
    } while (++row < data[0]);
}

// LAUNCH: --entry=leave_three_loops --size=4 0,7,26,99 --print=0
// EXPECT: 0 = 0 21 222 -1
kernel void leave_three_loops(global int *data) {
    int wanted = data[get_local_id(0)], i, j, k, result = -1;
    for (i = 0; i < 3; i++)
        for (j = 0; j < 3; j++)
            for (k = 0; k < 3; k++)
                if (wanted-- == 0)
                    goto found;
    goto done;
found:
    result = 100 * i + 10 * j + k;
done:
    data[get_local_id(0)] = result;
}

// Threads that part in a loop, a short-circuit and a switch must all be back at each barrier. There
// are more of them than a subgroup holds.
// LAUNCH: --entry=meet_at_barriers --size=32 0*3 3 --print=0
// EXPECT: 0 = 150 182 214
kernel void meet_at_barriers(global int *sums, int rounds) {
    local int values[32];
    int t = get_local_id(0);
    for (int round = 0; round < rounds; round++) {
        int value = round;
        for (int i = 0; i < t % 4; i++)
            value += 2;
        if (t > 7 && (t < 10 || t == 31))
            value += 10;
        switch (t % 8) {
        case 0:
            value += 2;
        case 1:
            value += 2;
        }
        values[t] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t == 31 - round)
            for (int i = 0; i < 32; i++)
                sums[round] += values[i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// The threads of one subgroup contend for a lock, spelt in three ways.
// LAUNCH: --entry=spin_locks --size=16 0,0,0 3 --print=0
// EXPECT: 0 = 0 144 144
kernel void spin_locks(volatile global int *data, int rounds) {
    while (rounds--) {
        for (bool is_done = false; !is_done;) {
            if (atomic_cmpxchg(data, 0, 1) == 0) {
                data[1]++;
                atomic_xchg(data, 0);
                is_done = true;
            }
        }
        while (atomic_xchg(data, 1))
            ;
        for (int i = 0; i <= *data; i++)
            data[1]++;
        *data = 0;
    }
    while (atomic_cmpxchg(data, 0, 1))
        ;
    data[2] += 9;
    atomic_xchg(data, 0);
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// The loop in which threads part begins where the loop with the barriers does.
// Each thread then reads what a thread of another subgroup wrote.
// LAUNCH: --entry=loops_with_one_start --size=16 0*16 3 --print=0
// EXPECT: 0 = 9 12 15 18 9 12 15 18 3 6 9 12 3 6 9 12
kernel void loops_with_one_start(global int *out, int rounds) {
    local int values[16];
    int t = get_local_id(0), steps = 0, wanted = t % 4 + (t < 8 ? 1 : 3);
again:
    if (++steps % wanted)
        goto again;
    values[t] = steps;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[t] = values[t ^ 8];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (--rounds)
        goto again;
}

// Three threads do not fill a subgroup. A lane that loads zeros would never leave the first loop.
// LAUNCH: --entry=two_searches --size=3 1,2,9,3,4,8 0*3 --print=1
// EXPECT: 1 = 25 25 25
// LAUNCH: --entry=two_searches --size=1,3 1,2,9,3,4,8 0*3 --print=1
// EXPECT: 1 = 25 25 25
kernel void two_searches(global const int *values, global int *positions) {
    int first = 0, second = 0;
    while (values[first] != 9)
        first++;
    while (values[second] != 8)
        second++;
    positions[get_local_linear_id()] = 10 * first + second;
}

// Subgroups may pass different numbers of their own barriers, and of other things that order
// memory, between two of the workgroup's.
// LAUNCH: --entry=uneven_subgroups --size=64 0*2 --print=0
// EXPECT: 0 = 64 1
kernel void uneven_subgroups(global int *ends) {
    local int numbers[64];
    int t = get_local_id(0);
    numbers[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < get_sub_group_id(); i++) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        ((local volatile int *)numbers)[t]++;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add((local atomic_int *)numbers + t, 1);
    }
    numbers[t] = t + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t % 63 == 0)
        ends[t / 63] = numbers[63 - t];
}
