/* What the files of the amdgpu plugin share. */
#ifndef GANTRY_AMDGPU_H
#define GANTRY_AMDGPU_H

#include <gantry/plugin.h>

#include <stdbool.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_ARG(arg, call)                                                                    \
    for (const gantry_arg *const *arg##_at = (call)->args, *arg; (arg = *arg##_at); arg##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool equal(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

static inline bool has_arg(const gantry_call *call, const char *name)
{
    return call->core->value(call, name);
}

/* helpers.c */
/* The path of a file in a folder, or NULL if there is no such file or the folder is NULL. */
const char *file_in(const gantry_call *call, const char *folder, const char *name);
/* The first of the folders that has the file, or NULL. */
const char *first_with(const gantry_call *call, const char *const *folders, const char *name);
/* The file's path in the first of the folders that has it, or NULL. */
const char *find_in(const gantry_call *call, const char *const *folders, const char *name);
bool file_mentions(const gantry_call *call, const char *path, const char *text);
const char *join(const gantry_call *call, const char *separator, const char *const *texts);
/* Adds the parts of a text such as "a,b" that are not empty. */
void add_parts(const gantry_call *call, const char *text, const char *separator, gantry_list *list);

/* target_id.c */
typedef enum {
    HAS_XNACK = 1 << 0,
    HAS_SRAMECC = 1 << 1,
    /* Single-precision denormals are slow there, so they are flushed by default. */
    SLOW_DENORMALS = 1 << 2,
    HAS_WAVE32 = 1 << 3,
} ProcessorTraits;

/* 0 for a processor that is not known. */
unsigned processor_traits(const char *processor);
bool target_has_wave64(const gantry_call *call);
const char *target_id_parse(const gantry_call *call, const char *text);
void target_id_list(const gantry_call *call, gantry_list *archs);
/* The archs of this machine's GPUs; there may be none. */
const char *const *target_id_probe(const gantry_call *call);
void target_id_list_system(const gantry_call *call, gantry_list *archs);
void target_id_check(const gantry_call *call, const char *const *archs);

/* rocm.c */
#define HIP_VERSION(major, minor) ((major) * 100 + (minor))

typedef struct {
    const char *hip_root; /* NULL if no HIP was found */
    const char *hip_version_text;
    int hip_version;
    const char *library_folder; /* of the runtime; may be NULL */
    const char *bitcode_folder; /* may be NULL */
    /* The folders that were searched, for messages. */
    const char *const *hip_places;
    const char *const *bitcode_places;
} Rocm;

const Rocm *rocm_find(const gantry_call *call);
const char *rocm_find_compiler(const gantry_call *call);

/* mismatches.c */
/* Adds the arguments that make clang accept the installed headers. */
void mismatches_add_args(const gantry_call *call, int wavefront_size, gantry_list *args);
/* Whether the installed ROCm needs the library or package of this name from us. */
bool mismatches_need(const gantry_call *call, const char *name);
void mismatches_describe(const gantry_call *call, gantry_list *lines);
int code_object_version(const gantry_call *call);

/* device_libs.c */
bool sanitizes_addresses(const gantry_call *call);
void device_libs_list(const gantry_call *call, const char *language, gantry_list *internal,
                      gantry_list *whole);

/* linker.c */
extern const gantry_tool amdgpu_linker;
extern const gantry_tool amdgpu_direct_linker;
extern const gantry_tool amdgpu_packer;
void linker_add_wrapper_args(const gantry_call *call, gantry_list *args);

/* hipcc.c */
void hipcc_rewrite(const gantry_call *call, gantry_list *words, gantry_list *banner);

/* doctor.c */
void doctor_describe(const gantry_call *call, gantry_report report, gantry_list *lines);

#endif
