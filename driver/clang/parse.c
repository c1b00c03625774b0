/* A parse that fails with a preamble, or makes a new use of it, is repeated with less of it. */
#include "clang/parse.h"

#include "clang/uses.h"

Words parse_command(const Compile *compile, const char *ir)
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

bool parse_to_ir(Compile *compile, const char *ir, Outcome *outcome)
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
    compile->preamble = doubts_toolchain ? NULL : preamble_shorten(preamble);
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

bool parse_to_end(Compile *compile, Outcome *outcome)
{
    if (parse_once(compile, NULL, outcome))
        return true;
    /* An error is always reported by a compile with no preamble. */
    return g_steal_pointer(&compile->preamble) && parse_once(compile, NULL, outcome);
}
