/* The lines of -ccc-print-bindings, in clang's words. */
#include "models/offload.h"

GPtrArray *bindings_of(PlanContext *context)
{
    if (!ARGS_HAVE(context->args, "-ccc-print-bindings"))
        return NULL;
    GPtrArray **lines = (GPtrArray **)context_memory(context, "driver: bindings", sizeof(void *));
    return *lines = *lines ?: arena_list(context->arena);
}

void bindings_add(const Target *target, const char *tool, const GPtrArray *inputs,
                  const char *outputs)
{
    PlanContext *context = target->context;
    GPtrArray *lines = bindings_of(context);
    if (!lines)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const File, input, inputs) {
        g_string_append(names, names->len ? ", " : "");
        g_string_append(names, input->shown ? "\"" : "(input arg)");
        if (input->shown)
            g_string_append_c(g_string_append(names, input->shown), '"');
    }
    words_add(lines, arena_format(context->arena, "# \"%s\" - \"%s\", inputs: [%s], %s",
                                  target->call.triple, tool, names->str, outputs));
}

static const char *describe_output(PlanContext *context, const char *name)
{
    return name ? arena_format(context->arena, "output: \"%s\"", name) : "output: (nothing)";
}

/* Under -save-temps, clang runs each phase by itself within the one job. */
void bindings_add_step(const Step *step, const File *output)
{
    PlanContext *context = step->node->target->context;
    if (!bindings_of(context))
        return;
    const Target *target = step->node->target;
    if (!target->targets->request->save_temps || step->tool != &clang_tool) {
        bindings_add(target, step->tool->name, step->inputs,
                     describe_output(context, output->shown));
        return;
    }
    File *before = step->inputs->pdata[0];
    for (guint i = step->phases->len; i-- > 0;) {
        const Node *phase = step->phases->pdata[i];
        GPtrArray *inputs = arena_list(context->arena);
        g_ptr_array_add(inputs, before);
        for (guint j = 1; phase->phase == GANTRY_PHASE_COMPILE && j < step->inputs->len; j++)
            g_ptr_array_add(inputs, step->inputs->pdata[j]);
        const char *name = i ? name_output(phase, NAME_KEPT) : output->shown;
        if (i && phase->type == GANTRY_TYPE_BITCODE && output->as.type == GANTRY_TYPE_BITCODE)
            name = arena_format(context->arena, "%s.tmp.bc",
                                path_without_extension(context->arena, name));
        bindings_add(target, phase->phase == GANTRY_PHASE_ASSEMBLE ? "clang::as" : "clang", inputs,
                     describe_output(context, name));
        before = file_new(phase, phase->target, phase->type, name);
    }
}
