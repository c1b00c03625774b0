/* A SPIR-V module with its reflection, loaded on a device, and launches of its entry points. */
#pragma once

#include "host.h"

typedef struct {
    Host host;
    json_t *reflection;
    VkShaderModule module;
    Buffer *data; /* The program-scope variables. They keep their values between launches. */
} Program;

typedef struct {
    const char *entry; /* NULL: the first. */
    uint32_t groups[3];
    uint32_t group_size[3]; /* Zeros: the size that the source fixes, else one thread. */

    /* Maps names to GByteArrays. An argument also answers to its position ("0"), which is how a
     * name that the compiler dropped is reached. Buffers and variables are read back into them.
     *
     *   pointer, binding    the buffer's contents; an empty pointer is null
     *   value, hidden       its bytes; a hidden argument may be left out
     *   local               a 32-bit size in bytes; "shared" sizes extern __shared__ memory
     *   variable            its new bytes, or an empty array only to read it
     *   spec constant       a 32-bit value */
    GHashTable *values;

    uint32_t repeats; /* How often to dispatch it; 0 is once. */
    double seconds;   /* Set to the time of the quickest dispatch. */
} Launch;

/* Unload the program even after a failure. */
gboolean program_load(Program *program, const char *module_path, const char *reflection_path,
                      gboolean validate, GError **error);
void program_unload(Program *program);

/* Runs one entry point and waits for it. */
gboolean program_launch(Program *program, Launch *launch, GError **error);

/* Members of a reflection's objects; 0 and "" where they are absent. */
size_t number_at(json_t *object, const char *key);
const char *text_at(json_t *object, const char *key);
