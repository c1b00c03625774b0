/* One pass of one source, from the cheapest way to the dearest:
 *
 *   1. Nothing that it depends on has changed: the stored result.
 *   2. Parse it, after a preamble, to unoptimised IR. If that IR was seen before: the stored
 * result.
 *   3. Resume from that IR with the back end.
 *
 * The back end cannot place its diagnostics from IR alone, and takes a few settings from the
 * language's options. In those cases step 3 compiles the source in one go. Whenever a preamble
 * may be to blame for a failure, the compile is repeated without it. */
#include "cache/compile.h"

#include "cache/preamble.h"

#include <unistd.h>

typedef struct {
    Task *task;
    FrontEnd front_end;
    unsigned constraints;
    const Preamble *preamble;
    Facts *facts;
    Digest key;
} Compile;

static bool parse_once(Compile *compile, const char *ir, Outcome *outcome)
{
    Task *task = compile->task;
    const FrontEnd *front_end = &compile->front_end;
    GPtrArray *argv = front_end_words(task->arena, front_end, ir ? NOT_FOR_IR : 0);
    const char *output = ir ?: front_end->output;
    /* First, so that an action that the user gave with -Xclang still wins. */
    g_ptr_array_insert(argv, 2, (void *)(ir ? "-emit-llvm-bc" : front_end->action));
    if (ir)
        WORDS_ADD(argv, "-emit-llvm-uselists", "-disable-llvm-passes");
    if (front_end->depfile)
        WORDS_ADD(argv, "-dependency-file", front_end->depfile);
    if (compile->preamble)
        preamble_add_words(task, compile->preamble, argv);
    if (output)
        WORDS_ADD(argv, "-o", output);
    WORDS_ADD(argv, "-x", front_end->language, front_end->source);
    Invocation invocation = {
        .activity = ir ? "parse" : "compile", .forkable = true, .argv = words_of(argv)};
    return memo_spawn(task, invocation, compile->facts, outcome) &&
           (!compile->preamble ||
            preamble_settle(task, compile->preamble, compile->facts, outcome));
}

/* Compiles the source, to the file `ir` or else to the end. */
static bool parse(Compile *compile, const char *ir, Outcome *outcome)
{
    const Preamble *first = compile->preamble;
    while (!parse_once(compile, ir, outcome)) {
        if (!compile->preamble || task_is_cancelled(compile->task))
            return false;
        task_note(compile->task, "compiled again without it");
        compile->preamble = preamble_shorten(compile->task, compile->preamble);
    }
    if (first != compile->preamble)
        preamble_blame(compile->task, first);
    return true;
}

static bool is_silent(const Outcome *outcome)
{
    return !outcome->err.size && !outcome->out.size;
}

static Span join(Arena *arena, Span first, Span second)
{
    return span_of(arena_format(arena, "%.*s%.*s", (int)first.size, first.data, (int)second.size,
                                second.data));
}

static bool is_named_by_option(const Compile *compile, const Record *record)
{
    FOR_EACH (const char, word, compile->front_end.options)
        if (g_str_has_suffix(word, record->name) &&
            !g_str_equal(record->name, compile->front_end.source))
            return true;
    return false;
}

/* The facts of the back end's result alone: all but the sources, which the IR stands for. */
static Facts *facts_beyond_parsing(Compile *compile, guint parsing_facts)
{
    Facts *facts = memo_new_facts(compile->task);
    facts->doubt = compile->facts->doubt;
    for (guint i = 0; i < compile->facts->records->len; i++) {
        const Record *record = compile->facts->records->pdata[i];
        if (i >= parsing_facts || record->kind == RECORD_PROGRAM ||
            record->kind == RECORD_VARIABLE || is_named_by_option(compile, record))
            facts_add_stored(facts, (Span){(const char *)record, record->size}, false);
    }
    return facts;
}

/* `quiet` tells whether the back end added nothing to what parsing said, which `outcome` holds. */
static bool finish_in_one_go(Compile *compile, Outcome *outcome, bool *quiet)
{
    size_t parsing_said = outcome->err.size;
    bool succeeded = parse(compile, NULL, outcome);
    *quiet = succeeded && !outcome->out.size && outcome->err.size == parsing_said;
    return succeeded;
}

static bool resume(Compile *compile, Words argv, const char *ir, const Memo *memo, Outcome *rest)
{
    Facts *facts = memo_new_facts(compile->task);
    Invocation invocation = {.activity = "back end",
                             .forkable = true,
                             .argv = argv,
                             .stdin_path = ir,
                             .must_be_silent = true};
    if (!memo_spawn(compile->task, invocation, facts, rest) || !is_silent(rest))
        return false;
    memo_record(compile->task, memo, facts, rest);
    facts_add_stored(compile->facts, facts_serialize(facts), false);
    compile->facts->doubt = compile->facts->doubt ?: facts->doubt;
    return true;
}

/* `outcome` holds what parsing said. */
static bool finish_from_ir(Compile *compile, const char *ir, Outcome *outcome)
{
    Task *task = compile->task;
    Cache *cache = task->workshop->cache;
    const FrontEnd *front_end = &compile->front_end;
    GPtrArray *argv = front_end_words(task->arena, front_end, NOT_FOR_BACK_END);
    g_ptr_array_insert(argv, 2, (void *)front_end->action);
    /* On standard input, the IR's random name cannot get into the output. */
    WORDS_ADD(argv, "-o", front_end->output, "-x", "ir", "-");
    Memo memo = memo_for(task, words_of(argv), WORDS(front_end->language, ir));
    Outcome rest;
    if (memo_replay(task, &memo, &rest)) {
        facts_add_stored(compile->facts, memo.facts, false);
        task_note(task, "its IR is unchanged");
        return true;
    }

    bool quiet;
    if (compile->constraints & BARS_RESUMING && !(compile->constraints & NEEDS_RESUMING)) {
        guint parsing_facts = compile->facts->records->len;
        bool succeeded = finish_in_one_go(compile, outcome, &quiet);
        /* Diagnostics have line numbers, which the same IR does not vouch for. A source that was
         * saved again since the IR was made shows in the facts as a contradiction. */
        if (quiet && !facts_contradict(compile->facts))
            memo_record(task, &memo, facts_beyond_parsing(compile, parsing_facts), &OUTCOME_QUIET);
        return succeeded;
    }
    /* The mark saves a try that is bound to fail. Resuming numbers some labels differently, so a
     * back end that has fallen quiet resumes in any case, and the bytes never depend on the mark.
     */
    Digest talkative = digest_add(compile->key, "the back end has diagnostics");
    if (cache_is_marked(cache, task->arena, talkative)) {
        bool succeeded = finish_in_one_go(compile, outcome, &quiet);
        if (!quiet)
            return succeeded;
        cache_unmark(cache, task->arena, talkative);
        unlink(front_end->output);
    }
    if (resume(compile, words_of(argv), ir, &memo, &rest))
        return true;
    if (rest.err.size)
        cache_mark(cache, task->arena, talkative);
    return finish_in_one_go(compile, outcome, &quiet);
}

static bool compile_anew(Compile *compile, bool source_changed, Outcome *outcome)
{
    Task *task = compile->task;
    compile->constraints = front_end_constraints(&compile->front_end);
    compile->preamble = preamble_obtain(task, &compile->front_end, source_changed);
    /* With the cache off the steps are the same, so that the bytes are. */
    unsigned bars = task->workshop->cache->folder ? BARS_STOPPING : BARS_STOPPING | BARS_RESUMING;
    bool stop_at_ir = compile->constraints & NEEDS_RESUMING || !(compile->constraints & bars);
    const char *ir = stop_at_ir ? task_temporary(task, "bc") : NULL;
    bool succeeded = parse(compile, ir, outcome) && (!ir || finish_from_ir(compile, ir, outcome));
    outcome->err = join(task->arena, compile->front_end.warnings, outcome->err);
    if (ir)
        unlink(ir);
    return succeeded;
}

/* An inode's number counts within one file system, whose own number can change at a mount. */
static const char *file_system_of(Arena *arena, const char *path)
{
    struct stat status;
    return arena_format(arena, "%ju", stat(path, &status) == 0 ? (uintmax_t)status.st_dev : 0);
}

static void pin_inodes(Facts *facts)
{
    for (guint i = 0, count = facts->records->len; i < count; i++) {
        const Record *record = facts->records->pdata[i];
        if (record->kind == RECORD_READ)
            facts_observe(facts, RECORD_PROGRAM, record->name);
    }
}

bool compile_run(Task *task, const Command *command, Outcome *outcome)
{
    const char *file_system =
        command->depends_on_inodes ? file_system_of(task->arena, command->source) : NULL;
    Memo memo = memo_for(task, words_of(command->argv), WORDS(file_system));
    bool hit = memo_replay(task, &memo, outcome);
    memo_explain(task, &memo, hit);
    if (hit)
        return true;

    Compile compile = {.task = task, .facts = memo_new_facts(task), .key = memo.key};
    bool source_changed = !memo.change || g_str_has_prefix(memo.change, command->source);
    Invocation as_it_is = {.activity = "compile", .argv = words_of(command->argv)};
    if (front_end_query(task, command, compile.facts, &compile.front_end)
            ? !compile_anew(&compile, source_changed, outcome)
            : !memo_spawn(task, as_it_is, compile.facts, outcome))
        return false;
    if (command->depends_on_inodes)
        pin_inodes(compile.facts);
    if (compile.facts->doubt && task->workshop->cache->folder)
        task_note(task, "not stored, since %s", compile.facts->doubt);
    memo_record(task, &memo, compile.facts, outcome);
    return true;
}
