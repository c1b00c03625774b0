/* Keeps a kernel whose loops lavapipe 22.3 has cut short from passing unnoticed.
 *
 * That driver gives each subgroup one counter, which starts at 65,535. Every iteration of any loop
 * takes one from it, and nothing that a shader does resets it. Once it is used up, every loop ends
 * after its first iteration. So a loop of two iterations at the kernel's end tells whether it was.
 *
 * The kernel then stores 1 at an address that two specialization constants give. A host may point
 * them at a word of its own, and report the failure. By default they point at a page that no
 * process maps, and since lavapipe runs kernels in the host's process, the store ends that process
 * with SIGSEGV. HIP has a check of its own, in its library. */
#include "vulkan/memory/memory.h"

/* The default address, 0xFFFC, is the last word before 65,536, so that a crash hints at its cause.
 */
static const struct {
    const char *prefix, *name;
    uint32_t value;
} address_words[] = {
    {"vulkan.spec.997.", "loop_limit_flag_low", 0xFFFC},
    {"vulkan.spec.998.", "loop_limit_flag_high", 0},
};

/* An HLSL shader may use these ids for constants of its own. */
static bool ids_are_taken(const VulkanProgram *program)
{
    FOR_EACH_FUNCTION (function, program->module)
        for (size_t i = 0; i < G_N_ELEMENTS(address_words); i++)
            if (g_str_has_prefix(ir_name(function), address_words[i].prefix))
                return true;
    return false;
}

/* Two words, since a 64-bit integer would be one more feature for an HLSL shader to need. */
static LLVMValueRef build_address(VulkanProgram *program, bool is_fixed)
{
    LLVMValueRef address = LLVMConstNull(LLVMVectorType(ir_int_type(program, 32), 2));
    for (size_t i = 0; i < G_N_ELEMENTS(address_words); i++) {
        g_autofree char *name = g_strconcat(address_words[i].prefix, address_words[i].name, NULL);
        LLVMValueRef word = ir_i32(program, address_words[i].value);
        if (!is_fixed)
            word = ir_call(program, name, LLVMTypeOf(word), IR_VALUES(word));
        address = LLVMBuildInsertElement(program->builder, address, word, ir_i32(program, i), "");
    }
    return address;
}

/* Fills the block with the check, and a return. */
static void build_check(VulkanProgram *program, LLVMBasicBlockRef start, bool is_fixed)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef kernel = LLVMGetBasicBlockParent(start);
    LLVMBasicBlockRef blocks[4];
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        blocks[i] = LLVMAppendBasicBlockInContext(program->context, kernel, "");
    LLVMBasicBlockRef loop = blocks[0], after = blocks[1], report = blocks[2], end = blocks[3];

    LLVMPositionBuilderAtEnd(builder, start);
    LLVMValueRef hidden_zero = build_resize(builder, vulkan_build_false(program), 32, false);
    LLVMValueRef wanted = build_by(builder, hidden_zero, LLVMAdd, 2); /* Or it is unrolled. */
    LLVMBuildCondBr(builder, vulkan_build_is_narrow(program), loop, end);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef before = LLVMBuildPhi(builder, LLVMTypeOf(wanted), "");
    LLVMValueRef done = build_by(builder, before, LLVMAdd, 1);
    LLVMAddIncoming(before, (LLVMValueRef[]){ir_i32(program, 0), done},
                    (LLVMBasicBlockRef[]){start, loop}, 2);
    LLVMBuildCondBr(builder, build_compare(builder, done, LLVMIntULT, wanted), loop, after);

    LLVMPositionBuilderAtEnd(builder, after);
    LLVMBuildCondBr(builder, build_compare(builder, done, LLVMIntNE, wanted), report, end);

    LLVMPositionBuilderAtEnd(builder, report);
    Place flag = {.address = build_address(program, is_fixed), .alignment = sizeof(uint32_t)};
    access_store(program, &flag, ir_i32(program, 1));
    LLVMBuildBr(builder, end);

    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
}

/* Every way out leads to the check, also a trap, which a loop that was cut short may reach. */
static void add_check(VulkanProgram *program, LLVMValueRef kernel, bool is_fixed)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    if (!cfg_count_loops(cfg) && !cfg_is_irreducible(cfg))
        return;
    LLVMBasicBlockRef check = ir_join_exits(program, kernel);
    if (check)
        build_check(program, check, is_fixed);
}

bool vulkan_check_loop_limit(VulkanProgram *program)
{
    bool is_fixed = ids_are_taken(program);
    FOR_EACH_KERNEL (kernel, program)
        add_check(program, kernel, is_fixed);
    return true;
}
