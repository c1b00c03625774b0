/* What the models share that put all their devices' code into each host object: CUDA, OpenMP, and
 * HIP with packages. */
#ifndef GANTRY_PLAN_OFFLOAD_H
#define GANTRY_PLAN_OFFLOAD_H

#include "formats/package.h"
#include "plan/bind.h"

/* Members of a Model whose device code stays in packages until the link. */
#define PACKAGED_MODEL                                                                             \
    .packaged = true, .fat_binary_section = PACKAGE_SECTION, .fat_binary_extension = "out",        \
    .add_phases = offload_add_phases

/* offload.c */
void offload_add_phases(Planner *planner);
/* Puts `parts`, which are for several targets, side by side in one file of `like`'s type. */
Node *offload_bundle(const GPtrArray *parts, const Node *like);
bool offload_check_preprocessed(Planner *planner, const Input *input);
/* Gives the host's compile the fat binary or the packages among the step's inputs. */
void offload_add_embedding(const Target *target, const gantry_step *step, GPtrArray *words);

/* packages.c */
extern const Model packaged_hip_model;
/* Packages `images`, which are offload nodes, for the host. */
Node *packages_node(const GPtrArray *images);
bool packages_serve_hip(const Planner *planner);
bool packages_have(const Planner *planner, gantry_model model);

/* linker_wrapper.c */
extern const gantry_tool linker_wrapper_tool;
bool linker_wrapper_is_needed(const Planner *planner);
/* Adds what makes clang's driver link through the wrapper. */
void linker_wrapper_add_words(Planner *planner, GPtrArray *words);

/* cuda.c */
extern const Model cuda_model;
/* The variant for the request. */
const Model *cuda_refine(const Planner *planner);

/* openmp.c */
extern const Model openmp_model;
/* Whether the arguments ask for OpenMP with devices. */
bool openmp_is_asked(const Planner *planner);
/* Adds the host's runtime library to a link. */
void openmp_add_runtime(Planner *planner, GPtrArray *words);
/* The library that `device`'s link needs, or NULL for none. Reports one that is missing. */
const char *openmp_device_runtime(const Target *device);

#endif
