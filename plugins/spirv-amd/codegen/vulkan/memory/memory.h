/* The memory stage's parts. Each pointer is reduced to where it may point (origins.c) and to a byte
 * offset there (offsets.c). Each variable takes the first type that suits all its accesses
 * (shapes.c, objects.c), and each access becomes paths into that type (access.c, atomics.c). */
#ifndef GANTRY_CODEGEN_VULKAN_MEMORY_H
#define GANTRY_CODEGEN_VULKAN_MEMORY_H

#include "vulkan/stages.h"

/* value * scale bytes. The value is an i32. */
typedef struct {
    LLVMValueRef value;
    int64_t scale;
    int64_t limit; /* The value is known to lie in [0, limit); 0 if it is not. */
} Term;

enum { MAX_TERMS = 6 };

/* A byte offset as a sum, from which the indices into a type can be read off. */
typedef struct {
    int64_t constant;
    unsigned count;
    Term terms[MAX_TERMS];
} Offset;

typedef enum { KIND_PRIVATE, KIND_WORKGROUP, KIND_RESOURCE, KIND_COUNT } VariableKind;

/* An alloca or a global. Those of one kind that one pointer may reach are joined in a group, which
 * becomes one VulkanObject; the fields from `members` on are those of the group's leader. */
typedef struct Variable {
    LLVMValueRef value;
    LLVMTypeRef type;
    VariableKind kind;
    unsigned index;
    bool is_dynamic;
    bool escapes;
    Offset base; /* Within the group. */
    struct Variable *parent;

    GPtrArray *members;
    GArray *uses; /* Access */
    VulkanObject *object;
} Variable;

typedef struct {
    bool device;
    Variable *variables[KIND_COUNT];
} Origin;

typedef struct {
    Origin origin;
    bool has_residue; /* The offset is `residue` plus a multiple of `modulus`. */
    int64_t residue, modulus;
    Offset offset;
} Pointer;

/* The analysis of one kernel. */
typedef struct {
    VulkanProgram *program;
    VulkanKernel *kernel;
    GPtrArray *instructions; /* In reverse post-order, as they were at the start. */
    GPtrArray *variables;    /* Variable */
    GHashTable *pointers;    /* From a value to its Pointer. */
} Memory;

typedef struct {
    VulkanObject *object; /* NULL for device memory. */
    LLVMValueRef address; /* In device memory: an i64, or a <2 x i32> if `offset` is zero. */
    Offset offset;
    uint64_t alignment;
    bool is_volatile;
} Place;

typedef struct {
    LLVMValueRef instruction;
    Place place;
} Access;

/* origins.c */
bool origins_find(Memory *memory);
/* NULL for a value that points nowhere. */
Pointer *origins_pointer(const Memory *memory, LLVMValueRef value);
Variable *origins_group(Variable *variable);
bool origins_has_variable(const Origin *origin);
/* Whether the instruction's pointer comes from the pointers among its operands. */
bool origins_passes_on(LLVMValueRef instruction);
/* The operand that a load, store or atomic goes through; -1 for any other instruction. */
int origins_address_operand(LLVMValueRef instruction);

/* offsets.c */
void offsets_find(Memory *memory);
/* The i64 that a getelementptr adds. */
LLVMValueRef offsets_of_gep(VulkanProgram *program, LLVMValueRef gep);
/* What it adds when its other indices are zero. It may be a constant expression. */
int64_t offsets_constant_of_gep(VulkanProgram *program, LLVMValueRef gep);
/* The alloca or global below casts and getelementptrs, or NULL. Adds their constant parts. */
LLVMValueRef offsets_variable(VulkanProgram *program, LLVMValueRef pointer, int64_t *offset);
/* Builds offset / divisor, which must divide each part. */
LLVMValueRef offset_value(VulkanProgram *program, const Offset *offset, int64_t divisor);
void offset_add_term(VulkanProgram *program, Offset *offset, Term term);
int64_t offset_floor_divide(int64_t value, int64_t divisor);

/* shapes.c */
/* A type of the same size and offsets, made of numbers, with every byte of padding a member. With
 * `whole_words`, whatever is smaller than 32 bits is covered by words. */
LLVMTypeRef shape_of(VulkanProgram *program, LLVMTypeRef type, bool whole_words);
LLVMTypeRef shape_struct(VulkanProgram *program, LLVMTypeRef *members, unsigned count);
/* The alignment that Vulkan's layout rules give the type, or 0 if it breaks them. */
uint64_t shape_layout_alignment(VulkanProgram *program, LLVMTypeRef type, bool is_uniform);
bool shape_is_valid_block(VulkanProgram *program, LLVMTypeRef type, bool is_uniform);
/* The member of a struct that holds the byte at `offset`. */
unsigned shape_member_at(VulkanProgram *program, LLVMTypeRef type, uint64_t offset);

/* objects.c */
/* Lays out each group and gives it an object. */
bool objects_create(Memory *memory);
/* Gives the group's object the first type that suits its uses. */
bool objects_choose_type(Memory *memory, Variable *group);

/* copies.c */
void copies_expand(VulkanProgram *program, LLVMValueRef function);

/* access.c */
enum { MAX_PATH_LENGTH = 24 };

/* The way to one SPIR-V pointer. */
typedef struct {
    LLVMValueRef indices[MAX_PATH_LENGTH];
    unsigned length;
    LLVMTypeRef type;
    LLVMValueRef shift; /* For a part of a number: the bits below it, as an i32. */
} Path;

/* The type that a load, store or atomic moves. */
LLVMTypeRef access_type(LLVMValueRef instruction);
bool access_is_shared(const Place *place);
/* Whether the object's present type suits the access without punning. */
bool access_suits_type(VulkanProgram *program, const Access *access);
/* The path to one integer that holds all of `type`. */
bool access_find_word(VulkanProgram *program, const Place *place, LLVMTypeRef type, Path *path);
LLVMValueRef access_call(VulkanProgram *program, VulkanAccess access, const Path *path,
                         LLVMValueRef *values, unsigned count);
/* The part that the path names, of a value of the path's type. */
LLVMValueRef access_extract(VulkanProgram *program, const Path *path, LLVMValueRef whole,
                            LLVMTypeRef type);
LLVMValueRef access_insert(VulkanProgram *program, const Path *path, LLVMValueRef whole,
                           LLVMValueRef part);
LLVMValueRef access_load(VulkanProgram *program, const Place *place, LLVMTypeRef type);
void access_store(VulkanProgram *program, const Place *place, LLVMValueRef value);

/* atomics.c */
/* Returns the instruction's value; NULL for a store. */
LLVMValueRef atomics_lower(VulkanProgram *program, const Access *access);

#endif
