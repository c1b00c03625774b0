/* The primitives: calls named vulkan.KIND.FIELDS, whose name says which instruction they are. A
 * library can so reach any instruction without a change here. */
#include "vulkan/stages.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

/* The fields after the kind. */
typedef void (*Emitter)(VulkanProgram *program, LLVMValueRef call, char **fields);

static uint32_t number(const char *field)
{
    return g_ascii_strtoull(field, NULL, 10);
}

static SpvId word_type(VulkanProgram *program, unsigned lanes)
{
    Module *module = program->lowering->module;
    return module_type_vector(module, module_type_int(module, 32), lanes);
}

SpvId vulkan_spec_constant(VulkanProgram *program, uint32_t id, const char *name, uint32_t value)
{
    Module *module = program->lowering->module;
    SpvId result =
        GPOINTER_TO_UINT(g_hash_table_lookup(program->internals->spec_ids, GUINT_TO_POINTER(id)));
    if (result)
        return result;
    SpvId type = word_type(program, 1);
    result = module_new_id(module);
    words_emit(module_section(module, SECTION_GLOBALS), SpvOpSpecConstant,
               OPERANDS(type, result, value));
    module_decorate(module, result, OPERANDS(SpvDecorationSpecId, id));
    g_hash_table_insert(program->internals->spec_ids, GUINT_TO_POINTER(id),
                        GUINT_TO_POINTER(result));
    if (*name)
        g_array_append_vals(program->spec_constants,
                            &(VulkanSpecConstant){g_strdup(name), id, value}, 1);
    return result;
}

const VulkanKernel *vulkan_current_kernel(const VulkanProgram *program)
{
    return program->kernels->pdata[program->internals->kernels_emitted];
}

SpvId vulkan_workgroup_size(VulkanProgram *program)
{
    static const char *const names[] = {"workgroup_size_x", "workgroup_size_y", "workgroup_size_z"};
    Module *module = program->lowering->module;
    const uint32_t *sizes = vulkan_current_kernel(program)->workgroup_size;
    SpvId result = program->internals->workgroup_size, parts[3];
    if (result)
        return result;
    for (unsigned i = 0; i < 3; i++)
        parts[i] = program->fixed_workgroup_size
                       ? module_constant_u32(module, MAX(sizes[i], 1))
                       : vulkan_spec_constant(program, i, names[i], MAX(sizes[i], 1));
    SpvId type = word_type(program, 3);
    if (program->fixed_workgroup_size)
        return module_constant(module, SpvOpConstantComposite, type, parts, 3);
    result = module_new_id(module);
    words_emit(module_section(module, SECTION_GLOBALS), SpvOpSpecConstantComposite,
               OPERANDS(type, result, parts[0], parts[1], parts[2]));
    module_decorate(module, result, OPERANDS(SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize));
    return program->internals->workgroup_size = result;
}

static SpvId load_input(VulkanProgram *program, SpvBuiltIn builtin, SpvId type)
{
    Module *module = program->lowering->module;
    GHashTable *inputs = program->internals->inputs;
    SpvId variable = GPOINTER_TO_UINT(g_hash_table_lookup(inputs, GUINT_TO_POINTER(builtin)));
    if (!variable) {
        variable =
            module_variable(module, module_type_pointer(module, SpvStorageClassInput, type), 0);
        module_decorate(module, variable, OPERANDS(SpvDecorationBuiltIn, builtin));
        g_hash_table_insert(inputs, GUINT_TO_POINTER(builtin), GUINT_TO_POINTER(variable));
    }
    if (builtin >= SpvBuiltInSubgroupSize)
        module_capability(module, SpvCapabilityGroupNonUniform);
    lower_note_variable(program->lowering, variable);
    return lower_emit(program->lowering, SpvOpLoad, type, &variable, 1);
}

static void emit_input(VulkanProgram *program, LLVMValueRef call, char **fields)
{
    Lowering *lowering = program->lowering;
    SpvBuiltIn builtin = number(fields[0]);
    bool is_vector = builtin >= SpvBuiltInNumWorkgroups && builtin <= SpvBuiltInGlobalInvocationId;
    SpvId type = word_type(program, is_vector ? 3 : 1);
    SpvId value = builtin == SpvBuiltInWorkgroupSize ? vulkan_workgroup_size(program)
                                                     : load_input(program, builtin, type);
    LLVMValueRef component = LLVMGetOperand(call, 0);
    if (!is_vector)
        lower_bind(lowering, call, (Value){value, type});
    else if (LLVMIsAConstantInt(component))
        lower_define(lowering, call, SpvOpCompositeExtract,
                     OPERANDS(value, MIN(LLVMConstIntGetZExtValue(component), 2)));
    else
        lower_define(lowering, call, SpvOpVectorExtractDynamic,
                     OPERANDS(value, lower_id(lowering, component)));
}

static void emit_glsl(VulkanProgram *program, LLVMValueRef call, char **fields)
{
    Lowering *lowering = program->lowering;
    g_auto(Words) operands = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        words_push(&operands, lower_operand(lowering, call, i));
    SpvId type = lower_type_of(lowering, call);
    SpvId id =
        lower_emit_extended(lowering, number(fields[0]), type, operands.data, operands.length);
    if (number(fields[0]) == GLSLstd450Fma)
        module_decorate(lowering->module, id, OPERANDS(SpvDecorationNoContraction));
    lower_bind(lowering, call, (Value){id, type});
}

static uint32_t literal(VulkanProgram *program, LLVMValueRef call, unsigned index)
{
    if (index >= LLVMGetNumArgOperands(call) || !LLVMIsAConstantInt(LLVMGetOperand(call, index)))
        return diagnose(program->diagnostics, call, "argument %u must be a constant", index + 1);
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, index));
}

static void emit_instruction(VulkanProgram *program, LLVMValueRef call, char **fields)
{
    Lowering *lowering = program->lowering;
    const char *kinds = fields[2];
    g_auto(Words) operands = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        words_push(&operands, i < strlen(kinds) && kinds[i] == 'l'
                                  ? literal(program, call, i)
                                  : lower_operand(lowering, call, i));
    module_capability(lowering->module, number(fields[1]));
    if (ir_is_void(call))
        lower_emit_void(lowering, number(fields[0]), operands.data, operands.length);
    else
        lower_define(lowering, call, number(fields[0]), operands.data, operands.length);
}

static void emit_spec(VulkanProgram *program, LLVMValueRef call, char **fields)
{
    SpvId id =
        vulkan_spec_constant(program, number(fields[0]), fields[1], literal(program, call, 0));
    lower_bind(program->lowering, call, (Value){id, word_type(program, 1)});
}

static void emit_barrier(VulkanProgram *program, LLVMValueRef call, G_GNUC_UNUSED char **fields)
{
    LLVMValueRef memory = LLVMGetOperand(call, 1);
    vulkan_emit_barrier(program, literal(program, call, 0),
                        LLVMIsAConstantInt(memory) ? LLVMConstIntGetZExtValue(memory) : 3);
}

static const struct {
    const char *kind;
    bool is_pure;
    unsigned fields, arguments; /* The least that it needs. */
    Emitter emit;               /* NULL if a stage replaces it. */
} primitives[] = {
    {"input", true, 1, 1, emit_input},      {"glsl", true, 1, 1, emit_glsl},
    {"pure", true, 3, 0, emit_instruction}, {"op", false, 3, 0, emit_instruction},
    {"barrier", false, 0, 2, emit_barrier}, {"spec", true, 2, 1, emit_spec},
    {"hidden", true, 1, 0, NULL},           {"memory_kind", true, 0, 1, NULL},
    {"length", true, 0, 1, NULL},
};

static int find_primitive(char **parts)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (strcmp(parts[1], primitives[i].kind) == 0 &&
            g_strv_length(parts) >= 2 + primitives[i].fields)
            return i;
    return -1;
}

void vulkan_describe_primitives(VulkanProgram *program)
{
    FOR_EACH_FUNCTION (function, program->module) {
        if (!g_str_has_prefix(ir_name(function), "vulkan."))
            continue;
        g_auto(GStrv) parts = g_strsplit(ir_name(function), ".", -1);
        int index = find_primitive(parts);
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "convergent");
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "memory");
        ir_add_attribute(program, function, "nounwind");
        ir_add_attribute(program, function, "willreturn");
        if (index >= 0 && primitives[index].is_pure) {
            ir_add_attribute(program, function, "memory"); /* With no effects listed. */
            ir_add_attribute(program, function, "speculatable");
        } else {
            ir_add_attribute(program, function, "convergent");
        }
    }
}

void vulkan_emit_primitive(VulkanProgram *program, LLVMValueRef call)
{
    g_auto(GStrv) parts = g_strsplit(ir_callee_name(call), ".", -1);
    int index = find_primitive(parts);
    if (index < 0 || !primitives[index].emit ||
        LLVMGetNumArgOperands(call) < primitives[index].arguments)
        diagnose(program->diagnostics, call, "'%s' is not a Vulkan primitive, or lacks arguments",
                 ir_callee_name(call));
    else
        primitives[index].emit(program, call, parts + 2);
}
