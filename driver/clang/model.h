/* A Model with all that the driver needs beside it: how it is chosen, how its devices are named,
 * and what clang is told. models/models.c has the table of them. Functions may be NULL unless said.
 */
#ifndef GANTRY_CLANG_MODEL_H
#define GANTRY_CLANG_MODEL_H

#include "plan/binder.h"
#include "clang/profile.h"

typedef struct ClangModel ClangModel;

struct ClangModel {
    Model phases; /* first: the core gets this part */
    const char *name;
    const char *title; /* for messages */

    /* A model is chosen by a language that has its name, or else by this option with any devices.
     */
    const char *enabling_option;
    bool (*is_asked)(const PlanContext *context);
    /* Whether the objects or the options of a link call for this model. Required. */
    bool (*claims_link)(const Targets *targets);
    /* The variant to use once the devices are known. */
    const ClangModel *(*refine)(const Targets *targets);

    /* A model with these options names devices by triple too, and may mix vendors. */
    const char *triples_option;
    const char *selector_option; /* like -Xarch_, but by triple */

    bool packaged;         /* its device code waits in packages for the linker wrapper */
    bool wraps_every_link; /* under the new driver, even one with no packages */
    bool needs_cxx_library;
    /* Symbols are named after their source files' inodes, so equal text is not enough to reuse. */
    bool names_files_by_inode;
    /* The section of a host object that holds the fat binary, which is filled in afterwards. */
    const char *fat_binary_section;
    const char *fat_binary_extension;

    /* Adds what makes clang compile for one side only. Required. */
    void (*add_clang_words)(const Target *target, GPtrArray *words);
    /* Adds what clang needs for one step: its further inputs, say. Required. */
    void (*add_step_words)(const Target *target, const gantry_step *step, GPtrArray *words);
    /* Gives true if it has said what clang is to write, and where, in its own way. */
    bool (*add_mode_words)(const Target *target, const gantry_step *step, GPtrArray *words);
    /* Adds commands to a job in which clang has compiled a source, for the host or a device. */
    void (*finish_output)(Binder *binder, const Target *target, const File *output);
    /* Adds the model's runtime library to the host's link. */
    void (*add_link_words)(const Targets *targets, GPtrArray *words);
    /* The library that a device's link needs, or NULL for none. Reports one that is missing. */
    const char *(*device_runtime)(const Target *device);
};

/* NULL when there is no offloading. */
static inline const ClangModel *model_of(const Targets *targets)
{
    return (const ClangModel *)targets->model;
}

static inline bool has_new_driver_by_default(const Targets *targets)
{
    return targets->model && clang_profile(targets)->new_driver_models & 1U << targets->model->id;
}

static inline bool uses_new_driver(const Targets *targets)
{
    return args_flag(targets->context->args, "--offload-new-driver", "--no-offload-new-driver",
                     has_new_driver_by_default(targets));
}

/* devices.c */
/* The one that speaks for all devices: the first whose toolchain extends no other, or the first. */
Target *devices_most_basic(const Targets *targets);
/* The first device of each triple. */
GPtrArray *devices_by_triple(const Targets *targets);
/* The devices to ask what the host needs, with the host's arguments: the most basic one, or where
 * vendors can be mixed, one of each triple. */
GPtrArray *devices_with_host_args(const Targets *targets);

#endif
