/* The processors that clang 22 can compile for. */
#include "nvptx.h"

#include <limits.h>
#include <stdlib.h>

static const char *const known[] = {
    "sm_30",   "sm_32",  "sm_35",   "sm_37",   "sm_50",   "sm_52",   "sm_53",  "sm_60",   "sm_61",
    "sm_62",   "sm_70",  "sm_72",   "sm_75",   "sm_80",   "sm_86",   "sm_87",  "sm_88",   "sm_89",
    "sm_90",   "sm_90a", "sm_100",  "sm_100a", "sm_101",  "sm_101a", "sm_103", "sm_103a", "sm_110",
    "sm_110a", "sm_120", "sm_120a", "sm_121",  "sm_121a", NULL,
};

void archs_list(const gantry_call *call, gantry_list *archs)
{
    call->core->add_all(archs, known);
}

void archs_list_system(const gantry_call *call, gantry_list *archs)
{
    const gantry_services *core = call->core;
    gantry_list *found = core->new_list(call);
    if (core->probe(call, GANTRY_NAMES(core->program(call, "nvptx-arch")), found) &&
        *core->items(found))
        core->add_all(archs, core->items(found));
    else
        core->error(call, "found no NVIDIA GPU on this machine; name the arch, as in "
                          "--offload-arch=sm_90");
}

int archs_number(const char *arch)
{
    return (int)strtol(arch + strcspn(arch, "0123456789"), NULL, 10);
}

/* Each number once, the lowest first. */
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
