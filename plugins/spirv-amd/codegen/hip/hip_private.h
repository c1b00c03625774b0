/* What the files of HIP's device side share. */
#ifndef GANTRY_CODEGEN_HIP_PRIVATE_H
#define GANTRY_CODEGEN_HIP_PRIVATE_H

#include "../../runtime/abi.h"
#include "builtins/library.h"
#include "hip.h"
#include "vulkan/cfg.h"
#include "vulkan/stages.h"

/* A kernel's HipKernelFlags pass from hip_lower to hip_describe in this attribute. */
#define HIP_FLAGS_ATTRIBUTE "hip-flags"

extern const BitcodeLibrary hip_library;

/* A call that threads make together. */
typedef struct {
    const char *name;
    const char *body;
    bool spans_block; /* else a warp */
    bool needs_sums;
    uint32_t kernel_flags;
} HipSync;

bool hip_is_module(const VulkanProgram *program);
/* NULL if the instruction is no such call. */
const HipSync *hip_sync_of(LLVMValueRef instruction);

/* The variables, arguments and loaded values that a pointer may be derived from. */
GPtrArray *hip_pointer_origins(LLVMValueRef pointer);
void hip_sync_warp_before(VulkanProgram *program, LLVMValueRef instruction);
/* Lets a block's other threads run while one waits for them in a loop. */
void hip_take_turns_polling(VulkanProgram *program, LLVMValueRef kernel);
/* Keeps a warp in step wherever its lanes may talk through shared memory. */
void hip_add_implied_syncs(VulkanProgram *program, LLVMValueRef kernel);
/* The set of blocks that some threads of a block may run without the others. */
GHashTable *hip_divergent_blocks(const Cfg *cfg, LLVMBasicBlockRef exit);
/* Rewrites a kernel with one exit so that all threads make every HipSync call. */
bool hip_keep_in_step(VulkanProgram *program, LLVMValueRef kernel, LLVMBasicBlockRef exit);

#endif
