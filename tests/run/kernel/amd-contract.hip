// Each row of the contract with the ROCm runtime's reader, as docs/spirv.md lists it. The bundle
// and the unoptimised input are the toolchain's part: see toolchain.hip.
// Earlier clangs pass structs and mark constants in other ways.
// REQUIRES: new-spirv-val, since-clang-22
// RUN: %hip-ir -O3 -ffast-math %s -o %t.bc
// RUN: gantry-spirv %t.bc -o %t.spv
// RUN: %newest-spirv-val %t.spv
// RUN: gantry-spirv %t.bc -S -o %t.txt
// RUN: FileCheck %s --input-file=%t.txt --implicit-check-not=BuiltIn --implicit-check-not=Input \
// RUN:   --implicit-check-not=ByVal --implicit-check-not=CodeSectionINTEL \
// RUN:   --implicit-check-not='OpDecorate %table Constant' \
// RUN:   --implicit-check-not=OpExtInst --implicit-check-not='HostAccessINTEL ReadWriteINTEL "plain"'
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))

// Generator word
// RUN: od -An -tx4 -j8 -N4 %t.spv | grep 'ffff$'

// Model
// CHECK-DAG: OpMemoryModel Physical64 OpenCL

// Address spaces
// CHECK-DAG: OpVariable %_ptr_Function_uint Function
// CHECK-DAG: %plain = OpVariable %_ptr_CrossWorkgroup_uint CrossWorkgroup %uint_3
// CHECK-DAG: OpVariable %_ptr_Workgroup__arr_float_uint_64 Workgroup{{$}}
// CHECK-DAG: OpPtrCastToGeneric %_ptr_Generic_uint
__device__ int plain = 3;
__global__ void spaces(float *out, int index)
{
    __attribute__((shared)) float tile[64];
    out[0] = tile[index] + plain + __builtin_amdgcn_workitem_id_y();
}

// llvm.amdgcn.*, and LLVM's own intrinsics, with pointers numbered as on amdgcn
// CHECK-DAG: LinkageAttributes "llvm.amdgcn.workitem.id.x" Import
// CHECK-DAG: %llvm_amdgcn_dispatch_ptr = OpFunction %_ptr_UniformConstant_uchar None
// CHECK-DAG: LinkageAttributes "llvm.memset.p0.i64" Import
// CHECK-DAG: LinkageAttributes "llvm.ctpop.i32" Import
#ifndef WITHOUT_AMD_POINTERS
__global__ void intrinsics(int *out)
{
    __builtin_memset(out, 1, out[0]);
    out[0] = __builtin_amdgcn_workitem_id_x() + *(short *)__builtin_amdgcn_dispatch_ptr() +
             __builtin_amdgcn_is_shared(out) + __builtin_popcount(out[1]);
}
#endif

// Device libraries
// CHECK-DAG: LinkageAttributes "__ocml_erf_f32" Import
// CHECK-DAG: LinkageAttributes "__ockl_printf_begin" Import
extern "C" __device__ __attribute__((visibility("hidden"))) float __ocml_erf_f32(float);
extern "C" __device__ int printf(const char *, ...);
__global__ void libraries(float x)
{
    printf("%f\n", __ocml_erf_f32(x));
}

// llvm.cmdline: the name, and "-O3" among its bytes
// CHECK-DAG: OpName %llvm_cmdline "llvm.cmdline"
// CHECK-DAG: %llvm_cmdline = OpVariable {{.*}} CrossWorkgroup %
// CHECK-DAG: OpConstantComposite {{.*}} %uchar_0 %uchar_45 %uchar_79 %uchar_51 %uchar_0

// Inline assembly
// CHECK-DAG: OpExtension "SPV_INTEL_inline_assembly"
// CHECK-DAG: OpAsmTargetINTEL "spirv64-amd-amdhsa"
// CHECK-DAG: OpAsmINTEL %uint {{.*}} "v_add_u32 $0, $1, $2" "=v,v,s"
// CHECK-DAG: SideEffectsINTEL
// CHECK-DAG: OpAsmCallINTEL %void
__global__ void assembly(int *out, int step)
{
    asm("v_add_u32 %0, %1, %2" : "=v"(out[0]) : "v"(out[1]), "s"(step));
    asm volatile("s_nop 0");
}

// extern __shared__
// CHECK-DAG: OpDecorate %dynamic LinkageAttributes "dynamic" Import
// CHECK-DAG: %dynamic = OpVariable %_ptr_Workgroup__arr_double_uint_4294967295 Workgroup
extern __attribute__((shared)) double dynamic[];

// externally_initialized
// CHECK-DAG: OpCapability GlobalVariableHostAccessINTEL
// CHECK-DAG: OpDecorate %table HostAccessINTEL ReadWriteINTEL "table"
// CHECK-DAG: OpDecorate %counter HostAccessINTEL ReadWriteINTEL "counter"
// CHECK-DAG: OpDecorate %counter_managed HostAccessINTEL ReadWriteINTEL "counter.managed"
__attribute__((constant)) int table[4];
__attribute__((managed)) int counter;

// Struct arguments, and launch bounds
// CHECK-DAG: OpFunctionParameter %_arr_v2ulong_uint_2
// CHECK-DAG: OpExecutionMode %by_value MaxWorkgroupSizeINTEL 192 1 1
struct alignas(16) Record {
    int values[8];
};
extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, 192))) void by_value(Record record)
{
    dynamic[record.values[1]] = table[counter];
}

// atomicInc and atomicDec, and the atomics that have an instruction, with their scopes
// CHECK-DAG: OpAtomicCompareExchange %uint {{%[0-9]+}} %uint_1
// CHECK-DAG: OpAtomicFAddEXT %float {{%[0-9]+}} %uint_2 %uint_0
// CHECK-DAG: OpMemoryBarrier %uint_3 %uint_772
__global__ void atomics(unsigned *ring, float *sum)
{
    __builtin_amdgcn_atomic_inc32(ring, 9, __ATOMIC_RELAXED, "agent");
    __builtin_amdgcn_atomic_dec32(ring, 9, __ATOMIC_RELAXED, "agent");
    __hip_atomic_fetch_add(sum, 1.0f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
}

// Virtual calls, and what the runtime's optimiser is told
// CHECK-DAG: OpConstantFunctionPointerINTEL {{.*}} %_ZN5Shape4areaEf
// CHECK-DAG: OpFunctionPointerCallINTEL %float
// CHECK-DAG: LinkageAttributes "_ZN5Shape4areaEf" LinkOnceODR
// CHECK-DAG: OpLoopControlINTEL 257 4
// CHECK-DAG: FPFastMathMode NotNaN|NotInf|NSZ|AllowRecip|Fast
// CHECK-DAG: NoSignedWrap
// CHECK-DAG: OpLifetimeStart
// CHECK-DAG: OpVariableLengthArrayINTEL
struct Shape {
    __device__ virtual float area(float side) { return side * side; }
};
__global__ void virtual_call(float *out, int count)
{
    Shape own, *shape = &own;
    float *scratch = (float *)__builtin_alloca(count);
#pragma unroll 4
    for (int i = 0; i < count; i++)
        out[i] = shape->area(scratch[i]);
}
