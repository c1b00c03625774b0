/* The built-in functions by which work-items know their place and work together: ids, barriers,
 * atomics, group operations, asynchronous copies and the generic address space. */
#include "opencl.h"

#include <string.h>

static SpvId load_input(const BuiltinCall *call, SpvId type)
{
    Kernel *kernel = kernel_of(call->lowering);
    SpvId variable = map_get(&kernel->builtins, call->builtin);
    if (!variable) {
        variable = module_variable(
            call->module, module_type_pointer(call->module, SpvStorageClassInput, type), 0);
        module_decorate(call->module, variable, OPERANDS(SpvDecorationBuiltIn, call->builtin->op));
        module_decorate(call->module, variable, OPERANDS(SpvDecorationConstant));
        kernel_linkage(call->lowering, ir_callee(call->instruction), variable, call->builtin->name);
        map_set(&kernel->builtins, call->builtin, variable);
        g_hash_table_add(kernel->inputs, GUINT_TO_POINTER(variable));
    }
    lower_note_variable(call->lowering, variable);
    return lower_emit(call->lowering, SpvOpLoad, type, &variable, 1);
}

static SpvId input(const BuiltinCall *call)
{
    if (call->builtin->capability == SpvCapabilityGroupNonUniformBallot)
        module_require_version(call->module, SPIRV_VERSION(1, 3));
    return load_input(call, call->type);
}

/* Past the third dimension, an id or offset is 0 and a size or count is 1. */
static SpvId input_in_dimension(const BuiltinCall *call)
{
    Module *module = call->module;
    const char *name = call->builtin->name;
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

/* Drivers want these operands constant. One that is computed becomes the strongest, `unknown`. */
static uint64_t enumerator(const BuiltinCall *call, unsigned index, uint64_t absent,
                           uint64_t unknown)
{
    if (index >= call->count)
        return absent;
    LLVMValueRef argument = builtin_argument(call, index);
    return LLVMIsAConstantInt(argument) ? MIN(LLVMConstIntGetZExtValue(argument), 7) : unknown;
}

enum { SCOPE_WORK_GROUP = 1, SCOPE_DEVICE = 2, SCOPE_ALL_DEVICES = 3, SCOPE_SUB_GROUP = 4 };
enum { ORDER_SEQUENTIAL = 5, ALL_FENCES = 7 };

static SpvId memory_scope(const BuiltinCall *call, unsigned index, unsigned absent)
{
    static const SpvScope scopes[8] = {SpvScopeInvocation, SpvScopeWorkgroup, SpvScopeDevice,
                                       SpvScopeCrossDevice, SpvScopeSubgroup};
    return module_constant_u32(call->module,
                               scopes[enumerator(call, index, absent, SCOPE_ALL_DEVICES)]);
}

static uint32_t memory_order(const BuiltinCall *call, unsigned index)
{
    static const uint32_t orders[8] = {0,
                                       SpvMemorySemanticsAcquireMask,
                                       SpvMemorySemanticsAcquireMask,
                                       SpvMemorySemanticsReleaseMask,
                                       SpvMemorySemanticsAcquireReleaseMask,
                                       SpvMemorySemanticsSequentiallyConsistentMask};
    return orders[enumerator(call, index, ORDER_SEQUENTIAL, ORDER_SEQUENTIAL)];
}

/* From the fence flags in the first argument. */
static SpvId fence_semantics(const BuiltinCall *call, uint32_t order)
{
    static const uint32_t memories[] = {SpvMemorySemanticsWorkgroupMemoryMask,
                                        SpvMemorySemanticsCrossWorkgroupMemoryMask,
                                        SpvMemorySemanticsImageMemoryMask};
    uint64_t flags = enumerator(call, 0, 0, ALL_FENCES);
    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++)
        order |= flags >> i & 1 ? memories[i] : 0;
    return module_constant_u32(call->module, order);
}

static SpvId barrier(const BuiltinCall *call)
{
    SpvId scope = memory_scope(call, 1, call->builtin->op);
    SpvId semantics = fence_semantics(call, SpvMemorySemanticsSequentiallyConsistentMask);
    return builtin_emit(call, SpvOpControlBarrier,
                        OPERANDS(builtin_group_scope(call), scope, semantics));
}

static SpvId fence(const BuiltinCall *call)
{
    SpvId scope = memory_scope(call, 2, SCOPE_WORK_GROUP);
    SpvId semantics =
        fence_semantics(call, call->count > 1 ? memory_order(call, 1) : call->builtin->op);
    return builtin_emit(call, SpvOpMemoryBarrier, OPERANDS(scope, semantics));
}

static SpvId atomic_semantics(const BuiltinCall *call, unsigned index)
{
    /* The functions of OpenCL 1.x are relaxed; those of C11 take an _Atomic. */
    uint32_t order =
        strstr(ir_name(ir_callee(call->instruction)), "_Atomic") ? memory_order(call, index) : 0;
    uint32_t memory =
        SpvMemorySemanticsCrossWorkgroupMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask;
    return module_constant_u32(call->module, order ? order | memory : 0);
}

static AtomicAccess atomic_access(const BuiltinCall *call, unsigned order_index,
                                  unsigned scope_index)
{
    LLVMValueRef pointer = builtin_argument(call, 0);
    SpvId scope = memory_scope(call, scope_index, SCOPE_DEVICE);
    return (AtomicAccess){pointer, scope, atomic_semantics(call, order_index)};
}

/* The rows hold one more than the LLVMAtomicRMWBinOp. atomic_inc and atomic_dec have no operand. */
static SpvId atomic_update(const BuiltinCall *call)
{
    SpvId operand = call->count > 1 ? builtin_operand(call, 1)
                                    : module_constant_bits(call->module, call->type, 1);
    return kernel_atomic_update(call->lowering, atomic_access(call, 2, 3), builtin_op(call) - 1,
                                LLVMTypeOf(call->instruction), operand);
}

static SpvId atomic_read(const BuiltinCall *call)
{
    return kernel_atomic_load(call->lowering, atomic_access(call, 1, 2),
                              LLVMTypeOf(call->instruction));
}

static SpvId atomic_write(const BuiltinCall *call)
{
    SpvId value = builtin_operand(call, 1);
    kernel_atomic_store(call->lowering, atomic_access(call, 2, 3),
                        LLVMTypeOf(builtin_argument(call, 1)), value);
    return 0;
}

static SpvId atomic_flag_operation(const BuiltinCall *call)
{
    AtomicAccess access = atomic_access(call, 1, 2);
    return builtin_emit(call, call->builtin->op,
                        OPERANDS(builtin_operand(call, 0), access.scope, access.semantics));
}

/* OpenCL 1.x passes the expected value and returns the old one. C11 passes it by pointer, stores
 * the old one there, and returns whether they matched. */
static SpvId atomic_exchange_if(const BuiltinCall *call)
{
    bool by_pointer = ir_is_pointer(LLVMTypeOf(builtin_argument(call, 1)));
    Value desired = lower_value(call->lowering, builtin_argument(call, 2));
    SpvId second = builtin_operand(call, 1);
    SpvId expected =
        by_pointer ? lower_emit(call->lowering, SpvOpLoad, desired.type, &second, 1) : second;
    AtomicAccess access = atomic_access(call, 3, 5);
    SpvId exchanged;
    SpvId old = kernel_atomic_exchange_if(call->lowering, access, atomic_semantics(call, 4),
                                          LLVMTypeOf(builtin_argument(call, 2)), expected,
                                          desired.id, &exchanged);
    if (!by_pointer)
        return old;
    lower_emit_void(call->lowering, SpvOpStore, OPERANDS(second, old));
    return builtin_truth(call, exchanged);
}

/* Starts the operands of a group instruction: its scope, and its GroupOperation if it has one. */
static void begin_group_operands(const BuiltinCall *call, Words *operands)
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
    if (call->builtin->capability >= SpvCapabilityGroupNonUniform)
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

static SpvId group_operation(const BuiltinCall *call)
{
    g_auto(Words) operands = {0};
    begin_group_operands(call, &operands);
    builtin_push_operands(call, 0, &operands);
    return builtin_emit(call, builtin_op(call), operands.data, operands.length);
}

/* OpenCL C's predicates are integers, and SPIR-V's are bools. */
static SpvId group_vote(const BuiltinCall *call)
{
    SpvOp op = call->builtin->op;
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

static SpvId broadcast(const BuiltinCall *call)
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

static SpvId async_copy(const BuiltinCall *call)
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

static SpvId wait_for_events(const BuiltinCall *call)
{
    LLVMTypeRef event =
        LLVMTargetExtTypeInContext(call->lowering->context, "spirv.Event", NULL, 0, NULL, 0);
    SpvId events = kernel_pointer(call->lowering, builtin_argument(call, 1), event);
    return builtin_emit(call, SpvOpGroupWaitEvents,
                        OPERANDS(builtin_group_scope(call), builtin_operand(call, 0), events));
}

static SpvId narrow_pointer(const BuiltinCall *call)
{
    return builtin_emit(
        call, SpvOpGenericCastToPtrExplicit,
        OPERANDS(builtin_operand(call, 0), module_pointer_storage(call->module, call->type)));
}

/* The memory bits of MemorySemantics are the fence flags, shifted. */
static SpvId fence_flags(const BuiltinCall *call)
{
    SpvId shift = module_constant_u32(call->module, SpvMemorySemanticsWorkgroupMemoryShift);
    return builtin_emit(call, SpvOpShiftRightLogical, OPERANDS(builtin_direct(call), shift));
}

#define UPDATE(op) (LLVMAtomicRMWBinOp##op + 1)
#define ARITHMETIC(op, unsigned_op, float_op)                                                      \
    group_operation, SpvOpGroupNonUniform##op, SpvOpGroupNonUniform##unsigned_op,                  \
        SpvOpGroupNonUniform##float_op, SpvCapabilityGroupNonUniformArithmetic
#define NON_UNIFORM(lower, op, family)                                                             \
    lower, SpvOpGroupNonUniform##op, .capability = SpvCapabilityGroupNonUniform##family

const Builtin opencl_work_builtins[] = {
    {"get_global_id", input_in_dimension, SpvBuiltInGlobalInvocationId},
    {"get_local_id", input_in_dimension, SpvBuiltInLocalInvocationId},
    {"get_group_id", input_in_dimension, SpvBuiltInWorkgroupId},
    {"get_global_size", input_in_dimension, SpvBuiltInGlobalSize},
    {"get_local_size", input_in_dimension, SpvBuiltInWorkgroupSize},
    {"get_enqueued_local_size", input_in_dimension, SpvBuiltInEnqueuedWorkgroupSize},
    {"get_num_groups", input_in_dimension, SpvBuiltInNumWorkgroups},
    {"get_global_offset", input_in_dimension, SpvBuiltInGlobalOffset},
    {"get_work_dim", input, SpvBuiltInWorkDim},
    {"get_global_linear_id", input, SpvBuiltInGlobalLinearId},
    {"get_local_linear_id", input, SpvBuiltInLocalInvocationIndex},
    {"get_sub_group_size", input, SpvBuiltInSubgroupSize},
    {"get_max_sub_group_size", input, SpvBuiltInSubgroupMaxSize},
    {"get_num_sub_groups", input, SpvBuiltInNumSubgroups},
    {"get_enqueued_num_sub_groups", input, SpvBuiltInNumEnqueuedSubgroups},
    {"get_sub_group_id", input, SpvBuiltInSubgroupId},
    {"get_sub_group_local_id", input, SpvBuiltInSubgroupLocalInvocationId},

    {"get_sub_group_eq_mask", input, SpvBuiltInSubgroupEqMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_ge_mask", input, SpvBuiltInSubgroupGeMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_gt_mask", input, SpvBuiltInSubgroupGtMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_le_mask", input, SpvBuiltInSubgroupLeMask,
     .capability = SpvCapabilityGroupNonUniformBallot},
    {"get_sub_group_lt_mask", input, SpvBuiltInSubgroupLtMask,
     .capability = SpvCapabilityGroupNonUniformBallot},

    {"barrier", barrier, SCOPE_WORK_GROUP},
    {"work_group_barrier", barrier, SCOPE_WORK_GROUP},
    {"sub_group_barrier", barrier, SCOPE_SUB_GROUP},
    {"mem_fence", fence, SpvMemorySemanticsAcquireReleaseMask},
    {"read_mem_fence", fence, SpvMemorySemanticsAcquireMask},
    {"write_mem_fence", fence, SpvMemorySemanticsReleaseMask},
    {"atomic_work_item_fence", fence},

    {"atomic_init", builtin_direct, SpvOpStore},
    {"atomic_load*", atomic_read},
    {"atomic_store*", atomic_write},
    {"atomic_flag_test_and_set*", atomic_flag_operation, SpvOpAtomicFlagTestAndSet},
    {"atomic_flag_clear*", atomic_flag_operation, SpvOpAtomicFlagClear},
    {"atomic_compare_exchange_*", atomic_exchange_if},
    {"atom*_cmpxchg", atomic_exchange_if},
    {"atomic_exchange*", atomic_update, UPDATE(Xchg)},
    {"atom*_xchg", atomic_update, UPDATE(Xchg)},
    {"atom*_inc", atomic_update, UPDATE(Add)},
    {"atom*_dec", atomic_update, UPDATE(Sub)},
    {"atom*_add*", atomic_update, UPDATE(Add), .float_op = UPDATE(FAdd)},
    {"atom*_sub*", atomic_update, UPDATE(Sub), .float_op = UPDATE(FSub)},
    {"atom*_min*", atomic_update, UPDATE(Min), UPDATE(UMin), UPDATE(FMin)},
    {"atom*_max*", atomic_update, UPDATE(Max), UPDATE(UMax), UPDATE(FMax)},
    {"atom*_and*", atomic_update, UPDATE(And)},
    {"atom*_or*", atomic_update, UPDATE(Or)},
    {"atom*_xor*", atomic_update, UPDATE(Xor)},

    {"sub_group_elect", group_vote, SpvOpGroupNonUniformElect,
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
    {"*_group_all", group_vote, SpvOpGroupAll, .capability = SpvCapabilityGroups},
    {"*_group_any", group_vote, SpvOpGroupAny, .capability = SpvCapabilityGroups},
    {"*_group_broadcast", broadcast, .capability = SpvCapabilityGroups},
    {"*_group_*_add", group_operation, SpvOpGroupIAdd, 0, SpvOpGroupFAdd, SpvCapabilityGroups},
    {"*_group_*_min", group_operation, SpvOpGroupSMin, SpvOpGroupUMin, SpvOpGroupFMin,
     SpvCapabilityGroups},
    {"*_group_*_max", group_operation, SpvOpGroupSMax, SpvOpGroupUMax, SpvOpGroupFMax,
     SpvCapabilityGroups},

    {"async_work_group_*copy", async_copy},
    {"wait_group_events", wait_for_events},
    {"__to_global", narrow_pointer},
    {"__to_local", narrow_pointer},
    {"__to_private", narrow_pointer},
    {"get_fence", fence_flags, SpvOpGenericPtrMemSemantics},
    {NULL},
};
