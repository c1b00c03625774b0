/* The Vulkan flavour, as the folders in languages/ see it. A run is a list of stages (see
 * pipeline.c), each rewriting the LLVM module of a VulkanProgram, and then emission.
 * A stage that fails calls diagnose() on program->diagnostics. docs/vulkan.md lists the primitives
 * (calls named vulkan.*) that a stage or a library may leave in the module. */
#ifndef GANTRY_CODEGEN_VULKAN_H
#define GANTRY_CODEGEN_VULKAN_H

#include "lower/lower.h"

/* The address spaces that mean something. A pointer in any other goes where it came from. */
enum { VULKAN_SPACE_DEVICE = 1, VULKAN_SPACE_WORKGROUP = 3 };

/* In a kernel with this attribute, a pointer in the workgroup's space may also lead to device
 * memory. Its value is the bytes of static variables that were moved there. */
#define VULKAN_SPILLED_ATTRIBUTE "vulkan-spilled"

enum { VULKAN_SPEC_WORKGROUP_MEMORY = 3, VULKAN_PUSH_CONSTANT_LIMIT = 128 };

typedef enum {
    VULKAN_ARGUMENT_VALUE,
    VULKAN_ARGUMENT_POINTER,
    VULKAN_ARGUMENT_LOCAL,
    VULKAN_ARGUMENT_HIDDEN,
} VulkanArgumentKind;

typedef struct {
    char *name;
    VulkanArgumentKind kind;
    uint64_t offset;
    uint64_t size;
    uint32_t spec_id; /* Of a local argument. */
} VulkanArgument;

typedef enum {
    VULKAN_STORAGE_BUFFER,
    VULKAN_UNIFORM_BUFFER,
    VULKAN_PUSH_CONSTANT,
    VULKAN_STORAGE_TEXEL_BUFFER,
    VULKAN_UNIFORM_TEXEL_BUFFER,
} VulkanResourceKind;

/* Memory that the host binds. The offsets that the data layout gives `type` are the host's. */
typedef struct {
    const char *name;
    VulkanResourceKind kind;
    uint32_t set;
    uint32_t binding;
    uint32_t count;   /* The descriptors in the binding; 0 if it is no array. */
    uint32_t element; /* Each element of an array is a resource of its own. */
    LLVMTypeRef type; /* [0 x T] is a runtime array; a texel buffer is one, of its texels. */
    bool read_only;   /* Implied by the kinds that cannot be written. */
    bool is_signed;   /* Of a texel buffer of integers. */
    SpvImageFormat format;
    LLVMValueRef global; /* Set by vulkan_declare_resource(). */
} VulkanResource;

typedef struct {
    char *name;
    LLVMValueRef function;
    uint32_t workgroup_size[3]; /* Zeroes unless the source fixes it. */
    GArray *arguments;          /* VulkanArgument */
    uint64_t block_size;
    const VulkanResource *block; /* The arguments' block; NULL if there are none. */
    GPtrArray *resources;        /* The VulkanResources that it uses, but for `block`. */
    uint64_t workgroup_memory;   /* Static bytes. */
    bool has_dynamic_workgroup_memory;
} VulkanKernel;

typedef struct {
    char *name;
    uint64_t offset;
    uint64_t size;
    GBytes *initial; /* NULL when all zero. */
} VulkanVariable;

typedef struct {
    char *name;
    uint32_t id;
    uint32_t default_value;
} VulkanSpecConstant;

typedef struct VulkanInternals VulkanInternals;

typedef struct {
    Lowering *lowering;
    Diagnostics *diagnostics;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder; /* For any stage to use. */

    /* Settings, which a language's stage may change. */
    bool optimize;
    bool fixed_workgroup_size; /* LocalSize instead of specialization constants 0 to 2. */
    bool private_variables;    /* Mutable globals belong to the thread. */
    bool approximate_division; /* The language allows the device's division and root of floats. */
    uint64_t private_constant_limit;
    GPtrArray *strings; /* Owned texts, emitted in order as OpString. */

    /* Results. Kernels are listed by the arguments stage, and measured by the memory stage. */
    GPtrArray *kernels;     /* VulkanKernel */
    GPtrArray *resources;   /* VulkanResource */
    GArray *spec_constants; /* VulkanSpecConstant */
    GArray *variables;      /* VulkanVariable, in the data segment. */
    GArray *relocations;    /* uint64_t offsets in the data segment. */
    uint64_t data_size;
    uint64_t data_alignment;

    VulkanInternals *internals;
} VulkanProgram;

typedef struct {
    const char *name; /* For --print-after. */
    bool (*run)(VulkanProgram *program);
    /* For a language's stage, the shared stage that it follows. */
    bool (*after)(VulkanProgram *program);
} VulkanStage;

typedef struct {
    bool (*recognizes)(LLVMModuleRef module);
    /* Ends with an empty row. Stages that follow the same shared one run in this order. */
    const VulkanStage *stages;
} VulkanLanguage;

/* Defined in languages/languages.c. */
const VulkanLanguage *vulkan_language_of(LLVMModuleRef module);

bool vulkan_run_passes(VulkanProgram *program, const char *pipeline);
/* Inlines every call into the kernels. For a late stage that has added calls of its own. */
bool vulkan_inline(VulkanProgram *program);
bool vulkan_is_kernel(LLVMValueRef function);
/* The module's first kernel after `previous`, which may be NULL. Returns NULL after the last. */
LLVMValueRef vulkan_next_kernel(const VulkanProgram *program, LLVMValueRef previous);

/* Copies the description, and returns a global variable that stands for the memory. */
LLVMValueRef vulkan_declare_resource(VulkanProgram *program, const VulkanResource *resource);
/* Workgroup memory of as many bytes as this specialization constant says. One global for each id.
 */
LLVMValueRef vulkan_dynamic_workgroup_memory(VulkanProgram *program, uint32_t spec_id);

#endif
