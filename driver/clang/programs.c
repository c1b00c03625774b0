/* Finds clang, and the programs that go with it. */
#include "clang/tool.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    bool searched;
    const char *compiler; /* NULL if there is none */
    const char *folder;
    GHashTable *programs;
} Install;

static const char *ask(const Targets *targets, gantry_model model)
{
    const ToolchainEntry *entry = registry_for_model(targets->context->registry, model);
    Target *target = entry ? target_new(targets, entry, model, entry->triples->pdata[0], "") : NULL;
    return target ? target->call.toolchain->find_compiler(&target->call) : NULL;
}

/* The host's toolchain is asked first, then that of the first offload model. */
static Install *find_install(const Targets *targets)
{
    PlanContext *context = targets->context;
    Install *install = context_memory(context, "driver: clang", sizeof *install);
    if (install->searched)
        return install;
    const gantry_call *first = targets->host ? &targets->host->call : NULL;
    const char *path = first && first->model == GANTRY_MODEL_HOST
                           ? first->toolchain->find_compiler(first)
                           : ask(targets, GANTRY_MODEL_HOST);
    if (!path && !context->error)
        path = ask(targets, GANTRY_MODEL_DIRECT + 1);
    const char *real = path ? arena_own(context->arena, realpath(path, NULL), free) : NULL;
    *install =
        (Install){!context->error, path, path ? path_folder(context->arena, real ?: path) : NULL,
                  arena_table(context->arena)};
    return install;
}

const char *clang_folder(const Targets *targets)
{
    return clang_program(targets, "clang") ? find_install(targets)->folder : ".";
}

const char *clang_program(const Targets *targets, const char *name)
{
    PlanContext *context = targets->context;
    Arena *arena = context->arena;
    const Install *install = find_install(targets);
    const char *path = g_str_equal(name, "clang") ? install->compiler
                                                  : g_hash_table_lookup(install->programs, name);
    if (path)
        return path;
    /* A toolchain with a compiler of its own works with no clang installed. */
    if (install->compiler) {
        context->forkable_folder = install->folder;
        path = arena_format(arena, "%s/%s", install->folder, name);
        if (access(path, X_OK) != 0)
            path = arena_take(
                arena, g_find_program_in_path(arena_format(arena, "%s-" GANTRY_LLVM_MAJOR, name)));
    }
    if (!path && !g_str_equal(name, "clang"))
        path = arena_take(arena, g_find_program_in_path(name));
    if (path)
        g_hash_table_insert(install->programs, (void *)arena_copy(arena, name), (void *)path);
    else if (install->compiler)
        fail(&context->error, "cannot find '%s' in %s or on PATH; install it (--doctor says how)",
             name, install->folder);
    else if (!g_str_equal(name, "clang"))
        fail(&context->error, "cannot find '%s' on PATH; install it (--doctor says how)", name);
    else
        fail(&context->error,
             "cannot find clang %s; install it (Debian: clang-%s), or give its "
             "folder with --llvm-path= or GANTRY_LLVM_PATH",
             GANTRY_LLVM_MAJOR, GANTRY_LLVM_MAJOR);
    return path;
}

Command *clang_add_command(const Targets *targets, const char *program_name)
{
    return binder_add_command(targets->context->binder, clang_program(targets, program_name));
}
