/* The kernel ABI. A kernel's arguments, then its hidden ones, lie at their C offsets in one block,
 * which becomes a resource like any other; each use of an argument becomes a load from it. */
#include "stages.h"

#include <string.h>

#define HIDDEN_PREFIX "vulkan.hidden."

typedef struct {
    VulkanProgram *program;
    VulkanKernel *kernel;
    GPtrArray *members; /* The block's types, padding included. */
    uint32_t next_spec_id;
} Block;

static void read_workgroup_size(VulkanKernel *kernel)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(kernel->workgroup_size); i++) {
        LLVMValueRef size = ir_metadata_operand(kernel->function, "reqd_work_group_size", i);
        if (size && LLVMIsAConstantInt(size))
            kernel->workgroup_size[i] = LLVMConstIntGetZExtValue(size);
    }
}

static void pad_block(Block *block, uint64_t alignment)
{
    uint64_t *size = &block->kernel->block_size, gap = ir_align_up(*size, alignment) - *size;
    if (gap)
        g_ptr_array_add(block->members, LLVMArrayType2(ir_int_type(block->program, 8), gap));
    *size += gap;
}

static void add_argument(Block *block, VulkanArgument argument, LLVMTypeRef type,
                         uint64_t alignment)
{
    pad_block(block,
              alignment ?: LLVMABIAlignmentOfType(block->program->lowering->data_layout, type));
    argument.offset = block->kernel->block_size;
    argument.size = ir_size(block->program, type);
    block->kernel->block_size += argument.size;
    g_ptr_array_add(block->members, type);
    g_array_append_val(block->kernel->arguments, argument);
}

static void add_parameter(Block *block, unsigned index)
{
    LLVMValueRef function = block->kernel->function, parameter = LLVMGetParam(function, index);
    char *name = ir_metadata_text(function, "kernel_arg_name", index);
    VulkanArgument argument = {.name = name ? name : g_strdup(ir_name(parameter))};
    LLVMTypeRef type = ir_indirect_type(function, index);
    if (type) {
        LLVMAttributeRef alignment = ir_attribute(function, index + 1, "align");
        add_argument(block, argument, type, alignment ? LLVMGetEnumAttributeValue(alignment) : 0);
        return;
    }
    if (ir_is_address(parameter) && ir_address_space(parameter) == VULKAN_SPACE_WORKGROUP) {
        argument.kind = VULKAN_ARGUMENT_LOCAL;
        argument.spec_id = block->next_spec_id++;
    } else if (ir_is_address(parameter)) {
        argument.kind = VULKAN_ARGUMENT_POINTER;
    }
    add_argument(block, argument, LLVMTypeOf(parameter), 0);
}

static int compare_callees(gconstpointer left, gconstpointer right)
{
    return strcmp(ir_callee_name(*(LLVMValueRef const *)left),
                  ir_callee_name(*(LLVMValueRef const *)right));
}

static GPtrArray *hidden_calls(LLVMValueRef function)
{
    GPtrArray *calls = g_ptr_array_new();
    FOR_EACH_INSTRUCTION_OF (instruction, function)
        if (ir_calls_prefixed(instruction, HIDDEN_PREFIX))
            g_ptr_array_add(calls, instruction);
    g_ptr_array_sort(calls, compare_callees);
    return calls;
}

static bool is_first_of_its_name(const GPtrArray *calls, unsigned index)
{
    return !index || compare_callees(&calls->pdata[index - 1], &calls->pdata[index]) != 0;
}

static void declare_block(Block *block)
{
    VulkanKernel *kernel = block->kernel;
    bool is_pushed = kernel->block_size <= VULKAN_PUSH_CONSTANT_LIMIT;
    pad_block(block, is_pushed ? 4 : 16);
    VulkanResource resource = {.name = "arguments",
                               .kind = is_pushed ? VULKAN_PUSH_CONSTANT : VULKAN_UNIFORM_BUFFER,
                               .type = LLVMStructTypeInContext(block->program->context,
                                                               (LLVMTypeRef *)block->members->pdata,
                                                               block->members->len, true)};
    kernel->block =
        vulkan_resource_of(block->program, vulkan_declare_resource(block->program, &resource));
}

static LLVMValueRef argument_address(const Block *block, const VulkanArgument *argument)
{
    return ir_byte_offset(block->program, block->kernel->block->global,
                          ir_i64(block->program, argument->offset));
}

static LLVMValueRef load_argument(const Block *block, const VulkanArgument *argument,
                                  LLVMTypeRef type)
{
    LLVMValueRef load =
        LLVMBuildLoad2(block->program->builder, type, argument_address(block, argument), "");
    LLVMSetAlignment(load, ir_alignment_at(16, argument->offset));
    return load;
}

/* Push constants may only be indexed alike by all threads. */
static VulkanReach block_reach(const Block *block)
{
    return block->kernel->block->kind == VULKAN_PUSH_CONSTANT ? REACH_FIXED : REACH_OFFSETS;
}

static LLVMValueRef strip_casts(LLVMValueRef pointer)
{
    while (LLVMIsAAddrSpaceCastInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

/* Clang copies a struct argument to a local variable. If that copy is never written again, its
 * readers can read the block instead. */
static void read_in_place(const Block *block, LLVMValueRef parameter,
                          const VulkanArgument *argument)
{
    VulkanProgram *program = block->program;
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    FOR_EACH_USE (use, parameter)
        if (LLVMIsAMemCpyInst(LLVMGetUser(use)))
            g_ptr_array_add(copies, LLVMGetUser(use));
    for (unsigned i = 0; i < copies->len; i++) {
        LLVMValueRef copy = copies->pdata[i], local = strip_casts(LLVMGetOperand(copy, 0));
        if (!LLVMIsAAllocaInst(local) ||
            ir_size(program, LLVMGetAllocatedType(local)) != argument->size ||
            !vulkan_only_read(local, block_reach(block), copy))
            continue;
        LLVMReplaceAllUsesWith(
            local, LLVMConstPointerCast(argument_address(block, argument), LLVMTypeOf(local)));
        LLVMSetOperand(copy, 2, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(copy, 2))));
    }
}

static LLVMValueRef struct_address(const Block *block, unsigned index,
                                   const VulkanArgument *argument)
{
    VulkanProgram *program = block->program;
    LLVMValueRef function = block->kernel->function, parameter = LLVMGetParam(function, index);
    LLVMValueRef address = argument_address(block, argument);
    if (vulkan_only_read(parameter, REACH_OFFSETS, NULL))
        read_in_place(block, parameter, argument);
    if (vulkan_only_read(parameter, block_reach(block), NULL))
        return address;
    LLVMValueRef copy =
        LLVMBuildAlloca(program->builder, ir_indirect_type(function, index), argument->name);
    unsigned alignment = ir_alignment_at(16, argument->offset);
    LLVMSetAlignment(copy, MAX(alignment, LLVMGetAlignment(copy)));
    LLVMBuildMemCpy(program->builder, copy, alignment, address, alignment,
                    ir_i64(program, argument->size));
    return copy;
}

static void replace_parameter(const Block *block, unsigned index)
{
    const VulkanArgument *argument =
        &g_array_index(block->kernel->arguments, VulkanArgument, index);
    LLVMValueRef parameter = LLVMGetParam(block->kernel->function, index), value;
    if (!LLVMGetFirstUse(parameter))
        return;
    if (ir_indirect_type(block->kernel->function, index))
        value =
            LLVMBuildPointerCast(block->program->builder, struct_address(block, index, argument),
                                 LLVMTypeOf(parameter), "");
    else if (argument->kind == VULKAN_ARGUMENT_LOCAL)
        value = vulkan_dynamic_workgroup_memory(block->program, argument->spec_id);
    else
        value = load_argument(block, argument, LLVMTypeOf(parameter));
    LLVMReplaceAllUsesWith(parameter, value);
}

static void pass_arguments(VulkanProgram *program, VulkanKernel *kernel)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GPtrArray) calls = hidden_calls(kernel->function);
    Block block = {program, kernel, members, VULKAN_SPEC_WORKGROUP_MEMORY};
    unsigned count = LLVMCountParams(kernel->function);
    for (unsigned i = 0; i < count; i++)
        add_parameter(&block, i);
    for (unsigned i = 0; i < calls->len; i++) {
        if (!is_first_of_its_name(calls, i))
            continue;
        char *name = g_strdup(ir_callee_name(calls->pdata[i]) + strlen(HIDDEN_PREFIX));
        add_argument(&block, (VulkanArgument){.name = name, .kind = VULKAN_ARGUMENT_HIDDEN},
                     LLVMTypeOf(calls->pdata[i]), 0);
    }
    if (!kernel->arguments->len)
        return;
    declare_block(&block);

    ir_build_at_entry(program, kernel->function);
    for (unsigned i = 0; i < count; i++)
        replace_parameter(&block, i);
    for (unsigned i = 0; i < calls->len; i++) {
        count += is_first_of_its_name(calls, i);
        const VulkanArgument *argument =
            &g_array_index(kernel->arguments, VulkanArgument, count - 1);
        LLVMReplaceAllUsesWith(calls->pdata[i],
                               load_argument(&block, argument, LLVMTypeOf(calls->pdata[i])));
    }
    for (unsigned i = 0; i < calls->len; i++)
        ir_replace(calls->pdata[i], NULL);
}

bool vulkan_pass_arguments(VulkanProgram *program)
{
    FOR_EACH_KERNEL (function, program) {
        VulkanKernel *kernel = g_new(VulkanKernel, 1);
        *kernel = (VulkanKernel){.name = g_strdup(ir_name(function)),
                                 .function = function,
                                 .arguments = g_array_new(FALSE, FALSE, sizeof(VulkanArgument)),
                                 .resources = g_ptr_array_new()};
        g_ptr_array_add(program->kernels, kernel);
        read_workgroup_size(kernel);
        pass_arguments(program, kernel);
    }
    return true;
}
