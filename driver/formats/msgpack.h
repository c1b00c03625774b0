/* As much of MessagePack as it takes to move values about without reading them. */
#ifndef GANTRY_FORMATS_MSGPACK_H
#define GANTRY_FORMATS_MSGPACK_H

#include "support/files.h"

/* These two take something from the start of `rest`, and give false if it is not there. */
bool msgpack_take_value(Span *rest, Span *value);
bool msgpack_take_array_header(Span *rest, uint64_t *count);
void msgpack_append_array_header(GString *bytes, uint32_t count);

#endif
