/* What the files of the nvptx plugin share. */
#ifndef GANTRY_NVPTX_H
#define GANTRY_NVPTX_H

#include <gantry/plugin.h>

#include <stdbool.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline bool is_named(const gantry_arg *arg, const char *name)
{
    return strcmp(arg->name, name) == 0;
}

/* archs.c */
void archs_list(const gantry_call *call, gantry_list *archs);
/* The archs of this machine's GPUs; ends in NULL. */
const char *const *archs_probe(const gantry_call *call);
void archs_list_system(const gantry_call *call, gantry_list *archs);
/* The first version of PTX that has the arch, as 78 for 7.8. */
int archs_oldest_ptx(const char *arch);
/* 90 for sm_90 and sm_90a. */
int archs_number(const char *arch);
/* The value of __CUDA_ARCH_LIST__: "800,900" for sm_90a, sm_90 and sm_80. */
const char *archs_macro(const gantry_call *call);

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
const char *toolkit_program(const gantry_call *call, const char *name);
/* OpenMP's device runtime. Reports an error and gives NULL if there is none. */
const char *toolkit_openmp_runtime(const gantry_call *call);
void toolkit_describe(const gantry_call *call, gantry_report report, gantry_list *lines);

/* tools.c */
const gantry_tool *tools_select(const gantry_call *call, gantry_phase phase);

#endif
