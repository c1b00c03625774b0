// A driver that cuts long loops short never leaves a wrong result unnoticed, whatever the host does.
// RUN: %vulkan-script loop_limit.py %s %t

kernel void count(global int *iterations, global volatile int *counter) {
    for (int i = 0; i < *iterations; i++)
        ++*counter;
}

// This loop appears only when the call is expanded.
kernel void fill(global int *iterations, global int *counter) {
    int count = *iterations;
    __builtin_memset(counter + 1, 1, count * sizeof(int));
    *counter = counter[count] ? count : 0;
}

// The only loop has two entries, so neither of its blocks is a header.
kernel void two_entries(global int *iterations, global volatile int *counter) {
    if (*iterations == 1)
        goto second;
first:
    ++*counter;
second:
    if (++*counter < *iterations)
        goto first;
}
