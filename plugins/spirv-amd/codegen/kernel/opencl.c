/* The OpenCL flavour. It writes the lowest version of SPIR-V that the module needs, and an
 * extension only where the source uses OpenCL's own, so that any driver takes it. */
#include "opencl.h"

#include <string.h>

static const Rule *const tables[] = {atomic_rules,          opencl_math_builtins,
                                     opencl_work_builtins,  opencl_image_builtins,
                                     opencl_queue_builtins, NULL};

static const struct {
    const char *name;
    SpvOp op;
    SpvCapability capability;
} opaque_types[] = {
    {"spirv.Sampler", SpvOpTypeSampler, SpvCapabilityImageBasic},
    {"spirv.Event", SpvOpTypeEvent, SpvCapabilityKernel},
    {"spirv.DeviceEvent", SpvOpTypeDeviceEvent, SpvCapabilityDeviceEnqueue},
    {"spirv.Queue", SpvOpTypeQueue, SpvCapabilityDeviceEnqueue},
    {"spirv.ReserveId", SpvOpTypeReserveId, SpvCapabilityPipes},
    {"spirv.Pipe", SpvOpTypePipe, SpvCapabilityPipes},
};

typedef struct {
    const Rule *rule; /* NULL for a user's function. */
    MangledFunction signature;
} Declaration;

LLVMValueRef builtin_argument(const Call *call, unsigned index)
{
    if (index < call->count)
        return LLVMGetOperand(call->instruction, index);
    diagnose(&call->lowering->diagnostics, call->instruction, "too few arguments for OpenCL's '%s'",
             call->signature->name);
    return LLVMGetUndef(LLVMInt32TypeInContext(call->lowering->context));
}

SpvId builtin_operand(const Call *call, unsigned index)
{
    LLVMValueRef argument = builtin_argument(call, index);
    const MangledType *mangled =
        index < call->signature->count ? &call->signature->parameters[index] : NULL;
    if (!mangled || !ir_is_pointer(LLVMTypeOf(argument)) || mangled->kind == MANGLED_OTHER)
        return lower_id(call->lowering, argument);
    Module *module = call->module;
    Value pointer = lower_value(call->lowering, argument);
    SpvId lane = (mangled->kind == MANGLED_FLOAT ? module_type_float
                                                 : module_type_int)(module, mangled->bits);
    SpvId pointee = module_type_vector(module, lane, mangled->lanes);
    return lower_bitcast(
        call->lowering, pointer,
        module_type_pointer(module, module_pointer_storage(module, pointer.type), pointee));
}

void builtin_push_operands(const Call *call, unsigned first, Words *operands)
{
    for (unsigned i = first; i < call->count; i++)
        words_push(operands, builtin_operand(call, i));
}

SpvId builtin_emit(const Call *call, SpvOp op, const uint32_t *operands, size_t count)
{
    if (LLVMGetTypeKind(call->result) != LLVMVoidTypeKind)
        return lower_emit(call->lowering, op, call->type, operands, count);
    lower_emit_void(call->lowering, op, operands, count);
    return 0;
}

SpvId builtin_truth(const Call *call, SpvId condition)
{
    LLVMTypeRef type = call->result;
    if (ir_int_width(type) == 1)
        return condition;
    SpvId yes = module_constant_bits(call->module, call->type, ir_is_vector(type) ? UINT64_MAX : 1);
    return builtin_emit(
        call, SpvOpSelect,
        OPERANDS(condition, yes, module_constant_bits(call->module, call->type, 0)));
}

SpvId builtin_direct(const Call *call)
{
    g_auto(Words) operands = {0};
    builtin_push_operands(call, 0, &operands);
    return builtin_emit(call, rule_op(call), operands.data, operands.length);
}

SpvId builtin_group_scope(const Call *call)
{
    return module_constant_u32(call->module, strstr(call->signature->name, "sub_group")
                                                 ? SpvScopeSubgroup
                                                 : SpvScopeWorkgroup);
}

static const Declaration *declaration_of(Lowering *lowering, LLVMValueRef function)
{
    Kernel *kernel = kernel_of(lowering);
    Declaration *declaration = GSIZE_TO_POINTER(map_get(&kernel->builtins, function));
    if (declaration)
        return declaration;
    declaration = g_new0(Declaration, 1);
    g_ptr_array_add(kernel->owned, declaration);
    map_set(&kernel->builtins, function, GPOINTER_TO_SIZE(declaration));
    const char *symbol = ir_name(function);
    if (mangling_parse(symbol, &declaration->signature)) {
        declaration->rule = rule_find(tables, declaration->signature.name, function);
    } else if (g_str_has_prefix(symbol, "__") || strcmp(symbol, "printf") == 0) {
        g_strlcpy(declaration->signature.name, symbol, MANGLED_MAX_NAME);
        declaration->rule = rule_find(tables, symbol, function);
    }
    return declaration;
}

/* Returns false if the instruction is no call of a built-in function. */
static bool read_builtin_call(Lowering *lowering, LLVMValueRef instruction, Call *call)
{
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? ir_callee(instruction) : NULL;
    if (!callee || !LLVMIsDeclaration(callee) ||
        LLVMGetCalledFunctionType(instruction) != LLVMGlobalGetValueType(callee))
        return false;
    const Declaration *declaration = declaration_of(lowering, callee);
    *call =
        (Call){lowering, declaration->rule, &declaration->signature, .module = lowering->module};
    call_read(call, instruction);
    return call->rule;
}

static LLVMValueRef build_builtin(Legalizer *legalizer, LLVMBuilderRef builder,
                                  LLVMValueRef instruction)
{
    Call call;
    read_builtin_call(legalizer->hook_data, instruction, &call);
    call.builder = builder;
    LLVMValueRef value = call.rule->build(&call);
    return call_check_result(&call, value) ? value : NULL;
}

static Rewrite *choose_rewrite(Legalizer *legalizer, LLVMValueRef instruction)
{
    Call call;
    if (read_builtin_call(legalizer->hook_data, instruction, &call) && call.rule->build)
        return build_builtin;
    return kernel_choose_for_atomic(legalizer->hook_data, instruction);
}

static bool lower_call(Lowering *lowering, LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee)
        return false;
    if (LLVMGetIntrinsicID(callee))
        return kernel_lower_memory_intrinsic(lowering, instruction);
    Call call;
    if (!read_builtin_call(lowering, instruction, &call)) {
        kernel_lower_call(lowering, instruction, callee);
        return true;
    }
    call.type = lower_type_of(lowering, instruction);
    if (call.rule->capability)
        kernel_extension(lowering, call.rule->capability);
    lower_bind(lowering, instruction, (Value){call.rule->emit(&call), call.type});
    return true;
}

static bool lower_opencl_instruction(Lowering *lowering, LLVMValueRef instruction)
{
    return kernel_instruction(lowering, instruction, lower_call);
}

static SpvId opaque_type(Lowering *lowering, LLVMTypeRef type, Layout layout G_GNUC_UNUSED)
{
    kernel_of(lowering)->computes_with_half |= LLVMGetTypeKind(type) == LLVMHalfTypeKind;
    if (LLVMGetTypeKind(type) != LLVMTargetExtTypeKind)
        return 0;
    const char *name = LLVMGetTargetExtTypeName(type);
    if (strcmp(name, "spirv.Image") == 0)
        return opencl_image_type(lowering, type);
    for (size_t i = 0; i < G_N_ELEMENTS(opaque_types); i++) {
        if (strcmp(name, opaque_types[i].name) != 0)
            continue;
        uint32_t access =
            LLVMGetTargetExtTypeNumIntParams(type) ? LLVMGetTargetExtTypeIntParam(type, 0) : 0;
        module_capability(lowering->module, opaque_types[i].capability);
        return module_type(lowering->module, opaque_types[i].op, &access,
                           opaque_types[i].op == SpvOpTypePipe);
    }
    return 0;
}

static void begin(Lowering *lowering)
{
    kernel_begin(lowering, false);
}

/* Every device has vload_half, but only some have the Float16 capability. */
static void finish(Lowering *lowering)
{
    kernel_finish(lowering);
    Words *capabilities = module_section(lowering->module, SECTION_CAPABILITIES);
    for (size_t i = 1; i < capabilities->length; i += 2) {
        if (capabilities->data[i] == SpvCapabilityFloat16 &&
            !kernel_of(lowering)->computes_with_half)
            capabilities->data[i] = SpvCapabilityFloat16Buffer;
    }
}

const Flavour opencl_flavour = {
    .name = "OpenCL",
    .triples =
        (const char *const[]){"spirv64", "spirv64-*", "spirv64v1.*", "spir64", "spir64-*", NULL},
    .default_version = SPIRV_VERSION(1, 0),
    .extended_set = EXTENDED_SET_OPENCL,
    .max_vector_length = 16,
    .streams_functions = true,
    .begin = begin,
    .finish = finish,
    .free_state = kernel_free,
    .storage_class = kernel_storage_class,
    .type = opaque_type,
    .constant = kernel_constant,
    .signature = kernel_function_type,
    .begin_function = kernel_begin_function,
    .instruction = lower_opencl_instruction,
    .choose_rewrite = choose_rewrite,
};
