#include "process/forks.h"

#include "process/preload/fork_protocol.h"
#include "support/files.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The server gets a blank argument of this size. Each copy writes its title for ps there. */
#define TITLE_ROOM 16384

typedef struct {
    GMutex lock;
    bool tried;
    pid_t process; /* 0 if there is none */
    int channel;
} Server;

static bool receive(const Server *server, void *buffer, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(server->channel, buffer, size, MSG_WAITALL)) == (ssize_t)size;
}

static void stop(Server *server)
{
    if (!server->process)
        return;
    close(server->channel);
    kill(server->process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(server->process, NULL, 0));
    server->process = 0;
}

static void stop_and_free(void *server)
{
    stop(server);
    g_free(server);
}

static Server *server_for(Forks *forks, const char *program)
{
    g_mutex_lock(&forks->lock);
    if (!forks->servers)
        forks->servers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, stop_and_free);
    Server *server = g_hash_table_lookup(forks->servers, program);
    if (!server)
        g_hash_table_insert(forks->servers, g_strdup(program), server = g_new0(Server, 1));
    g_mutex_unlock(&forks->lock);
    return server;
}

static void start_once(Server *server, const char *program, ServerStarter start, void *context)
{
    int ends[2];
    if (server->tried || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    server->tried = true;
    /* A program that did not load the library just prints its version, or an error, and ends. */
    g_autofree char *room = g_strnfill(TITLE_ROOM, ' ');
    server->process = start(context, WORDS(program, "--version", room), ends[1]);
    server->channel = ends[0];
    close(ends[1]);
    char greeting[sizeof FORK_SERVER_GREETING];
    if (!server->process)
        close(ends[0]);
    else if (!receive(server, greeting, sizeof greeting) ||
             memcmp(greeting, FORK_SERVER_GREETING, sizeof greeting) != 0)
        stop(server);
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
    Server *server = server_for(forks, *argv);
    g_mutex_lock(&server->lock);
    start_once(server, *argv, start_server, context);
    if (server->process &&
        !(file_write_descriptor(server->channel, (Span){request->str, request->len}) &&
          receive(server, &child, sizeof child)))
        stop(server);
    g_mutex_unlock(&server->lock);
    return MAX(child, 0);
}

void forks_finish(Forks *forks)
{
    g_clear_pointer(&forks->servers, g_hash_table_unref);
}
