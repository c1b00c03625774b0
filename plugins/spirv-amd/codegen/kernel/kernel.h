/* What the two Kernel flavours, AMD's and OpenCL's, share.
 *
 * LLVM's pointers have no pointee and SPIR-V's need one. Nothing is inferred: a pointer keeps the
 * type that it is made with, is a pointer to bytes wherever it is passed or stored, and is cast at
 * each access. Kernel SPIR-V allows those casts, and its readers fold them away. */
#ifndef GANTRY_CODEGEN_KERNEL_H
#define GANTRY_CODEGEN_KERNEL_H

#include "lower/lower.h"

/* Newer than the headers that we build with. */
enum { CAPABILITY_HOST_ACCESS = 6187, DECORATION_HOST_ACCESS = 6188, HOST_ACCESS_READ_WRITE = 3 };

/* Where AMD's own writer puts functions. Its reader crashes on the extension's CodeSectionINTEL. */
#define FUNCTION_STORAGE SpvStorageClassGeneric

typedef struct {
    LLVMValueRef function;
    SpvId id;
    Words modes; /* Each is its length, then the mode and its arguments. */
} EntryPoint;

typedef struct {
    bool is_amd;
    bool computes_with_half;
    unsigned nontemporal; /* The kind of that metadata. */
    GArray *entry_points;

    Map callees;       /* A function that is called or pointed to -> its Value. */
    Map initializing;  /* The variables whose initializers are being lowered. */
    Map builtins;      /* A declared function, or a BuiltIn's row -> what is known of it. */
    Map loop_controls; /* A loop's header in the current function -> its control and parameter. */
    Map assembly;      /* Inline assembly -> its OpAsmINTEL. */
    SpvId assembly_target;
    GHashTable *inputs; /* The ids of the built-in variables. */
    GPtrArray *owned;   /* What the maps point to. */
} Kernel;

static inline Kernel *kernel_of(const Lowering *lowering)
{
    return lowering->state;
}

/* The hooks. */
void kernel_begin(Lowering *lowering, bool is_amd);
void kernel_finish(Lowering *lowering);
void kernel_free(void *state);
SpvStorageClass kernel_storage_class(Lowering *lowering, unsigned address_space);
Value kernel_constant(Lowering *lowering, LLVMValueRef constant);
void kernel_begin_function(Lowering *lowering, LLVMValueRef function);
/* Memory and arithmetic; calls go to `lower_call`, which returns false to leave one. */
bool kernel_instruction(Lowering *lowering, LLVMValueRef instruction,
                        bool (*lower_call)(Lowering *, LLVMValueRef));

/* Adds a capability and the extension that it comes with. */
void kernel_extension(Lowering *lowering, SpvCapability capability);
void kernel_linkage(Lowering *lowering, LLVMValueRef global, SpvId id, const char *name);
/* The integer in one operand of a metadata node. */
uint32_t kernel_metadata_int(LLVMValueRef node, unsigned index);

/* The type itself if it is storable, else as many bytes. */
LLVMTypeRef kernel_stored_type(Lowering *lowering, LLVMTypeRef type);
/* A pointer, cast to point to `pointee`. */
SpvId kernel_pointer(Lowering *lowering, LLVMValueRef pointer, LLVMTypeRef pointee);
/* The integer as wide as a pointer. */
LLVMTypeRef kernel_size_type(const Lowering *lowering);
SpvId kernel_resize(Lowering *lowering, Value integer, SpvId type, bool is_signed);
/* These emit, or outside a function make an OpSpecConstantOp. */
SpvId kernel_compute(Lowering *lowering, SpvOp op, SpvId type, const uint32_t *operands,
                     size_t count);
Value kernel_change_storage(Lowering *lowering, Value pointer, SpvStorageClass storage);
/* What a getelementptr makes of this base, as a pointer to bytes. */
Value kernel_offset_pointer(Lowering *lowering, LLVMValueRef address, Value base);

void kernel_lower_alloca(Lowering *lowering, LLVMValueRef instruction);
void kernel_lower_access(Lowering *lowering, LLVMValueRef instruction);
void kernel_lower_address(Lowering *lowering, LLVMValueRef instruction);
/* memcpy and its kin, and lifetimes. Returns false for any other call. */
bool kernel_lower_memory_intrinsic(Lowering *lowering, LLVMValueRef call);
/* Atomic loads and stores, atomicrmw, cmpxchg and fence. */
void kernel_lower_atomic(Lowering *lowering, LLVMValueRef instruction);

/* The rewrite for an atomicrmw that has no instruction; NULL for anything else. */
Rewrite *kernel_choose_for_atomic(Lowering *lowering, LLVMValueRef instruction);
/* The bit of MemorySemantics for an ordering; 0 for a relaxed one. */
uint32_t kernel_memory_order(LLVMAtomicOrdering ordering);

/* Whether a struct parameter is in private memory, as the `byval` of clang 19 is. A `byref` one is
 * in constant memory. */
bool kernel_is_private_copy(LLVMValueRef parameter);
/* The type of the value that stands for a kernel's struct parameter; NULL if it stays a pointer. */
LLVMTypeRef kernel_direct_type(Lowering *lowering, LLVMValueRef function, unsigned index);
SpvId kernel_function_type(Lowering *lowering, LLVMValueRef function);
/* Declares an imported function with this OpTypeFunction. */
SpvId kernel_import(Lowering *lowering, LLVMValueRef function, const char *name, SpvId type);
/* A function's id and OpTypeFunction. It is imported if it is only declared. */
Value kernel_callee(Lowering *lowering, LLVMValueRef function);
/* Calls a function directly. */
void kernel_lower_call(Lowering *lowering, LLVMValueRef call, LLVMValueRef function);
void kernel_add_entry_points(Lowering *lowering);
/* Lowers the variables that nothing uses but that others can name. */
void kernel_add_unused_variables(Lowering *lowering);

#endif
