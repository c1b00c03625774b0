/* Values that a driver's compiler cannot work out, so that it keeps the code that uses them. */
#include "stages.h"

/* No dispatch is 0 workgroups deep, or nearly 2^32. Each condition has a number of its own, or a
 * compiler would know it to be false after a test of another. */
LLVMValueRef vulkan_build_false(VulkanProgram *program)
{
    LLVMValueRef depth = vulkan_build_input(program, SpvBuiltInNumWorkgroups, 2);
    return build_compare_by(program->builder, depth, LLVMIntEQ,
                            -(int64_t)program->internals->false_conditions++);
}

/* lavapipe's subgroups are narrow. A driver whose subgroups are wider folds this to false. */
LLVMValueRef vulkan_build_is_narrow(VulkanProgram *program)
{
    LLVMValueRef size = vulkan_build_input(program, SpvBuiltInSubgroupSize, 0);
    return build_compare_by(program->builder, size, LLVMIntULE, 16);
}

LLVMValueRef vulkan_build_if_narrow(VulkanProgram *program, LLVMValueRef condition)
{
    return build(program->builder, vulkan_build_is_narrow(program), LLVMAnd, condition);
}
