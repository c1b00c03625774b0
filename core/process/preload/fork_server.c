/* Loading a compiler and its libraries takes as long as a small back end runs, and a rebuild does
 * it a dozen times. A fork server loads it once: it stops before `main`, and for each request forks
 * a copy that goes on into `main` with that request's arguments. */
#include "process/preload/fork_protocol.h"
#include "process/preload/preload.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int (*Main)(int argc, char **argv, char **variables);

static Main programs_main;

static bool read_all(void *buffer, size_t size)
{
    for (ssize_t count; size; buffer = (char *)buffer + count, size -= (size_t)count)
        if ((count = read(STDIN_FILENO, buffer, size)) <= 0)
            return false;
    return true;
}

/* Makes ps and top show what a process really is. */
static void set_title(char *area, size_t capacity, const char *words, size_t size)
{
    memset(area, 0, capacity);
    memcpy(area, words, size < capacity ? size : capacity - 1);
    prctl(PR_SET_NAME, strrchr(words, '/') ? strrchr(words, '/') + 1 : words);
}

static int run_request(char *request, size_t size, char *title, size_t title_capacity)
{
    char *word = request, *end = request + size;
    for (int stream = FORK_STDIN; stream <= FORK_STDERR; stream++, word += strlen(word) + 1) {
        int file = open(word, stream == FORK_STDIN ? O_RDONLY : O_WRONLY);
        if (file < 0 || dup2(file, stream) < 0)
            _exit(127);
        close(file);
    }
    if (*word)
        setenv(TRACE_VARIABLE, word, true);
    word += strlen(word) + 1;
    set_title(title, title_capacity, word, (size_t)(end - word));
    tracer_attach();

    char **argv = (char **)calloc(size + 1, sizeof *argv);
    int argc = 0;
    for (; argv && word < end; word += strlen(word) + 1)
        argv[argc++] = word;
    return argv ? programs_main(argc, argv, environ) : 127;
}

static int serve(int argc, char **argv, char **variables __attribute__((unused)))
{
    static const char name[] = "gantry-forks";
    /* If the program is a script, this is its interpreter, which takes other arguments. And the
     * copies must be allowed to open the driver's descriptors. */
    char descriptors[32];
    snprintf(descriptors, sizeof descriptors, "/proc/%d/fd/0", getppid());
    if (argc != 3 || access(descriptors, F_OK) != 0)
        _exit(1);
    char *title = argv[0];
    size_t title_capacity = (size_t)(strchr(argv[argc - 1], '\0') + 1 - title);
    set_title(title, title_capacity, name, sizeof name);
    unsetenv(FORK_SERVER_VARIABLE);
    bool connected = write(STDOUT_FILENO, FORK_SERVER_GREETING, sizeof FORK_SERVER_GREETING) > 0;
    for (uint32_t size; connected && read_all(&size, sizeof size);) {
        char *request = malloc(size);
        if (!request || !read_all(request, size))
            break;
        /* As the driver's child, not ours, the copy can be waited for like any other program. */
        int32_t child = (int32_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, NULL, NULL, NULL, NULL);
        if (child == 0)
            return run_request(request, size, title, title_capacity);
        free(request);
        connected = write(STDOUT_FILENO, &child, sizeof child) > 0;
    }
    _exit(0);
}

/* Every program's start-up code calls this, so here `serve` can take the place of `main`. */
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORT int __libc_start_main(Main main, int argc, char **argv, Main init, void (*fini)(void),
                             void (*loader_fini)(void), void *stack_end);

int __libc_start_main(Main main, int argc, char **argv, Main init, void (*fini)(void),
                      void (*loader_fini)(void), void *stack_end)
{
    programs_main = main;
    /* Not through getenv, which would log the name. */
    for (char **pair = environ; *pair; pair++)
        if (strcmp(*pair, FORK_SERVER_VARIABLE "=1") == 0)
            main = serve;
    return REAL(__libc_start_main)(main, argc, argv, init, fini, loader_fini, stack_end);
}
// NOLINTEND(bugprone-reserved-identifier)
