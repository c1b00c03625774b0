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
/* The same for those with one of these names. Most commands have none, and are then not walked. */
#define FOR_EACH_NAMED(arg, call, ...)                                                             \
    if ((call)->core->last_arg((call), GANTRY_NAMES(__VA_ARGS__)))                                 \
        FOR_EACH_ARG (arg, call)                                                                   \
            if (is_one_of(arg->name, GANTRY_NAMES(__VA_ARGS__)))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool equal(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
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
/* The path in a folder that matches a pattern and is last in the order of versions, or NULL. */
const char *newest_match(const gantry_call *call, const char *folder, const char *pattern);
/* False also if there is no such file or the folder is NULL. */
bool file_mentions(const gantry_call *call, const char *folder, const char *name, const char *text);
/* The number that follows the text where the file first has it, or 0. */
int number_in_file(const char *path, const char *text);
/* The folder above the one that holds a program, once links are followed, or NULL. */
const char *program_prefix(const gantry_call *call, const char *program);
const char *join(const gantry_call *call, const char *separator, const char *const *texts);
bool is_one_of(const char *text, const char *const *texts);
/* Adds the parts of a text such as "a,b" that are not empty. */
void add_parts(const gantry_call *call, const char *text, const char *separator, gantry_list *list);

/* compiler.c */
/* No supported clang has an earlier version of code objects as its default. */
#define LOWEST_DEFAULT_CODE_OBJECT 5

/* The clang that the user's hipcc would run, or NULL. */
const char *compiler_find(const gantry_call *call);
/* The remaining functions ask the clang that was chosen. */
const char *compiler_resource_folder(const gantry_call *call);
int compiler_code_object_version(const gantry_call *call);
bool compiler_defines(const gantry_call *call, const char *macro);
bool compiler_accepts(const gantry_call *call, const char *option);
/* The first of the options that clang gives lld in a HIP link to begin with `prefix`, or NULL. */
const char *compiler_lld_option(const gantry_call *call, const char *prefix);
/* Adds the options for code generation that clang gives lld in every HIP link. */
void compiler_add_lld_options(const gantry_call *call, gantry_list *options);
/* Adds the further ones that it gives for thin LTO. */
void compiler_add_thin_lto_options(const gantry_call *call, gantry_list *options);
bool compiler_gives_lld_mllvm(const gantry_call *call);
gantry_lto compiler_lto_mode(const gantry_call *call, const gantry_lto *asked);
gantry_type compiler_linkable_type(const gantry_call *call);
/* Reports an lld that cannot read this clang's bitcode. */
void compiler_check_lld_reads_bitcode(const gantry_call *call);

/* target_id.c */
/* A toolchain that extends this one may call its slots with a processor of another kind. */
bool is_gpu_name(const char *processor);
bool target_has_wave64(const gantry_call *call);
/* Whether single-precision denormals are slow there, so that they are flushed by default. */
bool target_has_slow_denormals(const gantry_call *call);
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
/* The root that --rocm-path= or ROCM_PATH names, or NULL. */
const char *rocm_given_root(const gantry_call *call);
bool is_real_hipcc(const char *path);
void rocm_add_usual_roots(const gantry_call *call, gantry_list *roots);
/* Adds what makes clang compile the headers of the HIP that was found, and of no other. */
void rocm_add_include_args(const gantry_call *call, gantry_list *args);
/* Reports an error if HIP_PLATFORM asks for another vendor's GPUs. */
void rocm_check_platform(const gantry_call *call);

/* mismatches.c */
/* Adds the arguments that make clang accept the installed headers. */
void mismatches_add_args(const gantry_call *call, int wavefront_size, gantry_list *args);
/* Whether the installed ROCm needs the library or package of this name from us. */
bool mismatches_need(const gantry_call *call, const char *name);
void mismatches_describe(const gantry_call *call, gantry_list *lines);
int code_object_version(const gantry_call *call);
/* Whether clang has to be told that version. */
bool code_object_needs_option(const gantry_call *call);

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
