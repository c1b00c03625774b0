/* The "compiler" that a launcher runs: gantry-worker -c JOB.i -o RESULT.o. */
#include "worker/compiler.h"

#include "support/error.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define USAGE                                                                                      \
    "usage: " WORKER_NAME " -c JOB.i -o RESULT.o\n"                                                \
    "Gantry runs this through GANTRY_LAUNCHER, to do the work of clang's back end.\n"

typedef struct {
    const char *input;
    const char *output;
    bool preprocesses;
} Request;

/* Launchers add a few options of their own, which mean nothing here. */
static bool read_request(Words word, Request *request)
{
    for (; *word; word++) {
        if (g_str_equal(*word, "-E"))
            request->preprocesses = true;
        else if (g_str_equal(*word, "-o") && word[1] && !request->output)
            request->output = *++word;
        else if (g_str_equal(*word, "-x") && word[1] &&
                 words_contain(WORDS("c", "cpp-output"), word[1]))
            word++;
        else if (**word != '-' && !request->input)
            request->input = *word;
        else if (!words_contain(WORDS("-c", "-P"), *word) &&
                 !words_have_prefix_of(WORDS("-frandom-seed=", "-fdiagnostics-color"), *word))
            return false;
    }
    return request->input && request->preprocesses == !request->output;
}

static int open_pipe(Arena *arena, const char *turn, const char *suffix, int flags)
{
    const char *path = arena_format(arena, "%s%s", turn, suffix);
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode)
               ? open(path, flags | O_NONBLOCK | O_CLOEXEC)
               : -1;
}

/* If the driver has gone, the pipes have no other end, and nothing is waited for. */
static void wait_for_turn(Arena *arena)
{
    const char *turn = g_getenv(WORKER_TURN_VARIABLE);
    if (!turn)
        return;
    int may_start = open_pipe(arena, turn, WORKER_MAY_START, O_RDONLY);
    int asks = open_pipe(arena, turn, WORKER_ASKS, O_WRONLY);
    char byte;
    if (fcntl(may_start, F_SETFL, 0) == 0 && file_write_descriptor(asks, span_of(".")) &&
        read(may_start, &byte, 1) < 0)
        perror(WORKER_NAME);
}

/* sccache preprocesses a C file to learn what kind of compiler this is, and a job to hash it. */
static bool preprocess(Span file, bool is_job)
{
    return file_write_descriptor(
        STDOUT_FILENO,
        is_job ? file : span_of("compiler_id=gcc\ncompiler_version=\"" GANTRY_VERSION "\"\n"));
}

static bool serve(Arena *arena, const Request *request, GError **error)
{
    Span file;
    RemoteJob job;
    if (!file_read(arena, request->input, &file, error))
        return false;
    bool is_job = remote_job_decode(arena, file, &job);
    if (request->preprocesses)
        return preprocess(file, is_job);
    if (!is_job)
        return fail(error, "it is damaged, or not from Gantry " GANTRY_VERSION
                           "; install the same Gantry on all machines");
    const char *barred = remote_job_find_barred_option(&job);
    if (barred)
        return fail(error, "'%s' is no option of a back end", barred);
    wait_for_turn(arena);
    const char *program = compiler_find(arena, &job, error);
    RemoteResult result;
    if (!program)
        return false;
    if (compiler_run(arena, program, &job, &result, error))
        return file_replace(request->output, remote_result_encode(arena, file, &result), 0666,
                            error);
    file_write_descriptor(STDERR_FILENO, result.err);
    return false;
}

int main(int argc, char **argv)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Request request = {0};
    if (argc == 2 && words_contain(WORDS("--help", "--version"), argv[1]))
        return fputs(g_str_equal(argv[1], "--help") ? USAGE : WORKER_NAME " " GANTRY_VERSION "\n",
                     stdout) < 0;
    if (argc == 3 && g_str_equal(argv[1], WORKER_IDENTIFY)) {
        const char *program, *build = compiler_identify(arena, argv[2], &program, &error);
        fprintf(build ? stdout : stderr, "%s\n", build ?: error->message);
        return !build;
    }
    if (argc < 1 || !read_request((Words)argv + 1, &request)) {
        fputs(USAGE, stderr);
        return 1;
    }
    bool succeeded = serve(arena, &request, &error);
    if (error)
        fprintf(stderr, WORKER_REFUSES "%s\n", error->message);
    return !succeeded;
}
