/* Files count by their contents. Their Identity only saves reading them: it includes the time of
 * the last change, which, unlike the time of modification, no program can set. */
#include "cache/facts.h"

#include <stdlib.h>

/* Set for every program by the driver, or covered by the key. */
#define IGNORED_VARIABLES WORDS("PWD", "TMPDIR", "GLIBC_TUNABLES", TRACE_VARIABLE)

typedef struct {
    bool has_value;
    Digest value;
    Identity identity;
    bool compares_times;
} Sight;

struct Witness {
    GMutex lock;
    GHashTable *sights[RECORD_WRITE]; /* for each kind, by name */
};

static void witness_free(void *data)
{
    Witness *witness = data;
    for (size_t kind = 0; kind < G_N_ELEMENTS(witness->sights); kind++)
        g_hash_table_unref(witness->sights[kind]);
    g_free(witness);
}

Witness *witness_new(Arena *arena)
{
    Witness *witness = g_new0(Witness, 1);
    for (size_t kind = 0; kind < G_N_ELEMENTS(witness->sights); kind++)
        witness->sights[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return arena_own(arena, witness, witness_free);
}

static bool same_identity(const Identity *left, const Identity *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

static Digest digest_optional(const char *text)
{
    return text ? digest_span(span_of(text)) : (Digest){0};
}

/* A shell sets the further three anew for each command, so no script can rely on them. */
static Digest digest_environment(Arena *arena)
{
    GPtrArray *pairs = arena_list(arena);
    for (char **pair = arena_own(arena, (void *)g_get_environ(), (GDestroyNotify)g_strfreev); *pair;
         pair++) {
        const char *name = arena_copy_length(arena, *pair, strcspn(*pair, "="));
        if (!words_contain(IGNORED_VARIABLES, name) &&
            !words_contain(WORDS("_", "OLDPWD", "SHLVL"), name))
            words_add(pairs, *pair);
    }
    words_sort(pairs);
    return digest_add_all((Digest){0}, words_of(pairs));
}

/* For each path, the first of them that is the same file. */
static Digest digest_sameness(Arena *arena, const char *paths)
{
    GHashTable *first_names = arena_table(arena);
    Digest digest = {0};
    FOR_EACH (const char, path, words_split(arena, paths, "\n")) {
        const char *identity = file_identity(arena, path) ?: "";
        if (!g_hash_table_contains(first_names, identity))
            g_hash_table_insert(first_names, (void *)identity, (void *)path);
        digest = digest_add(digest, g_hash_table_lookup(first_names, identity));
    }
    return digest;
}

static Digest look_without_status(RecordKind kind, const char *name)
{
    g_autoptr(Arena) arena = arena_new();
    if (kind == RECORD_ENVIRONMENT)
        return digest_environment(arena);
    if (kind == RECORD_SAME_FILES)
        return digest_sameness(arena, name);
    if (kind == RECORD_VARIABLE)
        return digest_optional(g_getenv(name));
    if (kind == RECORD_FOLDER)
        return digest_optional(arena_take(arena, g_get_current_dir()));
    if (kind == RECORD_REALPATH)
        return digest_optional(arena_own(arena, realpath(name, NULL), free));
    GPtrArray *names = file_list(arena, name);
    return names ? digest_add_all(digest_optional(""), words_of(names)) : (Digest){0};
}

/* `#pragma GCC dependency` warns if one file is newer than another, and no trace shows that a
 * program looked at a file's time. */
static bool compares_times(Span text)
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
            return true;
    }
    return false;
}

static Sight look(RecordKind kind, const char *name, bool read_contents)
{
    Sight sight = {.has_value = true};
    struct stat status;
    if (kind >= RECORD_LISTING && kind != RECORD_STORED) {
        sight.value = look_without_status(kind, name);
    } else if (stat(name, &status) != 0) {
        return sight;
    } else if (kind == RECORD_LOOKUP) {
        sight.value.low64 = status.st_mode & S_IFMT;
    } else if (kind != RECORD_READ) {
        Identity identity = identity_of(&status);
        /* Marking a file of the cache as used changes it. */
        identity.changed = kind == RECORD_STORED ? 0 : identity.changed;
        sight.value = digest_span((Span){(const char *)&identity, sizeof identity});
        sight.identity = identity;
    } else if ((sight.has_value = read_contents)) {
        g_autoptr(Arena) arena = arena_new();
        Span contents;
        if (S_ISREG(status.st_mode) && file_read(arena, name, &contents, NULL) &&
            stat(name, &status) == 0)
            sight = (Sight){true, digest_span(contents), identity_of(&status),
                            compares_times(contents)};
    } else {
        sight.identity = identity_of(&status);
    }
    return sight;
}

static Sight look_and_remember(Witness *witness, RecordKind kind, const char *name,
                               bool read_contents)
{
    Sight sight = look(kind, name, read_contents);
    g_mutex_lock(&witness->lock);
    g_hash_table_insert(witness->sights[kind], g_strdup(name), g_memdup2(&sight, sizeof sight));
    g_mutex_unlock(&witness->lock);
    return sight;
}

static Sight recall(Witness *witness, RecordKind kind, const char *name, bool read_contents)
{
    g_mutex_lock(&witness->lock);
    const Sight *known = g_hash_table_lookup(witness->sights[kind], name);
    Sight sight = known ? *known : (Sight){0};
    g_mutex_unlock(&witness->lock);
    if (known && (sight.has_value || !read_contents))
        return sight;
    return look_and_remember(witness, kind, name, read_contents);
}

const Record *record_next(Span *rest)
{
    const Record *record = (const Record *)rest->data;
    if (rest->size <= sizeof(Record) || record->size <= sizeof(Record) ||
        record->size > rest->size || record->size % 8 || rest->data[record->size - 1] ||
        record->kind > RECORD_UNREPEATABLE)
        return NULL;
    *rest = (Span){rest->data + record->size, rest->size - record->size};
    return record;
}

static bool holds(Witness *witness, const Record *record)
{
    if (record->kind >= RECORD_WRITE)
        return false;
    Sight sight = recall(witness, record->kind, record->name, false);
    if (!sight.has_value && same_identity(&sight.identity, &record->identity))
        return true;
    if (!sight.has_value)
        sight = recall(witness, record->kind, record->name, true);
    return sight.value.low64 == record->value[0] && sight.value.high64 == record->value[1];
}

const char *facts_find_change(Arena *arena, Witness *witness, Span stored)
{
    for (const Record *record; (record = record_next(&stored));) {
        if (holds(witness, record))
            continue;
        if (record->kind == RECORD_LOOKUP)
            return arena_format(arena, "%s %s", record->name,
                                record->value[0] ? "is gone" : "is new");
        if (record->kind == RECORD_SAME_FILES)
            return arena_format(arena, "a link to or a copy of %.*s changed",
                                (int)strcspn(record->name, "\n"), record->name);
        return arena_format(arena, "%s%s changed", record->kind == RECORD_VARIABLE ? "$" : "",
                            record->name);
    }
    return stored.size ? "the entry is damaged" : NULL;
}

static guint record_hash(const void *key)
{
    const Record *record = key;
    return g_str_hash(record->name) + record->kind;
}

/* Two different values for one name both stay, so that the entry never holds. */
static gboolean record_equal(const void *left, const void *right)
{
    const Record *one = left, *other = right;
    return one->kind == other->kind && memcmp(one->value, other->value, sizeof one->value) == 0 &&
           g_str_equal(one->name, other->name);
}

Facts *facts_new(Arena *arena, Witness *witness)
{
    Facts *facts = ARENA_NEW(arena, Facts);
    *facts = (Facts){arena,
                     witness,
                     arena_list(arena),
                     arena_own(arena, g_hash_table_new(record_hash, record_equal),
                               (GDestroyNotify)g_hash_table_unref),
                     NULL,
                     false};
    return facts;
}

static void add_record(Facts *facts, const Record *record)
{
    if (g_hash_table_add(facts->present, (void *)record))
        g_ptr_array_add(facts->records, (void *)record);
}

static void add_sight(Facts *facts, RecordKind kind, const char *name, Sight sight)
{
    size_t length = strlen(name);
    Record *record = arena_take(facts->arena, g_malloc0(record_size(length)));
    *record = (Record){
        record_size(length), kind, {sight.value.low64, sight.value.high64}, sight.identity};
    memcpy(record->name, name, length + 1);
    add_record(facts, record);
}

void facts_observe(Facts *facts, RecordKind kind, const char *name)
{
    add_sight(facts, kind, name, look_and_remember(facts->witness, kind, name, true));
}

/* A file must still be as the program saw it, or our digest is of something else. */
static void add_file(Facts *facts, const Record *logged)
{
    Sight sight = recall(facts->witness, logged->kind, logged->name, true);
    if (!same_identity(&sight.identity, &logged->identity))
        sight = look_and_remember(facts->witness, logged->kind, logged->name, true);
    if (!same_identity(&sight.identity, &logged->identity)) {
        facts->doubt = arena_format(facts->arena, "%s changed during the job", logged->name);
        facts->files_in_flux = true;
        return;
    }
    add_sight(facts, logged->kind, logged->name, sight);
    if (sight.compares_times)
        facts->doubt = arena_format(facts->arena, "%s compares the times of files", logged->name);
}

static void add_logged(Facts *facts, const Record *logged)
{
    switch ((RecordKind)logged->kind) {
    case RECORD_WRITE:
        facts->doubt = arena_format(facts->arena, "it also writes %s", logged->name);
        break;
    case RECORD_UNREPEATABLE:
        facts->doubt = logged->name;
        break;
    case RECORD_LOOKUP:
        add_sight(facts, RECORD_LOOKUP, logged->name, (Sight){.value.low64 = logged->value[0]});
        break;
    case RECORD_READ:
    case RECORD_PROGRAM:
        add_file(facts, logged);
        break;
    default:
        add_sight(facts, logged->kind, logged->name,
                  recall(facts->witness, logged->kind, logged->name, true));
    }
}

/* Programs read these to learn about their own process or the machine's size, or they are empty. */
static bool is_about_the_process(const Record *logged)
{
    if (g_str_has_prefix(logged->name, "/proc/self/fd/"))
        return logged->kind != RECORD_READ;
    return words_contain(WORDS("/proc/self/exe", "/proc/self/fd", "/proc/self/maps",
                               "/proc/self/cgroup", "/proc/self/mountinfo", "/proc/cpuinfo",
                               "/proc/meminfo", "/proc/filesystems", "/proc/mounts", "/dev/null",
                               "/dev/tty", "/dev/urandom"),
                         logged->name) ||
           words_have_prefix_of(WORDS("/sys/devices/system/", "/sys/fs/cgroup/"), logged->name);
}

/* The driver has the same working folder and root as its programs, so it can follow those two
 * links. Bazel spells paths through the first. */
static bool is_made_by_the_kernel(const Record *logged)
{
    return logged->kind == RECORD_READ &&
           words_have_prefix_of(WORDS("/proc/", "/sys/"), logged->name) &&
           !words_have_prefix_of(WORDS("/proc/self/cwd/", "/proc/self/root/"), logged->name);
}

void facts_add_trace(Facts *facts, Span trace, Words ours)
{
    int unwatched = 1; /* the program that the driver started */
    for (const Record *logged; (logged = record_next(&trace));) {
        if (logged->kind == RECORD_START)
            unwatched++;
        else if (logged->kind == RECORD_ATTACHED || logged->kind == RECORD_START_FAILED)
            unwatched--;
        else if (logged->kind == RECORD_VARIABLE
                     ? words_contain(IGNORED_VARIABLES, logged->name)
                     : words_have_prefix_of(ours, logged->name) || is_about_the_process(logged))
            continue;
        else if (is_made_by_the_kernel(logged))
            facts->doubt = arena_format(facts->arena, "it reads %s", logged->name);
        else
            add_logged(facts, logged);
    }
    if (!trace.data)
        facts->doubt = "the program cannot be traced";
    else if (trace.size)
        facts->doubt = "its trace is incomplete";
    else if (unwatched)
        facts->doubt = "it starts a program that cannot be traced";
}

/* `#pragma once` skips a second path to one file, but not a copy of it. Only files with equal
 * contents can turn from the one into the other unnoticed. */
void facts_add_sameness(Facts *facts)
{
    GHashTable *by_contents = arena_table(facts->arena);
    GPtrArray *groups = arena_list(facts->arena);
    FOR_EACH (const Record, record, facts->records) {
        if (record->kind != RECORD_READ)
            continue;
        const char *contents =
            digest_text(facts->arena, (Digest){record->value[0], record->value[1]});
        GPtrArray *paths = g_hash_table_lookup(by_contents, contents);
        if (!paths)
            g_hash_table_insert(by_contents, (void *)contents, paths = arena_list(facts->arena));
        words_add(paths, record->name);
        if (paths->len == 2)
            g_ptr_array_add(groups, paths);
    }
    FOR_EACH (const GPtrArray, paths, groups) {
        if (strchr(words_join(facts->arena, "", words_of(paths)), '\n'))
            facts->doubt = "a file's name has a line break";
        facts_observe(facts, RECORD_SAME_FILES, words_join(facts->arena, "\n", words_of(paths)));
    }
}

void facts_add_stored(Facts *facts, Span stored, bool own_files)
{
    for (const Record *record; (record = record_next(&stored));)
        if (own_files || record->kind != RECORD_STORED)
            add_record(facts, record);
}

Span facts_serialize(const Facts *facts)
{
    GString *bytes = g_string_new(NULL);
    FOR_EACH (const Record, record, facts->records)
        g_string_append_len(bytes, (const char *)record, record->size);
    return span_take(facts->arena, bytes);
}

bool facts_contradict(const Facts *facts)
{
    GHashTable *read = arena_table(facts->arena);
    FOR_EACH (const Record, record, facts->records)
        if (record->kind == RECORD_READ && !g_hash_table_add(read, (void *)record->name))
            return true;
    return false;
}
