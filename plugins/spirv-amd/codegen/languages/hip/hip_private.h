/* What the files of HIP's device side share. */
#ifndef GANTRY_CODEGEN_HIP_PRIVATE_H
#define GANTRY_CODEGEN_HIP_PRIVATE_H

#include "../../../common/abi.h"
#include "languages/opencl/library.h"
#include "vulkan/stages.h"

/* A kernel's HipKernelFlags pass from hip_lower to hip_describe in this attribute. */
#define HIP_FLAGS_ATTRIBUTE "hip-flags"

/* A kernel that may call printf has this attribute. */
#define HIP_PRINTS_ATTRIBUTE "hip-prints"

/* The shared memory that any device is taken to have. */
enum { HIP_LEAST_SHARED_LIMIT = 32 << 10 };

extern const BitcodeLibrary hip_library;

/* Before inlining: links our stand-ins for AMD's device library and intrinsics. */
bool hip_prepare(VulkanProgram *program);
/* After inlining: makes explicit where a warp's lanes must be in step, before the optimiser can
 * move an access past another lane's. */
bool hip_order_accesses(VulkanProgram *program);
/* After optimisation: gives warps and barriers their meaning. */
bool hip_lower(VulkanProgram *program);
/* Once memory is laid out: adds the manifest that the runtime reads. */
bool hip_describe(VulkanProgram *program);
/* Once no stage adds loops any more: turns off hip_lower's check in the kernels that have none. */
bool hip_drop_needless_loop_checks(VulkanProgram *program);

/* printf.c: corrects the calls into which clang has expanded each printf, before any optimisation.
 */
void hip_correct_printf(VulkanProgram *program);

/* assembly.c: replaces the inline assembly that has a plain meaning. */
void hip_translate_assembly(VulkanProgram *program);

/* spill.c: copies each finished kernel whose shared memory may not fit a device. */
void hip_add_spilled_copies(VulkanProgram *program);

/* syncs.c. A sync is a point that the threads of a warp or of a block must reach together. */
typedef enum {
    HIP_SYNC_SHUFFLE,
    HIP_SYNC_BALLOT,
    HIP_SYNC_ANY,
    HIP_SYNC_WARP,
    HIP_SYNC_BARRIER,
    HIP_SYNC_BARRIER_SUM,
    HIP_SYNC_YIELD,
    HIP_SYNC_ARRIVE,
    HIP_SYNC_END_ROUND,
} HipSyncKind;

/* A call of hip_sync_NAME that threads make together. */
typedef struct {
    const char *name;
    bool has_result;
    bool spans_block; /* Otherwise it spans a warp. */
    bool needs_sums;  /* Its body adds up values in shared memory. */
    uint32_t kernel_flags;
} HipSync;

/* NULL if the instruction is no such call. */
const HipSync *hip_sync_of(LLVMValueRef instruction);
bool hip_is_sync(LLVMValueRef instruction, HipSyncKind kind);
/* Any form of __syncthreads. */
bool hip_is_barrier(LLVMValueRef instruction);
LLVMValueRef hip_build_sync(VulkanProgram *program, HipSyncKind kind, LLVMValueRef *arguments,
                            unsigned count);
/* Calls a body that shares the syncs' state, but that a thread runs by itself. A `result` of NULL
 * stands for void. */
LLVMValueRef hip_build_with_state(VulkanProgram *program, const char *name, LLVMTypeRef result,
                                  LLVMValueRef *arguments, unsigned count);
/* Replaces each sync with a call of its body. Returns the HipKernelFlags that the bodies need.
 * `serve_rows` says that all of them are there for hip_order_row_updates. */
uint32_t hip_give_syncs_bodies(VulkanProgram *program, LLVMValueRef kernel, bool serve_rows);
/* Whether the shared variable is one that those bodies keep for themselves. */
bool hip_is_sync_variable(LLVMValueRef variable);

/* aliases.c: a set of places, with a bit for each shared variable and one for global memory.
 * Variables share bits when there are more of them. */
typedef uint32_t HipTargets;
enum {
    HIP_SHARED_TARGET_COUNT = 28,
    HIP_TARGET_GLOBAL = 1 << HIP_SHARED_TARGET_COUNT,
    HIP_TARGETS_SHARED = HIP_TARGET_GLOBAL - 1,
};

typedef struct HipAliases HipAliases;
HipAliases *hip_aliases_new(const Cfg *cfg);
void hip_aliases_free(HipAliases *aliases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HipAliases, hip_aliases_free)
/* Empty if no other thread can write there. */
HipTargets hip_targets_of(HipAliases *aliases, LLVMValueRef pointer);
GPtrArray *hip_shared_variables(LLVMValueRef kernel);
bool hip_may_write(LLVMValueRef instruction);

/* hazards.c: keeps a warp in step wherever its lanes may talk through memory. Without
 * `orders_stores`, plain stores to shared memory are taken to be in order already. */
void hip_add_implied_syncs(VulkanProgram *program, LLVMValueRef kernel, bool orders_stores);
/* In `v[threadIdx.y] += x` a whole row of lanes loads one word of global memory, and must have done
 * so before any of them stores it. This puts a sync before each such store. */
void hip_order_row_updates(VulkanProgram *program, LLVMValueRef kernel);

/* retries.c. `instructions` are the loop's, and it must have a preheader. */
bool hip_is_retry_loop(const Cfg *cfg, const CfgNode *header, const GPtrArray *instructions);

/* polling.c */
bool hip_may_poll(LLVMValueRef kernel);
/* Lets a block's other warps run while one waits for them in a loop. Each loop must have one entry
 * and a preheader. Returns whether any polls. */
bool hip_take_turns_polling(VulkanProgram *program, LLVMValueRef kernel);

/* The one block that returns, and the one by which all threads that trap reach it. */
typedef struct {
    LLVMBasicBlockRef exit, trap;
} HipEnds;

/* divergence.c: the set of blocks that some threads of a block may run without the others. */
GHashTable *hip_divergent_blocks(const Cfg *cfg, HipEnds ends);
/* The same, but a thread does not count as diverging if it traps, or ends with nothing more to
 * write. All other threads meet at each barrier outside this set. */
GHashTable *hip_divergent_blocks_for_barriers(const Cfg *cfg, HipEnds ends);

/* lockstep.c: rewrites a kernel so that all threads make every HipSync call. */
bool hip_keep_in_step(VulkanProgram *program, LLVMValueRef kernel, HipEnds ends);

/* lower.c */

/* Moves phis, and values that cross blocks, to memory. */
bool hip_demote_values(VulkanProgram *program, LLVMValueRef kernel);
/* Brings them back. */
bool hip_promote_values(VulkanProgram *program, LLVMValueRef kernel);

#endif
