/* What the offload models share. */
#ifndef GANTRY_MODELS_OFFLOAD_H
#define GANTRY_MODELS_OFFLOAD_H

#include "formats/package.h"
#include "clang/tool.h"

/* Device code in an object or in a library's member that is to be linked. */
typedef struct {
    const char *path;
    unsigned member;  /* its place in the library */
    const char *name; /* for messages, as in "libfoo.a(bar.o)" */
    GPtrArray *ids;   /* of the bundle's entries */
    bool in_library;
    bool needs_unwrapping; /* the host's linker cannot read it as it is */
} LinkedCode;

/* What the objects and libraries of a link hold. */
typedef struct {
    GPtrArray *code; /* LinkedCode, in bundles */
    GHashTable *code_by_path;
    GPtrArray *packages;   /* Package */
    unsigned fat_binaries; /* a bit for each gantry_model that has a fat binary among them */
    const char *arch;      /* of a finished image in a bundle, or NULL */
} LinkedInputs;

/* Members of a ClangModel whose device code stays in packages until the link. */
#define PACKAGED_PHASES                                                                            \
    .preprocesses_host_only = true, .read_input = offload_refuse_preprocessed,                     \
    .device_phases = packages_device_phases, .embedded_code = packages_node,                       \
    .finish_link = linker_wrapper_finish_link
#define PACKAGED_MODEL                                                                             \
    .packaged = true, .fat_binary_section = PACKAGE_SECTION, .fat_binary_extension = "out"

/* linked_code.c */
/* Empty until linked_code_scan has run. */
LinkedInputs *linked_inputs(const Targets *targets);
/* Reads the link's objects, and with `libraries` its static libraries too. `models` ends in NULL,
 * and says which sections hold fat binaries. */
void linked_code_scan(const Targets *targets, const ClangModel *const *models, bool libraries);
bool linked_packages_have(const Targets *targets, gantry_model model);
/* The ID of the entry that serves `target`. Reports an error and gives NULL if none does. */
const char *linked_code_id(const LinkedCode *code, const Target *target);

/* selectors.c. A selector is an option that gives another to some targets only: -Xarch_ and
 * -Xopenmp-target. */
bool selectors_check(const Targets *targets);
ArgList *selectors_apply(const Target *target);
/* What the selector names: "host", "device", a triple's first part such as "amdgcn", or an arch. */
const char *selector_of(Arena *arena, const Arg *arg);
/* The name by which -Xarch_ selects all targets of a toolchain, such as "amdgcn". */
const char *selector_for(Arena *arena, const ToolchainEntry *entry);
/* Whether the selector belongs to another model than the one in use. */
bool selector_is_foreign(const Targets *targets, const Arg *arg);
/* Whether the selector gives -march= or -mcpu= to a device, which then means --offload-arch=. */
bool selector_gives_arch(const Targets *targets, const Arg *arg);
const char *triple_arch(Arena *arena, const char *triple);

/* archs.c: adds the devices, sorted by arch. */
bool archs_choose(Targets *targets);

/* bundle_tools.c */
extern const gantry_tool fat_binary_tool, bundle_tool, text_part_tool;
const char *bundle_default_id(const gantry_call *call);
/* Adds a command to the job that is being built. `type` is as clang-offload-bundler spells it. */
void bundle_extract_host_part(const Targets *targets, const char *type, const char *id,
                              const char *input, const char *output);
/* Packs the devices' images into one file. The toolchain of `devices_most_basic` does it. */
Node *node_pack(const GPtrArray *images, gantry_type type);
/* As Model.bundle. */
Node *node_bundle(const Targets *targets, const GPtrArray *parts);

/* offload.c */
/* Whether one of the command's inputs is a source of this model. */
bool offload_has_source(const Targets *targets, const Model *model);
/* As Model.read_input. */
Node *offload_refuse_preprocessed(Node *input);
/* Gives the host's compile the fat binary or the packages among the step's inputs. */
void offload_add_embedding(const Target *target, const gantry_step *step, GPtrArray *words);

/* packages.c: the first two are as Model.device_phases and Model.embedded_code. */
Node *packages_device_phases(Node *node);
Node *packages_node(const Targets *targets, const GPtrArray *images);
extern const gantry_tool packager_tool;

/* relocatable.c: the first two are as Model.split_object and Model.link_devices. */
Node *relocatable_split_object(const Targets *targets, const Input *input);
Node *relocatable_link(const Targets *targets, const GPtrArray *device_objects,
                       const GPtrArray *host_objects);
/* For -ccc-print-phases: whether the node unbundles an object, or the libraries' members. */
bool relocatable_is_split(const Node *node);
bool relocatable_is_libraries(const Node *node);

/* linker_wrapper.c */
extern const gantry_tool linker_wrapper_tool;
/* As Model.finish_link. */
void linker_wrapper_finish_link(Node *link);
/* Adds what makes clang's driver link through the wrapper, if that is needed. */
void linker_wrapper_add_words(const Targets *targets, GPtrArray *words);

/* bindings.c */
/* The lines of -ccc-print-bindings, or NULL if they are not asked for. */
GPtrArray *bindings_of(PlanContext *context);
void bindings_add(const Target *target, const char *tool, const GPtrArray *inputs,
                  const char *outputs);
void bindings_add_step(const Step *step, const File *output);

#endif
