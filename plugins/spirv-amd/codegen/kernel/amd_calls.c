/* Calls in the AMD flavour: intrinsics, which are imported by name, inline assembly, and calls
 * through pointers. */
#include "amd.h"

#include <string.h>

/* The number that each of our address spaces has on amdgcn, where the reader puts the module. */
static const char native_address_spaces[] = "51430";
enum { NATIVE_FLAT = 0, NATIVE_CONSTANT = 4 };

/* An overloaded intrinsic's name holds its pointers' address spaces. Returns it as on amdgcn. */
static char *native_name(const char *name)
{
    char *result = g_strdup(name);
    for (char *part = result; (part = strstr(part, ".p")); part++) {
        if (part[2] >= '0' && part[2] <= '4' && (part[3] == '.' || !part[3]))
            part[2] = native_address_spaces[part[2] - '0'];
    }
    return result;
}

/* A pointer parameter that is not overloaded has amdgcn's number for its address space, even in IR
 * for SPIR-V. So 0 there means Generic, not Function. */
static SpvId intrinsic_operand_type(Lowering *lowering, LLVMValueRef intrinsic, LLVMTypeRef type)
{
    if (ir_is_pointer(type)) {
        unsigned space = LLVMGetPointerAddressSpace(type);
        g_autofree char *part = g_strdup_printf(".p%u", space);
        bool is_fixed = !strstr(ir_name(intrinsic), part);
        if (is_fixed && (space == NATIVE_FLAT || space == NATIVE_CONSTANT))
            return type_of_pointer(lowering, LLVMInt8TypeInContext(lowering->context),
                                   space == NATIVE_FLAT ? SpvStorageClassGeneric
                                                        : SpvStorageClassUniformConstant);
    }
    if (!type_is_native(&lowering->legalizer, type))
        diagnose_type(&lowering->diagnostics, type,
                      "cannot be passed to an intrinsic through SPIR-V");
    return type_of_value(lowering, type);
}

static Value import_intrinsic(Lowering *lowering, LLVMValueRef intrinsic)
{
    Map *callees = &kernel_of(lowering)->callees;
    Value callee = value_unpack(map_get(callees, intrinsic));
    if (callee.id)
        return callee;
    g_auto(Words) types = {0};
    words_push(&types,
               intrinsic_operand_type(lowering, intrinsic,
                                      LLVMGetReturnType(LLVMGlobalGetValueType(intrinsic))));
    for (unsigned i = 0; i < LLVMCountParams(intrinsic); i++)
        words_push(&types, intrinsic_operand_type(lowering, intrinsic,
                                                  LLVMTypeOf(LLVMGetParam(intrinsic, i))));
    g_autofree char *name = native_name(ir_name(intrinsic));
    callee.type = module_type(lowering->module, SpvOpTypeFunction, types.data, types.length);
    callee.id = kernel_import(lowering, intrinsic, name, callee.type);
    map_set(callees, intrinsic, value_pack(callee));
    return callee;
}

static SpvId intrinsic_argument(Lowering *lowering, LLVMValueRef argument, SpvId type)
{
    if (!ir_is_pointer(LLVMTypeOf(argument)) || lower_type_of(lowering, argument) == type)
        return lower_id(lowering, argument);
    /* Clang cast the pointer to the number that the intrinsic names, which here means another. */
    if (ir_opcode(argument) == LLVMAddrSpaceCast)
        argument = LLVMGetOperand(argument, 0);
    SpvStorageClass storage = module_pointer_storage(lowering->module, type);
    return lower_bitcast(
        lowering, kernel_change_storage(lowering, lower_value(lowering, argument), storage), type);
}

static void lower_intrinsic_call(Lowering *lowering, LLVMValueRef call, LLVMValueRef intrinsic)
{
    Module *module = lowering->module;
    Value callee = import_intrinsic(lowering, intrinsic);
    g_auto(Words) operands = {0};
    words_push(&operands, callee.id);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        words_push(&operands, intrinsic_argument(lowering, LLVMGetOperand(call, i),
                                                 module_type_operand(module, callee.type, i + 1)));
    Value result = {.type = module_type_operand(module, callee.type, 0)};
    result.id =
        lower_emit(lowering, SpvOpFunctionCall, result.type, operands.data, operands.length);
    if (ir_is_pointer(LLVMTypeOf(call)))
        result = kernel_change_storage(
            lowering, result, module_pointer_storage(module, lower_type_of(lowering, call)));
    lower_bind(lowering, call, result);
}

static void push_text(Words *words, const char *(*get)(LLVMValueRef, size_t *),
                      LLVMValueRef assembly)
{
    size_t length;
    const char *start = get(assembly, &length);
    g_autofree char *text = g_strndup(start, length);
    words_push_string(words, text);
}

static SpvId declare_assembly(Lowering *lowering, LLVMValueRef assembly)
{
    Kernel *kernel = kernel_of(lowering);
    Module *module = lowering->module;
    SpvId id = map_get(&kernel->assembly, assembly);
    if (id)
        return id;
    SpvId type = lower_function_type(lowering, LLVMGetInlineAsmFunctionType(assembly));
    Words *out = module_section(module, SECTION_GLOBALS);
    if (!kernel->assembly_target) {
        kernel_extension(lowering, SpvCapabilityAsmINTEL);
        kernel->assembly_target = module_new_id(module);
        size_t start = words_begin(out, SpvOpAsmTargetINTEL);
        words_push(out, kernel->assembly_target);
        words_push_string(out, lowering->triple);
        words_end(out, start);
    }
    id = module_new_id(module);
    size_t start = words_begin(out, SpvOpAsmINTEL);
    words_append(out,
                 OPERANDS(module_type_operand(module, type, 0), id, type, kernel->assembly_target));
    push_text(out, LLVMGetInlineAsmAsmString, assembly);
    push_text(out, LLVMGetInlineAsmConstraintString, assembly);
    words_end(out, start);
    if (LLVMGetInlineAsmHasSideEffects(assembly))
        module_decorate(module, id, OPERANDS(SpvDecorationSideEffectsINTEL));
    map_set(&kernel->assembly, assembly, id);
    return id;
}

static SpvId called_pointer(Lowering *lowering, LLVMValueRef call)
{
    Module *module = lowering->module;
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    unsigned by_value = ir_attribute_kind("byval");
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (i >= LLVMCountParamTypes(type) || LLVMGetCallSiteEnumAttribute(call, i + 1, by_value))
            diagnose(&lowering->diagnostics, call,
                     "a call through a pointer cannot have variadic or byval arguments");
    }
    kernel_extension(lowering, SpvCapabilityFunctionPointersINTEL);
    SpvId address = lower_value(lowering, LLVMGetCalledValue(call)).id;
    address = lower_emit(lowering, SpvOpConvertPtrToU, module_type_int(module, 64), &address, 1);
    SpvId pointer_type =
        module_type_pointer(module, FUNCTION_STORAGE, lower_function_type(lowering, type));
    return lower_emit(lowering, SpvOpConvertUToPtr, pointer_type, &address, 1);
}

static void lower_unnamed_call(Lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
    g_auto(Words) operands = {0};
    words_push(&operands,
               assembly ? declare_assembly(lowering, assembly) : called_pointer(lowering, call));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        words_push(&operands, lower_operand(lowering, call, i));
    lower_define(lowering, call, assembly ? SpvOpAsmCallINTEL : SpvOpFunctionPointerCallINTEL,
                 operands.data, operands.length);
}

/* Lowers llvm.stacksave and llvm.stackrestore. Refuses llvm.va_start and its kin, and the
 * intrinsics that only LLVM's own SPIR-V back end knows. Returns false for any other. */
static bool lower_special_intrinsic(Lowering *lowering, LLVMValueRef call, const char *name)
{
    bool saves = g_str_has_prefix(name, "llvm.stacksave");
    if (g_str_has_prefix(name, "llvm.va_"))
        return !diagnose(&lowering->diagnostics, call, "SPIR-V has no variadic functions");
    if (g_str_has_prefix(name, "llvm.spv."))
        return !diagnose(&lowering->diagnostics, call, "AMD's runtime has no built-in '%s'", name);
    if (!saves && !g_str_has_prefix(name, "llvm.stackrestore"))
        return false;
    kernel_extension(lowering, SpvCapabilityVariableLengthArrayINTEL);
    if (saves)
        lower_define(lowering, call, SpvOpSaveMemoryINTEL, NULL, 0);
    else
        lower_emit_void(lowering, SpvOpRestoreMemoryINTEL,
                        OPERANDS(lower_operand(lowering, call, 0)));
    return true;
}

/* Clang starts a kernel by copying each struct argument to a variable. If the argument is passed as
 * a value (see kernel_direct_type), that copy becomes a store. */
static bool lower_argument_copy(Lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef function = lowering->function;
    for (unsigned i = 0; LLVMIsAMemCpyInst(call) && i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        LLVMTypeRef type =
            parameter == LLVMGetOperand(call, 1) ? kernel_direct_type(lowering, function, i) : NULL;
        if (!type || kernel_is_private_copy(parameter))
            continue;
        SpvId variable = kernel_pointer(lowering, LLVMGetOperand(call, 0), type);
        lower_emit_void(lowering, SpvOpStore,
                        OPERANDS(variable, lower_value(lowering, parameter).id,
                                 SpvMemoryAccessAlignedMask, ir_argument_alignment(call, 0)));
        return true;
    }
    return false;
}

bool amd_lower_call(Lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee)
        lower_unnamed_call(lowering, call);
    else if (!LLVMGetIntrinsicID(callee))
        kernel_lower_call(lowering, call, callee);
    else if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMTokenTypeKind)
        return false;
    else if (!lower_argument_copy(lowering, call) &&
             !kernel_lower_memory_intrinsic(lowering, call) &&
             !lower_special_intrinsic(lowering, call, ir_name(callee)))
        lower_intrinsic_call(lowering, call, callee);
    return true;
}
