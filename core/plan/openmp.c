/* OpenMP offload. The host's compile stops at IR, which tells each device's compile what regions
 * there are. The devices' code goes into packages, and the host's back end embeds them. */
#include "plan/offload.h"

#include <unistd.h>

#define DEVICE_RUNTIME "libompdevice.a"

bool openmp_is_asked(const Planner *planner)
{
    const Arg *mode = args_last(planner->args, WORDS("-fopenmp", "-fopenmp=", "-fno-openmp"));
    if (!mode || arg_is(mode, "-fno-openmp") || g_str_equal(mode->as.value, "libgomp"))
        return false;
    FOR_EACH (const Arg, arg, planner->args)
        if (arg_is(arg, "-fopenmp-targets=") || arg_is(arg->inner ?: arg, "--offload-arch="))
            return true;
    return false;
}

static bool claims(const Planner *planner, const Input *input)
{
    return planner->request.openmp &&
           words_contain(WORDS("c", "c++", "cpp-output", "c++-cpp-output"), input->language->name);
}

static void add_clang_words(const Target *target, GPtrArray *words)
{
    Planner *planner = target->planner;
    Arena *arena = planner->arena;
    if (target_is_device(target)) {
        WORDS_ADD(words, "--offload-device-only",
                  arena_format(arena, "-fopenmp-targets=%s", target->call.triple));
        return;
    }
    GPtrArray *triples = arena_list(arena);
    FOR_EACH (const Target, device, targets_with_host_args(planner)) {
        words_add(triples, device->call.triple);
        /* With no arch, clang would look for this machine's devices. */
        if (*device->call.arch)
            WORDS_ADD(words, arena_format(arena, "-Xopenmp-target=%s", device->call.triple),
                      arena_format(arena, "--offload-arch=%s", device->call.arch));
    }
    WORDS_ADD(
        words, "--offload-host-only",
        arena_format(arena, "-fopenmp-targets=%s", words_join(arena, ",", words_of(triples))));
}

static void add_step_words(const Target *target, const gantry_step *step, GPtrArray *words)
{
    if (step->last_phase == GANTRY_PHASE_COMPILE && step->output->type == GANTRY_TYPE_BITCODE)
        WORDS_ADD(words, "-Xclang", "-disable-llvm-passes");
    offload_add_embedding(target, step, words);
}

/* Asked for a device's code, clang's driver compiles the host's again first. It leaves that out for
 * a syntax check, so that is what it is asked for, and its front end is told the rest. */
static bool add_mode_words(const Target *target, const gantry_step *step, GPtrArray *words)
{
    static const char *const actions[] = {[GANTRY_TYPE_BITCODE] = "-emit-llvm-bc",
                                          [GANTRY_TYPE_IR_TEXT] = "-emit-llvm",
                                          [GANTRY_TYPE_ASSEMBLY] = "-S",
                                          [GANTRY_TYPE_OBJECT] = "-emit-obj"};
    if (!target_is_device(target) || !step->inputs[1])
        return false;
    WORDS_ADD(words, "-fsyntax-only", "-Xclang", actions[step->output->type], "-Xclang",
              "-fopenmp-host-ir-file-path", "-Xclang", step->inputs[1]->path, "-Xclang", "-o",
              "-Xclang", step->output->path);
    if (step->output->type == GANTRY_TYPE_BITCODE)
        WORDS_ADD(words, "-Xclang", "-emit-llvm-uselists");
    return true;
}

const Model openmp_model = {
    PACKAGED_MODEL,
    .id = GANTRY_MODEL_OPENMP,
    .names_files_by_inode = true,
    .claims = claims,
    .add_clang_words = add_clang_words,
    .add_step_words = add_step_words,
    .add_mode_words = add_mode_words,
};

/* The folders of -L and LIBRARY_PATH, then the compiler's own for `target`. */
static GPtrArray *library_folders(const Target *target)
{
    Planner *planner = target->planner;
    Arena *arena = planner->arena;
    GPtrArray *folders = arena_list(arena);
    FOR_EACH (const Arg, arg, planner->args)
        if (arg_is(arg->inner ?: arg, "-L"))
            words_add(folders, (arg->inner ?: arg)->as.value);
    words_add_all(folders, words_of(words_split(arena, g_getenv("LIBRARY_PATH"), ":")));
    const char *root = path_folder(arena, planner_compiler_folder(planner));
    WORDS_ADD(folders, arena_format(arena, "%s/lib/%s", root, target->call.triple),
              arena_format(arena, "%s/lib", root), arena_format(arena, "%s/lib64", root));
    return folders;
}

static const char *find_library(const Target *target, const char *name)
{
    FOR_EACH (const char, folder, library_folders(target)) {
        const char *path = arena_format(target->planner->arena, "%s/%s", folder, name);
        if (access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

void openmp_add_runtime(Planner *planner, GPtrArray *words)
{
    const char *path = find_library(planner->host, "libomptarget.so");
    if (path) {
        const char *folder = path_folder(planner->arena, path);
        words_add(words, arena_format(planner->arena, "-L%s", folder));
        /* Few systems have the compiler's libraries on the loader's path. */
        if (g_path_is_absolute(folder) &&
            args_flag(planner->args, "-frtlib-add-rpath", "-fno-rtlib-add-rpath", true))
            WORDS_ADD(words, "-Xlinker", "-rpath", "-Xlinker", folder);
    } else if (!planner->request.only_prints) {
        fail(&planner->error,
             "cannot find libomptarget.so, OpenMP's offload runtime; install it (Debian: "
             "libomp-%s-dev and liboffload-%s-dev), or give its folder with -L",
             GANTRY_LLVM_MAJOR, GANTRY_LLVM_MAJOR);
    }
    if (!ARGS_HAVE(planner->args, "-fopenmp", "-fopenmp="))
        words_add(words, "-fopenmp");
    words_add(words, "-lomptarget");
}

const char *openmp_device_runtime(const Target *device)
{
    Planner *planner = device->planner;
    /* A processor that could be the host uses the host's. */
    if (device->toolchain->entry->models & (1U << GANTRY_MODEL_HOST) ||
        !args_flag(device->args, "--offloadlib", "-nogpulib", true))
        return NULL;
    const char *path = find_library(device, DEVICE_RUNTIME);
    if (!path)
        fail(&planner->error,
             "cannot find " DEVICE_RUNTIME ", OpenMP's device runtime for %s, in %s; install it "
             "and give its folder with -L, or pass -nogpulib",
             device->call.triple,
             words_join(planner->arena, ", ", words_of(library_folders(device))));
    return path;
}
