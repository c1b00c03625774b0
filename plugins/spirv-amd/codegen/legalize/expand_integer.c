/* The integer intrinsics. */
#include "expand.h"

#include <glib.h>

LLVMValueRef expand_pair(const Expansion *call, LLVMValueRef first, LLVMValueRef second)
{
    LLVMValueRef pair = LLVMGetPoison(LLVMTypeOf(call->call));
    pair = LLVMBuildInsertValue(call->builder, pair, first, 0, "");
    return LLVMBuildInsertValue(call->builder, pair, second, 1, "");
}

LLVMValueRef expand_extreme(const Expansion *call)
{
    return build_select(call->builder,
                        build_compare(call->builder, call->x, call->operation, call->y), call->x,
                        call->y);
}

LLVMValueRef expand_abs(const Expansion *call)
{
    return build_negate_if(call->builder, build_compare_by(call->builder, call->x, LLVMIntSLT, 0),
                           call->x);
}

LLVMValueRef expand_three_way(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    unsigned width = ir_int_width(LLVMTypeOf(call->call));
    LLVMValueRef above = build_compare(builder, call->x, call->operation, call->y);
    LLVMValueRef below = build_compare(builder, call->y, call->operation, call->x);
    return build(builder, build_resize(builder, above, width, false), LLVMSub,
                 build_resize(builder, below, width, false));
}

/* Sums the counts of the 32-bit words, each found by adding ever larger fields. */
LLVMValueRef expand_population(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    static const uint32_t fields[] = {0x55555555, 0x33333333, 0x0F0F0F0F};
    unsigned width = ir_int_width(call->type);
    LLVMValueRef total = NULL;
    for (unsigned offset = 0; offset < width; offset += 32) {
        LLVMValueRef word = offset ? build_by(builder, call->x, LLVMLShr, offset) : call->x;
        word = build_resize(builder, word, 32, false);
        for (unsigned i = 0; i < G_N_ELEMENTS(fields); i++)
            word = build(
                builder, build_by(builder, word, LLVMAnd, fields[i]), LLVMAdd,
                build_by(builder, build_by(builder, word, LLVMLShr, 1 << i), LLVMAnd, fields[i]));
        word = build_by(builder, build_by(builder, word, LLVMMul, 0x01010101), LLVMLShr, 24);
        total = total ? build(builder, total, LLVMAdd, word) : word;
    }
    return build_resize(builder, total, width, false);
}

LLVMValueRef expand_leading_zeros(const Expansion *call)
{
    LLVMValueRef smeared = call->x;
    for (unsigned distance = 1; distance < ir_int_width(call->type); distance *= 2)
        smeared = build(call->builder, smeared, LLVMOr,
                        build_by(call->builder, smeared, LLVMLShr, distance));
    LLVMValueRef zeros = LLVMBuildNot(call->builder, smeared, "");
    return ir_build_intrinsic(call->builder, "llvm.ctpop", &zeros, 1);
}

LLVMValueRef expand_trailing_zeros(const Expansion *call)
{
    LLVMValueRef zeros = build(call->builder, build_by(call->builder, call->x, LLVMSub, 1), LLVMAnd,
                               LLVMBuildNot(call->builder, call->x, ""));
    return ir_build_intrinsic(call->builder, "llvm.ctpop", &zeros, 1);
}

/* Reverses the order of the groups of `group` bits, by swapping halves, then their halves. */
static LLVMValueRef reverse_groups(const Expansion *call, unsigned group)
{
    LLVMBuilderRef builder = call->builder;
    unsigned width = ir_int_width(call->type);
    unsigned padded = 1U << g_bit_storage(width - 1);
    LLVMValueRef value = build_resize(builder, call->x, padded, false);
    LLVMValueRef mask = ir_int(LLVMTypeOf(value), -1);
    for (unsigned half = padded / 2; half >= group; half /= 2) {
        mask = build(builder, mask, LLVMXor, build_by(builder, mask, LLVMShl, half));
        LLVMValueRef up = build_by(builder, build(builder, value, LLVMAnd, mask), LLVMShl, half);
        LLVMValueRef down = build(builder, build_by(builder, value, LLVMLShr, half), LLVMAnd, mask);
        value = build(builder, up, LLVMOr, down);
    }
    if (padded > width)
        value = build_by(builder, value, LLVMLShr, padded - width);
    return build_resize(builder, value, width, false);
}

LLVMValueRef expand_byte_swap(const Expansion *call)
{
    return reverse_groups(call, 8);
}

LLVMValueRef expand_bit_reverse(const Expansion *call)
{
    return reverse_groups(call, 1);
}

LLVMValueRef expand_funnel_shift(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    unsigned width = ir_int_width(call->type);
    bool left = call->operation == LLVMShl;
    LLVMValueRef kept = left ? call->x : call->y;
    LLVMValueRef spilled = left ? call->y : call->x;
    if (width == 1)
        return kept;
    LLVMOpcode backward = left ? LLVMLShr : LLVMShl;
    LLVMValueRef amount = width & (width - 1) ? build_by(builder, call->z, LLVMURem, width)
                                              : build_by(builder, call->z, LLVMAnd, width - 1);
    LLVMValueRef rest = build(builder, ir_int(call->type, width - 1), LLVMSub, amount);
    /* A shift by the whole width is undefined, so unless that is ruled out it takes two steps. */
    if (LLVMIsAConstantInt(amount) && !LLVMIsNull(amount))
        rest = build_by(builder, rest, LLVMAdd, 1);
    else
        spilled = build_by(builder, spilled, backward, 1);
    return build(builder, build(builder, kept, call->operation, amount), LLVMOr,
                 build(builder, spilled, backward, rest));
}

/* The wrapped result, and whether it differs from the true one. */
static LLVMValueRef compute_checked(const Expansion *call, LLVMValueRef *overflowed)
{
    LLVMBuilderRef builder = call->builder;
    LLVMOpcode opcode = call->operation;
    LLVMValueRef result = build(builder, call->x, opcode, call->y);
    if (opcode == LLVMMul) {
        unsigned twice = 2 * ir_int_width(call->type);
        LLVMValueRef exact = build(builder, build_resize(builder, call->x, twice, call->is_signed),
                                   LLVMMul, build_resize(builder, call->y, twice, call->is_signed));
        *overflowed = build_compare(builder, exact, LLVMIntNE,
                                    build_resize(builder, result, twice, call->is_signed));
    } else if (opcode == LLVMShl) {
        LLVMValueRef back = build(builder, result, call->is_signed ? LLVMAShr : LLVMLShr, call->y);
        *overflowed = build_compare(builder, back, LLVMIntNE, call->x);
    } else if (call->is_signed) {
        LLVMValueRef went_back =
            build_compare(builder, result, opcode == LLVMAdd ? LLVMIntSLT : LLVMIntSGT, call->x);
        *overflowed =
            build(builder, went_back, LLVMXor, build_compare_by(builder, call->y, LLVMIntSLT, 0));
    } else {
        *overflowed =
            build_compare(builder, result, opcode == LLVMAdd ? LLVMIntULT : LLVMIntUGT, call->x);
    }
    return result;
}

LLVMValueRef expand_overflow(const Expansion *call)
{
    LLVMValueRef overflowed;
    LLVMValueRef result = compute_checked(call, &overflowed);
    return expand_pair(call, result, overflowed);
}

LLVMValueRef expand_saturate(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef overflowed;
    LLVMValueRef result = compute_checked(call, &overflowed);
    LLVMValueRef limit = ir_int(call->type, call->operation == LLVMSub ? 0 : -1);
    if (call->is_signed) {
        /* An overflow always goes out on the side of the first operand's sign. */
        unsigned top = ir_int_width(call->type) - 1;
        LLVMValueRef largest =
            LLVMBuildNot(builder, build_by(builder, ir_int(call->type, 1), LLVMShl, top), "");
        limit = build(builder, build_by(builder, call->x, LLVMAShr, top), LLVMXor, largest);
    }
    return build_select(builder, overflowed, limit, result);
}

LLVMValueRef expand_pointer_mask(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef address = LLVMBuildPtrToInt(builder, call->x, LLVMTypeOf(call->y), "");
    LLVMValueRef step = build(builder, build(builder, address, LLVMAnd, call->y), LLVMSub, address);
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(LLVMGetTypeContext(call->type)), call->x,
                         &step, 1, "");
}
