/* A file is unchanged if its contents are. An equal Identity only saves reading the file. That is
 * safe because it includes the ctime, which no program can set. */
#include "cache/store.h"

#include <stdlib.h>
#include <unistd.h>

/* Hashing a file of this size takes longer than finding its digest in the cache. */
#define LARGE_FILE (1 << 20)
/* The driver sets these for every program. $PWD counts as the working folder. */
#define IGNORED_VARIABLES WORDS("PWD", "TMPDIR", "GLIBC_TUNABLES", TRACE_VARIABLE)

typedef struct {
    bool has_value;
    Digest value;
    Identity identity;
    const char *uncacheable; /* why, if its text says so */
} State;

struct StateCache {
    GMutex lock;
    Cache *cache;
    TextCheck uncacheable_text;
    GHashTable *by_kind[RECORD_WRITE]; /* for each kind, by name */
};

static void state_cache_free(void *data)
{
    StateCache *states = data;
    for (size_t kind = 0; kind < G_N_ELEMENTS(states->by_kind); kind++)
        g_hash_table_unref(states->by_kind[kind]);
    g_free(states);
}

StateCache *state_cache_new(Arena *arena, Cache *cache, TextCheck uncacheable_text)
{
    StateCache *states = g_new0(StateCache, 1);
    *states = (StateCache){.cache = cache, .uncacheable_text = uncacheable_text};
    for (size_t kind = 0; kind < G_N_ELEMENTS(states->by_kind); kind++)
        states->by_kind[kind] = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    return arena_own(arena, states, state_cache_free);
}

static bool same_identity(const Identity *left, const Identity *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

static Digest digest_optional(const char *text)
{
    return text ? digest_span(span_of(text)) : (Digest){0};
}

/* A shell sets $_, $OLDPWD and $SHLVL by itself, so they differ where nothing else does. */
static Digest digest_environment(Arena *arena)
{
    GPtrArray *pairs = arena_list(arena);
    for (char **pair = environ; *pair; pair++) {
        const char *name = arena_copy_length(arena, *pair, strcspn(*pair, "="));
        if (!words_contain(IGNORED_VARIABLES, name) &&
            !words_contain(WORDS("_", "OLDPWD", "SHLVL"), name))
            words_add(pairs, *pair);
    }
    words_sort(pairs);
    return digest_add_all((Digest){0}, words_of(pairs));
}

/* Hashes which of the paths lead to one file, by numbering the files in their order. */
static Digest digest_sameness(Arena *arena, const char *paths)
{
    GHashTable *numbers = arena_table(arena);
    Digest digest = {0};
    FOR_EACH (const char, path, words_split(arena, paths, "\n")) {
        const char *identity = file_identity(arena, path) ?: "";
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, identity))
                           ?: g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, (void *)identity, GUINT_TO_POINTER(number));
        digest = digest_join(digest, (Digest){number, 0});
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

/* A large file is hashed once on each machine, unless it is so new that it could change again and
 * keep its times. Gives false if it cannot be read. */
static bool digest_binary(Cache *cache, Arena *arena, const char *path, State *state)
{
    Digest key = digest_add(digest_span(SPAN_OF_VALUE(state->identity)), path);
    Span contents, fields[2];
    const char *change;
    bool is_kept = state->identity.size >= LARGE_FILE &&
                   state->identity.changed / 1000 < g_get_real_time() - 2 * G_TIME_SPAN_SECOND;
    if (is_kept && cache_find(cache, arena, key, NULL, fields, 2, &change))
        return span_read(fields[1], 0, &state->value, sizeof state->value);
    if (!file_map(arena, path, &contents, NULL))
        return false;
    state->value = digest_span(contents);
    if (is_kept)
        cache_store(cache, arena, key, (Span[]){span_of(""), SPAN_OF_VALUE(state->value)}, 2);
    return true;
}

static State look(const StateCache *states, RecordKind kind, const char *name, bool read_contents)
{
    struct stat status;
    if (kind >= RECORD_LISTING)
        return (State){true, .value = look_without_status(kind, name)};
    if (stat(name, &status) != 0)
        return (State){.has_value = true};
    if (kind == RECORD_LOOKUP)
        return (State){true, .value.low64 = status.st_mode & S_IFMT};
    State state = {read_contents || kind == RECORD_IDENTITY, .identity = identity_of(&status)};
    /* Marking a file of the cache as used changes it. */
    state.identity.changed = kind == RECORD_STORED ? 0 : state.identity.changed;
    if (kind == RECORD_IDENTITY)
        state.value = digest_span(SPAN_OF_VALUE(state.identity));
    if (kind == RECORD_IDENTITY || !read_contents || !states->cache->folder)
        return state;
    g_autoptr(Arena) arena = arena_new();
    Span contents;
    if (kind != RECORD_READ)
        return digest_binary(states->cache, arena, name, &state) ? state
                                                                 : (State){.has_value = true};
    if (!S_ISREG(status.st_mode) || !file_read(arena, name, &contents, NULL) ||
        stat(name, &status) != 0)
        return (State){.has_value = true};
    return (State){true, digest_span(contents), identity_of(&status),
                   states->uncacheable_text ? states->uncacheable_text(contents) : NULL};
}

static State look_and_remember(StateCache *states, RecordKind kind, const char *name,
                               bool read_contents)
{
    State state = look(states, kind, name, read_contents);
    g_mutex_lock(&states->lock);
    g_hash_table_insert(states->by_kind[kind], g_strdup(name), g_memdup2(&state, sizeof state));
    g_mutex_unlock(&states->lock);
    return state;
}

static State recall(StateCache *states, RecordKind kind, const char *name, bool read_contents)
{
    g_mutex_lock(&states->lock);
    const State *known = g_hash_table_lookup(states->by_kind[kind], name);
    State state = known ? *known : (State){0};
    g_mutex_unlock(&states->lock);
    if (known && (state.has_value || !read_contents))
        return state;
    return look_and_remember(states, kind, name, read_contents);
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

static bool holds(StateCache *states, const Record *record)
{
    if (record->kind >= RECORD_WRITE)
        return false;
    State state = recall(states, record->kind, record->name, false);
    if (!state.has_value && same_identity(&state.identity, &record->identity))
        return true;
    if (!state.has_value)
        state = recall(states, record->kind, record->name, true);
    return state.value.low64 == record->value[0] && state.value.high64 == record->value[1];
}

const char *dependencies_find_change(Arena *arena, StateCache *states, Span stored)
{
    for (const Record *record; (record = record_next(&stored));) {
        if (holds(states, record))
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
    return text_hash(record->name) + record->kind;
}

/* If one name was seen with two values, both records stay, so that the entry can never match. */
static gboolean record_equal(const void *left, const void *right)
{
    const Record *one = left, *other = right;
    return one->kind == other->kind && memcmp(one->value, other->value, sizeof one->value) == 0 &&
           g_str_equal(one->name, other->name);
}

Dependencies *dependencies_new(Arena *arena, StateCache *states)
{
    Dependencies *dependencies = ARENA_NEW(arena, Dependencies);
    GHashTable *present = g_hash_table_new(record_hash, record_equal);
    *dependencies = (Dependencies){arena, states, arena_list(arena), .present = present};
    arena_own(arena, present, (GDestroyNotify)g_hash_table_unref);
    return dependencies;
}

G_GNUC_PRINTF(2, 3)
static void mark_uncacheable(Dependencies *dependencies, const char *format, ...)
{
    dependencies->uncacheable = arena_take(dependencies->arena, FORMAT_VARIADIC(format));
}

static void add_record(Dependencies *dependencies, const Record *record)
{
    if (g_hash_table_add(dependencies->present, (void *)record))
        g_ptr_array_add(dependencies->records, (void *)record);
}

static void add_state(Dependencies *dependencies, RecordKind kind, const char *name, State state)
{
    size_t length = strlen(name);
    Record *record = arena_take(dependencies->arena, g_malloc0(record_size(length)));
    *record = (Record){
        record_size(length), kind, {state.value.low64, state.value.high64}, state.identity};
    memcpy(record->name, name, length + 1);
    add_record(dependencies, record);
}

void dependencies_observe(Dependencies *dependencies, RecordKind kind, const char *name)
{
    add_state(dependencies, kind, name, look_and_remember(dependencies->states, kind, name, true));
}

/* We hash a file after the program has read it, so it must not have changed in between. */
static void add_file(Dependencies *dependencies, const Record *logged)
{
    State state = recall(dependencies->states, logged->kind, logged->name, true);
    if (!same_identity(&state.identity, &logged->identity))
        state = look_and_remember(dependencies->states, logged->kind, logged->name, true);
    if (!same_identity(&state.identity, &logged->identity)) {
        mark_uncacheable(dependencies, "%s changed during the job", logged->name);
        dependencies->files_in_flux = true;
        return;
    }
    add_state(dependencies, logged->kind, logged->name, state);
    if (state.uncacheable)
        mark_uncacheable(dependencies, "%s %s", logged->name, state.uncacheable);
}

static void add_logged(Dependencies *dependencies, const Record *logged)
{
    RecordKind kind = logged->kind;
    if (kind == RECORD_WRITE)
        mark_uncacheable(dependencies, "it also writes %s", logged->name);
    else if (kind == RECORD_UNREPEATABLE)
        dependencies->uncacheable = logged->name;
    else if (kind == RECORD_LOOKUP)
        add_state(dependencies, kind, logged->name, (State){.value.low64 = logged->value[0]});
    else if (kind == RECORD_READ || kind == RECORD_PROGRAM)
        add_file(dependencies, logged);
    else if (kind != RECORD_FOLDER)
        add_state(dependencies, kind, logged->name,
                  recall(dependencies->states, kind, logged->name, true));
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

/* Files in /proc and /sys change unseen. The exceptions are the links to the working folder and the
 * root, which are the same for the driver as for its programs. Bazel spells paths through the
 * first. */
static bool is_made_by_the_kernel(const Record *logged)
{
    return logged->kind == RECORD_READ &&
           words_have_prefix_of(WORDS("/proc/", "/sys/"), logged->name) &&
           !words_have_prefix_of(WORDS("/proc/self/cwd/", "/proc/self/root/"), logged->name);
}

void dependencies_add_trace(Dependencies *dependencies, Span trace, Words ours)
{
    int untraced = 1; /* the program that the driver started */
    for (const Record *logged; (logged = record_next(&trace));) {
        /* A program that reads all variables may be a shell, which sets $PWD by itself. */
        dependencies->uses_folder |=
            logged->kind == RECORD_FOLDER || logged->kind == RECORD_ENVIRONMENT ||
            (logged->kind == RECORD_VARIABLE && g_str_equal(logged->name, "PWD"));
        if (logged->kind == RECORD_START)
            untraced++;
        else if (logged->kind == RECORD_ATTACHED || logged->kind == RECORD_START_FAILED)
            untraced--;
        else if (logged->kind == RECORD_VARIABLE
                     ? words_contain(IGNORED_VARIABLES, logged->name)
                     : words_have_prefix_of(ours, logged->name) || is_about_the_process(logged))
            continue;
        else if (is_made_by_the_kernel(logged))
            mark_uncacheable(dependencies, "it reads %s", logged->name);
        else
            add_logged(dependencies, logged);
    }
    if (!trace.data)
        dependencies->uncacheable = "the program cannot be traced";
    else if (trace.size)
        dependencies->uncacheable = "its trace is incomplete";
    else if (untraced)
        dependencies->uncacheable = "it starts a program that cannot be traced";
}

/* `#pragma once` skips a second path to one file, but not a copy of it. Only files with equal
 * contents can turn from the one into the other unnoticed. */
void dependencies_add_sameness(Dependencies *dependencies)
{
    Arena *arena = dependencies->arena;
    GHashTable *by_contents = arena_table(arena);
    GPtrArray *groups = arena_list(arena);
    FOR_EACH (const Record, record, dependencies->records) {
        if (record->kind != RECORD_READ)
            continue;
        const char *contents = digest_text(arena, (Digest){record->value[0], record->value[1]});
        GPtrArray *paths = g_hash_table_lookup(by_contents, contents) ?: arena_list(arena);
        g_hash_table_insert(by_contents, (void *)contents, paths);
        words_add(paths, record->name);
        if (paths->len == 2)
            g_ptr_array_add(groups, paths);
    }
    FOR_EACH (const GPtrArray, paths, groups) {
        if (strchr(words_join(arena, "", words_of(paths)), '\n'))
            dependencies->uncacheable = "a file's name has a line break";
        dependencies_observe(dependencies, RECORD_SAME_FILES,
                             words_join(arena, "\n", words_of(paths)));
    }
}

void dependencies_add_stored(Dependencies *dependencies, Span stored, bool own_files)
{
    for (const Record *record; (record = record_next(&stored));)
        if (own_files || (record->kind != RECORD_STORED && record->kind != RECORD_FOLDER))
            add_record(dependencies, record);
}

Span dependencies_serialize(const Dependencies *dependencies)
{
    GString *bytes = g_string_new(NULL);
    FOR_EACH (const Record, record, dependencies->records)
        g_string_append_len(bytes, (const char *)record, record->size);
    return span_take(dependencies->arena, bytes);
}
