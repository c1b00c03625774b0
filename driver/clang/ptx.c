#include "clang/ptx.h"

#include <unistd.h>

/* The code generator would need more of clang's settings for these. */
static const char *const options_for_clang_alone[] = {
    "-debug-info-kind=", "-Rpass=", "-msave-temp-labels", "-mcmodel=", "-target-abi", NULL};

static const char *llc_beside(Arena *arena, const FrontEnd *front_end)
{
    return arena_format(arena, "%s/llc", path_folder(arena, front_end->program));
}

bool ptx_is_output_of(const FrontEnd *front_end)
{
    return g_str_equal(front_end->language, "cuda") && g_str_equal(front_end->action, "-S") &&
           front_end_is_for_device(front_end) &&
           words_contain(words_of(front_end->options), "nvptx64-nvidia-cuda");
}

/* The number after "version " in a program's description of itself. */
static const char *version_in(Arena *arena, const char *text)
{
    const char *lead = strstr(text, "version ");
    const char *number = lead ? lead + strlen("version ") : "";
    return arena_copy_length(arena, number, strspn(number, G_CSET_DIGITS "."));
}

static const char *version_of(Task *task, const char *llc)
{
    Words argv = WORDS(llc, "--version");
    Memo memo = memo_for(task, argv, NULL, NULL);
    Outcome outcome;
    if (!memo_replay(task, &memo, &outcome)) {
        Dependencies *dependencies = memo_new_dependencies(task);
        Invocation invocation = {.activity = "ask llc", .argv = argv, .has_fallback = true};
        if (!memo_spawn(task, invocation, dependencies, &outcome))
            return "";
        memo_record(task, &memo, dependencies, &outcome);
    }
    return version_in(task->arena, outcome.out.data);
}

bool ptx_can_resume(Task *task, const FrontEnd *front_end)
{
    FOR_EACH (const char, word, front_end->options)
        if (words_have_prefix_of(options_for_clang_alone, word))
            return false;
    const char *llc = llc_beside(task->arena, front_end);
    return access(llc, X_OK) == 0 &&
           g_str_equal(version_of(task, llc), version_in(task->arena, front_end->version));
}

static const char *level_of(const char *option)
{
    return words_contain(WORDS("-O0", "-O1"), option)          ? option
           : words_contain(WORDS("-O", "-Og"), option)         ? "-O1"
           : words_contain(WORDS("-O2", "-Os", "-Oz"), option) ? "-O2"
                                                               : "-O3";
}

static Words llc_command(Arena *arena, const FrontEnd *front_end)
{
    const char *level = "-O0", *fusing = "-fp-contract=fast";
    GPtrArray *argv = arena_list(arena);
    WORDS_ADD(argv, llc_beside(arena, front_end), "-disable-verify");
    for (Words word = words_of(front_end->options); *word; word++) {
        if (g_str_equal(*word, "-mllvm") && word[1])
            words_add(argv, *++word);
        else if (g_str_equal(*word, "-target-cpu") && word[1])
            words_add(argv, arena_format(arena, "-mcpu=%s", *++word));
        else if (g_str_equal(*word, "-target-feature") && word[1])
            words_add(argv, arena_format(arena, "-mattr=%s", *++word));
        else if (words_contain(WORDS("-discard-value-names", "-no-integrated-as"), *word))
            words_add(argv, *word);
        else if (g_str_has_prefix(*word, "-O"))
            level = level_of(*word);
        else if (g_str_has_prefix(*word, "-ffp-contract="))
            fusing = "-fp-contract=on";
    }
    WORDS_ADD(argv, level, fusing, "-o", front_end->output, "-");
    return words_of(argv);
}

bool ptx_compile(Task *task, Resumption *resumption, const char *ir)
{
    const char *optimised = task_temporary(task, "bc");
    Invocation invocation = {.activity = "code generator",
                             .argv = llc_command(task->arena, resumption->front_end),
                             .stdin_path = optimised,
                             .has_fallback = true};
    Outcome outcome = OUTCOME_QUIET;
    bool succeeded = resume_run(task, resumption, STAGE_OPTIMISER,
                                WORDS("-emit-llvm-bc", "-emit-llvm-uselists"), ir, optimised) &&
                     memo_spawn(task, invocation, resumption->dependencies, &outcome);
    unlink(optimised);
    resumption->has_other_diagnostics |= outcome.err.size != 0;
    return succeeded && !outcome.err.size;
}
