/* LLVM's generic intrinsics. One table gives each its instruction in the extended sets, and the
 * expansion to use where there is none or the type is not native. The legalizer expands by
 * it, and the lowering asks it for the instructions of the calls that are left. */
#include "expand.h"
#include "legalize_private.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

typedef enum {
    PLAIN = 0,
    /* The same function of each lane, overloaded on its result. */
    LANEWISE = 1 << 0,
    /* GLSL.std.450 has it for half and float alone. */
    NO_GLSL_DOUBLE = 1 << 1,
} Traits;

typedef struct {
    const char *name;
    uint32_t ops[EXTENDED_SET_COUNT]; /* One more than the number, since 0 is acos. */
    Traits traits;
    Expand *expand;
    int operation;
    bool is_signed;
    const char *partner;
} Intrinsic;

static LLVMValueRef keep_argument(const Expansion *call)
{
    return call->x;
}

/* For a hint that means nothing at run time, or a query such as llvm.is.constant. The query's
 * result is the row's `operation`, taken as a truth value. */
static LLVMValueRef constant_result(const Expansion *call)
{
    LLVMTypeRef type = LLVMTypeOf(call->call);
    if (LLVMGetTypeKind(type) == LLVMVoidTypeKind)
        return NULL;
    return call->operation ? LLVMConstAllOnes(type) : LLVMConstNull(type);
}

static LLVMValueRef unknown_size(const Expansion *call)
{
    return ir_int(LLVMTypeOf(call->call), LLVMIsNull(call->y) ? -1 : 0);
}

/* Combines the lanes in order. The float forms take a start value as their first argument. */
static LLVMValueRef reduce(const Expansion *call)
{
    LLVMValueRef vector = call->y ? call->y : call->x;
    LLVMValueRef result = call->y ? call->x : NULL;
    for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = legalize_lane(call->builder, vector, i);
        if (!result)
            result = lane;
        else if (call->partner)
            result =
                ir_build_intrinsic(call->builder, call->partner, (LLVMValueRef[]){result, lane}, 2);
        else
            result = build(call->builder, result, call->operation, lane);
    }
    return result;
}

#define OPENCL(op) .ops = {OpenCLstd_##op + 1, 0}, .traits = LANEWISE
#define BOTH(opencl, glsl) .ops = {OpenCLstd_##opencl + 1, GLSLstd450##glsl + 1}, .traits = LANEWISE
#define TRANSCENDENTAL(op)                                                                         \
    .ops = {OpenCLstd_##op + 1, GLSLstd450##op + 1}, .traits = LANEWISE | NO_GLSL_DOUBLE

static const Intrinsic intrinsics[] = {
    {"llvm.abs", BOTH(SAbs, SAbs), expand_abs},
    {"llvm.smin", BOTH(SMin, SMin), expand_extreme, LLVMIntSLT},
    {"llvm.smax", BOTH(SMax, SMax), expand_extreme, LLVMIntSGT},
    {"llvm.umin", BOTH(UMin, UMin), expand_extreme, LLVMIntULT},
    {"llvm.umax", BOTH(UMax, UMax), expand_extreme, LLVMIntUGT},
    {"llvm.scmp", .expand = expand_three_way, LLVMIntSGT},
    {"llvm.ucmp", .expand = expand_three_way, LLVMIntUGT},
    {"llvm.ctpop", OPENCL(Popcount), expand_population},
    {"llvm.ctlz", OPENCL(Clz), expand_leading_zeros},
    {"llvm.cttz", OPENCL(Ctz), expand_trailing_zeros},
    {"llvm.bswap", .expand = expand_byte_swap},
    {"llvm.bitreverse", .expand = expand_bit_reverse},
    {"llvm.fshl", .expand = expand_funnel_shift, LLVMShl},
    {"llvm.fshr", .expand = expand_funnel_shift, LLVMLShr},
    {"llvm.uadd.sat", OPENCL(UAdd_sat), expand_saturate, LLVMAdd},
    {"llvm.sadd.sat", OPENCL(SAdd_sat), expand_saturate, LLVMAdd, true},
    {"llvm.usub.sat", OPENCL(USub_sat), expand_saturate, LLVMSub},
    {"llvm.ssub.sat", OPENCL(SSub_sat), expand_saturate, LLVMSub, true},
    {"llvm.ushl.sat", .expand = expand_saturate, LLVMShl},
    {"llvm.sshl.sat", .expand = expand_saturate, LLVMShl, true},
    {"llvm.uadd.with.overflow", .expand = expand_overflow, LLVMAdd},
    {"llvm.sadd.with.overflow", .expand = expand_overflow, LLVMAdd, true},
    {"llvm.usub.with.overflow", .expand = expand_overflow, LLVMSub},
    {"llvm.ssub.with.overflow", .expand = expand_overflow, LLVMSub, true},
    {"llvm.umul.with.overflow", .expand = expand_overflow, LLVMMul},
    {"llvm.smul.with.overflow", .expand = expand_overflow, LLVMMul, true},
    {"llvm.ptrmask", .expand = expand_pointer_mask},

    {"llvm.fabs", BOTH(Fabs, FAbs)},
    {"llvm.floor", BOTH(Floor, Floor)},
    {"llvm.ceil", BOTH(Ceil, Ceil)},
    {"llvm.trunc", BOTH(Trunc, Trunc)},
    {"llvm.rint", BOTH(Rint, RoundEven)},
    {"llvm.nearbyint", BOTH(Rint, RoundEven)},
    {"llvm.roundeven", BOTH(Rint, RoundEven)},
    {"llvm.round", OPENCL(Round), expand_round},
    {"llvm.sqrt", BOTH(Sqrt, Sqrt)},
    {"llvm.fma", BOTH(Fma, Fma)},
    {"llvm.fmuladd", BOTH(Mad, Fma)},
    {"llvm.minnum", BOTH(Fmin, NMin)},
    {"llvm.maxnum", BOTH(Fmax, NMax)},
    {"llvm.minimum", .expand = expand_float_extreme, LLVMOr, true, "llvm.minnum"},
    {"llvm.maximum", .expand = expand_float_extreme, LLVMAnd, true, "llvm.maxnum"},
    {"llvm.minimumnum", .expand = expand_float_extreme, LLVMOr, false, "llvm.minnum"},
    {"llvm.maximumnum", .expand = expand_float_extreme, LLVMAnd, false, "llvm.maxnum"},
    {"llvm.copysign", OPENCL(Copysign), expand_copy_sign},
    {"llvm.canonicalize", .expand = expand_canonicalize},
    {"llvm.is.fpclass", .expand = expand_float_class},
    {"llvm.lround", .expand = expand_round_to_integer, .partner = "llvm.round"},
    {"llvm.llround", .expand = expand_round_to_integer, .partner = "llvm.round"},
    {"llvm.lrint", .expand = expand_round_to_integer, .partner = "llvm.rint"},
    {"llvm.llrint", .expand = expand_round_to_integer, .partner = "llvm.rint"},
    {"llvm.fptoui.sat", .expand = expand_saturate_to_integer},
    {"llvm.fptosi.sat", .expand = expand_saturate_to_integer, .is_signed = true},
    {"llvm.frexp", .expand = expand_frexp},
    {"llvm.ldexp", BOTH(Ldexp, Ldexp)},
    {"llvm.modf", .expand = expand_modf},
    {"llvm.powi", .expand = expand_integer_power},
    {"llvm.pow", TRANSCENDENTAL(Pow)},
    {"llvm.exp", TRANSCENDENTAL(Exp)},
    {"llvm.exp2", TRANSCENDENTAL(Exp2)},
    {"llvm.exp10", OPENCL(Exp10), expand_base_ten, LLVMFMul},
    {"llvm.log", TRANSCENDENTAL(Log)},
    {"llvm.log2", TRANSCENDENTAL(Log2)},
    {"llvm.log10", OPENCL(Log10), expand_base_ten, LLVMFDiv},
    {"llvm.sin", TRANSCENDENTAL(Sin)},
    {"llvm.cos", TRANSCENDENTAL(Cos)},
    {"llvm.tan", TRANSCENDENTAL(Tan)},
    {"llvm.asin", TRANSCENDENTAL(Asin)},
    {"llvm.acos", TRANSCENDENTAL(Acos)},
    {"llvm.atan", TRANSCENDENTAL(Atan)},
    {"llvm.atan2", TRANSCENDENTAL(Atan2)},
    {"llvm.sinh", TRANSCENDENTAL(Sinh)},
    {"llvm.cosh", TRANSCENDENTAL(Cosh)},
    {"llvm.tanh", TRANSCENDENTAL(Tanh)},
    {"llvm.sincos", .expand = expand_sincos},

    {"llvm.vector.reduce.add", .expand = reduce, LLVMAdd},
    {"llvm.vector.reduce.mul", .expand = reduce, LLVMMul},
    {"llvm.vector.reduce.and", .expand = reduce, LLVMAnd},
    {"llvm.vector.reduce.or", .expand = reduce, LLVMOr},
    {"llvm.vector.reduce.xor", .expand = reduce, LLVMXor},
    {"llvm.vector.reduce.fadd", .expand = reduce, LLVMFAdd},
    {"llvm.vector.reduce.fmul", .expand = reduce, LLVMFMul},
    {"llvm.vector.reduce.smin", .expand = reduce, .partner = "llvm.smin"},
    {"llvm.vector.reduce.smax", .expand = reduce, .partner = "llvm.smax"},
    {"llvm.vector.reduce.umin", .expand = reduce, .partner = "llvm.umin"},
    {"llvm.vector.reduce.umax", .expand = reduce, .partner = "llvm.umax"},
    {"llvm.vector.reduce.fmin", .expand = reduce, .partner = "llvm.minnum"},
    {"llvm.vector.reduce.fmax", .expand = reduce, .partner = "llvm.maxnum"},
    {"llvm.vector.reduce.fminimum", .expand = reduce, .partner = "llvm.minimum"},
    {"llvm.vector.reduce.fmaximum", .expand = reduce, .partner = "llvm.maximum"},

    {"llvm.expect", .expand = keep_argument},
    {"llvm.expect.with.probability", .expand = keep_argument},
    {"llvm.annotation", .expand = keep_argument},
    {"llvm.ptr.annotation", .expand = keep_argument},
    {"llvm.arithmetic.fence", .expand = keep_argument},
    {"llvm.launder.invariant.group", .expand = keep_argument},
    {"llvm.strip.invariant.group", .expand = keep_argument},
    {"llvm.objectsize", .expand = unknown_size},
    {"llvm.is.constant", .expand = constant_result},
    {"llvm.allow.runtime.check", .expand = constant_result, true},
    {"llvm.assume", .expand = constant_result},
    {"llvm.donothing", .expand = constant_result},
    {"llvm.sideeffect", .expand = constant_result},
    {"llvm.fake.use", .expand = constant_result},
    {"llvm.prefetch", .expand = constant_result},
    {"llvm.pseudoprobe", .expand = constant_result},
    {"llvm.var.annotation", .expand = constant_result},
    {"llvm.invariant.start", .expand = constant_result},
    {"llvm.invariant.end", .expand = constant_result},
    {"llvm.experimental.noalias.scope.decl", .expand = constant_result},
};

static const Intrinsic *find_intrinsic(Legalizer *legalizer, LLVMValueRef call)
{
    unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(call));
    Map *rows = &legalizer->intrinsics;
    if (rows->count == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++) {
            unsigned known = LLVMLookupIntrinsicID(intrinsics[i].name, strlen(intrinsics[i].name));
            if (known)
                map_set(rows, GUINT_TO_POINTER(known), GPOINTER_TO_SIZE(&intrinsics[i]));
        }
    }
    return GSIZE_TO_POINTER(map_get(rows, GUINT_TO_POINTER(id)));
}

static LLVMValueRef expand_call(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef call)
{
    const Intrinsic *intrinsic = find_intrinsic(legalizer, call);
    LLVMValueRef arguments[3] = {0};
    for (unsigned i = 0; i < MIN(LLVMGetNumArgOperands(call), 3); i++) {
        arguments[i] = LLVMGetOperand(call, i);
        LLVMTypeRef type = LLVMTypeOf(arguments[i]);
        if (intrinsic->expand != constant_result && !legalize_check_type(legalizer, type))
            return NULL;
    }
    return intrinsic->expand(&(Expansion){
        builder, call, arguments[0] ? LLVMTypeOf(arguments[0]) : NULL, arguments[0], arguments[1],
        arguments[2], intrinsic->operation, intrinsic->is_signed, intrinsic->partner});
}

Rewrite *legalize_choose_for_intrinsic(Legalizer *legalizer, LLVMValueRef call)
{
    const Intrinsic *intrinsic = find_intrinsic(legalizer, call);
    if (!intrinsic)
        return NULL;
    LLVMTypeRef type = LLVMGetNumArgOperands(call) ? ir_operand_type(call, 0) : LLVMTypeOf(call);
    if (type_is_storable(legalizer, type)) {
        if (intrinsic->ops[legalizer->extended_set] ||
            (legalizer->keeps_intrinsic && legalizer->keeps_intrinsic(legalizer, call)))
            return NULL;
    } else if (intrinsic->traits & LANEWISE) {
        if (ir_is_vector(type))
            return legalize_lanes;
        if (ir_float_width(type))
            return legalize_bfloat;
    }
    return expand_call;
}

int legalize_extended_instruction(Legalizer *legalizer, LLVMValueRef call)
{
    const Intrinsic *intrinsic = find_intrinsic(legalizer, call);
    ExtendedSet set = legalizer->extended_set;
    if (!intrinsic || (set == EXTENDED_SET_GLSL && intrinsic->traits & NO_GLSL_DOUBLE &&
                       ir_float_width(LLVMTypeOf(call)) == 64))
        return -1;
    return (int)intrinsic->ops[set] - 1;
}
