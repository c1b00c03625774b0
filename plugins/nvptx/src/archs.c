/* NVIDIA's processors, and which versions of PTX, CUDA and clang have them.
 *
 * An arch has one of three forms. sm_86 is machine code for that processor. compute_80 is only the
 * PTX for sm_80, which a GPU's driver compiles when the program starts. sm_86:compute_80 is machine
 * code for sm_86 that is assembled from that PTX. */
#include "nvptx.h"

#include <limits.h>
#include <stdlib.h>

/* The table below is complete up to this clang. A later one is asked for its further processors. */
#define NEWEST_CLANG_IN_TABLE 23
#define STILL_KNOWN INT_MAX

typedef struct {
    const char *name;
    int oldest_ptx; /* 50 for PTX 5.0; 42 stands for 4.2 or older */
    int oldest_clang;
    int oldest_cuda, removed_in_cuda; /* 128 for CUDA 12.8 */
} Processor;

static const Processor processors[] = {
    {"sm_30", 42, 0, 0, 110},
    {"sm_32", 42, 0, 0, 110},
    {"sm_35", 42, 0, 0, 120},
    {"sm_37", 42, 0, 0, 120},
    {"sm_50", 42, 0, 0, 130},
    {"sm_52", 42, 0, 0, 130},
    {"sm_53", 42, 0, 0, 130},
    {"sm_60", 50, 0, 80, 130},
    {"sm_61", 50, 0, 80, 130},
    {"sm_62", 50, 0, 80, 130},
    {"sm_70", 60, 0, 90, 130},
    {"sm_72", 61, 0, 91, 130},
    {"sm_75", 63, 0, 100, STILL_KNOWN},
    {"sm_80", 70, 0, 110, STILL_KNOWN},
    {"sm_86", 71, 0, 111, STILL_KNOWN},
    {"sm_87", 74, 0, 114, STILL_KNOWN},
    {"sm_88", 90, 22, 130, STILL_KNOWN},
    {"sm_89", 78, 0, 118, STILL_KNOWN},
    {"sm_90", 78, 0, 118, STILL_KNOWN},
    {"sm_90a", 80, 0, 120, STILL_KNOWN},
    {"sm_100", 86, 20, 128, STILL_KNOWN},
    {"sm_100a", 86, 20, 128, STILL_KNOWN},
    {"sm_100f", 88, 23, 129, STILL_KNOWN},
    {"sm_101", 86, 20, 128, 130},
    {"sm_101a", 86, 20, 128, 130},
    {"sm_101f", 88, 23, 129, 130},
    {"sm_103", 88, 22, 129, STILL_KNOWN},
    {"sm_103a", 88, 22, 129, STILL_KNOWN},
    {"sm_103f", 88, 23, 129, STILL_KNOWN},
    {"sm_110", 90, 22, 130, STILL_KNOWN},
    {"sm_110a", 90, 22, 130, STILL_KNOWN},
    {"sm_110f", 90, 23, 130, STILL_KNOWN},
    {"sm_120", 87, 20, 128, STILL_KNOWN},
    {"sm_120a", 87, 20, 128, STILL_KNOWN},
    {"sm_120f", 88, 23, 129, STILL_KNOWN},
    {"sm_121", 88, 22, 129, STILL_KNOWN},
    {"sm_121a", 88, 22, 129, STILL_KNOWN},
    {"sm_121f", 88, 23, 129, STILL_KNOWN},
};

/* NULL for one that is newer than the table. */
static const Processor *find_processor(const char *name)
{
    for (size_t i = 0; i < COUNT(processors); i++)
        if (equal(processors[i].name, name))
            return &processors[i];
    return NULL;
}

const char *archs_id(const char *arch)
{
    return arch + strcspn(arch, "0123456789");
}

int archs_number(const char *arch)
{
    return (int)strtol(archs_id(arch), NULL, 10);
}

bool archs_has_suffix(const char *arch)
{
    return strpbrk(archs_id(arch), "af");
}

bool archs_is_virtual(const char *arch)
{
    return starts_with(arch, "compute_");
}

const char *archs_compiled(const gantry_call *call, const char *arch)
{
    return *arch ? call->core->format(call, "sm_%s", archs_id(strchr(arch, ':') ?: arch)) : "";
}

void archs_list(const gantry_call *call, gantry_list *archs)
{
    const gantry_services *core = call->core;
    int clang = core->compiler_major(call);
    for (size_t i = 0; i < COUNT(processors); i++)
        if (processors[i].oldest_clang <= clang)
            core->add(archs, processors[i].name);
    if (clang <= NEWEST_CLANG_IN_TABLE)
        return;
    for (const char *const *name = core->processors(call, "nvptx64-nvidia-cuda"); *name; name++)
        if (!find_processor(*name) && archs_number(*name) > archs_number(processors[0].name))
            core->add(archs, *name);
}

static bool is_known_to_clang(const gantry_call *call, const char *name)
{
    const Processor *processor = find_processor(name);
    gantry_list *known = call->core->new_list(call);
    archs_list(call, known);
    if (is_one_of(name, call->core->items(known)))
        return true;
    if (processor && call->core->compiler_major(call))
        call->core->error(call,
                          "%s cannot compile for %s; use clang %d or later (--llvm-path= chooses "
                          "it), or another arch",
                          call->core->compiler_name(call), name, processor->oldest_clang);
    return false;
}

const char *archs_parse(const gantry_call *call, const char *text)
{
    const gantry_services *core = call->core;
    const char *colon = strchr(text, ':'), *compiled = archs_compiled(call, text);
    if (!is_known_to_clang(call, colon || archs_is_virtual(text) ? compiled : text))
        return NULL;
    bool only_machine_code = call->model != GANTRY_MODEL_CUDA || leaves_packages(call);
    if (!colon) {
        if (!archs_is_virtual(text))
            return text;
        /* No PTX is left after a device link, so the nearest that can be had is machine code. */
        return only_machine_code ? compiled : core->format(call, "compute_%s", archs_id(compiled));
    }
    const char *real = core->format(call, "%.*s", (int)(colon - text), text);
    if (!find_processor(real) ||
        !equal(colon + 1, core->format(call, "compute_%s", archs_id(compiled))) ||
        archs_number(real) < archs_number(compiled))
        return NULL;
    if (only_machine_code && !equal(real, compiled))
        core->error(call,
                    "code for %s cannot be made from %s in this kind of compile; name %s alone",
                    real, colon + 1, real);
    return equal(real, compiled) ? real : text;
}

int archs_oldest_ptx(const char *name)
{
    const Processor *processor = find_processor(name);
    return processor ? processor->oldest_ptx : 0;
}

const char *archs_toolkit_problem(const gantry_call *call, const char *name)
{
    const Processor *processor = find_processor(name);
    int version = toolkit_find(call)->version;
    int cuda = version / 1000 * 10 + version % 1000 / 10;
    if (!processor || !version)
        return NULL;
    if (cuda < processor->oldest_cuda)
        return call->core->format(
            call, "does not yet know %s; use an earlier arch, or give CUDA %d.%d or later", name,
            processor->oldest_cuda / 10, processor->oldest_cuda % 10);
    if (cuda >= processor->removed_in_cuda)
        return call->core->format(call, "no longer knows %s; use a later arch, or give CUDA %d",
                                  name, processor->removed_in_cuda / 10 - 1);
    return NULL;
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

const char *archs_macro(const gantry_call *call, const char *const *archs)
{
    const char *text = "";
    for (int last = 0;;) {
        int next = INT_MAX;
        for (const char *const *arch = archs; *arch; arch++) {
            int number = archs_number(archs_compiled(call, *arch));
            next = number > last && number < next ? number : next;
        }
        if (next == INT_MAX)
            return text;
        text = call->core->format(call, "%s%s%d0", text, *text ? "," : "", next);
        last = next;
    }
}
