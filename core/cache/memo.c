#include "cache/memo.h"

#include "cache/verify.h"

#include <sys/wait.h>
#include <unistd.h>

enum { FIELD_FACTS, FIELD_OUT, FIELD_ERR, FIELD_MODES, FIELD_FIRST_OUTPUT };

/* What "native" stands for, should the cache be on a disk that several machines share. */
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
    const char *path = strstr(word, task->workshop->scratch);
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
    else
        words_add(memo->outputs, path);
}

Memo memo_for(Task *task, Words argv, Words further)
{
    Memo memo = {.key = digest_span(span_of(GANTRY_VERSION)), .outputs = arena_list(task->arena)};
    memo.key = digest_add(memo.key, task->workshop->folder);
    /* The driver's own search for the program is in no trace. */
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
    if (!cache_find(task->workshop->cache, task->arena, memo->key, fields, count, &memo->change) ||
        fields[FIELD_MODES].size != memo->outputs->len)
        return false;
    for (guint i = 0; i < memo->outputs->len; i++) {
        int mode = fields[FIELD_MODES].data[i] == 'x' ? 0777 : 0666;
        if (!file_create(memo->outputs->pdata[i], fields[FIELD_FIRST_OUTPUT + i], mode, NULL))
            return false;
    }
    memo->facts = fields[FIELD_FACTS];
    *outcome = (Outcome){.out = fields[FIELD_OUT], .err = fields[FIELD_ERR]};
    return true;
}

void memo_record(Task *task, const Memo *memo, Facts *facts, const Outcome *outcome)
{
    Cache *cache = task->workshop->cache;
    if (cache->folder)
        facts_add_sameness(facts);
    if (facts->doubt || !cache->folder)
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
    fields[FIELD_FACTS] = facts_serialize(facts);
    fields[FIELD_OUT] = outcome->out;
    fields[FIELD_ERR] = outcome->err;
    fields[FIELD_MODES] = span_of(modes->str);
    cache_store(cache, task->arena, memo->key, fields, count);
}

Facts *memo_new_facts(Task *task)
{
    return facts_new(task->arena, task->workshop->cache->witness);
}

bool memo_spawn(Task *task, Invocation invocation, Facts *facts, Outcome *outcome)
{
    const Workshop *workshop = task->workshop;
    invocation.traced = true;
    bool succeeded = task_spawn(task, &invocation, outcome);
    /* A signal that comes while it exits leaves a crash report beside a whole result. */
    if (succeeded && span_contains(outcome->err, LLVM_CRASH_REPORT))
        facts->doubt = "it printed a crash report";
    /* The key has the scratch files, and a preamble's own facts stand for it. */
    if (WIFEXITED(outcome->status))
        facts_add_trace(facts, outcome->trace, WORDS(workshop->scratch, workshop->cache->folder));
    return succeeded;
}

void memo_explain(Task *task, const Memo *memo, bool hit)
{
    const Cache *cache = task->workshop->cache;
    if (!cache->folder && !task->notes->len)
        task_note(task, "the cache is off, since %s", cache->why_off);
    else if (cache->folder && !hit && task->verdict != VERDICT_MISS)
        task_note(task, "%s",
                  memo->change
                      ?: task->job->needs->len ? "its input or options are new"
                                               : "not built before with these options");
    if (cache->folder)
        task->verdict = MAX(task->verdict, hit ? VERDICT_HIT : VERDICT_MISS);
}

/* The key covers only the scratch files that the command names. */
static const char *find_unnamed_input(Task *task, Words words, Span trace)
{
    const char *scratch = task->workshop->scratch;
    const char *own = arena_format(task->arena, "%s/" PROGRAM_TEMPORARIES "/", scratch);
    GHashTable *known = arena_table(task->arena);
    for (; *words; words++)
        g_hash_table_add(known, strstr(*words, scratch) ?: (char *)*words);
    for (const Record *record; (record = record_next(&trace));) {
        if (record->kind == RECORD_WRITE)
            g_hash_table_add(known, (void *)record->name);
        if (record->kind == RECORD_READ && g_str_has_prefix(record->name, scratch) &&
            !g_str_has_prefix(record->name, own) && !g_hash_table_contains(known, record->name))
            return "it reads a temporary file that its command does not name";
    }
    return NULL;
}

bool memo_run_command(Task *task, const Invocation *invocation, Outcome *outcome)
{
    GPtrArray *words = arena_list(task->arena);
    words_add_all(words, invocation->argv);
    if (invocation->stdout_path)
        WORDS_ADD(words, ">", invocation->stdout_path);
    Memo memo = memo_for(task, words_of(words), invocation->environment);
    bool hit = memo_replay(task, &memo, outcome);
    memo_explain(task, &memo, hit);
    if (hit && task->workshop->verifies) {
        Snapshot stored = verify_start(task, words_of(memo.outputs), outcome);
        task_spawn(task, invocation, outcome);
        return verify_finish(task, &stored, NULL, outcome);
    }
    if (hit || !task->workshop->cache->folder)
        return hit || task_spawn(task, invocation, outcome);
    Facts *facts = memo_new_facts(task);
    if (!memo_spawn(task, *invocation, facts, outcome))
        return false;
    facts->doubt = facts->doubt ?: find_unnamed_input(task, words_of(words), outcome->trace);
    if (facts->doubt)
        task_note(task, "not stored, since %s", facts->doubt);
    memo_record(task, &memo, facts, outcome);
    return true;
}
