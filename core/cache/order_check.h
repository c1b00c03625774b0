/* Clang emits a precompiled header's definitions by depth of nesting, not in the order of the
 * source. That moves functions about, and worse, runs the initialisers of global variables in
 * another order. So a layer that defines more than one thing is compared with a plain parse. */
#ifndef GANTRY_CACHE_ORDER_CHECK_H
#define GANTRY_CACHE_ORDER_CHECK_H

#include "cache/layer.h"

typedef enum { ORDER_KEPT, ORDER_CHANGED, ORDER_UNKNOWN } OrderVerdict;

/* `text` is the file with the layer's directives, and `layer` the header made of them. */
OrderVerdict order_check(Task *task, const LayerRecipe *recipe, const char *text,
                         const char *layer);

#endif
