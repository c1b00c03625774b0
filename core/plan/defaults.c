#include "plan/services.h"
#include "plan/targets.h"

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    const DriverHooks *hooks = target_of(call)->context->hooks;
    if (phase <= GANTRY_PHASE_ASSEMBLE)
        return hooks->compiler;
    return phase == GANTRY_PHASE_PACK ? hooks->packer : NULL;
}

static void add_nothing(const gantry_call *call G_GNUC_UNUSED, gantry_list *list G_GNUC_UNUSED)
{
}

static void translate_args(const gantry_call *call G_GNUC_UNUSED,
                           const char *language G_GNUC_UNUSED, gantry_list *args G_GNUC_UNUSED)
{
}

static void device_libs(const gantry_call *call G_GNUC_UNUSED, const char *language G_GNUC_UNUSED,
                        gantry_list *internal G_GNUC_UNUSED, gantry_list *whole G_GNUC_UNUSED)
{
}

static gantry_lto lto_mode(const gantry_call *call G_GNUC_UNUSED, const gantry_lto *asked)
{
    return asked ? *asked : GANTRY_LTO_NONE;
}

static gantry_denormals denormal_mode(const gantry_call *call G_GNUC_UNUSED,
                                      gantry_float type G_GNUC_UNUSED)
{
    return GANTRY_DENORMALS_KEEP;
}

static gantry_phase image_phase(const gantry_call *call G_GNUC_UNUSED)
{
    return GANTRY_PHASE_LINK;
}

static gantry_type linkable_type(const gantry_call *call G_GNUC_UNUSED)
{
    return GANTRY_TYPE_BITCODE;
}

static const char *default_bundle_id(const gantry_call *call)
{
    const PlanContext *context = target_of(call)->context;
    bool has_environment = words_split(context->arena, call->triple, "-")->len > 3;
    return arena_format(context->arena, "%s-%s%s-%s", context_model_name(context, call->model),
                        call->triple, has_environment ? "" : "-", call->arch);
}

static void known_archs(const gantry_call *call, gantry_list *archs)
{
    FOR_EACH (const char, pattern, target_of(call)->toolchain->entry->archs)
        if (!strpbrk(pattern, "*?["))
            call->core->add(archs, pattern);
}

static const char *parse_arch(const gantry_call *call, const char *text)
{
    gantry_list *known = call->core->new_list(call);
    call->toolchain->known_archs(call, known);
    return words_contain(call->core->items(known), text) ? text : NULL;
}

static void check_archs(const gantry_call *call G_GNUC_UNUSED, Words archs G_GNUC_UNUSED)
{
}

static const char *find_compiler(const gantry_call *call G_GNUC_UNUSED)
{
    return NULL;
}

static void rewrite_command(const gantry_call *call, gantry_list *words,
                            gantry_list *banner G_GNUC_UNUSED)
{
    for (const gantry_arg *const *arg = call->args; *arg; arg++)
        call->core->add_all(words, (*arg)->words);
}

static void rewrite_words(const gantry_call *call, Words given, Words only, gantry_list *words,
                          gantry_list *lines)
{
    (void)only, (void)lines;
    call->core->add_all(words, given);
}

static void describe(const gantry_call *call G_GNUC_UNUSED, gantry_report report G_GNUC_UNUSED,
                     gantry_list *lines G_GNUC_UNUSED)
{
}

const gantry_toolchain default_slots = {
    .size = sizeof(gantry_toolchain),
    .name = "default",
    .select_tool = select_tool,
    .translate_args = translate_args,
    .device_libs = device_libs,
    .lto_mode = lto_mode,
    .denormal_mode = denormal_mode,
    .image_phase = image_phase,
    .linkable_type = linkable_type,
    .bundle_id = default_bundle_id,
    .parse_arch = parse_arch,
    .known_archs = known_archs,
    .system_archs = add_nothing,
    .check_archs = check_archs,
    .host_args = add_nothing,
    .link_args = add_nothing,
    .wrapper_args = add_nothing,
    .find_compiler = find_compiler,
    .rewrite_command = rewrite_command,
    .describe = describe,
    .rewrite_words = rewrite_words,
};
