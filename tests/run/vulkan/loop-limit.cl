// A driver that cuts long loops short fails the launch. Any other gives the right count.
// RUN: gantry %vulkan-target %s -o %t.spv --reflect=%t.json
// RUN: for driver in $DRIVERS; do export VK_ICD_FILENAMES=$driver; \
// RUN:   vulkan-launch --validate %t.spv %t.json 60000 0 --print=1 | grep -x '1 = 60000' || exit 1; \
// RUN:   (vulkan-launch --validate %t.spv %t.json 70000 0 --print=1 2>&1 || true) | FileCheck %s || exit 1; \
// RUN: done

// CHECK: {{^1 = 70000$|the driver cut the loops of count short}}
kernel void count(int iterations, global volatile int *counter) {
    for (int i = 0; i < iterations; i++)
        ++*counter;
}
