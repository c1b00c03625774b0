#include "support/error.h"

#include <errno.h>
#include <stdio.h>

bool fail(GError **error, const char *format, ...)
{
    g_autofree char *message = FORMAT_VARIADIC(format);
    if (error && !*error)
        g_set_error_literal(error, g_quark_from_static_string("gantry"), 0, message);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    /* GLib would load its character sets to word an error that nobody reads. */
    const char *cause = error ? g_strerror(errno) : "";
    g_autofree char *message = FORMAT_VARIADIC(format);
    return fail(error, "%s: %s", message, cause);
}

void message_append(GString *text, bool colour, const char *severity, const char *message)
{
    const char *hue = g_str_equal(severity, "error") ? "31" : "35";
    if (colour)
        g_string_append_printf(text, "gantry: \033[0;1;%sm%s: \033[0m\033[1m%s\033[0m\n", hue,
                               severity, message);
    else
        g_string_append_printf(text, "gantry: %s: %s\n", severity, message);
}

void message_print(bool colour, const char *severity, const char *message)
{
    g_autoptr(GString) text = g_string_new(NULL);
    message_append(text, colour, severity, message);
    fputs(text->str, stderr);
}
