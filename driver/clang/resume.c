#include "clang/resume.h"

#include "clang/launcher.h"

#define OF_LOOP "loop not "
#define OF_OCCUPANCY "failed to meet occupancy target given by 'amdgpu-waves-per-eu' in '"
#define NOWHERE "<unknown>:0:0"
#define FUNCTION_KEY "\nFunction:"
#define SYMBOL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$"

Resumption resume_start(Arena *arena, Task *task, const FrontEnd *front_end)
{
    return (Resumption){arena, front_end, dependencies_new(arena, task->context->cache->states),
                        .warnings = arena_list(arena)};
}

static void add_warning(Arena *arena, GPtrArray *warnings, const char *function, const char *place,
                        const char *message)
{
    Warning *warning = ARENA_NEW(arena, Warning);
    *warning = (Warning){function, place, message, g_str_has_prefix(message, OF_LOOP)};
    g_ptr_array_add(warnings, warning);
}

/* The message about a loop does not name its function. The optimiser's record does, and has an
 * entry for each such message. */
static bool read_warning(Resumption *resumption, const char *line, const char **record)
{
    Arena *arena = resumption->arena;
    const char *of_loop = strstr(line, ": " OF_LOOP),
               *of_occupancy = strstr(line, ": " OF_OCCUPANCY);
    const char *function = NULL, *place_end = of_loop ?: of_occupancy;
    if (of_loop && (function = strstr(*record, FUNCTION_KEY))) {
        function += strlen(FUNCTION_KEY);
        *record = function += strspn(function, " ");
    } else if (of_occupancy) {
        function = of_occupancy + strlen(": " OF_OCCUPANCY);
    }
    size_t length = function ? strspn(function, SYMBOL_CHARACTERS) : 0;
    if (!length || function[length] != (of_loop ? '\n' : '\'') ||
        !g_str_has_prefix(line, "warning: ") || strchr(line, '\t'))
        return false;
    line += strlen("warning:");
    const char *place = arena_copy_length(arena, line, (size_t)(place_end - line));
    add_warning(arena, resumption->warnings, arena_copy_length(arena, function, length),
                *place && !g_str_equal(place + 1, NOWHERE) ? place + 1 : "", place_end + 2);
    return true;
}

static bool read_warnings(Resumption *resumption, const Outcome *outcome)
{
    const char *record = outcome->out.data;
    FOR_EACH (const char, line, words_split(resumption->arena, outcome->err.data, "\n"))
        if (!read_warning(resumption, line, &record))
            return false;
    return !strstr(record, FUNCTION_KEY) && (record != outcome->out.data || !outcome->out.size);
}

/* A pragma in the source can turn a warning on or off, so all of them are asked for here. */
static GPtrArray *start_command(Task *task, const FrontEnd *front_end, Stage stage, Words words)
{
    GPtrArray *argv = front_end_words(task->arena, front_end, NOT_FOR_BACK_END);
    g_ptr_array_insert(argv, 2, (void *)*words);
    words_add_all(argv, words + 1);
    for (guint i = argv->len; i-- > 0;)
        if (g_str_equal(argv->pdata[i], "-fcolor-diagnostics"))
            g_ptr_array_remove_index(argv, i);
    WORDS_ADD(argv, "-Wpass-failed", "-Wno-error=pass-failed", "-fno-caret-diagnostics",
              "-fno-diagnostics-show-option");
    if (stage & STAGE_OPTIMISER)
        front_end_add_late_libraries(front_end, argv);
    if (!(stage & STAGE_OPTIMISER))
        words_add(argv, "-disable-llvm-passes");
    else if (!words_contain(words_of(argv), "-w"))
        WORDS_ADD(argv, "-opt-record-file", "-", "-opt-record-passes", "^transform-warning$");
    return argv;
}

bool resume_run(Task *task, Resumption *resumption, Stage stage, Words words, const char *input,
                const char *output)
{
    static const char *const activities[] = {"convert IR", "optimiser", "code generator",
                                             "back end"};
    const FrontEnd *front_end = resumption->front_end;
    GPtrArray *argv = start_command(task, front_end, stage, words);
    Invocation invocation = {.activity = activities[stage],
                             .forkable = true,
                             .argv = words_of(argv),
                             .stdin_path = input,
                             .has_fallback = true};
    Outcome outcome;
    bool succeeded =
        stage != STAGE_NONE && !resumption->is_trivial &&
        launcher_run(task, front_end, &invocation, output, resumption->dependencies, &outcome);
    if (!succeeded) {
        /* On standard input, the IR's random name cannot get into the output. */
        WORDS_ADD(argv, "-o", output, "-x", "ir", "-");
        invocation.argv = words_of(argv);
        succeeded = memo_spawn(task, invocation, resumption->dependencies, &outcome);
    }
    /* Clang always asks for its folder, but the IR has all that the back end records of it. */
    resumption->dependencies->uses_folder = false;
    if (succeeded && read_warnings(resumption, &outcome))
        return true;
    resumption->has_other_diagnostics |= outcome.err.size != 0;
    return false;
}

void resume_add_dependencies(Dependencies *dependencies, const Resumption *resumption)
{
    dependencies_add_stored(dependencies, dependencies_serialize(resumption->dependencies), false);
    dependencies->uncacheable = dependencies->uncacheable ?: resumption->dependencies->uncacheable;
}

bool resume_knows_warning_in(Span diagnostics)
{
    return span_contains(diagnostics, OF_LOOP) || span_contains(diagnostics, OF_OCCUPANCY);
}

Span resume_save_warnings(Arena *arena, const GPtrArray *warnings)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const Warning, warning, warnings)
        g_string_append_printf(text, "%s\t%s\t%s\n", warning->function, warning->message,
                               warning->place);
    return span_take(arena, text);
}

GPtrArray *resume_load_warnings(Arena *arena, Span saved)
{
    GPtrArray *warnings = arena_list(arena);
    FOR_EACH (const char, line, words_split(arena, saved.data, "\n")) {
        Words fields = words_of(words_split(arena, line, "\t"));
        if (fields[0] && fields[1])
            add_warning(arena, warnings, fields[0], fields[2] ?: "", fields[1]);
    }
    return warnings;
}
