/* The back end cannot place its diagnostics from IR alone, and takes a few settings from the
 * language's options. In those cases the source is compiled in one go. */
#include "clang/back_end.h"

#include "formats/bitcode.h"

#include <unistd.h>

static bool is_silent(const Outcome *outcome)
{
    return !outcome->err.size && !outcome->out.size;
}

static bool is_named_by_option(const Compile *compile, const Record *record)
{
    FOR_EACH (const char, word, compile->front_end.options)
        if (g_str_has_suffix(word, record->name) &&
            !g_str_equal(record->name, compile->front_end.source))
            return true;
    return false;
}

/* The dependencies of the back end's result alone: all but the sources, which the IR stands for. */
static Dependencies *dependencies_beyond_parsing(Compile *compile, guint parsing_count)
{
    Dependencies *dependencies = memo_new_dependencies(compile->task);
    dependencies->uncacheable = compile->dependencies->uncacheable;
    for (guint i = 0; i < compile->dependencies->records->len; i++) {
        const Record *record = compile->dependencies->records->pdata[i];
        if (i >= parsing_count || record->kind == RECORD_PROGRAM ||
            record->kind == RECORD_VARIABLE || record->kind == RECORD_ENVIRONMENT ||
            is_named_by_option(compile, record))
            dependencies_add_stored(dependencies, (Span){(const char *)record, record->size},
                                    false);
    }
    return dependencies;
}

/* With .incbin and .include, the assembler reads files that the IR does not stand for. A trace of a
 * compile in one go cannot tell those from headers. */
static bool may_assemble_other_files(const char *ir)
{
    g_autoptr(Arena) arena = arena_new();
    Span file;
    Bitcode bitcode;
    if (!file_map(arena, ir, &file, NULL) || !bitcode_read(arena, file, &bitcode))
        return true;
    FOR_EACH (const char, text, bitcode.assembly)
        if (strcasestr(text, "incbin") || strcasestr(text, "include"))
            return true;
    return false;
}

/* On entry `outcome` holds the diagnostics of the parse. `quiet` is set if the whole compile prints
 * no more than those, which means that the back end printed nothing. */
static bool finish_in_one_go(Compile *compile, Outcome *outcome, bool *quiet)
{
    size_t parsing_said = outcome->err.size;
    bool succeeded = parse_to_end(compile, outcome);
    *quiet = succeeded && !outcome->out.size && outcome->err.size == parsing_said;
    return succeeded;
}

static bool finish_without_resuming(Compile *compile, const char *ir, const Memo *memo,
                                    Outcome *outcome)
{
    guint parsing_count = compile->dependencies->records->len;
    bool quiet, succeeded = finish_in_one_go(compile, outcome, &quiet);
    /* The result is stored under the IR's key. Diagnostics cannot be, since an edit can move their
     * lines and leave the IR as it was. Nor can a result whose source was saved again after the IR
     * was made; the dependencies then hold that file twice, with different contents. */
    if (quiet && !dependencies_contradict(compile->dependencies) && !may_assemble_other_files(ir))
        memo_record(compile->task, memo, dependencies_beyond_parsing(compile, parsing_count),
                    &OUTCOME_QUIET);
    return succeeded;
}

static bool resume(Compile *compile, Words argv, const char *ir, const Memo *memo, Outcome *rest)
{
    Dependencies *dependencies = memo_new_dependencies(compile->task);
    Invocation invocation = {.activity = "back end",
                             .forkable = true,
                             .argv = argv,
                             .stdin_path = ir,
                             .must_be_silent = true,
                             .has_fallback = true};
    if (!memo_spawn(compile->task, invocation, dependencies, rest) || !is_silent(rest))
        return false;
    memo_record(compile->task, memo, dependencies, rest);
    dependencies_add_stored(compile->dependencies, dependencies_serialize(dependencies), false);
    compile->dependencies->uncacheable =
        compile->dependencies->uncacheable ?: dependencies->uncacheable;
    return true;
}

bool back_end_run(Compile *compile, const char *ir, Outcome *outcome)
{
    Task *task = compile->task;
    Cache *cache = task->context->cache;
    const FrontEnd *front_end = &compile->front_end;
    GPtrArray *argv = front_end_words(task->arena, front_end, NOT_FOR_BACK_END);
    g_ptr_array_insert(argv, 2, (void *)front_end->action);
    /* On standard input, the IR's random name cannot get into the output. */
    WORDS_ADD(argv, "-o", front_end->output, "-x", "ir", "-");
    GPtrArray *outputs = arena_list(task->arena);
    words_add(outputs, front_end->output);
    Memo memo = memo_for(task, words_of(argv), WORDS(front_end->language, ir), outputs);
    Outcome rest;
    if (!compile->ignores_cache && memo_replay(task, &memo, &rest)) {
        dependencies_add_stored(compile->dependencies, memo.dependencies, false);
        task_note(task, "its IR is unchanged");
        return true;
    }
    if (front_end->constraints & BARS_RESUMING && !(front_end->constraints & NEEDS_RESUMING))
        return finish_without_resuming(compile, ir, &memo, outcome);

    /* If the back end had diagnostics last time, resuming would only have to be repeated in one go,
     * so we start with that. But resuming numbers some labels differently. If there are none now,
     * we resume after all, so that the bytes do not depend on what the cache remembers. */
    bool quiet;
    Digest had_diagnostics = digest_add(compile->key, "the back end has diagnostics");
    if (cache_is_marked(cache, task->arena, had_diagnostics)) {
        bool succeeded = finish_in_one_go(compile, outcome, &quiet);
        if (!quiet)
            return succeeded;
        cache_unmark(cache, task->arena, had_diagnostics);
        unlink(front_end->output);
    }
    if (resume(compile, words_of(argv), ir, &memo, &rest))
        return true;
    if (rest.err.size)
        cache_mark(cache, task->arena, had_diagnostics);
    return finish_in_one_go(compile, outcome, &quiet);
}
