/* Makes an ordinary Vulkan program of an HLSL module. Once clang's IR has been corrected,
 * everything is inlined and the resource objects are taken apart, so that each access can be traced
 * to its binding and moved to the host's offsets, before any optimisation reshapes it. */
#include "hlsl_private.h"

#include <string.h>

static char *string_attribute(LLVMValueRef function, const char *name)
{
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
    unsigned length = 0;
    const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return g_strndup(text, length);
}

static bool make_kernel(VulkanProgram *program, LLVMValueRef function, const char *stage)
{
    g_autofree char *threads = string_attribute(function, "hlsl.numthreads");
    if (!g_str_equal(stage, "compute") || !threads)
        return diagnose(program->diagnostics, function,
                        "this is a %s shader, and only compute shaders are supported; use "
                        "[numthreads] and --target=spirv-unknown-vulkan1.3-compute",
                        stage);
    LLVMMetadataRef sizes[3];
    char *rest = threads;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++, rest += *rest == ',')
        sizes[i] = LLVMValueAsMetadata(ir_i32(program, g_ascii_strtoull(rest, &rest, 10)));
    LLVMGlobalSetMetadata(function, hlsl_metadata_kind(program, "reqd_work_group_size"),
                          LLVMMDNodeInContext2(program->context, sizes, G_N_ELEMENTS(sizes)));
    LLVMSetFunctionCallConv(function, LLVMSPIRKERNELCallConv);
    return true;
}

static GPtrArray *make_kernels(VulkanProgram *program)
{
    GPtrArray *kernels = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    FOR_EACH_FUNCTION (function, program->module) {
        g_autofree char *stage = string_attribute(function, "hlsl.shader");
        if (stage && make_kernel(program, function, stage))
            g_ptr_array_add(kernels, function);
    }
    if (!kernels->len)
        diagnose(program->diagnostics, NULL,
                 "the shader has no entry point; call it 'main', or name it with -hlsl-entry");
    return kernels;
}

/* Replaces the kernel's uses of a global by `replacement`, an instruction in its entry block.
 * Leaves the builder after that instruction. */
static LLVMValueRef redirect(VulkanProgram *program, LLVMValueRef kernel, LLVMValueRef global,
                             LLVMValueRef replacement)
{
    ir_build_before(program, LLVMGetNextInstruction(replacement));
    LLVMValueRef pointer =
        LLVMBuildPointerCast(program->builder, replacement, LLVMTypeOf(global), "");
    for (LLVMUseRef use = LLVMGetFirstUse(global), next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef user = LLVMIsAInstruction(LLVMGetUser(use));
        if (!user || LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) != kernel)
            continue;
        for (int i = 0; i < LLVMGetNumOperands(user); i++)
            if (LLVMGetOperandUse(user, i) == use)
                LLVMSetOperand(user, i, pointer);
    }
    return pointer;
}

/* The built-in that [[vk::ext_builtin_input]] names, if a compute shader has it; else 0. */
static SpvBuiltIn input_of(LLVMValueRef global)
{
    LLVMValueRef list = ir_metadata(global, "spirv.Decorations");
    LLVMValueRef node = list ? LLVMGetOperand(list, 0) : NULL;
    unsigned input = node ? LLVMConstIntGetZExtValue(LLVMGetOperand(node, 1)) : 0;
    bool is_known =
        (input >= SpvBuiltInNumWorkgroups && input <= SpvBuiltInLocalInvocationIndex) ||
        (input >= SpvBuiltInSubgroupSize && input <= SpvBuiltInSubgroupLocalInvocationId);
    return is_known && ir_int_width(LLVMGlobalGetValueType(global)) ? input : 0;
}

/* Resource objects and input variables become locals, which SROA then turns into values. */
static void localize(VulkanProgram *program, LLVMValueRef kernel)
{
    ir_expand_constants(program, kernel);
    FOR_EACH_GLOBAL (global, program->module) {
        LLVMTypeRef type = LLVMGlobalGetValueType(global);
        bool is_input = ir_address_space(global) == HLSL_SPACE_INPUT;
        if (!is_input && !handle_type_is_within(type))
            continue;
        LLVMValueRef local = ir_add_variable(program, kernel, type);
        redirect(program, kernel, global, local);
        if (is_input && input_of(global))
            LLVMBuildStore(program->builder, intrinsics_read_input(program, input_of(global), type),
                           local);
        else if (is_input)
            diagnose(program->diagnostics, global, "a compute shader has no such input");
    }
}

static bool trace_resources(Shader *shader)
{
    VulkanProgram *program = shader->program;
    bool optimize = program->optimize;
    program->optimize = false;
    bool is_inlined = vulkan_inline(program);
    program->optimize = optimize;
    if (!is_inlined || !vulkan_run_passes(program, "function(sroa)"))
        return false;
    /* The bindings are collected now, since unused ones take implicit numbers too and are about to
     * be removed. */
    for (LLVMValueRef *kernel = shader->kernels; *kernel; kernel++) {
        FOR_EACH_BLOCK (block, *kernel)
            FOR_EACH_INSTRUCTION (instruction, block)
                binding_of(shader, instruction);
        localize(program, *kernel);
    }
    return vulkan_run_passes(program, "function(sroa,instsimplify,adce),globaldce");
}

static Binding *cbuffer_binding(Shader *shader, LLVMValueRef global)
{
    if (ir_address_space(global) != HLSL_SPACE_CBUFFER)
        return NULL;
    for (unsigned i = 0; i < shader->bindings->len; i++) {
        Binding *binding = shader->bindings->pdata[i];
        if (binding_content_type(binding->handle_type) == LLVMGlobalGetValueType(global))
            return binding;
    }
    return NULL;
}

static void translate_global(Shader *shader, LLVMValueRef global, const Packing *layout,
                             LLVMValueRef host)
{
    VulkanProgram *program = shader->program;
    for (LLVMValueRef *kernel = shader->kernels; *kernel; kernel++) {
        ir_build_at_entry(program, *kernel);
        LLVMValueRef root =
            LLVMBuildFreeze(program->builder, LLVMGetPoison(LLVMTypeOf(global)), "");
        access_translate(shader, redirect(program, *kernel, global, root), layout, host);
    }
}

static void lower_push_constants(Shader *shader, LLVMValueRef global)
{
    const Packing *layout = layout_structured(shader, LLVMGlobalGetValueType(global));
    if (!layout)
        return;
    VulkanResource resource = {.name = ir_name(global),
                               .kind = VULKAN_PUSH_CONSTANT,
                               .type = layout_host_type(shader->program, layout, 4)};
    translate_global(shader, global, layout, vulkan_declare_resource(shader->program, &resource));
}

static bool lower_resources(Shader *shader)
{
    VulkanProgram *program = shader->program;
    Binding *binding;
    for (LLVMValueRef *kernel = shader->kernels; *kernel; kernel++) {
        ir_expand_constants(program, *kernel);
        handles_mark_used(shader, *kernel);
    }
    FOR_EACH_GLOBAL (global, program->module)
        if ((binding = cbuffer_binding(shader, global)))
            binding->is_used = true;
    if (diagnostics_failed(program->diagnostics) || !bindings_declare(shader))
        return false;
    FOR_EACH_GLOBAL (global, program->module) {
        if ((binding = cbuffer_binding(shader, global)))
            translate_global(shader, global, binding->layout,
                             shader->globals->pdata[binding->first_number]);
        else if (ir_address_space(global) == HLSL_SPACE_PUSH_CONSTANT)
            lower_push_constants(shader, global);
    }
    for (LLVMValueRef *kernel = shader->kernels; *kernel; kernel++)
        handles_lower(shader, *kernel);
    return vulkan_run_passes(program, "function(sroa,adce)");
}

/* LLVM would make one load of `condition ? A[0] : B[0]`, through a choice of addresses, which
 * Vulkan does not have. It leaves loads in different address spaces alone. */
static void keep_loads_apart(VulkanProgram *program, LLVMValueRef kernel)
{
    FOR_EACH_BLOCK (block, kernel) {
        FOR_EACH_INSTRUCTION (load, block) {
            LLVMValueRef address = LLVMIsALoadInst(load) ? LLVMGetOperand(load, 0) : NULL;
            unsigned index;
            if (!address ||
                !g_ptr_array_find(program->resources,
                                  vulkan_resource_of(program, access_base(address)), &index))
                continue;
            LLVMTypeRef type =
                LLVMPointerTypeInContext(program->context, HLSL_SPACE_FIRST_FREE + index);
            ir_build_before(program, load);
            LLVMSetOperand(load, 0, LLVMBuildAddrSpaceCast(program->builder, address, type, ""));
        }
    }
}

static bool prepare(Shader *shader)
{
    if (!corrections_apply(shader) || !trace_resources(shader) || !lower_resources(shader))
        return false;
    for (LLVMValueRef *kernel = shader->kernels; *kernel; kernel++) {
        intrinsics_lower_hlsl(shader->program, *kernel);
        keep_loads_apart(shader->program, *kernel);
    }
    return true;
}

bool hlsl_prepare(VulkanProgram *program)
{
    g_autoptr(GPtrArray) kernels = make_kernels(program);
    if (diagnostics_failed(program->diagnostics))
        return false;
    program->fixed_workgroup_size = program->private_variables = true;
    program->approximate_division = true;
    g_autoptr(GPtrArray) declarations = g_ptr_array_new_with_free_func(declaration_free);
    g_autoptr(GPtrArray) layouts = g_ptr_array_new_with_free_func(layout_free);
    g_autoptr(GHashTable) cbuffers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) bindings = g_ptr_array_new_with_free_func(binding_free);
    g_autoptr(GHashTable) binding_ids =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) globals = g_ptr_array_new();
    return prepare(&(Shader){program, (LLVMValueRef *)kernels->pdata, declarations, layouts,
                             cbuffers, bindings, binding_ids, globals});
}
