/* The AMD flavour, which the ROCm runtime turns back into IR, links and optimises when it loads the
 * program. So the aim is to lose nothing that its optimiser can use. */
#include "amd.h"

#include <string.h>

/* The low half of the generator word is all that selects AMD mode in the reader. */
enum { AMD_GENERATOR = 0xFFFF };

static void begin(Lowering *lowering)
{
    kernel_begin(lowering, true);
    module_set_generator(lowering->module, AMD_GENERATOR);
}

/* A loop's OpLoopControlINTEL operands, in the low and high halves; 0 if it has no hints. */
static uint64_t loop_control(LLVMValueRef loop)
{
    static const struct {
        const char *name;
        uint32_t control;
    } hints[] = {
        {"llvm.loop.unroll.enable", SpvLoopControlUnrollMask},
        {"llvm.loop.unroll.full", SpvLoopControlUnrollMask},
        {"llvm.loop.unroll.disable", SpvLoopControlDontUnrollMask},
        {"llvm.loop.unroll.count", SpvLoopControlUnrollMask | SpvLoopControlPartialCountMask},
    };
    for (unsigned i = 1; i < LLVMGetMDNodeNumOperands(loop); i++) {
        LLVMValueRef hint = LLVMGetOperand(loop, i);
        g_autofree char *name = hint && LLVMIsAMDNode(hint) ? ir_node_text(hint, 0) : NULL;
        for (size_t j = 0; name && j < G_N_ELEMENTS(hints); j++) {
            if (strcmp(name, hints[j].name) == 0)
                return (uint64_t)kernel_metadata_int(hint, 1) << 32 | hints[j].control;
        }
    }
    return 0;
}

/* LLVM keeps `#pragma unroll` on a loop's latch, and SPIR-V on its header, which comes earlier. */
static void find_loop_hints(Lowering *lowering, LLVMValueRef function G_GNUC_UNUSED,
                            GPtrArray *blocks)
{
    Map *controls = &kernel_of(lowering)->loop_controls;
    Map passed = {0};
    map_clear(controls);
    for (unsigned i = 0; i < blocks->len; i++) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(blocks->pdata[i]);
        LLVMValueRef loop =
            LLVMHasMetadata(terminator) ? ir_metadata(terminator, "llvm.loop") : NULL;
        map_set(&passed, blocks->pdata[i], true);
        for (unsigned j = 0; loop && j < LLVMGetNumSuccessors(terminator); j++) {
            if (map_get(&passed, LLVMGetSuccessor(terminator, j)))
                map_set(controls, LLVMGetSuccessor(terminator, j), loop_control(loop));
        }
    }
    map_clear(&passed);
}

static bool lower_amd_instruction(Lowering *lowering, LLVMValueRef instruction)
{
    uint64_t control =
        LLVMIsABranchInst(instruction)
            ? map_get(&kernel_of(lowering)->loop_controls, LLVMGetInstructionParent(instruction))
            : 0;
    if (control) {
        kernel_extension(lowering, SpvCapabilityUnstructuredLoopControlsINTEL);
        module_require_version(lowering->module, SPIRV_VERSION(1, 4));
        lower_emit_void(lowering, SpvOpLoopControlINTEL, (const uint32_t[]){control, control >> 32},
                        control & SpvLoopControlPartialCountMask ? 2 : 1);
    }
    return kernel_instruction(lowering, instruction, amd_lower_call);
}

/* AMD's reader restores an imported intrinsic exactly, but knows only some of OpenCL.std, so
 * intrinsics on numbers are imported. One that returns a struct is expanded, because the reader
 * would give the struct a name and so change the intrinsic's type. Those on pointers are hints, and
 * are dropped. */
static bool keeps_intrinsic(Legalizer *legalizer, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    bool keeps = ir_width(type) && type_is_native(legalizer, type);
    for (unsigned i = 0; keeps && i < LLVMGetNumArgOperands(call); i++)
        keeps = !ir_is_pointer(ir_operand_type(call, i)) &&
                type_is_native(legalizer, ir_operand_type(call, i));
    return keeps;
}

static Rewrite *choose_rewrite(Legalizer *legalizer, LLVMValueRef instruction)
{
    return kernel_choose_for_atomic(legalizer->hook_data, instruction);
}

const Flavour amd_flavour = {
    .name = "AMD",
    .triples = (const char *const[]){"spirv64-amd-amdhsa*", NULL},
    .default_version = SPIRV_VERSION(1, 6),
    .extended_set = EXTENDED_SET_OPENCL,
    .max_vector_length = 16,
    .streams_functions = true,
    .begin = begin,
    .finish = kernel_finish,
    .free_state = kernel_free,
    .with_stand_ins = amd_with_stand_ins,
    .restore_assembly = amd_restore_assembly,
    .storage_class = kernel_storage_class,
    .constant = kernel_constant,
    .signature = kernel_function_type,
    .begin_function = kernel_begin_function,
    .order_blocks = find_loop_hints,
    .instruction = lower_amd_instruction,
    .keeps_intrinsic = keeps_intrinsic,
    .choose_rewrite = choose_rewrite,
};
