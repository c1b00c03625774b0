#include "driver.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

GPtrArray *plain_command(const Targets *targets, const ArgList *args)
{
    const char *clang = clang_program(targets, "clang");
    if (!clang)
        return NULL;
    GPtrArray *argv = arena_list(targets->context->arena);
    words_add(argv, clang);
    FOR_EACH (const Arg, arg, args)
        if (!((arg->inner ?: arg)->flags & OPTION_OURS))
            words_add_all(argv, arg->as.words);
    return argv;
}

bool plain_execute(const Driver *driver, const Targets *targets, GError **error)
{
    GPtrArray *argv = plain_command(targets, targets->context->args);
    if (!argv)
        return false;
    const char *clang = argv->pdata[0];
    queries_finish(driver->queries);
    execv(clang, (char **)argv->pdata);

    /* What came in response files may be too long for a command. A file in memory leaves nothing
     * behind. */
    if (errno == E2BIG) {
        g_autoptr(GString) text = g_string_new(NULL);
        words_quote(text, words_of(argv) + 1);
        int file = memfd_create("arguments", 0);
        if (file_write_descriptor(file, (Span){text->str, text->len}))
            execv(clang, (char **)WORDS(clang, arena_format(targets->context->arena,
                                                            "@/proc/self/fd/%d", file)));
    }
    return fail_errno(error, "cannot run '%s'", clang);
}
