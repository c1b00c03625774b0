/* What --reflect writes: all that a host needs to launch each kernel. docs/vulkan.md describes it.
 * Features and properties are read off the capabilities that the module ended up with. */
#include "../../../common/capabilities.h"
#include "vulkan/stages.h"

#include <inttypes.h>

typedef struct {
    SpvCapability capability;
    const char *name;
} Requirement;

#define FEATURE(capability, group, name) {SpvCapability##capability, #name},
#define SUBGROUP_OPERATION(capability, bit) {SpvCapability##capability, #bit},
static const Requirement features[] = {CAPABILITY_FEATURES(FEATURE)};
static const Requirement subgroup_operations[] = {
    CAPABILITY_SUBGROUP_OPERATIONS(SUBGROUP_OPERATION)};

static const char *const argument_kinds[] = {
    [VULKAN_ARGUMENT_VALUE] = "value",
    [VULKAN_ARGUMENT_POINTER] = "pointer",
    [VULKAN_ARGUMENT_LOCAL] = "local",
    [VULKAN_ARGUMENT_HIDDEN] = "hidden",
};

static const char *const resource_kinds[] = {
    [VULKAN_STORAGE_BUFFER] = "storage_buffer",
    [VULKAN_UNIFORM_BUFFER] = "uniform_buffer",
    [VULKAN_PUSH_CONSTANT] = "push_constant",
    [VULKAN_STORAGE_TEXEL_BUFFER] = "storage_texel_buffer",
    [VULKAN_UNIFORM_TEXEL_BUFFER] = "uniform_texel_buffer",
};

static void add_string(GString *json, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(json, '"');
    for (const unsigned char *next = (const unsigned char *)valid; *next; next++)
        g_string_append_printf(
            json, *next < ' ' || *next == '"' || *next == '\\' ? "\\u%04x" : "%c", *next);
    g_string_append_c(json, '"');
}

void vulkan_require(GPtrArray *names, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_steal_pointer(&name));
}

/* Begins an element of the open list, on a line of its own if there is an indent. */
static void next_element(GString *json, int indent)
{
    bool is_first = json->str[json->len - 1] == '[';
    const char *space = is_first ? "" : " ";
    g_string_append_printf(json, "%s%s%*s", is_first ? "" : ",", indent ? "\n" : space, indent, "");
}

static void next_named(GString *json, int indent, const char *name)
{
    next_element(json, indent);
    g_string_append(json, "{\"name\": ");
    add_string(json, name);
}

static void add_name(GString *json, bool is_needed, const char *name)
{
    if (is_needed) {
        next_element(json, 0);
        add_string(json, name);
    }
}

static void add_names(GString *json, const GPtrArray *names)
{
    for (unsigned i = 0; i < names->len; i++)
        add_name(json, true, names->pdata[i]);
}

static void add_requirements(const VulkanProgram *program, GString *json)
{
    const Module *module = program->lowering->module;
    g_string_append(json, "  \"features\": [");
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        add_name(json, module_has_capability(module, features[i].capability), features[i].name);
    add_names(json, program->internals->features);
    g_string_append(json, "],\n  \"properties\": [");
    for (size_t i = 0; i < G_N_ELEMENTS(subgroup_operations); i++)
        add_name(json, module_has_capability(module, subgroup_operations[i].capability),
                 subgroup_operations[i].name);
    add_names(json, program->internals->properties);
    g_string_append(json, "],\n  \"spec_constants\": [");
    for (unsigned i = 0; i < program->spec_constants->len; i++) {
        const VulkanSpecConstant *constant =
            &g_array_index(program->spec_constants, VulkanSpecConstant, i);
        next_named(json, 4, constant->name);
        g_string_append_printf(json, ", \"id\": %u, \"default\": %u}", constant->id,
                               constant->default_value);
    }
    g_string_append(json, "],\n");
}

static void add_data(const VulkanProgram *program, GString *json)
{
    g_string_append_printf(
        json, "  \"data\": {\"size\": %" PRIu64 ", \"alignment\": %" PRIu64 ", \"relocations\": [",
        program->data_size, program->data_alignment);
    for (unsigned i = 0; i < program->relocations->len; i++) {
        next_element(json, 0);
        g_string_append_printf(json, "%" PRIu64, g_array_index(program->relocations, uint64_t, i));
    }
    g_string_append(json, "], \"variables\": [");
    for (unsigned i = 0; i < program->variables->len; i++) {
        const VulkanVariable *variable = &g_array_index(program->variables, VulkanVariable, i);
        next_named(json, 4, variable->name);
        g_string_append_printf(json, ", \"offset\": %" PRIu64 ", \"size\": %" PRIu64,
                               variable->offset, variable->size);
        if (variable->initial) {
            g_autofree char *text =
                g_base64_encode(g_bytes_get_data(variable->initial, NULL), variable->size);
            g_string_append_printf(json, ", \"initial\": \"%s\"", text);
        }
        g_string_append_c(json, '}');
    }
    g_string_append(json, "]},\n");
}

/* The VkFormat of texels with one to four 32-bit lanes: they run from R32_UINT in threes. */
static unsigned texel_format(const VulkanResource *resource)
{
    enum { FORMAT_R32_UINT = 98 };
    LLVMTypeRef texel = LLVMGetElementType(resource->type);
    return FORMAT_R32_UINT + 3 * (ir_lanes(texel) - 1) +
           (ir_float_width(texel) ? 2 : resource->is_signed);
}

static void add_binding(const VulkanProgram *program, GString *json, const VulkanResource *resource)
{
    uint64_t size = ir_size(program, resource->type);
    bool has_stride = !size && LLVMGetTypeKind(resource->type) == LLVMArrayTypeKind;
    next_named(json, 7, resource->name);
    g_string_append_printf(json,
                           ", \"kind\": \"%s\", \"set\": %u, \"binding\": %u, \"size\": %" PRIu64
                           ", \"stride\": %" PRIu64,
                           resource_kinds[resource->kind], resource->set, resource->binding, size,
                           has_stride ? ir_size(program, LLVMGetElementType(resource->type)) : 0);
    if (resource->count)
        g_string_append_printf(json, ", \"element\": %u, \"count\": %u", resource->element,
                               resource->count);
    if (vulkan_resource_is_texels(resource))
        g_string_append_printf(json, ", \"format\": %u", texel_format(resource));
    g_string_append_c(json, '}');
}

static gboolean is_same_binding(gconstpointer left, gconstpointer right)
{
    const VulkanResource *first = left, *second = right;
    return first == second || (first->count && second->count && first->set == second->set &&
                               first->binding == second->binding);
}

static void add_kernel(const VulkanProgram *program, GString *json, const VulkanKernel *kernel)
{
    const uint32_t *size = kernel->workgroup_size;
    next_named(json, 4, kernel->name);
    if (size[0])
        g_string_append_printf(json, ",\n     \"workgroup_size\": [%u, %u, %u]", size[0], size[1],
                               size[2]);
    g_string_append_printf(json, ",\n     \"workgroup_memory\": %" PRIu64,
                           kernel->workgroup_memory);
    if (kernel->has_dynamic_workgroup_memory)
        g_string_append_printf(json, ",\n     \"dynamic_workgroup_memory\": {\"spec_id\": %d}",
                               VULKAN_SPEC_WORKGROUP_MEMORY);
    bool is_uniform = kernel->block && kernel->block->kind == VULKAN_UNIFORM_BUFFER;
    g_string_append_printf(json,
                           ",\n     \"block\": {\"kind\": \"%s\", \"size\": %" PRIu64
                           "%s},\n     \"arguments\": [",
                           is_uniform ? "uniform" : "push_constant", kernel->block_size,
                           is_uniform ? ", \"set\": 0, \"binding\": 0" : "");
    for (unsigned i = 0; i < kernel->arguments->len; i++) {
        const VulkanArgument *argument = &g_array_index(kernel->arguments, VulkanArgument, i);
        next_named(json, 7, argument->name);
        g_string_append_printf(json,
                               ", \"kind\": \"%s\", \"offset\": %" PRIu64 ", \"size\": %" PRIu64,
                               argument_kinds[argument->kind], argument->offset, argument->size);
        if (argument->kind == VULKAN_ARGUMENT_LOCAL)
            g_string_append_printf(json, ", \"spec_id\": %u", argument->spec_id);
        g_string_append_c(json, '}');
    }
    g_string_append(json, "],\n     \"bindings\": [");
    for (unsigned i = 0; kernel->resources->len && i < program->resources->len; i++)
        if (g_ptr_array_find_with_equal_func(kernel->resources, program->resources->pdata[i],
                                             is_same_binding, NULL))
            add_binding(program, json, program->resources->pdata[i]);
    g_string_append(json, "]}");
}

GString *vulkan_reflect(const VulkanProgram *program)
{
    GString *json = g_string_new(NULL);
    g_string_append_printf(json, "{\n  \"version\": 1,\n  \"vulkan\": \"1.%u\",\n",
                           vulkan_minor_version(program));
    add_requirements(program, json);
    add_data(program, json);
    g_string_append(json, "  \"entry_points\": [");
    for (unsigned i = 0; i < program->kernels->len; i++)
        add_kernel(program, json, program->kernels->pdata[i]);
    g_string_append(json, "]\n}\n");
    return json;
}
