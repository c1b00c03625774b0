/* Processors and target IDs. An ID is a processor and the features that it fixes, such as
 * gfx90a:sramecc+:xnack-; a feature that it does not name may be on or off. The chosen clang says
 * which processors there are, and which features each has. */
#include "amdgpu.h"

#include <stdlib.h>

#define TRIPLE "amdgcn-amd-amdhsa"

/* clang-format off */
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
static const char *const features[] = {"sramecc", "xnack"};

bool is_gpu_name(const char *processor)
{
    return starts_with(processor, "gfx");
}

/* 9 for gfx90a and gfx9-4-generic, 10 for gfx1030, and 0 for a name that is no GPU's. */
static int generation(const char *processor)
{
    if (!is_gpu_name(processor))
        return 0;
    const char *digits = processor + strlen("gfx");
    if (strchr(digits, '-'))
        return (int)strtol(digits, NULL, 10);
    return strlen(digits) > strlen("90a") ? (digits[0] - '0') * 10 + digits[1] - '0'
                                          : digits[0] - '0';
}

bool target_has_wave64(const gantry_call *call)
{
    return generation(call->processor) < 10 ||
           call->core->flag(call, "-mwavefrontsize64", "-mno-wavefrontsize64", false);
}

bool target_has_slow_denormals(const gantry_call *call)
{
    int number = generation(call->processor);
    return number && number < 9 && !equal(call->processor, "gfx801");
}

static bool read_feature(const gantry_call *call, const char *id, const char *processor,
                         const char *text, char signs[])
{
    const gantry_services *core = call->core;
    int length = (int)strcspn(text, ":"), name_length = (int)strcspn(text, ":+-");
    for (size_t i = 0; i < COUNT(features); i++) {
        const char *name = features[i];
        if (!equal(core->format(call, "%.*s", name_length, text), name))
            continue;
        if (length != name_length + 1)
            core->error(call, "invalid target ID '%s': write %s+ or %s-", id, name, name);
        else if (!compiler_accepts(call, core->format(call, "-mcpu=%s:%s+", processor, name)))
            core->error(call, "invalid target ID '%s': %s has no %s; leave it out", id, processor,
                        name);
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
    const char *processor = call->core->format(call, "%.*s", (int)strcspn(text, ":"), text);
    for (size_t i = 0; i < COUNT(nicknames); i++)
        if (equal(nicknames[i][0], processor))
            processor = nicknames[i][1];
    if (!is_gpu_name(processor) || !is_one_of(processor, call->core->processors(call, TRIPLE)))
        return NULL;
    char signs[COUNT(features)] = {0};
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
        if (!read_feature(call, text, processor, colon + 1, signs))
            return NULL;
    const char *id = processor;
    for (size_t i = 0; i < COUNT(features); i++)
        if (signs[i])
            id = call->core->format(call, "%s:%s%c", id, features[i], signs[i]);
    return id;
}

void target_id_list(const gantry_call *call, gantry_list *archs)
{
    for (const char *const *name = call->core->processors(call, TRIPLE); *name; name++)
        if (is_gpu_name(*name))
            call->core->add(archs, *name);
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
                if (!strstr(*archs, features[i]) != !strstr(*other, features[i]))
                    call->core->error(
                        call, "target IDs '%s' and '%s' conflict: give %s in both or in neither",
                        *archs, *other, features[i]);
        }
    }
}
