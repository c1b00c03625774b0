/* All that the driver knows about the version of the user's clang. No other file of the driver
 * compares version numbers. */
#ifndef GANTRY_CLANG_PROFILE_H
#define GANTRY_CLANG_PROFILE_H

#include "formats/pch.h"
#include "plan/targets.h"

/* A newer clang works too, and takes no shortcut. */
#define CLANG_OLDEST 18
#define CLANG_NEWEST 23
#define CLANG_ADVICE                                                                               \
    "install version " G_STRINGIFY(CLANG_OLDEST) " or later (Debian: clang-22), or give its "      \
                                                 "folder with --llvm-path= or GANTRY_LLVM_PATH"

typedef struct {
    const char *path;
    int major;
    const char *packager; /* the program that writes offload packages */
    /* A bit for each gantry_model that uses the new offload driver unless an option says not to. */
    unsigned new_driver_models;
    /* Its driver does not pass -cuid= on to a compile that is only for the host. */
    bool host_loses_unit_id;
    /* Its unit IDs hash the source's real path. So two folders can each compile a kernel.hip with
     * one command, and link the objects together. */
    bool unit_id_has_folder;
    /* Its -Qunused-arguments also hides the error for an option of another processor. */
    bool hides_wrong_processor;
    /* --no-gpu-bundle-output counts only in a compile for the devices alone. */
    bool always_bundles_with_host;
    /* Its linker wrapper is told each device's options and archs. An older one is told only the
     * host's, by clang's driver. */
    bool wrapper_knows_devices;
    /* One library holds OpenMP's runtime for all GPUs, and it goes on the host's link. */
    bool has_common_device_runtime;
    bool knows_families; /* the table in processors.c was checked against its own */
} ClangProfile;

/* The major version of the clang at `path`, or 0 if it does not say. */
int clang_major_at(PlanContext *context, const char *path);
/* For messages, as in "clang 19.1.7 (/usr/bin/clang)". */
const char *clang_describe(PlanContext *context, const char *path);

/* The profile of the clang that was chosen. Reports one that is missing or too old, and then gives
 * the newest version's, so that planning can go on to its next check for errors. */
const ClangProfile *clang_profile(const Targets *targets);
/* What it prints for these arguments; NULL if it fails. */
const char *clang_ask(const Targets *targets, Words args);
/* The processors that its back end for `triple` knows; none if it has no such back end. */
Words clang_processors(const Targets *targets, const char *triple);

/* The triple that it compiles for by default; NULL if there is no clang, or it does not say. */
const char *clang_default_triple(const Targets *targets);

/* Whether preambles and resuming from IR were tested with the clang that names itself so. */
bool clang_allows_shortcuts(const char *version_line);
/* The format of the precompiled headers of such a clang. NULL for any other. */
const PchFormat *clang_pch_format(const char *version_line);

#endif
