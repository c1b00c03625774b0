/* Writes what the runtime must know of a module into its OpStrings; abi.h has the format. */
#include "../../../common/checks.h"
#include "hip_private.h"

#include <stdlib.h>
#include <string.h>

/* An instruction has at most 65,535 words. */
enum { STRING_BYTES = 200 * 1000 };

#define HIDDEN(name, member) {name, offsetof(HipHiddenArguments, member)}

static const struct {
    const char *name;
    uint32_t offset;
} hidden_arguments[] = {
    HIDDEN("data", data),
    HIDDEN("channel", channel),
    HIDDEN("heap", heap),
    HIDDEN("first_block_x", first_block[0]),
    HIDDEN("first_block_y", first_block[1]),
    HIDDEN("first_block_z", first_block[2]),
    HIDDEN("other_blocks_x", other_blocks[0]),
    HIDDEN("other_blocks_y", other_blocks[1]),
    HIDDEN("other_blocks_z", other_blocks[2]),
    HIDDEN("spilled", spilled),
    HIDDEN("checks", checks),
    HIDDEN("shadows", shadows),
    HIDDEN("kernel_number", kernel_number),
    HIDDEN("dynamic_shared_bytes", dynamic_shared_bytes),
};

static uint32_t hidden_offset(const VulkanArgument *argument)
{
    for (size_t i = 0; i < G_N_ELEMENTS(hidden_arguments); i++)
        if (argument->kind == VULKAN_ARGUMENT_HIDDEN &&
            strcmp(argument->name, hidden_arguments[i].name) == 0)
            return hidden_arguments[i].offset;
    return HIP_NOT_HIDDEN;
}

static void add_pointers(const VulkanProgram *program, GVariantBuilder *offsets, LLVMTypeRef type,
                         uint64_t offset)
{
    if (ir_is_pointer(type))
        g_variant_builder_add(offsets, "u", (uint32_t)offset);
    for (uint64_t i = 0; ir_is_aggregate(type) && i < ir_member_count(type); i++)
        add_pointers(program, offsets, ir_member_type(type, i),
                     offset + ir_offset(program, type, i));
}

static LLVMTypeRef parameter_type(LLVMValueRef kernel, unsigned index)
{
    return ir_indirect_type(kernel, index) ?: LLVMTypeOf(LLVMGetParam(kernel, index));
}

/* NULL if the function lacks the attribute. */
static const char *attribute_text(LLVMValueRef function, const char *name)
{
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
    return attribute ? LLVMGetStringAttributeValue(attribute, &(unsigned){0}) : NULL;
}

static bool flushes(const char *denormal_mode)
{
    return g_str_has_prefix(denormal_mode, "preserve-sign") ||
           g_str_has_prefix(denormal_mode, "positive-zero");
}

static uint32_t kernel_flags(const VulkanKernel *kernel)
{
    const char *mode = attribute_text(kernel->function, "denormal-fp-math") ?: "ieee";
    const char *float_mode = attribute_text(kernel->function, "denormal-fp-math-f32") ?: mode;
    return strtoul(attribute_text(kernel->function, HIP_FLAGS_ATTRIBUTE), NULL, 10) |
           (kernel->has_dynamic_workgroup_memory ? HIP_KERNEL_DYNAMIC_SHARED : 0) |
           (attribute_text(kernel->function, HIP_PRINTS_ATTRIBUTE) ? HIP_KERNEL_PRINTS : 0) |
           (flushes(float_mode) ? HIP_KERNEL_FLUSHES_FLOAT : 0) |
           (flushes(mode) ? HIP_KERNEL_FLUSHES_HALF_AND_DOUBLE : 0);
}

/* From __launch_bounds__. */
static uint32_t most_threads(LLVMValueRef kernel)
{
    LLVMValueRef bound = ir_metadata_operand(kernel, "max_work_group_size", 0);
    if (!LLVMIsAConstantInt(bound))
        return HIP_MAX_BLOCK_SIZE;
    return MIN(LLVMConstIntGetZExtValue(bound), HIP_MAX_BLOCK_SIZE);
}

static GVariant *describe_kernel(VulkanProgram *program, const VulkanKernel *kernel)
{
    GVariantBuilder arguments, pointers;
    g_variant_builder_init(&arguments, G_VARIANT_TYPE("a(uuu)"));
    g_variant_builder_init(&pointers, G_VARIANT_TYPE("au"));
    uint32_t flags = kernel_flags(kernel);
    for (unsigned i = 0; i < kernel->arguments->len; i++) {
        const VulkanArgument *argument = &g_array_index(kernel->arguments, VulkanArgument, i);
        uint32_t hidden = hidden_offset(argument);
        g_variant_builder_add(&arguments, "(uuu)", (uint32_t)argument->offset,
                              (uint32_t)argument->size, hidden);
        if (hidden == offsetof(HipHiddenArguments, heap))
            flags |= HIP_KERNEL_USES_HEAP;
        if (argument->kind != VULKAN_ARGUMENT_HIDDEN)
            add_pointers(program, &pointers, parameter_type(kernel->function, i), argument->offset);
    }
    const char *spilled = attribute_text(kernel->function, VULKAN_SPILLED_ATTRIBUTE);
    uint64_t shared_bytes = spilled ? strtoul(spilled, NULL, 10) : kernel->workgroup_memory;
    flags |= spilled ? HIP_KERNEL_SPILLED : 0;
    return g_variant_new(HIP_MANIFEST_KERNEL, &arguments, &pointers, (uint32_t)kernel->block_size,
                         (uint32_t)MIN(shared_bytes, UINT32_MAX), most_threads(kernel->function),
                         flags);
}

static GVariant *describe_variable(const VulkanVariable *variable)
{
    gsize size = 0;
    const void *bytes = variable->initial ? g_bytes_get_data(variable->initial, &size) : NULL;
    return g_variant_new("(tt@ay)", variable->offset, variable->size,
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, size, 1));
}

static GVariant *describe_module(VulkanProgram *program)
{
    GVariantBuilder variables, kernels;
    g_variant_builder_init(&variables, G_VARIANT_TYPE("a{s" HIP_MANIFEST_VARIABLE "}"));
    g_variant_builder_init(&kernels, G_VARIANT_TYPE("a{s" HIP_MANIFEST_KERNEL "}"));
    for (unsigned i = 0; i < program->variables->len; i++) {
        const VulkanVariable *variable = &g_array_index(program->variables, VulkanVariable, i);
        g_variant_builder_add(&variables, "{s*}", variable->name, describe_variable(variable));
    }
    for (unsigned i = 0; i < program->kernels->len; i++) {
        const VulkanKernel *kernel = program->kernels->pdata[i];
        g_variant_builder_add(&kernels, "{s*}", kernel->name, describe_kernel(program, kernel));
    }
    GVariant *relocations =
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, program->relocations->data,
                                  program->relocations->len, sizeof(uint64_t));
    return g_variant_new("(t***)", program->data_size, relocations,
                         g_variant_builder_end(&variables), g_variant_builder_end(&kernels));
}

bool hip_describe(VulkanProgram *program)
{
    for (unsigned i = 0; i < program->kernels->len; i++) {
        const VulkanKernel *kernel = program->kernels->pdata[i];
        if (kernel->block_size > HIP_MAX_ARGUMENT_BYTES)
            return diagnose(program->diagnostics, kernel->function,
                            "the arguments take %" G_GUINT64_FORMAT " bytes, and Vulkan allows %d; "
                            "pass the largest by pointer",
                            kernel->block_size, HIP_MAX_ARGUMENT_BYTES);
    }
    g_autoptr(GVariant) manifest = g_variant_ref_sink(describe_module(program));
    g_autofree char *text =
        g_base64_encode(g_variant_get_data(manifest), g_variant_get_size(manifest));
    size_t length = strlen(text);
    int version = LLVMGetNamedGlobal(program->module, HIP_SITES_VARIABLE)
                      ? HIP_MANIFEST_VERSION
                      : HIP_UNCHECKED_MANIFEST_VERSION;
    for (size_t done = 0; done < length; done += STRING_BYTES)
        g_ptr_array_add(program->strings, g_strdup_printf(HIP_MANIFEST_PREFIX ".%d:%.*s", version,
                                                          STRING_BYTES, text + done));
    return true;
}
