#include "process/machine.h"

#include "support/files.h"

#include <sched.h>

/* The number after `label` in a file, or `otherwise` if there is none, as with "max". */
static uint64_t number_in(Arena *arena, const char *path, const char *label, uint64_t otherwise)
{
    Span text;
    const char *place = file_read(arena, path, &text, NULL) ? strstr(text.data, label) : NULL;
    if (!place)
        return otherwise;
    char *end;
    place += strlen(label);
    uint64_t number = g_ascii_strtoull(place, &end, 10);
    return end == place ? otherwise : number;
}

static const char *group_file(Arena *arena, const char *name)
{
    Span groups;
    const char *unified =
        file_read(arena, "/proc/self/cgroup", &groups, NULL) ? strstr(groups.data, "0::") : NULL;
    const char *group = unified ? unified + strlen("0::") : "";
    return arena_format(arena, "/sys/fs/cgroup%.*s/%s", (int)strcspn(group, "\n"), group, name);
}

unsigned machine_cores(void)
{
    g_autoptr(Arena) arena = arena_new();
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? (unsigned)CPU_COUNT(&allowed)
                         : g_get_num_processors();
    const char *limits = group_file(arena, "cpu.max");
    uint64_t quota = number_in(arena, limits, "", 0);
    uint64_t period = quota ? number_in(arena, limits, " ", 0) : 0;
    return (unsigned)(period ? MIN(cores, (quota + period - 1) / period) : cores);
}

uint64_t machine_free_memory(void)
{
    g_autoptr(Arena) arena = arena_new();
    uint64_t available =
        number_in(arena, "/proc/meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;
    uint64_t limit = number_in(arena, group_file(arena, "memory.max"), "", UINT64_MAX);
    if (limit == UINT64_MAX)
        return available;
    /* File pages can be reclaimed, so only anonymous ones count. */
    uint64_t used = number_in(arena, group_file(arena, "memory.stat"), "anon ", 0);
    return MIN(available, limit - MIN(used, limit));
}
