/* One pass of one source, from the cheapest way to the dearest:
 *
 *   1. Nothing that it depends on has changed: the stored result.
 *   2. Parse it, after a preamble, to unoptimised IR. If that IR was seen before, its
 *      stored result.
 *   3. Resume from that IR with the back end. */
#include "clang/compile.h"

#include "clang/back_end.h"
#include "clang/checkout.h"
#include "clang/family.h"
#include "clang/verify.h"

#include <unistd.h>

static Span join(Arena *arena, Span first, Span second)
{
    return span_of(arena_format(arena, "%.*s%.*s", (int)first.size, first.data, (int)second.size,
                                second.data));
}

static bool finish_from_ir(Compile *compile, const char *ir, Outcome *outcome)
{
    family_offer_ir(compile, ir, outcome);
    return back_end_run(compile, ir, outcome);
}

static bool compile_anew(Compile *compile, Outcome *outcome)
{
    Task *task = compile->task;
    unsigned constraints = compile->front_end.constraints;
    /* With the cache off the steps are the same, so that the bytes are. */
    unsigned bars = task->context->cache->folder ? BARS_STOPPING : BARS_STOPPING | BARS_RESUMING;
    bool goes_on_from_ir = constraints & NEEDS_RESUMING || !(constraints & bars);
    if (!goes_on_from_ir && !compile->preamble)
        return parse_to_end(compile, outcome);

    /* Only the IR tells what a compile uses of its preamble, so it is needed in any case. */
    const char *ir = task_temporary(task, "bc");
    bool parsed = parse_to_ir(compile, ir, outcome), succeeded;
    if (goes_on_from_ir)
        succeeded = parsed && finish_from_ir(compile, ir, outcome);
    else /* Under -fsyntax-only there is no output, and clang may accept what it cannot make IR of.
          */
        succeeded = (parsed || !compile->front_end.output) && parse_to_end(compile, outcome);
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
            dependencies_observe(dependencies, RECORD_IDENTITY, record->name);
    }
}

static Invocation as_it_is(const Command *command)
{
    return (Invocation){.activity = "compile", .argv = words_of(command->argv)};
}

static bool take_from_family(Compile *compile, Outcome *outcome, bool *succeeded)
{
    family_compare(compile);
    if ((*succeeded = family_take_object(compile, outcome)))
        return true;
    const char *ir = task_temporary(compile->task, "bc");
    if (!family_take_ir(compile, ir, outcome))
        return false;
    *succeeded = back_end_run(compile, ir, outcome);
    unlink(ir);
    return true;
}

static bool compile_after_miss(Compile *compile, const Command *command, const char *change,
                               Outcome *outcome)
{
    Task *task = compile->task;
    FrontEnd *front_end = &compile->front_end;
    if (front_end->program) {
        front_end_find_constraints(task, front_end);
        bool source_changed = !change || g_str_has_prefix(change, details_of(command)->source);
        bool succeeded;
        if (!take_from_family(compile, outcome, &succeeded)) {
            compile->preamble = preamble_obtain(task, front_end, source_changed ? NULL : change);
            succeeded = compile_anew(compile, outcome);
        }
        if (succeeded)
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
    Words further = WORDS(details_of(command)->embeds_later ? "late" : "", file_system);
    Memo memo = front_end->program
                    ? checkout_memo(task, front_end, parse_command(compile, NULL), further,
                                    command->outputs)
                    : memo_for(task, words_of(command->argv), further, command->outputs);
    bool hit = checkout_replay(task, front_end, &memo, outcome);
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
    checkout_record(task, front_end, &memo, compile->dependencies, outcome);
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
    Compile compile = {.task = task,
                       .dependencies = memo_new_dependencies(task),
                       .member = details_of(command)->member};
    if (!front_end_query(task, command, &compile.front_end))
        compile.front_end = (FrontEnd){.warnings = span_of(""), .constraints = BARS_ALL_SHORTCUTS};
    bool succeeded = compile_through_cache(&compile, command, outcome);
    family_finish(&compile, succeeded ? outcome : NULL);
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
