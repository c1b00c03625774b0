#include "process/janitor.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A message is one of these, then a path and a NUL. */
enum { WATCH = '+', SPARE = '-', ALL_ENDED = '.' };

/* Long enough for a compiler to remove its own temporary output on SIGTERM. */
#define GRACE_MICROSECONDS 50000

static void send_message(const Janitor *janitor, char kind, const char *path)
{
    g_autofree char *message = g_strdup_printf("%c%s", kind, path);
    file_write_descriptor(janitor->pipe, (Span){message, strlen(message) + 1});
}

static void clean_up(Span messages, const char *scratch)
{
    g_autoptr(GHashTable) watched = g_hash_table_new(g_str_hash, g_str_equal);
    bool all_ended = false;
    for (const char *c = messages.data; c < messages.data + messages.size; c += strlen(c) + 1) {
        if (*c == WATCH)
            g_hash_table_add(watched, (void *)(c + 1));
        else if (*c == SPARE)
            g_hash_table_remove(watched, c + 1);
        all_ended |= *c == ALL_ENDED;
    }
    if (!all_ended) {
        kill(0, SIGTERM);
        g_usleep(GRACE_MICROSECONDS);
    }
    GHashTableIter walk;
    void *path;
    struct stat status;
    for (g_hash_table_iter_init(&walk, watched); g_hash_table_iter_next(&walk, &path, NULL);)
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            unlink(path);
    file_remove_tree(scratch);
    if (!all_ended)
        kill(0, SIGKILL);
}

static _Noreturn void serve(int pipe, const char *scratch)
{
    if (setpgid(0, 0) != 0)
        _exit(1);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    Span messages;
    file_read_descriptor(arena_new(), pipe, SIZE_MAX, &messages);
    clean_up(messages, scratch);
    _exit(0);
}

bool janitor_start(Janitor *janitor, const char *scratch, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (janitor->group = fork()) < 0)
        return fail_errno(error, "cannot start a process");
    if (janitor->group == 0) {
        close(ends[1]);
        serve(ends[0], scratch);
    }
    setpgid(janitor->group, janitor->group);
    close(ends[0]);
    janitor->pipe = ends[1];
    if (mkdir(scratch, 0700) == 0)
        return true;
    fail_errno(error, "cannot make a temporary folder in '%s' (TMPDIR names another place)",
               g_get_tmp_dir());
    janitor_finish(janitor, false);
    return false;
}

void janitor_watch(const Janitor *janitor, const char *path)
{
    send_message(janitor, WATCH, path);
}

void janitor_spare(const Janitor *janitor, const char *path)
{
    send_message(janitor, SPARE, path);
}

void janitor_finish(const Janitor *janitor, bool stragglers)
{
    if (!stragglers)
        send_message(janitor, ALL_ENDED, "");
    close(janitor->pipe);
    TEMP_FAILURE_RETRY(waitpid(janitor->group, NULL, 0));
}
