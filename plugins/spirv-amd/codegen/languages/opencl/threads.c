/* The work-item functions and barriers. A global offset and the number of dimensions, which Vulkan
 * does not have, are specialization constants: at their defaults they cost nothing, and they leave
 * the argument block as the user wrote it. */
#include "call.h"

enum { SPEC_ONLY_FENCE = 996, SPEC_GLOBAL_OFFSET = 1000, SPEC_WORK_DIM = 1003, AXES = 3 };

static LLVMTypeRef word_type(const Call *call)
{
    return LLVMInt32TypeInContext(call->lowering->context);
}

static LLVMValueRef read_input(Call *call, SpvBuiltIn input, unsigned axis)
{
    return vulkan_build_input(vulkan_program(call->lowering), input, axis);
}

static LLVMValueRef widen(Call *call, LLVMValueRef value)
{
    return LLVMBuildZExt(call->builder, value, LLVMInt64TypeInContext(call->lowering->context), "");
}

static LLVMValueRef specialization(Call *call, unsigned id, const char *label)
{
    g_autofree char *name = g_strdup_printf("vulkan.spec.%u.%s", id, label);
    return ir_call(vulkan_program(call->lowering), name, word_type(call),
                   IR_VALUES(call_i32(call, 0)));
}

static LLVMValueRef global_offset(Call *call, unsigned axis)
{
    static const char *const labels[] = {"global_offset_x", "global_offset_y", "global_offset_z"};
    return specialization(call, SPEC_GLOBAL_OFFSET + axis, labels[axis]);
}

static LLVMValueRef global_size(Call *call, unsigned axis)
{
    LLVMValueRef groups = read_input(call, SpvBuiltInNumWorkgroups, axis);
    return LLVMBuildMul(call->builder, groups, read_input(call, SpvBuiltInWorkgroupSize, axis), "");
}

/* Vulkan lacks these two built-in variables, so along_axis() computes them. */
enum { GLOBAL_SIZE = SpvBuiltInGlobalSize, GLOBAL_OFFSET = SpvBuiltInGlobalOffset };

static LLVMValueRef along_axis(Call *call, int what, unsigned axis)
{
    if (what == GLOBAL_SIZE)
        return global_size(call, axis);
    if (what == GLOBAL_OFFSET)
        return global_offset(call, axis);
    LLVMValueRef value = read_input(call, what, axis);
    if (what == SpvBuiltInGlobalInvocationId)
        return LLVMBuildAdd(call->builder, value, global_offset(call, axis), "");
    return value;
}

static LLVMValueRef as_result(Call *call, LLVMValueRef value)
{
    return LLVMBuildIntCast2(call->builder, value, call->result, false, "");
}

/* Past the last axis a size is 1 and an index is 0. */
static LLVMValueRef build_axis_query(Call *call)
{
    int what = call->rule->code;
    bool is_size =
        what == GLOBAL_SIZE || what == SpvBuiltInWorkgroupSize || what == SpvBuiltInNumWorkgroups;
    LLVMValueRef value = call_i32(call, is_size);
    LLVMValueRef wanted = call->arguments[0];
    for (unsigned axis = 0; axis < AXES; axis++) {
        LLVMValueRef is_axis =
            LLVMBuildICmp(call->builder, LLVMIntEQ, wanted, ir_int(LLVMTypeOf(wanted), axis), "");
        if (!LLVMIsAConstantInt(is_axis))
            value =
                LLVMBuildSelect(call->builder, is_axis, along_axis(call, what, axis), value, "");
        else if (!LLVMIsNull(is_axis))
            value = along_axis(call, what, axis);
    }
    return as_result(call, value);
}

static LLVMValueRef build_scalar_query(Call *call)
{
    return as_result(call, read_input(call, call->rule->code, 0));
}

static LLVMValueRef build_global_linear_id(Call *call)
{
    LLVMValueRef index = ir_i64(vulkan_program(call->lowering), 0);
    for (unsigned axis = AXES; axis-- > 0;) {
        index = LLVMBuildMul(call->builder, index, widen(call, global_size(call, axis)), "");
        index = LLVMBuildAdd(call->builder, index,
                             widen(call, read_input(call, SpvBuiltInGlobalInvocationId, axis)), "");
    }
    return as_result(call, index);
}

/* The number of dimensions is that of the last axis with more than one thread, unless the host sets
 * a higher one. */
static LLVMValueRef build_work_dim(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef one = call_i32(call, 1), dimensions = one;
    for (unsigned axis = 1; axis < AXES; axis++) {
        LLVMValueRef used = LLVMBuildICmp(builder, LLVMIntUGT, global_size(call, axis), one, "");
        dimensions = LLVMBuildSelect(builder, used, call_i32(call, axis + 1), dimensions, "");
    }
    LLVMValueRef said = specialization(call, SPEC_WORK_DIM, "work_dim");
    return as_result(call, ir_build_intrinsic(builder, "llvm.umax", IR_VALUES(dimensions, said)));
}

LLVMValueRef thread_local_index(Call *call)
{
    return widen(call, read_input(call, SpvBuiltInLocalInvocationIndex, 0));
}

LLVMValueRef thread_group_size(Call *call)
{
    LLVMValueRef size = read_input(call, SpvBuiltInWorkgroupSize, 0);
    for (unsigned axis = 1; axis < AXES; axis++)
        size =
            LLVMBuildMul(call->builder, size, read_input(call, SpvBuiltInWorkgroupSize, axis), "");
    return widen(call, size);
}

/* The last sub-group of a workgroup may be short. */
static LLVMValueRef build_sub_group_size(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef full = widen(call, read_input(call, SpvBuiltInSubgroupSize, 0));
    LLVMValueRef before =
        LLVMBuildMul(builder, full, widen(call, read_input(call, SpvBuiltInSubgroupId, 0)), "");
    LLVMValueRef rest = LLVMBuildSub(builder, thread_group_size(call), before, "");
    return as_result(call, ir_build_intrinsic(builder, "llvm.umin", IR_VALUES(full, rest)));
}

/* Mesa 22's NumSubgroups leaves a short one out. */
static LLVMValueRef build_sub_group_count(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef last = build_by(builder, thread_group_size(call), LLVMSub, 1);
    last = build(builder, last, LLVMUDiv, widen(call, read_input(call, SpvBuiltInSubgroupSize, 0)));
    return as_result(call, build_by(builder, last, LLVMAdd, 1));
}

static LLVMValueRef barrier(Call *call, SpvScope scope, LLVMValueRef flags)
{
    return ir_call(vulkan_program(call->lowering), "vulkan.barrier",
                   LLVMVoidTypeInContext(call->lowering->context),
                   IR_VALUES(call_i32(call, scope), flags));
}

/* lavapipe 26.2 takes a subgroup's barrier for one of the workgroup's, even in a branch that is not
 * taken. Its subgroups run in lockstep, so a host can put a fence there instead. */
static LLVMValueRef subgroup_barrier(Call *call, LLVMValueRef flags)
{
    LLVMBuilderRef builder = call->builder;
    LLVMContextRef context = call->lowering->context;
    ir_split_before(vulkan_program(call->lowering), call->instruction);
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(call->instruction);
    LLVMBasicBlockRef fencing = LLVMInsertBasicBlockInContext(context, rest, "");
    LLVMBasicBlockRef waiting = LLVMInsertBasicBlockInContext(context, rest, "");
    LLVMValueRef only_fence = specialization(call, SPEC_ONLY_FENCE, "subgroup_barrier_is_fence");
    LLVMBuildCondBr(builder, build_compare_by(builder, only_fence, LLVMIntNE, 0), fencing, waiting);
    LLVMPositionBuilderAtEnd(builder, fencing);
    build_fence(call, LLVMAtomicOrderingAcquireRelease, SpvScopeWorkgroup);
    LLVMBuildBr(builder, rest);
    LLVMPositionBuilderAtEnd(builder, waiting);
    LLVMValueRef value = barrier(call, SpvScopeSubgroup, flags);
    LLVMBuildBr(builder, rest);
    ir_build_before(vulkan_program(call->lowering), call->instruction);
    return value;
}

enum { LOCAL_AND_GLOBAL_MEMORY = 3 };

/* A barrier's second argument may widen the scope of its fence to the device. */
static LLVMValueRef build_barrier(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    bool wide = call_scope(call, 1, SpvScopeWorkgroup) <= SpvScopeDevice;
    LLVMValueRef flags = LLVMBuildIntCast2(builder, call->arguments[0], word_type(call), false, "");
    if (wide)
        LLVMBuildFence(builder, LLVMAtomicOrderingRelease, false, "");
    LLVMValueRef value = call->rule->code == SpvScopeSubgroup
                             ? subgroup_barrier(call, flags)
                             : barrier(call, SpvScopeWorkgroup, flags);
    if (wide)
        LLVMBuildFence(builder, LLVMAtomicOrderingAcquire, false, "");
    return value;
}

/* An asynchronous copy is done by the threads themselves, so waiting for it is a barrier. */
static LLVMValueRef build_wait(Call *call)
{
    return barrier(call, SpvScopeWorkgroup, call_i32(call, LOCAL_AND_GLOBAL_MEMORY));
}

const Rule thread_rules[] = {
    {"get_global_id", "i", build_axis_query, SpvBuiltInGlobalInvocationId},
    {"get_local_id", "i", build_axis_query, SpvBuiltInLocalInvocationId},
    {"get_group_id", "i", build_axis_query, SpvBuiltInWorkgroupId},
    {"get_global_size", "i", build_axis_query, GLOBAL_SIZE},
    {"get_local_size", "i", build_axis_query, SpvBuiltInWorkgroupSize},
    {"get_enqueued_local_size", "i", build_axis_query, SpvBuiltInWorkgroupSize},
    {"get_num_groups", "i", build_axis_query, SpvBuiltInNumWorkgroups},
    {"get_global_offset", "i", build_axis_query, GLOBAL_OFFSET},
    {"get_work_dim", "", build_work_dim},
    {"get_global_linear_id", "", build_global_linear_id},
    {"get_local_linear_id", "", build_scalar_query, SpvBuiltInLocalInvocationIndex},
    {"get_sub_group_size", "", build_sub_group_size},
    {"get_max_sub_group_size", "", build_scalar_query, SpvBuiltInSubgroupSize},
    {"get_num_sub_groups", "", build_sub_group_count},
    {"get_enqueued_num_sub_groups", "", build_sub_group_count},
    {"get_sub_group_id", "", build_scalar_query, SpvBuiltInSubgroupId},
    {"get_sub_group_local_id", "", build_scalar_query, SpvBuiltInSubgroupLocalInvocationId},
    {"barrier", "i", build_barrier, SpvScopeWorkgroup},
    {"work_group_barrier", "i|i", build_barrier, SpvScopeWorkgroup},
    {"sub_group_barrier", "i|i", build_barrier, SpvScopeSubgroup},
    {"wait_group_events", "ip", build_wait},
    {0},
};
