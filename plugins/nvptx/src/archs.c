/* The processors that clang 22 can compile for. */
#include "nvptx.h"

#include <limits.h>
#include <stdlib.h>

static const struct {
    const char *name;
    int oldest_ptx; /* 42 for PTX 4.2, below which clang never goes */
} known[] = {
    {"sm_30", 42},   {"sm_32", 42},   {"sm_35", 42},   {"sm_37", 42},   {"sm_50", 42},
    {"sm_52", 42},   {"sm_53", 42},   {"sm_60", 50},   {"sm_61", 50},   {"sm_62", 50},
    {"sm_70", 60},   {"sm_72", 61},   {"sm_75", 63},   {"sm_80", 70},   {"sm_86", 71},
    {"sm_87", 74},   {"sm_88", 90},   {"sm_89", 78},   {"sm_90", 78},   {"sm_90a", 80},
    {"sm_100", 86},  {"sm_100a", 86}, {"sm_101", 86},  {"sm_101a", 86}, {"sm_103", 88},
    {"sm_103a", 88}, {"sm_110", 90},  {"sm_110a", 90}, {"sm_120", 87},  {"sm_120a", 87},
    {"sm_121", 88},  {"sm_121a", 88},
};

void archs_list(const gantry_call *call, gantry_list *archs)
{
    for (size_t i = 0; i < COUNT(known); i++)
        call->core->add(archs, known[i].name);
}

int archs_oldest_ptx(const char *arch)
{
    for (size_t i = 0; i < COUNT(known); i++)
        if (strcmp(known[i].name, arch) == 0)
            return known[i].oldest_ptx;
    return 0;
}

const char *const *archs_probe(const gantry_call *call)
{
    const gantry_services *core = call->core;
    gantry_list *found = core->new_list(call);
    bool ran = core->probe(call, GANTRY_NAMES(core->program(call, "nvptx-arch")), found);
    return core->items(ran ? found : core->new_list(call));
}

void archs_list_system(const gantry_call *call, gantry_list *archs)
{
    const char *const *found = archs_probe(call);
    call->core->add_all(archs, found);
    if (!*found)
        call->core->error(call, "found no NVIDIA GPU on this machine; name the arch, as in "
                                "--offload-arch=sm_90");
}

int archs_number(const char *arch)
{
    return (int)strtol(arch + strcspn(arch, "0123456789"), NULL, 10);
}

const char *archs_macro(const gantry_call *call)
{
    const char *text = "";
    for (int last = 0;;) {
        int next = INT_MAX;
        for (const char *const *arch = call->archs; *arch; arch++)
            if (archs_number(*arch) > last && archs_number(*arch) < next)
                next = archs_number(*arch);
        if (next == INT_MAX)
            return text;
        text = call->core->format(call, "%s%s%d0", text, *text ? "," : "", next);
        last = next;
    }
}
