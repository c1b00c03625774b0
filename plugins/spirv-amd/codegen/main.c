/* gantry-spirv: LLVM IR in, SPIR-V out. The work runs on a thread with a very large stack, since
 * LLVM recurses over nested types and constants. LLVM's bitcode reader also trusts its input, so a
 * fatal error or a fault is turned into an ordinary error here, before any output exists. */
#include "generate.h"
#include "ir/diagnostics.h"

#include <errno.h>
#include <llvm-c/ErrorHandling.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_SIZE = 256 << 20, SIGNAL_STACK_SIZE = 64 << 10, LARGE_BLOCK_SIZE = 4 << 20 };

typedef struct {
    const Options *options;
    Generated generated;
} Job;

/* The options of the run, for LLVM's fatal error handler, which is given no data. The handler
 * clears this, so that a second fatal error ends the program at once. */
static _Thread_local const Options *current_options;

static void stop_on_fatal_error(const char *reason)
{
    const Options *options = g_steal_pointer(&current_options);
    g_autoptr(GError) error = options ? generate_explain(options) : NULL;
    if (error)
        fprintf(stderr, "%s\n", error->message);
    else
        fprintf(stderr, "gantry-spirv: error: LLVM cannot process the input: %s\n", reason);
    _exit(EXIT_FAILURE);
}

static void stop_on_fault(int signal_number G_GNUC_UNUSED)
{
    static const char message[] =
        "gantry-spirv: error: stopped by a fault: the input is damaged or nested "
        "too deeply, or else this is a bug in Gantry\n";
    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

static void *run_job(void *data)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    char signal_stack[SIGNAL_STACK_SIZE];
    stack_t previous;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &previous);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        sigaction(faults[i],
                  &(struct sigaction){.sa_handler = stop_on_fault, .sa_flags = SA_ONSTACK}, NULL);
    LLVMInstallFatalErrorHandler(stop_on_fatal_error);

    Job *job = data;
    current_options = job->options;
    job->generated = generate(job->options);
    sigaltstack(&previous, NULL);
    return NULL;
}

static Generated generate_on_large_stack(const Options *options)
{
    /* Each function reuses the memory of the last, so none should go back to the kernel. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_SIZE);
    Job job = {.options = options};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int status = pthread_create(&thread, &attributes, run_job, &job);
    pthread_attr_destroy(&attributes);
    if (status == 0)
        pthread_join(thread, NULL);
    else
        g_set_error(&job.generated.error, CODEGEN_ERROR, 0, "cannot start a thread: %s",
                    g_strerror(status));
    return job.generated;
}

/* A plain file is replaced whole or not at all. A device, pipe or link is written through. */
static bool write_output(const char *path, GBytes *bytes, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    bool is_stdout = strcmp(path, "-") == 0;
    if (!is_stdout && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
        g_file_test(path, G_FILE_TEST_EXISTS) == g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        /* GLib would wait for the disk before it replaced an existing file. */
        unlink(path);
        return g_file_set_contents(path, data, size, error);
    }
    FILE *file = is_stdout ? stdout : fopen(path, "wb");
    bool written = file && fwrite(data, 1, size, file) == size;
    if (file && (is_stdout ? fflush(file) : fclose(file)) == 0 && written)
        return true;
    g_set_error(error, CODEGEN_ERROR, 0, "cannot write '%s': %s", path, g_strerror(errno));
    return false;
}

static bool run(const Options *options, GError **error)
{
    if (options->version)
        return puts("gantry-spirv " GANTRY_VERSION) >= 0;
    Generated generated = generate_on_large_stack(options);
    g_autoptr(GBytes) module = generated.module;
    g_autoptr(GBytes) reflection = generated.reflection;
    if (generated.error) {
        if (generated.error->code != CODEGEN_ERROR_LOCATED)
            g_prefix_error(&generated.error, "%s: ", options->source ?: options->input);
        g_propagate_error(error, generated.error);
        return false;
    }
    return (!options->reflect || write_output(options->reflect, reflection, error)) &&
           write_output(options->output, module, error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_auto(Options) options = {0};
    g_autoptr(GError) error = NULL;
    if (options_parse(&options, argv, &error) && run(&options, &error))
        return EXIT_SUCCESS;
    if (error)
        fprintf(stderr,
                g_error_matches(error, CODEGEN_ERROR, CODEGEN_ERROR_LOCATED)
                    ? "%s\n"
                    : "gantry-spirv: error: %s\n",
                error->message);
    return EXIT_FAILURE;
}
