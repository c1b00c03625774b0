/* One pass of one source, from the cheapest way to the dearest:
 *
 *   1. Nothing that it depends on has changed: the stored result.
 *   2. Parse it, after a preamble, to unoptimised IR. If that IR was seen before, its
 *      stored result.
 *   3. Resume from that IR with the back end.
 *
 * The back end cannot place its diagnostics from IR alone, and takes a few settings from the
 * language's options. In those cases step 3 compiles the source in one go. A parse that fails with
 * a preamble, or makes a new use of it, is repeated with less of it. */
#include "clang/compile.h"

#include "formats/bitcode.h"
#include "clang/uses.h"
#include "clang/verify.h"

#include <unistd.h>

typedef struct {
    Task *task;
    FrontEnd front_end;
    const Preamble *preamble;
    Dependencies *dependencies;
    Digest key;
    bool ignores_cache;
} Compile;

/* The command that compiles the source to the file `ir`, or if that is NULL, to the end. */
static Words parse_command(const Compile *compile, const char *ir)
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
    if (compile->preamble && ir)
        uses_add_options(compile->preamble, argv);
    if (output)
        WORDS_ADD(argv, "-o", output);
    WORDS_ADD(argv, "-x", front_end->language, front_end->source);
    return words_of(argv);
}

static bool parse_once(Compile *compile, const char *ir, Outcome *outcome)
{
    Invocation invocation = {
        .activity = ir ? "parse" : "compile", .forkable = true, .argv = parse_command(compile, ir)};
    return memo_spawn(compile->task, invocation, compile->dependencies, outcome) &&
           (!compile->preamble ||
            preamble_settle(compile->task, compile->preamble, compile->dependencies, outcome));
}

static Digest digest_parse(const char *ir, const Outcome *outcome)
{
    g_autoptr(Arena) arena = arena_new();
    Span contents = span_of("");
    file_map(arena, ir, &contents, NULL);
    return digest_join(digest_span(contents), digest_span(outcome->err));
}

/* Leaves in `compile` as much of the preamble as is known to be exact for this source. */
static bool parse_to_ir(Compile *compile, const char *ir, Outcome *outcome)
{
    Task *task = compile->task;
    const Preamble *preamble = compile->preamble;
    bool parsed = parse_once(compile, ir, outcome);
    if (!preamble)
        return parsed;
    /* A parse whose uses are not checked must not count, or its result could be stored. */
    if (task_is_cancelled(task)) {
        outcome->out = span_of("");
        return false;
    }
    Uses uses = parsed ? uses_find(task, preamble, ir, outcome) : (Uses){0};
    const char *reason = parsed ? uses_reason_to_repeat(task->arena, &uses) : "it failed";
    if (!reason)
        return true;

    Digest with_preamble = digest_parse(ir, outcome);
    bool doubts_toolchain = parsed && (uses.of_toolchain.new_uses->len || uses.early_instance);
    compile->preamble = doubts_toolchain ? NULL : preamble_shorten(task, preamble);
    task_note(task, "parsed again with %s, since %s",
              compile->preamble ? "only the toolchain's headers precompiled" : "no preamble",
              reason);
    if (!parse_to_ir(compile, ir, outcome))
        return false;
    if (uses.early_instance) {
        preamble_avoid_instances(task, preamble);
    } else if (parsed && !uses.why_not && digest_equal(with_preamble, digest_parse(ir, outcome))) {
        uses_confirm(task, &uses);
        compile->preamble = preamble;
    } else {
        preamble_avoid(task, preamble);
    }
    return true;
}

static bool compile_in_one_go(Compile *compile, Outcome *outcome)
{
    if (parse_once(compile, NULL, outcome))
        return true;
    /* An error is always reported by a compile with no preamble. */
    return g_steal_pointer(&compile->preamble) && parse_once(compile, NULL, outcome);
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
    bool succeeded = compile_in_one_go(compile, outcome);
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

/* On entry `outcome` holds the diagnostics of the parse. */
static bool finish_from_ir(Compile *compile, const char *ir, Outcome *outcome)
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

static bool compile_anew(Compile *compile, Outcome *outcome)
{
    Task *task = compile->task;
    unsigned constraints = compile->front_end.constraints;
    /* With the cache off the steps are the same, so that the bytes are. */
    unsigned bars = task->context->cache->folder ? BARS_STOPPING : BARS_STOPPING | BARS_RESUMING;
    bool goes_on_from_ir = constraints & NEEDS_RESUMING || !(constraints & bars);
    if (!goes_on_from_ir && !compile->preamble)
        return compile_in_one_go(compile, outcome);

    /* Only the IR tells what a compile uses of its preamble, so it is needed in any case. */
    const char *ir = task_temporary(task, "bc");
    bool parsed = parse_to_ir(compile, ir, outcome), succeeded;
    if (goes_on_from_ir)
        succeeded = parsed && finish_from_ir(compile, ir, outcome);
    else /* Under -fsyntax-only there is no output, and clang may accept what it cannot make IR of.
          */
        succeeded = (parsed || !compile->front_end.output) && compile_in_one_go(compile, outcome);
    unlink(ir);
    return succeeded;
}

/* An inode's number counts within one file system, whose own number can change at a mount. */
static const char *file_system_of(Arena *arena, const char *path)
{
    struct stat status;
    return arena_format(arena, "%ju", stat(path, &status) == 0 ? (uintmax_t)status.st_dev : 0);
}

static void pin_inodes(Dependencies *dependencies)
{
    for (guint i = 0, count = dependencies->records->len; i < count; i++) {
        const Record *record = dependencies->records->pdata[i];
        if (record->kind == RECORD_READ)
            dependencies_observe(dependencies, RECORD_PROGRAM, record->name);
    }
}

static Invocation as_it_is(const Command *command)
{
    return (Invocation){.activity = "compile", .argv = words_of(command->argv)};
}

static bool compile_after_miss(Compile *compile, const Command *command, const char *change,
                               Outcome *outcome)
{
    Task *task = compile->task;
    FrontEnd *front_end = &compile->front_end;
    if (front_end->program) {
        front_end_find_constraints(task, front_end);
        bool source_changed = !change || g_str_has_prefix(change, details_of(command)->source);
        compile->preamble = preamble_obtain(task, front_end, source_changed);
        if (compile_anew(compile, outcome))
            return true;
        /* The real clang may need something that only the script sets up. */
        if (!front_end->through_script)
            return false;
        front_end->warnings = span_of("");
        compile->dependencies->uncacheable = "only the script around clang can compile it";
    }
    return memo_spawn(task, as_it_is(command), compile->dependencies, outcome);
}

/* Planning cannot see the options that come from a configuration file or a script. If they rule out
 * embedding the fat binary later, an empty object tells the job that would do so. */
static bool is_compiled_again(const Command *command, const FrontEnd *front_end)
{
    return details_of(command)->embeds_later && front_end->constraints & BARS_LATE_EMBEDDING;
}

/* The key is the -cc1 command. So where clang is a script, a change that only the script sees
 * repeats the question to the script, and not the compile. */
static bool compile_through_cache(Compile *compile, const Command *command, Outcome *outcome)
{
    Task *task = compile->task;
    const FrontEnd *front_end = &compile->front_end;
    const char *file_system = details_of(command)->depends_on_inodes
                                  ? file_system_of(task->arena, details_of(command)->source)
                                  : NULL;
    Memo memo = memo_for(
        task, front_end->program ? parse_command(compile, NULL) : words_of(command->argv),
        WORDS(details_of(command)->embeds_later ? "late" : "", file_system), command->outputs);
    bool hit = memo_replay(task, &memo, outcome);
    memo.change = memo.change ?: front_end->change;
    memo_explain(task, &memo, hit);
    if (hit)
        return true;
    compile->key = memo.key;
    if (!compile_after_miss(compile, command, memo.change, outcome))
        return false;
    if (is_compiled_again(command, front_end))
        file_write(details_of(command)->output, span_of(""), NULL);
    if (details_of(command)->depends_on_inodes)
        pin_inodes(compile->dependencies);
    if (compile->dependencies->uncacheable && task->context->cache->folder)
        task_note(task, "not stored, since %s", compile->dependencies->uncacheable);
    memo_record(task, &memo, compile->dependencies, outcome);
    return true;
}

/* Runs the command as the plan has it. Where the command goes into the output, its random paths
 * would make a difference, so there Gantry's own steps run again with nothing reused. */
static bool verify(Compile *compile, const Command *command, Outcome *outcome)
{
    Task *task = compile->task;
    FrontEnd *front_end = &compile->front_end;
    if (front_end->program && !front_end->constraints)
        front_end_find_constraints(task, front_end);
    if (is_compiled_again(command, front_end))
        return outcome->status == 0;
    Snapshot fast = verify_start(task, words_of(command->outputs), outcome);
    if (front_end->constraints & (NEEDS_RESUMING | RECORDS_COMMAND)) {
        Compile plain = {task, *front_end, .dependencies = memo_new_dependencies(task),
                         .ignores_cache = true};
        compile_anew(&plain, outcome);
        outcome->err = join(task->arena, front_end->warnings, outcome->err);
    } else {
        Invocation invocation = as_it_is(command);
        task_spawn(task, &invocation, outcome);
    }
    return verify_finish(task, &fast, path_folder(task->arena, command->argv->pdata[0]), outcome);
}

bool compile_run(Task *task, const Command *command, Outcome *outcome)
{
    Compile compile = {.task = task, .dependencies = memo_new_dependencies(task)};
    if (!front_end_query(task, command, &compile.front_end))
        compile.front_end = (FrontEnd){.warnings = span_of(""), .constraints = BARS_ALL_SHORTCUTS};
    bool succeeded = compile_through_cache(&compile, command, outcome);
    outcome->err = join(task->arena, compile.front_end.warnings, outcome->err);
    return verify_is_on() ? verify(&compile, command, outcome) : succeeded;
}

/* `#pragma GCC dependency` warns if one file is newer than another, and no trace shows that a
 * program looked at a file's time. */
const char *compile_uncacheable_text(Span text)
{
    static const char word[] = "dependency";
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), word, strlen(word)));
         at++) {
        const char *before = at;
        while (before > text.data && (g_ascii_isspace(before[-1]) || before[-1] == '\\'))
            before--;
        Span lead = {MAX(text.data + strlen("clang"), before) - strlen("clang"), strlen("clang")};
        if (before < at && (span_contains(lead, "GCC") || span_contains(lead, "clang")))
            return "compares the times of files";
    }
    return NULL;
}
