/* The lowering's services: which id a value has, and emitting into the current function. */
#include "lower_private.h"

#include <llvm-c/Transforms/PassBuilder.h>

static const char *const extended_set_names[EXTENDED_SET_COUNT] = {
    [EXTENDED_SET_OPENCL] = "OpenCL.std",
    [EXTENDED_SET_GLSL] = "GLSL.std.450",
};

void lower_init(Lowering *lowering, uint32_t version)
{
    const Flavour *flavour = lowering->flavour;
    lowering->legalizer = (Legalizer){.extended_set = flavour->extended_set,
                                      .max_vector_length = flavour->max_vector_length,
                                      .keeps_intrinsic = flavour->keeps_intrinsic,
                                      .choose_rewrite = flavour->choose_rewrite,
                                      .hook_data = lowering,
                                      .diagnostics = &lowering->diagnostics,
                                      .context = lowering->context,
                                      .ir = lowering->ir,
                                      .builder = LLVMCreateBuilderInContext(lowering->context)};
    lowering->module = module_new(version);
    lowering->types = type_table_new();
    LoweringTables *tables = lowering->tables = g_new0(LoweringTables, 1);
    tables->references =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    tables->variables = g_hash_table_new(NULL, NULL);
    tables->edges = g_hash_table_new(NULL, NULL);
    tables->phi_operands = g_array_new(false, false, sizeof(PhiOperand));
}

void lower_clear(Lowering *lowering)
{
    LoweringTables *tables = lowering->tables;
    Legalizer *legalizer = &lowering->legalizer;
    Map *maps[] = {&tables->constants,    &tables->functions, &tables->files,
                   &tables->locals,       &tables->labels,    &tables->exit_labels,
                   &tables->phi_inputs,   &tables->visited,   &legalizer->storable,
                   &legalizer->intrinsics};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        map_clear(maps[i]);
    LLVMDisposeBuilder(legalizer->builder);
    g_hash_table_unref(tables->references);
    g_hash_table_unref(tables->variables);
    g_hash_table_unref(tables->edges);
    g_clear_pointer(&tables->uses, g_hash_table_unref);
    g_array_unref(tables->phi_operands);
    g_free(tables);
    words_clear(&lowering->header);
    words_clear(&lowering->variables);
    words_clear(&lowering->prologue);
    words_clear(&lowering->body);
    type_table_free(lowering->types);
    module_free(lowering->module);
}

Value lower_value(Lowering *lowering, LLVMValueRef value)
{
    uint64_t bound = map_get(&lowering->tables->locals, value);
    if (bound)
        return value_unpack(bound);
    if (LLVMIsConstant(value))
        return lower_constant(lowering, value);
    diagnose(&lowering->diagnostics, NULL, "an operand has no value in SPIR-V");
    return (Value){0};
}

SpvId lower_type_of(Lowering *lowering, LLVMValueRef value)
{
    return type_of_value(lowering, LLVMTypeOf(value));
}

SpvId lower_id(Lowering *lowering, LLVMValueRef value)
{
    Value lowered = lower_value(lowering, value);
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!ir_is_pointer(type))
        return lowered.id;
    return lower_bitcast(lowering, lowered, type_of_value(lowering, type));
}

SpvId lower_operand(Lowering *lowering, LLVMValueRef user, unsigned index)
{
    return lower_id(lowering, LLVMGetOperand(user, index));
}

void lower_bind(Lowering *lowering, LLVMValueRef value, Value lowered)
{
    map_set(&lowering->tables->locals, value, value_pack(lowered));
}

static SpvId emit_with_result(Words *words, Module *module, SpvOp op, SpvId type,
                              const uint32_t *operands, size_t count)
{
    SpvId id = module_new_id(module);
    uint32_t *out = words_extend(words, 3 + count);
    words->overflowed |= 3 + count > MAX_INSTRUCTION_WORDS;
    out[0] = (uint32_t)(3 + count) << SpvWordCountShift | op;
    out[1] = type;
    out[2] = id;
    for (size_t i = 0; i < count; i++)
        out[3 + i] = operands[i];
    return id;
}

SpvId lower_emit(Lowering *lowering, SpvOp op, SpvId type, const uint32_t *operands, size_t count)
{
    return emit_with_result(lowering->code, lowering->module, op, type, operands, count);
}

void lower_emit_void(Lowering *lowering, SpvOp op, const uint32_t *operands, size_t count)
{
    words_emit(lowering->code, op, operands, count);
}

SpvId lower_emit_extended(Lowering *lowering, uint32_t op, SpvId type, const uint32_t *operands,
                          size_t count)
{
    LoweringTables *tables = lowering->tables;
    if (!tables->extended_set)
        tables->extended_set =
            module_import(lowering->module, extended_set_names[lowering->flavour->extended_set]);
    SpvId id = module_new_id(lowering->module);
    size_t start = words_begin(lowering->code, SpvOpExtInst);
    words_append(lowering->code, OPERANDS(type, id, tables->extended_set, op));
    words_append(lowering->code, operands, count);
    words_end(lowering->code, start);
    return id;
}

SpvId lower_define(Lowering *lowering, LLVMValueRef value, SpvOp op, const uint32_t *operands,
                   size_t count)
{
    SpvId type = lower_type_of(lowering, value);
    SpvId id = lower_emit(lowering, op, type, operands, count);
    lower_bind(lowering, value, (Value){id, type});
    return id;
}

SpvId lower_bitcast(Lowering *lowering, Value value, SpvId type)
{
    if (value.type == type)
        return value.id;
    if (lowering->code != &lowering->body)
        return lower_emit(lowering, SpvOpBitcast, type, &value.id, 1);
    CachedCast *cast = &lowering->tables->casts[(value.id + 7 * type) % CAST_CACHE_SIZE];
    if (cast->source != value.id || cast->result.type != type || cast->label != lowering->label) {
        SpvId id = lower_emit(lowering, SpvOpBitcast, type, &value.id, 1);
        *cast = (CachedCast){value.id, lowering->label, {id, type}};
    }
    return cast->result.id;
}

SpvId lower_variable(Lowering *lowering, SpvId pointer_type)
{
    return emit_with_result(&lowering->variables, lowering->module, SpvOpVariable, pointer_type,
                            OPERANDS(SpvStorageClassFunction));
}

static SpvId reserve_id(Lowering *lowering, Map *map, const void *key)
{
    SpvId id = map_get(map, key);
    if (!id) {
        id = module_new_id(lowering->module);
        map_set(map, key, id);
    }
    return id;
}

SpvId lower_function_id(Lowering *lowering, LLVMValueRef function)
{
    SpvId id = reserve_id(lowering, &lowering->tables->functions, function);
    lower_note_use(lowering, id);
    return id;
}

SpvId lower_label(Lowering *lowering, LLVMBasicBlockRef block)
{
    return reserve_id(lowering, &lowering->tables->labels, block);
}

void lower_begin_block(Lowering *lowering, SpvId label)
{
    lower_emit_void(lowering, SpvOpLabel, &label, 1);
    lowering->label = label;
    lowering->tables->position = (SourcePosition){0};
}

bool lower_run_passes(Lowering *lowering, const char *pipeline)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(lowering->ir, pipeline, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return true;
    char *message = LLVMGetErrorMessage(error);
    diagnose(&lowering->diagnostics, NULL, "LLVM's passes failed: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}
