/* One call of a built-in function, and the rules that replace it. */
#ifndef GANTRY_CODEGEN_BUILTINS_CALL_H
#define GANTRY_CODEGEN_BUILTINS_CALL_H

#include "ir/mangling.h"
#include "vulkan/edit.h"

typedef struct Rule Rule;

typedef struct {
    VulkanProgram *program;
    LLVMBuilderRef builder;
    LLVMModuleRef library; /* NULL until a call needs it. */

    const Rule *rule;
    MangledFunction signature; /* Only the name is known of what is not OpenCL's. */
    LLVMValueRef instruction;
    LLVMTypeRef result;
    LLVMValueRef arguments[MANGLED_MAX_PARAMETERS];
    unsigned count;
} Call;

/* `build` emits the call's replacement before it, and gives its value (any value, for a void call).
 * It gives NULL, having emitted nothing, to pass the call on to the library. */
struct Rule {
    const char *pattern; /* For g_pattern_match_simple(). */
    /* A letter for each argument: f(loating), i(nteger), n(umber: either), p(ointer), a(ny), '='
     * for the first one's type, or '~' for that or its element. Those after a '|' are optional. A
     * declaration that does not fit is not the built-in. */
    const char *operands;
    LLVMValueRef (*build)(Call *call);
    int code;
    const char *names[2];
};

#define RULE(pattern, operands, build, code)                                                       \
    {                                                                                              \
        pattern, operands, build, code,                                                            \
        {                                                                                          \
            NULL                                                                                   \
        }                                                                                          \
    }

/* Each table ends with a row of zeroes. */
extern const Rule arithmetic_rules[];
extern const Rule convert_rules[];
extern const Rule memory_rules[];
extern const Rule thread_rules[];

static inline bool call_is_unsigned(const Call *call)
{
    return call->signature.parameters[0].kind == MANGLED_UNSIGNED;
}

/* Calls the library's function of this name on operands of any length. NULL if there is none. */
LLVMValueRef overload_call(Call *call, const char *name, bool is_unsigned, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);

/* Lanes of a vector. A scalar is the same in every lane, and is replaced whole. */
LLVMValueRef lane_get(Call *call, LLVMValueRef value, LLVMValueRef lane);
LLVMValueRef lane_set(Call *call, LLVMValueRef value, LLVMValueRef lane, LLVMValueRef element);

/* Adds an internal function that takes these operands, with the builder at its start. */
LLVMValueRef helper_begin(Call *call, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                          unsigned count);

/* The bits of `value`, a number or a vector, as floats of `width` bits, rounded as the suffix of
 * the call's name says. */
LLVMValueRef convert_to_float_bits(Call *call, LLVMValueRef value, unsigned width);

/* LLVM's synchronisation scope for a memory_scope argument: the device's, if it is absent or is no
 * constant. */
unsigned memory_scope(const Call *call, unsigned index);

LLVMValueRef thread_local_index(Call *call);
LLVMValueRef thread_group_size(Call *call);

#endif
