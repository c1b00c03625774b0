/* What the files of the nvptx plugin share. */
#ifndef GANTRY_NVPTX_H
#define GANTRY_NVPTX_H

#include <gantry/plugin.h>

#include <stdbool.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* As in nvptx.ini. It is also the default of nvcc 13. */
#define DEFAULT_ARCH "sm_75"

static inline bool equal(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool is_named(const gantry_arg *arg, const char *name)
{
    return equal(arg->name, name);
}

/* support.c */
bool is_one_of(const char *text, const char *const *texts);
const char *join(const gantry_call *call, const char *separator, const char *const *texts);
/* With its dot, or "" if there is none. */
const char *extension_of(const char *path);
const char *parent_of(const gantry_call *call, const char *path);
/* Adds the text unless the list has it already. */
void add_once(const gantry_call *call, gantry_list *list, const char *text);
/* Adds the value of each argument that has this name. */
void add_values(const gantry_call *call, const char *name, gantry_list *list);
/* Whether clang's new offload driver is in use, which it is by default since clang 20. */
bool uses_new_driver(const gantry_call *call);
/* Whether the device code stays in packages for LLVM's linker wrapper. */
bool leaves_packages(const gantry_call *call);

/* archs.c */
/* "90a" for sm_90a and compute_90a. */
const char *archs_id(const char *arch);
/* 90 for sm_90 and sm_90a. */
int archs_number(const char *arch);
/* True for sm_90a and sm_100f, whose code does not run on all later GPUs. */
bool archs_has_suffix(const char *arch);
bool archs_is_virtual(const char *arch);
/* The processor that clang compiles for: sm_80 for sm_80, compute_80 and sm_86:compute_80. */
const char *archs_compiled(const gantry_call *call, const char *arch);
/* The processors that clang can compile for, the oldest first. */
void archs_list(const gantry_call *call, gantry_list *archs);
const char *archs_parse(const gantry_call *call, const char *text);
/* The first version of PTX that has the processor, as 78 for 7.8; 0 if that is not known. */
int archs_oldest_ptx(const char *name);
/* Why the toolkit cannot assemble for the processor, as the end of a sentence; NULL if it can. */
const char *archs_toolkit_problem(const gantry_call *call, const char *name);
/* The archs of this machine's GPUs; ends in NULL. */
const char *const *archs_probe(const gantry_call *call);
void archs_list_system(const gantry_call *call, gantry_list *archs);
/* The value of __CUDA_ARCH_LIST__: "800,900" for sm_90a, sm_90 and sm_80. */
const char *archs_macro(const gantry_call *call, const char *const *archs);

/* toolkit.c */
#define CUDA_VERSION(major, minor) ((major) * 1000 + (minor) * 10)

typedef struct {
    const char *root; /* NULL if none was found */
    const char *libdevice;
    const char *library_folder; /* of the runtime; may be NULL */
    int version;                /* 0 if it is not known */
    const char *places;         /* where it was looked for */
} Toolkit;

const Toolkit *toolkit_find(const gantry_call *call);
/* Gives false if there is no toolkit, after an error which says that `what` needs one and suggests
 * `otherwise`. */
bool toolkit_require(const gantry_call *call, const char *what, const char *otherwise);
/* "13.0", or "unknown". */
const char *toolkit_version_text(const gantry_call *call);
/* The folder to which CUDA 13 moved Thrust, CUB and libcu++, or NULL if the toolkit has none. */
const char *toolkit_cccl(const gantry_call *call);
/* The source of the object that registers linked device code. Reports one that is missing. */
const char *toolkit_link_stub(const gantry_call *call);
const char *toolkit_program(const gantry_call *call, const char *name);
/* OpenMP's device runtime. Reports an error and gives NULL if there is none. */
const char *toolkit_openmp_runtime(const gantry_call *call);
void toolkit_describe(const gantry_call *call, gantry_report report, gantry_list *lines);

/* tools.c */
const gantry_tool *tools_select(const gantry_call *call, gantry_phase phase);
/* Gives false, after an error, if the toolkit's programs cannot make code for the processor. */
bool tools_check_processor(const gantry_call *call, const char *processor);

/* device_link.c */
extern const gantry_tool device_linker;

/* nvcc/translate.c */
void nvcc_rewrite(const gantry_call *call, const char *const *given, const char *const *only,
                  gantry_list *words, gantry_list *lines);

#endif
