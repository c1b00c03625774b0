/* Finds clang, and the programs that go with it. */
#include "plan/planner.h"

#include <stdlib.h>
#include <unistd.h>

static const char *ask(Planner *planner, gantry_model model)
{
    const ToolchainEntry *entry = registry_for_model(planner->registry, model);
    Target *target = entry ? target_new(planner, entry, model, entry->triples->pdata[0], "") : NULL;
    return target ? target->call.toolchain->find_compiler(&target->call) : NULL;
}

static const char *find_compiler(Planner *planner)
{
    if (planner->compiler)
        return planner->compiler;
    const gantry_call *first = planner->host ? &planner->host->call : NULL;
    const char *path = first && first->model == GANTRY_MODEL_HOST
                           ? first->toolchain->find_compiler(first)
                           : ask(planner, GANTRY_MODEL_HOST);
    if (!path && !planner->error)
        path = ask(planner, GANTRY_MODEL_HIP);
    if (!path)
        fail(&planner->error,
             "cannot find clang %s; install it (Debian: clang-%s), or give its "
             "folder with --llvm-path= or GANTRY_LLVM_PATH",
             GANTRY_LLVM_MAJOR, GANTRY_LLVM_MAJOR);
    return planner->compiler = path;
}

const char *planner_compiler_folder(Planner *planner)
{
    const char *compiler = find_compiler(planner) ?: "";
    const char *real = arena_own(planner->arena, realpath(compiler, NULL), free);
    return path_folder(planner->arena, real ?: compiler);
}

const char *planner_program(Planner *planner, const char *name)
{
    Arena *arena = planner->arena;
    const char *compiler = find_compiler(planner);
    if (!compiler || g_str_equal(name, "clang"))
        return compiler;
    const char *path = g_hash_table_lookup(planner->programs, name);
    if (path)
        return path;

    const char *folder = planner_compiler_folder(planner);
    planner->llvm_folder = folder;
    path = arena_format(arena, "%s/%s", folder, name);
    if (access(path, X_OK) != 0)
        path =
            arena_take(arena,
                       g_find_program_in_path(arena_format(arena, "%s-" GANTRY_LLVM_MAJOR, name)))
                ?: arena_take(arena, g_find_program_in_path(name));
    if (path)
        g_hash_table_insert(planner->programs, (void *)arena_copy(arena, name), (void *)path);
    else
        fail(&planner->error, "cannot find '%s' in %s or on PATH; install it (--doctor says how)",
             name, folder);
    return path;
}
