/* lavapipe 22.3 pads each row of a workgroup to a whole number of subgroups. The filler lanes load
 * zeros, so they may stay in a loop until the driver's limit on iterations is used up (see
 * loop_limit.c). They can be told from real threads because they are missing from their own ballot.
 */
#include "vulkan/stages.h"

LLVMValueRef vulkan_build_is_filler(VulkanProgram *program)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef truth = ir_int_type(program, 1);
    LLVMValueRef ballot =
        ir_call(program, OP_SUBGROUP_BALLOT "v4i32", LLVMVectorType(ir_int_type(program, 32), 4),
                IR_VALUES(ir_i32(program, SpvScopeSubgroup), LLVMConstAllOnes(truth)));
    ballot = LLVMBuildExtractElement(builder, ballot, ir_i32(program, 0), "");
    LLVMValueRef lane = vulkan_build_input(program, SpvBuiltInSubgroupLocalInvocationId, 0);
    ballot = build(builder, ballot, LLVMLShr, build_by(builder, lane, LLVMAnd, 31));
    LLVMValueRef is_missing = LLVMBuildNot(builder, LLVMBuildTrunc(builder, ballot, truth, ""), "");

    /* With whole subgroups of 8, the driver can see that this is the same for all lanes. */
    LLVMValueRef width = vulkan_build_input(program, SpvBuiltInWorkgroupSize, 0);
    LLVMValueRef spare = build_by(builder, width, LLVMURem, 8);
    return build(builder, is_missing, LLVMAnd, build_compare_by(builder, spare, LLVMIntNE, 0));
}

LLVMValueRef vulkan_build_filler_exit(VulkanProgram *program, LLVMValueRef is_filler)
{
    return vulkan_build_if_narrow(
        program, build(program->builder, is_filler, LLVMOr, vulkan_build_false(program)));
}
