#include "wording.h"

#include "ir.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, whose header is not for C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* The first row that matches rewrites a symbol, once it is demangled. */
static const struct {
    const char *pattern;
    const char *replacement;
} symbols[] = {
    {"^__clang_ocl_kern_imp_", ""},
    {"^llvm\\.(return|frame)address.*", "__builtin_\\1_address"},
    {"^llvm\\.stack(save|restore).*", "alloca"},
    {"^llvm\\.(va_[a-z]+).*", "\\1"},
    {"^llvm\\.(spv|dx)\\.(.*?)(\\.[a-z]+[0-9]\\w*)*$", "\\2"},
    {"^llvm\\.(.*?)(\\.(v[0-9]+)?(p|i|b?f)[0-9]+)*$", "__builtin_\\1"},
    {"^(\\w+)\\.[0-9]+$", "\\1"},
};

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

char *wording_symbol(const char *symbol)
{
    char *demangled =
        g_str_has_prefix(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    /* The number of an address space means nothing to the user. */
    g_autofree char *name = replace(demangled ?: symbol, " AS[0-9]+", "");
    free(demangled);
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (!g_regex_match_simple(symbols[i].pattern, name, G_REGEX_RAW, 0))
            continue;
        char *result = replace(name, symbols[i].pattern, symbols[i].replacement);
        return g_str_has_prefix(name, "llvm.") ? g_strdelimit(result, ".", '_') : result;
    }
    return g_steal_pointer(&name);
}

static gboolean append_quoted(const GMatchInfo *match, GString *text, gpointer data G_GNUC_UNUSED)
{
    g_autofree char *symbol = g_match_info_fetch(match, 1);
    g_autofree char *name = wording_symbol(symbol);
    g_string_append_printf(text, "'%s'", name);
    return FALSE;
}

char *wording_message(const char *text)
{
    g_autoptr(GRegex) quoted = g_regex_new("'((?:_Z|__|llvm\\.)[\\w.$]+)'", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(quoted, text, -1, 0, 0, append_quoted, NULL, NULL);
}

static char *integer_name(unsigned width)
{
    static const char *const names[] = {[1] = "bool", [8] = "char",  [16] = "short",
                                        [32] = "int", [64] = "long", [128] = "__int128"};
    return width < G_N_ELEMENTS(names) && names[width] ? g_strdup(names[width])
                                                       : g_strdup_printf("_BitInt(%u)", width);
}

static char *sequence_name(LLVMTypeRef type)
{
    g_autoptr(GString) lengths = g_string_new(NULL);
    for (; LLVMGetTypeKind(type) == LLVMArrayTypeKind; type = LLVMGetElementType(type))
        g_string_append_printf(lengths, "[%" G_GUINT64_FORMAT "]", ir_member_count(type));
    g_autofree char *item = wording_type(ir_scalar(type));
    return ir_is_vector(type) ? g_strdup_printf("%s%u%s", item, ir_lanes(type), lengths->str)
                              : g_strconcat(item, lengths->str, NULL);
}

char *wording_type(LLVMTypeRef type)
{
    static const char *const names[] = {
        [LLVMVoidTypeKind] = "void",
        [LLVMHalfTypeKind] = "half",
        [LLVMBFloatTypeKind] = "__bf16",
        [LLVMFloatTypeKind] = "float",
        [LLVMDoubleTypeKind] = "double",
        [LLVMX86_FP80TypeKind] = "long double",
        [LLVMPPC_FP128TypeKind] = "long double",
        [LLVMFP128TypeKind] = "__float128",
    };
    size_t kind = LLVMGetTypeKind(type);
    switch (kind) {
    case LLVMIntegerTypeKind:
        return integer_name(LLVMGetIntTypeWidth(type));
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind:
        return sequence_name(type);
    case LLVMPointerTypeKind:
        return g_strdup_printf("__attribute__((address_space(%u))) void *",
                               LLVMGetPointerAddressSpace(type));
    case LLVMStructTypeKind:
        return replace(LLVMGetStructName(type) ?: "struct", "^(struct|class|union)\\.|\\.\\w+$",
                       "");
    case LLVMTargetExtTypeKind:
        return replace(LLVMGetTargetExtTypeName(type), "^\\w+\\.", "");
    default:
        return g_strdup(kind < G_N_ELEMENTS(names) && names[kind] ? names[kind] : "opaque");
    }
}
