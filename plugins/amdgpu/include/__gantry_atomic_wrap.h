/* In older HIP headers, atomicInc and atomicDec each declare a function under the name of an
 * intrinsic that LLVM has removed, and then call it. These macros make the declaration harmless and
 * the call one of today's built-ins. The last argument tells the two apart: "bool" or "false". */
#pragma once

#define __builtin_amdgcn_atomic_inc(address, limit, order, scope, last)                            \
    __gantry_wrap_##last(inc32, address, limit)
#define __builtin_amdgcn_atomic_dec(address, limit, order, scope, last)                            \
    __gantry_wrap_##last(dec32, address, limit)

#define __gantry_wrap_bool(operation, address, limit) __gantry_unused_##operation()
#define __gantry_wrap_false(operation, address, limit)                                             \
    __builtin_amdgcn_atomic_##operation(address, limit, __ATOMIC_RELAXED, "agent")
