/* The Vulkan flavour's hooks into the shared lowering. The stages have left them little to do:
 * primitives, merges, entry points and their modes. */
#include "vulkan/stages.h"

/* The validator's memory grows with the square of the number of kernels that share a built-in
 * variable, so the variables are declared anew after this many kernels. */
enum { KERNELS_PER_INPUT = 32 };

static void begin(Lowering *lowering)
{
    Module *module = lowering->module;
    module_require_version(module, SPIRV_VERSION(1, 5));
    module_capability(module, SpvCapabilityShader);
    module_capability(module, SpvCapabilityVulkanMemoryModel);
}

static SpvId lower_type(Lowering *lowering, LLVMTypeRef type, G_GNUC_UNUSED Layout layout)
{
    return ir_is_pointer(type) ? module_type_int(lowering->module, 64) : 0;
}

/* A driver may take an OpUndef for another value at each use, which would undo a `freeze`. */
static Value constant(Lowering *lowering, LLVMValueRef value)
{
    return LLVMIsUndef(value) ? lower_value(lowering, LLVMConstNull(LLVMTypeOf(value)))
                              : (Value){0};
}

static SpvId signature(Lowering *lowering, G_GNUC_UNUSED LLVMValueRef function)
{
    return module_type(lowering->module, SpvOpTypeFunction,
                       OPERANDS(module_type_void(lowering->module)));
}

static void order_blocks(G_GNUC_UNUSED Lowering *lowering, LLVMValueRef function, GPtrArray *blocks)
{
    g_ptr_array_set_size(blocks, 0);
    FOR_EACH_BLOCK (block, function)
        g_ptr_array_add(blocks, block);
}

static void merge(Lowering *lowering, LLVMBasicBlockRef block)
{
    const VulkanMerge *construct =
        g_hash_table_lookup(vulkan_program(lowering)->internals->merges, block);
    if (construct && construct->next_iteration)
        lower_emit_void(lowering, SpvOpLoopMerge,
                        OPERANDS(lower_label(lowering, construct->merge),
                                 lower_label(lowering, construct->next_iteration),
                                 SpvLoopControlMaskNone));
    else if (construct)
        lower_emit_void(
            lowering, SpvOpSelectionMerge,
            OPERANDS(lower_label(lowering, construct->merge), SpvSelectionControlMaskNone));
}

static bool instruction(Lowering *lowering, LLVMValueRef value)
{
    VulkanProgram *program = vulkan_program(lowering);
    LLVMOpcode opcode = ir_opcode(value);
    bool is_access = vulkan_access_of(program, value) != NULL;
    if (opcode != LLVMBitCast && !is_access && LLVMGetNumOperands(value))
        program->internals->float_widths |=
            ir_float_width(LLVMTypeOf(value)) | ir_float_width(ir_operand_type(value, 0));
    if (vulkan_emit_exactly(lowering, value))
        return true;
    if (g_pattern_match_simple("llvm.*trap", ir_callee_name(value)))
        return true; /* The `unreachable` after it has become a return. */
    if (opcode == LLVMFRem)
        diagnose(&lowering->diagnostics, value, "Vulkan has no exact remainder; call fmod");
    else if (opcode == LLVMFence)
        vulkan_emit_fence(program, value);
    else if (is_access)
        vulkan_emit_access(program, value);
    else if (ir_calls_prefixed(value, "vulkan."))
        vulkan_emit_primitive(program, value);
    else
        return false;
    return true;
}

static void end_function(Lowering *lowering, LLVMValueRef function)
{
    VulkanProgram *program = vulkan_program(lowering);
    VulkanInternals *internals = program->internals;
    const VulkanKernel *kernel = vulkan_current_kernel(program);
    const uint32_t *size = kernel->workgroup_size;
    SpvId id = lower_function_id(lowering, function);
    vulkan_workgroup_size(program);
    module_execution_mode(
        lowering->module, id,
        OPERANDS(SpvExecutionModeLocalSize, MAX(size[0], 1), MAX(size[1], 1), MAX(size[2], 1)));
    vulkan_emit_float_modes(program, id);
    if (++internals->kernels_emitted % KERNELS_PER_INPUT == 0)
        g_hash_table_remove_all(internals->inputs);
}

static bool uses_device_addresses(const VulkanProgram *program)
{
    for (unsigned i = 0; i < program->internals->accesses->len; i++)
        if (!g_array_index(program->internals->accesses, VulkanAccess, i).object)
            return true;
    return false;
}

static void finish(Lowering *lowering)
{
    VulkanProgram *program = vulkan_program(lowering);
    Module *module = lowering->module;
    if (!program->kernels->len)
        diagnose(&lowering->diagnostics, NULL,
                 "the module has no kernel, and a Vulkan module needs one");
    for (unsigned i = 0; i < program->kernels->len; i++) {
        const VulkanKernel *kernel = program->kernels->pdata[i];
        SpvId id = lower_function_id(lowering, kernel->function);
        g_auto(Words) interface = {0};
        lower_interface(lowering, id, &interface);
        module_entry_point(module, SpvExecutionModelGLCompute, id, kernel->name, interface.data,
                           interface.length);
    }
    bool is_physical = uses_device_addresses(program);
    if (is_physical)
        module_capability(module, SpvCapabilityPhysicalStorageBufferAddresses);
    words_emit(module_section(module, SECTION_MEMORY_MODEL), SpvOpMemoryModel,
               OPERANDS(is_physical ? SpvAddressingModelPhysicalStorageBuffer64
                                    : SpvAddressingModelLogical,
                        SpvMemoryModelVulkan));
    Words *sources = module_section(module, SECTION_SOURCES);
    for (unsigned i = 0; i < program->strings->len; i++) {
        size_t start = words_begin(sources, SpvOpString);
        words_push(sources, module_new_id(module));
        words_push_string(sources, program->strings->pdata[i]);
        words_end(sources, start);
    }
    if (module_has_capability(module, SpvCapabilityShaderClockKHR))
        module_extension(module, "SPV_KHR_shader_clock");
    if (lowering->options->reflect)
        lowering->reflection = vulkan_reflect(program);
}

static spv_target_env validation(Lowering *lowering, G_GNUC_UNUSED spv_validator_options options)
{
    return vulkan_minor_version(vulkan_program(lowering)) == 2 ? SPV_ENV_VULKAN_1_2
                                                               : SPV_ENV_VULKAN_1_3;
}

const Flavour vulkan_flavour = {
    .name = "Vulkan",
    .triples = (const char *const[]){"spirv*-vulkan*", NULL},
    .default_version = SPIRV_VERSION(1, 5),
    .extended_set = EXTENDED_SET_GLSL,
    .max_vector_length = 4,
    .prepare = vulkan_prepare,
    .begin = begin,
    .finish = finish,
    .free_state = vulkan_program_free,
    .validation = validation,
    .type = lower_type,
    .constant = constant,
    .signature = signature,
    .order_blocks = order_blocks,
    .instruction = instruction,
    .merge = merge,
    .end_function = end_function,
};
