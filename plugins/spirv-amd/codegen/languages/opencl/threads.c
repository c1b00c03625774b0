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

static LLVMValueRef specialization(Call *call, unsigned id, const char *label, uint32_t value)
{
    g_autofree char *name = g_strdup_printf("vulkan.spec.%u.%s", id, label);
    return ir_call(vulkan_program(call->lowering), name, word_type(call),
                   IR_VALUES(call_i32(call, value)));
}

static LLVMValueRef global_offset(Call *call, unsigned axis)
{
    static const char *const labels[] = {"global_offset_x", "global_offset_y", "global_offset_z"};
    return widen(call, specialization(call, SPEC_GLOBAL_OFFSET + axis, labels[axis], 0));
}

/* The threads along the axis in as many workgroups as the built-in variable says. That may be over
 * 2^32, where Vulkan's own GlobalInvocationId wraps. */
static LLVMValueRef threads_in(Call *call, SpvBuiltIn groups, unsigned axis)
{
    LLVMValueRef size = widen(call, read_input(call, SpvBuiltInWorkgroupSize, axis));
    return LLVMBuildNUWMul(call->builder, widen(call, read_input(call, groups, axis)), size, "");
}

static LLVMValueRef global_size(Call *call, unsigned axis)
{
    return threads_in(call, SpvBuiltInNumWorkgroups, axis);
}

static LLVMValueRef global_id(Call *call, unsigned axis)
{
    LLVMValueRef local = widen(call, read_input(call, SpvBuiltInLocalInvocationId, axis));
    return build(call->builder, threads_in(call, SpvBuiltInWorkgroupId, axis), LLVMAdd, local);
}

/* Vulkan lacks these two built-in variables, so along_axis() computes them. */
enum { GLOBAL_SIZE = SpvBuiltInGlobalSize, GLOBAL_OFFSET = SpvBuiltInGlobalOffset };

static LLVMValueRef along_axis(Call *call, int what, unsigned axis)
{
    if (what == GLOBAL_SIZE)
        return global_size(call, axis);
    if (what == GLOBAL_OFFSET)
        return global_offset(call, axis);
    if (what != SpvBuiltInGlobalInvocationId)
        return widen(call, read_input(call, what, axis));
    LLVMValueRef offset = global_offset(call, axis);
    return build(call->builder, global_id(call, axis), LLVMAdd, offset);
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
    LLVMValueRef value = widen(call, call_i32(call, is_size));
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
        index = LLVMBuildMul(call->builder, index, global_size(call, axis), "");
        index = LLVMBuildAdd(call->builder, index, global_id(call, axis), "");
    }
    return as_result(call, index);
}

/* The number of dimensions is that of the last axis with more than one thread, unless the host sets
 * a higher one. */
static LLVMValueRef build_work_dim(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef dimensions = call_i32(call, 1);
    for (unsigned axis = 1; axis < AXES; axis++) {
        LLVMValueRef used = build_compare_by(builder, global_size(call, axis), LLVMIntUGT, 1);
        dimensions = LLVMBuildSelect(builder, used, call_i32(call, axis + 1), dimensions, "");
    }
    LLVMValueRef said = specialization(call, SPEC_WORK_DIM, "work_dim", 0);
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

/* lavapipe 26.2 takes a subgroup's barrier for one of the workgroup's. Subgroups as narrow as its
 * own run in lockstep, so they get a fence instead, unless the host turns that off. That driver
 * also runs a short branch that no thread takes, so the barrier stands in a second, inner branch.
 */
static LLVMValueRef subgroup_barrier(Call *call, LLVMValueRef flags)
{
    VulkanProgram *program = vulkan_program(call->lowering);
    LLVMBuilderRef builder = call->builder;
    ir_split_before(program, call->instruction);
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(call->instruction), blocks[3];
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        blocks[i] = LLVMInsertBasicBlockInContext(program->context, rest, "");
    LLVMBasicBlockRef fencing = blocks[0], outer = blocks[1], waiting = blocks[2];
    LLVMValueRef only_fence = specialization(call, SPEC_ONLY_FENCE, "subgroup_barrier_is_fence", 1);
    only_fence =
        vulkan_build_if_narrow(program, build_compare_by(builder, only_fence, LLVMIntNE, 0));
    LLVMBuildCondBr(builder, only_fence, fencing, outer);

    LLVMPositionBuilderAtEnd(builder, fencing);
    build_fence(call, LLVMAtomicOrderingAcquireRelease, SpvScopeWorkgroup);
    LLVMBuildBr(builder, rest);

    /* This fence keeps the optimiser from merging the two branches. */
    LLVMPositionBuilderAtEnd(builder, outer);
    build_fence(call, LLVMAtomicOrderingAcquire, SpvScopeWorkgroup);
    LLVMBuildCondBr(builder, vulkan_build_false(program), rest, waiting);

    LLVMPositionBuilderAtEnd(builder, waiting);
    LLVMValueRef value = barrier(call, SpvScopeSubgroup, flags);
    LLVMBuildBr(builder, rest);
    ir_build_before(program, call->instruction);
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
