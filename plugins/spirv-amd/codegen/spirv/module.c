/* The module builder. An instruction that must be unique is first written out with 0 for its
 * result, and looked up by those words. */
#include "module.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct Module {
    uint32_t version;
    uint32_t generator;
    SpvId bound;
    Words sections[SECTION_COUNT];
    GHashTable *interned;    /* An instruction's words -> its result. */
    GHashTable *definitions; /* A type -> its offset in SECTION_GLOBALS. */
    GHashTable *computed;    /* The constants that are, or hold, an OpSpecConstantOp. */
    Words scratch;           /* The instruction being interned. */
};

static size_t instruction_size(const uint32_t *instruction)
{
    return (instruction[0] >> SpvWordCountShift) * sizeof *instruction;
}

static guint instruction_hash(gconstpointer instruction)
{
    return XXH3_64bits(instruction, instruction_size(instruction));
}

static gboolean instruction_equal(gconstpointer left, gconstpointer right)
{
    return instruction_size(left) == instruction_size(right) &&
           memcmp(left, right, instruction_size(left)) == 0;
}

Module *module_new(uint32_t version)
{
    Module *module = g_new0(Module, 1);
    module->version = version;
    module->bound = 1;
    module->interned = g_hash_table_new_full(instruction_hash, instruction_equal, g_free, NULL);
    module->definitions = g_hash_table_new(NULL, NULL);
    module->computed = g_hash_table_new(NULL, NULL);
    return module;
}

void module_free(Module *module)
{
    for (Section section = 0; section < SECTION_COUNT; section++)
        words_clear(&module->sections[section]);
    words_clear(&module->scratch);
    g_hash_table_unref(module->interned);
    g_hash_table_unref(module->definitions);
    g_hash_table_unref(module->computed);
    g_free(module);
}

uint32_t module_version(const Module *module)
{
    return module->version;
}

void module_require_version(Module *module, uint32_t version)
{
    module->version = MAX(module->version, version);
}

void module_set_generator(Module *module, uint32_t generator)
{
    module->generator = generator;
}

SpvId module_new_id(Module *module)
{
    return module->bound++;
}

Words *module_section(Module *module, Section section)
{
    return &module->sections[section];
}

GBytes *module_finish(Module *module)
{
    g_auto(Words) front = {.overflowed = module->scratch.overflowed};
    words_append(&front,
                 OPERANDS(SpvMagicNumber, module->version, module->generator, module->bound, 0));
    for (Section section = 0; section < SECTION_DEFINITIONS; section++)
        words_move(&front, &module->sections[section]);

    /* The definitions are nearly all of a large module, so they stay in their buffer. */
    Words *binary = &module->sections[SECTION_DEFINITIONS];
    if (front.overflowed || binary->overflowed)
        return NULL;
    size_t length = binary->length;
    words_extend(binary, front.length);
    memmove(binary->data + front.length, binary->data, length * sizeof(uint32_t));
    memcpy(binary->data, front.data, front.length * sizeof(uint32_t));
    GBytes *bytes = g_bytes_new_take(binary->data, binary->length * sizeof(uint32_t));
    *binary = (Words){0};
    return bytes;
}

static Words *begin_interned(Module *module, SpvOp op)
{
    module->scratch.length = 0;
    words_begin(&module->scratch, op);
    return &module->scratch;
}

/* Adds the scratch instruction to a section, unless it is there. Its result is the word at
 * `result_index`; 0 means that it has none. */
static SpvId intern(Module *module, Section section, size_t result_index)
{
    Words *scratch = &module->scratch;
    words_end(scratch, 0);
    if (scratch->overflowed)
        return 0;
    gpointer found;
    if (g_hash_table_lookup_extended(module->interned, scratch->data, NULL, &found))
        return GPOINTER_TO_UINT(found);

    SpvId id = result_index ? module_new_id(module) : 0;
    g_hash_table_insert(module->interned, g_memdup2(scratch->data, instruction_size(scratch->data)),
                        GUINT_TO_POINTER(id));
    if (result_index)
        scratch->data[result_index] = id;
    words_move(&module->sections[section], scratch);
    return id;
}

void module_capability(Module *module, SpvCapability capability)
{
    words_push(begin_interned(module, SpvOpCapability), capability);
    intern(module, SECTION_CAPABILITIES, 0);
}

bool module_has_capability(const Module *module, SpvCapability capability)
{
    const uint32_t instruction[] = {2 << SpvWordCountShift | SpvOpCapability, capability};
    return g_hash_table_contains(module->interned, instruction);
}

void module_extension(Module *module, const char *name)
{
    words_push_string(begin_interned(module, SpvOpExtension), name);
    intern(module, SECTION_EXTENSIONS, 0);
}

static SpvId intern_text(Module *module, Section section, SpvOp op, const char *text)
{
    Words *words = begin_interned(module, op);
    words_push(words, 0);
    words_push_string(words, text);
    return intern(module, section, 1);
}

SpvId module_import(Module *module, const char *instruction_set)
{
    return intern_text(module, SECTION_IMPORTS, SpvOpExtInstImport, instruction_set);
}

SpvId module_string(Module *module, const char *text)
{
    return intern_text(module, SECTION_SOURCES, SpvOpString, text);
}

void module_name(Module *module, SpvId target, const char *name)
{
    Words *words = &module->sections[SECTION_NAMES];
    size_t start = words_begin(words, SpvOpName);
    words_push(words, target);
    words_push_string(words, name);
    words_end(words, start);
}

static void emit_about(Words *words, SpvOp op, const uint32_t *subject, size_t subject_count,
                       const uint32_t *operands, size_t count)
{
    size_t start = words_begin(words, op);
    words_append(words, subject, subject_count);
    words_append(words, operands, count);
    words_end(words, start);
}

void module_decorate(Module *module, SpvId target, const uint32_t *operands, size_t count)
{
    emit_about(&module->sections[SECTION_DECORATIONS], SpvOpDecorate, &target, 1, operands, count);
}

void module_decorate_member(Module *module, SpvId target, uint32_t member, const uint32_t *operands,
                            size_t count)
{
    emit_about(&module->sections[SECTION_DECORATIONS], SpvOpMemberDecorate,
               OPERANDS(target, member), operands, count);
}

void module_entry_point(Module *module, SpvExecutionModel model, SpvId function, const char *name,
                        const SpvId *interface, size_t count)
{
    Words *words = &module->sections[SECTION_ENTRY_POINTS];
    size_t start = words_begin(words, SpvOpEntryPoint);
    words_append(words, OPERANDS(model, function));
    words_push_string(words, name);
    words_append(words, interface, count);
    words_end(words, start);
}

void module_execution_mode(Module *module, SpvId function, const uint32_t *operands, size_t count)
{
    emit_about(&module->sections[SECTION_EXECUTION_MODES], SpvOpExecutionMode, &function, 1,
               operands, count);
}

SpvId module_variable(Module *module, SpvId pointer_type, SpvId initializer)
{
    SpvId id = module_new_id(module);
    emit_about(&module->sections[SECTION_GLOBALS], SpvOpVariable,
               OPERANDS(pointer_type, id, module_pointer_storage(module, pointer_type)),
               &initializer, initializer != 0);
    return id;
}

static SpvId define_type(Module *module, SpvId type, size_t offset)
{
    if (module->sections[SECTION_GLOBALS].length > offset)
        g_hash_table_insert(module->definitions, GUINT_TO_POINTER(type), GSIZE_TO_POINTER(offset));
    return type;
}

/* The capability that a type of this opcode needs when one operand has a certain value. */
static const struct {
    SpvOp op;
    unsigned index;
    uint32_t operand;
    SpvCapability capability;
} type_capabilities[] = {
    {SpvOpTypeInt, 0, 8, SpvCapabilityInt8},
    {SpvOpTypeInt, 0, 16, SpvCapabilityInt16},
    {SpvOpTypeInt, 0, 64, SpvCapabilityInt64},
    {SpvOpTypeFloat, 0, 16, SpvCapabilityFloat16},
    {SpvOpTypeFloat, 0, 64, SpvCapabilityFloat64},
    {SpvOpTypeVector, 1, 8, SpvCapabilityVector16},
    {SpvOpTypeVector, 1, 16, SpvCapabilityVector16},
    {SpvOpTypePointer, 0, SpvStorageClassGeneric, SpvCapabilityGenericPointer},
};

SpvId module_type(Module *module, SpvOp op, const uint32_t *operands, size_t count)
{
    size_t offset = module->sections[SECTION_GLOBALS].length;
    Words *words = begin_interned(module, op);
    words_push(words, 0);
    words_append(words, operands, count);
    SpvId type = intern(module, SECTION_GLOBALS, 1);
    if (module->sections[SECTION_GLOBALS].length == offset)
        return type;
    for (size_t i = 0; i < G_N_ELEMENTS(type_capabilities); i++) {
        if (type_capabilities[i].op == op &&
            operands[type_capabilities[i].index] == type_capabilities[i].operand)
            module_capability(module, type_capabilities[i].capability);
    }
    return define_type(module, type, offset);
}

SpvId module_distinct_type(Module *module, SpvOp op, const uint32_t *operands, size_t count)
{
    size_t offset = module->sections[SECTION_GLOBALS].length;
    SpvId type = module_new_id(module);
    emit_about(&module->sections[SECTION_GLOBALS], op, &type, 1, operands, count);
    return define_type(module, type, offset);
}

SpvId module_type_void(Module *module)
{
    return module_type(module, SpvOpTypeVoid, NULL, 0);
}

SpvId module_type_bool(Module *module)
{
    return module_type(module, SpvOpTypeBool, NULL, 0);
}

SpvId module_type_int(Module *module, uint32_t width)
{
    return module_type(module, SpvOpTypeInt, OPERANDS(width, 0));
}

SpvId module_type_float(Module *module, uint32_t width)
{
    return module_type(module, SpvOpTypeFloat, OPERANDS(width));
}

SpvId module_type_vector(Module *module, SpvId element, uint32_t length)
{
    return length == 1 ? element : module_type(module, SpvOpTypeVector, OPERANDS(element, length));
}

SpvId module_type_array(Module *module, SpvId element, uint64_t length)
{
    SpvId length_type = module_type_int(module, length > UINT32_MAX ? 64 : 32);
    return module_type(module, SpvOpTypeArray,
                       OPERANDS(element, module_constant_bits(module, length_type, length)));
}

SpvId module_type_pointer(Module *module, SpvStorageClass storage, SpvId pointee)
{
    return module_type(module, SpvOpTypePointer, OPERANDS(storage, pointee));
}

/* After an error the id may be no type; it then reads as an OpNop. */
static const uint32_t *type_definition(const Module *module, SpvId type)
{
    static const uint32_t nothing = SpvOpNop;
    gpointer offset;
    if (!g_hash_table_lookup_extended(module->definitions, GUINT_TO_POINTER(type), NULL, &offset))
        return &nothing;
    return module->sections[SECTION_GLOBALS].data + GPOINTER_TO_SIZE(offset);
}

SpvOp module_type_op(const Module *module, SpvId type)
{
    return *type_definition(module, type) & SpvOpCodeMask;
}

uint32_t module_type_operand(const Module *module, SpvId type, unsigned index)
{
    const uint32_t *definition = type_definition(module, type);
    return index + 2 < *definition >> SpvWordCountShift ? definition[index + 2] : 0;
}

SpvStorageClass module_pointer_storage(const Module *module, SpvId pointer_type)
{
    return module_type_operand(module, pointer_type, 0);
}

SpvId module_pointee(const Module *module, SpvId pointer_type)
{
    return module_type_operand(module, pointer_type, 1);
}

SpvId module_constant(Module *module, SpvOp op, SpvId type, const uint32_t *operands, size_t count)
{
    for (size_t i = 0; op == SpvOpConstantComposite && i < count; i++) {
        if (g_hash_table_contains(module->computed, GUINT_TO_POINTER(operands[i])))
            op = SpvOpSpecConstantComposite;
    }
    Words *words = begin_interned(module, op);
    words_append(words, OPERANDS(type, 0));
    words_append(words, operands, count);
    SpvId id = intern(module, SECTION_GLOBALS, 2);
    if (op == SpvOpSpecConstantOp || op == SpvOpSpecConstantComposite)
        g_hash_table_add(module->computed, GUINT_TO_POINTER(id));
    return id;
}

SpvId module_constant_bits(Module *module, SpvId type, uint64_t bits)
{
    SpvOp op = module_type_op(module, type);
    if (op == SpvOpTypeBool)
        return module_constant(module, bits & 1 ? SpvOpConstantTrue : SpvOpConstantFalse, type,
                               NULL, 0);
    if (op == SpvOpTypeVector) {
        SpvId lanes[16];
        uint32_t length = module_type_operand(module, type, 1);
        SpvId lane = module_constant_bits(module, module_type_operand(module, type, 0), bits);
        for (uint32_t i = 0; i < length; i++)
            lanes[i] = lane;
        return module_constant(module, SpvOpConstantComposite, type, lanes, length);
    }
    uint32_t width = module_type_operand(module, type, 0);
    if (width < 32)
        bits &= (1U << width) - 1;
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return module_constant(module, SpvOpConstant, type, words, width > 32 ? 2 : 1);
}

SpvId module_constant_u32(Module *module, uint32_t value)
{
    return module_constant(module, SpvOpConstant, module_type_int(module, 32), &value, 1);
}

SpvId module_constant_null(Module *module, SpvId type)
{
    return module_constant(module, SpvOpConstantNull, type, NULL, 0);
}

SpvId module_undef(Module *module, SpvId type)
{
    return module_constant(module, SpvOpUndef, type, NULL, 0);
}
