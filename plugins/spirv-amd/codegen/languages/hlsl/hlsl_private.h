/* What the files of the HLSL stage share. Clang lays a buffer out differently from the host, which
 * follows DirectX: clang gives a float3 16 bytes, and aligns no struct member. So each buffer has a
 * Packing, which holds both sets of offsets, and every access is rewritten from clang's offset to
 * the host's. A thread's own memory keeps clang's offsets. */
#ifndef GANTRY_CODEGEN_HLSL_PRIVATE_H
#define GANTRY_CODEGEN_HLSL_PRIVATE_H

#include "vulkan/stages.h"

#include <string.h>

enum {
    HLSL_SPACE_INPUT = 7,
    HLSL_SPACE_CBUFFER = 12,
    HLSL_SPACE_PUSH_CONSTANT = 13,
    HLSL_SPACE_FIRST_FREE = 64,
};

/* One place in a buffer's type: a number, a struct of `members`, or `count` of `element`. */
typedef struct Packing {
    uint64_t offset, host_offset; /* Within the struct that it is a member of. */
    uint64_t size, host_size;
    uint64_t host_alignment;
    bool starts_row;    /* In a cbuffer. */
    LLVMTypeRef number; /* Of a scalar, and of a vector, which is an array too. */
    GPtrArray *members;
    struct Packing *element;
    uint64_t count, stride, host_stride;
} Packing;

/* A descriptor binding. Each resource in it has a number, which stands for its handle. */
typedef struct Binding {
    VulkanResource resource; /* All but the type and the element. */
    LLVMTypeRef handle_type;
    const Packing *layout; /* Of one item, where the type is a runtime array. */
    uint32_t first_number;
    uint32_t order;   /* Among the implicit ones. */
    bool is_implicit; /* The source leaves its number to us. */
    bool is_counter;
    bool is_used;
    struct Binding *counter;
} Binding;

/* A struct as the source declares it, with its bases' members first. */
typedef struct {
    char *name;
    GByteArray *matrix_rows; /* For each member; 0 unless it is a matrix or an array of them. */
    unsigned inherited;
    bool has_bit_field;
} Declaration;

typedef struct {
    VulkanProgram *program;
    LLVMValueRef *kernels; /* Ends in NULL. */
    GPtrArray *declarations;
    GPtrArray *layouts;      /* Owns them all. */
    GHashTable *cbuffers;    /* From a cbuffer's struct type to its Packing. */
    GPtrArray *bindings;     /* Binding, as they are met. */
    GHashTable *binding_ids; /* From a text that tells bindings apart to the Binding. */
    GPtrArray *globals;      /* Each resource's global, by number. */
    bool is_row_major;
} Shader;

/* prepare.c turns entry points into kernels, resources into globals, and clang's intrinsics into
 * primitives. */
bool hlsl_prepare(VulkanProgram *program);

/* corrections.c */
bool corrections_apply(Shader *shader);

/* declarations.c */
void declaration_free(void *declaration);
void declarations_read(Shader *shader);
/* Where an error about the global variable of this name belongs; NULL if that is not known. */
LLVMValueRef declaration_place(const Shader *shader, const char *name);
/* Of a struct type; NULL if it is not known. */
const Declaration *declaration_of(const Shader *shader, LLVMTypeRef type);

/* layout.c. Those that make a Packing diagnose what they cannot describe, and then give NULL. */
void layout_free(void *layout);
/* As in a structured buffer: each number is aligned to its own size, and nothing else is. */
Packing *layout_structured(Shader *shader, LLVMTypeRef type);
/* `variables` are the members' globals, by the struct's index; NULL for padding. */
Packing *layout_cbuffer(Shader *shader, LLVMTypeRef type, const LLVMValueRef *variables);
/* A type whose offsets are the host's, and whose size is a multiple of `unit`. */
LLVMTypeRef layout_host_type(VulkanProgram *program, const Packing *layout, uint64_t unit);
bool layout_is_padding(LLVMTypeRef type);

/* access.c. Rewrites every access through `pointer` into one through `host`, at the host's offset.
 * Nothing uses `pointer` afterwards. */
void access_translate(Shader *shader, LLVMValueRef pointer, const Packing *layout,
                      LLVMValueRef host);
/* What an address is an offset from. */
LLVMValueRef access_base(LLVMValueRef address);
/* The address of item `index` of an array. */
LLVMValueRef access_item(VulkanProgram *program, LLVMValueRef array, uint64_t stride,
                         LLVMValueRef index);

/* bindings.c */
void binding_free(void *binding);
/* A typed buffer's number of lanes is known only from the name of the function that binds it. This
 * records the number on the binding call, before inlining removes that function. */
void bindings_note_lanes(VulkanProgram *program, LLVMValueRef function);
/* The binding whose handle this value is a call for, else NULL. */
Binding *binding_of(Shader *shader, LLVMValueRef value);
/* Numbers the implicit bindings, and declares those that are used. */
bool bindings_declare(Shader *shader);
/* What a buffer's handle says that it holds: an item's type, or a cbuffer's struct. */
LLVMTypeRef binding_content_type(LLVMTypeRef handle_type);

static inline uint32_t binding_resources(const Binding *binding)
{
    return MAX(binding->resource.count, 1);
}

/* handles.c */
bool handle_type_is_within(LLVMTypeRef type);
void handles_mark_used(Shader *shader, LLVMValueRef kernel);
void handles_lower(Shader *shader, LLVMValueRef kernel);

/* intrinsics.c */
void intrinsics_lower_hlsl(VulkanProgram *program, LLVMValueRef kernel);
/* A built-in input variable, as a scalar or as a vector of its first components. */
LLVMValueRef intrinsics_read_input(VulkanProgram *program, SpvBuiltIn input, LLVMTypeRef type);

static inline unsigned hlsl_metadata_kind(const VulkanProgram *program, const char *name)
{
    return LLVMGetMDKindIDInContext(program->context, name, strlen(name));
}

static inline bool hlsl_calls(LLVMValueRef value, const char *prefix)
{
    return g_str_has_prefix(ir_callee_name(value), prefix);
}

#endif
