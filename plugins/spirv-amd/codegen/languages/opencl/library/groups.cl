/* Work-group functions, through a little workgroup memory, and sub-group functions, which Vulkan
 * has. The size of a workgroup is not known yet, so its threads take turns at the memory, SLOTS at
 * a time. */
#include "library.h"

enum { SLOTS = 128 }; /* As in support.ll. */
local ulong *builtin_scratch(void);

HELPER uint group_size(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

HELPER ulong broadcast(ulong bits, bool is_source)
{
    if (is_source)
        *builtin_scratch() = bits;
    barrier(CLK_LOCAL_MEM_FENCE);
    bits = *builtin_scratch();
    barrier(CLK_LOCAL_MEM_FENCE);
    return bits;
}

/* The operands of SPIR-V's GroupOperation. */
enum { REDUCE, INCLUSIVE, EXCLUSIVE };
enum { SUBGROUP_SCOPE = 3 };

/* OpGroupNonUniformIAdd and its kin, as primitives. */
#define OP_GROUP_IADD "vulkan.op.349.63.vlv."
#define OP_GROUP_FADD "vulkan.op.350.63.vlv."
#define OP_GROUP_SMIN "vulkan.op.353.63.vlv."
#define OP_GROUP_UMIN "vulkan.op.354.63.vlv."
#define OP_GROUP_FMIN "vulkan.op.355.63.vlv."
#define OP_GROUP_SMAX "vulkan.op.356.63.vlv."
#define OP_GROUP_UMAX "vulkan.op.357.63.vlv."
#define OP_GROUP_FMAX "vulkan.op.358.63.vlv."

#define ADD(a, b) ((a) + (b))
#define SLOT(T, Bits, index) BITS_AS(T, (Bits)builtin_scratch()[index])

#define OPERATION(T, Bits, name, combine, identity, instruction)                                   \
    HELPER T scan_##name##_##T(T sum, int kind)                                                    \
    {                                                                                              \
        T carry = identity, result = identity;                                                     \
        for (uint first = 0; first < group_size(); first += SLOTS) {                               \
            uint slot = get_local_linear_id() - first, count = MIN(group_size() - first, SLOTS);   \
            for (uint step = 1;; step *= 2) {                                                      \
                if (slot < count)                                                                  \
                    builtin_scratch()[slot] = BITS_AS(Bits, sum);                                  \
                barrier(CLK_LOCAL_MEM_FENCE);                                                      \
                if (step >= count)                                                                 \
                    break;                                                                         \
                if (slot < count && slot >= step)                                                  \
                    sum = combine(SLOT(T, Bits, slot - step), sum);                                \
                barrier(CLK_LOCAL_MEM_FENCE);                                                      \
            }                                                                                      \
            uint last = slot - (kind == EXCLUSIVE);                                                \
            if (slot < count)                                                                      \
                result = last < count ? combine(carry, SLOT(T, Bits, last)) : carry;               \
            carry = combine(carry, SLOT(T, Bits, count - 1));                                      \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
        }                                                                                          \
        return kind == REDUCE ? carry : result;                                                    \
    }                                                                                              \
    T subgroup_##name##_##T(uint, uint, T) __asm__(instruction #T);                                   \
    FORM(T, name, reduce, REDUCE)                                                                  \
    FORM(T, name, scan_inclusive, INCLUSIVE)                                                       \
    FORM(T, name, scan_exclusive, EXCLUSIVE)

#define FORM(T, name, form, kind)                                                                  \
    T builtin_work_group_##form##_##name##_##T(T x)                                                \
    {                                                                                              \
        return scan_##name##_##T(x, kind);                                                         \
    }                                                                                              \
    T builtin_sub_group_##form##_##name##_##T(T x)                                                 \
    {                                                                                              \
        return subgroup_##name##_##T(SUBGROUP_SCOPE, kind, x);                                     \
    }

/* A call with fewer coordinates has zeros for the rest. */
#define COLLECTIVES(T, Bits, least, most, sum, minimum, maximum)                                   \
    OPERATION(T, Bits, add, ADD, 0, sum)                                                           \
    OPERATION(T, Bits, min, MIN, most, minimum)                                                    \
    OPERATION(T, Bits, max, MAX, least, maximum)                                                   \
    T builtin_work_group_broadcast_##T(T value, size_t x, size_t y, size_t z)                      \
    {                                                                                              \
        size_t source = x + get_local_size(0) * (y + get_local_size(1) * z);                       \
        return BITS_AS(T, (Bits)broadcast(BITS_AS(Bits, value), get_local_linear_id() == source)); \
    }                                                                                              \
    T subgroup_shuffle_##T(uint, T, uint) __asm__(OP_SUBGROUP_SHUFFLE #T);                         \
    T builtin_sub_group_broadcast_##T(T value, uint lane)                                          \
    {                                                                                              \
        return subgroup_shuffle_##T(SUBGROUP_SCOPE, value, lane);                                  \
    }

COLLECTIVES(i32, u32, INT_MIN, INT_MAX, OP_GROUP_IADD, OP_GROUP_SMIN, OP_GROUP_SMAX)
COLLECTIVES(u32, u32, 0, UINT_MAX, OP_GROUP_IADD, OP_GROUP_UMIN, OP_GROUP_UMAX)
COLLECTIVES(i64, u64, LONG_MIN, LONG_MAX, OP_GROUP_IADD, OP_GROUP_SMIN, OP_GROUP_SMAX)
COLLECTIVES(u64, u64, 0, ULONG_MAX, OP_GROUP_IADD, OP_GROUP_UMIN, OP_GROUP_UMAX)
COLLECTIVES(f32, u32, -INFINITY, INFINITY, OP_GROUP_FADD, OP_GROUP_FMIN, OP_GROUP_FMAX)
COLLECTIVES(f64, u64, -INFINITY, INFINITY, OP_GROUP_FADD, OP_GROUP_FMIN, OP_GROUP_FMAX)

#define VOTES(group)                                                                               \
    int builtin_##group##_any_i32(int x)                                                           \
    {                                                                                              \
        return builtin_##group##_reduce_max_u32(x != 0);                                           \
    }                                                                                              \
    int builtin_##group##_all_i32(int x)                                                           \
    {                                                                                              \
        return builtin_##group##_reduce_min_u32(x != 0);                                           \
    }
VOTES(work_group)
VOTES(sub_group)
