#include "support/error.h"

#include <errno.h>
#include <stdio.h>

G_GNUC_PRINTF(3, 0)
static bool set_error(GError **error, const char *cause, const char *format, va_list values)
{
    if (!error || *error)
        return false;
    g_autofree char *message = g_strdup_vprintf(format, values);
    g_set_error(error, g_quark_from_static_string("gantry"), 0, "%s%s%s", message,
                cause ? ": " : "", cause ? cause : "");
    return false;
}

bool fail(GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_error(error, NULL, format, values);
    va_end(values);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list values;
    va_start(values, format);
    set_error(error, cause, format, values);
    va_end(values);
    return false;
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
