/* One function, from its header to OpFunctionEnd. Variables and the prologue grow while the body
 * is emitted, so the four parts are separate buffers, joined at the end. */
#include "lower_private.h"

#include <llvm-c/DebugInfo.h>

SpvId lower_function_type(Lowering *lowering, LLVMTypeRef type)
{
    unsigned count = LLVMCountParamTypes(type);
    if (count > MAX_PARAMETERS)
        return diagnose(&lowering->diagnostics, NULL,
                        "a function has %u parameters, and SPIR-V allows %d", count,
                        MAX_PARAMETERS);
    LLVMTypeRef parameters[MAX_PARAMETERS];
    SpvId operands[1 + MAX_PARAMETERS];
    LLVMGetParamTypes(type, parameters);
    operands[0] = type_of_value(lowering, LLVMGetReturnType(type));
    for (unsigned i = 0; i < count; i++)
        operands[1 + i] = type_of_value(lowering, parameters[i]);
    return module_type(lowering->module, SpvOpTypeFunction, operands, 1 + count);
}

static uint32_t function_control(LLVMValueRef function)
{
    if (ir_attribute(function, LLVMAttributeFunctionIndex, "noinline"))
        return SpvFunctionControlDontInlineMask;
    if (ir_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline"))
        return SpvFunctionControlInlineMask;
    return SpvFunctionControlMaskNone;
}

static void emit_header(Lowering *lowering, LLVMValueRef function, SpvId id)
{
    const Flavour *flavour = lowering->flavour;
    SpvId own_type = flavour->signature ? flavour->signature(lowering, function) : 0;
    SpvId type =
        own_type ? own_type : lower_function_type(lowering, LLVMGlobalGetValueType(function));
    SpvId result = module_type_operand(lowering->module, type, 0);
    lowering->code = &lowering->header;
    lower_emit_void(lowering, SpvOpFunction,
                    OPERANDS(result, id, function_control(function), type));
    for (unsigned i = 0; !own_type && i < LLVMCountParams(function); i++)
        lower_define(lowering, LLVMGetParam(function, i), SpvOpFunctionParameter, NULL, 0);
    if (*ir_name(function))
        module_name(lowering->module, id, ir_name(function));
}

static SpvId source_file(Lowering *lowering, LLVMValueRef instruction)
{
    unsigned length = 0;
    const char *name = LLVMGetDebugLocFilename(instruction, &length);
    SpvId file = length ? map_get(&lowering->tables->files, name) : 0;
    if (length && !file) {
        g_autofree char *text = g_strndup(name, length);
        file = module_string(lowering->module, text);
        map_set(&lowering->tables->files, name, file);
    }
    return file;
}

static void emit_line(Lowering *lowering, LLVMValueRef instruction)
{
    SourcePosition now = {.line = LLVMGetDebugLocLine(instruction)};
    if (now.line == 0)
        return;
    now.column = LLVMGetDebugLocColumn(instruction);
    now.file = source_file(lowering, instruction);
    SourcePosition *last = &lowering->tables->position;
    if (now.file &&
        (now.file != last->file || now.line != last->line || now.column != last->column))
        lower_emit_void(lowering, SpvOpLine, OPERANDS(now.file, now.line, now.column));
    *last = now;
}

/* All operands of a phi need one pointer type. The cast is made right after the pointer's
 * definition, since only that place is sure to come before every edge that carries it. */
static void cast_for_phis(Lowering *lowering, LLVMValueRef pointer)
{
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        if (LLVMIsAPHINode(LLVMGetUser(use))) {
            if (map_get(&lowering->tables->locals, pointer))
                map_set(&lowering->tables->phi_inputs, pointer, lower_id(lowering, pointer));
            return;
        }
    }
}

static void emit_block(Lowering *lowering, LLVMBasicBlockRef block, bool has_lines)
{
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block);
         instruction && !diagnostics_failed(&lowering->diagnostics);
         instruction = LLVMGetNextInstruction(instruction)) {
        lowering->diagnostics.current = instruction;
        if (has_lines && !LLVMIsAPHINode(instruction))
            emit_line(lowering, instruction);
        lower_dispatch(lowering, instruction);
        if (ir_is_pointer(LLVMTypeOf(instruction)))
            cast_for_phis(lowering, instruction);
    }
    map_set(&lowering->tables->exit_labels, block, lowering->label);
}

static void emit_body(Lowering *lowering, LLVMValueRef function)
{
    g_autoptr(GPtrArray) blocks = ir_order_blocks(function);
    if (lowering->flavour->order_blocks)
        lowering->flavour->order_blocks(lowering, function, blocks);
    for (unsigned i = 0; i < blocks->len; i++)
        map_set(&lowering->tables->exit_labels, blocks->pdata[i],
                lower_label(lowering, blocks->pdata[i]));

    bool has_lines = LLVMGetSubprogram(function) != NULL;
    lowering->code = &lowering->body;
    for (unsigned i = 0; i < blocks->len; i++) {
        if (i > 0)
            lower_begin_block(lowering, lower_label(lowering, blocks->pdata[i]));
        emit_block(lowering, blocks->pdata[i], has_lines);
    }
    lower_resolve_phis(lowering);
}

static void forget_function(Lowering *lowering)
{
    LoweringTables *tables = lowering->tables;
    map_clear(&tables->locals);
    map_clear(&tables->labels);
    map_clear(&tables->exit_labels);
    map_clear(&tables->phi_inputs);
    map_clear(&tables->visited);
    g_hash_table_remove_all(tables->edges);
    g_array_set_size(tables->phi_operands, 0);
    tables->position = (SourcePosition){0};
    lowering->function = NULL;
    lowering->diagnostics.current = NULL;
}

void lower_function(Lowering *lowering, LLVMValueRef function)
{
    const Flavour *flavour = lowering->flavour;
    if (!legalize_function(&lowering->legalizer, function))
        return;
    if (lowering->options->print_ir || (lowering->options->print_after && !flavour->prepare))
        LLVMDumpValue(function);
    map_reset(&lowering->tables->locals, lowering->legalizer.instruction_count);
    lowering->function = function;
    lowering->diagnostics.current = function;
    SpvId id = lower_function_id(lowering, function);
    GHashTable *outer = lower_begin_uses(lowering);
    SpvId entry = lower_label(lowering, LLVMGetEntryBasicBlock(function));
    lowering->label = entry;

    emit_header(lowering, function, id);
    lowering->code = &lowering->prologue;
    if (flavour->begin_function && !diagnostics_failed(&lowering->diagnostics))
        flavour->begin_function(lowering, function);
    emit_body(lowering, function);
    lowering->diagnostics.current = function;
    if (flavour->end_function && !diagnostics_failed(&lowering->diagnostics))
        flavour->end_function(lowering, function);

    Words *out = module_section(lowering->module, SECTION_DEFINITIONS);
    words_move(out, &lowering->header);
    words_emit(out, SpvOpLabel, &entry, 1);
    words_move(out, &lowering->variables);
    words_move(out, &lowering->prologue);
    words_move(out, &lowering->body);
    words_emit(out, SpvOpFunctionEnd, NULL, 0);
    if (out->overflowed)
        diagnose(&lowering->diagnostics, function,
                 "an instruction has too many operands for SPIR-V");
    lower_end_uses(lowering, id, outer);
    forget_function(lowering);
}
