// Subgroup operations stay in the iteration that they are written in, though their block leaves
// the loop. The lanes with the least key leave together.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: --size=8 5,2,5,9,2,5,5,9 0*8 --print=1
// EXPECT: 1 = 460 240 460 270 240 460 460 270
kernel void group_by_key(global const int *keys, global int *results) {
    int lane = get_local_id(0), key = keys[lane];
    for (;;) {
        if (key == sub_group_reduce_min(key)) {
            int count = sub_group_reduce_add(1);
            results[lane] = 100 * count + 10 * sub_group_reduce_max(lane);
            break;
        }
    }
}
