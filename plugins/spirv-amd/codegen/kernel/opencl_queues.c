/* Pipes, and kernels that enqueue kernels. Clang has already put the arguments of most of these in
 * SPIR-V's order. */
#include "opencl.h"

#include <string.h>

static SpvId group_pipe_operation(const Call *call)
{
    g_auto(Words) operands = {0};
    words_push(&operands, builtin_group_scope(call));
    builtin_push_operands(call, 0, &operands);
    return builtin_emit(call, call->rule->op, operands.data, operands.length);
}

/* ndrange_1D to ndrange_3D take the global size, or that and the local size, or the offset and
 * both; in more than one dimension each is a pointer to an array. The result is in memory. */
static SpvId build_range(const Call *call)
{
    Lowering *lowering = call->lowering;
    LLVMTypeRef size = kernel_size_type(lowering);
    LLVMTypeRef triple = LLVMArrayType2(size, 3);
    LLVMTypeRef members[] = {LLVMInt32TypeInContext(lowering->context), triple, triple, triple};
    LLVMTypeRef range =
        LLVMStructTypeInContext(lowering->context, members, G_N_ELEMENTS(members), false);
    unsigned dimensions = g_ascii_digit_value(call->signature->name[strlen("ndrange_")]);
    LLVMTypeRef extent = dimensions == 1 ? size : LLVMArrayType2(size, dimensions);

    SpvId operands[3];
    for (unsigned i = 0; i < 3; i++) {
        unsigned index = 1 + (call->count == 4 ? (i + 1) % 3 : i);
        if (index >= call->count)
            operands[i] = lower_id(lowering, LLVMConstNull(extent));
        else if (dimensions == 1)
            operands[i] = lower_id(lowering, builtin_argument(call, index));
        else
            operands[i] = lower_emit(
                lowering, SpvOpLoad, type_of_value(lowering, extent),
                OPERANDS(kernel_pointer(lowering, builtin_argument(call, index), extent)));
    }
    SpvId built =
        lower_emit(lowering, SpvOpBuildNDRange, type_of_value(lowering, range), operands, 3);
    return builtin_emit(
        call, SpvOpStore,
        OPERANDS(kernel_pointer(lowering, builtin_argument(call, 0), range), built));
}

static LLVMValueRef strip_casts(LLVMValueRef pointer)
{
    while (ir_opcode(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

/* Adds the four operands that describe an OpenCL block: its function, its literal (the captured
 * variables), and the literal's size and alignment. */
static void push_block(const Call *call, unsigned index, Words *operands)
{
    Lowering *lowering = call->lowering;
    LLVMValueRef function = LLVMIsAFunction(strip_casts(builtin_argument(call, index)));
    if (!function) {
        diagnose(&lowering->diagnostics, call->instruction, "the block to enqueue is not known");
        return;
    }
    /* A literal begins with its own size and alignment. */
    SpvId word = module_type_int(call->module, 32);
    LLVMValueRef literal = builtin_argument(call, index + 1);
    LLVMValueRef storage = strip_casts(literal);
    words_append(operands,
                 OPERANDS(kernel_callee(lowering, function).id, lower_id(lowering, literal)));
    if (LLVMIsAAllocaInst(storage) || LLVMIsAGlobalVariable(storage)) {
        LLVMTypeRef type = LLVMIsAAllocaInst(storage) ? LLVMGetAllocatedType(storage)
                                                      : LLVMGlobalGetValueType(storage);
        words_push(operands, module_constant_u32(call->module,
                                                 LLVMABISizeOfType(lowering->data_layout, type)));
        words_push(operands, module_constant_u32(call->module, LLVMGetAlignment(storage)));
        return;
    }
    SpvId header = kernel_pointer(lowering, literal,
                                  LLVMArrayType2(LLVMInt32TypeInContext(lowering->context), 2));
    header = lower_emit(lowering, SpvOpLoad, module_type_array(call->module, word, 2), &header, 1);
    for (uint32_t i = 0; i < 2; i++)
        words_push(operands,
                   lower_emit(lowering, SpvOpCompositeExtract, word, OPERANDS(header, i)));
}

static SpvId event_pointer(const Call *call, LLVMValueRef pointer)
{
    LLVMTypeRef event =
        LLVMTargetExtTypeInContext(call->lowering->context, "spirv.DeviceEvent", NULL, 0, NULL, 0);
    return kernel_pointer(call->lowering, pointer, event);
}

static SpvId enqueue_kernel(const Call *call)
{
    Lowering *lowering = call->lowering;
    bool has_events = strstr(call->signature->name, "events");
    LLVMValueRef no_events = LLVMConstNull(LLVMPointerTypeInContext(lowering->context, 4));
    g_auto(Words) operands = {0};
    for (unsigned i = 0; i < 3; i++)
        words_push(&operands, builtin_operand(call, i));
    words_push(&operands,
               has_events ? builtin_operand(call, 3) : module_constant_u32(call->module, 0));
    for (unsigned i = 4; i < 6; i++)
        words_push(&operands,
                   event_pointer(call, has_events ? builtin_argument(call, i) : no_events));
    unsigned block = has_events ? 6 : 3;
    push_block(call, block, &operands);

    /* The sizes of the block's local arguments are passed by pointer, as the Khronos translator
     * passes them. */
    LLVMValueRef count =
        call->count > block + 2 ? LLVMIsAConstantInt(builtin_argument(call, block + 2)) : NULL;
    for (uint32_t i = 0; count && i < MIN(LLVMConstIntGetZExtValue(count), MAX_PARAMETERS); i++) {
        LLVMTypeRef size = kernel_size_type(lowering);
        SpvId sizes = kernel_pointer(lowering, builtin_argument(call, block + 3), size);
        words_push(&operands, lower_emit(lowering, SpvOpPtrAccessChain,
                                         type_of_pointer(lowering, size, SpvStorageClassFunction),
                                         OPERANDS(sizes, module_constant_u32(call->module, i))));
    }
    return builtin_emit(call, SpvOpEnqueueKernel, operands.data, operands.length);
}

static SpvId query_block(const Call *call)
{
    g_auto(Words) operands = {0};
    if (call->count > 2)
        words_push(&operands, builtin_operand(call, 0));
    push_block(call, call->count > 2, &operands);
    return builtin_emit(call, call->rule->op, operands.data, operands.length);
}

static SpvId enqueue_marker(const Call *call)
{
    return builtin_emit(call, SpvOpEnqueueMarker,
                        OPERANDS(builtin_operand(call, 0), builtin_operand(call, 1),
                                 event_pointer(call, builtin_argument(call, 2)),
                                 event_pointer(call, builtin_argument(call, 3))));
}

const Rule opencl_queue_builtins[] = {
    {"__read_pipe_2", .emit = builtin_direct, SpvOpReadPipe},
    {"__write_pipe_2", .emit = builtin_direct, SpvOpWritePipe},
    {"__read_pipe_4", .emit = builtin_direct, SpvOpReservedReadPipe},
    {"__write_pipe_4", .emit = builtin_direct, SpvOpReservedWritePipe},
    {"__reserve_read_pipe", .emit = builtin_direct, SpvOpReserveReadPipePackets},
    {"__reserve_write_pipe", .emit = builtin_direct, SpvOpReserveWritePipePackets},
    {"__commit_read_pipe", .emit = builtin_direct, SpvOpCommitReadPipe},
    {"__commit_write_pipe", .emit = builtin_direct, SpvOpCommitWritePipe},
    {"__*_group_reserve_read_pipe", .emit = group_pipe_operation, SpvOpGroupReserveReadPipePackets},
    {"__*_group_reserve_write_pipe", .emit = group_pipe_operation,
     SpvOpGroupReserveWritePipePackets},
    {"__*_group_commit_read_pipe", .emit = group_pipe_operation, SpvOpGroupCommitReadPipe},
    {"__*_group_commit_write_pipe", .emit = group_pipe_operation, SpvOpGroupCommitWritePipe},
    {"__get_pipe_num_packets_*", .emit = builtin_direct, SpvOpGetNumPipePackets},
    {"__get_pipe_max_packets_*", .emit = builtin_direct, SpvOpGetMaxPipePackets},
    {"is_valid_reserve_id", .emit = builtin_direct, SpvOpIsValidReserveId},

    {"ndrange_1D", .emit = build_range, .capability = SpvCapabilityDeviceEnqueue},
    {"ndrange_2D", .emit = build_range, .capability = SpvCapabilityDeviceEnqueue},
    {"ndrange_3D", .emit = build_range, .capability = SpvCapabilityDeviceEnqueue},
    {"__enqueue_kernel_*", .emit = enqueue_kernel},
    {"enqueue_marker", .emit = enqueue_marker},
    {"__get_kernel_work_group_size_impl", .emit = query_block, SpvOpGetKernelWorkGroupSize,
     .capability = SpvCapabilityDeviceEnqueue},
    {"__get_kernel_preferred_work_group_size_multiple_impl", .emit = query_block,
     SpvOpGetKernelPreferredWorkGroupSizeMultiple, .capability = SpvCapabilityDeviceEnqueue},
    {"__get_kernel_max_sub_group_size_for_ndrange_impl", .emit = query_block,
     SpvOpGetKernelNDrangeMaxSubGroupSize},
    {"__get_kernel_sub_group_count_for_ndrange_impl", .emit = query_block,
     SpvOpGetKernelNDrangeSubGroupCount},
    {"get_default_queue", .emit = builtin_direct, SpvOpGetDefaultQueue},
    {"create_user_event", .emit = builtin_direct, SpvOpCreateUserEvent},
    {"retain_event", .emit = builtin_direct, SpvOpRetainEvent},
    {"release_event", .emit = builtin_direct, SpvOpReleaseEvent},
    {"is_valid_event", .emit = builtin_direct, SpvOpIsValidEvent},
    {"set_user_event_status", .emit = builtin_direct, SpvOpSetUserEventStatus},
    {"capture_event_profiling_info", .emit = builtin_direct, SpvOpCaptureEventProfilingInfo},
    {NULL},
};
