/* The back end takes a few settings from the language's options, and cannot place every diagnostic
 * from IR alone. In those cases the source is compiled in one go. */
#include "clang/back_end.h"

#include "formats/bitcode.h"
#include "clang/family.h"
#include "clang/kernels.h"
#include "clang/placement.h"
#include "clang/ptx.h"
#include "clang/records.h"

#include <unistd.h>

bool back_end_can_resume(Task *task, const FrontEnd *front_end)
{
    Words options = words_of(front_end->options);
    if (ptx_is_output_of(front_end))
        return ptx_can_resume(task, front_end);
    /* A back end that starts from IR keeps the names of its own blocks, and prints them. */
    if (g_str_equal(front_end->action, "-S"))
        return false;
    /* Other languages fuse floating-point operations as the back end likes. So does CUDA, unless it
     * is told otherwise, as it is for the host. */
    if (g_str_equal(front_end->language, "cuda"))
        return words_contain(options, "-ffp-contract=on") ||
               words_contain(options, "-ffp-contract=off");
    return words_contain(WORDS("hip", "c", "c++"), front_end->language);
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
            records_add(dependencies, record);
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
    if (quiet && !records_contradict(compile->dependencies) && !may_assemble_other_files(ir))
        memo_record(compile->task, memo, dependencies_beyond_parsing(compile, parsing_count),
                    &OUTCOME_QUIET);
    return succeeded;
}

static bool run_stages(Compile *compile, const char *ir, Resumption *resumption)
{
    const FrontEnd *front_end = &compile->front_end;
    if (ptx_is_output_of(front_end) && !(front_end->constraints & NEEDS_RESUMING))
        return ptx_compile(compile->task, resumption, ir);
    if (kernels_may_be_split(compile, ir))
        return kernels_compile(compile, resumption, ir);
    return resume_run(compile->task, resumption, STAGE_BOTH, WORDS(front_end->action), ir,
                      front_end->output);
}

/* The result is stored with its warnings, which do not yet say where they are. */
static bool resume(Compile *compile, const char *ir, const Memo *memo, Resumption *resumption)
{
    if (!run_stages(compile, ir, resumption))
        return false;
    Outcome stored = OUTCOME_QUIET;
    stored.err = resume_save_warnings(compile->task->arena, resumption->warnings);
    memo_record(compile->task, memo, resumption->dependencies, &stored);
    resume_add_dependencies(compile->dependencies, resumption);
    return true;
}

static bool show_warnings(Compile *compile, const GPtrArray *warnings, Outcome *outcome)
{
    Digest digest = digest_span(resume_save_warnings(compile->task->arena, warnings));
    if (!warnings->len || family_take_placed(compile, digest, outcome))
        return true;
    if (placement_show(compile, warnings, outcome)) {
        family_offer_placed(compile, digest, outcome);
        return true;
    }
    task_note(compile->task, "compiled again in one go, to place the back end's warnings");
    return parse_to_end(compile, outcome);
}

static Memo memo_for_ir(const Compile *compile, const char *ir)
{
    Task *task = compile->task;
    const FrontEnd *front_end = &compile->front_end;
    GPtrArray *outputs = arena_list(task->arena);
    words_add(outputs, front_end->output);
    GPtrArray *argv = front_end_words(task->arena, front_end, NOT_FOR_BACK_END);
    front_end_add_late_libraries(front_end, argv);
    return memo_for(task, words_of(argv), WORDS(front_end->action, front_end->language, ir),
                    outputs);
}

bool back_end_run(Compile *compile, const char *ir, Outcome *outcome)
{
    Task *task = compile->task;
    Cache *cache = task->context->cache;
    const FrontEnd *front_end = &compile->front_end;
    Memo memo = memo_for_ir(compile, ir);
    Outcome stored;
    if (!compile->ignores_cache && memo_replay(task, &memo, &stored)) {
        dependencies_add_stored(compile->dependencies, memo.dependencies, false);
        task_note(task, "its IR is unchanged");
        return show_warnings(compile, resume_load_warnings(task->arena, stored.err), outcome);
    }
    if (front_end->constraints & BARS_RESUMING && !(front_end->constraints & NEEDS_RESUMING))
        return finish_without_resuming(compile, ir, &memo, outcome);

    /* If the back end had other diagnostics last time, resuming would only have to be repeated in
     * one go, so we start with that. But resuming numbers some labels differently. If it may work
     * now, we resume after all, so that the bytes do not depend on what the cache remembers. */
    bool quiet;
    Digest had_diagnostics = digest_add(compile->key, "the back end has diagnostics");
    if (cache_is_marked(cache, task->arena, had_diagnostics)) {
        Outcome whole = *outcome;
        bool succeeded = finish_in_one_go(compile, &whole, &quiet);
        if (!succeeded || (!quiet && !resume_knows_warning_in(whole.err))) {
            *outcome = whole;
            return succeeded;
        }
        cache_unmark(cache, task->arena, had_diagnostics);
        unlink(front_end->output);
    }
    Resumption resumption = resume_start(task->arena, task, front_end);
    if (resume(compile, ir, &memo, &resumption))
        return show_warnings(compile, resumption.warnings, outcome);
    if (resumption.has_other_diagnostics) {
        task_note(task, "compiled again in one go, to place the back end's diagnostics");
        cache_mark(cache, task->arena, had_diagnostics);
    }
    return parse_to_end(compile, outcome);
}
