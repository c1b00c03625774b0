/* Processors and target IDs. An ID is a processor and the features that it fixes, such as
 * gfx90a:sramecc+:xnack-; a feature that it does not name may be on or off. */
#include "amdgpu.h"

#define X HAS_XNACK
#define XS (HAS_XNACK | HAS_SRAMECC)
#define SLOW SLOW_DENORMALS
#define W32 HAS_WAVE32

typedef struct {
    const char *name;
    unsigned traits;
} Processor;

/* clang-format off */
static const Processor processors[] = {
    {"gfx600", SLOW}, {"gfx601", SLOW}, {"gfx602", SLOW},
    {"gfx700", SLOW}, {"gfx701", SLOW}, {"gfx702", SLOW}, {"gfx703", SLOW}, {"gfx704", SLOW}, {"gfx705", SLOW},
    {"gfx801", X}, {"gfx802", SLOW}, {"gfx803", SLOW}, {"gfx805", SLOW}, {"gfx810", X | SLOW},
    {"gfx900", X}, {"gfx902", X}, {"gfx904", X}, {"gfx906", XS}, {"gfx908", XS}, {"gfx909", X},
    {"gfx90a", XS}, {"gfx90c", X}, {"gfx942", XS}, {"gfx950", XS},
    {"gfx1010", X | W32}, {"gfx1011", X | W32}, {"gfx1012", X | W32}, {"gfx1013", X | W32},
    {"gfx1030", W32}, {"gfx1031", W32}, {"gfx1032", W32}, {"gfx1033", W32}, {"gfx1034", W32},
    {"gfx1035", W32}, {"gfx1036", W32},
    {"gfx1100", W32}, {"gfx1101", W32}, {"gfx1102", W32}, {"gfx1103", W32},
    {"gfx1150", W32}, {"gfx1151", W32}, {"gfx1152", W32}, {"gfx1153", W32},
    {"gfx1200", W32}, {"gfx1201", W32}, {"gfx1250", W32}, {"gfx1251", W32},
    {"gfx9-generic", X}, {"gfx9-4-generic", XS}, {"gfx10-1-generic", X | W32},
    {"gfx10-3-generic", W32}, {"gfx11-generic", W32}, {"gfx12-generic", W32},
};

/* Names that -mcpu= also takes. */
static const char *const nicknames[][2] = {
    {"tahiti", "gfx600"}, {"pitcairn", "gfx601"}, {"verde", "gfx601"}, {"hainan", "gfx602"},
    {"oland", "gfx602"}, {"kaveri", "gfx700"}, {"hawaii", "gfx701"}, {"kabini", "gfx703"},
    {"mullins", "gfx703"}, {"bonaire", "gfx704"}, {"carrizo", "gfx801"}, {"iceland", "gfx802"},
    {"tonga", "gfx802"}, {"fiji", "gfx803"}, {"polaris10", "gfx803"}, {"polaris11", "gfx803"},
    {"tongapro", "gfx805"}, {"stoney", "gfx810"},
};
/* clang-format on */

/* In canonical order. */
static const Processor features[] = {{"sramecc", HAS_SRAMECC}, {"xnack", HAS_XNACK}};

static const Processor *find_processor(const char *name)
{
    for (size_t i = 0; i < COUNT(nicknames); i++)
        if (equal(nicknames[i][0], name))
            name = nicknames[i][1];
    for (size_t i = 0; i < COUNT(processors); i++)
        if (equal(processors[i].name, name))
            return &processors[i];
    return NULL;
}

unsigned processor_traits(const char *processor)
{
    const Processor *found = find_processor(processor);
    return found ? found->traits : 0;
}

bool target_has_wave64(const gantry_call *call)
{
    return !(processor_traits(call->processor) & HAS_WAVE32) ||
           call->core->flag(call, "-mwavefrontsize64", "-mno-wavefrontsize64", false);
}

static bool read_feature(const gantry_call *call, const char *id, const Processor *processor,
                         const char *text, char signs[])
{
    const gantry_services *core = call->core;
    int length = (int)strcspn(text, ":"), name_length = (int)strcspn(text, ":+-");
    for (size_t i = 0; i < COUNT(features); i++) {
        const char *name = features[i].name;
        if (!equal(core->format(call, "%.*s", name_length, text), name))
            continue;
        if (length != name_length + 1)
            core->error(call, "invalid target ID '%s': write %s+ or %s-", id, name, name);
        else if (!(processor->traits & features[i].traits))
            core->error(call, "invalid target ID '%s': %s has no %s; leave it out", id,
                        processor->name, name);
        else if (signs[i])
            core->error(call, "invalid target ID '%s': %s comes twice", id, name);
        else
            return (signs[i] = text[name_length]);
        return false;
    }
    core->error(call,
                "invalid target ID '%s': '%.*s' is no feature; there are xnack and sramecc, each "
                "with + or -",
                id, length, text);
    return false;
}

const char *target_id_parse(const gantry_call *call, const char *text)
{
    const Processor *processor =
        find_processor(call->core->format(call, "%.*s", (int)strcspn(text, ":"), text));
    if (!processor)
        return NULL;
    char signs[COUNT(features)] = {0};
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
        if (!read_feature(call, text, processor, colon + 1, signs))
            return NULL;
    const char *id = processor->name;
    for (size_t i = 0; i < COUNT(features); i++)
        if (signs[i])
            id = call->core->format(call, "%s:%s%c", id, features[i].name, signs[i]);
    return id;
}

void target_id_list(const gantry_call *call, gantry_list *archs)
{
    for (size_t i = 0; i < COUNT(processors); i++)
        call->core->add(archs, processors[i].name);
}

static const char *arch_tool(const gantry_call *call)
{
    const gantry_arg *given =
        call->core->last_arg(call, GANTRY_NAMES("--amdgpu-arch-tool=", "--offload-arch-tool="));
    return given ? given->value : call->core->program(call, "amdgpu-arch");
}

const char *const *target_id_probe(const gantry_call *call)
{
    gantry_list *lines = call->core->new_list(call);
    bool answered = call->core->probe(call, GANTRY_NAMES(arch_tool(call)), lines);
    return call->core->items(answered ? lines : call->core->new_list(call));
}

void target_id_list_system(const gantry_call *call, gantry_list *archs)
{
    const char *const *found = target_id_probe(call);
    call->core->add_all(archs, found);
    if (!*found)
        call->core->error(call,
                          "'native' needs a GPU, and %s found no AMD GPU; name the arch, as in "
                          "--offload-arch=gfx90a",
                          arch_tool(call) ?: "amdgpu-arch");
}

/* The runtime could not choose between an image that fixes a feature and one that does not. */
void target_id_check(const gantry_call *call, const char *const *archs)
{
    for (; *archs; archs++) {
        size_t length = strcspn(*archs, ":");
        for (const char *const *other = archs + 1; *other; other++) {
            if (strcspn(*other, ":") != length || strncmp(*archs, *other, length) != 0)
                continue;
            for (size_t i = 0; i < COUNT(features); i++)
                if (!strstr(*archs, features[i].name) != !strstr(*other, features[i].name))
                    call->core->error(
                        call, "target IDs '%s' and '%s' conflict: give %s in both or in neither",
                        *archs, *other, features[i].name);
        }
    }
}
