/* The calls that threads make together. They stay opaque until the kernel is laid out so that all
 * threads reach them, and then get their bodies from the library. */
#include "hip_private.h"
#include "library/state.h"

#include <string.h>

#define SYNC_PREFIX "hip_sync_"
#define BODY_PREFIX "hip_body_"
#define SUMS_NAME "hip.sums"
#define WARPS HIP_KERNEL_USES_WARPS

static const HipSync syncs[] = {
    [HIP_SYNC_SHUFFLE] = {"shuffle", .has_result = true,
                          .kernel_flags = WARPS | HIP_KERNEL_SHUFFLES},
    [HIP_SYNC_BALLOT] = {"ballot", .has_result = true, .needs_sums = true, .kernel_flags = WARPS},
    [HIP_SYNC_ANY] = {"any", .has_result = true, .needs_sums = true, .kernel_flags = WARPS},
    [HIP_SYNC_WARP] = {"warp", .kernel_flags = WARPS},
    [HIP_SYNC_BARRIER] = {"barrier", .spans_block = true},
    [HIP_SYNC_BARRIER_SUM] = {"barrier_sum", .has_result = true, .spans_block = true,
                              .needs_sums = true},
    [HIP_SYNC_YIELD] = {"yield", .has_result = true, .needs_sums = true, .kernel_flags = WARPS},
    [HIP_SYNC_ARRIVE] = {"arrive", .has_result = true, .spans_block = true, .needs_sums = true,
                         .kernel_flags = WARPS},
    [HIP_SYNC_END_ROUND] = {"end_round", .has_result = true, .spans_block = true,
                            .needs_sums = true},
};

/* The arguments that every body takes first: SYNC_STATE in library.h. */
enum { STATE_EXCHANGE, STATE_SUMS, STATE_PRIVATE, STATE_COUNT, MOST_OTHER_ARGUMENTS = 5 };

/* Above HIP_LEAST_SHARED_LIMIT, the shared memory of devices goes up in these steps. */
enum { SHARED_LIMIT_STEP = 16 << 10 };

const HipSync *hip_sync_of(LLVMValueRef instruction)
{
    const char *name = instruction ? ir_callee_name(instruction) : "";
    for (size_t i = 0; g_str_has_prefix(name, SYNC_PREFIX) && i < G_N_ELEMENTS(syncs); i++)
        if (strcmp(name + strlen(SYNC_PREFIX), syncs[i].name) == 0)
            return &syncs[i];
    return NULL;
}

bool hip_is_sync(LLVMValueRef instruction, HipSyncKind kind)
{
    return hip_sync_of(instruction) == &syncs[kind];
}

bool hip_is_barrier(LLVMValueRef instruction)
{
    return hip_is_sync(instruction, HIP_SYNC_BARRIER) ||
           hip_is_sync(instruction, HIP_SYNC_BARRIER_SUM);
}

LLVMValueRef hip_build_sync(VulkanProgram *program, HipSyncKind kind, LLVMValueRef *arguments,
                            unsigned count)
{
    g_autofree char *name = g_strconcat(SYNC_PREFIX, syncs[kind].name, NULL);
    LLVMTypeRef result =
        syncs[kind].has_result ? ir_int_type(program, 32) : LLVMVoidTypeInContext(program->context);
    return ir_call(program, name, result, arguments, count);
}

LLVMValueRef hip_build_with_state(VulkanProgram *program, const char *name, LLVMTypeRef result,
                                  LLVMValueRef *arguments, unsigned count)
{
    g_autofree char *full_name = g_strconcat(SYNC_PREFIX, name, NULL);
    return ir_call(program, full_name, result ?: LLVMVoidTypeInContext(program->context), arguments,
                   count);
}

static LLVMValueRef sums_variable(VulkanProgram *program)
{
    LLVMValueRef sums = LLVMGetNamedGlobal(program->module, SUMS_NAME);
    if (!sums) {
        LLVMTypeRef type = LLVMArrayType2(ir_int_type(program, 32), HIP_SUM_ROWS * HIP_SUM_COLUMNS);
        sums =
            LLVMAddGlobalInAddressSpace(program->module, type, SUMS_NAME, VULKAN_SPACE_WORKGROUP);
        LLVMSetLinkage(sums, LLVMInternalLinkage);
        LLVMSetInitializer(sums, LLVMGetUndef(type));
    }
    return sums;
}

bool hip_is_sync_variable(LLVMValueRef variable)
{
    return g_str_equal(ir_name(variable), SUMS_NAME) ||
           vulkan_spec_id_of(variable) == HIP_CONSTANT_SHUFFLE_BYTES;
}

/* A kernel that is sized to fill a device's shared memory has no room for the sums. They then
 * borrow the start of one of its variables, which this returns. */
static LLVMValueRef variable_to_borrow(const VulkanProgram *program, LLVMValueRef kernel)
{
    const uint64_t row = HIP_SUM_COLUMNS * sizeof(uint32_t);
    g_autoptr(GPtrArray) variables = hip_shared_variables(kernel);
    LLVMValueRef chosen = NULL;
    uint64_t total = 0;
    for (unsigned i = 0; i < variables->len; i++) {
        uint64_t size = ir_size(program, LLVMGlobalGetValueType(variables->pdata[i]));
        total += size;
        chosen = size >= row ? variables->pdata[i] : chosen;
    }
    uint64_t limit = MAX(ir_align_up(total, SHARED_LIMIT_STEP), HIP_LEAST_SHARED_LIMIT);
    return total + HIP_SUM_ROWS * row > limit ? chosen : NULL;
}

/* `arguments` begins with the state. */
static void replace_with_body(VulkanProgram *program, LLVMValueRef call, LLVMValueRef *arguments,
                              bool serves_rows)
{
    g_autofree char *body = g_strconcat(BODY_PREFIX, serves_rows ? "row_" : "",
                                        ir_callee_name(call) + strlen(SYNC_PREFIX), NULL);
    unsigned count = LLVMGetNumArgOperands(call);
    ir_build_before(program, call);
    for (unsigned i = 0; i < count; i++)
        arguments[STATE_COUNT + i] = LLVMGetOperand(call, i);
    ir_replace(call, ir_call(program, body, LLVMTypeOf(call), arguments, STATE_COUNT + count));
}

uint32_t hip_give_syncs_bodies(VulkanProgram *program, LLVMValueRef kernel, bool serve_rows)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    uint32_t flags = 0;
    bool needs_sums = false;
    for (unsigned i = 0; i < instructions->len; i++) {
        const HipSync *sync = hip_sync_of(instructions->pdata[i]);
        flags |= sync ? sync->kernel_flags : 0;
        needs_sums |= sync && sync->needs_sums;
        serve_rows &= !sync || sync == &syncs[HIP_SYNC_WARP] || sync == &syncs[HIP_SYNC_ANY];
    }
    LLVMValueRef none =
        LLVMConstNull(LLVMPointerTypeInContext(program->context, VULKAN_SPACE_WORKGROUP));
    LLVMTypeRef state =
        LLVMArrayType2(ir_int_type(program, 32), sizeof(HipThreadState) / sizeof(uint32_t));
    LLVMValueRef borrowed = needs_sums ? variable_to_borrow(program, kernel) : NULL;
    if (borrowed)
        LLVMSetAlignment(borrowed, MAX(LLVMGetAlignment(borrowed), sizeof(uint32_t)));
    LLVMValueRef arguments[STATE_COUNT + MOST_OTHER_ARGUMENTS] = {
        [STATE_EXCHANGE] = flags & HIP_KERNEL_SHUFFLES ? vulkan_dynamic_workgroup_memory(
                                                             program, HIP_CONSTANT_SHUFFLE_BYTES)
                                                       : none,
        [STATE_SUMS] = needs_sums ? borrowed ?: sums_variable(program) : none,
        [STATE_PRIVATE] = ir_add_variable(program, kernel, state),
    };
    if (needs_sums)
        replace_with_body(program,
                          hip_build_with_state(program, "begin", NULL,
                                               IR_VALUES(ir_i32(program, borrowed != NULL))),
                          arguments, serve_rows);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef call = instructions->pdata[i];
        if (ir_calls_prefixed(call, SYNC_PREFIX)) {
            replace_with_body(program, call, arguments, serve_rows && hip_sync_of(call));
        } else if (flags && ir_calls(call, INPUT_LOCAL_ID)) {
            ir_build_before(program, call);
            ir_replace(call, ir_call(program, BODY_PREFIX "local_id", LLVMTypeOf(call),
                                     IR_VALUES(LLVMGetOperand(call, 0))));
        }
    }
    return flags ? flags | HIP_KERNEL_TAKES_BLOCK_SHAPE : 0;
}
