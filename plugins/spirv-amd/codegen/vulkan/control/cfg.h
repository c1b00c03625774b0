/* A snapshot of a function's control flow: its reachable blocks in reverse post-order, their
 * dominators, and their natural loops. */
#ifndef GANTRY_CODEGEN_VULKAN_CFG_H
#define GANTRY_CODEGEN_VULKAN_CFG_H

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

typedef struct CfgNode CfgNode;

struct CfgNode {
    LLVMBasicBlockRef block;
    unsigned index;          /* In reverse post-order. */
    GPtrArray *predecessors; /* One for each edge. */
    GPtrArray *successors;
    CfgNode *dominator;   /* The immediate one; NULL for the entry. */
    CfgNode *loop;        /* The header of the innermost loop; a header is its own. */
    CfgNode *outer_loop;  /* For a header, the header of the next loop around its own. */
    unsigned first, last; /* The span of its subtree in a walk of the dominator tree. */
};

typedef struct {
    CfgNode *nodes;
    unsigned count;
    GHashTable *by_block;
} Cfg;

#define FOR_EACH_NODE(node, cfg)                                                                   \
    for (CfgNode * (node) = (cfg)->nodes; (node) < (cfg)->nodes + (cfg)->count; (node)++)

Cfg *cfg_new(LLVMValueRef function);
void cfg_free(Cfg *cfg);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cfg, cfg_free)

/* NULL for a block that cannot be reached. */
CfgNode *cfg_node(const Cfg *cfg, LLVMBasicBlockRef block);
/* The node of the instruction's block. */
CfgNode *cfg_node_of(const Cfg *cfg, LLVMValueRef instruction);
/* A predecessor that closes a cycle which can be entered without passing `node`, or NULL. */
CfgNode *cfg_irreducible_predecessor(const CfgNode *node);
bool cfg_dominates(const CfgNode *dominator, const CfgNode *node);
CfgNode *cfg_common_dominator(CfgNode *left, CfgNode *right);
/* Whether a cycle has several entries. Such a cycle is no loop to the functions below. */
bool cfg_is_irreducible(const Cfg *cfg);
unsigned cfg_count_loops(const Cfg *cfg);
bool cfg_loop_contains(const CfgNode *header, const CfgNode *node);
bool cfg_runs_in_every_iteration(const CfgNode *node, const CfgNode *header);

#endif
