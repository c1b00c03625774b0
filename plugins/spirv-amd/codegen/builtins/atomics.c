/* OpenCL's atomic functions, as LLVM's atomic instructions. Those of OpenCL 1, such as atomic_add,
 * are relaxed. Those of OpenCL 2, such as atomic_fetch_add_explicit, take an order and a scope. */
#include "rule.h"

#include <string.h>

static LLVMValueRef in_scope(const Call *call, unsigned index, LLVMValueRef atomic)
{
    return call_set_scope(atomic, call_scope(call, index, SpvScopeDevice));
}

/* A load cannot release and a store cannot acquire, so those orders become the strongest. */
static LLVMAtomicOrdering one_way(LLVMAtomicOrdering order, LLVMAtomicOrdering allowed)
{
    return order == LLVMAtomicOrderingMonotonic || order == allowed
               ? order
               : LLVMAtomicOrderingSequentiallyConsistent;
}

static LLVMValueRef build_load(Call *call)
{
    if (ir_width(call->result) < 8)
        return NULL;
    LLVMValueRef load = LLVMBuildLoad2(call->builder, call->result, call->arguments[0], "");
    LLVMSetOrdering(load, one_way(call_order(call, 1), LLVMAtomicOrderingAcquire));
    return in_scope(call, 2, load);
}

/* The rule's code is the index of the order argument. atomic_flag_clear has no value before it. */
static LLVMValueRef build_store(Call *call)
{
    unsigned order = call->rule->code;
    LLVMValueRef value = order == 2 ? call->arguments[1] : call_i32(call, false);
    LLVMValueRef store = LLVMBuildStore(call->builder, value, call->arguments[0]);
    LLVMSetOrdering(store, one_way(call_order(call, order), LLVMAtomicOrderingRelease));
    return in_scope(call, order + 1, store);
}

static LLVMValueRef build_init(Call *call)
{
    return LLVMBuildStore(call->builder, call->arguments[1], call->arguments[0]);
}

/* atomic_inc and atomic_dec have no operand. */
static LLVMValueRef build_update(Call *call)
{
    if (ir_width(call->result) < 8)
        return NULL;
    const char *name = call->signature->name;
    bool is_ordered = strstr(name, "_fetch_") || strstr(name, "_exchange");
    LLVMValueRef operand = call->count > 1 ? call->arguments[1] : ir_int(call->result, 1);
    return in_scope(
        call, 3,
        LLVMBuildAtomicRMW(call->builder, rule_op(call), call->arguments[0], operand,
                           is_ordered ? call_order(call, 2) : LLVMAtomicOrderingMonotonic, false));
}

static LLVMValueRef build_test_and_set(Call *call)
{
    LLVMValueRef old = LLVMBuildAtomicRMW(call->builder, LLVMAtomicRMWBinOpXchg, call->arguments[0],
                                          call_i32(call, true), call_order(call, 1), false);
    return LLVMBuildIsNotNull(call->builder, in_scope(call, 2, old), "");
}

/* OpenCL 1 passes the expected value, and returns the old one. */
static LLVMValueRef build_cmpxchg(Call *call)
{
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(
        call->builder, call->arguments[0], call->arguments[1], call->arguments[2],
        LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
    return LLVMBuildExtractValue(call->builder, call_set_scope(pair, SpvScopeDevice), 0, "");
}

/* OpenCL 2 passes the expected value by pointer, stores the old one there, and returns whether they
 * matched. */
static LLVMValueRef build_compare_exchange(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMTypeRef type = LLVMTypeOf(call->arguments[2]);
    LLVMValueRef expected =
        build_bits(builder, LLVMBuildLoad2(builder, type, call->arguments[1], ""));
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(
        builder, call->arguments[0], expected, build_bits(builder, call->arguments[2]),
        call_order(call, 3), one_way(call_order(call, 4), LLVMAtomicOrderingAcquire), false);
    pair = in_scope(call, 5, pair);
    LLVMValueRef old = LLVMBuildExtractValue(builder, pair, 0, "");
    LLVMBuildStore(builder, LLVMBuildBitCast(builder, old, type, ""), call->arguments[1]);
    return LLVMBuildExtractValue(builder, pair, 1, "");
}

#define UPDATE(signed_form, unsigned_form, float_form)                                             \
    build_update, .op = LLVMAtomicRMWBinOp##signed_form, LLVMAtomicRMWBinOp##unsigned_form,        \
        LLVMAtomicRMWBinOp##float_form

const Rule atomic_rules[] = {
    {"atomic_init", "pn", build_init},
    {"atomic_load*", "p|ii", build_load},
    {"atomic_store*", "pn|ii", build_store, 2},
    {"atomic_flag_clear*", "p|ii", build_store, 1},
    {"atomic_flag_test_and_set*", "p|ii", build_test_and_set},
    {"atomic_compare_exchange_*", "ppn|iii", build_compare_exchange},
    {"atom*_cmpxchg", "pii", build_cmpxchg},
    {"atomic_exchange*", "pn|ii", UPDATE(Xchg, Xchg, Xchg)},
    {"atom*_xchg", "pn", UPDATE(Xchg, Xchg, Xchg)},
    {"atom*_inc", "p", UPDATE(Add, Add, Add)},
    {"atom*_dec", "p", UPDATE(Sub, Sub, Sub)},
    {"atom*_add*", "pn|ii", UPDATE(Add, Add, FAdd)},
    {"atom*_sub*", "pn|ii", UPDATE(Sub, Sub, FSub)},
    {"atom*_min*", "pn|ii", UPDATE(Min, UMin, FMin)},
    {"atom*_max*", "pn|ii", UPDATE(Max, UMax, FMax)},
    {"atom*_and*", "pi|ii", UPDATE(And, And, And)},
    {"atom*_or*", "pi|ii", UPDATE(Or, Or, Or)},
    {"atom*_xor*", "pi|ii", UPDATE(Xor, Xor, Xor)},
    {NULL},
};
