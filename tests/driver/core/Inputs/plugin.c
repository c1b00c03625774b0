/* Two toolchains that show which slot answered, and plugins that are broken by a macro. */
#include <gantry/plugin.h>

#ifndef MAJOR
#define MAJOR GANTRY_ABI_MAJOR
#endif

static void parent_args(const gantry_call *call, const char *language, gantry_list *args)
{
    call->core->add(args, "--target=x86_64-linux-gnu");
    call->core->add_format(args, "-DPARENT_%s_%s", language, call->toolchain->bundle_id(call));
}

static const char *parent_id(const gantry_call *call)
{
    return call->core->format(call, "asks_parent");
}

static gantry_denormals parent_denormals(const gantry_call *call, gantry_float type)
{
    (void)call;
    return type == GANTRY_FLOAT_SINGLE ? GANTRY_DENORMALS_FLUSH : GANTRY_DENORMALS_KEEP;
}

static void child_args(const gantry_call *call, const char *language, gantry_list *args)
{
    call->core->base(call, "child")->translate_args(call, language, args);
    call->core->add_format(args, "-DCHILD=%s", call->core->value(call, "--flavour"));
}

static const char *child_id(const gantry_call *call)
{
    return call->core->format(call, "asks_child");
}

static const gantry_toolchain parent = {.size = sizeof parent,
                                        .name = "parent",
                                        .translate_args = parent_args,
                                        .denormal_mode = parent_denormals,
                                        .bundle_id = parent_id};
static const gantry_toolchain child = {
    .size = sizeof child, .name = "child", .translate_args = child_args, .bundle_id = child_id};

const gantry_plugin gantry_plugin_entry = {sizeof gantry_plugin_entry, MAJOR, 0,
                                           (const gantry_toolchain *const[]){&parent, &child, 0}};
