/* The module's header, and the dispatch of instructions, for both Kernel flavours. */
#include "kernel.h"

#include <string.h>

static const SpvStorageClass address_spaces[] = {
    SpvStorageClassFunction,  SpvStorageClassCrossWorkgroup, SpvStorageClassUniformConstant,
    SpvStorageClassWorkgroup, SpvStorageClassGeneric,
};

static const struct {
    uint32_t capability;
    const char *name;
} extensions[] = {
    {SpvCapabilityAsmINTEL, "SPV_INTEL_inline_assembly"},
    {SpvCapabilityAtomicFloat16AddEXT, "SPV_EXT_shader_atomic_float16_add"},
    {SpvCapabilityAtomicFloat16AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {SpvCapabilityAtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {SpvCapabilityAtomicFloat64AddEXT, "SPV_EXT_shader_atomic_float_add"},
    {SpvCapabilityAtomicFloat16MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {SpvCapabilityAtomicFloat32MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {SpvCapabilityAtomicFloat64MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max"},
    {SpvCapabilityBitInstructions, "SPV_KHR_bit_instructions"},
    {SpvCapabilityDotProduct, "SPV_KHR_integer_dot_product"},
    {SpvCapabilityGroupNonUniformRotateKHR, "SPV_KHR_subgroup_rotate"},
    {SpvCapabilityFPFastMathModeINTEL, "SPV_INTEL_fp_fast_math_mode"},
    {SpvCapabilityFunctionPointersINTEL, "SPV_INTEL_function_pointers"},
    {CAPABILITY_HOST_ACCESS, "SPV_INTEL_global_variable_host_access"},
    {SpvCapabilityKernelAttributesINTEL, "SPV_INTEL_kernel_attributes"},
    {SpvCapabilityUnstructuredLoopControlsINTEL, "SPV_INTEL_unstructured_loop_controls"},
    {SpvCapabilityVariableLengthArrayINTEL, "SPV_INTEL_variable_length_array"},
};

/* How a reader of Kernel SPIR-V lays out types; it serves IR that names no layout. */
static const char default_data_layout[] =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

SpvStorageClass kernel_storage_class(Lowering *lowering G_GNUC_UNUSED, unsigned address_space)
{
    return address_space < G_N_ELEMENTS(address_spaces) ? address_spaces[address_space]
                                                        : SpvStorageClassMax;
}

void kernel_extension(Lowering *lowering, SpvCapability capability)
{
    if (module_has_capability(lowering->module, capability))
        return;
    module_capability(lowering->module, capability);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        if (extensions[i].capability == capability)
            module_extension(lowering->module, extensions[i].name);
    }
}

uint32_t kernel_metadata_int(LLVMValueRef node, unsigned index)
{
    LLVMValueRef operand = ir_node_operand(node, index);
    return operand && LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : 0;
}

static void emit_source_language(Lowering *lowering)
{
    g_autoptr(GPtrArray) versions = ir_named_metadata(lowering->ir, "opencl.ocl.version");
    LLVMValueRef node = versions->len ? versions->pdata[0] : NULL;
    uint32_t version = 100000 * kernel_metadata_int(node, 0) + 1000 * kernel_metadata_int(node, 1);
    if (version)
        words_emit(module_section(lowering->module, SECTION_SOURCES), SpvOpSource,
                   OPERANDS(SpvSourceLanguageOpenCL_C, version));
}

static void clear_entry_point(void *entry_point)
{
    words_clear(&((EntryPoint *)entry_point)->modes);
}

void kernel_begin(Lowering *lowering, bool is_amd)
{
    Kernel *kernel = lowering->state = g_new0(Kernel, 1);
    kernel->is_amd = is_amd;
    kernel->nontemporal =
        LLVMGetMDKindIDInContext(lowering->context, "nontemporal", strlen("nontemporal"));
    kernel->entry_points = g_array_new(false, false, sizeof(EntryPoint));
    g_array_set_clear_func(kernel->entry_points, clear_entry_point);
    kernel->inputs = g_hash_table_new(NULL, NULL);
    kernel->owned = g_ptr_array_new_with_free_func(g_free);

    /* Address spaces and calling conventions differ from one target's IR to another's. */
    const char *own_triple = LLVMGetTarget(lowering->ir);
    if (*own_triple && !g_str_has_prefix(own_triple, "spir64") &&
        !g_str_has_prefix(own_triple, "spirv64"))
        diagnose(&lowering->diagnostics, NULL, "the IR was made for '%s'; compile it for '%s'",
                 own_triple, lowering->triple);
    size_t length = 0;
    LLVMGetModuleInlineAsm(lowering->ir, &length);
    if (length > 0)
        diagnose(&lowering->diagnostics, NULL, "SPIR-V cannot express assembly outside a function");
    if (!*LLVMGetDataLayoutStr(lowering->ir))
        LLVMSetDataLayout(lowering->ir, default_data_layout);

    Module *module = lowering->module;
    module_capability(module, SpvCapabilityAddresses);
    module_capability(module, SpvCapabilityKernel);
    words_emit(module_section(module, SECTION_MEMORY_MODEL), SpvOpMemoryModel,
               OPERANDS(SpvAddressingModelPhysical64, SpvMemoryModelOpenCL));
    emit_source_language(lowering);
}

void kernel_finish(Lowering *lowering)
{
    kernel_add_unused_variables(lowering);
    kernel_add_entry_points(lowering);
    if (kernel_of(lowering)->entry_points->len == 0)
        module_capability(lowering->module, SpvCapabilityLinkage);
}

void kernel_free(void *state)
{
    Kernel *kernel = state;
    Map *maps[] = {&kernel->callees, &kernel->initializing, &kernel->builtins,
                   &kernel->loop_controls, &kernel->assembly};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        map_clear(maps[i]);
    g_array_unref(kernel->entry_points);
    g_ptr_array_unref(kernel->owned);
    g_hash_table_unref(kernel->inputs);
    g_free(kernel);
}

void kernel_linkage(Lowering *lowering, LLVMValueRef global, SpvId id, const char *name)
{
    SpvLinkageType type = SpvLinkageTypeExport;
    switch (LLVMGetLinkage(global)) {
    case LLVMInternalLinkage:
    case LLVMPrivateLinkage:
    case LLVMAvailableExternallyLinkage:
        return;
    case LLVMLinkOnceAnyLinkage:
    case LLVMLinkOnceODRLinkage:
        if (kernel_of(lowering)->is_amd) {
            module_extension(lowering->module, "SPV_KHR_linkonce_odr");
            type = SpvLinkageTypeLinkOnceODR;
        }
        break;
    default:
        if (LLVMIsDeclaration(global))
            type = SpvLinkageTypeImport;
    }
    g_auto(Words) operands = {0};
    words_push(&operands, SpvDecorationLinkageAttributes);
    words_push_string(&operands, name);
    words_push(&operands, type);
    module_capability(lowering->module, SpvCapabilityLinkage);
    module_decorate(lowering->module, id, operands.data, operands.length);
}

static void decorate_wrapping(Lowering *lowering, LLVMValueRef instruction)
{
    SpvId id = lower_value(lowering, instruction).id;
    if (LLVMGetNSW(instruction))
        module_decorate(lowering->module, id, OPERANDS(SpvDecorationNoSignedWrap));
    if (LLVMGetNUW(instruction))
        module_decorate(lowering->module, id, OPERANDS(SpvDecorationNoUnsignedWrap));
}

static void decorate_fast_math(Lowering *lowering, LLVMValueRef instruction)
{
    static const struct {
        LLVMFastMathFlags flags;
        uint32_t mode;
    } modes[] = {
        {LLVMFastMathNoNaNs, SpvFPFastMathModeNotNaNMask},
        {LLVMFastMathNoInfs, SpvFPFastMathModeNotInfMask},
        {LLVMFastMathNoSignedZeros, SpvFPFastMathModeNSZMask},
        {LLVMFastMathAllowReciprocal, SpvFPFastMathModeAllowRecipMask},
        {LLVMFastMathAll, SpvFPFastMathModeFastMask},
        {LLVMFastMathAllowContract, SpvFPFastMathModeAllowContractFastINTELMask},
        {LLVMFastMathAllowReassoc, SpvFPFastMathModeAllowReassocINTELMask},
    };
    const uint32_t extended =
        SpvFPFastMathModeAllowContractFastINTELMask | SpvFPFastMathModeAllowReassocINTELMask;
    LLVMFastMathFlags flags = LLVMGetFastMathFlags(instruction);
    uint32_t mode = 0;
    for (size_t i = 0; flags && i < G_N_ELEMENTS(modes); i++)
        mode |= (flags & modes[i].flags) == modes[i].flags ? modes[i].mode : 0;
    if (!kernel_of(lowering)->is_amd || mode & SpvFPFastMathModeFastMask)
        mode &= ~extended;
    if (mode & extended)
        kernel_extension(lowering, SpvCapabilityFPFastMathModeINTEL);
    if (mode)
        module_decorate(lowering->module, lower_value(lowering, instruction).id,
                        OPERANDS(SpvDecorationFPFastMathMode, mode));
}

static void lower_storage_cast(Lowering *lowering, LLVMValueRef cast)
{
    SpvStorageClass storage =
        module_pointer_storage(lowering->module, lower_type_of(lowering, cast));
    Value pointer = lower_value(lowering, LLVMGetOperand(cast, 0));
    lower_bind(lowering, cast, kernel_change_storage(lowering, pointer, storage));
}

bool kernel_instruction(Lowering *lowering, LLVMValueRef instruction,
                        bool (*lower_call)(Lowering *, LLVMValueRef))
{
    switch (ir_opcode(instruction)) {
    case LLVMAlloca:
        kernel_lower_alloca(lowering, instruction);
        return true;
    case LLVMLoad:
    case LLVMStore:
        (LLVMIsAtomic(instruction) ? kernel_lower_atomic : kernel_lower_access)(lowering,
                                                                                instruction);
        return true;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
        kernel_lower_atomic(lowering, instruction);
        return true;
    case LLVMGetElementPtr:
        kernel_lower_address(lowering, instruction);
        return true;
    case LLVMAddrSpaceCast:
        lower_storage_cast(lowering, instruction);
        return true;
    case LLVMCall:
        return lower_call(lowering, instruction);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
        if (module_version(lowering->module) < SPIRV_VERSION(1, 4) || LLVMIsConstant(instruction) ||
            ir_int_width(LLVMTypeOf(instruction)) == 1)
            return false;
        lower_instruction(lowering, instruction);
        decorate_wrapping(lowering, instruction);
        return true;
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFRem:
        lower_instruction(lowering, instruction);
        decorate_fast_math(lowering, instruction);
        return true;
    default:
        return false;
    }
}
