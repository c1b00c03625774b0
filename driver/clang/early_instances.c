#include "clang/early_instances.h"

#include "clang/loaded.h"
#include "clang/name_set.h"

/* An event of the log reads {..."ts":START,"dur":LENGTH,"name":NAME,"args":{"detail":FUNCTION}}. */
#define START_KEY "\"ts\":"
#define END_OF_SOURCE "\"name\":\"PerformPendingInstantiations\""
#define INSTANTIATION "\"name\":\"InstantiateFunction\",\"args\":{\"detail\":\""

void early_instances_add_options(Arena *arena, const char *trace, GPtrArray *argv)
{
    WORDS_ADD(argv, "-fpch-instantiate-templates", "-ftime-trace-granularity=0",
              arena_format(arena, "-ftime-trace=%s", trace));
}

static Span key_of(Arena *arena, bool is_standard, const char *identifier)
{
    return span_of(arena_format(arena, "%s%s", is_standard ? "std::" : "", identifier));
}

static guint64 start_of_event(const char *log, const char *name)
{
    while (name > log && !g_str_has_prefix(name, START_KEY))
        name--;
    return g_ascii_strtoull(name + strlen(START_KEY), NULL, 10);
}

/* A symbol's name does not always show where the identifiers end, so each one counts. The names of
 * std's operators, strings and allocators are abbreviated there, and show none. */
static void add_function(Arena *arena, GHashTable *keys, const char *function)
{
    bool is_standard = g_str_has_prefix(function, "std::");
    const GPtrArray *identifiers = loaded_leading_identifiers(arena, function);
    FOR_EACH (const char, identifier, identifiers)
        name_set_add(keys, key_of(arena, is_standard, identifier));
    if (is_standard || !identifiers->len)
        name_set_add(keys, key_of(arena, is_standard, ""));
}

bool early_instances_read(Arena *arena, const char *trace, Span *instances)
{
    Span log;
    const char *end_event =
        file_read(arena, trace, &log, NULL) ? strstr(log.data, END_OF_SOURCE) : NULL;
    if (!end_event)
        return false;
    /* What was instantiated before that point is constexpr, and a plain parse has it as early. */
    guint64 end_of_source = start_of_event(log.data, end_event);
    GHashTable *keys = name_set_start(arena);
    name_set_add_all(keys, *instances);
    for (const char *event = log.data; (event = strstr(event, INSTANTIATION)); event++) {
        const char *function = event + strlen(INSTANTIATION);
        if (start_of_event(log.data, event) >= end_of_source)
            add_function(arena, keys, arena_copy_length(arena, function, strcspn(function, "\"")));
    }
    *instances = name_set_finish(arena, keys);
    return true;
}

bool early_instances_may_have(Arena *arena, Span instances, bool is_standard,
                              const char *identifier)
{
    return name_set_contains(instances, key_of(arena, is_standard, identifier));
}
