/* SPIRV-Tools 2023.1 predates HostAccessINTEL, misreads OpAsmTargetINTEL, and refuses the forward
 * references of function pointers. AMD's contract needs all three. So the validator and the
 * disassembler are shown a copy in which harmless instructions stand for those few; all the rest of
 * the module is checked as it is. */
#include "amd.h"

#define MARK "\x01\x01\x01\x01"
static const uint32_t mark = 0x01010101;

static const char *const restorations[][2] = {
    {"OpCapability NamedBarrier\n", "OpCapability GlobalVariableHostAccessINTEL\n"},
    {"UserSemantic \"" MARK, "HostAccessINTEL ReadWriteINTEL \""},
    {"OpString \"" MARK, "OpAsmTargetINTEL \""},
};

void amd_restore_assembly(GString *assembly)
{
    for (size_t i = 0; i < G_N_ELEMENTS(restorations); i++)
        g_string_replace(assembly, restorations[i][0], restorations[i][1], 0);
}

static bool is_host_access(const uint32_t *words)
{
    SpvOp op = words[0] & SpvOpCodeMask;
    return (op == SpvOpCapability && words[1] == CAPABILITY_HOST_ACCESS) ||
           (op == SpvOpDecorate && words[2] == DECORATION_HOST_ACCESS);
}

/* These two functions write the stand-in for an instruction, or return false if it needs none. */
static bool replace_for_assembly(Words *out, const uint32_t *words, size_t count)
{
    SpvOp op = words[0] & SpvOpCodeMask;
    if (op != SpvOpAsmTargetINTEL && !is_host_access(words))
        return false;
    size_t start = words_begin(out, op == SpvOpAsmTargetINTEL ? SpvOpString : op);
    if (op == SpvOpCapability) {
        words_push(out, SpvCapabilityNamedBarrier);
    } else if (op == SpvOpDecorate) {
        words_append(out, OPERANDS(words[1], SpvDecorationUserSemantic, mark));
        words_append(out, words + 4, count - 4);
    } else {
        words_append(out, OPERANDS(words[1], mark));
        words_append(out, words + 2, count - 2);
    }
    words_end(out, start);
    return true;
}

/* `plain_type` is any type that a pointer may point to, once one has been met. */
static bool replace_for_validator(Module *module, Words *out, const uint32_t *words,
                                  SpvId *plain_type, SpvId *void_type)
{
    switch (words[0] & SpvOpCodeMask) {
    case SpvOpTypeVoid:
        *void_type = words[1];
        return false;
    case SpvOpTypeInt:
        *plain_type = words[1];
        return false;
    case SpvOpTypePointer:
        if (module_type_op(module, words[3]) != SpvOpTypeFunction)
            return false;
        words_emit(out, SpvOpTypePointer, OPERANDS(words[1], words[2], *plain_type));
        return true;
    case SpvOpConstantFunctionPointerINTEL:
        words_emit(out, SpvOpConstantNull, words + 1, 2);
        return true;
    case SpvOpAsmCallINTEL:
        if (words[1] != *void_type)
            words_emit(out, SpvOpUndef, words + 1, 2);
        return true;
    case SpvOpAsmTargetINTEL:
    case SpvOpAsmINTEL:
        return true;
    case SpvOpDecorate:
        return words[2] == SpvDecorationSideEffectsINTEL || is_host_access(words);
    default:
        return is_host_access(words);
    }
}

GBytes *amd_with_stand_ins(Lowering *lowering, spv_const_binary binary, bool for_assembly)
{
    const Module *module = lowering->module;
    if (!module_has_capability(module, (SpvCapability)CAPABILITY_HOST_ACCESS) &&
        !module_has_capability(module, SpvCapabilityAsmINTEL) &&
        !module_has_capability(module, SpvCapabilityFunctionPointersINTEL))
        return NULL;
    Words out = {0};
    SpvId plain_type = 0;
    SpvId void_type = 0;
    words_append(&out, binary->code, HEADER_WORDS);
    for (size_t offset = HEADER_WORDS, count; offset < binary->wordCount; offset += count) {
        const uint32_t *words = binary->code + offset;
        count = words[0] >> SpvWordCountShift;
        if (!(for_assembly
                  ? replace_for_assembly(&out, words, count)
                  : replace_for_validator(lowering->module, &out, words, &plain_type, &void_type)))
            words_append(&out, words, count);
    }
    return g_bytes_new_take(out.data, out.length * sizeof(uint32_t));
}
