/* Bytes to and from lists of numbers such as "1,2,f32:0.5*4". */
#pragma once

#include "host.h"

/* Appends what `text` spells to `bytes`. */
gboolean values_parse(const char *text, GByteArray *bytes, GError **error);

/* Prints one line: the label, then the bytes as numbers of the type. */
gboolean values_print(const char *label, const char *type, const GByteArray *bytes, GError **error);
