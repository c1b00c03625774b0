/* The VulkanProgram: its lifetime, and the globals by which it names resources and dynamic memory.
 */
#include "stages.h"

#include <string.h>

#define DYNAMIC_MEMORY_PREFIX "vulkan.workgroup."

unsigned vulkan_minor_version(const VulkanProgram *program)
{
    return strstr(program->lowering->triple, "vulkan1.2") ? 2 : 3;
}

bool vulkan_resource_is_read_only(const VulkanResource *resource)
{
    return resource->read_only || (resource->kind != VULKAN_STORAGE_BUFFER &&
                                   resource->kind != VULKAN_STORAGE_TEXEL_BUFFER);
}

bool vulkan_resource_is_texels(const VulkanResource *resource)
{
    return resource->kind == VULKAN_STORAGE_TEXEL_BUFFER ||
           resource->kind == VULKAN_UNIFORM_TEXEL_BUFFER;
}

/* The global is found again by its name, since an optimisation may delete it. */
LLVMValueRef vulkan_declare_resource(VulkanProgram *program, const VulkanResource *resource)
{
    VulkanResource *copy = g_memdup2(resource, sizeof *resource);
    g_autofree char *name = g_strconcat("vulkan.resource.", resource->name, NULL);
    copy->name = g_strdup(resource->name);
    copy->global = LLVMAddGlobal(program->module, resource->type, name);
    LLVMSetGlobalConstant(copy->global, vulkan_resource_is_read_only(resource));
    LLVMSetAlignment(copy->global, 16);
    g_ptr_array_add(program->resources, copy);
    g_hash_table_insert(program->internals->resource_names, g_strdup(ir_name(copy->global)), copy);
    return copy->global;
}

const VulkanResource *vulkan_resource_of(const VulkanProgram *program, LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value)
               ? g_hash_table_lookup(program->internals->resource_names, ir_name(value))
               : NULL;
}

LLVMValueRef vulkan_dynamic_workgroup_memory(VulkanProgram *program, uint32_t spec_id)
{
    g_autofree char *name = g_strdup_printf(DYNAMIC_MEMORY_PREFIX "%u", spec_id);
    LLVMValueRef global = LLVMGetNamedGlobal(program->module, name);
    if (!global) {
        global =
            LLVMAddGlobalInAddressSpace(program->module, LLVMArrayType2(ir_int_type(program, 8), 0),
                                        name, VULKAN_SPACE_WORKGROUP);
        LLVMSetAlignment(global, VULKAN_DYNAMIC_ALIGNMENT);
    }
    return global;
}

uint32_t vulkan_spec_id_of(LLVMValueRef global)
{
    if (!g_str_has_prefix(ir_name(global), DYNAMIC_MEMORY_PREFIX))
        return 0;
    return g_ascii_strtoull(ir_name(global) + strlen(DYNAMIC_MEMORY_PREFIX), NULL, 10);
}

const VulkanAccess *vulkan_access_of(const VulkanProgram *program, LLVMValueRef instruction)
{
    if (!ir_calls(instruction, VULKAN_ACCESS))
        return NULL;
    return &g_array_index(program->internals->accesses, VulkanAccess,
                          LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0)));
}

static void free_kernel(gpointer data)
{
    VulkanKernel *kernel = data;
    for (unsigned i = 0; i < kernel->arguments->len; i++)
        g_free(g_array_index(kernel->arguments, VulkanArgument, i).name);
    g_array_unref(kernel->arguments);
    g_ptr_array_unref(kernel->resources);
    g_free(kernel->name);
    g_free(kernel);
}

static void free_resource(gpointer data)
{
    g_free((char *)((VulkanResource *)data)->name);
    g_free(data);
}

static void free_object(gpointer data)
{
    VulkanObject *object = data;
    g_array_unref(object->spec_ids);
    g_free(object->name);
    g_free(object);
}

static void clear_variable(gpointer data)
{
    VulkanVariable *variable = data;
    g_free(variable->name);
    g_bytes_unref(variable->initial);
}

static void clear_spec_constant(gpointer data)
{
    g_free(((VulkanSpecConstant *)data)->name);
}

static GArray *new_array(unsigned element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

VulkanProgram *vulkan_program_new(Lowering *lowering)
{
    VulkanInternals *internals = g_new(VulkanInternals, 1);
    *internals = (VulkanInternals){
        .resource_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .objects = g_ptr_array_new_with_free_func(free_object),
        .accesses = new_array(sizeof(VulkanAccess), NULL),
        .merges = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .features = g_ptr_array_new_with_free_func(g_free),
        .properties = g_ptr_array_new_with_free_func(g_free),
        .inputs = g_hash_table_new(NULL, NULL),
        .spec_ids = g_hash_table_new(NULL, NULL),
    };
    VulkanProgram *program = g_new(VulkanProgram, 1);
    *program = (VulkanProgram){
        .lowering = lowering,
        .diagnostics = &lowering->diagnostics,
        .context = lowering->context,
        .module = lowering->ir,
        .builder = LLVMCreateBuilderInContext(lowering->context),
        .optimize = lowering->options->optimization > 0,
        .private_constant_limit = 16384,
        .strings = g_ptr_array_new_with_free_func(g_free),
        .kernels = g_ptr_array_new_with_free_func(free_kernel),
        .resources = g_ptr_array_new_with_free_func(free_resource),
        .spec_constants = new_array(sizeof(VulkanSpecConstant), clear_spec_constant),
        .variables = new_array(sizeof(VulkanVariable), clear_variable),
        .relocations = new_array(sizeof(uint64_t), NULL),
        .data_alignment = 16,
        .internals = internals,
    };
    return program;
}

void vulkan_program_free(void *state)
{
    VulkanProgram *program = state;
    VulkanInternals *internals = program->internals;
    g_hash_table_unref(internals->resource_names);
    g_ptr_array_unref(internals->objects);
    g_array_unref(internals->accesses);
    g_hash_table_unref(internals->merges);
    g_hash_table_unref(internals->inputs);
    g_hash_table_unref(internals->spec_ids);
    g_ptr_array_unref(internals->features);
    g_ptr_array_unref(internals->properties);
    g_free(internals);
    LLVMDisposeBuilder(program->builder);
    g_ptr_array_unref(program->strings);
    g_ptr_array_unref(program->kernels);
    g_ptr_array_unref(program->resources);
    g_array_unref(program->spec_constants);
    g_array_unref(program->variables);
    g_array_unref(program->relocations);
    g_free(program);
}
