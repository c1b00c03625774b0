/* Follows the constant through the libraries' textual IR, from each load to the comparisons and
 * switches that it reaches. */
#include "clang/isa_version.h"

enum { FIELD_DEPENDENCIES, FIELD_CHOICES, FIELD_COUNT };

typedef struct {
    Arena *arena;
    int32_t version;
    GHashTable *values; /* the numbers that the function's registers hold, by name */
    Digest choices;
    bool is_understood;
} Evaluator;

bool isa_version_is_its_library(const char *path)
{
    return g_str_has_prefix(path_base(path), "oclc_isa_version_");
}

static int32_t number_of(const char *word)
{
    return (int32_t)g_ascii_strtoll(word, NULL, 10);
}

static void define(Evaluator *evaluator, const char *name, int32_t value)
{
    g_hash_table_insert(evaluator->values, (void *)name, GINT_TO_POINTER(value));
}

/* `predicate` is eq, ne, or a sign and an order, such as ult. */
static bool compare(const char *predicate, int32_t left, int32_t right)
{
    if (left == right)
        return words_contain(WORDS("eq", "ule", "uge", "sle", "sge"), predicate);
    if (words_contain(WORDS("eq", "ne"), predicate))
        return *predicate == 'n';
    bool is_less = *predicate == 'u' ? (uint32_t)left < (uint32_t)right : left < right;
    return is_less == (predicate[1] == 'l');
}

/* The cases follow, each as `i32 NUMBER, label %BLOCK`. */
static const char *find_case(Evaluator *evaluator, Words lines, int32_t value,
                             const char *otherwise)
{
    for (; *lines && strstr(*lines, ", label "); lines++) {
        Words words = words_of(words_split(evaluator->arena, *lines, " ,"));
        if (number_of(words[1]) == value)
            return strrchr(*lines, '%');
    }
    return otherwise;
}

/* `*line` uses a register that holds `value`, and words[at] is its name. */
static void evaluate(Evaluator *evaluator, Words line, Words words, size_t at, int32_t value)
{
    const char *operation = words_join(
        evaluator->arena, " ", WORDS(at > 2 ? words[2] : words[0], at == 5 ? words[3] : NULL));
    const char *next = words[at + 1] ?: "";
    bool has_constant = g_ascii_isdigit(next[*next == '-']);
    if (g_str_equal(operation, "freeze"))
        define(evaluator, words[0], value);
    else if (has_constant &&
             (g_str_equal(operation, "add nsw") || (at == 4 && g_str_equal(operation, "add"))))
        define(evaluator, words[0], (int32_t)((uint32_t)value + (uint32_t)number_of(next)));
    else if (has_constant && g_str_equal(operation, "and"))
        define(evaluator, words[0], value & number_of(next));
    else if (has_constant && g_str_has_prefix(operation, "icmp "))
        evaluator->choices = digest_add(
            evaluator->choices, compare(words[3], value, number_of(next)) ? "true" : "false");
    else if (g_str_equal(operation, "switch") && *next && words[at + 2])
        evaluator->choices =
            digest_add(evaluator->choices, find_case(evaluator, line + 1, value, words[at + 2]));
    else
        evaluator->is_understood = false;
}

static void evaluate_line(Evaluator *evaluator, Words line)
{
    if (!g_hash_table_size(evaluator->values) && !strstr(*line, ISA_VERSION_SYMBOL))
        return;
    Words words = words_of(words_split(evaluator->arena, *line, " ,()[]"));
    for (size_t at = 1; *words && words[at]; at++) {
        void *value;
        if (g_hash_table_lookup_extended(evaluator->values, words[at], NULL, &value))
            evaluate(evaluator, line, words, at, GPOINTER_TO_INT(value));
        else if (g_str_equal(words[at], "@" ISA_VERSION_SYMBOL) && strstr(*line, " = load i32, "))
            define(evaluator, words[0], evaluator->version);
        else if (g_str_equal(words[at], "@" ISA_VERSION_SYMBOL))
            evaluator->is_understood = false;
    }
}

static void evaluate_library(Evaluator *evaluator, const char *text)
{
    for (Words start = words_of(words_split(evaluator->arena, text, "\n")), end; *start;
         start = end + (*end != NULL)) {
        /* A register may be used in a block that stands before its definition. */
        g_hash_table_remove_all(evaluator->values);
        guint known;
        do {
            known = g_hash_table_size(evaluator->values);
            for (end = start; *end && **end != '}'; end++)
                evaluate_line(evaluator, end);
        } while (g_hash_table_size(evaluator->values) > known);
    }
}

/* Gives "" for a library that does not mention the constant, and NULL if clang fails. */
static const char *print_library(Task *task, const FrontEnd *front_end, const char *path,
                                 Dependencies *dependencies)
{
    Span contents;
    dependencies_observe(dependencies, RECORD_READ, path);
    if (file_map(task->arena, path, &contents, NULL) &&
        !span_contains(contents, ISA_VERSION_SYMBOL))
        return "";
    Invocation invocation = {.activity = "read a device library",
                             .forkable = true,
                             .argv = WORDS(front_end->program, "-cc1", "-triple",
                                           "amdgcn-amd-amdhsa", "-emit-llvm",
                                           "-disable-llvm-passes", "-o", "-", "-x", "ir", path)};
    Outcome outcome;
    return memo_spawn(task, invocation, dependencies, &outcome) ? outcome.out.data : NULL;
}

static bool evaluate_all(Task *task, const FrontEnd *front_end, const GPtrArray *libraries,
                         Dependencies *dependencies, Evaluator *evaluator)
{
    static const char lead[] = " constant i32 ";
    GPtrArray *users = arena_list(task->arena);
    FOR_EACH (const char, path, libraries) {
        const char *text = print_library(task, front_end, path, dependencies);
        if (!text)
            return false;
        if (!isa_version_is_its_library(path))
            words_add(users, text);
        else if (strstr(text, lead))
            evaluator->version = number_of(strstr(text, lead) + strlen(lead));
    }
    FOR_EACH (const char, text, users)
        evaluate_library(evaluator, text);
    evaluator->is_understood &=
        evaluator->version || !*words_join(task->arena, "", words_of(users));
    return true;
}

bool isa_version_find_choices(Task *task, const FrontEnd *front_end, Dependencies *dependencies,
                              Digest *choices)
{
    Cache *cache = task->context->cache;
    const GPtrArray *libraries = front_end_values(
        task->arena, front_end, WORDS("-mlink-builtin-bitcode", "-mlink-bitcode-file"));
    Digest key = digest_add_all(
        digest_add(digest_span(span_of("choices " GANTRY_VERSION)), front_end->program),
        words_of(libraries));
    Span fields[FIELD_COUNT];
    const char *change;
    if (!cache_find(cache, task->arena, key, NULL, fields, FIELD_COUNT, &change)) {
        g_autoptr(Arena) arena = arena_new();
        Evaluator *evaluator = ARENA_NEW(task->arena, Evaluator);
        *evaluator = (Evaluator){arena, .values = arena_table(arena), .is_understood = true};
        Dependencies *read = memo_new_dependencies(task);
        if (!evaluate_all(task, front_end, libraries, read, evaluator) || read->uncacheable)
            return false;
        fields[FIELD_DEPENDENCIES] = dependencies_serialize(read);
        fields[FIELD_CHOICES] = (Span){(const char *)&evaluator->choices,
                                       evaluator->is_understood ? sizeof *choices : 0};
        cache_store(cache, task->arena, key, fields, FIELD_COUNT);
    }
    dependencies_add_stored(dependencies, fields[FIELD_DEPENDENCIES], false);
    return span_read(fields[FIELD_CHOICES], 0, choices, sizeof *choices);
}
