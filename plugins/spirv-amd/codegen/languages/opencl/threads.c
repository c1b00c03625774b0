/* The work-item functions and barriers. A global offset and the number of dimensions, which Vulkan
 * does not have, are specialization constants: at their defaults they cost nothing, and they leave
 * the argument block as the user wrote it. */
#include "call.h"

enum { SPEC_ONLY_FENCE = 996, SPEC_GLOBAL_OFFSET = 1000, SPEC_WORK_DIM = 1003, AXES = 3 };

static LLVMTypeRef word_type(const Call *call)
{
    return LLVMInt32TypeInContext(call->program->context);
}

static LLVMValueRef widen(Call *call, LLVMValueRef value)
{
    return LLVMBuildZExt(call->builder, value, LLVMInt64TypeInContext(call->program->context), "");
}

static LLVMValueRef specialization(Call *call, unsigned id, const char *label)
{
    g_autofree char *name = g_strdup_printf("vulkan.spec.%u.%s", id, label);
    return ir_call(call->program, name, word_type(call), IR_VALUES(ir_i32(call->program, 0)));
}

static LLVMValueRef global_offset(Call *call, unsigned axis)
{
    static const char *const labels[] = {"global_offset_x", "global_offset_y", "global_offset_z"};
    return specialization(call, SPEC_GLOBAL_OFFSET + axis, labels[axis]);
}

static LLVMValueRef global_size(Call *call, unsigned axis)
{
    LLVMValueRef groups = vulkan_build_input(call->program, SpvBuiltInNumWorkgroups, axis);
    return LLVMBuildMul(call->builder, groups,
                        vulkan_build_input(call->program, SpvBuiltInWorkgroupSize, axis), "");
}

/* These are OpenCL's alone; the rules use their numbers as names. */
enum { GLOBAL_SIZE = SpvBuiltInGlobalSize, GLOBAL_OFFSET = SpvBuiltInGlobalOffset };

static LLVMValueRef along_axis(Call *call, int what, unsigned axis)
{
    if (what == GLOBAL_SIZE)
        return global_size(call, axis);
    if (what == GLOBAL_OFFSET)
        return global_offset(call, axis);
    LLVMValueRef value = vulkan_build_input(call->program, what, axis);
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
    LLVMValueRef value = ir_i32(call->program, is_size);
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
    return as_result(call, vulkan_build_input(call->program, call->rule->code, 0));
}

static LLVMValueRef build_global_linear_id(Call *call)
{
    LLVMValueRef index = ir_i64(call->program, 0);
    for (unsigned axis = AXES; axis-- > 0;) {
        index = LLVMBuildMul(call->builder, index, widen(call, global_size(call, axis)), "");
        index = LLVMBuildAdd(
            call->builder, index,
            widen(call, vulkan_build_input(call->program, SpvBuiltInGlobalInvocationId, axis)), "");
    }
    return as_result(call, index);
}

/* Unless the host says, it is the last axis that has more than one thread. */
static LLVMValueRef build_work_dim(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef one = ir_i32(call->program, 1), dimensions = one;
    for (unsigned axis = 1; axis < AXES; axis++) {
        LLVMValueRef used = LLVMBuildICmp(builder, LLVMIntUGT, global_size(call, axis), one, "");
        dimensions =
            LLVMBuildSelect(builder, used, ir_i32(call->program, axis + 1), dimensions, "");
    }
    LLVMValueRef said = specialization(call, SPEC_WORK_DIM, "work_dim");
    return as_result(call, ir_build_intrinsic(builder, "llvm.umax", IR_VALUES(dimensions, said)));
}

LLVMValueRef thread_local_index(Call *call)
{
    return widen(call, vulkan_build_input(call->program, SpvBuiltInLocalInvocationIndex, 0));
}

LLVMValueRef thread_group_size(Call *call)
{
    LLVMValueRef size = vulkan_build_input(call->program, SpvBuiltInWorkgroupSize, 0);
    for (unsigned axis = 1; axis < AXES; axis++)
        size = LLVMBuildMul(call->builder, size,
                            vulkan_build_input(call->program, SpvBuiltInWorkgroupSize, axis), "");
    return widen(call, size);
}

/* The last sub-group of a workgroup may be short. */
static LLVMValueRef build_sub_group_size(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef full = widen(call, vulkan_build_input(call->program, SpvBuiltInSubgroupSize, 0));
    LLVMValueRef before = LLVMBuildMul(
        builder, full, widen(call, vulkan_build_input(call->program, SpvBuiltInSubgroupId, 0)), "");
    LLVMValueRef rest = LLVMBuildSub(builder, thread_group_size(call), before, "");
    return as_result(call, ir_build_intrinsic(builder, "llvm.umin", IR_VALUES(full, rest)));
}

/* Mesa 22's NumSubgroups leaves a short one out. */
static LLVMValueRef build_sub_group_count(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef last = build_by(builder, thread_group_size(call), LLVMSub, 1);
    last = build(builder, last, LLVMUDiv,
                 widen(call, vulkan_build_input(call->program, SpvBuiltInSubgroupSize, 0)));
    return as_result(call, build_by(builder, last, LLVMAdd, 1));
}

static LLVMValueRef barrier(Call *call, SpvScope scope, LLVMValueRef flags)
{
    return ir_call(call->program, "vulkan.barrier", LLVMVoidTypeInContext(call->program->context),
                   IR_VALUES(ir_i32(call->program, scope), flags));
}

/* lavapipe 26.2 takes a subgroup's barrier for one of the workgroup's, even in a branch that is not
 * taken. Its subgroups run in lockstep, so a host can put a fence there instead. */
static LLVMValueRef subgroup_barrier(Call *call, LLVMValueRef flags)
{
    LLVMBuilderRef builder = call->builder;
    LLVMContextRef context = call->program->context;
    ir_split_before(call->program, call->instruction);
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(call->instruction);
    LLVMBasicBlockRef fencing = LLVMInsertBasicBlockInContext(context, rest, "");
    LLVMBasicBlockRef waiting = LLVMInsertBasicBlockInContext(context, rest, "");
    LLVMValueRef only_fence = specialization(call, SPEC_ONLY_FENCE, "subgroup_barrier_is_fence");
    LLVMBuildCondBr(builder, build_compare_by(builder, only_fence, LLVMIntNE, 0), fencing, waiting);
    LLVMPositionBuilderAtEnd(builder, fencing);
    LLVMBuildFenceSyncScope(builder, LLVMAtomicOrderingAcquireRelease,
                            LLVMGetSyncScopeID(context, "workgroup", strlen("workgroup")), "");
    LLVMBuildBr(builder, rest);
    LLVMPositionBuilderAtEnd(builder, waiting);
    LLVMValueRef value = barrier(call, SpvScopeSubgroup, flags);
    LLVMBuildBr(builder, rest);
    ir_build_before(call->program, call->instruction);
    return value;
}

enum { LOCAL_AND_GLOBAL_MEMORY = 3 };

/* A barrier's second argument may widen the scope of its fence to the device. */
static LLVMValueRef build_barrier(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    bool wide = call->count > 1 && memory_scope(call, 1) == memory_scope(call, call->count);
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

/* A copy is done by the time that every thread has come here. */
static LLVMValueRef build_wait(Call *call)
{
    return barrier(call, SpvScopeWorkgroup, ir_i32(call->program, LOCAL_AND_GLOBAL_MEMORY));
}

const Rule thread_rules[] = {
    RULE("get_global_id", "i", build_axis_query, SpvBuiltInGlobalInvocationId),
    RULE("get_local_id", "i", build_axis_query, SpvBuiltInLocalInvocationId),
    RULE("get_group_id", "i", build_axis_query, SpvBuiltInWorkgroupId),
    RULE("get_global_size", "i", build_axis_query, GLOBAL_SIZE),
    RULE("get_local_size", "i", build_axis_query, SpvBuiltInWorkgroupSize),
    RULE("get_enqueued_local_size", "i", build_axis_query, SpvBuiltInWorkgroupSize),
    RULE("get_num_groups", "i", build_axis_query, SpvBuiltInNumWorkgroups),
    RULE("get_global_offset", "i", build_axis_query, GLOBAL_OFFSET),
    RULE("get_work_dim", "", build_work_dim, 0),
    RULE("get_global_linear_id", "", build_global_linear_id, 0),
    RULE("get_local_linear_id", "", build_scalar_query, SpvBuiltInLocalInvocationIndex),
    RULE("get_sub_group_size", "", build_sub_group_size, 0),
    RULE("get_max_sub_group_size", "", build_scalar_query, SpvBuiltInSubgroupSize),
    RULE("get_num_sub_groups", "", build_sub_group_count, 0),
    RULE("get_enqueued_num_sub_groups", "", build_sub_group_count, 0),
    RULE("get_sub_group_id", "", build_scalar_query, SpvBuiltInSubgroupId),
    RULE("get_sub_group_local_id", "", build_scalar_query, SpvBuiltInSubgroupLocalInvocationId),
    RULE("barrier", "i", build_barrier, SpvScopeWorkgroup),
    RULE("work_group_barrier", "i|i", build_barrier, SpvScopeWorkgroup),
    RULE("sub_group_barrier", "i|i", build_barrier, SpvScopeSubgroup),
    RULE("wait_group_events", "ip", build_wait, 0),
    {0},
};
