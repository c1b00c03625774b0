#include "worker/compiler.h"

#include "support/error.h"
#include "worker/confine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* One run of clang. Its files are in memory, so that nothing is left if the worker is killed. */
typedef struct {
    Arena *arena;
    GArray *descriptors; /* all that it inherits */
    int out;
    int err;
    bool is_short; /* of memory or descriptors */
} Run;

static void close_all(void *data)
{
    GArray *descriptors = data;
    for (guint i = 0; i < descriptors->len; i++)
        close(g_array_index(descriptors, int, i));
    g_array_unref(descriptors);
}

static int add_file(Run *run, Span contents)
{
    int file = memfd_create("job", MFD_CLOEXEC);
    run->is_short |=
        file < 0 || !file_write_descriptor(file, contents) || lseek(file, 0, SEEK_SET) != 0;
    g_array_append_val(run->descriptors, file);
    return file;
}

static Span read_file(Run *run, int file)
{
    Span contents = span_of("");
    run->is_short |= lseek(file, 0, SEEK_SET) != 0 ||
                     !file_read_descriptor(run->arena, file, SIZE_MAX, &contents);
    return contents;
}

static const char *path_of(const Run *run, int file)
{
    return arena_format(run->arena, DESCRIPTOR_FOLDER "%d", file);
}

static Run start_run(Arena *arena)
{
    Run run = {arena,
               .descriptors = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(int)), close_all)};
    run.out = add_file(&run, span_of(""));
    run.err = add_file(&run, span_of(""));
    return run;
}

static void pass_files(void *data)
{
    const Run *run = data;
    for (guint i = 0; i < run->descriptors->len; i++)
        fcntl(g_array_index(run->descriptors, int, i), F_SETFD, 0);
    dup2(run->out, STDOUT_FILENO);
    dup2(run->err, STDERR_FILENO);
}

/* The library is named by its descriptor, since LD_PRELOAD has no quoting. Takes `variables`. */
static bool finish_run(Run *run, Words argv, char **variables, GError **error)
{
    Arena *arena = run->arena;
    const char *self = arena_take(arena, g_file_read_link("/proc/self/exe", NULL)) ?: "";
    const char *path =
        arena_format(arena, "%s/" GANTRY_PLUGINS_FROM_BIN "/confine.so", path_folder(arena, self));
    int library = open(path, O_RDONLY | O_CLOEXEC), status;
    const char *preload = words_join(
        arena, ":", WORDS(path_of(run, library), g_environ_getenv(variables, "LD_PRELOAD")));
    g_auto(GStrv) all = g_environ_setenv(variables, "LD_PRELOAD", preload, TRUE);
    if (library < 0)
        return fail_errno(error, "cannot open '%s'", path);
    g_array_append_val(run->descriptors, library);
    if (run->is_short)
        return fail(error, "there is no memory for the job's files");
    return g_spawn_sync(NULL, (char **)argv, all, 0, pass_files, run, NULL, NULL, &status, error) &&
           status == 0;
}

const char *compiler_identify(Arena *arena, const char *clang, const char **program, GError **error)
{
    Run run = start_run(arena);
    char **variables = g_environ_unsetenv(g_get_environ(), CONFINE_VARIABLE);
    bool succeeded = finish_run(&run, WORDS(clang, "--version"), variables, error);
    const char *line = g_strrstr(read_file(&run, run.err).data, BUILD_LEAD);
    if (!succeeded || !line) {
        fail(error, "'%s' does not run, or is linked statically", clang);
        return NULL;
    }
    line += strlen(BUILD_LEAD);
    const char *path = strchrnul(line, ' ');
    const char *build = arena_copy_length(arena, line, (size_t)(path - line));
    path += *path != '\0';
    *program = arena_copy_length(arena, path, strcspn(path, "\n"));
    return build;
}

const char *compiler_find(Arena *arena, const RemoteJob *job, GError **error)
{
    const char *number = strstr(job->version, "version ");
    guint64 major = number ? g_ascii_strtoull(number + strlen("version "), NULL, 10) : 0;
    const char *folders =
        arena_format(arena, "%s:%s", g_getenv("GANTRY_LLVM_PATH") ?: "", g_getenv("PATH") ?: "");
    GPtrArray *others = arena_list(arena);
    GHashTable *tried = arena_table(arena);
    Words names = WORDS(arena_format(arena, "clang-%u", (unsigned)major), "clang");
    FOR_EACH (const char, folder, words_split(arena, folders, ":"))
        for (Words name = names; *name; name++) {
            const char *clang = arena_format(arena, "%s/%s", folder, *name), *program;
            const char *file = file_identity(arena, clang);
            if (!file || !g_hash_table_add(tried, (void *)file))
                continue;
            const char *build = compiler_identify(arena, clang, &program, NULL);
            if (g_strcmp0(build, job->compiler) == 0)
                return program;
            words_add(others, arena_format(arena, "%s (%s)", clang, build ?: "unusable"));
        }
    fail(error, "it is for %s (build %s), and the worker has %s; put the same build on its PATH",
         job->version, job->compiler,
         others->len ? words_join(arena, " and ", words_of(others)) : "no clang");
    return NULL;
}

bool compiler_run(Arena *arena, const char *program, const RemoteJob *job, RemoteResult *result,
                  GError **error)
{
    Run run = start_run(arena);
    int record = add_file(&run, span_of(""));
    GPtrArray *argv = arena_list(arena);
    words_add(argv, program);
    guint libraries = 0;
    for (Words word = words_of(job->options); *word; word++) {
        words_add(argv, *word);
        int file = g_str_equal(*word, RECORD_OPTION) ? record
                   : g_str_equal(*word, LIBRARY_OPTION)
                       ? add_file(&run, g_array_index(job->libraries, Span, libraries++))
                       : -1;
        if (file < 0 || !word[1])
            continue;
        words_add(argv, path_of(&run, file));
        word++;
    }
    WORDS_ADD(argv, "-o", "-", "-x", "ir", "-");
    /* No other variable may reach the result. */
    char **variables = g_environ_setenv(
        NULL, CONFINE_VARIABLE, arena_format(arena, "%d", add_file(&run, job->input)), TRUE);
    variables = g_environ_setenv(variables, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", TRUE);
    if (g_getenv("LD_LIBRARY_PATH"))
        variables =
            g_environ_setenv(variables, "LD_LIBRARY_PATH", g_getenv("LD_LIBRARY_PATH"), TRUE);
    bool succeeded = finish_run(&run, words_of(argv), variables, error);
    *result =
        (RemoteResult){read_file(&run, record), read_file(&run, run.err), read_file(&run, run.out)};
    return succeeded && !run.is_short;
}
