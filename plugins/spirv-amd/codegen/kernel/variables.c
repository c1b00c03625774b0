/* Global variables and their initializers. Every access casts its pointer, so a variable need not
 * have its LLVM type, only its bytes: where SPIR-V lacks the type, or one instruction cannot hold
 * all the elements, the initializer becomes a packed struct of parts, and gives the variable that
 * type. */
#include "kernel.h"
#include "track_lines.h"

#include <string.h>

enum { MAX_PARTS = 16000 };

static Value make_initializer(Lowering *lowering, LLVMValueRef constant);

static Value lower_initializer(Lowering *lowering, LLVMValueRef constant)
{
    return lower_nested_constant(lowering, make_initializer, constant);
}

static Value function_pointer(Lowering *lowering, LLVMValueRef function)
{
    Module *module = lowering->module;
    if (!kernel_of(lowering)->is_amd) {
        /* A block's literal points to its function, but clang calls that directly. */
        if (strstr(ir_name(function), "_block_invoke"))
            return lower_value(lowering, LLVMConstNull(LLVMTypeOf(function)));
        diagnose(&lowering->diagnostics, NULL,
                 "OpenCL has no function pointers, and '%s' is used as one", ir_name(function));
        return (Value){0};
    }
    kernel_extension(lowering, SpvCapabilityFunctionPointersINTEL);
    SpvStorageClass storage = module_pointer_storage(module, lower_type_of(lowering, function));
    Value callee = kernel_callee(lowering, function);
    Value pointer = {.type = module_type_pointer(module, FUNCTION_STORAGE, callee.type)};
    pointer.id =
        module_constant(module, SpvOpConstantFunctionPointerINTEL, pointer.type, &callee.id, 1);
    SpvId bytes = module_type_pointer(module, FUNCTION_STORAGE, module_type_int(module, 8));
    pointer = (Value){kernel_compute(lowering, SpvOpBitcast, bytes, &pointer.id, 1), bytes};
    return kernel_change_storage(lowering, pointer, storage);
}

static Value lower_expression(Lowering *lowering, LLVMValueRef expression)
{
    static const SpvOp ops[] = {
        [LLVMAdd] = SpvOpIAdd,
        [LLVMSub] = SpvOpISub,
        [LLVMXor] = SpvOpBitwiseXor,
        [LLVMTrunc] = SpvOpUConvert,
        [LLVMPtrToInt] = SpvOpConvertPtrToU,
        [LLVMIntToPtr] = SpvOpConvertUToPtr,
        [LLVMBitCast] = SpvOpBitcast,
    };
    size_t opcode = LLVMGetConstOpcode(expression);
    SpvId type = lower_type_of(lowering, expression);
    Value first = lower_initializer(lowering, LLVMGetOperand(expression, 0));
    bool is_plain = true;
    for (int i = 1; i < LLVMGetNumOperands(expression); i++)
        is_plain &= LLVMIsAConstantInt(LLVMGetOperand(expression, i)) &&
                    ir_int_width(ir_operand_type(expression, i)) <= 64;
    if (opcode == LLVMGetElementPtr && is_plain)
        return kernel_offset_pointer(lowering, expression, first);
    if (opcode == LLVMAddrSpaceCast)
        return kernel_change_storage(lowering, first,
                                     module_pointer_storage(lowering->module, type));
    if (opcode >= G_N_ELEMENTS(ops) || !ops[opcode] ||
        !type_is_storable(&lowering->legalizer, ir_operand_type(expression, 0))) {
        diagnose(&lowering->diagnostics, NULL, "SPIR-V cannot compute this initializer");
        return (Value){0};
    }
    int count = LLVMGetNumOperands(expression);
    SpvId operands[] = {
        first.id, count > 1 ? lower_initializer(lowering, LLVMGetOperand(expression, 1)).id : 0};
    return (Value){kernel_compute(lowering, ops[opcode], type, operands, count), type};
}

/* An initializer cannot name a variable directly, so a variable's address is cast even if it has
 * the right type already. */
static Value as_plain_pointer(Lowering *lowering, Value pointer, LLVMValueRef constant)
{
    SpvId plain = lower_type_of(lowering, constant);
    return pointer.type == plain && !LLVMIsAGlobalValue(constant)
               ? pointer
               : (Value){kernel_compute(lowering, SpvOpBitcast, plain, &pointer.id, 1), plain};
}

static Value zeroes(Lowering *lowering, LLVMTypeRef type)
{
    SpvId stored = type_of_value(lowering, kernel_stored_type(lowering, type));
    return (Value){module_constant_null(lowering->module, stored), stored};
}

/* Joins parts end to end. `type` is that of the whole, or 0 to make one. */
static Value join_parts(Lowering *lowering, const Value *parts, size_t count, SpvId type)
{
    g_auto(Words) ids = {0};
    g_auto(Words) types = {0};
    size_t group = 1;
    while (count > group * MAX_PARTS)
        group *= MAX_PARTS;
    bool uniform = true;
    for (size_t i = 0; i < count; i += group) {
        Value part =
            group > 1 ? join_parts(lowering, parts + i, MIN(group, count - i), 0) : parts[i];
        words_push(&ids, part.id);
        words_push(&types, part.type);
        uniform &= part.type == types.data[0];
    }
    if (!type || group > 1)
        type = uniform && count > 0
                   ? module_type_array(lowering->module, types.data[0], types.length)
                   : type_packed_struct(lowering, types.data, types.length);
    return (Value){
        module_constant(lowering->module, SpvOpConstantComposite, type, ids.data, ids.length),
        type};
}

static void pad(Lowering *lowering, GArray *parts, uint64_t size)
{
    if (size == 0)
        return;
    Value padding =
        zeroes(lowering, LLVMArrayType2(LLVMInt8TypeInContext(lowering->context), size));
    g_array_append_val(parts, padding);
}

static Value lower_members(Lowering *lowering, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMTargetDataRef layout = lowering->data_layout;
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(Value));
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(Value));
    bool keeps_type = type_is_storable(&lowering->legalizer, type);
    uint64_t end = 0;
    for (uint64_t i = 0; i < ir_member_count(type) && !diagnostics_failed(&lowering->diagnostics);
         i++) {
        LLVMTypeRef member_type = ir_member_type(type, i);
        Value member = lower_initializer(lowering, LLVMGetAggregateElement(constant, i));
        if (ir_is_pointer(member_type))
            member = as_plain_pointer(lowering, member, LLVMGetAggregateElement(constant, i));
        keeps_type = keeps_type && member.type == type_of_value(lowering, member_type);
        g_array_append_val(members, member);
    }
    if (keeps_type || diagnostics_failed(&lowering->diagnostics))
        return join_parts(lowering, (Value *)members->data, members->len,
                          type_of_value(lowering, type));
    for (unsigned i = 0; i < members->len; i++) {
        uint64_t offset = ir_member_offset(layout, type, i);
        uint64_t size = LLVMABISizeOfType(layout, ir_member_type(type, i));
        if (size == 0)
            continue;
        pad(lowering, parts, offset - end);
        g_array_append_val(parts, g_array_index(members, Value, i));
        end = offset + size;
    }
    pad(lowering, parts, LLVMABISizeOfType(layout, type) - end);
    return join_parts(lowering, (Value *)parts->data, parts->len, 0);
}

/* Lowers a constant whose type SPIR-V cannot store (an i24, a bfloat, or a vector of such) as an
 * array of its bytes. LLVM packs the lanes with no bits between them. */
static Value lower_bytes(Lowering *lowering, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    unsigned width = ir_width(type);
    size_t size = LLVMABISizeOfType(lowering->data_layout, type);
    g_autofree char *bytes = g_malloc0(size);
    LLVMBuilderRef folder = LLVMCreateBuilderInContext(lowering->context);
    for (size_t lane = 0; lane < ir_lanes(type); lane++) {
        LLVMValueRef bits = ir_is_vector(type) ? LLVMGetAggregateElement(constant, lane) : constant;
        bits = bits ? LLVMConstBitCast(bits, ir_int_shaped_like(ir_scalar(type), width)) : constant;
        if (LLVMIsAConstantExpr(bits))
            diagnose_type(&lowering->diagnostics, type, "cannot be computed in an initializer");
        uint64_t limb = 0;
        for (size_t i = 0; LLVMIsAConstantInt(bits) && i < width; i++) {
            limb = i % 64 ? limb >> 1 : ir_constant_limb(folder, bits, i / 64);
            bytes[(lane * width + i) / 8] |= (limb & 1) << (lane * width + i) % 8;
        }
    }
    LLVMDisposeBuilder(folder);
    return lower_initializer(lowering,
                             LLVMConstStringInContext2(lowering->context, bytes, size, true));
}

/* If the constant is a pointer, the result may point to any type. as_plain_pointer() casts it. */
static Value make_initializer(Lowering *lowering, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (ir_is_aggregate(type) && (LLVMIsNull(constant) || LLVMIsUndef(constant)))
        return zeroes(lowering, type);
    if (!type_is_storable(&lowering->legalizer, ir_scalar(type)) && !ir_is_aggregate(type))
        return lower_bytes(lowering, constant);
    if (LLVMIsAConstantExpr(constant) && type_is_storable(&lowering->legalizer, type))
        return lower_expression(lowering, constant);
    if ((ir_is_aggregate(type) || ir_is_vector(type)) && !LLVMIsAConstantExpr(constant))
        return lower_members(lowering, constant);
    if (LLVMIsAGlobalAlias(constant))
        return lower_initializer(lowering, LLVMAliasGetAliasee(constant));
    return lower_value(lowering, LLVMIsUndef(constant) ? LLVMConstNull(type) : constant);
}

/* The option by which the driver has clang track lines is not one of the user's. */
static LLVMValueRef without_line_tracking(Lowering *lowering, LLVMValueRef command_line)
{
    size_t length;
    const char *words = LLVMGetAsString(command_line, &length);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (size_t at = 0, size; at < length; at += size) {
        size = MIN(strnlen(words + at, length - at) + 1, length - at);
        if (size != sizeof TRACK_LINES || memcmp(words + at, TRACK_LINES, size) != 0)
            g_string_append_len(kept, words + at, size);
    }
    return LLVMConstStringInContext2(lowering->context, kept->str, kept->len, true);
}

/* The variable's initializer; for one that has none, only the type. */
static Value contents(Lowering *lowering, LLVMValueRef variable, SpvStorageClass storage)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    LLVMValueRef initializer = LLVMGetInitializer(variable);
    if (initializer && strcmp(ir_name(variable), "llvm.cmdline") == 0 &&
        LLVMIsAConstantDataArray(initializer) && LLVMIsConstantString(initializer))
        initializer = without_line_tracking(lowering, initializer);
    /* AMD's reader turns this length back into the 0 of `extern __shared__`. */
    if (!initializer && kernel_of(lowering)->is_amd && LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
        ir_member_count(type) == 0)
        type = LLVMArrayType2(kernel_stored_type(lowering, LLVMGetElementType(type)), UINT32_MAX);
    if (initializer && storage == SpvStorageClassWorkgroup && !LLVMIsUndef(initializer))
        diagnose(&lowering->diagnostics, variable, "local memory cannot have an initializer");
    if (!initializer || storage == SpvStorageClassWorkgroup)
        return (Value){0, type_of_value(lowering, kernel_stored_type(lowering, type))};

    Map *initializing = &kernel_of(lowering)->initializing;
    if (map_get(initializing, variable)) {
        diagnose(&lowering->diagnostics, variable,
                 "SPIR-V cannot express an initializer that leads back to its own variable; set "
                 "the pointer in a kernel");
        return (Value){0};
    }
    map_set(initializing, variable, true);
    Value value = lower_initializer(lowering, initializer);
    return ir_is_pointer(type) ? as_plain_pointer(lowering, value, initializer) : value;
}

/* The host writes `__constant__` and `__managed__` variables, so their initializers must not be
 * folded. A plain `__device__` variable is exported and writable, which says as much already.
 * HIP's headers make constants of empty objects such as `threadIdx.x`, which hold nothing. */
static bool is_written_by_host(Lowering *lowering, LLVMValueRef variable)
{
    LLVMValueRef initializer = LLVMGetInitializer(variable);
    if (!kernel_of(lowering)->is_amd || !LLVMIsExternallyInitialized(variable) ||
        (initializer && LLVMIsUndef(initializer)))
        return false;
    g_autofree char *storage = g_strconcat(ir_name(variable), ".managed", NULL);
    return LLVMIsGlobalConstant(variable) || g_str_has_suffix(ir_name(variable), ".managed") ||
           LLVMGetNamedGlobal(lowering->ir, storage);
}

static void decorate_variable(Lowering *lowering, LLVMValueRef variable, SpvId id)
{
    Module *module = lowering->module;
    const char *name = ir_name(variable);
    if (*name)
        module_name(module, id, name);
    kernel_linkage(lowering, variable, id, name);
    uint32_t alignment = LLVMGetAlignment(variable);
    if (!alignment && LLVMTypeIsSized(LLVMGlobalGetValueType(variable)))
        alignment = LLVMABIAlignmentOfType(lowering->data_layout, LLVMGlobalGetValueType(variable));
    module_decorate(module, id, OPERANDS(SpvDecorationAlignment, MAX(alignment, 1)));
    /* A reader that ignores HostAccessINTEL would fold a Constant variable. */
    if (LLVMIsGlobalConstant(variable) && !LLVMIsExternallyInitialized(variable))
        module_decorate(module, id, OPERANDS(SpvDecorationConstant));
    if (is_written_by_host(lowering, variable)) {
        g_auto(Words) operands = {0};
        words_append(&operands, OPERANDS(DECORATION_HOST_ACCESS, HOST_ACCESS_READ_WRITE));
        words_push_string(&operands, name);
        kernel_extension(lowering, (SpvCapability)CAPABILITY_HOST_ACCESS);
        module_decorate(module, id, operands.data, operands.length);
    }
}

static Value lower_global_variable(Lowering *lowering, LLVMValueRef variable)
{
    SpvStorageClass storage =
        module_pointer_storage(lowering->module, lower_type_of(lowering, variable));
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassGeneric ||
        LLVMIsThreadLocal(variable))
        diagnose(&lowering->diagnostics, variable,
                 "a global variable must be in global, constant or local memory");
    Value initializer = contents(lowering, variable, storage);
    if (diagnostics_failed(&lowering->diagnostics))
        return (Value){0};
    Value pointer = {.type = module_type_pointer(lowering->module, storage, initializer.type)};
    pointer.id = module_variable(lowering->module, pointer.type, initializer.id);
    decorate_variable(lowering, variable, pointer.id);
    return pointer;
}

Value kernel_constant(Lowering *lowering, LLVMValueRef constant)
{
    if (!LLVMIsAGlobalVariable(constant) && !LLVMIsAFunction(constant))
        return (Value){0};
    /* What is made here belongs to the module, whichever function asked for it first. */
    LLVMValueRef function = g_steal_pointer(&lowering->function);
    LLVMValueRef current = lowering->diagnostics.current;
    Value value;
    if (LLVMIsAFunction(constant)) {
        value = function_pointer(lowering, constant);
    } else {
        lowering->diagnostics.current = constant;
        value = lower_global_variable(lowering, constant);
    }
    lowering->function = function;
    lowering->diagnostics.current = current;
    return value;
}

static bool must_keep(Lowering *lowering, LLVMValueRef variable)
{
    const char *name = ir_name(variable);
    if (strcmp(name, "llvm.global_ctors") == 0 || strcmp(name, "llvm.global_dtors") == 0)
        return diagnose(&lowering->diagnostics, variable,
                        "SPIR-V has no constructors or destructors of variables");
    if (g_str_has_prefix(name, "llvm."))
        return kernel_of(lowering)->is_amd &&
               (strcmp(name, "llvm.cmdline") == 0 || g_str_has_suffix(name, ".used"));
    LLVMLinkage linkage = LLVMGetLinkage(variable);
    return !LLVMIsDeclaration(variable) && linkage != LLVMInternalLinkage &&
           linkage != LLVMPrivateLinkage;
}

void kernel_add_unused_variables(Lowering *lowering)
{
    for (LLVMValueRef variable = LLVMGetFirstGlobal(lowering->ir); variable;
         variable = LLVMGetNextGlobal(variable)) {
        if (must_keep(lowering, variable))
            lower_value(lowering, variable);
    }
}
