/* Functions as Kernel SPIR-V has them: parameters with their attributes, imports, direct calls and
 * entry points. */
#include "kernel.h"

#include <string.h>

static const struct {
    const char *name;
    SpvFunctionParameterAttribute attribute;
} parameter_attributes[] = {
    {"zeroext", SpvFunctionParameterAttributeZext},
    {"signext", SpvFunctionParameterAttributeSext},
    {"noalias", SpvFunctionParameterAttributeNoAlias},
};

static const struct {
    const char *metadata;
    SpvExecutionMode mode;
    unsigned count;
} execution_modes[] = {
    {"reqd_work_group_size", SpvExecutionModeLocalSize, 3},
    {"work_group_size_hint", SpvExecutionModeLocalSizeHint, 3},
    {"intel_reqd_sub_group_size", SpvExecutionModeSubgroupSize, 1},
    {"max_work_group_size", SpvExecutionModeMaxWorkgroupSizeINTEL, 3},
};

static bool is_kernel(LLVMValueRef function)
{
    return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

/* The type of an argument that is passed by value through a pointer, or NULL. */
static LLVMTypeRef by_value_type(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef attribute = ir_attribute(function, index + 1, "byval");
    if (!attribute && is_kernel(function))
        attribute = ir_attribute(function, index + 1, "byref");
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

/* 0 if a pointer neither states an alignment nor passes a value. */
static uint64_t by_value_alignment(Lowering *lowering, LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef alignment = ir_attribute(function, index + 1, "align");
    LLVMTypeRef pointee = by_value_type(function, index);
    if (alignment)
        return LLVMGetEnumAttributeValue(alignment);
    return pointee ? LLVMABIAlignmentOfType(lowering->data_layout, pointee) : 0;
}

static bool is_only_copied(LLVMValueRef parameter, uint64_t size)
{
    for (LLVMUseRef use = LLVMGetFirstUse(parameter); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef copy = LLVMIsAMemCpyInst(LLVMGetUser(use));
        if (!copy || LLVMGetOperand(copy, 0) == parameter ||
            !LLVMIsAConstantInt(LLVMGetOperand(copy, 2)) ||
            LLVMConstIntGetZExtValue(LLVMGetOperand(copy, 2)) != size)
            return false;
    }
    return true;
}

bool kernel_is_private_copy(LLVMValueRef parameter)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(parameter)) == 0;
}

/* SPIR-V can say `byref` and `byval` only as ByVal, which AMD's reader kept as `byval` until LLVM
 * 22, and LLVM refuses that on a kernel. Every reader takes a plain value. It is an array with the
 * struct's size and alignment, since a value of the struct's own type would lose padding, which a
 * union uses. */
LLVMTypeRef kernel_direct_type(Lowering *lowering, LLVMValueRef function, unsigned index)
{
    enum { MAX_ALIGNMENT = 128, MAX_LANE = 8 };
    LLVMTypeRef type = by_value_type(function, index);
    if (!type || !kernel_of(lowering)->is_amd || !is_kernel(function))
        return NULL;
    uint64_t size = LLVMABISizeOfType(lowering->data_layout, type);
    LLVMValueRef parameter = LLVMGetParam(function, index);
    if (!size || !(kernel_is_private_copy(parameter) || is_only_copied(parameter, size)))
        return NULL;
    uint64_t unit = MIN(by_value_alignment(lowering, function, index), MAX_ALIGNMENT);
    while (size % unit)
        unit /= 2;
    LLVMTypeRef item = LLVMIntTypeInContext(lowering->context, 8 * MIN(unit, MAX_LANE));
    return LLVMArrayType2(unit > MAX_LANE ? LLVMVectorType(item, unit / MAX_LANE) : item,
                          size / unit);
}

SpvId kernel_function_type(Lowering *lowering, LLVMValueRef function)
{
    Module *module = lowering->module;
    SpvId plain = lower_function_type(lowering, LLVMGlobalGetValueType(function));
    g_auto(Words) operands = {0};
    words_push(&operands, module_type_operand(module, plain, 0));
    for (unsigned i = 0; plain && i < LLVMCountParams(function); i++) {
        SpvId type = module_type_operand(module, plain, i + 1);
        LLVMTypeRef pointee =
            module_type_op(module, type) == SpvOpTypePointer ? by_value_type(function, i) : NULL;
        LLVMTypeRef direct = kernel_direct_type(lowering, function, i);
        if (direct)
            type = type_of_value(lowering, direct);
        else if (pointee)
            type = type_of_pointer(lowering, kernel_stored_type(lowering, pointee),
                                   module_pointer_storage(module, type));
        words_push(&operands, type);
    }
    return module_type(module, SpvOpTypeFunction, operands.data, operands.length);
}

static void decorate_parameter(Lowering *lowering, LLVMValueRef function, unsigned index, SpvId id)
{
    Module *module = lowering->module;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, index));
    if (!type_is_native(&lowering->legalizer, type) ||
        !LLVMGetAttributeCountAtIndex(function, index + 1))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(parameter_attributes); i++) {
        if (ir_attribute(function, index + 1, parameter_attributes[i].name))
            module_decorate(
                module, id,
                OPERANDS(SpvDecorationFuncParamAttr, parameter_attributes[i].attribute));
    }
    if (!ir_is_pointer(type))
        return;
    if (by_value_type(function, index))
        module_decorate(module, id,
                        OPERANDS(SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeByVal));
    uint64_t alignment = by_value_alignment(lowering, function, index);
    if (alignment)
        module_decorate(module, id, OPERANDS(SpvDecorationAlignment, alignment));
}

/* Adds the parameters of a function of this type to `out`, and their ids to `ids`. */
static void emit_parameters(Lowering *lowering, Words *out, LLVMValueRef function, SpvId type,
                            Words *ids)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        SpvId id = module_new_id(lowering->module);
        words_emit(out, SpvOpFunctionParameter,
                   OPERANDS(module_type_operand(lowering->module, type, i + 1), id));
        if (!LLVMGetIntrinsicID(function) && !kernel_direct_type(lowering, function, i))
            decorate_parameter(lowering, function, i, id);
        words_push(ids, id);
    }
}

/* What clGetKernelArgInfo answers, in the form that the Khronos translator reads. */
static void describe_arguments(Lowering *lowering, LLVMValueRef function, const Words *ids)
{
    static const char *const lists[] = {"kernel_arg_type", "kernel_arg_type_qual"};
    LLVMValueRef names = ir_metadata(function, "kernel_arg_name");
    for (unsigned i = 0; i < ids->length; i++) {
        g_autofree char *name = ir_node_text(names, i);
        if (name)
            module_name(lowering->module, ids->data[i], name);
    }
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        LLVMValueRef node = ir_metadata(function, lists[list]);
        if (!node || ids->length == 0)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s.%s.", lists[list], ir_name(function));
        for (unsigned i = 0; i < ids->length; i++) {
            g_autofree char *item = ir_node_text(node, i);
            g_string_append_printf(text, "%s,", item ? item : "");
        }
        module_string(lowering->module, text->str);
    }
}

static void note_entry_point(Lowering *lowering, LLVMValueRef function)
{
    EntryPoint entry = {function, lower_function_id(lowering, function)};
    for (size_t i = 0; i < G_N_ELEMENTS(execution_modes); i++) {
        SpvExecutionMode mode = execution_modes[i].mode;
        LLVMValueRef node = ir_metadata(function, execution_modes[i].metadata);
        if (!node)
            continue;
        words_append(&entry.modes, OPERANDS(1 + execution_modes[i].count, mode));
        for (unsigned operand = 0; operand < execution_modes[i].count; operand++)
            words_push(&entry.modes, MAX(1, kernel_metadata_int(node, operand)));
        if (mode == SpvExecutionModeMaxWorkgroupSizeINTEL)
            kernel_extension(lowering, SpvCapabilityKernelAttributesINTEL);
        if (mode == SpvExecutionModeSubgroupSize) {
            module_require_version(lowering->module, SPIRV_VERSION(1, 1));
            module_capability(lowering->module, SpvCapabilitySubgroupDispatch);
        }
    }
    /* The front end has already said, by llvm.fmuladd or by flags, what may be fused. */
    words_append(&entry.modes, OPERANDS(1, SpvExecutionModeContractionOff));
    g_array_append_val(kernel_of(lowering)->entry_points, entry);
}

/* A struct that the kernel may change in place, but that came as a value, gets a variable. */
static void bind_parameter(Lowering *lowering, LLVMValueRef function, unsigned index, Value value)
{
    LLVMValueRef parameter = LLVMGetParam(function, index);
    LLVMTypeRef direct = kernel_direct_type(lowering, function, index);
    if (direct && kernel_is_private_copy(parameter)) {
        SpvId type = type_of_pointer(lowering, direct, SpvStorageClassFunction);
        SpvId variable = lower_variable(lowering, type);
        module_decorate(
            lowering->module, variable,
            OPERANDS(SpvDecorationAlignment, by_value_alignment(lowering, function, index)));
        lower_emit_void(lowering, SpvOpStore, OPERANDS(variable, value.id));
        value = (Value){variable, type};
    }
    lower_bind(lowering, parameter, value);
}

void kernel_begin_function(Lowering *lowering, LLVMValueRef function)
{
    SpvId type = kernel_function_type(lowering, function);
    g_auto(Words) ids = {0};
    emit_parameters(lowering, &lowering->header, function, type, &ids);
    for (unsigned i = 0; i < ids.length; i++)
        bind_parameter(lowering, function, i,
                       (Value){ids.data[i], module_type_operand(lowering->module, type, i + 1)});
    if (!is_kernel(function)) {
        kernel_linkage(lowering, function, lower_function_id(lowering, function),
                       ir_name(function));
        return;
    }
    note_entry_point(lowering, function);
    describe_arguments(lowering, function, &ids);
}

SpvId kernel_import(Lowering *lowering, LLVMValueRef function, const char *name, SpvId type)
{
    Module *module = lowering->module;
    Words *out = module_section(module, SECTION_DECLARATIONS);
    SpvId id = module_new_id(module);
    g_auto(Words) parameters = {0};
    words_emit(
        out, SpvOpFunction,
        OPERANDS(module_type_operand(module, type, 0), id, SpvFunctionControlMaskNone, type));
    emit_parameters(lowering, out, function, type, &parameters);
    words_emit(out, SpvOpFunctionEnd, NULL, 0);
    module_name(module, id, name);
    kernel_linkage(lowering, function, id, name);
    return id;
}

Value kernel_callee(Lowering *lowering, LLVMValueRef function)
{
    Map *callees = &kernel_of(lowering)->callees;
    Value callee = value_unpack(map_get(callees, function));
    if (!callee.id)
        callee.type = kernel_function_type(lowering, function);
    if (!LLVMIsDeclaration(function))
        callee.id = lower_function_id(lowering, function);
    else if (!callee.id)
        callee.id = kernel_import(lowering, function, ir_name(function), callee.type);
    map_set(callees, function, value_pack(callee));
    return callee;
}

void kernel_lower_call(Lowering *lowering, LLVMValueRef call, LLVMValueRef function)
{
    unsigned count = LLVMGetNumArgOperands(call);
    if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function) ||
        count != LLVMCountParams(function)) {
        diagnose(&lowering->diagnostics, call,
                 LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function))
                     ? "SPIR-V has no variadic functions, such as '%s'"
                     : "the call does not match the type of '%s'",
                 ir_name(function));
        return;
    }
    Value callee = kernel_callee(lowering, function);
    if (diagnostics_failed(&lowering->diagnostics))
        return;

    SpvId operands[1 + MAX_PARAMETERS];
    operands[0] = callee.id;
    for (unsigned i = 0; i < count; i++)
        operands[1 + i] = lower_bitcast(lowering, lower_value(lowering, LLVMGetOperand(call, i)),
                                        module_type_operand(lowering->module, callee.type, i + 1));
    lower_define(lowering, call, SpvOpFunctionCall, operands, 1 + count);
}

void kernel_add_entry_points(Lowering *lowering)
{
    Kernel *kernel = kernel_of(lowering);
    Module *module = lowering->module;
    for (unsigned i = 0; i < kernel->entry_points->len; i++) {
        const EntryPoint *entry = &g_array_index(kernel->entry_points, EntryPoint, i);
        SpvId id = entry->id;
        g_auto(Words) reached = {0};
        g_auto(Words) interface = {0};
        lower_interface(lowering, entry->id, &reached);
        for (size_t j = 0; j < reached.length; j++) {
            /* Until SPIR-V 1.4 the list is of built-in variables alone. */
            if (module_version(module) >= SPIRV_VERSION(1, 4) ||
                g_hash_table_contains(kernel->inputs, GUINT_TO_POINTER(reached.data[j])))
                words_push(&interface, reached.data[j]);
        }
        module_entry_point(module, SpvExecutionModelKernel, id, ir_name(entry->function),
                           interface.data, interface.length);
        for (size_t j = 0; j < entry->modes.length; j += 1 + entry->modes.data[j])
            module_execution_mode(module, id, &entry->modes.data[j + 1], entry->modes.data[j]);
    }
}
