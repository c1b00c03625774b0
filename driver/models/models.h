/* The table of offload models, and the choice among them. */
#ifndef GANTRY_MODELS_MODELS_H
#define GANTRY_MODELS_MODELS_H

#include "models/offload.h"

extern const ClangModel hip_model, cuda_model, openmp_model;
/* Ends in NULL. The rows are in the order of gantry_model, after the host and the direct one. */
extern const ClangModel *const offload_models[];

/* NULL for the host and the direct model. */
const ClangModel *models_find(gantry_model id);
/* The names that a manifest may list under `models`. */
Vocabulary models_vocabulary(Arena *arena);
/* Chooses the host, the model and the devices. It stops after the model for a plain call. */
bool models_choose_targets(Targets *targets);
/* Whether the call has no offload work, so that clang can take all of it. */
bool models_is_plain(const Targets *targets);
/* The plugins' service `add_link_args`. */
int models_add_link_args(const gantry_call *call, const gantry_step *step, gantry_list *list);

#endif
