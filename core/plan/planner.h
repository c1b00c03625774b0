/* The planner's own data. It turns arguments into a request, the request into targets, those into
 * phases, and phases into jobs. It starts no compile and writes no file.
 *
 * The first error stays in `Planner.error`, and each stage's caller stops there. */
#ifndef GANTRY_PLAN_PLANNER_H
#define GANTRY_PLAN_PLANNER_H

#include "args/args.h"
#include "args/languages.h"
#include "plan/jobs.h"
#include "plugins/loader.h"
#include "support/digest.h"
#include "support/error.h"

typedef struct Planner Planner;
typedef struct Node Node;
typedef struct Model Model;

typedef struct {
    const Arg *arg;
    const char *path; /* NULL for a linker's option that has a place among the inputs */
    const Language *language;
    bool language_given; /* by -x */
    const char *unit_id;
} Input;

/* What the user asked for. */
typedef struct {
    GPtrArray *inputs;
    gantry_phase last_phase;
    const char *output;
    const char *save_temps; /* NULL, or what goes before the kept files' names */
    const Arg *dependencies;
    const Arg *front_end_action; /* --analyze and the like */
    bool dependencies_only;
    bool emit_llvm;
    bool host_only;
    bool device_only;
    bool relocatable;
    bool new_driver;
    bool openmp; /* with devices */
    bool static_library;
    bool only_prints;
    bool verbose;
    /* Some option makes clang name further files after its output, so outputs keep their names. */
    bool side_outputs;
    GPtrArray *launcher;
} Request;

/* A toolchain with one arch and the arguments that reach it. */
typedef struct {
    gantry_call call;
    Planner *planner;
    const Toolchain *toolchain;
    ArgList *args;
    GHashTable *dropped;
    GHashTable *clang_words; /* language to the start of clang's command */
} Target;

/* Device code in an object or in a library's member that is to be linked. */
typedef struct {
    const char *path;
    unsigned member;
    const char *name;
    GPtrArray *ids;
    bool in_library;
    bool needs_unwrapping; /* the host's linker cannot read it as it is */
} LinkedCode;

struct Planner {
    Arena *arena;
    const Registry *registry;
    Loader *loader;
    const ArgList *args;
    const char *self; /* the driver's own path */
    bool colour;
    GError *error;
    GPtrArray *warnings;

    Request request;
    const char *compiler;
    const char *llvm_folder; /* once a program was looked for there */
    GHashTable *programs;
    GHashTable *plugin_memory;
    const Model *model; /* NULL when there is no offloading */
    Target *host;       /* or the device that --target= names */
    GPtrArray *devices; /* Target, sorted by arch */
    GPtrArray *linked_code;
    GHashTable *code_by_path;
    GPtrArray *host_objects; /* Node; of a link with relocatable device code */
    const char *linked_arch; /* of a finished image in an object that is to be linked */
    GPtrArray *packages;     /* Package; in objects that are to be linked */
    bool links_cuda;         /* such an object has a CUDA fat binary */

    GPtrArray *roots;    /* Node */
    GPtrArray *bindings; /* lines for -ccc-print-bindings */
    Plan plan;
    Job *job; /* the one that a tool is building */
    unsigned temporaries;
    GPtrArray *depfiles;
};

/* A way to offload: HIP, CUDA or OpenMP. */
struct Model {
    gantry_model id;
    bool packaged; /* the linker wrapper links its device code */
    /* Symbols are named after their source files' inodes, so equal text is not enough to reuse. */
    bool names_files_by_inode;
    /* The section of a host object that holds the fat binary, if it can be filled in afterwards. */
    const char *fat_binary_section;
    const char *fat_binary_extension;
    bool (*claims)(const Planner *planner, const Input *input);
    /* Adds the phases of all inputs to `roots`. */
    void (*add_phases)(Planner *planner);
    /* Adds what makes clang compile for one side only. */
    void (*add_clang_words)(const Target *target, GPtrArray *words);
    /* Adds what clang needs for one step: its further inputs, say. */
    void (*add_step_words)(const Target *target, const gantry_step *step, GPtrArray *words);
    /* May be NULL. Gives true if it has said what clang is to write, and where, in its own way. */
    bool (*add_mode_words)(const Target *target, const gantry_step *step, GPtrArray *words);
};

extern const Model hip_model;

/* planner.c */
Planner *planner_new(const Registry *registry, const ArgList *args, const char *self);
/* Reads the request and chooses the targets. */
bool planner_prepare(Planner *planner);
/* Whether the call is one for clang alone. */
bool planner_is_plain(const Planner *planner);
bool planner_add_phases(Planner *planner);
bool planner_add_jobs(Planner *planner);
bool planner_claims(const Planner *planner, const Input *input);

/* request.c */
bool request_read(Planner *planner);
bool request_check(Planner *planner);

/* targets.c */
Target *target_new(Planner *planner, const ToolchainEntry *entry, gantry_model model,
                   const char *triple, const char *arch);
const char *target_parse_arch(Target *target, const char *text);
bool target_is_device(const Target *target);
bool targets_choose_host(Planner *planner);
/* The one that speaks for all devices: the first whose toolchain extends no other, or the first. */
Target *target_most_basic(const GPtrArray *targets);
/* The first device of each triple. */
GPtrArray *targets_by_triple(const Planner *planner);
/* The devices to ask what the host needs, with the host's arguments: that most basic one, or for
 * OpenMP, which mixes vendors, one of each triple. */
GPtrArray *targets_with_host_args(const Planner *planner);

/* archs.c */
bool archs_choose(Planner *planner);

/* selectors.c */
bool selectors_check(Planner *planner);
ArgList *selectors_apply(Target *target);
/* What an argument with an inner one selects: host, device, a triple's arch, or an arch. */
const char *selector_of(Arena *arena, const Arg *arg);
/* Whether it is OpenMP's -march= or -mcpu= for a device, which says what --offload-arch= does. */
bool selector_gives_arch(const Planner *planner, const Arg *arg);
const char *triple_arch(Arena *arena, const char *triple);

/* linked_code.c */
void linked_code_scan(Planner *planner, bool libraries);
/* The ID of the entry that serves `target`. Reports an error and gives NULL if none does. */
const char *linked_code_id(const LinkedCode *code, const Target *target);

/* packages.c */
/* Takes note of what a section of an object that is to be linked says about its device code. */
void packages_note_section(Planner *planner, const char *name, Span contents);

/* programs.c */
/* Where clang really is, with links followed. */
const char *planner_compiler_folder(Planner *planner);
const char *planner_program(Planner *planner, const char *name);

/* defaults.c */
extern const gantry_toolchain default_slots;

/* unit_id.c */
void unit_ids_assign(Planner *planner);

/* services.c */
extern const gantry_services core_services;
/* A list for a plugin to add to `items`. */
gantry_list *collector(Planner *planner, GPtrArray *items);
const char *planner_temporary(Planner *planner, const char *stem, const char *extension);
Job *planner_add_job(Planner *planner, const char *label);
/* These add a command to `planner->job`. */
Command *planner_add_command(Planner *planner, const char *path);
Command *planner_add_builtin(Planner *planner, const char *name);

static inline Target *target_of(const gantry_call *call)
{
    return call->handle;
}

#endif
