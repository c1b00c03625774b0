/* gantry-hlsl CLANG OPTION... INPUT: runs that compile of an HLSL file, on a repaired text if the
 * file needs one. */
#include "source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef enum {
    KIND_PLAIN,
    KIND_OUTPUT,       /* Says what to make. */
    KIND_PREPROCESSOR, /* Must not act again on preprocessed text. */
    KIND_LISTING,      /* Would spoil the preprocessed text, or repeat a report. */
} Kind;

static const struct {
    const char *pattern;
    Kind kind;
    unsigned values;
} known_options[] = {
    {"-o", KIND_OUTPUT, 1},
    {"-c", KIND_OUTPUT},
    {"-S", KIND_OUTPUT},
    {"-emit-llvm", KIND_OUTPUT},
    {"-fsyntax-only", KIND_OUTPUT},
    {"-v", KIND_OUTPUT},
    {"-MJ", KIND_OUTPUT, 1},
    {"-ftime-*", KIND_OUTPUT},
    {"-D", KIND_PREPROCESSOR, 1},
    {"-D*", KIND_PREPROCESSOR},
    {"--define-macro", KIND_PREPROCESSOR, 1},
    {"--define-macro=*", KIND_PREPROCESSOR},
    {"-include", KIND_PREPROCESSOR, 1},
    {"--include", KIND_PREPROCESSOR, 1},
    {"-include?*", KIND_PREPROCESSOR},
    {"--include=*", KIND_PREPROCESSOR},
    {"-imacros", KIND_PREPROCESSOR, 1},
    {"-Xpreprocessor", KIND_PREPROCESSOR, 1},
    {"-Wp,*", KIND_PREPROCESSOR},
    {"-P", KIND_LISTING},
    {"-C", KIND_LISTING},
    {"-CC", KIND_LISTING},
    {"-d?", KIND_LISTING},
    {"-Xclang", KIND_PLAIN, 1},
};

/* Adds the words up to the input, but for the options of these kinds, which are a set of bits. */
static void add_without(GPtrArray *command, char **words, unsigned kinds)
{
    for (unsigned count; words[1]; words += count) {
        size_t row = 0;
        while (row < G_N_ELEMENTS(known_options) &&
               !g_pattern_match_simple(known_options[row].pattern, *words))
            row++;
        bool is_known = row < G_N_ELEMENTS(known_options);
        count = 1 + (is_known && words[2] ? known_options[row].values : 0);
        for (unsigned i = 0; i < count && !(is_known && kinds >> known_options[row].kind & 1); i++)
            g_ptr_array_add(command, words[i]);
    }
}

static GPtrArray *make_command(char **words, unsigned without, const char *const *more)
{
    GPtrArray *command = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    add_without(command, words, without);
    for (; *more; more++)
        g_ptr_array_add(command, (char *)*more);
    return command;
}

static int fail(const char *what)
{
    fprintf(stderr, "gantry-hlsl: error: %s: %s\n", what, g_strerror(errno));
    return EXIT_FAILURE;
}

/* Makes the standard input a file with this text, which each command can read from its start. */
static bool set_input(const char *text, size_t size)
{
    int file = memfd_create("shader", MFD_CLOEXEC);
    return file >= 0 && write(file, text, size) == (ssize_t)size && dup2(file, STDIN_FILENO) >= 0 &&
           close(file) == 0;
}

static bool keep_input(void)
{
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(STDIN_FILENO);
    g_autofree char *text = NULL;
    size_t size;
    g_io_channel_set_encoding(channel, NULL, NULL);
    return g_io_channel_read_to_end(channel, &text, &size, NULL) == G_IO_STATUS_NORMAL &&
           set_input(text, size);
}

/* With `output`, takes what the command prints and drops its messages. */
static bool run(const GPtrArray *command, bool reads_input, char **output)
{
    int status;
    if (reads_input)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    return g_spawn_sync(NULL, (char **)command->pdata, NULL,
                        G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
                            G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                            (output ? G_SPAWN_STDERR_TO_DEV_NULL : 0),
                        NULL, NULL, output, NULL, &status, NULL) &&
           status == 0;
}

static int exec_command(char **command, bool reads_input)
{
    if (reads_input)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    execvp(command[0], command);
    return fail(command[0]);
}

/* Warnings come from the user's own text if clang accepts that, so that they quote it. */
static int compile_repaired(char **words, const char *input, const Repaired *repaired)
{
    g_autoptr(GPtrArray) check =
        make_command(words, 1 << KIND_OUTPUT, ARGUMENTS("-fsyntax-only", input));
    if (repaired->was_valid && !run(check, g_str_equal(input, "-"), NULL))
        return EXIT_FAILURE;
    g_autoptr(GPtrArray) compile =
        make_command(words, 1 << KIND_PREPROCESSOR,
                     ARGUMENTS(repaired->was_valid ? "-w" : "-fno-show-column",
                               "-fno-caret-diagnostics", "-nostdinc", "-x", "hlsl", "-"));
    if (!set_input(repaired->text, strlen(repaired->text)))
        return fail("cannot pass the shader to clang");
    return exec_command((char **)compile->pdata, true);
}

/* Has clang print the shader's errors. If clang finds none, the compile fails all the same, since
 * the shader could not be checked for clang's faults. */
static int report_errors(char **words, const char *input, const Repaired *repaired)
{
    bool is_repaired = repaired->text;
    g_autoptr(GPtrArray) check =
        is_repaired
            ? make_command(words, 1 << KIND_OUTPUT | 1 << KIND_PREPROCESSOR,
                           ARGUMENTS("-fsyntax-only", "-fno-show-column", "-fno-caret-diagnostics",
                                     "-nostdinc", "-x", "hlsl", "-"))
            : make_command(words, 1 << KIND_OUTPUT, ARGUMENTS("-fsyntax-only", input));
    if (is_repaired && !set_input(repaired->text, strlen(repaired->text)))
        return fail("cannot pass the shader to clang");
    if (run(check, is_repaired || g_str_equal(input, "-"), NULL))
        fprintf(stderr,
                "%s: error: libclang rejects this shader though clang accepts it, so it cannot be "
                "checked for clang's faults; use the clang that goes with libclang %s\n",
                input, GANTRY_LLVM_MAJOR);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: gantry-hlsl CLANG OPTION... INPUT\n", stderr);
        return EXIT_FAILURE;
    }
    char **words = argv + 1, **first_option = words;
    const char *input = argv[argc - 1];
    bool reads_input = g_str_equal(input, "-");
    if (reads_input && !keep_input())
        return fail("cannot read the standard input");
    g_autoptr(GPtrArray) preprocess =
        make_command(words, 1 << KIND_OUTPUT | 1 << KIND_LISTING, ARGUMENTS("-E", "-w", input));
    g_autofree char *text = NULL;
    if (!run(preprocess, reads_input, &text))
        return report_errors(words, input, &(Repaired){0});

    /* A launcher may stand before clang. */
    while (first_option[1] && **first_option != '-')
        first_option++;
    g_autoptr(GPtrArray) options =
        make_command(first_option, 1 << KIND_OUTPUT | 1 << KIND_PREPROCESSOR,
                     ARGUMENTS("-w", "-ferror-limit=0", "-Wno-fatal-errors", "-nostdinc"));
    Repaired repaired = repair(text, options);
    g_autofree char *refusal = repaired.refusal;
    g_autofree char *repaired_text = repaired.text;
    if (refusal) {
        fprintf(stderr, "%s\n", refusal);
        return EXIT_FAILURE;
    }
    if (!repaired.is_valid)
        return report_errors(words, input, &repaired);
    return repaired_text ? compile_repaired(words, input, &repaired)
                         : exec_command(words, reads_input);
}
