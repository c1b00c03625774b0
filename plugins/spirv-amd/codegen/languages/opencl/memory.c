/* The built-in functions on memory: vloadn and vstoren with their half forms, fences,
 * copies by a workgroup, and the tests of a generic pointer. Vectors are moved an element at a
 * time, so that an array of elements keeps its type. */
#include "call.h"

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
                         IR_VALUES(ir_i64(vulkan_program(call->lowering), lane)), "");
}

static LLVMValueRef build_vload(Call *call)
{
    if (ir_width(call->result) < 8)
        return NULL;
    bool half = call->rule->code != WHOLE;
    LLVMTypeRef type = half ? ir_int_shaped_like(call->result, 16) : call->result;
    LLVMValueRef value = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        LLVMValueRef address = lane_address(call, type, lane);
        value = build_set_lane(call->builder, value, call_i32(call, lane),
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
        LLVMBuildStore(call->builder, build_lane(call->builder, value, call_i32(call, lane)),
                       address);
    }
    return value;
}

enum { LOCAL_MEM_FENCE = 1, GLOBAL_MEM_FENCE = 2 };

LLVMValueRef build_fence(Call *call, LLVMAtomicOrdering order, SpvScope scope)
{
    return call_set_scope(LLVMBuildFence(call->builder, order, false, ""), scope);
}

static LLVMValueRef build_mem_fence(Call *call)
{
    bool local = call_constant(call, 0, GLOBAL_MEM_FENCE) == LOCAL_MEM_FENCE;
    return build_fence(call, LLVMAtomicOrderingAcquireRelease,
                       local ? SpvScopeWorkgroup : SpvScopeCrossDevice);
}

static LLVMValueRef build_nothing(Call *call)
{
    return call->arguments[0];
}

static LLVMValueRef build_work_item_fence(Call *call)
{
    if (call_order(call, 1) == LLVMAtomicOrderingMonotonic)
        return build_nothing(call);
    return build_fence(call, call_order(call, 1), call_scope(call, 2, SpvScopeCrossDevice));
}

/* What the first argument points to, where a vector of three takes the room of four. */
static LLVMTypeRef pointee_type(const Call *call)
{
    LLVMContextRef context = call->lowering->context;
    MangledType pointee = call->signature->parameters[0];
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
        blocks[index] = LLVMAppendBasicBlockInContext(call->lowering->context, helper, "");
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
    if (!call->signature->parameters[0].bits || ir_int_width(LLVMTypeOf(call->arguments[2])) != 64)
        return NULL;
    LLVMValueRef arguments[] = {call->arguments[0], call->arguments[1], call->arguments[2],
                                call->count == 5 ? call->arguments[3]
                                                 : ir_i64(vulkan_program(call->lowering), 1)};
    LLVMValueRef helper = helper_begin(
        call, call->signature->name, LLVMVoidTypeInContext(call->lowering->context), arguments, 4);
    build_copy_loop(call, helper, pointee_type(call));
    ir_build_before(vulkan_program(call->lowering), call->instruction);
    LLVMBuildCall2(call->builder, LLVMGlobalGetValueType(helper), helper, arguments, 4, "");
    return LLVMConstNull(call->result);
}

static LLVMValueRef points_into(Call *call, unsigned space)
{
    LLVMValueRef wanted = call_i32(call, space);
    LLVMValueRef kind = ir_call(vulkan_program(call->lowering), "vulkan.memory_kind",
                                LLVMTypeOf(wanted), call->arguments, 1);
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
                           call_i32(call, LOCAL_MEM_FENCE), call_i32(call, GLOBAL_MEM_FENCE), "");
}

const Rule memory_rules[] = {
    {"vloada_half*", "ip", build_vload, HALF_ALIGNED},
    {"vload_half*", "ip", build_vload, HALF},
    {"vload*", "ip", build_vload, WHOLE},
    {"vstorea_half*", "fip", build_vstore, HALF_ALIGNED},
    {"vstore_half*", "fip", build_vstore, HALF},
    {"vstore*", "nip", build_vstore, WHOLE},

    {"atomic_work_item_fence", "iii", build_work_item_fence},
    {"mem_fence", "i", build_mem_fence},
    {"read_mem_fence", "i", build_mem_fence},
    {"write_mem_fence", "i", build_mem_fence},
    {"async_work_group_copy", "ppia", build_async_copy},
    {"async_work_group_strided_copy", "ppiia", build_async_copy},
    {"prefetch", "pi", build_nothing},
    {"to_private", "p", build_to_space},
    {"to_global", "p", build_to_space, VULKAN_SPACE_DEVICE},
    {"to_local", "p", build_to_space, VULKAN_SPACE_WORKGROUP},
    {"get_fence", "p", build_get_fence},
    {0},
};
