/* The thread sanitizer's checks of shared memory, whose work is in library/races.cl. The kernel's
 * shared variables are laid end to end, and cut into cells as large as all its accesses allow. */
#include "sanitize.h"

#include <string.h>

enum { LARGEST_CELL = 16 };

typedef struct {
    Checker *checker;
    GHashTable *first_cells; /* Of each shared variable. */
    unsigned cell_shift;
    bool has_fences;
} CellLayout;

static GPtrArray *shared_targets(Checker *checker, const CheckedAccess *access)
{
    GPtrArray *variables = targets_list_variables(checker, access_pointer(access));
    for (unsigned i = variables->len; i--;)
        if (!variable_is_shared(variables->pdata[i]))
            g_ptr_array_remove_index(variables, i);
    return variables;
}

static unsigned choose_cell_shift(Checker *checker)
{
    uint64_t multiples = LARGEST_CELL;
    for (unsigned i = 0; i < checker->accesses->len; i++) {
        const CheckedAccess *access = &g_array_index(checker->accesses, CheckedAccess, i);
        g_autoptr(GPtrArray) variables = shared_targets(checker, access);
        if (variables->len)
            multiples |=
                access->alignment |
                (LLVMIsAConstantInt(access->size) ? LLVMConstIntGetZExtValue(access->size) : 1);
    }
    return g_bit_nth_lsf(multiples, -1);
}

static LLVMValueRef count_cells(const CellLayout *layout, LLVMValueRef bytes)
{
    LLVMBuilderRef builder = layout->checker->program->builder;
    bytes = build_by(builder, build_resize(builder, bytes, 32, false), LLVMAdd,
                     (1 << layout->cell_shift) - 1);
    return build_by(builder, bytes, LLVMLShr, layout->cell_shift);
}

/* Returns the number of cells. */
static LLVMValueRef lay_out(CellLayout *layout)
{
    VulkanProgram *program = layout->checker->program;
    g_autoptr(GPtrArray) variables = hip_shared_variables(layout->checker->kernel);
    LLVMValueRef count = ir_i32(program, 0);
    for (unsigned i = 0; i < variables->len; i++) {
        g_hash_table_insert(layout->first_cells, variables->pdata[i], count);
        count = build(program->builder, count, LLVMAdd,
                      count_cells(layout, variable_build_size(program, variables->pdata[i])));
    }
    return count;
}

static LLVMAtomicOrdering ordering_of(LLVMValueRef atomic)
{
    return LLVMIsAAtomicCmpXchgInst(atomic) ? LLVMGetCmpXchgSuccessOrdering(atomic)
                                            : LLVMGetOrdering(atomic);
}

/* Whether other warps may count on seeing what the thread did before this. */
static bool releases(const VulkanProgram *program, LLVMValueRef instruction)
{
    static const char *const within_warp[] = {"subgroup", "wavefront", "wavefront-one-as"};
    if (!LLVMIsAtomic(instruction) || LLVMIsALoadInst(instruction) ||
        ordering_of(instruction) < LLVMAtomicOrderingRelease)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(within_warp); i++)
        if (LLVMGetAtomicSyncScopeID(instruction) ==
            LLVMGetSyncScopeID(program->context, within_warp[i], strlen(within_warp[i])))
            return false;
    return true;
}

static bool acquires(LLVMValueRef instruction)
{
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
           (LLVMIsALoadInst(instruction) &&
            (LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction)));
}

/* Returns whether the kernel has a fence. */
static bool note_fences(Checker *checker)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(checker->kernel);
    bool has_fences = false;
    for (unsigned i = 0; i < instructions->len; i++)
        has_fences |= releases(checker->program, instructions->pdata[i]);
    for (unsigned i = 0; has_fences && i < instructions->len; i++) {
        ir_build_before(checker->program, instructions->pdata[i]);
        if (releases(checker->program, instructions->pdata[i]))
            checker_call(checker, "release", NULL, 0);
        if (acquires(instructions->pdata[i]))
            checker_call(checker, "acquire", NULL, 0);
    }
    return has_fences;
}

/* 32 bits of what a store writes, or NULL if that is no number of up to 64 bits. */
static LLVMValueRef hash_of_value(VulkanProgram *program, const CheckedAccess *access)
{
    LLVMBuilderRef builder = program->builder;
    if (access->kind != HIP_ACCESS_WRITE || !LLVMIsAStoreInst(access->instruction))
        return NULL;
    LLVMValueRef value = LLVMGetOperand(access->instruction, 0);
    if (ir_is_address(value))
        value = ir_reinterpret(program, value, ir_int_type(program, 64));
    if (ir_is_composite(LLVMTypeOf(value)) || ir_width(LLVMTypeOf(value)) > 64)
        return NULL;
    LLVMValueRef bits = build_resize(builder, build_bits(builder, value), 64, false);
    bits = build(builder, bits, LLVMXor, build_by(builder, bits, LLVMLShr, 32));
    return build_resize(builder, bits, 32, false);
}

static unsigned use_of(const CellLayout *layout, const CheckedAccess *access)
{
    static const unsigned uses[] = {
        [HIP_ACCESS_READ] = HIP_USE_READS,
        [HIP_ACCESS_WRITE] = HIP_USE_WRITES,
        [HIP_ACCESS_ATOMIC_READ] = HIP_USE_ATOMIC | HIP_USE_READS,
        [HIP_ACCESS_ATOMIC_WRITE] = HIP_USE_ATOMIC | HIP_USE_WRITES,
        [HIP_ACCESS_ATOMIC_UPDATE] = HIP_USE_ATOMIC | HIP_USE_READS | HIP_USE_WRITES,
    };
    unsigned use = uses[access->kind] | (layout->has_fences ? HIP_USE_AMID_FENCES : 0);
    if (!is_checked(access->instruction, SANITIZER_THREAD))
        return use & HIP_USE_WRITES ? HIP_USE_UNCHECKED : 0;
    /* A loop around a compare-and-swap reads its first guess with a plain load. */
    if (access->kind == HIP_ACCESS_READ &&
        g_hash_table_contains(layout->checker->swapped, access_pointer(access)))
        use |= HIP_USE_ATOMIC;
    return use;
}

static void check_access(const CellLayout *layout, const CheckedAccess *access)
{
    Checker *checker = layout->checker;
    VulkanProgram *program = checker->program;
    LLVMBuilderRef builder = program->builder;
    g_autoptr(GPtrArray) variables = shared_targets(checker, access);
    unsigned use = use_of(layout, access);
    if (!variables->len || !use)
        return;
    ir_build_before(program, access->instruction);
    LLVMValueRef size = build_resize(builder, access->size, 64, false);
    LLVMValueRef site = NULL, place = NULL, cell = ir_i32(program, HIP_SHADOW_CELLS);
    for (unsigned i = 0; i < variables->len; i++) {
        LLVMValueRef variable = variables->pdata[i];
        LLVMValueRef offset = variable_build_offset(program, variable, access_pointer(access));
        LLVMValueRef is_inside =
            build_fits(builder, offset, size, variable_build_size(program, variable));
        offset = build_resize(builder, offset, 32, false);
        LLVMValueRef own_site = checker_site(checker, access, variable);
        LLVMValueRef own_cell =
            build(builder, g_hash_table_lookup(layout->first_cells, variable), LLVMAdd,
                  build_by(builder, offset, LLVMLShr, layout->cell_shift));
        site = i ? build_select(builder, is_inside, own_site, site) : own_site;
        place = i ? build_select(builder, is_inside, offset, place) : offset;
        cell = build_select(builder, is_inside, own_cell, cell);
    }
    LLVMValueRef value = hash_of_value(program, access), count = count_cells(layout, size);
    LLVMValueRef arguments[] = {site,
                                place,
                                cell,
                                ir_i32(program, use | (value ? HIP_USE_HAS_VALUE : 0)),
                                value ?: ir_i32(program, 0),
                                count};
    bool is_one = count == ir_i32(program, 1);
    checker_call(checker, is_one ? "cell" : "cells", arguments, G_N_ELEMENTS(arguments) - is_one);
}

void thread_add_checks(Checker *checker)
{
    g_autoptr(GHashTable) first_cells = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) variables = hip_shared_variables(checker->kernel);
    if (!barriers_add_checks(checker) && !variables->len)
        return;
    CellLayout layout = {checker, first_cells, choose_cell_shift(checker),
                         variables->len && note_fences(checker)};
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(checker->kernel));
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    ir_build_before(checker->program, start);
    checker_call(checker, "clear", IR_VALUES(lay_out(&layout)));
    for (unsigned i = 0; i < checker->accesses->len; i++)
        check_access(&layout, &g_array_index(checker->accesses, CheckedAccess, i));
}
