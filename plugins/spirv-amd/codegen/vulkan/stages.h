/* What the flavour's own stages share. After the memory stage no instruction touches memory: each
 * access is a call of VULKAN_ACCESS, which no LLVM pass can reshape, and a pointer is a number. */
#ifndef GANTRY_CODEGEN_VULKAN_STAGES_H
#define GANTRY_CODEGEN_VULKAN_STAGES_H

#include "control/cfg.h"
#include "edit.h"
#include "primitives.h"

/* Its arguments: the index of a VulkanAccess, the path, then the values that the operation takes.
 */
#define VULKAN_ACCESS "vulkan.access"

/* Each part of an object that a specialization constant sizes is a multiple of this. */
enum { VULKAN_DYNAMIC_ALIGNMENT = 16 };

/* One SPIR-V variable. */
typedef struct {
    SpvStorageClass storage;
    char *name;
    LLVMTypeRef type;
    uint64_t size;    /* Without the dynamic parts. */
    GArray *spec_ids; /* The sizes of the dynamic parts, which follow. */
    LLVMValueRef initializer;
    const VulkanResource *resource;
    SpvId id, pointer_type;
} VulkanObject;

typedef struct {
    SpvOp op;
    VulkanObject *object; /* NULL for device memory, where the path is one address. */
    unsigned path_length;
    unsigned alignment;
    bool is_volatile;
    SpvScope scope;
    LLVMAtomicOrdering ordering;
} VulkanAccess;

typedef struct {
    LLVMBasicBlockRef merge;
    LLVMBasicBlockRef next_iteration; /* NULL for a selection. */
} VulkanMerge;

struct VulkanInternals {
    GHashTable *resource_names; /* From a global's name to its VulkanResource. */
    GPtrArray *objects;         /* VulkanObject */
    GArray *accesses;           /* VulkanAccess */
    GHashTable *merges;         /* From the block that heads a construct to its VulkanMerge. */

    GHashTable *inputs;    /* From a built-in to the variable that kernels now use for it. */
    SpvId workgroup_size;  /* The constant, unless each kernel has its own. */
    GHashTable *spec_ids;  /* From a specialization constant to its id. */
    unsigned float_widths; /* 16, 32 and 64 as bits: those that the current kernel computes with. */
    unsigned kernels_emitted;
    unsigned false_conditions;        /* How many vulkan_build_false() has made. */
    GPtrArray *features, *properties; /* Needs that no SPIR-V capability implies. */
};

static inline VulkanProgram *vulkan_program(const Lowering *lowering)
{
    return lowering->state;
}

/* program.c */
VulkanProgram *vulkan_program_new(Lowering *lowering);
void vulkan_program_free(void *state);
const VulkanResource *vulkan_resource_of(const VulkanProgram *program, LLVMValueRef value);
bool vulkan_resource_is_read_only(const VulkanResource *resource);
bool vulkan_resource_is_texels(const VulkanResource *resource);
/* The constant that sizes a variable from vulkan_dynamic_workgroup_memory(), else 0. */
uint32_t vulkan_spec_id_of(LLVMValueRef global);
/* NULL if the instruction is no call of VULKAN_ACCESS. */
const VulkanAccess *vulkan_access_of(const VulkanProgram *program, LLVMValueRef instruction);
unsigned vulkan_minor_version(const VulkanProgram *program);

/* pipeline.c runs the stages, which follow in order. */
void vulkan_prepare(Lowering *lowering);
bool vulkan_mark_iterations(VulkanProgram *program);
bool vulkan_check_input(VulkanProgram *program);
bool vulkan_merge_dynamic_memory(VulkanProgram *program);
bool vulkan_optimize(VulkanProgram *program);
bool vulkan_settle_iterations(VulkanProgram *program);
bool vulkan_check_calls(VulkanProgram *program);
bool vulkan_place_variables(VulkanProgram *program);
bool vulkan_pass_arguments(VulkanProgram *program);
bool vulkan_stretch_locks(VulkanProgram *program);
bool vulkan_widen_fences(VulkanProgram *program);
bool vulkan_lower_memory(VulkanProgram *program);
bool vulkan_force_frame_pointer(VulkanProgram *program);
bool vulkan_contract(VulkanProgram *program);
bool vulkan_ensure_precision(VulkanProgram *program);
bool vulkan_hide_zeros(VulkanProgram *program);
bool vulkan_structure(VulkanProgram *program);
bool vulkan_guard_idle_loads(VulkanProgram *program);

/* passes.c */
/* Runs function passes, separated by commas, on each function that lacks the attribute optnone, and
 * then removes that attribute. */
bool vulkan_simplify(VulkanProgram *program, const char *passes);
bool vulkan_run_passes_on(VulkanProgram *program, LLVMValueRef function, const char *pipeline);
/* Whether some of LLVM's passes would take too long on the function. */
bool vulkan_has_many_blocks(LLVMValueRef function);

/* quirks/loop_limit.c: a stage that a language may run after the memory stage. */
bool vulkan_check_loop_limit(VulkanProgram *program);

/* checks.c: whether a kernel still calls a defined function. */
bool vulkan_has_calls(VulkanProgram *program, bool or_indirect);

/* undefined.c: call this after each pass that turns variables into values. */
void vulkan_freeze_undefined(VulkanProgram *program);

/* control/iterations.c: call this before the optimiser unrolls loops. */
void vulkan_keep_iterations(VulkanProgram *program);

/* control/locks.c: makes the instruction `last` part of the loop, by adding a back edge after it
 * that is never taken. */
void vulkan_extend_loop(VulkanProgram *program, LLVMBasicBlockRef header, LLVMValueRef last);

/* opaque.c */
/* Whether the device's subgroups are as narrow as lavapipe's. */
LLVMValueRef vulkan_build_is_narrow(VulkanProgram *program);
/* The condition on such a device, and false on any other. */
LLVMValueRef vulkan_build_if_narrow(VulkanProgram *program, LLVMValueRef condition);
/* A condition that is false, though no compiler can tell. */
LLVMValueRef vulkan_build_false(VulkanProgram *program);

/* quirks/filler_lanes.c */
/* Whether this is a lane that lavapipe has added to fill a subgroup. */
LLVMValueRef vulkan_build_is_filler(VulkanProgram *program);
/* The same value, in a form that lavapipe cannot tell from any other. */
LLVMValueRef vulkan_build_filler_exit(VulkanProgram *program, LLVMValueRef is_filler);

/* division.c. For floats or doubles, correctly rounded: */
LLVMValueRef vulkan_build_quotient(VulkanProgram *program, LLVMValueRef dividend,
                                   LLVMValueRef divisor);
LLVMValueRef vulkan_build_root(VulkanProgram *program, LLVMValueRef value);
/* For floats, within 2.5 ulp whatever the divisor. */
LLVMValueRef vulkan_build_close_quotient(VulkanProgram *program, LLVMValueRef dividend,
                                         LLVMValueRef divisor);
/* For doubles, within a few ulp if the divisor's reciprocal is a normal number. */
LLVMValueRef vulkan_build_fast_quotient(VulkanProgram *program, LLVMValueRef dividend,
                                        LLVMValueRef divisor);

/* memory/subscripts.c */
void vulkan_clamp_subscripts(VulkanProgram *program, LLVMValueRef function);

/* How far a pointer may be followed: through constant offsets, any offsets, or phis and selects. */
typedef enum { REACH_FIXED, REACH_OFFSETS, REACH_CHOICES } VulkanReach;

/* Whether the pointer is only used to read memory, and is stored nowhere. The use by the
 * instruction `except` does not count. */
bool vulkan_only_read(LLVMValueRef pointer, VulkanReach reach, LLVMValueRef except);

/* control/loops.c */
/* Nests loops that share a header. This must precede the optimiser, which would merge them. */
void vulkan_separate_loops(VulkanProgram *program, LLVMValueRef function);
/* Gives each loop of a function without phis a single entry, and returns the resulting graph. */
Cfg *vulkan_reduce_loops(VulkanProgram *program, LLVMValueRef function);

/* control/promote.c: like LLVM's mem2reg. No unreachable block may use a variable, or lead to a
 * reachable block. */
void vulkan_promote_variables(VulkanProgram *program, LLVMValueRef function);

/* emit/primitives.c */
void vulkan_describe_primitives(VulkanProgram *program);
void vulkan_emit_primitive(VulkanProgram *program, LLVMValueRef call);
SpvId vulkan_spec_constant(VulkanProgram *program, uint32_t id, const char *name, uint32_t value);
const VulkanKernel *vulkan_current_kernel(const VulkanProgram *program);
SpvId vulkan_workgroup_size(VulkanProgram *program);

/* emit/accesses.c */
void vulkan_emit_access(VulkanProgram *program, LLVMValueRef call);
void vulkan_emit_fence(VulkanProgram *program, LLVMValueRef fence);
/* `memory` has bit 0 for workgroup memory and bit 1 for the device's. */
void vulkan_emit_barrier(VulkanProgram *program, SpvScope scope, unsigned memory);
SpvId vulkan_object_id(VulkanProgram *program, VulkanObject *object);
SpvScope vulkan_scope_of(const VulkanProgram *program, LLVMValueRef atomic);

/* emit/texels.c */
SpvId vulkan_image_type(VulkanProgram *program, const VulkanObject *object);
/* The pointer through which an atomic reaches a texel. */
Value vulkan_texel_pointer(VulkanProgram *program, LLVMValueRef call, VulkanObject *object);
void vulkan_emit_texel_access(VulkanProgram *program, LLVMValueRef call,
                              const VulkanAccess *access);

/* emit/floats.c */
void vulkan_fence_halves(VulkanProgram *program, LLVMValueRef function);
void vulkan_emit_float_modes(VulkanProgram *program, SpvId function);
/* Emits float arithmetic that may not be rearranged. Returns false for anything else. */
bool vulkan_emit_exactly(Lowering *lowering, LLVMValueRef instruction);

/* emit/reflect.c */
/* Adds a name to `features` or `properties`, once. */
void vulkan_require(GPtrArray *names, const char *format, ...) G_GNUC_PRINTF(2, 3);
GString *vulkan_reflect(const VulkanProgram *program);

#endif
