/* Writes an error as a compiler does: at the user's line, with that line quoted, and with a note
 * for each call on the way from the kernel. */
#include "diagnostics.h"

#include "ir.h"
#include "places.h"
#include "wording.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MAX_QUOTED_LENGTH = 200, MAX_NOTES = 8 };

static bool is_place(LLVMValueRef value)
{
    return value && (LLVMIsAInstruction(value) || LLVMIsAArgument(value) ||
                     LLVMIsAFunction(value) || LLVMIsAGlobalVariable(value));
}

static void append_position(GString *text, const Place *place, const char *severity)
{
    g_string_append_printf(text, "%s:%u:", place->file, place->line);
    if (place->column)
        g_string_append_printf(text, "%u:", place->column);
    g_string_append_printf(text, " %s: ", severity);
}

static void append_source_line(GString *text, const Place *place)
{
    g_autofree char *contents = NULL;
    if (!g_file_test(place->file, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(place->file, &contents, NULL, NULL))
        return;
    char *line = contents;
    for (unsigned i = 1; line && i < place->line; i++)
        if ((line = strchr(line, '\n')))
            line++;
    size_t length = line ? strcspn(line, "\r\n") : 0;
    if (!length || length > MAX_QUOTED_LENGTH)
        return;
    line[length] = '\0';
    g_string_append_printf(text, "\n%5u | %s", place->line, g_strdelimit(line, "\t", ' '));
    if (place->column && place->column <= length)
        g_string_append_printf(text, "\n      | %*s", (int)place->column, "^");
}

/* `function` is the one whose line is shown, if that is known. */
static void append_message(GString *text, LLVMValueRef value, const char *function,
                           const char *message)
{
    LLVMValueRef owner = place_owner(value);
    bool is_variable = LLVMIsAGlobalVariable(owner);
    g_autofree char *name =
        function && !is_variable ? g_strdup(function) : wording_symbol(ir_name(owner));
    /* The lists and the start-up code that the compiler makes have no name in the source. */
    if (*name && !(is_variable && g_str_has_prefix(ir_name(owner), "llvm.")) &&
        !g_str_has_prefix(name, "__cxx_global_"))
        g_string_append_printf(text, "in %s '%s': ", is_variable ? "variable" : "function", name);
    g_string_append(text, message);
}

static void append_located(GString *text, LLVMValueRef value, const GArray *found,
                           const char *message)
{
    const Place *places = (const Place *)found->data;
    unsigned own = 0;
    while (own < found->len && place_is_in_system_header(&places[own]))
        own++;
    own %= found->len;
    append_position(text, &places[own], "error");
    append_message(text, value, places[own].function, message);
    append_source_line(text, &places[own]);
    for (unsigned i = own + 1; i < MIN(found->len, own + MAX_NOTES); i++) {
        /* Clang wraps an OpenCL kernel, and an HLSL entry point, in a function of the same name. */
        if (g_str_equal(places[i].function, places[i - 1].function))
            continue;
        g_string_append_c(text, '\n');
        append_position(text, &places[i], "note");
        g_string_append_printf(text, "called from '%s'", places[i].function);
    }
}

bool diagnose(Diagnostics *diagnostics, LLVMValueRef where, const char *format, ...)
{
    if (diagnostics->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = wording_message(raw);

    LLVMValueRef value = is_place(where) ? where : diagnostics->current;
    g_autoptr(GArray) places = is_place(value) ? places_of(value) : NULL;
    bool is_located = places && places->len;
    g_autoptr(GString) text = g_string_new(places ? NULL : message);
    if (is_located)
        append_located(text, value, places, message);
    else if (places)
        append_message(text, value, NULL, message);
    if (!is_located && diagnostics->source_is_ir && LLVMIsAInstruction(value)) {
        char *quoted = LLVMPrintValueToString(value);
        g_string_append_printf(text, "\n    %.*s", MAX_QUOTED_LENGTH, g_strchug(quoted));
        LLVMDisposeMessage(quoted);
    }
    diagnostics->error = g_error_new_literal(
        CODEGEN_ERROR, is_located ? CODEGEN_ERROR_LOCATED : CODEGEN_ERROR_PLAIN, text->str);
    return false;
}

bool diagnose_type(Diagnostics *diagnostics, LLVMTypeRef type, const char *problem)
{
    if (diagnostics->error)
        return false;
    g_autofree char *name = wording_type(type);
    return diagnose(diagnostics, NULL, "the type '%.*s' %s", MAX_QUOTED_LENGTH, name, problem);
}

void diagnose_unreadable(Diagnostics *diagnostics, const char *module, const char *line)
{
    g_autoptr(GArray) places = places_in_text(module, line);
    if (diagnostics->error || !places->len)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    append_position(text, (Place *)places->data, "error");
    g_string_append(text,
                    strstr(line, "ptrtoint half")
                        ? "clang cannot pass a 16-bit float to printf; cast it to float"
                        : "clang makes invalid code of this expression; write it another way");
    append_source_line(text, (Place *)places->data);
    diagnostics->error = g_error_new_literal(CODEGEN_ERROR, CODEGEN_ERROR_LOCATED, text->str);
}

void diagnostics_drop_lines(Diagnostics *diagnostics, LLVMModuleRef module)
{
    if (diagnostics->keeps_lines)
        return;
    LLVMStripModuleDebugInfo(module);
    diagnostics->dropped_lines = true;
}
