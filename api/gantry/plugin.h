/* Gantry's plugin ABI: all that a toolchain plugin sees of the driver.
 *
 * A plugin is a shared object and an INI manifest beside it (docs/plugins.md). The object exports
 * one constant, `gantry_plugin_entry`, which lists its toolchains. A toolchain is a table of slots.
 * The driver calls them while it plans, on one thread, each time with a `gantry_call` that says
 * which target is meant. Slots describe commands; they run none and write no file.
 *
 * Memory: nothing allocated on one side is freed on the other. A plugin hands results to lists,
 * which copy them. Whatever the driver hands out stays valid until the driver exits.
 *
 * Errors: a slot reports one with `error` and returns. The driver then stops and ignores the rest.
 *
 * Growth: structs start with their size and grow only at the end, and enums only gain values. The
 * driver takes the slots past a toolchain's `size` as empty. A plugin that uses a member newer than
 * ABI 1.0 states that minor version in its manifest. */
#ifndef GANTRY_PLUGIN_H
#define GANTRY_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GANTRY_ABI_MAJOR 1
#define GANTRY_ABI_MINOR 1

#define GANTRY_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* A list of names that ends in NULL, as `last_arg` and `add_all` take. C only. */
#define GANTRY_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every fat binary starts with an empty entry of this name, whatever the host is. */
#define GANTRY_EMPTY_HOST_ID "host-x86_64-unknown-linux-gnu-"

/* How source code reaches a target. */
typedef enum gantry_model {
    GANTRY_MODEL_HOST,   /* the host's side of any program */
    GANTRY_MODEL_DIRECT, /* --target= names the device; there is no host code */
    GANTRY_MODEL_HIP,
    GANTRY_MODEL_CUDA,
    GANTRY_MODEL_OPENMP,
} gantry_model;

typedef enum gantry_phase {
    GANTRY_PHASE_PREPROCESS,
    GANTRY_PHASE_COMPILE,
    GANTRY_PHASE_BACKEND,
    GANTRY_PHASE_ASSEMBLE,
    GANTRY_PHASE_LINK,
    GANTRY_PHASE_ARCHIVE, /* objects to a static library */
    GANTRY_PHASE_PACK,    /* each arch's image, and for CUDA its assembly, to one fat binary */
} gantry_phase;

/* What a file holds. */
typedef enum gantry_type {
    GANTRY_TYPE_NONE,
    GANTRY_TYPE_SOURCE, /* `language` says which */
    GANTRY_TYPE_PREPROCESSED,
    GANTRY_TYPE_BITCODE,
    GANTRY_TYPE_IR_TEXT,
    GANTRY_TYPE_ASSEMBLY,
    GANTRY_TYPE_OBJECT, /* or anything else that a linker reads */
    GANTRY_TYPE_IMAGE,
    GANTRY_TYPE_FAT_BINARY,
} gantry_type;

typedef enum gantry_lto { GANTRY_LTO_NONE, GANTRY_LTO_FULL, GANTRY_LTO_THIN } gantry_lto;

typedef enum gantry_float {
    GANTRY_FLOAT_SINGLE,
    GANTRY_FLOAT_OTHER, /* half and double */
} gantry_float;

typedef enum gantry_denormals {
    GANTRY_DENORMALS_KEEP,
    GANTRY_DENORMALS_FLUSH,
    GANTRY_DENORMALS_ANY, /* since 1.1: the device may do either; the compiler keeps them */
} gantry_denormals;

typedef enum gantry_report {
    GANTRY_REPORT_VERBOSE, /* -v: lines for standard error */
    GANTRY_REPORT_DOCTOR,  /* --doctor: what was found; each thing missing, with its fix */
} gantry_report;

typedef struct gantry_list gantry_list; /* strings that the driver collects */
typedef struct gantry_call gantry_call;
typedef struct gantry_toolchain gantry_toolchain;

/* One argument of the command line, with response files and -Xarch_ resolved. */
typedef struct gantry_arg {
    size_t size;
    /* The usual spelling, without the value: "-O", "-mllvm", "--rocm-path=". An option that no
     * table lists is named up to its first '=', or whole. An input file's name is "". */
    const char *name;
    const char *value;        /* "" when it has none */
    const char *const *words; /* as the user wrote it; ends in NULL */
} gantry_arg;

typedef struct gantry_file {
    size_t size;
    const char *path; /* NULL for no file: no output, or a linker's option, which is `arg` */
    gantry_type type;
    const char *language;      /* of the source that it came from, as -x spells it, or "" */
    const gantry_call *target; /* the target that it was made for */
    const gantry_arg *arg;     /* the first input that it came from */
} gantry_file;

/* Consecutive phases that one tool serves. */
typedef struct gantry_step {
    size_t size;
    gantry_phase last_phase;
    const gantry_file *const *inputs; /* ends in NULL */
    const gantry_file *output;
} gantry_step;

typedef struct gantry_tool {
    size_t size;
    const char *name; /* for -ccc-print-bindings */
    /* Adds the step's commands, which run in order, with `command`. */
    void (*build)(const gantry_call *call, const gantry_step *step);
} gantry_tool;

/* What the driver does for plugins. */
typedef struct gantry_services {
    size_t size;

    void (*error)(const gantry_call *call, const char *format, ...) GANTRY_PRINTF(2, 3);
    /* Printed once, however many targets raise it. -w hides it. */
    void (*warning)(const gantry_call *call, const char *format, ...) GANTRY_PRINTF(2, 3);

    const char *(*format)(const gantry_call *call, const char *format, ...)GANTRY_PRINTF(2, 3);
    /* Zeroed memory, the same for the same key throughout the run: a place to keep what is costly
     * to find out. Start the key with the plugin's name. */
    void *(*memory)(const gantry_call *call, const char *key, size_t size);
    void (*add)(gantry_list *list, const char *text);
    void (*add_format)(gantry_list *list, const char *format, ...) GANTRY_PRINTF(2, 3);
    void (*add_all)(gantry_list *list, const char *const *texts);
    /* Adds the words of `text`, which may be NULL, quoted as in a response file. `name` says in an
     * error where it came from. */
    void (*split)(const gantry_call *call, const char *name, const char *text, gantry_list *words);
    gantry_list *(*new_list)(const gantry_call *call);
    /* The list as it is now; ends in NULL. */
    const char *const *(*items)(const gantry_list *list);

    /* The last argument that has one of these names, or NULL. */
    const gantry_arg *(*last_arg)(const gantry_call *call, const char *const *names);
    /* The value of the last argument called `name`, or NULL if there is none. */
    const char *(*value)(const gantry_call *call, const char *name);
    /* 1 or 0 as `on` or `off` comes last; `otherwise` when neither is there. */
    int (*flag)(const gantry_call *call, const char *on, const char *off, int otherwise);
    /* Leaves an argument out of clang's compiles for this target; in `link_args`, an input. */
    void (*drop_arg)(const gantry_call *call, const gantry_arg *arg);

    /* A program that goes with the compiler ("clang" is the compiler itself), else one on PATH.
     * Reports an error and gives NULL when there is none. */
    const char *(*program)(const gantry_call *call, const char *name);
    /* A path under the folder that holds the manifest of the named toolchain. */
    const char *(*plugin_file)(const gantry_call *call, const char *toolchain, const char *path);
    /* Runs a quick program that reports on the system, and adds the lines that it prints.
     * Gives 0 when it fails. */
    int (*probe)(const gantry_call *call, const char *const *argv, gantry_list *lines);

    /* The slots of the toolchain that the named one extends, none of them empty. */
    const gantry_toolchain *(*base)(const gantry_call *call, const char *toolchain);

    /* For a tool's `build`: starts a command. Add its arguments to the list. For the command to be
     * cached, the path of a step's file or of a temporary must end its argument. */
    gantry_list *(*command)(const gantry_call *call, const char *program);
    /* Sets a variable for the command that was started last. */
    void (*set_environment)(const gantry_call *call, const char *name, const char *value);
    /* A path for a file that only this run needs. */
    const char *(*temporary)(const gantry_call *call, const char *extension);
    /* For a further file that the user asked for: the path to write it to. It moves to `path` when
     * the step has succeeded, and is cached with the step's output. */
    const char *(*side_output)(const gantry_call *call, const char *path);

    /* Clang, for one target, from preprocessing to assembling. It gets the user's arguments,
     * `translate_args`, `device_libs`, `lto_mode` and `denormal_mode`. */
    const gantry_tool *clang;
    /* Packs images into an uncompressed offload bundle, each under its `bundle_id`. */
    const gantry_tool *bundler;
    /* For the host's link: adds the user's arguments with `step`'s inputs in their places, and then
     * the devices' `link_args`. Gives 1 if the C++ library is needed. */
    int (*add_link_args)(const gantry_call *call, const gantry_step *step, gantry_list *args);

    /* Since 1.1. Puts a program in front of the command that was started last, which becomes its
     * arguments. */
    void (*wrap_command)(const gantry_call *call, const char *program);
    /* Since 1.1. A clang command, complete but for -o, that compiles the source of a step's input
     * to bitcode again; ends in NULL. NULL if this run did not compile a source file to make it. */
    const char *const *(*recompile_command)(const gantry_call *call, const gantry_file *input);

    /* Since 1.1, for a tool that runs a compiler other than clang. Adds the user's arguments for
     * the compiler: all but inputs, dropped ones, and those that the driver or a link acts on. */
    void (*add_compile_args)(const gantry_call *call, gantry_list *args);
    /* Since 1.1. A path to which the step's compiler must write a make rule with the files that it
     * read, or NULL if the user wants none. The driver replaces the rule's target. */
    const char *(*depfile)(const gantry_call *call, const gantry_step *step);

    /* Since 1.1. These four are about the clang that was chosen, and report one that is missing or
     * too old. They have no true answer while `find_compiler` is asked. Its major version: */
    int (*compiler_major)(const gantry_call *call);
    /* Its name for messages, as in "clang 19.1.7 (/usr/bin/clang)". */
    const char *(*compiler_name)(const gantry_call *call);
    /* What it prints on both streams for these arguments, or NULL if it fails. This is for quick
     * questions, such as -###. The answer is cached. */
    const char *(*ask_compiler)(const gantry_call *call, const char *const *args);
    /* The processors that its back end for a triple knows, if it has one; ends in NULL. */
    const char *const *(*processors)(const gantry_call *call, const char *triple);
} gantry_services;

/* One target of one run of the driver. A toolchain may hand its base a copy with another `arch`. */
struct gantry_call {
    size_t size;
    const gantry_services *core;
    void *handle; /* the driver's */
    /* The most derived toolchain's slots, none of them empty. A slot that needs another calls it
     * through here, so that a toolchain which extends this one can answer. */
    const gantry_toolchain *toolchain;
    gantry_model model;
    const char *triple;
    const char *host_triple;
    const char *arch;      /* canonical, with its features; "" when there is none */
    const char *processor; /* `arch` up to its first ':' */
    int32_t relocatable;   /* -fgpu-rdc */
    int32_t only_prints;   /* -### and the like: nothing runs, so a tool need not be installed */
    gantry_lto lto;        /* what `lto_mode` answered */
    /* The arguments that reach this target, in order; ends in NULL. An offload device has no
     * inputs. */
    const gantry_arg *const *args;
    /* The archs of all the run's devices that this toolchain serves, sorted; ends in NULL. */
    const char *const *archs;
};

/* Any slot may be NULL. It is then the base's (`extends` in the manifest), or else the default,
 * which adds nothing unless said. */
struct gantry_toolchain {
    size_t size;
    const char *name; /* as in the manifest */

    /* The tool for a phase. Default: clang up to assembling, the bundler for packing. */
    const gantry_tool *(*select_tool)(const gantry_call *call, gantry_phase phase);
    /* Clang's arguments for this target and `language`, starting with those that select it. They go
     * before the user's. */
    void (*translate_args)(const gantry_call *call, const char *language, gantry_list *args);
    /* Bitcode files to link into code in `language`, in order. What the code uses of those in
     * `internal` is copied in; those in `whole` keep all their symbols. */
    void (*device_libs)(const gantry_call *call, const char *language, gantry_list *internal,
                        gantry_list *whole);
    /* The LTO mode to use. `asked` is NULL when no flag chooses one. Default: `*asked`, or none. */
    gantry_lto (*lto_mode)(const gantry_call *call, const gantry_lto *asked);
    /* What the device does with denormal numbers of this type. Default: it keeps them. */
    gantry_denormals (*denormal_mode)(const gantry_call *call, gantry_float type);

    /* The phase whose output a device can load: GANTRY_PHASE_LINK (the default), _ASSEMBLE, or
     * _BACKEND. Relocatable code goes through _LINK in any case. */
    gantry_phase (*image_phase)(const gantry_call *call);
    /* What a package holds until the link: GANTRY_TYPE_BITCODE (the default) or _OBJECT. */
    gantry_type (*linkable_type)(const gantry_call *call);
    /* The name of this target's image in a bundle. Default: MODEL-TRIPLE--ARCH. */
    const char *(*bundle_id)(const gantry_call *call);

    /* The canonical spelling of an arch, or NULL if it is unknown, for which the driver suggests
     * the nearest of `known_archs`. Default: those of `known_archs`. */
    const char *(*parse_arch)(const gantry_call *call, const char *text);
    /* Default: the manifest's `archs` that have no wildcard. */
    void (*known_archs)(const gantry_call *call, gantry_list *archs);
    /* The archs of this machine's devices, for `native`. */
    void (*system_archs)(const gantry_call *call, gantry_list *archs);
    /* Reports archs that cannot go together. They are canonical and sorted, and end in NULL. */
    void (*check_archs)(const gantry_call *call, const char *const *archs);

    /* What the host's compile needs to go with this device's code. Asked of one arch only, so the
     * answer should not depend on it. `call->args` are the host's. */
    void (*host_args)(const gantry_call *call, gantry_list *args);
    /* What the host's link needs, such as the runtime library. It is asked as `host_args` is. */
    void (*link_args)(const gantry_call *call, gantry_list *args);
    /* Options for LLVM's linker wrapper, which links this triple's packages with clang's own tools:
     * --device-compiler=TRIPLE=OPTION, say. Asked of one arch only. */
    void (*wrapper_args)(const gantry_call *call, gantry_list *args);

    /* The path of clang, or NULL. The host's toolchain is asked first, and its answer is final. A
     * device's answer counts unless that clang is too old. Otherwise the newest one is used. */
    const char *(*find_compiler)(const gantry_call *call);
    /* For a program name that the manifest claims with `personality`: the command line to use in
     * place of `call->args`. Lines added to `banner` are printed first. */
    void (*rewrite_command)(const gantry_call *call, gantry_list *words, gantry_list *banner);
    /* Adds what the toolchain has found on this machine, for -v or --doctor. */
    void (*describe)(const gantry_call *call, gantry_report report, gantry_list *lines);

    /* Since 1.1. As `rewrite_command`, but earlier, for a program whose words cannot be split by
     * clang's rules. `given` is the command as written, and `call->args` has only its words of the
     * form --name=value. `only` is NULL under the personality's name. Under another name the slot
     * is called if a word is among the manifest's `borrowed_options`, which `only` then lists.
     * `lines` go to standard error. If the slot adds no words, they are the command's whole answer
     * and go to standard output. Default: the words stay as they are. */
    void (*rewrite_words)(const gantry_call *call, const char *const *given,
                          const char *const *only, gantry_list *words, gantry_list *lines);
};

typedef struct gantry_plugin {
    size_t size;
    uint32_t abi_major;                        /* GANTRY_ABI_MAJOR */
    uint32_t abi_minor;                        /* GANTRY_ABI_MINOR */
    const gantry_toolchain *const *toolchains; /* ends in NULL */
} gantry_plugin;

/* The one symbol that a plugin defines. */
__attribute__((visibility("default"))) extern const gantry_plugin gantry_plugin_entry;

#ifdef __cplusplus
}
#endif

#endif
