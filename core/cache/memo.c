#include "cache/memo.h"

#include <sys/wait.h>
#include <unistd.h>

enum { FIELD_DEPENDENCIES, FIELD_OUT, FIELD_ERR, FIELD_MODES, FIELD_FIRST_OUTPUT };

/* The processor's features, which decide what "native" means. Machines may share a cache. */
static const char *processor_model(Arena *arena)
{
    Span text;
    if (!file_read(arena, "/proc/cpuinfo", &text, NULL))
        return "";
    const char *features = strstr(text.data, "\nflags") ?: strstr(text.data, "\nFeatures") ?: "\n";
    return arena_copy_length(arena, features, strcspn(features + 1, "\n"));
}

static void add_word(Task *task, Memo *memo, const char *word)
{
    const char *path = strstr(word, task->context->scratch);
    Span contents;
    if (!path) {
        memo->key = digest_add(memo->key, word);
        if (g_str_has_suffix(word, "=native"))
            memo->key = digest_add(memo->key, processor_model(task->arena));
        return;
    }
    /* A scratch file's name differs from run to run, and tells a program only its type. */
    memo->key = digest_join(memo->key, digest_span((Span){word, (size_t)(path - word)}));
    memo->key = digest_add(memo->key, path_extension(path));
    g_autoptr(Arena) mapping = arena_new();
    if (file_map(mapping, path, &contents, NULL))
        memo->key = digest_join(memo->key, digest_span(contents));
}

Memo memo_for(Task *task, Words argv, Words further, const GPtrArray *outputs)
{
    Memo memo = {.key = digest_span(span_of(GANTRY_VERSION)),
                 .place = digest_span(span_of(task->context->folder)),
                 .outputs = outputs ?: arena_list(task->arena)};
    /* The driver itself searches PATH for the program, so the trace does not cover that. */
    if (!strchr(*argv, '/'))
        memo.key =
            digest_add(memo.key, arena_take(task->arena, g_find_program_in_path(*argv)) ?: "");
    for (; further && *further; further++)
        add_word(task, &memo, *further);
    for (; *argv; argv++)
        add_word(task, &memo, *argv);
    return memo;
}

static Span *new_fields(Task *task, const Memo *memo, size_t *count)
{
    *count = FIELD_FIRST_OUTPUT + memo->outputs->len;
    return arena_take(task->arena, g_new0(Span, *count));
}

bool memo_replay(Task *task, Memo *memo, Outcome *outcome)
{
    size_t count;
    Span *fields = new_fields(task, memo, &count);
    Cache *cache = task->context->cache;
    const char *elsewhere = NULL;
    bool found =
        cache_find(cache, task->arena, digest_join(memo->key, memo->place), NULL, fields, count,
                   &memo->change) ||
        cache_find(cache, task->arena, memo->key, memo->renaming, fields, count, &elsewhere);
    memo->change = memo->change ?: elsewhere;
    if (!found || fields[FIELD_MODES].size != memo->outputs->len)
        return false;
    for (guint i = 0; i < memo->outputs->len; i++) {
        int mode = fields[FIELD_MODES].data[i] == 'x' ? 0777 : 0666;
        if (!file_create(memo->outputs->pdata[i], fields[FIELD_FIRST_OUTPUT + i], mode, NULL))
            return false;
    }
    memo->dependencies = fields[FIELD_DEPENDENCIES];
    *outcome = (Outcome){.out = fields[FIELD_OUT], .err = fields[FIELD_ERR]};
    return true;
}

void memo_record(Task *task, const Memo *memo, Dependencies *dependencies, const Outcome *outcome)
{
    Cache *cache = task->context->cache;
    if (cache->folder)
        dependencies_add_sameness(dependencies);
    /* A cancelled job may have left out a step. */
    if (dependencies->uncacheable || !cache->folder || task_is_cancelled(task))
        return;
    size_t count;
    Span *fields = new_fields(task, memo, &count);
    g_autoptr(GString) modes = g_string_new(NULL);
    for (guint i = 0; i < memo->outputs->len; i++) {
        const char *path = memo->outputs->pdata[i];
        if (!file_map(task->arena, path, &fields[FIELD_FIRST_OUTPUT + i], NULL))
            return;
        g_string_append_c(modes, access(path, X_OK) == 0 ? 'x' : '-');
    }
    fields[FIELD_DEPENDENCIES] = dependencies_serialize(dependencies);
    fields[FIELD_OUT] = outcome->out;
    fields[FIELD_ERR] = outcome->err;
    fields[FIELD_MODES] = span_of(modes->str);
    Digest key = dependencies->uses_folder ? digest_join(memo->key, memo->place) : memo->key;
    cache_store(cache, task->arena, key, fields, count);
}

Dependencies *memo_new_dependencies(Task *task)
{
    return dependencies_new(task->arena, task->context->cache->states);
}

bool memo_spawn(Task *task, Invocation invocation, Dependencies *dependencies, Outcome *outcome)
{
    const BuildContext *context = task->context;
    invocation.traced = true;
    bool succeeded = task_spawn(task, &invocation, outcome);
    /* A program that gets a signal while it exits may succeed and still print a crash report. */
    if (succeeded && task_has_crash_report(task, outcome))
        dependencies->uncacheable = "it printed a crash report";
    /* The key covers the scratch files. Whoever uses a file of the cache adds its dependencies. */
    if (WIFEXITED(outcome->status))
        dependencies_add_trace(
            dependencies, outcome->trace,
            WORDS(context->scratch, context->cache->folder, context->cache->alias));
    return succeeded;
}

void memo_explain(Task *task, const Memo *memo, bool hit)
{
    const Cache *cache = task->context->cache;
    const char *new_key = task->job->needs->len ? "its input or options are new"
                                                : "not built before with these options";
    if (!cache->folder && !task->notes->len)
        task_note(task, "the cache is off, since %s", cache->why_off);
    else if (cache->folder && !hit && task->verdict != VERDICT_MISS)
        task_note(task, "%s", memo->change ?: new_key);
    if (cache->folder)
        task->verdict = MAX(task->verdict, hit ? VERDICT_HIT : VERDICT_MISS);
}

/* The key covers only the scratch files that the command declares. */
static const char *find_undeclared_use(Task *task, const Command *command, Span trace)
{
    const char *scratch = task->context->scratch;
    const char *own = arena_format(task->arena, "%s/" PROGRAM_TEMPORARIES "/", scratch);
    GHashTable *inputs = arena_table(task->arena), *written = arena_table(task->arena);
    FOR_EACH (const char, path, command->inputs)
        g_hash_table_add(inputs, (void *)path);
    FOR_EACH (const char, path, command->outputs)
        g_hash_table_add(written, (void *)path);
    for (const Record *record; (record = record_next(&trace));) {
        bool is_input = g_hash_table_contains(inputs, record->name);
        if (record->kind == RECORD_WRITE && is_input)
            return "it changes one of its inputs";
        if (record->kind == RECORD_WRITE)
            g_hash_table_add(written, (void *)record->name);
        if (record->kind == RECORD_READ && g_str_has_prefix(record->name, scratch) && !is_input &&
            !g_str_has_prefix(record->name, own) && !g_hash_table_contains(written, record->name))
            return "it reads a temporary file that its command does not name";
    }
    return NULL;
}

bool memo_run_command(Task *task, const Command *command, const Invocation *invocation,
                      Outcome *outcome)
{
    const BuildContext *context = task->context;
    GPtrArray *further = arena_list(task->arena);
    words_add_all(further, invocation->environment);
    if (invocation->stdout_path)
        WORDS_ADD(further, ">", invocation->stdout_path);
    Memo memo = memo_for(task, invocation->argv, words_of(further), command->outputs);
    bool hit = memo_replay(task, &memo, outcome);
    memo_explain(task, &memo, hit);
    if (hit)
        return !context->hooks.check_hit ||
               context->hooks.check_hit(task, invocation, words_of(command->outputs), outcome);
    if (!context->cache->folder)
        return task_spawn(task, invocation, outcome);
    Dependencies *found = memo_new_dependencies(task);
    if (!memo_spawn(task, *invocation, found, outcome))
        return false;
    found->uncacheable = found->uncacheable ?: find_undeclared_use(task, command, outcome->trace);
    if (found->uncacheable)
        task_note(task, "not stored, since %s", found->uncacheable);
    memo_record(task, &memo, found, outcome);
    return true;
}
