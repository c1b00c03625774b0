#include "cache/front_end.h"

#include "args/response.h"

/* Stands for scratch files and the unit's ID while the driver is asked, so that its answer can be
 * cached, and so that no random name gets into a recorded command line. */
#define PLACEHOLDER "/gantry-scratch-file-"

#define ONLY_PARSING NOT_FOR_BACK_END
#define ONLY_GENERATING NOT_FOR_PREAMBLE
#define ONLY_MAKING_IR (NOT_FOR_PREAMBLE | NOT_FOR_BACK_END)

typedef struct {
    const char *name; /* a prefix if it ends in '*' */
    bool has_value;
    unsigned traits;
} Trait;

static const Trait traits[] = {
    {"-D", true, ONLY_PARSING},
    {"-U", true, ONLY_PARSING},
    {"-I", true, ONLY_PARSING},
    {"-include", true, ONLY_PARSING},
    {"-iquote", true, ONLY_PARSING},
    {"-isystem", true, ONLY_PARSING},
    {"-idirafter", true, ONLY_PARSING},
    {"-internal-isystem", true, ONLY_PARSING},
    {"-internal-externc-isystem", true, ONLY_PARSING},
    {"-MT", true, ONLY_MAKING_IR},
    {"-sys-header-deps", false, ONLY_MAKING_IR},
    {"-mlink-builtin-bitcode", true, ONLY_MAKING_IR},
    {"-mlink-bitcode-file", true, ONLY_MAKING_IR},
    {"-fcuda-include-gpubinary", true, ONLY_MAKING_IR},
    {"-fopenmp-host-ir-file-path", true, ONLY_MAKING_IR},
    {"-fembed-offload-object=*", false, ONLY_GENERATING | NOT_FOR_IR},
    {"-main-file-name", true, ONLY_GENERATING},
    {"-dumpdir", true, ONLY_GENERATING},
    {"-cuid=*", false, ONLY_GENERATING},
    {"-dwarf-debug-flags", true, ONLY_GENERATING},
    {"-record-command-line", true, ONLY_GENERATING},
    {"-fdebug-compilation-dir=*", false, ONLY_GENERATING},
    {"-fcoverage-compilation-dir=*", false, ONLY_GENERATING},
    {"-fcolor-diagnostics", false, ONLY_GENERATING},
    {"-fmessage-length=*", false, ONLY_GENERATING},
    {"-fembed-bitcode=*", false, ONLY_GENERATING | NOT_FOR_IR | NEEDS_RESUMING},
    {"-mllvm", true, 0},

    {"-debug-info-kind=*", false, HAS_DEBUG_INFO | NEEDS_EXACT_PATHS},
    {"-fmacro-prefix-map=*", false, NEEDS_EXACT_PATHS},
    {"-fsanitize*", false, NEEDS_EXACT_PATHS | BARS_RESUMING},
    {"-fprofile*", false, NEEDS_EXACT_PATHS | BARS_RESUMING},
    {"-fopenmp", false, NEEDS_EXACT_PATHS},
    {"-ffile-reproducible", false, NEEDS_EXACT_PATHS},
    {"-R*", false, NEEDS_EXACT_PATHS | BARS_STOPPING},

    {"-include-pch", true, BARS_PREAMBLE},
    {"-imacros", true, BARS_PREAMBLE},
    {"-fmodule*", false, BARS_PREAMBLE},
    {"-debug-info-macro", false, BARS_PREAMBLE},
    {"-fcoverage-mapping", false, BARS_PREAMBLE},
    {"-ivfsoverlay", true, BARS_PREAMBLE},
    {"-working-directory*", false, BARS_PREAMBLE},
    {"-H", false, BARS_PREAMBLE},
    {"-load", true, BARS_PREAMBLE | BARS_STOPPING},
    {"-verify*", false, BARS_PREAMBLE | BARS_STOPPING},

    {"-ffp-contract=fast", false, BARS_RESUMING},
    {"-menable-no-*", false, BARS_RESUMING},
    {"-ffast-math", false, BARS_RESUMING},
    {"-funsafe-math-optimizations", false, BARS_RESUMING},
    {"-fapprox-func", false, BARS_RESUMING},
    {"-fno-signed-zeros", false, BARS_RESUMING},
    {"-ffreestanding", false, BARS_RESUMING},
    {"-fno-builtin*", false, BARS_RESUMING},
    {"-fxray*", false, BARS_RESUMING},
    {"-mthread-model", true, BARS_RESUMING},
    {"-hipstdpar*", false, BARS_RESUMING},
    {"--hipstdpar*", false, BARS_RESUMING},
    {"-fopenmp-is-target-device", false, BARS_RESUMING},
    {"-cl-*", false, BARS_RESUMING},
    {"-flto*", false, BARS_STOPPING},
    {"-ffat-lto-objects", false, BARS_STOPPING},
    {"-disable-llvm-passes", false, BARS_STOPPING},
    {"-mlink-builtin-bitcode-postopt", false, BARS_STOPPING},
};

static Trait trait_of(const char *word)
{
    for (const Trait *trait = traits; *word == '-' && trait < traits + G_N_ELEMENTS(traits);
         trait++) {
        size_t length = strcspn(trait->name, "*");
        if (strncmp(word, trait->name, length) == 0 && (trait->name[length] || !word[length]))
            return *trait;
    }
    return (Trait){0};
}

unsigned front_end_constraints(const FrontEnd *front_end)
{
    unsigned found = 0;
    FOR_EACH (const char, word, front_end->options)
        found |= trait_of(word).traits;
    /* These languages fuse floating-point operations as the back end likes, by default. */
    if (!words_contain(WORDS("hip", "c", "c++"), front_end->language))
        found |= BARS_RESUMING;
    if (!words_contain(WORDS("hip", "cuda", "c", "c++"), front_end->language))
        found |= BARS_PREAMBLE;
    /* Textual IR names its source and its values, and neither survives. */
    if (g_str_equal(front_end->action, "-emit-llvm"))
        found |= BARS_STOPPING;
    if (!front_end->output)
        found = (found | BARS_STOPPING) & ~(unsigned)NEEDS_RESUMING;
    return found;
}

GPtrArray *front_end_words(Arena *arena, const FrontEnd *front_end, unsigned omission)
{
    GPtrArray *words = arena_list(arena);
    for (Words word = words_of(front_end->options); *word;) {
        Trait trait = trait_of(*word);
        for (int count = trait.has_value ? 2 : 1; count > 0 && *word; count--, word++)
            if (!(trait.traits & omission))
                words_add(words, *word);
    }
    return words;
}

GPtrArray *front_end_values(Arena *arena, const FrontEnd *front_end, Words names)
{
    GPtrArray *values = arena_list(arena);
    for (Words word = words_of(front_end->options); *word; word++)
        if (word[1] && words_contain(names, *word))
            words_add(values, *++word);
    return values;
}

static const char *hide(Task *task, GPtrArray *hidden, const char *word, bool any_source)
{
    const char *own = strstr(word, task->workshop->scratch);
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
    front_end->language = end[-2];
    front_end->options = arena_list(task->arena);
    Words actions = WORDS("-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm", "-fsyntax-only");
    for (end -= 3; word < end; word++) {
        /* A later action takes the place of a mere check, as in OpenMP's device compiles, for
         * which some of clang's toolchains repeat it. */
        bool open = !front_end->action || g_str_equal(front_end->action, "-fsyntax-only") ||
                    g_str_equal(front_end->action, *word);
        if (open && words_contain(actions, *word))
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
    FOR_EACH (const char, line, words_split(task->arena, before, "\n"))
        if (strstr(line, "warning: ") || strstr(line, "note: "))
            g_string_append_printf(warnings, "%s\n", line);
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
    return g_str_equal(end[-3], "-x") && end[-1] == command->source;
}

bool front_end_query(Task *task, const Command *command, Facts *facts, FrontEnd *front_end)
{
    bool any_source = fits_any_source(command);
    GPtrArray *argv = arena_list(task->arena), *hidden = arena_list(task->arena);
    FOR_EACH (const char, word, command->argv)
        words_add(argv, hide(task, hidden, word, any_source));
    if (any_source)
        argv->pdata[argv->len - 1] = "/dev/null";
    words_add(argv, "-###");

    Outcome outcome;
    Memo memo = memo_for(task, words_of(argv), NULL);
    if (memo_replay(task, &memo, &outcome))
        facts_add_stored(facts, memo.facts, false);
    else if (memo_spawn(task,
                        (Invocation){.activity = "ask clang's driver",
                                     .forkable = true,
                                     .argv = words_of(argv)},
                        facts, &outcome))
        memo_record(task, &memo, facts, &outcome);
    else
        return false;
    *front_end = (FrontEnd){.source = command->source};
    GPtrArray *words = read_answer(task, outcome.err.data, front_end);
    return words && take_apart(task, hidden, words, front_end) &&
           g_strcmp0(front_end->output, command->output) == 0 &&
           g_strcmp0(front_end->depfile, command->depfile) == 0;
}
