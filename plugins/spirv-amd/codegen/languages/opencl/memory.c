/* The built-in functions on memory: vloadn and vstoren with their half forms, atomics, fences,
 * copies by a workgroup, and the tests of a generic pointer. Vectors are moved an element at a
 * time, so that an array of elements keeps its type. */
#include "call.h"

static unsigned lane_bytes(LLVMTypeRef type)
{
    return (ir_int_width(type) + ir_float_width(type)) / 8;
}

enum { WHOLE, HALF, HALF_ALIGNED };

/* The address of a lane of the vector that the call's last two arguments name. */
static LLVMValueRef lane_address(Call *call, LLVMTypeRef vector, unsigned lane)
{
    LLVMValueRef offset = call->arguments[call->count - 2];
    unsigned lanes = ir_lanes(vector);
    unsigned stride = lanes == 3 && call->rule->code == HALF_ALIGNED ? 4 : lanes;
    LLVMValueRef index =
        LLVMBuildMul(call->builder, offset, ir_int(LLVMTypeOf(offset), stride), "");
    LLVMValueRef first = LLVMBuildGEP2(call->builder, ir_scalar(vector),
                                       call->arguments[call->count - 1], IR_VALUES(index), "");
    return LLVMBuildGEP2(call->builder, ir_scalar(vector), first,
                         IR_VALUES(ir_i64(call->program, lane)), "");
}

static LLVMValueRef build_vload(Call *call)
{
    if (!lane_bytes(call->result))
        return NULL;
    bool half = call->rule->code != WHOLE;
    LLVMTypeRef type = half ? ir_int_shaped_like(call->result, 16) : call->result;
    LLVMValueRef value = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        LLVMValueRef address = lane_address(call, type, lane);
        value = lane_set(call, value, ir_i32(call->program, lane),
                         LLVMBuildLoad2(call->builder, ir_scalar(type), address, ""));
    }
    return half ? overload_call(call, "from_f16", true, call->result, IR_VALUES(value)) : value;
}

static LLVMValueRef build_vstore(Call *call)
{
    LLVMValueRef value = call->arguments[0];
    if (call->rule->code != WHOLE && !(value = convert_to_float_bits(call, value, 16)))
        return NULL;
    for (unsigned lane = 0; lane < ir_lanes(LLVMTypeOf(value)); lane++) {
        LLVMValueRef address = lane_address(call, LLVMTypeOf(value), lane);
        LLVMBuildStore(call->builder, lane_get(call, value, ir_i32(call->program, lane)), address);
    }
    return value;
}

static uint64_t constant_argument(const Call *call, unsigned index, uint64_t otherwise)
{
    bool known = index < call->count && LLVMIsAConstantInt(call->arguments[index]);
    return known ? LLVMConstIntGetZExtValue(call->arguments[index]) : otherwise;
}

static unsigned named_scope(const Call *call, const char *name)
{
    return LLVMGetSyncScopeID(call->program->context, name, strlen(name));
}

unsigned memory_scope(const Call *call, unsigned index)
{
    static const char *const scopes[] = {"singlethread", "workgroup", "", "", "subgroup"};
    uint64_t scope = constant_argument(call, index, UINT64_MAX);
    return named_scope(call, scope < G_N_ELEMENTS(scopes) ? scopes[scope] : "");
}

/* For a memory_order argument: the strongest, if it is absent or is no constant. */
static LLVMAtomicOrdering memory_order(const Call *call, unsigned index)
{
    static const LLVMAtomicOrdering orders[] = {
        LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingAcquire, LLVMAtomicOrderingAcquire,
        LLVMAtomicOrderingRelease, LLVMAtomicOrderingAcquireRelease};
    uint64_t order = constant_argument(call, index, UINT64_MAX);
    return order < G_N_ELEMENTS(orders) ? orders[order] : LLVMAtomicOrderingSequentiallyConsistent;
}

/* A load or a store cannot have every ordering. */
static LLVMAtomicOrdering one_way(LLVMAtomicOrdering order, LLVMAtomicOrdering allowed)
{
    return order == LLVMAtomicOrderingMonotonic || order == allowed
               ? order
               : LLVMAtomicOrderingSequentiallyConsistent;
}

static LLVMValueRef make_atomic(LLVMValueRef access, LLVMAtomicOrdering order, unsigned scope)
{
    LLVMSetOrdering(access, order);
    LLVMSetAtomicSyncScopeID(access, scope);
    return access;
}

static LLVMValueRef build_atomic_load(Call *call)
{
    if (!lane_bytes(call->result))
        return NULL;
    return make_atomic(LLVMBuildLoad2(call->builder, call->result, call->arguments[0], ""),
                       one_way(memory_order(call, 1), LLVMAtomicOrderingAcquire),
                       memory_scope(call, 2));
}

/* The rule's code is the position of the order; a flag has no value before it. */
static LLVMValueRef build_atomic_store(Call *call)
{
    unsigned order = call->rule->code;
    LLVMValueRef value = order == 2 ? call->arguments[1] : ir_i32(call->program, 0);
    return make_atomic(LLVMBuildStore(call->builder, value, call->arguments[0]),
                       one_way(memory_order(call, order), LLVMAtomicOrderingRelease),
                       memory_scope(call, order + 1));
}

static LLVMValueRef build_atomic_init(Call *call)
{
    return LLVMBuildStore(call->builder, call->arguments[1], call->arguments[0]);
}

static const struct {
    const char *name;
    LLVMAtomicRMWBinOp by_kind[3]; /* Signed, unsigned, floating. */
} atomic_operations[] = {
    {"add", {LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpFAdd}},
    {"sub", {LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpFSub}},
    {"inc", {LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd}},
    {"dec", {LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub}},
    {"min", {LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpFMin}},
    {"max", {LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpFMax}},
    {"and", {LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd}},
    {"or", {LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr}},
    {"xor", {LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor}},
    {"xchg", {LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg}},
    {"exchange", {LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg}},
};

/* OpenCL 1's atomics are relaxed. Those of OpenCL 2 take an order and a scope. */
enum { RELAXED, ORDERED };

static LLVMValueRef build_atomic_update(Call *call)
{
    g_auto(GStrv) words = g_strsplit(call->signature.name, "_", 0);
    for (size_t row = 0; row < G_N_ELEMENTS(atomic_operations); row++) {
        if (!lane_bytes(call->result) ||
            !g_strv_contains((const char *const *)words, atomic_operations[row].name))
            continue;
        int kind = ir_float_width(call->result) ? 2 : call_is_unsigned(call);
        LLVMAtomicOrdering order =
            call->rule->code == ORDERED ? memory_order(call, 2) : LLVMAtomicOrderingMonotonic;
        LLVMValueRef operand = call->count > 1 ? call->arguments[1] : ir_int(call->result, 1);
        return LLVMBuildAtomicRMWSyncScope(call->builder, atomic_operations[row].by_kind[kind],
                                           call->arguments[0], operand, order,
                                           memory_scope(call, 3));
    }
    return NULL;
}

static LLVMValueRef build_test_and_set(Call *call)
{
    LLVMValueRef old = LLVMBuildAtomicRMWSyncScope(call->builder, LLVMAtomicRMWBinOpXchg,
                                                   call->arguments[0], ir_i32(call->program, 1),
                                                   memory_order(call, 1), memory_scope(call, 2));
    return LLVMBuildIsNotNull(call->builder, old, "");
}

static LLVMValueRef build_cmpxchg(Call *call)
{
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(
        call->builder, call->arguments[0], call->arguments[1], call->arguments[2],
        LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
    return LLVMBuildExtractValue(call->builder, pair, 0, "");
}

static LLVMValueRef build_compare_exchange(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMTypeRef type = LLVMTypeOf(call->arguments[2]);
    LLVMTypeRef bits = ir_int_shaped_like(type, 8 * lane_bytes(type));
    LLVMValueRef expected = LLVMBuildLoad2(builder, type, call->arguments[1], "");
    expected = LLVMBuildBitCast(builder, expected, bits, "");
    LLVMValueRef pair = LLVMBuildAtomicCmpXchgSyncScope(
        builder, call->arguments[0], expected,
        LLVMBuildBitCast(builder, call->arguments[2], bits, ""), memory_order(call, 3),
        one_way(memory_order(call, 4), LLVMAtomicOrderingAcquire), memory_scope(call, 5));
    LLVMValueRef old = LLVMBuildExtractValue(builder, pair, 0, "");
    LLVMBuildStore(builder, LLVMBuildBitCast(builder, old, type, ""), call->arguments[1]);
    return LLVMBuildExtractValue(builder, pair, 1, "");
}

enum { LOCAL_MEM_FENCE = 1, GLOBAL_MEM_FENCE = 2 };

static LLVMValueRef build_mem_fence(Call *call)
{
    bool local = constant_argument(call, 0, GLOBAL_MEM_FENCE) == LOCAL_MEM_FENCE;
    return LLVMBuildFenceSyncScope(call->builder, LLVMAtomicOrderingAcquireRelease,
                                   named_scope(call, local ? "workgroup" : ""), "");
}

static LLVMValueRef build_nothing(Call *call)
{
    return call->arguments[0];
}

static LLVMValueRef build_work_item_fence(Call *call)
{
    if (memory_order(call, 1) == LLVMAtomicOrderingMonotonic)
        return build_nothing(call);
    return LLVMBuildFenceSyncScope(call->builder, memory_order(call, 1), memory_scope(call, 2), "");
}

/* What the first argument points to, where a vector of three takes the room of four. */
static LLVMTypeRef pointee_type(const Call *call)
{
    LLVMContextRef context = call->program->context;
    MangledType pointee = call->signature.parameters[0];
    LLVMTypeRef type = pointee.kind != MANGLED_FLOAT ? LLVMIntTypeInContext(context, pointee.bits)
                       : pointee.bits == 16          ? LLVMHalfTypeInContext(context)
                       : pointee.bits == 32          ? LLVMFloatTypeInContext(context)
                                                     : LLVMDoubleTypeInContext(context);
    return pointee.lanes > 1 ? LLVMVectorType(type, pointee.lanes) : type;
}

/* The body of a helper (to, from, count, stride): the threads share the elements out. The stride is
 * that of the side in global memory. */
static void build_copy_loop(Call *call, LLVMValueRef helper, LLVMTypeRef element)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef parameters[4];
    LLVMGetParams(helper, parameters);
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(builder), blocks[3];
    for (size_t index = 0; index < G_N_ELEMENTS(blocks); index++)
        blocks[index] = LLVMAppendBasicBlockInContext(call->program->context, helper, "");
    LLVMBasicBlockRef test = blocks[0], body = blocks[1], done = blocks[2];
    LLVMValueRef first = thread_local_index(call), threads = thread_group_size(call);
    LLVMBuildBr(builder, test);

    LLVMPositionBuilderAtEnd(builder, test);
    LLVMValueRef index = LLVMBuildPhi(builder, LLVMTypeOf(first), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, index, parameters[2], ""), body,
                    done);

    LLVMPositionBuilderAtEnd(builder, body);
    LLVMValueRef strided = LLVMBuildMul(builder, index, parameters[3], ""), addresses[2];
    for (size_t side = 0; side < 2; side++) {
        bool local =
            LLVMGetPointerAddressSpace(LLVMTypeOf(parameters[side])) == VULKAN_SPACE_WORKGROUP;
        addresses[side] =
            LLVMBuildGEP2(builder, element, parameters[side], local ? &index : &strided, 1, "");
    }
    LLVMBuildStore(builder, LLVMBuildLoad2(builder, element, addresses[1], ""), addresses[0]);
    LLVMAddIncoming(index, (LLVMValueRef[]){first, LLVMBuildAdd(builder, index, threads, "")},
                    (LLVMBasicBlockRef[]){entry, body}, 2);
    LLVMBuildBr(builder, test);

    LLVMPositionBuilderAtEnd(builder, done);
    LLVMBuildRetVoid(builder);
}

static LLVMValueRef build_async_copy(Call *call)
{
    if (!call->signature.parameters[0].bits || ir_int_width(LLVMTypeOf(call->arguments[2])) != 64)
        return NULL;
    LLVMValueRef arguments[] = {call->arguments[0], call->arguments[1], call->arguments[2],
                                call->count == 5 ? call->arguments[3] : ir_i64(call->program, 1)};
    LLVMValueRef helper = helper_begin(call, call->signature.name,
                                       LLVMVoidTypeInContext(call->program->context), arguments, 4);
    build_copy_loop(call, helper, pointee_type(call));
    ir_build_before(call->program, call->instruction);
    LLVMBuildCall2(call->builder, LLVMGlobalGetValueType(helper), helper, arguments, 4, "");
    return LLVMConstNull(call->result);
}

static LLVMValueRef points_into(Call *call, unsigned space)
{
    LLVMValueRef wanted = ir_i32(call->program, space);
    LLVMValueRef kind =
        ir_call(call->program, "vulkan.memory_kind", LLVMTypeOf(wanted), call->arguments, 1);
    return LLVMBuildICmp(call->builder, LLVMIntEQ, kind, wanted, "");
}

static LLVMValueRef build_to_space(Call *call)
{
    if (!ir_is_pointer(call->result))
        return NULL;
    LLVMValueRef pointer =
        LLVMBuildPointerCast(call->builder, call->arguments[0], call->result, "");
    return LLVMBuildSelect(call->builder, points_into(call, call->rule->code), pointer,
                           LLVMConstNull(call->result), "");
}

static LLVMValueRef build_get_fence(Call *call)
{
    return LLVMBuildSelect(call->builder, points_into(call, VULKAN_SPACE_WORKGROUP),
                           ir_i32(call->program, LOCAL_MEM_FENCE),
                           ir_i32(call->program, GLOBAL_MEM_FENCE), "");
}

const Rule memory_rules[] = {
    RULE("vloada_half*", "ip", build_vload, HALF_ALIGNED),
    RULE("vload_half*", "ip", build_vload, HALF),
    RULE("vload*", "ip", build_vload, WHOLE),
    RULE("vstorea_half*", "fip", build_vstore, HALF_ALIGNED),
    RULE("vstore_half*", "fip", build_vstore, HALF),
    RULE("vstore*", "nip", build_vstore, WHOLE),

    RULE("atomic_init", "pn", build_atomic_init, 0),
    RULE("atomic_load*", "p|ii", build_atomic_load, 0),
    RULE("atomic_store*", "pn|ii", build_atomic_store, 2),
    RULE("atomic_flag_clear*", "p|ii", build_atomic_store, 1),
    RULE("atomic_flag_test_and_set*", "p|ii", build_test_and_set, 0),
    RULE("atomic_compare_exchange_*", "ppn|iii", build_compare_exchange, 0),
    RULE("atomic_exchange*", "pn|ii", build_atomic_update, ORDERED),
    RULE("atomic_fetch_*", "pn|ii", build_atomic_update, ORDERED),
    RULE("atom*_cmpxchg", "pii", build_cmpxchg, 0),
    RULE("atom*_*", "p|n", build_atomic_update, RELAXED),

    RULE("atomic_work_item_fence", "iii", build_work_item_fence, 0),
    RULE("mem_fence", "i", build_mem_fence, 0),
    RULE("read_mem_fence", "i", build_mem_fence, 0),
    RULE("write_mem_fence", "i", build_mem_fence, 0),
    RULE("async_work_group_copy", "ppia", build_async_copy, 0),
    RULE("async_work_group_strided_copy", "ppiia", build_async_copy, 0),
    RULE("prefetch", "pi", build_nothing, 0),
    RULE("to_private", "p", build_to_space, 0),
    RULE("to_global", "p", build_to_space, VULKAN_SPACE_DEVICE),
    RULE("to_local", "p", build_to_space, VULKAN_SPACE_WORKGROUP),
    RULE("get_fence", "p", build_get_fence, 0),
    {0},
};
