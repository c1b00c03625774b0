/* The SPIR-V module builder. It knows nothing of LLVM. A module is one growing buffer of words for
 * each section of the binary, so instructions may be added in any order. Types and constants are
 * interned by their words, and asking for a type records the capability that it needs. */
#ifndef GANTRY_CODEGEN_MODULE_H
#define GANTRY_CODEGEN_MODULE_H

#include <glib.h>
#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stdint.h>

#define SPIRV_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8)

enum { HEADER_WORDS = 5 };
/* An instruction's word count has 16 bits. */
enum { MAX_INSTRUCTION_WORDS = 0xFFFF };

/* Expands to the two arguments `operands, count`. Each operand is evaluated once. */
#define OPERANDS(...)                                                                              \
    (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

/* A buffer of words. All zeroes is the empty buffer. */
typedef struct {
    uint32_t *data;
    size_t length;
    size_t capacity;
    bool overflowed; /* It holds an instruction too long to encode. */
} Words;

/* Adds `count` words, and returns them for the caller to fill before the next addition. */
uint32_t *words_extend(Words *words, size_t count);
void words_push(Words *words, uint32_t word);
void words_append(Words *words, const uint32_t *data, size_t count);
void words_push_string(Words *words, const char *text);
void words_emit(Words *words, SpvOp op, const uint32_t *operands, size_t count);
/* An instruction of open length: begin, push its operands, then end with what begin returned. */
size_t words_begin(Words *words, SpvOp op);
void words_end(Words *words, size_t start);
/* Appends `source` to `words` and empties it. */
void words_move(Words *words, Words *source);
void words_clear(Words *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Words, words_clear)

/* In the order of the binary. */
typedef enum {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_MEMORY_MODEL,
    SECTION_ENTRY_POINTS,
    SECTION_EXECUTION_MODES,
    SECTION_SOURCES,
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_GLOBALS, /* Types, constants and variables. */
    SECTION_DECLARATIONS,
    SECTION_DEFINITIONS,
    SECTION_COUNT,
} Section;

typedef struct Module Module;

Module *module_new(uint32_t version);
void module_free(Module *module);
uint32_t module_version(const Module *module);
/* Raises the version, for a feature that needs it. */
void module_require_version(Module *module, uint32_t version);
void module_set_generator(Module *module, uint32_t generator);
SpvId module_new_id(Module *module);
Words *module_section(Module *module, Section section);
/* Returns the binary and empties the sections, or NULL if an instruction was too long. */
GBytes *module_finish(Module *module);

/* Each of these adds its instruction once, however often it is called. */
void module_capability(Module *module, SpvCapability capability);
void module_extension(Module *module, const char *name);
SpvId module_import(Module *module, const char *instruction_set);
SpvId module_string(Module *module, const char *text);
bool module_has_capability(const Module *module, SpvCapability capability);

void module_name(Module *module, SpvId target, const char *name);
/* The operands are the decoration and its arguments. */
void module_decorate(Module *module, SpvId target, const uint32_t *operands, size_t count);
void module_decorate_member(Module *module, SpvId target, uint32_t member, const uint32_t *operands,
                            size_t count);
void module_entry_point(Module *module, SpvExecutionModel model, SpvId function, const char *name,
                        const SpvId *interface, size_t count);
/* The operands are the mode and its arguments. */
void module_execution_mode(Module *module, SpvId function, const uint32_t *operands, size_t count);
/* A variable outside any function. `initializer` may be 0. */
SpvId module_variable(Module *module, SpvId pointer_type, SpvId initializer);

/* The operands are those after the result. Equal requests give the same type. */
SpvId module_type(Module *module, SpvOp op, const uint32_t *operands, size_t count);
/* A new aggregate or pointer type that no other request returns, so that it can be decorated. */
SpvId module_distinct_type(Module *module, SpvOp op, const uint32_t *operands, size_t count);
SpvId module_type_void(Module *module);
SpvId module_type_bool(Module *module);
/* Unsigned, as all integer types here are. */
SpvId module_type_int(Module *module, uint32_t width);
SpvId module_type_float(Module *module, uint32_t width);
/* A length of 1 gives the element itself. */
SpvId module_type_vector(Module *module, SpvId element, uint32_t length);
SpvId module_type_array(Module *module, SpvId element, uint64_t length);
SpvId module_type_pointer(Module *module, SpvStorageClass storage, SpvId pointee);

/* What defines a type: its opcode, and its operands counted from the one after the result. */
SpvOp module_type_op(const Module *module, SpvId type);
uint32_t module_type_operand(const Module *module, SpvId type, unsigned index);
SpvStorageClass module_pointer_storage(const Module *module, SpvId pointer_type);
SpvId module_pointee(const Module *module, SpvId pointer_type);

/* The operands are those after the result. Equal requests give the same constant. */
SpvId module_constant(Module *module, SpvOp op, SpvId type, const uint32_t *operands, size_t count);
/* A bool, integer or float with these bits, cut to its width; in every lane of a vector type. */
SpvId module_constant_bits(Module *module, SpvId type, uint64_t bits);
SpvId module_constant_u32(Module *module, uint32_t value);
SpvId module_constant_null(Module *module, SpvId type);
SpvId module_undef(Module *module, SpvId type);

#endif
