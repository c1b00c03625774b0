#ifndef GANTRY_TESTS_LOOSEN_H
#define GANTRY_TESTS_LOOSEN_H

#include <glib.h>
#include <stdint.h>

/* The words of a module that computes as badly as Vulkan allows this valid one to. */
GArray *loosen(const uint32_t *words, size_t count);

#endif
