/* Each group of variables becomes one SPIR-V variable. Its type is the first of these that all its
 * accesses agree with: the declared type; an array of the one type that is accessed; an array of
 * that type's lanes. Memory that is punned beyond that is an array of words. */
#include "constants.h"
#include "memory.h"

/* Offsets within an object have 32 bits, and no device comes near this. */
enum { MAX_OBJECT_SIZE = 1 << 30 };
/* About the stack that an AMD GPU gives a thread. lavapipe takes minutes to compile much more. */
enum { MAX_PRIVATE_KIB = 128 };

static const SpvStorageClass resource_storage[] = {
    [VULKAN_STORAGE_BUFFER] = SpvStorageClassStorageBuffer,
    [VULKAN_UNIFORM_BUFFER] = SpvStorageClassUniform,
    [VULKAN_PUSH_CONSTANT] = SpvStorageClassPushConstant,
    [VULKAN_STORAGE_TEXEL_BUFFER] = SpvStorageClassUniformConstant,
    [VULKAN_UNIFORM_TEXEL_BUFFER] = SpvStorageClassUniformConstant,
};

static void place_static(VulkanProgram *program, VulkanObject *object, Variable *variable)
{
    uint64_t alignment = LLVMGetAlignment(variable->value);
    variable->base.constant = ir_align_up(object->size, MAX(alignment, VULKAN_DYNAMIC_ALIGNMENT));
    object->size = variable->base.constant + ir_size(program, variable->type);
    if (variable->kind == KIND_PRIVATE && LLVMIsAGlobalVariable(variable->value))
        object->storage = SpvStorageClassPrivate;
}

static bool has_local_argument(const VulkanKernel *kernel)
{
    for (unsigned i = 0; i < kernel->arguments->len; i++)
        if (g_array_index(kernel->arguments, VulkanArgument, i).kind == VULKAN_ARGUMENT_LOCAL)
            return true;
    return false;
}

static void place_dynamic(Memory *memory, VulkanObject *object, Variable *variable)
{
    VulkanProgram *program = memory->program;
    uint32_t id = vulkan_spec_id_of(variable->value);
    object->size = ir_align_up(object->size, LLVMGetAlignment(variable->value));
    variable->base.constant = object->size;
    ir_build_at_entry(program, memory->kernel->function);
    for (unsigned i = 0; i < object->spec_ids->len; i++) {
        g_autofree char *name =
            g_strdup_printf("vulkan.spec.%u.", g_array_index(object->spec_ids, uint32_t, i));
        LLVMValueRef size =
            ir_call(program, name, ir_int_type(program, 32), IR_VALUES(ir_i32(program, 0)));
        size = build_by(program->builder, size, LLVMAdd, VULKAN_DYNAMIC_ALIGNMENT - 1);
        size = build_by(program->builder, size, LLVMUDiv, VULKAN_DYNAMIC_ALIGNMENT);
        offset_add_term(program, &variable->base,
                        (Term){.value = size, .scale = VULKAN_DYNAMIC_ALIGNMENT});
    }
    g_array_append_val(object->spec_ids, id);
    memory->kernel->has_dynamic_workgroup_memory |=
        id == VULKAN_SPEC_WORKGROUP_MEMORY && !has_local_argument(memory->kernel);
}

static bool create_object(Memory *memory, Variable *group)
{
    VulkanProgram *program = memory->program;
    VulkanKernel *kernel = memory->kernel;
    VulkanObject *object = group->object = g_new(VulkanObject, 1);
    *object = (VulkanObject){.storage = group->kind == KIND_WORKGROUP ? SpvStorageClassWorkgroup
                                                                      : SpvStorageClassFunction,
                             .spec_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                             .resource = vulkan_resource_of(program, group->value)};
    object->name = g_strdup(object->resource ? object->resource->name : ir_name(group->value));
    g_ptr_array_add(program->internals->objects, object);
    if (object->resource) {
        object->storage = resource_storage[object->resource->kind];
        if (object->resource != kernel->block)
            g_ptr_array_add(kernel->resources, (gpointer)object->resource);
    }
    for (unsigned i = 0; i < group->members->len; i++) {
        Variable *variable = group->members->pdata[i];
        if (!variable->is_dynamic)
            place_static(program, object, variable);
        if (object->storage == SpvStorageClassFunction && object->size > MAX_PRIVATE_KIB * 1024)
            return diagnose(program->diagnostics, variable->value,
                            "a variable takes over %d KiB of each thread's own memory; make it "
                            "smaller, or pass a buffer",
                            MAX_PRIVATE_KIB);
        if (object->size > MAX_OBJECT_SIZE)
            return diagnose(program->diagnostics, variable->value,
                            "the variable takes over 1 GiB of memory");
    }
    for (unsigned i = 0; i < group->members->len; i++)
        if (((Variable *)group->members->pdata[i])->is_dynamic)
            place_dynamic(memory, object, group->members->pdata[i]);
    return true;
}

bool objects_create(Memory *memory)
{
    /* A group's leader is its first member. */
    for (unsigned i = 0; i < memory->variables->len; i++) {
        Variable *variable = memory->variables->pdata[i], *group = origins_group(variable);
        if (group == variable) {
            group->members = g_ptr_array_new();
            group->uses = g_array_new(FALSE, FALSE, sizeof(Access));
        }
        g_ptr_array_add(group->members, variable);
    }
    for (unsigned i = 0; i < memory->variables->len; i++) {
        Variable *variable = memory->variables->pdata[i];
        if (variable->members && !create_object(memory, variable))
            return false;
    }
    return true;
}

static LLVMTypeRef array_of(VulkanProgram *program, const VulkanObject *object, LLVMTypeRef element)
{
    uint64_t stride = ir_size(program, element);
    if (object->spec_ids->len || object->storage == SpvStorageClassStorageBuffer)
        return LLVMArrayType2(element, 0);
    return LLVMArrayType2(element, MAX(ir_align_up(object->size, stride) / stride, 1));
}

static bool try_type(VulkanProgram *program, Variable *group, LLVMTypeRef type)
{
    VulkanObject *object = group->object;
    if (!type || (object->resource &&
                  !shape_is_valid_block(program, type, object->storage == SpvStorageClassUniform)))
        return false;
    object->type = type;
    for (unsigned i = 0; i < group->uses->len; i++)
        if (!access_suits_type(program, &g_array_index(group->uses, Access, i)))
            return false;
    return true;
}

static bool try_declared_type(VulkanProgram *program, Variable *group)
{
    const VulkanObject *object = group->object;
    if (group->members->len > 1 || group->is_dynamic)
        return false;
    /* Bytes and halves in a buffer need features that words do not. */
    if (object->resource && try_type(program, group, shape_of(program, group->type, true)))
        return true;
    return (object->size || object->storage == SpvStorageClassStorageBuffer) &&
           try_type(program, group, shape_of(program, group->type, false));
}

static bool try_accessed_type(VulkanProgram *program, Variable *group)
{
    if (!group->uses->len ||
        (group->object->resource && group->object->storage != SpvStorageClassStorageBuffer))
        return false;
    LLVMTypeRef widest = NULL;
    for (unsigned i = 0; i < group->uses->len; i++) {
        LLVMTypeRef type = shape_of(
            program, access_type(g_array_index(group->uses, Access, i).instruction), false);
        while (type && ir_is_aggregate(type))
            type = ir_member_type(type, 0);
        if (type && (!widest || ir_size(program, type) > ir_size(program, widest)))
            widest = type;
    }
    return widest &&
           (try_type(program, group, array_of(program, group->object, widest)) ||
            try_type(program, group, array_of(program, group->object, ir_scalar(widest))));
}

static LLVMTypeRef word_type(VulkanProgram *program, const Variable *group)
{
    if (group->object->storage == SpvStorageClassUniform)
        return LLVMVectorType(ir_int_type(program, 32), 4);
    for (unsigned i = 0; i < group->uses->len; i++) {
        const Access *access = &g_array_index(group->uses, Access, i);
        if (LLVMIsAtomic(access->instruction) && access_is_shared(&access->place) &&
            ir_size(program, access_type(access->instruction)) == 8)
            return ir_int_type(program, 64);
    }
    return ir_int_type(program, 32);
}

static bool initialize(VulkanProgram *program, Variable *group)
{
    VulkanObject *object = group->object;
    g_autofree uint8_t *image = g_malloc0(MAX(ir_size(program, object->type), object->size));
    for (unsigned i = 0; i < group->members->len; i++) {
        const Variable *variable = group->members->pdata[i];
        if (!LLVMIsAGlobalVariable(variable->value))
            continue;
        program->diagnostics->current = variable->value;
        if (!vulkan_constant_bytes(program, LLVMGetInitializer(variable->value), image,
                                   variable->base.constant, NULL))
            return false;
    }
    object->initializer = vulkan_constant_from_bytes(program, object->type, image);
    return true;
}

bool objects_choose_type(Memory *memory, Variable *group)
{
    VulkanProgram *program = memory->program;
    VulkanObject *object = group->object;
    if (object->storage == SpvStorageClassUniformConstant) {
        object->type = group->type;
        return true;
    }
    if (!try_declared_type(program, group) && !try_accessed_type(program, group))
        object->type = array_of(program, object, word_type(program, group));
    if (object->storage == SpvStorageClassWorkgroup && group->uses->len)
        memory->kernel->workgroup_memory += MAX(object->size, ir_size(program, object->type));
    return object->storage != SpvStorageClassPrivate || initialize(program, group);
}
