/* The thread sanitizer's checks of barriers. A ballot tells which lanes of a warp have come to one.
 * Lanes that have left the kernel are not missed, since no GPU waits for them. */
#include "sanitize.h"

#include <string.h>

typedef struct {
    bool reaches_barrier;
    bool reaches_write;
} Future;

static bool has_any(const CfgNode *node, bool (*matches)(LLVMValueRef))
{
    FOR_EACH_INSTRUCTION (instruction, node->block)
        if (matches(instruction))
            return true;
    return false;
}

static Future *find_futures(const Cfg *cfg)
{
    Future *futures = g_new(Future, cfg->count);
    FOR_EACH_NODE (node, cfg)
        futures[node->index] =
            (Future){has_any(node, hip_is_barrier), has_any(node, hip_may_write)};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (unsigned i = cfg->count; i--;) {
            const GPtrArray *successors = cfg->nodes[i].successors;
            for (unsigned j = 0; j < successors->len; j++) {
                Future next = futures[((CfgNode *)successors->pdata[j])->index];
                has_grown |= next.reaches_barrier > futures[i].reaches_barrier ||
                             next.reaches_write > futures[i].reaches_write;
                futures[i].reaches_barrier |= next.reaches_barrier;
                futures[i].reaches_write |= next.reaches_write;
            }
        }
    }
    return futures;
}

/* Whether a write follows that threads also come to by another way than through `start`. */
static bool rejoins_for_write(const Cfg *cfg, const Future *futures, const CfgNode *start)
{
    FOR_EACH_NODE (node, cfg) {
        for (unsigned i = 0; cfg_dominates(start, node) && i < node->successors->len; i++) {
            const CfgNode *next = node->successors->pdata[i];
            if (!cfg_dominates(start, next) && futures[next->index].reaches_write)
                return true;
        }
    }
    return false;
}

/* Whether a thread that goes here has nothing more to do, or is in a branch that ends in `return`.
 * Only the block's name tells such a branch from the code after a loop. */
static bool is_way_out(const Cfg *cfg, const Future *futures, const CfgNode *node)
{
    Future future = futures[node->index];
    return !future.reaches_barrier &&
           (!future.reaches_write ||
            (!g_str_has_prefix(LLVMGetBasicBlockName(node->block), "if.else") &&
             !strstr(LLVMGetBasicBlockName(node->block), ".end") &&
             !rejoins_for_write(cfg, futures, node)));
}

/* The note goes before the branch, since the lanes that stay may get to the barrier first. */
static void note_ending_lanes(Checker *checker)
{
    LLVMBuilderRef builder = checker->program->builder;
    g_autoptr(Cfg) cfg = cfg_new(checker->kernel);
    g_autofree Future *futures = find_futures(cfg);
    FOR_EACH_NODE (node, cfg) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
        for (unsigned i = 0; LLVMIsABranchInst(branch) && node->successors->len == 2 && i < 2;
             i++) {
            const CfgNode *other = node->successors->pdata[!i];
            if (!futures[other->index].reaches_barrier ||
                !is_way_out(cfg, futures, node->successors->pdata[i]))
                continue;
            ir_build_before(checker->program, branch);
            LLVMValueRef condition = LLVMGetCondition(branch);
            condition = i ? LLVMBuildNot(builder, condition, "") : condition;
            checker_call(checker, "end_lane",
                         IR_VALUES(build_resize(builder, condition, 32, false)));
        }
    }
}

bool barriers_add_checks(Checker *checker)
{
    VulkanProgram *program = checker->program;
    g_autoptr(GPtrArray) instructions = ir_instructions(checker->kernel);
    bool has_barriers = false;
    for (unsigned i = 0; i < instructions->len; i++) {
        CheckedAccess barrier = {instructions->pdata[i], .kind = HIP_ACCESS_BARRIER,
                                 .size = ir_i32(program, 0)};
        if (!hip_is_barrier(barrier.instruction))
            continue;
        has_barriers = true;
        ir_build_before(program, barrier.instruction);
        LLVMValueRef present =
            hip_build_sync(program, HIP_SYNC_BALLOT, IR_VALUES(ir_i32(program, 1)));
        ir_add_attribute(program, LLVMGetCalledValue(present), "convergent");
        checker_call(checker, "barrier", IR_VALUES(checker_site(checker, &barrier, NULL), present));
    }
    if (has_barriers)
        note_ending_lanes(checker);
    return has_barriers;
}
