/* Every AMD GPU gives a block 64 KiB of shared memory, and many Vulkan devices give less. So a
 * kernel whose shared memory may not fit gets a copy that keeps it in device memory, in a slice for
 * each block of the dispatch. The runtime launches the copy when it must. What the syncs use for
 * themselves stays in the workgroup's memory, so all 64 KiB are the program's. */
#include "hip_private.h"

/* The memory stage may pad each variable to this. */
enum { VARIABLE_PADDING = VULKAN_DYNAMIC_ALIGNMENT };
/* The most that emulated warps add: the sums, and a word for each thread to shuffle through. */
enum { EMULATION_BYTES = (HIP_SUM_ROWS * HIP_SUM_COLUMNS + HIP_MAX_BLOCK_SIZE) * sizeof(uint32_t) };

typedef struct {
    GHashTable *offsets; /* From each of the program's variables to its place in the slice. */
    uint64_t static_bytes;
    bool may_not_fit;
} SliceLayout;

static unsigned alignment_of(const VulkanProgram *program, LLVMValueRef variable)
{
    return LLVMGetAlignment(variable)
               ?: LLVMABIAlignmentOfType(program->lowering->data_layout,
                                         LLVMGlobalGetValueType(variable));
}

/* The most aligned come first, which leaves the least padding, and the dynamic array comes last. */
static int compare_variables(gconstpointer left, gconstpointer right, gpointer program)
{
    LLVMValueRef first = *(LLVMValueRef const *)left, second = *(LLVMValueRef const *)right;
    return LLVMIsDeclaration(first) - LLVMIsDeclaration(second)
               ?: (int)alignment_of(program, second) - (int)alignment_of(program, first);
}

static SliceLayout lay_out(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) variables = hip_shared_variables(kernel);
    g_ptr_array_sort_with_data(variables, compare_variables, program);
    SliceLayout layout = {g_hash_table_new(NULL, NULL)};
    uint64_t most_bytes = EMULATION_BYTES;
    for (unsigned i = 0; i < variables->len; i++) {
        LLVMValueRef variable = variables->pdata[i];
        if (hip_is_sync_variable(variable))
            continue;
        uint64_t size = ir_size(program, LLVMGlobalGetValueType(variable));
        uint64_t offset = ir_align_up(layout.static_bytes, alignment_of(program, variable));
        g_hash_table_insert(layout.offsets, variable, ir_i64(program, offset));
        layout.static_bytes = offset + size;
        most_bytes += size + MAX(alignment_of(program, variable), VARIABLE_PADDING);
        layout.may_not_fit |= LLVMIsDeclaration(variable) || most_bytes > HIP_LEAST_SHARED_LIMIT;
    }
    return layout;
}

static LLVMValueRef build_slice(VulkanProgram *program)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef index = ir_i32(program, 0);
    for (unsigned axis = 3; axis--;) {
        index = build(builder, index, LLVMMul,
                      vulkan_build_input(program, SpvBuiltInNumWorkgroups, axis));
        index = build(builder, index, LLVMAdd,
                      vulkan_build_input(program, SpvBuiltInWorkgroupId, axis));
    }
    LLVMValueRef slices =
        ir_call(program, "vulkan.hidden.spilled",
                LLVMPointerTypeInContext(program->context, VULKAN_SPACE_DEVICE), NULL, 0);
    return ir_byte_offset(
        program, slices,
        build_by(builder, build_resize(builder, index, 64, false), LLVMMul, HIP_SHARED_BYTES));
}

/* The slice is still shared memory to a program that asks. */
static void answer_memory_kind(VulkanProgram *program, LLVMValueRef call, LLVMValueRef slice)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef pointer = LLVMGetOperand(call, 0);
    ir_build_before(program, call);
    LLVMValueRef start = LLVMBuildPointerCast(builder, slice, LLVMTypeOf(pointer), "");
    LLVMValueRef end = ir_byte_offset(program, start, ir_i64(program, HIP_SHARED_BYTES));
    LLVMValueRef is_inside = build(builder, build_compare(builder, pointer, LLVMIntUGE, start),
                                   LLVMAnd, build_compare(builder, pointer, LLVMIntULT, end));
    LLVMValueRef kind = LLVMInstructionClone(call);
    LLVMInsertIntoBuilder(builder, kind);
    ir_replace(call, LLVMBuildSelect(builder, is_inside, ir_i32(program, VULKAN_SPACE_WORKGROUP),
                                     kind, ""));
}

static void move_variables(VulkanProgram *program, LLVMValueRef kernel, const SliceLayout *layout)
{
    ir_expand_constants(program, kernel);
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    ir_build_at_entry(program, kernel);
    LLVMValueRef slice = build_slice(program);
    LLVMValueRef start = LLVMBuildAddrSpaceCast(
        program->builder, slice, LLVMPointerTypeInContext(program->context, VULKAN_SPACE_WORKGROUP),
        "");
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        for (int j = 0; j < LLVMGetNumOperands(instruction); j++) {
            LLVMValueRef offset =
                g_hash_table_lookup(layout->offsets, LLVMGetOperand(instruction, j));
            if (!offset)
                continue;
            ir_build_before(program, LLVMGetNextInstruction(start));
            LLVMSetOperand(instruction, j, ir_byte_offset(program, start, offset));
        }
        if (ir_calls(instruction, "vulkan.barrier"))
            LLVMSetOperand(instruction, 1, ir_i32(program, BARRIER_ALL_MEMORY));
        else if (ir_calls_prefixed(instruction, "vulkan.memory_kind"))
            answer_memory_kind(program, instruction, slice);
    }
}

void hip_add_spilled_copies(VulkanProgram *program)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    FOR_EACH_KERNEL (kernel, program)
        g_ptr_array_add(kernels, kernel);
    for (unsigned i = 0; i < kernels->len; i++) {
        SliceLayout layout = lay_out(program, kernels->pdata[i]);
        if (layout.may_not_fit && layout.static_bytes <= HIP_SHARED_BYTES) {
            g_autofree char *name =
                g_strconcat(ir_name(kernels->pdata[i]), HIP_SPILLED_SUFFIX, NULL);
            g_autofree char *bytes = g_strdup_printf("%" G_GUINT64_FORMAT, layout.static_bytes);
            LLVMValueRef copy = ir_copy_function(program, kernels->pdata[i], name);
            LLVMAddTargetDependentFunctionAttr(copy, VULKAN_SPILLED_ATTRIBUTE, bytes);
            move_variables(program, copy, &layout);
        }
        g_hash_table_unref(layout.offsets);
    }
}
