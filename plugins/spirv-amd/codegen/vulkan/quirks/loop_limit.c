/* lavapipe 22.3 gives all of a thread's loops 65,535 iterations, and then leaves each loop after
 * its first. No shader can prevent that, but a loop of two iterations at the kernel's end finds it
 * out. The kernel then sets a word of the host's, whose address two specialization constants give.
 * While they are zero, the driver folds the check away. HIP has a check of its own, in its library,
 * and an HLSL shader cannot reach memory by address. */
#include "vulkan/stages.h"

#define ADDRESS_LOW "vulkan.spec.997.loop_limit_flag_low"
#define ADDRESS_HIGH "vulkan.spec.998.loop_limit_flag_high"

static LLVMValueRef build_address(VulkanProgram *program)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef word = ir_int_type(program, 32);
    LLVMValueRef low = ir_call(program, ADDRESS_LOW, word, IR_VALUES(ir_i32(program, 0)));
    LLVMValueRef high = ir_call(program, ADDRESS_HIGH, word, IR_VALUES(ir_i32(program, 0)));
    high = build_by(builder, build_resize(builder, high, 64, false), LLVMShl, 32);
    return build(builder, high, LLVMOr, build_resize(builder, low, 64, false));
}

/* Fills the block with the check, and a return. */
static void build_check(VulkanProgram *program, LLVMBasicBlockRef start)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef kernel = LLVMGetBasicBlockParent(start);
    LLVMBasicBlockRef blocks[4];
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        blocks[i] = LLVMAppendBasicBlockInContext(program->context, kernel, "");
    LLVMBasicBlockRef loop = blocks[0], after = blocks[1], report = blocks[2], end = blocks[3];

    LLVMPositionBuilderAtEnd(builder, start);
    LLVMValueRef address = build_address(program);
    LLVMValueRef hidden_zero = build_resize(builder, vulkan_build_false(program), 32, false);
    LLVMValueRef wanted = build_by(builder, hidden_zero, LLVMAdd, 2); /* Or it is unrolled. */
    LLVMBuildCondBr(builder, build_compare_by(builder, address, LLVMIntNE, 0), loop, end);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef before = LLVMBuildPhi(builder, LLVMTypeOf(wanted), "");
    LLVMValueRef done = build_by(builder, before, LLVMAdd, 1);
    LLVMAddIncoming(before, (LLVMValueRef[]){ir_i32(program, 0), done},
                    (LLVMBasicBlockRef[]){start, loop}, 2);
    LLVMBuildCondBr(builder, build_compare(builder, done, LLVMIntULT, wanted), loop, after);

    LLVMPositionBuilderAtEnd(builder, after);
    LLVMBuildCondBr(builder, build_compare(builder, done, LLVMIntNE, wanted), report, end);

    LLVMPositionBuilderAtEnd(builder, report);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(program->context, VULKAN_SPACE_DEVICE);
    LLVMBuildStore(builder, ir_i32(program, 1), LLVMBuildIntToPtr(builder, address, pointer, ""));
    LLVMBuildBr(builder, end);

    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
}

static void add_check(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    if (!cfg_count_loops(cfg))
        return;
    LLVMBasicBlockRef check = NULL;
    FOR_EACH_NODE (node, cfg) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
        if (!LLVMIsAReturnInst(terminator))
            continue;
        check = check ? check : LLVMAppendBasicBlockInContext(program->context, kernel, "");
        ir_build_before(program, terminator);
        LLVMBuildBr(program->builder, check);
        ir_replace(terminator, NULL);
    }
    if (check)
        build_check(program, check);
}

bool vulkan_check_loop_limit(VulkanProgram *program)
{
    FOR_EACH_KERNEL (function, program)
        add_check(program, function);
    return true;
}
