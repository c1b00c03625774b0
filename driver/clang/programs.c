/* Finds clang, and the programs that go with it. */
#include "clang/tool.h"

#include "clang/profile.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    bool searched;
    ClangChoice choice;
    const char *folder;
    GHashTable *programs;
} Install;

static Install *find_install(const Targets *targets)
{
    PlanContext *context = targets->context;
    Install *install = context_memory(context, "driver: clang", sizeof *install);
    if (install->searched || install->choice.is_being_made)
        return install;
    install->choice.is_being_made = true;
    ClangChoice choice = clang_choose(targets);
    const char *path = choice.path;
    const char *real = path ? arena_own(context->arena, realpath(path, NULL), free) : NULL;
    *install =
        (Install){!context->error, choice, path ? path_folder(context->arena, real ?: path) : NULL,
                  arena_table(context->arena)};
    return install;
}

const ClangChoice *clang_choice(const Targets *targets)
{
    return &find_install(targets)->choice;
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
    const char *path = g_str_equal(name, "clang") ? install->choice.path
                                                  : g_hash_table_lookup(install->programs, name);
    if (path)
        return path;
    /* A toolchain with a compiler of its own works with no clang installed. */
    if (install->choice.path) {
        context->forkable_folder = install->folder;
        path = arena_format(arena, "%s/%s", install->folder, name);
        if (access(path, X_OK) != 0)
            path = arena_take(arena, g_find_program_in_path(arena_format(
                                         arena, "%s-%d", name, clang_profile(targets)->major)));
    }
    if (!path && !g_str_equal(name, "clang"))
        path = arena_take(arena, g_find_program_in_path(name));
    if (path)
        g_hash_table_insert(install->programs, (void *)arena_copy(arena, name), (void *)path);
    else if (install->choice.path)
        fail(&context->error, "cannot find '%s' in %s or on PATH; install it (--doctor says how)",
             name, install->folder);
    else if (!g_str_equal(name, "clang"))
        fail(&context->error, "cannot find '%s' on PATH; install it (--doctor says how)", name);
    else
        fail(&context->error, "cannot find clang; " CLANG_ADVICE);
    return path;
}

Command *clang_add_command(const Targets *targets, const char *program_name)
{
    return binder_add_command(targets->context->binder, clang_program(targets, program_name));
}
