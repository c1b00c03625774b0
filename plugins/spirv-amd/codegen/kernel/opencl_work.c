/* The built-in functions by which work-items know their place and work together: ids, barriers,
 * fences, group operations, asynchronous copies and the generic address space. */
#include "opencl.h"

#include <string.h>

static SpvId load_input(const Call *call, SpvId type)
{
    Kernel *kernel = kernel_of(call->lowering);
    SpvId variable = map_get(&kernel->builtins, call->rule);
    if (!variable) {
        variable = module_variable(
            call->module, module_type_pointer(call->module, SpvStorageClassInput, type), 0);
        module_decorate(call->module, variable, OPERANDS(SpvDecorationBuiltIn, call->rule->op));
        module_decorate(call->module, variable, OPERANDS(SpvDecorationConstant));
        kernel_linkage(call->lowering, ir_callee(call->instruction), variable, call->rule->pattern);
        map_set(&kernel->builtins, call->rule, variable);
        g_hash_table_add(kernel->inputs, GUINT_TO_POINTER(variable));
    }
    lower_note_variable(call->lowering, variable);
    return lower_emit(call->lowering, SpvOpLoad, type, &variable, 1);
}

static SpvId input(const Call *call)
{
    if (call->rule->capability == SpvCapabilityGroupNonUniformBallot)
        module_require_version(call->module, SPIRV_VERSION(1, 3));
    return load_input(call, call->type);
}

/* Past the third dimension, an id or offset is 0 and a size or count is 1. */
static SpvId input_in_dimension(const Call *call)
{
    Module *module = call->module;
    const char *name = call->rule->pattern;
    SpvId beyond = module_constant_bits(
        module, call->type, g_str_has_suffix(name, "_size") || g_str_has_suffix(name, "_groups"));
    LLVMValueRef dimension = builtin_argument(call, 0);
    if (LLVMIsAConstantInt(dimension) && LLVMConstIntGetZExtValue(dimension) > 2)
        return beyond;
    SpvId vector = load_input(call, module_type_vector(module, call->type, 3));
    if (LLVMIsAConstantInt(dimension))
        return builtin_emit(call, SpvOpCompositeExtract,
                            OPERANDS(vector, LLVMConstIntGetZExtValue(dimension)));
    SpvId result = beyond;
    for (uint32_t i = 0; i < 3; i++) {
        SpvId is_this =
            lower_emit(call->lowering, SpvOpIEqual, module_type_bool(module),
                       OPERANDS(builtin_operand(call, 0), module_constant_u32(module, i)));
        result = builtin_emit(
            call, SpvOpSelect,
            OPERANDS(is_this, builtin_emit(call, SpvOpCompositeExtract, OPERANDS(vector, i)),
                     result));
    }
    return result;
}

enum { ALL_FENCES = 7 };

/* From the fence flags in the first argument. */
static SpvId fence_semantics(const Call *call, uint32_t order)
{
    static const uint32_t memories[] = {SpvMemorySemanticsWorkgroupMemoryMask,
                                        SpvMemorySemanticsCrossWorkgroupMemoryMask,
                                        SpvMemorySemanticsImageMemoryMask};
    uint64_t flags = call_constant(call, 0, ALL_FENCES);
    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++)
        order |= flags >> i & 1 ? memories[i] : 0;
    return module_constant_u32(call->module, order);
}

static SpvId barrier(const Call *call)
{
    SpvId scope = module_constant_u32(call->module, call_scope(call, 1, call->rule->op));
    SpvId semantics = fence_semantics(call, SpvMemorySemanticsSequentiallyConsistentMask);
    return builtin_emit(call, SpvOpControlBarrier,
                        OPERANDS(builtin_group_scope(call), scope, semantics));
}

static SpvId fence(const Call *call)
{
    SpvId scope = module_constant_u32(call->module, call_scope(call, 2, SpvScopeWorkgroup));
    SpvId semantics = fence_semantics(
        call, call->count > 1 ? kernel_memory_order(call_order(call, 1)) : call->rule->op);
    return builtin_emit(call, SpvOpMemoryBarrier, OPERANDS(scope, semantics));
}

/* Starts the operands of a group instruction: its scope, and its GroupOperation if it has one. */
static void begin_group_operands(const Call *call, Words *operands)
{
    static const struct {
        const char *word;
        SpvGroupOperation operation;
    } operations[] = {
        {"clustered_reduce", SpvGroupOperationClusteredReduce},
        {"reduce", SpvGroupOperationReduce},
        {"bit_count", SpvGroupOperationReduce},
        {"inclusive", SpvGroupOperationInclusiveScan},
        {"exclusive", SpvGroupOperationExclusiveScan},
    };
    if (call->rule->capability >= SpvCapabilityGroupNonUniform)
        module_require_version(call->module, SPIRV_VERSION(1, 3));
    words_push(operands, builtin_group_scope(call));
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        if (strstr(call->signature->name, operations[i].word)) {
            words_push(operands, operations[i].operation);
            if (operations[i].operation == SpvGroupOperationClusteredReduce)
                module_capability(call->module, SpvCapabilityGroupNonUniformClustered);
            return;
        }
    }
}

static SpvId group_operation(const Call *call)
{
    g_auto(Words) operands = {0};
    begin_group_operands(call, &operands);
    builtin_push_operands(call, 0, &operands);
    return builtin_emit(call, rule_op(call), operands.data, operands.length);
}

/* OpenCL C's predicates are integers, and SPIR-V's are bools. */
static SpvId group_vote(const Call *call)
{
    SpvOp op = call->rule->op;
    SpvId bool_type = module_type_bool(call->module);
    g_auto(Words) operands = {0};
    begin_group_operands(call, &operands);
    size_t first = operands.length;
    builtin_push_operands(call, 0, &operands);
    if (call->count > 0 && call->signature->parameters[0].lanes == 1 &&
        op != SpvOpGroupNonUniformAllEqual)
        operands.data[first] =
            lower_emit(call->lowering, SpvOpINotEqual, bool_type,
                       OPERANDS(operands.data[first], module_constant_u32(call->module, 0)));
    if (op == SpvOpGroupNonUniformBallot)
        return builtin_emit(call, op, operands.data, operands.length);
    return builtin_truth(call,
                         lower_emit(call->lowering, op, bool_type, operands.data, operands.length));
}

static SpvId broadcast(const Call *call)
{
    g_auto(Words) place = {0};
    builtin_push_operands(call, 1, &place);
    SpvId id = builtin_operand(call, 1);
    if (place.length > 1)
        id = lower_emit(call->lowering, SpvOpCompositeConstruct,
                        module_type_vector(call->module,
                                           lower_type_of(call->lowering, builtin_argument(call, 1)),
                                           place.length),
                        place.data, place.length);
    return builtin_emit(call, SpvOpGroupBroadcast,
                        OPERANDS(builtin_group_scope(call), builtin_operand(call, 0), id));
}

static SpvId async_copy(const Call *call)
{
    g_auto(Words) operands = {0};
    words_push(&operands, builtin_group_scope(call));
    builtin_push_operands(call, 0, &operands);
    if (call->count == 4) {
        words_push(&operands, operands.data[4]);
        operands.data[4] = module_constant_bits(call->module, module_type_int(call->module, 64), 1);
    }
    return builtin_emit(call, SpvOpGroupAsyncCopy, operands.data, operands.length);
}

static SpvId wait_for_events(const Call *call)
{
    LLVMTypeRef event =
        LLVMTargetExtTypeInContext(call->lowering->context, "spirv.Event", NULL, 0, NULL, 0);
    SpvId events = kernel_pointer(call->lowering, builtin_argument(call, 1), event);
    return builtin_emit(call, SpvOpGroupWaitEvents,
                        OPERANDS(builtin_group_scope(call), builtin_operand(call, 0), events));
}

static SpvId narrow_pointer(const Call *call)
{
    return builtin_emit(
        call, SpvOpGenericCastToPtrExplicit,
        OPERANDS(builtin_operand(call, 0), module_pointer_storage(call->module, call->type)));
}

/* The memory bits of MemorySemantics are the fence flags, shifted. */
static SpvId fence_flags(const Call *call)
{
    SpvId shift = module_constant_u32(call->module, SpvMemorySemanticsWorkgroupMemoryShift);
    return builtin_emit(call, SpvOpShiftRightLogical, OPERANDS(builtin_direct(call), shift));
}

#define ARITHMETIC(op, unsigned_op, float_op)                                                      \
    .emit = group_operation, SpvOpGroupNonUniform##op, SpvOpGroupNonUniform##unsigned_op,          \
    SpvOpGroupNonUniform##float_op, SpvCapabilityGroupNonUniformArithmetic
#define NON_UNIFORM(function, op, family)                                                          \
    .emit = (function), SpvOpGroupNonUniform##op, .capability = SpvCapabilityGroupNonUniform##family

const Rule opencl_work_builtins[] = {
    {"get_global_id", .emit = input_in_dimension, SpvBuiltInGlobalInvocationId},
    {"get_local_id", .emit = input_in_dimension, SpvBuiltInLocalInvocationId},
    {"get_group_id", .emit = input_in_dimension, SpvBuiltInWorkgroupId},
    {"get_global_size", .emit = input_in_dimension, SpvBuiltInGlobalSize},
    {"get_local_size", .emit = input_in_dimension, SpvBuiltInWorkgroupSize},
    {"get_enqueued_local_size", .emit = input_in_dimension, SpvBuiltInEnqueuedWorkgroupSize},
    {"get_num_groups", .emit = input_in_dimension, SpvBuiltInNumWorkgroups},
    {"get_global_offset", .emit = input_in_dimension, SpvBuiltInGlobalOffset},
    {"get_work_dim", .emit = input, SpvBuiltInWorkDim},
    {"get_global_linear_id", .emit = input, SpvBuiltInGlobalLinearId},
    {"get_local_linear_id", .emit = input, SpvBuiltInLocalInvocationIndex},
    {"get_sub_group_size", .emit = input, SpvBuiltInSubgroupSize},
    {"get_max_sub_group_size", .emit = input, SpvBuiltInSubgroupMaxSize},
    {"get_num_sub_groups", .emit = input, SpvBuiltInNumSubgroups},
    {"get_enqueued_num_sub_groups", .emit = input, SpvBuiltInNumEnqueuedSubgroups},
    {"get_sub_group_id", .emit = input, SpvBuiltInSubgroupId},
    {"get_sub_group_local_id", .emit = input, SpvBuiltInSubgroupLocalInvocationId},

    {"get_sub_group_eq_mask", .emit = input, SpvBuiltInSubgroupEqMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_ge_mask", .emit = input, SpvBuiltInSubgroupGeMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_gt_mask", .emit = input, SpvBuiltInSubgroupGtMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_le_mask", .emit = input, SpvBuiltInSubgroupLeMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_lt_mask", .emit = input, SpvBuiltInSubgroupLtMask,
     .capability = SpvCapabilityGroupNonUniformBallot},

    {"barrier", .emit = barrier, SpvScopeWorkgroup},
    {"work_group_barrier", .emit = barrier, SpvScopeWorkgroup},
    {"sub_group_barrier", .emit = barrier, SpvScopeSubgroup},
    {"mem_fence", .emit = fence, SpvMemorySemanticsAcquireReleaseMask},
    {"read_mem_fence", .emit = fence, SpvMemorySemanticsAcquireMask},
    {"write_mem_fence", .emit = fence, SpvMemorySemanticsReleaseMask},
    {"atomic_work_item_fence", .emit = fence},

    {"sub_group_elect", .emit = group_vote, SpvOpGroupNonUniformElect,
     .capability = SpvCapabilityGroupNonUniform},
    {"sub_group_non_uniform_all", NON_UNIFORM(group_vote, All, Vote)},
    {"sub_group_non_uniform_any", NON_UNIFORM(group_vote, Any, Vote)},
    {"sub_group_non_uniform_all_equal", NON_UNIFORM(group_vote, AllEqual, Vote)},
    {"sub_group_ballot", NON_UNIFORM(group_vote, Ballot, Ballot)},
    {"sub_group_inverse_ballot", NON_UNIFORM(group_vote, InverseBallot, Ballot)},
    {"sub_group_ballot_bit_extract", NON_UNIFORM(group_vote, BallotBitExtract, Ballot)},
    {"sub_group_ballot_bit_count", NON_UNIFORM(group_operation, BallotBitCount, Ballot)},
    {"sub_group_ballot_*_scan", NON_UNIFORM(group_operation, BallotBitCount, Ballot)},
    {"sub_group_*rotate", NON_UNIFORM(group_operation, RotateKHR, RotateKHR)},
    {"sub_group_ballot_find_lsb", NON_UNIFORM(group_operation, BallotFindLSB, Ballot)},
    {"sub_group_ballot_find_msb", NON_UNIFORM(group_operation, BallotFindMSB, Ballot)},
    {"sub_group_broadcast_first", NON_UNIFORM(group_operation, BroadcastFirst, Ballot)},
    {"sub_group_non_uniform_broadcast", NON_UNIFORM(group_operation, Shuffle, Shuffle)},
    {"sub_group_shuffle", NON_UNIFORM(group_operation, Shuffle, Shuffle)},
    {"sub_group_shuffle_xor", NON_UNIFORM(group_operation, ShuffleXor, Shuffle)},
    {"sub_group_shuffle_up", NON_UNIFORM(group_operation, ShuffleUp, ShuffleRelative)},
    {"sub_group_shuffle_down", NON_UNIFORM(group_operation, ShuffleDown, ShuffleRelative)},
    {"sub_group_*_logical_and", NON_UNIFORM(group_vote, LogicalAnd, Arithmetic)},
    {"sub_group_*_logical_or", NON_UNIFORM(group_vote, LogicalOr, Arithmetic)},
    {"sub_group_*_logical_xor", NON_UNIFORM(group_vote, LogicalXor, Arithmetic)},
    {"sub_group_*_and", NON_UNIFORM(group_operation, BitwiseAnd, Arithmetic)},
    {"sub_group_*_or", NON_UNIFORM(group_operation, BitwiseOr, Arithmetic)},
    {"sub_group_*_xor", NON_UNIFORM(group_operation, BitwiseXor, Arithmetic)},
    {"sub_group_*_mul", ARITHMETIC(IMul, IMul, FMul)},
    {"sub_group_non_uniform_*_add", ARITHMETIC(IAdd, IAdd, FAdd)},
    {"sub_group_non_uniform_*_min", ARITHMETIC(SMin, UMin, FMin)},
    {"sub_group_non_uniform_*_max", ARITHMETIC(SMax, UMax, FMax)},
    {"sub_group_clustered_*_add", ARITHMETIC(IAdd, IAdd, FAdd)},
    {"sub_group_clustered_*_min", ARITHMETIC(SMin, UMin, FMin)},
    {"sub_group_clustered_*_max", ARITHMETIC(SMax, UMax, FMax)},
    {"*_group_all", .emit = group_vote, SpvOpGroupAll, .capability = SpvCapabilityGroups},
    {"*_group_any", .emit = group_vote, SpvOpGroupAny, .capability = SpvCapabilityGroups},
    {"*_group_broadcast", .emit = broadcast, .capability = SpvCapabilityGroups},
    {"*_group_*_add", .emit = group_operation, SpvOpGroupIAdd, 0, SpvOpGroupFAdd,
     SpvCapabilityGroups},
    {"*_group_*_min", .emit = group_operation, SpvOpGroupSMin, SpvOpGroupUMin, SpvOpGroupFMin,
     SpvCapabilityGroups},
    {"*_group_*_max", .emit = group_operation, SpvOpGroupSMax, SpvOpGroupUMax, SpvOpGroupFMax,
     SpvCapabilityGroups},

    {"async_work_group_*copy", .emit = async_copy},
    {"wait_group_events", .emit = wait_for_events},
    {"__to_global", .emit = narrow_pointer},
    {"__to_local", .emit = narrow_pointer},
    {"__to_private", .emit = narrow_pointer},
    {"get_fence", .emit = fence_flags, SpvOpGenericPtrMemSemantics},
    {NULL},
};
