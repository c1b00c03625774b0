/* Descriptor bindings, read from the calls by which clang makes each resource's handle. A
 * register's number is the binding and its space the set. What has no number gets the lowest free
 * one of its set, in the order of the source; a counter gets one only if it is used. */
#include "hlsl_private.h"

#include <string.h>

enum { MAX_ARRAY_RESOURCES = 1024 };

/* The operands of a binding call, and the integer parameters of the two kinds of handle type. */
enum { OPERAND_SET, OPERAND_BINDING, OPERAND_COUNT, OPERAND_INDEX, OPERAND_NAME };
enum { BUFFER_STORAGE_CLASS, BUFFER_WRITABLE };
enum { IMAGE_DIMENSION = 0, IMAGE_SAMPLED = 4, IMAGE_FORMAT = 5 };

#define BINDING_CALL "llvm.spv.resource.handlefrom"
#define IMPLICIT_BINDING_CALL BINDING_CALL "implicit"
#define COUNTER_CALL "llvm.spv.resource.counterhandlefromimplicitbinding"
#define LANES_ATTRIBUTE "texel-lanes"

void binding_free(void *binding)
{
    g_free((char *)((Binding *)binding)->resource.name);
    g_free(binding);
}

/* A typed buffer's handle has the lane's type alone, but the class's mangled name has "IDv4_f". */
void bindings_note_lanes(VulkanProgram *program, LLVMValueRef function)
{
    const char *vector = strstr(ir_name(function), "BufferIDv");
    if (!vector)
        return;
    LLVMAttributeRef lanes =
        LLVMCreateStringAttribute(program->context, LANES_ATTRIBUTE, strlen(LANES_ATTRIBUTE),
                                  vector + strlen("BufferIDv"), 1);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (hlsl_calls(instruction, BINDING_CALL))
                LLVMAddCallSiteAttribute(instruction, LLVMAttributeFunctionIndex, lanes);
}

static LLVMTypeRef texel_type(LLVMValueRef call)
{
    LLVMTypeRef lane = LLVMGetTargetExtTypeTypeParam(LLVMTypeOf(call), 0);
    LLVMAttributeRef attribute = LLVMGetCallSiteStringAttribute(
        call, LLVMAttributeFunctionIndex, LANES_ATTRIBUTE, strlen(LANES_ATTRIBUTE));
    unsigned length;
    int lanes =
        attribute ? g_ascii_digit_value(*LLVMGetStringAttributeValue(attribute, &length)) : 1;
    /* Devices rarely store to a format of three lanes. */
    return lanes > 1 ? LLVMVectorType(lane, lanes == 3 ? 4 : lanes) : lane;
}

LLVMTypeRef binding_content_type(LLVMTypeRef handle_type)
{
    LLVMTypeRef type = LLVMGetTargetExtTypeTypeParam(handle_type, 0);
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetElementType(type) : type;
}

/* Sets the kind, and for now the type of a texel. */
static bool describe(VulkanResource *resource, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    if (LLVMGetTypeKind(type) != LLVMTargetExtTypeKind || !LLVMGetTargetExtTypeNumTypeParams(type))
        return false;
    const char *name = LLVMGetTargetExtTypeName(type);
    if (g_str_equal(name, "spirv.VulkanBuffer")) {
        bool is_uniform =
            LLVMGetTargetExtTypeIntParam(type, BUFFER_STORAGE_CLASS) == SpvStorageClassUniform;
        resource->kind = is_uniform ? VULKAN_UNIFORM_BUFFER : VULKAN_STORAGE_BUFFER;
        resource->read_only = !LLVMGetTargetExtTypeIntParam(type, BUFFER_WRITABLE);
        return true;
    }
    if (!g_str_has_suffix(name, "Image") ||
        LLVMGetTargetExtTypeIntParam(type, IMAGE_DIMENSION) != SpvDimBuffer)
        return false;
    resource->kind = LLVMGetTargetExtTypeIntParam(type, IMAGE_SAMPLED) == 2
                         ? VULKAN_STORAGE_TEXEL_BUFFER
                         : VULKAN_UNIFORM_TEXEL_BUFFER;
    resource->is_signed = g_str_equal(name, "spirv.SignedImage");
    resource->format = LLVMGetTargetExtTypeIntParam(type, IMAGE_FORMAT);
    resource->type = texel_type(call);
    if (resource->format == SpvImageFormatUnknown && ir_lanes(resource->type) == 4)
        resource->format = ir_float_width(resource->type) ? SpvImageFormatRgba32f
                           : resource->is_signed          ? SpvImageFormatRgba32i
                                                          : SpvImageFormatRgba32ui;
    return true;
}

static Binding *add_binding(Shader *shader, Binding binding)
{
    binding.first_number = shader->globals->len;
    g_ptr_array_set_size(shader->globals, binding.first_number + binding_resources(&binding));
    Binding *added = g_memdup2(&binding, sizeof binding);
    g_ptr_array_add(shader->bindings, added);
    return added;
}

static bool read_constant(LLVMValueRef call, unsigned operand, uint32_t *value)
{
    LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(call, operand));
    *value = constant ? LLVMConstIntGetZExtValue(constant) : 0;
    return constant;
}

static char *read_name(LLVMValueRef call)
{
    LLVMValueRef global = LLVMIsAGlobalVariable(LLVMGetOperand(call, OPERAND_NAME));
    LLVMValueRef text = global ? LLVMGetInitializer(global) : NULL;
    if (!text || !LLVMIsAConstantDataSequential(text))
        return g_strdup("resource");
    size_t length;
    const char *characters = LLVMGetAsString(text, &length);
    return g_strndup(characters, length);
}

static Binding *resource_binding(Shader *shader, LLVMValueRef call)
{
    Binding binding = {.handle_type = LLVMTypeOf(call),
                       .is_implicit = hlsl_calls(call, IMPLICIT_BINDING_CALL)};
    VulkanResource *resource = &binding.resource;
    g_autofree char *name = read_name(call);
    /* An implicit binding has its order first, and then the set. */
    if (!read_constant(call, binding.is_implicit ? OPERAND_BINDING : OPERAND_SET, &resource->set) ||
        !(binding.is_implicit ? read_constant(call, OPERAND_SET, &binding.order)
                              : read_constant(call, OPERAND_BINDING, &resource->binding)) ||
        !read_constant(call, OPERAND_COUNT, &resource->count) || !describe(resource, call)) {
        diagnose(shader->program->diagnostics, call,
                 "'%s' is not a buffer with a fixed binding; no other resource is supported", name);
        return NULL;
    }
    if (resource->count - 1 >= MAX_ARRAY_RESOURCES) {
        diagnose(shader->program->diagnostics, call,
                 "give the resource array '%s' a length of 1 to %d", name, MAX_ARRAY_RESOURCES);
        return NULL;
    }
    resource->count = resource->count == 1 ? 0 : resource->count;
    g_autofree char *id = g_strdup_printf("%s %d %u %u %u", name, binding.is_implicit,
                                          resource->set, resource->binding, binding.order);
    Binding *known = g_hash_table_lookup(shader->binding_ids, id);
    if (!known) {
        resource->name = g_steal_pointer(&name);
        known = add_binding(shader, binding);
        g_hash_table_insert(shader->binding_ids, g_steal_pointer(&id), known);
    }
    return known;
}

static Binding *counter_binding(Shader *shader, LLVMValueRef call)
{
    Binding *buffer = binding_of(shader, LLVMGetOperand(call, 0));
    if (!buffer || buffer->counter)
        return buffer ? buffer->counter : NULL;
    Binding counter = {.resource = {.name = g_strconcat(buffer->resource.name, ".counter", NULL),
                                    .kind = VULKAN_STORAGE_BUFFER,
                                    .set = buffer->resource.set,
                                    .count = buffer->resource.count},
                       .handle_type = LLVMTypeOf(call),
                       .is_implicit = true,
                       .is_counter = true};
    read_constant(call, 1, &counter.order);
    return buffer->counter = add_binding(shader, counter);
}

Binding *binding_of(Shader *shader, LLVMValueRef value)
{
    if (hlsl_calls(value, COUNTER_CALL))
        return counter_binding(shader, value);
    return hlsl_calls(value, BINDING_CALL) ? resource_binding(shader, value) : NULL;
}

static int compare_numbers(uint32_t left, uint32_t right)
{
    return (left > right) - (left < right);
}

/* Within a set, the explicit ones by number and then the rest in order. */
static int compare_bindings(const void *left_item, const void *right_item)
{
    const Binding *left = *(Binding *const *)left_item, *right = *(Binding *const *)right_item;
    return compare_numbers(left->resource.set, right->resource.set)
               ?: compare_numbers(left->is_implicit, right->is_implicit)
               ?: compare_numbers(left->resource.binding, right->resource.binding)
               ?: compare_numbers(left->order, right->order);
}

static void number_implicit_bindings(GPtrArray *bindings)
{
    g_ptr_array_sort(bindings, compare_bindings);
    Binding **items = (Binding **)bindings->pdata;
    for (unsigned i = 0, explicit = 0, next = 0; i < bindings->len; i++) {
        if (i && items[i]->resource.set != items[i - 1]->resource.set) {
            explicit = i;
            next = 0;
        }
        if (!items[i]->is_implicit || (items[i]->is_counter && !items[i]->is_used))
            continue;
        for (; !items[explicit]->is_implicit && items[explicit]->resource.binding <= next;
             explicit++)
            next = MAX(next, items[explicit]->resource.binding + 1);
        items[i]->resource.binding = next++;
    }
    for (unsigned i = 0; i < bindings->len; i++)
        items[i]->is_implicit = false;
    g_ptr_array_sort(bindings, compare_bindings);
}

/* Also sets the layout. NULL after an error. */
static LLVMTypeRef host_type(Shader *shader, Binding *binding)
{
    VulkanProgram *program = shader->program;
    LLVMTypeRef content = binding_content_type(binding->handle_type);
    if (binding->resource.kind == VULKAN_UNIFORM_BUFFER) {
        binding->layout = g_hash_table_lookup(shader->cbuffers, content);
        return layout_host_type(program, binding->layout, 16);
    }
    LLVMTypeRef texel = binding->resource.type;
    /* Clang's own byte-address buffers hold bytes. */
    if (ir_int_width(content) == 8)
        content = ir_int_type(program, 32);
    if (!(binding->layout = layout_structured(shader, texel ? texel : content)))
        return NULL;
    LLVMTypeRef item = texel ? texel : layout_host_type(program, binding->layout, 1);
    return binding->is_counter ? item : LLVMArrayType2(item, 0);
}

static bool declare(Shader *shader, Binding *binding)
{
    VulkanResource resource = binding->resource;
    if (!(resource.type = host_type(shader, binding)))
        return false;
    for (; resource.element < binding_resources(binding); resource.element++) {
        g_autofree char *name = g_strdup_printf("%s[%u]", binding->resource.name, resource.element);
        resource.name = resource.count ? name : binding->resource.name;
        shader->globals->pdata[binding->first_number + resource.element] =
            vulkan_declare_resource(shader->program, &resource);
    }
    return true;
}

bool bindings_declare(Shader *shader)
{
    number_implicit_bindings(shader->bindings);
    const VulkanResource *last = NULL;
    for (unsigned i = 0; i < shader->bindings->len; i++) {
        Binding *binding = shader->bindings->pdata[i];
        const VulkanResource *resource = &binding->resource;
        if (!binding->is_used)
            continue;
        /* Clang says nothing of where a cbuffer is. */
        shader->program->diagnostics->current =
            declaration_place(shader, resource->name) ?: shader->kernels[0];
        if (last && last->set == resource->set && last->binding == resource->binding)
            return diagnose(
                shader->program->diagnostics, NULL,
                "'%s' and '%s' are both binding %u of set %u, since Vulkan numbers b, t "
                "and u registers together; renumber one, or give it [[vk::binding(N)]]",
                last->name, resource->name, resource->binding, resource->set);
        if (!declare(shader, binding))
            return false;
        last = resource;
    }
    return true;
}
