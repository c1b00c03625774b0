// RUN: %vulkan-script expect.py %s %t
// RUN: FileCheck %s --implicit-check-not=squares < %t/module.json

// CHECK: "relocations": [{{[0-9]+}}, {{[0-9]+}}, {{[0-9]+}}]
// CHECK: {"name": "counters", "offset": 0, "size": 12, "initial": "BQAAAAYAAAAHAAAA"}
global int counters[3] = {5, 6, 7};
global int *global current = &counters[1];
constant char *constant words[] = {"one", "three"};
constant short squares[] = {0, 1, 4, 9};

// A small constant needs nothing from the host.
// CHECK-LABEL: "name": "looks_up"
// CHECK-NOT: hidden
// LAUNCH: --entry=looks_up 3 --print=0
// EXPECT: 0 = 9
kernel void looks_up(global int *data) {
    *data = squares[*data];
}

// Variables keep their values from one launch to the next.
// CHECK-LABEL: "name": "advances"
// CHECK: {"name": "data", "kind": "hidden", "offset": 8, "size": 8}
// LAUNCH: --entry=advances 0
// LAUNCH: --entry=advances 1 --print=counters
// EXPECT: counters = 5 9 12
kernel void advances(int word) {
    for (constant char *letter = words[word]; *letter; letter++)
        ++*current;
    current++;
}
