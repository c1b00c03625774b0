/* Integers past 64 bits are computed in 64-bit limbs. Operands are extended to whole limbs, signed
 * or not as the operation reads them, and the result is cut back. */
#include "legalize_private.h"

bool limbs_check_width(Legalizer *legalizer, LLVMTypeRef type)
{
    return ir_int_width(type) <= MAX_INTEGER_WIDTH ||
           diagnose_type(legalizer->diagnostics, type, "is wider than 4096 bits");
}

static LLVMTypeRef limb_type(LLVMValueRef value)
{
    return LLVMInt64TypeInContext(LLVMGetValueContext(value));
}

static LLVMValueRef as_vector(LLVMBuilderRef builder, LLVMValueRef value, unsigned count)
{
    LLVMTypeRef type = LLVMVectorType(limb_type(value), count);
    if (LLVMIsABitCastInst(value) && ir_operand_type(value, 0) == type)
        return LLVMGetOperand(value, 0);
    return LLVMBuildBitCast(builder, build_resize(builder, value, 64 * count, false), type, "");
}

Limbs limbs_split(LLVMBuilderRef builder, LLVMValueRef value, unsigned count, bool is_signed)
{
    unsigned width = ir_int_width(LLVMTypeOf(value));
    unsigned own = (width + 63) / 64;
    Limbs limbs = {.count = count};
    if (LLVMIsUndef(value))
        value = LLVMConstNull(LLVMTypeOf(value));
    LLVMValueRef vector =
        own > 1 && !LLVMIsAConstantInt(value) ? as_vector(builder, value, own) : NULL;
    for (unsigned i = 0; i < MIN(own, count); i++) {
        if (vector)
            limbs.limb[i] = legalize_lane(builder, vector, i);
        else if (own == 1)
            limbs.limb[i] = build_resize(builder, value, 64, false);
        else
            limbs.limb[i] = ir_int(limb_type(value), ir_constant_limb(builder, value, i));
    }
    if (own > count)
        return limbs;
    LLVMValueRef *top = &limbs.limb[own - 1];
    unsigned spare = 64 * own - width;
    if (is_signed && spare > 0)
        *top = build_by(builder, build_by(builder, *top, LLVMShl, spare), LLVMAShr, spare);
    for (unsigned i = own; i < count; i++)
        limbs.limb[i] =
            is_signed ? build_by(builder, *top, LLVMAShr, 63) : ir_int(limb_type(value), 0);
    return limbs;
}

LLVMValueRef limbs_join(LLVMBuilderRef builder, const Limbs *limbs, LLVMTypeRef type)
{
    unsigned width = ir_int_width(type);
    unsigned count = (width + 63) / 64;
    if (count == 1)
        return build_resize(builder, limbs->limb[0], width, false);
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(limb_type(limbs->limb[0]), count));
    for (unsigned i = 0; i < count; i++)
        vector = legalize_set_lane(builder, vector, i, limbs->limb[i]);
    /* The builder would fold a constant into an expression that cannot be taken apart again. */
    if (LLVMIsConstant(vector))
        vector = LLVMBuildFreeze(builder, vector, "");
    LLVMValueRef whole =
        LLVMBuildBitCast(builder, vector, ir_int_shaped_like(type, 64 * count), "");
    return build_resize(builder, whole, width, false);
}

/* Adds or subtracts in place. */
static void accumulate(LLVMBuilderRef builder, Limbs *total, LLVMOpcode opcode, const Limbs *other)
{
    LLVMIntPredicate wrapped = opcode == LLVMAdd ? LLVMIntULT : LLVMIntUGT;
    LLVMValueRef carry = NULL;
    for (unsigned i = 0; i < total->count; i++) {
        LLVMValueRef before = total->limb[i];
        LLVMValueRef partial = build(builder, before, opcode, other->limb[i]);
        total->limb[i] =
            carry ? build(builder, partial, opcode, build_resize(builder, carry, 64, false))
                  : partial;
        if (i + 1 == total->count)
            break;
        LLVMValueRef first = build_compare(builder, partial, wrapped, before);
        carry = carry ? build(builder, first, LLVMOr,
                              build_compare(builder, total->limb[i], wrapped, partial))
                      : first;
    }
}

static LLVMValueRef multiply_high(LLVMBuilderRef builder, LLVMValueRef x, LLVMValueRef y)
{
    LLVMValueRef x_low = build_by(builder, x, LLVMAnd, UINT32_MAX);
    LLVMValueRef y_low = build_by(builder, y, LLVMAnd, UINT32_MAX);
    LLVMValueRef x_high = build_by(builder, x, LLVMLShr, 32);
    LLVMValueRef y_high = build_by(builder, y, LLVMLShr, 32);
    LLVMValueRef low = build_by(builder, build(builder, x_low, LLVMMul, y_low), LLVMLShr, 32);
    LLVMValueRef first = build(builder, build(builder, x_high, LLVMMul, y_low), LLVMAdd, low);
    LLVMValueRef second = build(builder, build(builder, x_low, LLVMMul, y_high), LLVMAdd,
                                build_by(builder, first, LLVMAnd, UINT32_MAX));
    LLVMValueRef carries = build(builder, build_by(builder, first, LLVMLShr, 32), LLVMAdd,
                                 build_by(builder, second, LLVMLShr, 32));
    return build(builder, build(builder, x_high, LLVMMul, y_high), LLVMAdd, carries);
}

static Limbs multiply(LLVMBuilderRef builder, const Limbs *left, const Limbs *right)
{
    LLVMValueRef zero = ir_int(limb_type(left->limb[0]), 0);
    Limbs total = limbs_split(builder, zero, left->count, false);
    for (unsigned i = 0; i < left->count; i++) {
        if (left->limb[i] == zero)
            continue;
        Limbs low = limbs_split(builder, zero, left->count, false);
        Limbs high = low;
        for (unsigned j = 0; i + j < left->count; j++) {
            if (right->limb[j] == zero)
                continue;
            low.limb[i + j] = build(builder, left->limb[i], LLVMMul, right->limb[j]);
            if (i + j + 1 < left->count)
                high.limb[i + j + 1] = multiply_high(builder, left->limb[i], right->limb[j]);
        }
        accumulate(builder, &total, LLVMAdd, &low);
        accumulate(builder, &total, LLVMAdd, &high);
    }
    return total;
}

/* The limb `distance` places away, on the side that a shift draws from. */
static LLVMValueRef limb_from(const Limbs *limbs, unsigned index, unsigned distance, bool left,
                              LLVMValueRef fill)
{
    unsigned source = left ? index - distance : index + distance;
    return source < limbs->count ? limbs->limb[source] : fill;
}

static Limbs shift(LLVMBuilderRef builder, Limbs value, LLVMOpcode opcode, LLVMValueRef amount)
{
    bool left = opcode == LLVMShl;
    LLVMValueRef fill = opcode == LLVMAShr
                            ? build_by(builder, value.limb[value.count - 1], LLVMAShr, 63)
                            : ir_int(limb_type(amount), 0);
    Limbs moved = value;
    for (unsigned step = 1; step < value.count; step *= 2) {
        LLVMValueRef moves =
            build_compare_by(builder, build_by(builder, amount, LLVMAnd, 64 * step), LLVMIntNE, 0);
        for (unsigned i = 0; i < value.count; i++) {
            LLVMValueRef other = limb_from(&value, i, step, left, fill);
            if (LLVMIsAConstantInt(moves))
                moved.limb[i] = LLVMIsNull(moves) ? value.limb[i] : other;
            else
                moved.limb[i] = build_select(builder, moves, other, value.limb[i]);
        }
        value = moved;
    }
    LLVMValueRef bits = build_by(builder, amount, LLVMAnd, 63);
    if (LLVMIsAConstantInt(bits) && LLVMIsNull(bits))
        return value;
    LLVMOpcode forward = left ? LLVMShl : LLVMLShr;
    LLVMOpcode backward = left ? LLVMLShr : LLVMShl;
    LLVMValueRef rest = build_by(builder, bits, LLVMXor, 63);
    for (unsigned i = 0; i < value.count; i++) {
        /* In two steps, since a shift by 64 is undefined. */
        LLVMValueRef spill = build_by(builder, limb_from(&value, i, 1, left, fill), backward, 1);
        moved.limb[i] = build(builder, build(builder, value.limb[i], forward, bits), LLVMOr,
                              build(builder, spill, backward, rest));
    }
    return moved;
}

static LLVMValueRef compare(LLVMBuilderRef builder, const Limbs *left, LLVMIntPredicate predicate,
                            const Limbs *right)
{
    LLVMIntPredicate lower =
        predicate >= LLVMIntSGT ? predicate - LLVMIntSGT + LLVMIntUGT : predicate;
    LLVMValueRef result = build_compare(builder, left->limb[0], lower, right->limb[0]);
    for (unsigned i = 1; i < left->count; i++) {
        LLVMValueRef here = build_compare(builder, left->limb[i],
                                          i + 1 == left->count ? predicate : lower, right->limb[i]);
        result =
            build_select(builder, build_compare(builder, left->limb[i], LLVMIntEQ, right->limb[i]),
                         result, here);
    }
    return result;
}

static LLVMValueRef rewrite_binary(LLVMBuilderRef builder, LLVMValueRef instruction, unsigned count)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    bool is_signed = legalize_is_signed(instruction);
    Limbs left = limbs_split(builder, LLVMGetOperand(instruction, 0), count, is_signed);
    Limbs right = limbs_split(builder, LLVMGetOperand(instruction, 1), count, is_signed);
    switch (opcode) {
    case LLVMICmp:
        return compare(builder, &left, LLVMGetICmpPredicate(instruction), &right);
    case LLVMAdd:
    case LLVMSub:
        accumulate(builder, &left, opcode, &right);
        break;
    case LLVMMul:
        left = multiply(builder, &left, &right);
        break;
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        left = shift(builder, left, opcode, right.limb[0]);
        break;
    default:
        for (unsigned i = 0; i < count; i++)
            left.limb[i] = build(builder, left.limb[i], opcode, right.limb[i]);
    }
    return limbs_join(builder, &left, LLVMTypeOf(instruction));
}

LLVMValueRef legalize_wide(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMValueRef source = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!limbs_check_width(legalizer, LLVMTypeOf(source)) || !limbs_check_width(legalizer, type))
        return NULL;
    switch (ir_opcode(instruction)) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt: {
        Limbs limbs = limbs_split(builder, source, (ir_int_width(type) + 63) / 64,
                                  legalize_is_signed(instruction));
        return limbs_join(builder, &limbs, type);
    }
    case LLVMPtrToInt:
        return LLVMBuildZExt(builder, LLVMBuildPtrToInt(builder, source, limb_type(source), ""),
                             type, "");
    case LLVMIntToPtr:
        return LLVMBuildIntToPtr(builder, build_resize(builder, source, 64, false), type, "");
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return legalize_wide_division(legalizer, builder, instruction);
    case LLVMUIToFP:
    case LLVMSIToFP:
        return legalize_check_type(legalizer, type)
                   ? legalize_wide_to_float(legalizer, builder, instruction)
                   : NULL;
    case LLVMFPToUI:
    case LLVMFPToSI:
        return legalize_check_type(legalizer, LLVMTypeOf(source))
                   ? legalize_float_to_wide(legalizer, builder, instruction)
                   : NULL;
    default:
        return rewrite_binary(builder, instruction, (ir_int_width(LLVMTypeOf(source)) + 63) / 64);
    }
}
