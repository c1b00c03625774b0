// The tests' launcher: each kind of value, and its errors.
// RUN: %vulkan-cl -cl-kernel-arg-info %s -o %t.bc
// RUN: %vulkan-spirv %t.bc -o %t.spv --reflect=%t.json
// RUN: %each-lavapipe %launch %t.spv %t.json \
// RUN:   --entry=kinds --size=4 out=f64:0*4 i8:2,f64:0.5 16 '' --save=out:%t.out --print=total \
// RUN:   --then --entry=kinds --size=4 out=@%t.out i8:1,f64:0 16 '' --print=out:f64 --print=total \
// RUN:   --then --entry=large 1..40 0 total=100 --print=1:x16 | FileCheck %s
// CHECK: total = 6{{$}}
// CHECK-NEXT: out = 9.5 6.5 3.5 0.5{{$}}
// CHECK-NEXT: total = 7{{$}}
// CHECK-NEXT: 1 = 008c 0000{{$}}

// RUN: %launch %t.spv %t.json --entry=kinds --size=4 --time=3 \
// RUN:   0 16 '' f64:0*4 --print=total | FileCheck %s --check-prefix=TIME
// TIME: seconds = {{[0-9]+\.[0-9]+$}}
// TIME-NEXT: total = 8{{$}}

// RUN: not %launch %t.spv %t.json --entry=none 2>%t.errors
// RUN: not %launch %t.spv %t.json --entry=large 1 2>>%t.errors
// RUN: not %launch %t.spv %t.json --entry=large 1 0 typo=1 2>>%t.errors
// RUN: not %launch %t.spv %t.json --entry=large 0*41 0 2>>%t.errors
// RUN: not %launch %t.spv %t.json --entry=large 1.5 0 2>>%t.errors
// RUN: not %launch %t.spv %t.json --entry=kinds 0 1000000 '' out=0 2>>%t.errors
// RUN: not %launch %t.json %t.json 2>>%t.errors
// RUN: sed 's/"features": \[/&"shaderUnheardOf", /' %t.json >%t.unknown.json
// RUN: not %launch %t.spv %t.unknown.json 2>>%t.errors
// RUN: FileCheck %s --input-file=%t.errors --check-prefix=ERROR
// ERROR: error: the module has no entry point 'none'
// ERROR-NEXT: error: large needs a value for pointer 1 'out'
// ERROR-NEXT: error: large has no use for value 'typo'
// ERROR-NEXT: error: argument 0 'table' takes 160 bytes, not 164
// ERROR-NEXT: error: '1.5' is no number of type i32
// ERROR-NEXT: error: the launch needs 1000000 bytes of workgroup memory
// ERROR-NEXT: error: {{.*}} is not a SPIR-V module
// ERROR-NEXT: error: no usable Vulkan device; device 0 is '{{.*}}', which lacks shaderUnheardOf

// A module for Vulkan 1.2 runs on an instance of that version.
// RUN: gantry --target=spirv-unknown-vulkan1.2-compute -cl-std=CL2.0 %s -o %t.spv --reflect=%t.json
// RUN: %each-lavapipe %launch %t.spv %t.json --entry=large 1..40 0 --print=1 | FileCheck %s --check-prefix=OLDER
// OLDER: 1 = 45{{$}}

global int total = 5;
global int *global where = &total;

typedef struct {
    char scale;
    double shift;
} Line;

kernel void kinds(Line line, local int *room, global int *nothing, global double *out)
{
    int i = get_local_id(0);
    room[3 - i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] += room[i] * line.scale + line.shift;
    if (i == 0 && !nothing)
        ++*where;
}

typedef struct {
    int values[40];
} Table;

// These arguments are too large for push constants.
kernel void large(Table table, global int *out)
{
    *out = table.values[39] + total;
}
