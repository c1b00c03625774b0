#include "run/forks.h"

#include "preload/fork_protocol.h"
#include "support/files.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The server's own arguments are the room in which its copies show theirs. */
#define TITLE_ROOM 16384

static bool receive(const Forks *forks, void *buffer, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(forks->channel, buffer, size, MSG_WAITALL)) == (ssize_t)size;
}

static void stop_server(Forks *forks)
{
    if (!forks->server)
        return;
    close(forks->channel);
    kill(forks->server, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(forks->server, NULL, 0));
    forks->server = 0;
}

static void start_server_once(Forks *forks, const char *program, ServerStarter start, void *context)
{
    int ends[2];
    if (forks->program)
        return;
    forks->program = g_strdup(program);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    /* A program that did not load the library just prints its version, or an error, and ends. */
    g_autofree char *room = g_strnfill(TITLE_ROOM, ' ');
    forks->server = start(context, WORDS(program, "--version", room), ends[1]);
    forks->channel = ends[0];
    close(ends[1]);
    char greeting[sizeof FORK_SERVER_GREETING];
    if (!forks->server)
        close(ends[0]);
    else if (!receive(forks, greeting, sizeof greeting) ||
             memcmp(greeting, FORK_SERVER_GREETING, sizeof greeting) != 0)
        stop_server(forks);
}

static void append_words(GString *request, Words words)
{
    for (; *words; words++)
        g_string_append_len(request, *words, (gssize)strlen(*words) + 1);
}

pid_t forks_start(Forks *forks, Words paths, Words argv, ServerStarter start_server, void *context)
{
    g_autoptr(GString) request = g_string_new(NULL);
    append_words(request, paths);
    append_words(request, argv);
    uint32_t size = (uint32_t)request->len;
    g_string_prepend_len(request, (const char *)&size, sizeof size);

    int32_t child = 0;
    g_mutex_lock(&forks->lock);
    start_server_once(forks, *argv, start_server, context);
    if (forks->server && g_str_equal(forks->program, *argv) &&
        !(file_write_descriptor(forks->channel, (Span){request->str, request->len}) &&
          receive(forks, &child, sizeof child)))
        stop_server(forks);
    g_mutex_unlock(&forks->lock);
    return MAX(child, 0);
}

void forks_finish(Forks *forks)
{
    stop_server(forks);
    g_free(forks->program);
}
