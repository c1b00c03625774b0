/* OpenMP offload. The host's compile stops at IR, which tells each device's compile what regions
 * there are. The devices' code goes into packages, and the host's back end embeds them. */
#include "models/models.h"

#include "args/response.h"
#include "clang/profile.h"

#include <unistd.h>

static bool is_asked(const PlanContext *context)
{
    const Arg *mode = args_last(context->args, WORDS("-fopenmp", "-fopenmp=", "-fno-openmp"));
    if (!mode || arg_is(mode, "-fno-openmp") || g_str_equal(mode->as.value, "libgomp") ||
        ARGS_HAVE(context->args, "--hip-link"))
        return false;
    if (ARGS_HAVE(context->args, "-fopenmp-targets=", "--offload-arch="))
        return true;
    FOR_EACH (const Arg, arg, context->args)
        if (arg_is(arg->inner, "--offload-arch="))
            return true;
    return false;
}

static bool claims(const Request *request, const Input *input)
{
    return words_contain(WORDS("c", "c++", "cpp-output", "c++-cpp-output"),
                         input->language->name) &&
           is_asked(request->context);
}

static bool claims_link(const Targets *targets)
{
    return linked_packages_have(targets, GANTRY_MODEL_OPENMP);
}

static void add_clang_words(const Target *target, GPtrArray *words)
{
    const Targets *targets = target->targets;
    Arena *arena = targets->context->arena;
    if (target_is_device(target)) {
        WORDS_ADD(words, "--offload-device-only",
                  arena_format(arena, "-fopenmp-targets=%s", target->call.triple));
        return;
    }
    GPtrArray *triples = arena_list(arena);
    FOR_EACH (const Target, device, devices_with_host_args(targets)) {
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

/* Clang's driver translates the assembler's options only where it plans to write an object. So it
 * is asked about such a compile, and puts the translation right after the action. */
static void add_assembler_words(const Target *device, GPtrArray *words)
{
    PlanContext *context = device->context;
    Words names = WORDS("-Wa,", "-Xassembler", "-mrelax-all", "-mno-relax-all", "-O");
    GPtrArray *question = arena_list(context->arena), *line = arena_list(context->arena);
    WORDS_ADD(question, "-###", arena_format(context->arena, "--target=%s", device->call.triple),
              "-nogpulib", "-c", "-x", "c", "/dev/null");
    FOR_EACH (const Arg, arg, device->args)
        if (words_contain(names, arg->as.name))
            words_add_all(question, arg->as.words);
    const char *answer = clang_ask(device->targets, words_of(question));
    if (!answer)
        fail(&context->error,
             "clang refuses the assembler's options for %s; check -Wa, and -Xassembler",
             device->call.triple);
    const char *action = strstr(answer ?: "", "\"-emit-obj\"") ?: "";
    response_split(context->arena, "clang's commands", (Span){action, strcspn(action, "\n")}, line,
                   &context->error);
    for (guint i = 1;
         i < line->len && !words_contain(WORDS("-dumpdir", "-disable-free"), line->pdata[i]); i++)
        WORDS_ADD(words, "-Xclang", line->pdata[i]);
}

/* When clang's driver is asked for a device's code, it first compiles the host's again. It skips
 * that under -fsyntax-only. So the driver gets -fsyntax-only, and the real action and the output go
 * straight to the front end with -Xclang. */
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
    if (step->output->type == GANTRY_TYPE_OBJECT)
        add_assembler_words(target, words);
    /* Clang's driver records the order of each value's uses, except in bitcode for LTO. */
    if (step->output->type == GANTRY_TYPE_BITCODE && target->call.lto == GANTRY_LTO_NONE)
        WORDS_ADD(words, "-Xclang", "-emit-llvm-uselists");
    return true;
}

/* The folders of -L and LIBRARY_PATH, then the compiler's own for `target`. */
static GPtrArray *library_folders(const Target *target)
{
    const Targets *targets = target->targets;
    Arena *arena = targets->context->arena;
    GPtrArray *folders = arena_list(arena);
    FOR_EACH (const Arg, arg, targets->context->args)
        if (arg_is(arg->inner ?: arg, "-L"))
            words_add(folders, (arg->inner ?: arg)->as.value);
    words_add_all(folders, words_of(words_split(arena, g_getenv("LIBRARY_PATH"), ":")));
    const char *root = path_folder(arena, clang_folder(targets));
    WORDS_ADD(folders, arena_format(arena, "%s/lib/%s", root, target->call.triple),
              arena_format(arena, "%s/lib", root), arena_format(arena, "%s/lib64", root));
    return folders;
}

static const char *find_library(const Target *target, const char *name)
{
    FOR_EACH (const char, folder, library_folders(target)) {
        const char *path = arena_format(target->context->arena, "%s/%s", folder, name);
        if (access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

/* NULL if the device needs none. Reports one that is missing. */
static const char *find_device_runtime(const Target *device, const char *name)
{
    /* A processor that could be the host uses the host's. */
    if (device->toolchain->entry->models & (1U << GANTRY_MODEL_HOST) ||
        !args_flag(device->args, "--offloadlib", "-nogpulib", true))
        return NULL;
    const char *path = find_library(device, name);
    if (!path)
        fail(&device->context->error,
             "cannot find %s, OpenMP's device runtime for %s, in %s; install it "
             "and give its folder with -L, or pass -nogpulib",
             name, device->call.triple,
             words_join(device->context->arena, ", ", words_of(library_folders(device))));
    return path;
}

static void add_runtime(const Targets *targets, GPtrArray *words)
{
    const char *path = find_library(targets->host, "libomptarget.so");
    if (path) {
        const char *folder = path_folder(targets->context->arena, path);
        words_add(words, arena_format(targets->context->arena, "-L%s", folder));
        /* Few systems have the compiler's libraries on the loader's path. */
        if (g_path_is_absolute(folder) &&
            args_flag(targets->context->args, "-frtlib-add-rpath", "-fno-rtlib-add-rpath", true))
            WORDS_ADD(words, "-Xlinker", "-rpath", "-Xlinker", folder);
    } else if (!targets->request->only_prints) {
        fail(&targets->context->error,
             "cannot find libomptarget.so, OpenMP's offload runtime; install it (Debian: "
             "libomp-%d-dev and liboffload-%d-dev), or give its folder with -L",
             clang_profile(targets)->major, clang_profile(targets)->major);
    }
    if (!ARGS_HAVE(targets->context->args, "-fopenmp", "-fopenmp="))
        words_add(words, "-fopenmp");
    words_add(words, "-lomptarget");
    const char *common = NULL;
    if (targets->model->id == GANTRY_MODEL_OPENMP &&
        clang_profile(targets)->has_common_device_runtime)
        FOR_EACH (const Target, device, targets->devices)
            common = common ?: find_device_runtime(device, "libomptarget.devicertl.a");
    if (common)
        WORDS_ADD(words, "-Xlinker", common);
}

static const char *device_runtime(const Target *device)
{
    return clang_profile(device->targets)->has_common_device_runtime
               ? NULL
               : find_device_runtime(device, "libompdevice.a");
}

/* Code that is compiled just in time stays bitcode, so that option stands for full LTO. Clang
 * itself refuses it together with another mode. */
static const ClangModel *refine(const Targets *targets)
{
    FOR_EACH (Target, device, targets->devices)
        if (args_flag(device->args, "-fopenmp-target-jit", "-fno-openmp-target-jit", false) &&
            !ARGS_HAVE(device->args, "-foffload-lto", "-foffload-lto=", "-fno-offload-lto"))
            device->call.lto = GANTRY_LTO_FULL;
    return &openmp_model;
}

const ClangModel openmp_model = {
    {GANTRY_MODEL_OPENMP, .devices_read_host_ir = true, .claims = claims, PACKAGED_PHASES},
    PACKAGED_MODEL,
    .name = "openmp",
    .title = "OpenMP",
    .enabling_option = "-fopenmp",
    .is_asked = is_asked,
    .claims_link = claims_link,
    .refine = refine,
    .triples_option = "-fopenmp-targets=",
    .selector_option = "-Xopenmp-target",
    .names_files_by_inode = true,
    .add_clang_words = add_clang_words,
    .add_step_words = add_step_words,
    .add_mode_words = add_mode_words,
    .add_link_words = add_runtime,
    .device_runtime = device_runtime,
};
