#include "clang/choice.h"

#include "clang/profile.h"

#include <unistd.h>

/* How far past the newest tested version the search goes. */
#define VERSIONS_AHEAD 10

/* What comes before the major version in a folder's name. */
static const char *const versioned_folders[] = {
    "/usr/lib/llvm-",  /* Debian, Ubuntu */
    "/usr/lib64/llvm", /* Fedora, RHEL */
    "/usr/lib/llvm/",  /* Gentoo */
    "/usr/lib/llvm",   /* Arch, Alpine */
    NULL,
};

static const char *ask(const Targets *targets, const ToolchainEntry *entry, gantry_model model)
{
    Target *target = entry ? target_new(targets, entry, model, entry->triples->pdata[0], "") : NULL;
    return target ? target->call.toolchain->find_compiler(&target->call) : NULL;
}

static const char *ask_host(const Targets *targets)
{
    const gantry_call *host = targets->host ? &targets->host->call : NULL;
    if (host && host->model == GANTRY_MODEL_HOST)
        return host->toolchain->find_compiler(host);
    return ask(targets, registry_for_model(targets->context->registry, GANTRY_MODEL_HOST),
               GANTRY_MODEL_HOST);
}

/* The devices are not chosen yet, since their names are checked against the compiler. A command
 * with no device counts as HIP, so that a project's plain files get the same clang as its others.
 */
static const char *ask_vendor(const Targets *targets)
{
    const PlanContext *context = targets->context;
    if (targets->host && targets->host->call.model == GANTRY_MODEL_DIRECT)
        return targets->host->call.toolchain->find_compiler(&targets->host->call);
    gantry_model model = GANTRY_MODEL_HIP;
    FOR_EACH (const Input, input, targets->request->inputs)
        model = input->language->model ?: model;
    const char *arch =
        words_split(context->arena, args_value(context->args, "--offload-arch="), ",")->pdata[0];
    const ToolchainEntry *entry = arch ? registry_for_arch(context->registry, ~0U, arch) : NULL;
    return ask(targets, entry ?: registry_for_model(context->registry, model), model);
}

/* A link called clang may well lead to Gantry itself. */
static bool is_compiler(const PlanContext *context, const char *path)
{
    const char *identity = file_identity(context->arena, path);
    return identity && access(path, X_OK) == 0 &&
           g_strcmp0(identity, file_identity(context->arena, context->self)) != 0;
}

static const char *on_path(const PlanContext *context, const char *name)
{
    FOR_EACH (const char, folder, words_split(context->arena, g_getenv("PATH"), ":")) {
        const char *path = arena_format(context->arena, "%s/%s", folder, name);
        if (*folder == '/' && is_compiler(context, path))
            return path;
    }
    return NULL;
}

static const char *find_version(const PlanContext *context, int major)
{
    for (Words folder = versioned_folders; *folder; folder++) {
        const char *path = arena_format(context->arena, "%s%d/bin/clang", *folder, major);
        if (is_compiler(context, path))
            return path;
    }
    return on_path(context, arena_format(context->arena, "clang-%d", major));
}

/* A tested version comes before a newer one. With neither, the result may be too old. */
static const char *find_newest(PlanContext *context)
{
    const char *unversioned = on_path(context, "clang");
    int its_major = unversioned ? clang_major_at(context, unversioned) : 0;
    for (int step = 0; step <= CLANG_NEWEST - CLANG_OLDEST + VERSIONS_AHEAD; step++) {
        int major = CLANG_NEWEST - step >= CLANG_OLDEST ? CLANG_NEWEST - step : CLANG_OLDEST + step;
        const char *path = find_version(context, major);
        if (path || major == its_major)
            return path ?: unversioned;
    }
    return unversioned;
}

ClangChoice clang_choose(const Targets *targets)
{
    PlanContext *context = targets->context;
    const char *named = ask_host(targets);
    if (named || context->error)
        return (ClangChoice){.path = named};
    const char *vendors = ask_vendor(targets);
    if (context->error || (vendors && clang_major_at(context, vendors) >= CLANG_OLDEST))
        return (ClangChoice){.path = vendors};
    const char *newest = find_newest(context);
    if (!newest || (vendors && clang_major_at(context, newest) < CLANG_OLDEST))
        return (ClangChoice){.path = vendors};
    return (ClangChoice){.path = newest, .passed_over = vendors};
}
