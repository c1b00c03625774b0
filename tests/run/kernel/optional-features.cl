// The built-in functions that PoCL cannot run from SPIR-V are checked by their instructions.
// REQUIRES: new-spirv-val
// RUN: for level in 0 2; do \
// RUN:   %opencl-ir -cl-std=CL2.0 -O$level %s -o %t.bc && \
// RUN:   gantry-spirv %t.bc -o %t.spv && %newest-spirv-val %t.spv && \
// RUN:   gantry-spirv %t.bc -S -o - | FileCheck %s || exit 1; \
// RUN: done

// CHECK-DAG: OpExecutionMode %groups LocalSize 8 4 2
// CHECK-DAG: OpGroupUMax %uint %uint_2 InclusiveScan
// CHECK-DAG: OpGroupFAdd %float %uint_3 Reduce
// CHECK-DAG: OpGroupAny %bool %uint_2
// CHECK-DAG: OpGroupBroadcast %uint %uint_2
// CHECK-DAG: OpControlBarrier %uint_3 %uint_3 %uint_272
// CHECK-DAG: OpMemoryBarrier %uint_1 %uint_516
// CHECK-DAG: OpGroupNonUniformBallot %v4uint
// CHECK-DAG: OpGroupNonUniformShuffleXor %uint
// CHECK-DAG: OpGroupNonUniformSMin %uint %uint_3 ClusteredReduce
// CHECK-DAG: OpGroupNonUniformLogicalXor %bool %uint_3 ExclusiveScan
// CHECK-DAG: OpAtomicExchange %uint {{%[0-9]+}} %uint_1 %uint_784 %uint_1
// CHECK-DAG: OpGenericCastToPtrExplicit {{.*}} Workgroup
// CHECK-DAG: OpGenericPtrMemSemantics
__attribute__((reqd_work_group_size(8, 4, 2))) kernel void groups(global uint *out,
                                                                  global atomic_flag *flag)
{
    out[0] = work_group_scan_inclusive_max(out[0]) + sub_group_reduce_add((float)out[1]);
    out[1] = work_group_any(out[2]) + work_group_broadcast(out[3], 1, 2) + get_sub_group_id();
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
    out[2] = sub_group_ballot(out[4]).y + sub_group_shuffle_xor(out[5], 1) + sub_group_elect();
    out[3] = sub_group_clustered_reduce_min((int)out[6], 4);
    out[4] = sub_group_non_uniform_scan_exclusive_logical_xor(out[7]);
    out[5] = atomic_flag_test_and_set(flag);
    uint *anywhere = out;
    out[6] = (to_local(anywhere) != 0) + get_fence(anywhere);
}

// CHECK-DAG: OpSUDot %uint
// CHECK-DAG: OpUDotAccSat %uint {{.*}} PackedVectorFormat4x8Bit
// CHECK-DAG: OpBitFieldSExtract
// CHECK-DAG: OpGroupNonUniformBallotBitCount %uint %uint_3 ExclusiveScan
// CHECK-DAG: BuiltIn SubgroupLtMask
kernel void bits(global uint *out, uchar4 left, char4 right)
{
    out[0] = dot(left, right) + dot_acc_sat_4x8packed_uu_uint(out[0], out[1], out[2]);
    out[1] = bitfield_extract_signed(out[3], 2, 5);
    out[2] = sub_group_ballot_exclusive_scan(get_sub_group_lt_mask());
}

// CHECK-DAG: OpReadPipe
// CHECK-DAG: OpReservedWritePipe
// CHECK-DAG: OpGroupReserveWritePipePackets
// CHECK-DAG: OpGroupCommitWritePipe
// CHECK-DAG: OpGetNumPipePackets
kernel void pipes(read_only pipe int from, write_only pipe int to)
{
    int packet;
    read_pipe(from, &packet);
    reserve_id_t place = work_group_reserve_write_pipe(to, get_pipe_num_packets(from));
    if (is_valid_reserve_id(place))
        write_pipe(to, place, 0, &packet);
    work_group_commit_write_pipe(to, place);
}

// CHECK-DAG: OpBuildNDRange
// CHECK-DAG: OpEnqueueKernel
// CHECK-DAG: OpEnqueueMarker
// CHECK-DAG: OpGetKernelWorkGroupSize
kernel void queues(global int *out)
{
    clk_event_t done;
    size_t square[] = {4, 4};
    queue_t queue = get_default_queue();
    enqueue_kernel(queue, 0, ndrange_2D(square), 0, 0, &done, ^{ out[0] = 1; });
    enqueue_kernel(queue, 0, ndrange_1D(1, 8, 4), ^(local void *scratch) { out[1] = 2; }, 16u);
    enqueue_marker(queue, 1, &done, 0);
    out[2] = get_kernel_work_group_size(^{ out[3] = 3; });
    release_event(done);
}

// CHECK-DAG: OpImageSampleExplicitLod %v4float {{.*}} Grad
// CHECK-DAG: OpImageRead %v4uint {{.*}} Sample
// CHECK-DAG: OpImageQuerySizeLod %v3uint
// CHECK-DAG: OpImageQuerySize %uint
// CHECK-DAG: OpImageQuerySamples
#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
kernel void images(global float *out, sampler_t sampler, image2d_array_depth_t depths,
                   image3d_t volume, read_write image1d_buffer_t line, image2d_msaa_t samples)
{
    out[0] = read_imagef(depths, sampler, (float4)(out[0])) + get_image_array_size(depths);
    out[1] = read_imagef(volume, sampler, (float4)(0), (float4)(1), (float4)(2)).x;
    out[2] = get_image_dim(volume).z + get_image_width(line) + get_image_num_samples(samples);
    write_imagei(line, 3, read_imagei(samples, (int2)(1), 2));
}
