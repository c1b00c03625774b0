#include "clang/front_end.h"

#include "args/response.h"
#include "clang/back_end.h"
#include "clang/profile.h"
#include "clang/query.h"

/* Stands for scratch files and the unit's ID while the driver is asked, so that its answer can be
 * cached, and so that no random name gets into a recorded command line. */
#define PLACEHOLDER "/gantry-scratch-file-"

void front_end_find_constraints(Task *task, FrontEnd *front_end)
{
    const char *unknown;
    unsigned found = cc1_constraints(words_of(front_end->options), &unknown);
    if (!back_end_can_resume(task, front_end))
        found |= BARS_RESUMING;
    if (!words_contain(WORDS("hip", "cuda", "c", "c++"), front_end->language))
        found |= BARS_PREAMBLE;
    /* Textual IR names its source and its values, and neither survives. */
    if (g_str_equal(front_end->action, "-emit-llvm"))
        found |= BARS_STOPPING;
    if (!front_end->output)
        found = (found | BARS_STOPPING) & ~(unsigned)NEEDS_RESUMING;
    bool is_tested = clang_allows_shortcuts(front_end->version);
    if (!is_tested || unknown)
        task_note(task, "compiled in one go, since Gantry's shortcuts were not tested with %s",
                  is_tested ? unknown : front_end->version);
    front_end->constraints = is_tested ? found : found | BARS_ALL_SHORTCUTS;
}

GPtrArray *front_end_words(Arena *arena, const FrontEnd *front_end, unsigned omission)
{
    GPtrArray *words = arena_list(arena);
    words_add(words, front_end->program);
    if (omission)
        cc1_add_options(words, words_of(front_end->options), omission);
    else
        words_add_all(words, words_of(front_end->options));
    for (Words library = front_end->late_libraries; library && *library; library++) {
        guint index;
        if (omission & NOT_FOR_IR && g_ptr_array_find(words, *library, &index))
            g_ptr_array_remove_range(words, index - 1, 2);
    }
    return words;
}

void front_end_add_late_libraries(const FrontEnd *front_end, GPtrArray *argv)
{
    for (Words library = front_end->late_libraries; library && *library; library++)
        WORDS_ADD(argv, "-mlink-builtin-bitcode", *library);
}

GPtrArray *front_end_values(Arena *arena, const FrontEnd *front_end, Words names)
{
    GPtrArray *values = arena_list(arena);
    for (Words word = words_of(front_end->options); *word; word++)
        if (word[1] && words_contain(names, *word))
            words_add(values, *++word);
    return values;
}

GPtrArray *front_end_system_folders(Arena *arena, const FrontEnd *front_end)
{
    return front_end_values(arena, front_end,
                            WORDS("-internal-isystem", "-internal-externc-isystem", "-idirafter"));
}

bool front_end_is_for_device(const FrontEnd *front_end)
{
    return words_contain(words_of(front_end->options), "-fcuda-is-device") ||
           words_contain(words_of(front_end->options), "-fopenmp-is-target-device");
}

bool front_end_has_option(const FrontEnd *front_end, Words prefixes)
{
    FOR_EACH (const char, word, front_end->options)
        if (words_have_prefix_of(prefixes, word))
            return true;
    return false;
}

bool front_end_is_relocatable(const FrontEnd *front_end)
{
    return front_end_has_option(front_end, WORDS("-fgpu-rdc"));
}

bool front_end_defers_errors(const FrontEnd *front_end)
{
    return words_contain(WORDS("hip", "cuda"), front_end->language) ||
           words_contain(words_of(front_end->options), "-fopenmp");
}

/* Puts a placeholder where a word has a scratch file or the unit's ID, and keeps that text in
 * `hidden`. `reveal` puts it back. */
static const char *hide(Task *task, GPtrArray *hidden, const char *word, bool any_source)
{
    const char *own = strstr(word, task->context->scratch);
    if (any_source && g_str_has_prefix(word, "-cuid="))
        own = strchr(word, '=') + 1;
    if (!own)
        return word;
    words_add(hidden, own);
    return arena_format(task->arena, "%.*s" PLACEHOLDER "%u", (int)(own - word), word,
                        hidden->len - 1);
}

static const char *reveal(Task *task, const GPtrArray *hidden, const char *word)
{
    const char *place = strstr(word, PLACEHOLDER);
    char *end = NULL;
    guint64 index = place ? g_ascii_strtoull(place + strlen(PLACEHOLDER), &end, 10) : 0;
    if (!place || *end || index >= hidden->len)
        return word;
    return arena_format(task->arena, "%.*s%s", (int)(place - word), word,
                        (const char *)hidden->pdata[index]);
}

static bool take_apart(Task *task, const GPtrArray *hidden, const GPtrArray *words,
                       FrontEnd *front_end)
{
    Words word = words_of(words), end = word + words->len;
    if (words->len < 6 || !g_str_equal(word[1], "-cc1") || !g_str_equal(end[-3], "-x"))
        return false;
    front_end->program = *word++;
    front_end->language = end[-2];
    front_end->options = arena_list(task->arena);
    Words actions = WORDS("-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm", "-fsyntax-only");
    for (end -= 3; word < end; word++) {
        /* An OpenMP device's command has -fsyntax-only and then its real action, which some of
         * clang's toolchains give twice. The real action counts. */
        bool may_be_action = !front_end->action ||
                             g_str_equal(front_end->action, "-fsyntax-only") ||
                             g_str_equal(front_end->action, *word);
        if (may_be_action && words_contain(actions, *word))
            front_end->action = *word;
        else if (g_str_equal(*word, "-main-file-name"))
            WORDS_ADD(front_end->options, *word++, path_base(front_end->source));
        else if (g_str_equal(*word, "-o"))
            front_end->output = reveal(task, hidden, *++word);
        else if (g_str_equal(*word, "-dependency-file") && strstr(word[1], PLACEHOLDER))
            front_end->depfile = reveal(task, hidden, *++word);
        else
            words_add(front_end->options, reveal(task, hidden, *word));
    }
    return front_end->action;
}

/* -### prints clang's version, any warnings, and each command on a line that starts with a space.
 */
static GPtrArray *read_answer(Task *task, const char *answer, FrontEnd *front_end)
{
    const char *command = strstr(answer, "\n \"");
    if (!command || strstr(command + 1, "\n \""))
        return NULL;
    g_autoptr(GString) warnings = g_string_new(NULL);
    const char *before = arena_copy_length(task->arena, answer, (size_t)(command - answer));
    FOR_EACH (const char, line, words_split(task->arena, before, "\n")) {
        if (strstr(line, "warning: ") || strstr(line, "note: "))
            g_string_append_printf(warnings, "%s\n", line);
        else if (strstr(line, "clang version "))
            front_end->version = line;
    }
    front_end->warnings = span_of(arena_copy(task->arena, warnings->str));
    GPtrArray *words = arena_list(task->arena);
    return response_split(task->arena, "", span_of(command), words, NULL) ? words : NULL;
}

/* The answer is the same for every source of a project, unless the language comes from the source's
 * name or the command is recorded in the output. */
static bool fits_any_source(const Command *command)
{
    Words end = words_of(command->argv) + command->argv->len;
    FOR_EACH (const char, word, command->argv)
        if (strstr(word, "record-"))
            return false;
    return g_str_equal(end[-3], "-x") && end[-1] == details_of(command)->source;
}

static bool ask_driver(Task *task, Words argv, FrontEnd *front_end, Outcome *outcome)
{
    Memo memo = memo_for(task, argv, NULL, NULL);
    if (memo_replay(task, &memo, outcome))
        return true;
    front_end->change = memo.change;
    Dependencies *dependencies = memo_new_dependencies(task);
    Invocation invocation = {.activity = "ask clang's driver",
                             .forkable = !front_end->through_script,
                             .argv = argv,
                             .has_fallback = true};
    if (!memo_spawn(task, invocation, dependencies, outcome))
        return false;
    memo_record(task, &memo, dependencies, outcome);
    return true;
}

bool front_end_query(Task *task, const Command *command, FrontEnd *front_end)
{
    *front_end = (FrontEnd){.source = details_of(command)->source,
                            .version = "this compiler",
                            .through_script = program_is_script(command->argv->pdata[0])};
    /* A script may treat some sources otherwise than others. */
    bool any_source = !front_end->through_script && fits_any_source(command);
    GPtrArray *argv = arena_list(task->arena), *hidden = arena_list(task->arena);
    FOR_EACH (const char, word, command->argv)
        words_add(argv, hide(task, hidden, word, any_source));
    if (any_source)
        argv->pdata[argv->len - 1] = "/dev/null";
    words_add(argv, "-###");

    Outcome outcome;
    if (!ask_driver(task, words_of(argv), front_end, &outcome))
        return false;
    GPtrArray *words = read_answer(task, outcome.err.data, front_end);
    return words && take_apart(task, hidden, words, front_end) &&
           (any_source || g_str_equal(words->pdata[words->len - 1], details_of(command)->source)) &&
           g_strcmp0(front_end->output, details_of(command)->output) == 0 &&
           g_strcmp0(front_end->depfile, details_of(command)->depfile) == 0;
}
