/* A sound plugin. -DFAULT= breaks it in one way, and -DSIZE= changes its table's size. */
#include <gantry/plugin.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NONE, NO_TARGET, NO_LINKER, NO_OUTPUT, ANY_ARCH, STRAY_ARCH, BAD_PHASE, CRASH, EXIT, PRINT };

#ifndef FAULT
#define FAULT NONE
#endif
#ifndef SIZE
#define SIZE sizeof(gantry_toolchain)
#endif
#ifndef MINOR
#define MINOR GANTRY_ABI_MINOR
#endif

static int has(int fault)
{
    return fault == FAULT;
}

static void build(const gantry_call *call, const gantry_step *step)
{
    const char *output = has(NO_OUTPUT) ? "a.out" : step->output->path;
    call->core->add_all(call->core->command(call, "cp"),
                        GANTRY_NAMES(step->inputs[0]->path, output));
}

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    static const gantry_tool linker = {sizeof linker, "probe::Linker", build};
    return phase != GANTRY_PHASE_LINK ? call->core->clang : has(NO_LINKER) ? NULL : &linker;
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    if (has(CRASH))
        raise(SIGILL);
    if (has(EXIT))
        exit(0);
    if (has(PRINT))
        puts(language);
    if (!has(NO_TARGET))
        call->core->add_all(args, GANTRY_NAMES("--target=x86_64-linux-gnu", "-DPROBE"));
}

static gantry_denormals denormal_mode(const gantry_call *call, gantry_float type)
{
    (void)call, (void)type;
    return GANTRY_DENORMALS_FLUSH;
}

static gantry_phase image_phase(const gantry_call *call)
{
    (void)call;
    return has(BAD_PHASE) ? GANTRY_PHASE_COMPILE : GANTRY_PHASE_LINK;
}

static const char *parse_arch(const gantry_call *call, const char *text)
{
    (void)call;
    return has(ANY_ARCH) || strlen(text) == strlen("one") ? text : NULL;
}

static void known_archs(const gantry_call *call, gantry_list *archs)
{
    call->core->add(archs, has(STRAY_ARCH) ? "six" : "one");
}

static const struct {
    gantry_toolchain slots;
    void (*newer_slots[2])(void);
} probe = {
    {
        .size = SIZE,
        .name = "probe",
        .select_tool = select_tool,
        .translate_args = translate_args,
        .denormal_mode = denormal_mode,
        .image_phase = image_phase,
        .parse_arch = parse_arch,
        .known_archs = known_archs,
    },
    {abort, abort},
};

const gantry_plugin gantry_plugin_entry = {sizeof gantry_plugin_entry, GANTRY_ABI_MAJOR, MINOR,
                                           (const gantry_toolchain *const[]){&probe.slots, NULL}};
