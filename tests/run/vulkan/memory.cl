// RUN: %vulkan-script expect.py %s %t

// LAUNCH: --entry=word_through_bytes 0*3 --print=0:x32
// EXPECT: 0 = 00000000 00000000 cafef00d
kernel void word_through_bytes(global char *bytes) {
    *(global uint *)(bytes + 8) = 0xcafef00d;
}

// LAUNCH: --entry=misaligned_word u8:0..11 --print=0:u8
// EXPECT: 0 = 0 1 2 3 4 5 2 2 3 4 10 11
typedef struct __attribute__((packed)) { char tag; uint word; } Packed;
kernel void misaligned_word(global Packed *records) {
    records[1].word = records[0].word + 1;
}

// LAUNCH: --entry=vectors_over_scalars --size=8 f32:0*2 --print=0:f32
// EXPECT: 0 = 3 27
kernel void vectors_over_scalars(global float *out) {
    local float values[8] __attribute__((aligned(16)));
    int t = get_local_id(0);
    values[t] = t * t;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 2)
        out[t] = ((local float4 *)values)[t].z - 8 * t - 1;
}

// Neighbouring threads write the bytes of one word.
// LAUNCH: --entry=bytes_of_shared_words --size=16 0*4 --print=0:x32
// EXPECT: 0 = 04030201 08070605 0c0b0a09 100f0e0d
kernel void bytes_of_shared_words(global uint *out) {
    local uint words[4];
    int t = get_local_id(0);
    ((local uchar *)words)[t] = t + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 4)
        out[t] = words[t];
}

// C programs index past the end of a row, and from one member into the next.
// LAUNCH: --entry=across_rows 7,2 --print=0
// EXPECT: 0 = 21 12
kernel void across_rows(global int *data) {
    int table[3][3] = {{0, 1, 2}, {10, 11, 12}, {20, 21, 22}};
    struct { int first[2], second[2]; } pair = {{10, 11}, {12, data[0]}};
    table[0][0] = data[1];
    data[0] = (&table[0][0])[data[0]];
    data[1] = ((int *)&pair)[data[1]];
}

// LAUNCH: --entry=swap_buffers --size=4 1..4 3 --print=0
// EXPECT: 0 = 20 24 20 16
kernel void swap_buffers(global int *data, int rounds) {
    local int even[4], odd[4];
    local int *from = even, *to = odd;
    int t = get_local_id(0);
    from[t] = data[t];
    while (rounds--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[t] = from[t] + from[(t + 1) % 4];
        local int *old = from;
        from = to, to = old;
    }
    data[t] = from[t];
}

// Generic pointers to each kind of memory go through an array, and through a number.
// LAUNCH: --entry=pointers_in_memory 0,1,2,0,0,0 --print=0
// EXPECT: 0 = 101 202 2 3 4 12
kernel void pointers_in_memory(global int *data) {
    local int shared;
    int own = 100;
    shared = 200;
    int *pointers[] = {&own, &shared, data + 3, NULL};
    for (int i = 0; i < 3; i++)
        *(int *)((uintptr_t)pointers[data[i]] ^ data[0]) += i + 1;
    data[4] = 0;
    while (pointers[data[4]++])
        ;
    data[5] = !!to_global(pointers[data[0]]) + 2 * !!to_private(pointers[data[1]]) +
              4 * !!to_local(pointers[data[1]]) + 8 * !!to_global(pointers[data[2]]);
    data[0] = own, data[1] = shared;
}

// LAUNCH: --entry=linked_list 0*16 0 4 --print=1
// EXPECT: 1 = 4321
typedef struct Node { global struct Node *next; int digit; } Node;
kernel void linked_list(global Node *nodes, global int *out, int count) {
    for (int i = 0; i < count; i++)
        nodes[i] = (Node){i ? nodes + i - 1 : NULL, i + 1};
    for (global Node *node = nodes + count - 1; node; node = node->next)
        *out = 10 * *out + node->digit;
}

// LAUNCH: --entry=copies u8:0..15 5 --print=0:u8
// EXPECT: 0 = 0 0 1 2 3 4 6 8 9 10 11 12 12 5 5 5
kernel void copies(global uchar *bytes, int count) {
    uchar own[400];
    __builtin_memset(own, count, sizeof own);
    __builtin_memmove(bytes + 1, bytes, count);
    __builtin_memmove(bytes + 7, bytes + 8, count);
    __builtin_memcpy(bytes + 13, own + 70 * count, count - 2);
}

// Two local arguments that one pointer may reach share an array with a local variable.
// LAUNCH: --entry=local_arguments --size=3 0*3 20 12 24 --print=0
// EXPECT: 0 = 135 246 357
kernel void local_arguments(global int *out, local int *first, local int *second, local long *apart) {
    local int fixed[3];
    int t = get_local_id(0);
    first[t + 2] = t + 3, second[t] = t + 5, fixed[t] = t + 1, apart[t] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 3 * apart[2 - t]; i++)
        out[t] = 10 * out[t] + (i == 0 ? fixed : i == 1 ? first + 2 : second)[t];
}

// No thread reaches these loads, whose addresses all threads would share.
// LAUNCH: --entry=guarded_by_null 2,1,0 @/dev/null --print=0
// EXPECT: 0 = 2 6 0
kernel void guarded_by_null(global int *data, global int *optional) {
    data[1] += optional && *optional ? 7 : 5;
    for (int i = 0; i < data[0]; i++) {
        if (!data[2 + i])
            break;
        data[1] += optional[i];
    }
}
