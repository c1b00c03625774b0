/* The link of objects that hold packages. LLVM's linker wrapper takes the place of the host's
 * linker: it links each arch's packages, adds the images and the code that registers them, and then
 * runs that linker. Clang's driver starts it, since only that knows the host linker's command. */
#include "models/offload.h"

#include "process/machine.h"

/* A device's link gets these options too, since under LTO it generates the code. */
static const char *const code_generation_prefixes[] = {"-O",     "-g",          "-R",
                                                       "-flto-", "-save-temps", NULL};

static bool is_needed(const Targets *targets)
{
    const Request *request = targets->request;
    return targets->model && !request->static_library &&
           (model_of(targets)->packaged || linked_inputs(targets)->packages->len ||
            (model_of(targets)->wraps_every_link && uses_new_driver(targets)) ||
            ARGS_HAVE(targets->context->args, "--offload-link"));
}

static void add_for_device(GPtrArray *options, const Target *device, const char *tool, Words words)
{
    for (; *words; words++)
        words_add(options, arena_format(device->context->arena, "--device-%s=%s=%s", tool,
                                        device->call.triple, *words));
}

static bool args_contain(const ArgList *args, const Arg *wanted)
{
    FOR_EACH (const Arg, arg, args)
        if (arg == wanted)
            return true;
    return false;
}

/* The wrapper takes options for a triple, so one that is meant for a single arch cannot be given.
 */
static bool reaches_whole_triple(const Target *device, const Arg *arg)
{
    FOR_EACH (const Target, other, device->targets->devices)
        if (other->toolchain == device->toolchain && !args_contain(other->args, arg))
            return false;
    return true;
}

static void add_user_option(GPtrArray *options, const Target *device, const Arg *arg)
{
    Arena *arena = device->context->arena;
    Words words = arg->as.words;
    if (arg_is(arg, "-Wl,"))
        add_for_device(options, device, "linker", words_of(words_split(arena, arg->as.value, ",")));
    else if (arg_is(arg, "-Xlinker") || arg_is(arg, "-Xoffload-linker"))
        add_for_device(options, device, "linker", words + 1);
    else if (arg_is(arg, "-l") || arg_is(arg, "-L"))
        add_for_device(options, device, "linker",
                       WORDS(arena_format(arena, "%s%s", arg->as.name, arg->as.value)));
    else if (arg_is(arg, "-mllvm") && !(device->toolchain->entry->models & 1U << GANTRY_MODEL_HOST))
        add_for_device(options, device, "linker", words);
    else if (arg_is(arg, "-Xoffload-compiler"))
        add_for_device(options, device, "compiler", words + 1);
    else if (words_have_prefix_of(code_generation_prefixes, arg->as.name))
        add_for_device(options, device, "compiler", words);
}

static void add_triple_options(GPtrArray *options, Target *device)
{
    const Targets *targets = device->targets;
    const gantry_call *call = &device->call;
    call->toolchain->wrapper_args(call, collector(targets->context, options));
    if (call->lto != GANTRY_LTO_NONE)
        add_for_device(options, device, "compiler",
                       WORDS(call->lto == GANTRY_LTO_THIN ? "-flto=thin" : "-flto=full"));
    FOR_EACH (const Arg, arg, device->args)
        if (reaches_whole_triple(device, arg))
            add_user_option(options, device, arg);
    const char *runtime =
        model_of(targets)->device_runtime ? model_of(targets)->device_runtime(device) : NULL;
    if (runtime)
        add_for_device(options, device, "linker", WORDS(runtime));
}

static void check_link_options(const Target *device)
{
    FOR_EACH (const Arg, arg, device->args)
        if (arg->flags & OPTION_LINK_ONLY && !reaches_whole_triple(device, arg))
            fail(&device->context->error,
                 "'%s' cannot go to the link of %s alone; give it to all such archs with -Xarch_%s",
                 arg->as.words[0], device->call.arch,
                 triple_arch(device->context->arena, device->call.triple));
}

/* The link is the last job, so it may use as many cores as the whole run. Under make's jobserver it
 * holds only one token, and so gets one core. */
static const char *job_count(const Targets *targets)
{
    const char *given =
        args_value(targets->context->args, "--offload-jobs=") ?: g_getenv("GANTRY_JOBS");
    if (given && g_ascii_isdigit(*given))
        return given;
    bool shared = strstr(g_getenv("MAKEFLAGS") ?: "", "--jobserver-");
    return arena_format(targets->context->arena, "%u", shared ? 1 : machine_cores());
}

void linker_wrapper_add_words(const Targets *targets, GPtrArray *words)
{
    Arena *arena = targets->context->arena;
    if (!is_needed(targets) ||
        (!targets->request->only_prints && !clang_program(targets, "clang-linker-wrapper")))
        return;
    GPtrArray *options = arena_list(arena);
    FOR_EACH (Target, device, targets->devices) {
        check_link_options(device);
        if (*device->call.arch)
            words_add(options, arena_format(arena, "--should-extract=%s", device->call.arch));
    }
    FOR_EACH (Target, device, devices_by_triple(targets))
        add_triple_options(options, device);
    if (targets->devices->len > 1)
        words_add(options, arena_format(arena, "--wrapper-jobs=%s", job_count(targets)));
    if (targets->request->save_temps)
        words_add(words, "-save-temps");
    words_add(words, "--offload-link");
    FOR_EACH (const char, option, options)
        if (clang_profile(targets)->wrapper_knows_devices ||
            !words_have_prefix_of(WORDS("--device-compiler=", "--should-extract="), option))
            WORDS_ADD(words, "-Xlinker", option);
}

/* This is the host's own linker tool, which gets the wrapper's options through `add_link_args`.
 * Only its name in -ccc-print-bindings differs. */
static void build_link(const gantry_call *call, const gantry_step *step)
{
    call->toolchain->select_tool(call, GANTRY_PHASE_LINK)->build(call, step);
}

const gantry_tool linker_wrapper_tool = {sizeof(gantry_tool), "Offload::Linker", build_link};

void linker_wrapper_finish_link(Node *link)
{
    if (is_needed(link->target->targets))
        link->tool = &linker_wrapper_tool;
}
