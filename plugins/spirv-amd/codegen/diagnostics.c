/* Builds an error's text from the place in the IR that it is about. */
#include "diagnostics.h"

#include "ir.h"

enum { MAX_QUOTED_LENGTH = 200 };

static bool is_place(LLVMValueRef value)
{
    return value && (LLVMIsAInstruction(value) || LLVMIsAArgument(value) ||
                     LLVMIsAFunction(value) || LLVMIsAGlobalVariable(value));
}

static LLVMValueRef owner_of(LLVMValueRef place)
{
    if (LLVMIsAInstruction(place))
        return LLVMGetBasicBlockParent(LLVMGetInstructionParent(place));
    return LLVMIsAArgument(place) ? LLVMGetParamParent(place) : place;
}

static bool append_line(GString *text, LLVMValueRef place)
{
    unsigned line = LLVMIsAArgument(place) ? 0 : LLVMGetDebugLocLine(place);
    if (line == 0)
        return false;
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(place, &length);
    g_string_append_printf(text, "%.*s:%u:", (int)length, file ? file : "", line);
    if (LLVMIsAInstruction(place))
        g_string_append_printf(text, "%u:", LLVMGetDebugLocColumn(place));
    g_string_append_c(text, ' ');
    return true;
}

bool diagnose(Diagnostics *diagnostics, LLVMValueRef where, const char *format, ...)
{
    if (diagnostics->error)
        return false;
    LLVMValueRef place = is_place(where) ? where : diagnostics->current;
    g_autoptr(GString) text = g_string_new(NULL);
    if (is_place(place)) {
        LLVMValueRef owner = owner_of(place);
        if (!append_line(text, place))
            append_line(text, owner);
        g_string_append_printf(
            text, "in %s '%s': ", LLVMIsAFunction(owner) ? "function" : "variable", ir_name(owner));
    }
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    if (place && LLVMIsAInstruction(place)) {
        char *quoted = LLVMPrintValueToString(place);
        g_string_append_printf(text, "\n    %.*s", MAX_QUOTED_LENGTH, g_strchug(quoted));
        LLVMDisposeMessage(quoted);
    }
    diagnostics->error = g_error_new_literal(CODEGEN_ERROR, 0, text->str);
    return false;
}

bool diagnose_type(Diagnostics *diagnostics, LLVMTypeRef type, const char *problem)
{
    if (diagnostics->error)
        return false;
    char *name = LLVMPrintTypeToString(type);
    diagnose(diagnostics, NULL, "the type '%.*s' %s", MAX_QUOTED_LENGTH, name, problem);
    LLVMDisposeMessage(name);
    return false;
}
