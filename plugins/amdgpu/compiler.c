/* Which clang goes with ROCm, and what the chosen one does for AMD GPUs. AMD's builds differ from
 * upstream's of the same version, so clang is asked, and the driver keeps the answers on disk. */
#include "amdgpu.h"

#include <stdlib.h>

#define DIRECT_COMPILE "--target=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib"
/* A link for the device alone is asked about, since clang looks for many more files for a host's,
 * and each use of the stored answer checks them all again. */
#define HIP_LINK                                                                                   \
    "--offload-arch=gfx900", "--offload-device-only", "--no-gpu-bundle-output", "-nogpuinc",       \
        "-nogpulib", "--no-offload-new-driver"
#define INTERNALIZE "-plugin-opt=-amdgpu-internalize-symbols"
#define MLLVM_MARK "-mark"

/* From this version on, HIP has the new offload driver and full LTO by default, and relocatable
 * code without LTO is an object instead of bitcode. */
#define NEW_DRIVER_SINCE 23

static const char *compiler_in_root(const gantry_call *call, const char *root)
{
    for (const char *const *name =
             GANTRY_NAMES("lib/llvm/bin/clang", "llvm/bin/clang", "lib64/rocm/llvm/bin/clang");
         *name; name++)
        if (file_in(call, root, *name))
            return file_in(call, root, *name);
    const char *hipcc = file_in(call, root, "bin/hipcc");
    if (!is_real_hipcc(hipcc))
        return NULL;
    /* Distributions patch a name such as clang++-17 into their hipcc. */
    int version = number_in_file(file_in(call, root, "bin/hipcc.pl") ?: hipcc, "clang++-");
    return file_in(call, root,
                   version ? call->core->format(call, "bin/clang-%d", version) : "bin/clang");
}

const char *compiler_find(const gantry_call *call)
{
    const char *folder = getenv("HIP_CLANG_PATH");
    if (folder && *folder) {
        const char *clang = find_in(
            call, GANTRY_NAMES(folder, call->core->format(call, "%s/bin", folder)), "clang");
        if (!clang)
            call->core->error(call, "there is no clang in '%s'; correct HIP_CLANG_PATH", folder);
        return clang;
    }
    gantry_list *roots = call->core->new_list(call);
    call->core->add_all(roots, GANTRY_NAMES(rocm_given_root(call)));
    rocm_add_usual_roots(call, roots);
    const char *found = NULL;
    for (const char *const *root = call->core->items(roots); *root && !found; root++)
        found = compiler_in_root(call, *root);
    return found;
}

static const char *ask(const gantry_call *call, const char *const *args)
{
    return call->core->ask_compiler(call, args) ?: "";
}

int compiler_code_object_version(const gantry_call *call)
{
    const char *flag = "_code_object_version\", i32 ";
    const char *found = strstr(ask(call, GANTRY_NAMES(DIRECT_COMPILE, "-S", "-emit-llvm", "-o", "-",
                                                      "-x", "c", "/dev/null")),
                               flag);
    /* This is no error, since a toolchain that extends this one may need no AMDGPU back end. */
    return found ? (int)strtol(found + strlen(flag), NULL, 10) / 100 : LOWEST_DEFAULT_CODE_OBJECT;
}

bool compiler_defines(const gantry_call *call, const char *macro)
{
    return strstr(ask(call, GANTRY_NAMES(DIRECT_COMPILE, "-dM", "-E", "-x", "c", "/dev/null")),
                  call->core->format(call, "#define %s ", macro));
}

bool compiler_accepts(const gantry_call *call, const char *option)
{
    return call->core->ask_compiler(
        call, GANTRY_NAMES("-###", DIRECT_COMPILE, option, "-c", "-x", "c", "/dev/null"));
}

/* The commands that clang prints to compile and link an empty HIP file, from `start` to the end of
 * its line. If `start` is not there, the words are those of `otherwise`. */
static const char *const *printed_words(const gantry_call *call, gantry_lto lto, const char *start,
                                        const char *otherwise)
{
    const gantry_services *core = call->core;
    const char *mode = lto == GANTRY_LTO_THIN ? "-foffload-lto=thin" : "-fno-offload-lto";
    /* Every compile and link asks for these, so they are split once for the build. */
    const char *const **kept = (const char *const **)core->memory(
        call, core->format(call, "amdgpu: %s %s", mode, start), sizeof *kept);
    if (*kept)
        return *kept;
    const char *commands = ask(
        call, GANTRY_NAMES("-###", HIP_LINK, mode, "-mllvm", MLLVM_MARK, "-x", "hip", "/dev/null"));
    const char *line = strstr(commands, start) ?: otherwise;
    gantry_list *words = core->new_list(call);
    core->split(call, "clang's commands",
                core->format(call, "%.*s", (int)strcspn(line, "\n"), line), words);
    return *kept = core->items(words);
}

const char *compiler_resource_folder(const gantry_call *call)
{
    const char *const *words = printed_words(call, GANTRY_LTO_NONE, "\"-resource-dir\" ", "");
    return *words ? words[1] : NULL;
}

/* A clang that prints no lld command is taken to pass what all known ones from 19 on pass. */
static const char *const *lld_words(const gantry_call *call, gantry_lto lto)
{
    return printed_words(call, lto, "\"elf64_amdgpu\"", INTERNALIZE " -plugin-opt=" MLLVM_MARK);
}

const char *compiler_lld_option(const gantry_call *call, const char *prefix)
{
    const char *const *word = lld_words(call, GANTRY_LTO_NONE);
    while (*word && !starts_with(*word, prefix))
        word++;
    return *word;
}

/* Whether clang would leave the code generation of this compile to its linker wrapper. */
static bool uses_linker_wrapper(const gantry_call *call)
{
    return !has_arg(call, "--offload-device-only") &&
           call->core->flag(call, "--offload-new-driver", "--no-offload-new-driver",
                            call->core->compiler_major(call) >= NEW_DRIVER_SINCE);
}

void compiler_add_lld_options(const gantry_call *call, gantry_list *options)
{
    /* The linker wrapper does not internalise symbols again at the link. */
    bool internalises =
        call->lto == GANTRY_LTO_NONE || call->relocatable || !uses_linker_wrapper(call);
    for (const char *const *word = lld_words(call, GANTRY_LTO_NONE); *word; word++)
        if ((starts_with(*word, "-plugin-opt=") || starts_with(*word, "--lto-")) &&
            !starts_with(*word, "-plugin-opt=mcpu=") && !equal(*word, "-plugin-opt=" MLLVM_MARK) &&
            (internalises || !equal(*word, INTERNALIZE)))
            call->core->add(options, *word);
}

void compiler_add_thin_lto_options(const gantry_call *call, gantry_list *options)
{
    const char *const *usual = lld_words(call, GANTRY_LTO_NONE);
    for (const char *const *word = lld_words(call, GANTRY_LTO_THIN); *word; word++)
        if (starts_with(*word, "-plugin-opt=") && !is_one_of(*word, usual))
            call->core->add(options, *word);
}

bool compiler_gives_lld_mllvm(const gantry_call *call)
{
    return compiler_lld_option(call, "-plugin-opt=" MLLVM_MARK);
}

/* An lld that is older than clang can link its objects, but cannot read its bitcode. */
static bool lld_is_too_old(const gantry_call *call)
{
    const char *prefix = program_prefix(call, call->core->program(call, "clang"));
    if (call->core->compiler_major(call) < NEW_DRIVER_SINCE || file_in(call, prefix, "bin/lld"))
        return false;
    const char *version = strstr(ask(call, GANTRY_NAMES(DIRECT_COMPILE, "-Wl,--version")), "LLD ");
    return version && strtol(version + strlen("LLD "), NULL, 10) < call->core->compiler_major(call);
}

void compiler_check_lld_reads_bitcode(const gantry_call *call)
{
    const char *otherwise = call->model == GANTRY_MODEL_DIRECT ? "compile and link with -fno-lto"
                            : has_arg(call, "-emit-llvm")
                                ? "pass --no-offload-new-driver"
                                : "compile and link with -fno-offload-lto";
    if (!call->only_prints && lld_is_too_old(call))
        call->core->error(call, "lld is too old to link the bitcode of %s; install lld %d, or %s",
                          call->core->compiler_name(call), call->core->compiler_major(call),
                          otherwise);
}

gantry_lto compiler_lto_mode(const gantry_call *call, const gantry_lto *asked)
{
    if (asked)
        return *asked;
    if (call->model == GANTRY_MODEL_DIRECT || !*call->arch ||
        call->core->compiler_major(call) < NEW_DRIVER_SINCE)
        return GANTRY_LTO_NONE;
    bool stops_early = has_arg(call, "-S") || has_arg(call, "-emit-llvm");
    if (call->relocatable || (stops_early && !has_arg(call, "--offload-device-only")))
        return GANTRY_LTO_FULL;
    /* With an older lld, clang itself fails on a plain HIP compile, which works without LTO. */
    return uses_linker_wrapper(call) &&
                   (call->model == GANTRY_MODEL_OPENMP || !lld_is_too_old(call))
               ? GANTRY_LTO_FULL
               : GANTRY_LTO_NONE;
}

gantry_type compiler_linkable_type(const gantry_call *call)
{
    return call->lto == GANTRY_LTO_NONE && is_gpu_name(call->processor) &&
                   call->core->compiler_major(call) >= NEW_DRIVER_SINCE
               ? GANTRY_TYPE_OBJECT
               : GANTRY_TYPE_BITCODE;
}
