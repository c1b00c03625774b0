/* Keeps lavapipe 26.2's own compiler from aborting on a processor with AVX-512.
 *
 * For a store to a private array at a variable index, that driver's LLVM moves the mask of active
 * lanes through 64-bit mask registers. If such a mask passes through the register RBP, LLVM's copy
 * propagation may make a copy from RBP to a 32-bit register, for which x86 has no instruction. No
 * other register has this fault, and a function that has a frame pointer keeps RBP for that alone.
 *
 * So a kernel with such a store gets an atomic that never runs. lavapipe performs an atomic lane by
 * lane, from a vector on the stack. That vector needs the stack realigned, and that takes a frame
 * pointer. A kernel with barriers becomes two functions, one that starts it and one that resumes
 * it, so there is one atomic at the kernel's start and one at its end. */
#include "vulkan/memory/memory.h"

static bool is_indexed_private_store(const VulkanProgram *program, LLVMValueRef instruction)
{
    const VulkanAccess *access = vulkan_access_of(program, instruction);
    if (!access || access->op != SpvOpStore || access_is_shared(&(Place){.object = access->object}))
        return false;
    for (unsigned i = 0; i < access->path_length; i++)
        if (!LLVMIsAConstant(LLVMGetOperand(instruction, 1 + i)))
            return true;
    return false;
}

static bool has_indexed_private_store(const VulkanProgram *program, LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        if (is_indexed_private_store(program, instruction))
            return true;
    return false;
}

static void add_idle_atomic(VulkanProgram *program, LLVMValueRef before)
{
    LLVMBuilderRef builder = program->builder;
    ir_split_before(program, before);
    LLVMBasicBlockRef after = LLVMGetInstructionParent(before);
    LLVMBasicBlockRef idle = LLVMInsertBasicBlockInContext(program->context, after, "");
    LLVMBuildCondBr(builder, vulkan_build_if_narrow(program, vulkan_build_false(program)), idle,
                    after);
    LLVMPositionBuilderAtEnd(builder, idle);
    /* The value must differ among the lanes, or there would be no vector. */
    LLVMValueRef value = vulkan_build_input(program, SpvBuiltInLocalInvocationIndex, 0);
    Path nowhere = {.indices = {LLVMConstNull(LLVMVectorType(LLVMTypeOf(value), 2))},
                    .length = 1,
                    .type = LLVMTypeOf(value)};
    access_call(program, (VulkanAccess){.op = SpvOpAtomicExchange, .scope = SpvScopeQueueFamily},
                &nowhere, &value, 1);
    LLVMBuildBr(builder, after);
}

bool vulkan_force_frame_pointer(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program) {
        if (!has_indexed_private_store(program, kernel))
            continue;
        add_idle_atomic(program, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel)));
        if (ir_join_exits(program, kernel))
            add_idle_atomic(program, LLVMBuildRetVoid(program->builder));
    }
    return true;
}
