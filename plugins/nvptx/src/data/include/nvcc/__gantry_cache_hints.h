/* Loads and stores with a hint for the caches, such as __ldca and __stcs. Clang's headers have only
 * some of them, and those take precedence over these templates. */
#pragma once
#pragma clang system_header

/* clang-format off */
#define __GANTRY_LOAD(hint, size, type, bits, constraint)                                          \
    static __device__ inline void __gantry_ld##hint(char (&to)[size], const void *from) {          \
        type value;                                                                                \
        asm volatile("ld.global." #hint "." bits " %0, [%1];"                                      \
                     : "=" constraint(value) : "l"(from) : "memory");                              \
        __builtin_memcpy(to, &value, size);                                                        \
    }

#define __GANTRY_LOADS(hint)                                                                       \
    __GANTRY_LOAD(hint, 1, short, "u8", "h")                                                       \
    __GANTRY_LOAD(hint, 2, short, "b16", "h")                                                      \
    __GANTRY_LOAD(hint, 4, int, "b32", "r")                                                        \
    __GANTRY_LOAD(hint, 8, long long, "b64", "l")                                                  \
    static __device__ inline void __gantry_ld##hint(char (&to)[16], const void *from) {            \
        long long value[2];                                                                        \
        asm volatile("ld.global." #hint ".v2.b64 {%0, %1}, [%2];"                                  \
                     : "=l"(value[0]), "=l"(value[1]) : "l"(from) : "memory");                     \
        __builtin_memcpy(to, value, 16);                                                           \
    }                                                                                              \
    template <class T> __device__ inline T __ld##hint(const T *from) {                             \
        T value;                                                                                   \
        __gantry_ld##hint(reinterpret_cast<char (&)[sizeof(T)]>(value), from);                     \
        return value;                                                                              \
    }

#define __GANTRY_STORE(hint, size, type, bits, constraint)                                         \
    static __device__ inline void __gantry_st##hint(void *to, char (&from)[size]) {                \
        type value = 0;                                                                            \
        __builtin_memcpy(&value, from, size);                                                      \
        asm volatile("st.global." #hint "." bits " [%0], %1;"                                      \
                     : : "l"(to), constraint(value) : "memory");                                   \
    }

#define __GANTRY_STORES(hint)                                                                      \
    __GANTRY_STORE(hint, 1, short, "u8", "h")                                                      \
    __GANTRY_STORE(hint, 2, short, "b16", "h")                                                     \
    __GANTRY_STORE(hint, 4, int, "b32", "r")                                                       \
    __GANTRY_STORE(hint, 8, long long, "b64", "l")                                                 \
    static __device__ inline void __gantry_st##hint(void *to, char (&from)[16]) {                  \
        long long value[2];                                                                        \
        __builtin_memcpy(value, from, 16);                                                         \
        asm volatile("st.global." #hint ".v2.b64 [%0], {%1, %2};"                                  \
                     : : "l"(to), "l"(value[0]), "l"(value[1]) : "memory");                        \
    }                                                                                              \
    template <class T> __device__ inline void __st##hint(T *to, __typeof__(*to) value) {           \
        __gantry_st##hint(to, reinterpret_cast<char (&)[sizeof(T)]>(value));                       \
    }

__GANTRY_LOADS(ca) __GANTRY_LOADS(cg) __GANTRY_LOADS(cs) __GANTRY_LOADS(lu) __GANTRY_LOADS(cv)
__GANTRY_STORES(wb) __GANTRY_STORES(cg) __GANTRY_STORES(cs) __GANTRY_STORES(wt)
    /* clang-format on */
