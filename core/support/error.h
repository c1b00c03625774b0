/* The driver's errors are sentences for the user; no caller tells them apart by code. */
#ifndef GANTRY_SUPPORT_ERROR_H
#define GANTRY_SUPPORT_ERROR_H

#include "support/arena.h"

/* Sets `error` unless it is set already, and returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, with the text of `errno` after a colon. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends "gantry: SEVERITY: MESSAGE" as a line, coloured as a compiler's are. */
void message_append(GString *text, bool colour, const char *severity, const char *message);
void message_print(bool colour, const char *severity, const char *message);

#endif
