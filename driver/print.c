/* Prints the graph in the words of clang's -ccc-print-phases, so that the two can be compared. */
#include "driver.h"

static const char *const phase_names[] = {
    [GANTRY_PHASE_PREPROCESS] = "preprocessor",
    [GANTRY_PHASE_COMPILE] = "compiler",
    [GANTRY_PHASE_BACKEND] = "backend",
    [GANTRY_PHASE_ASSEMBLE] = "assembler",
    [GANTRY_PHASE_LINK] = "linker",
    [GANTRY_PHASE_ARCHIVE] = "static-lib-linker",
    [GANTRY_PHASE_PACK] = "linker",
};

typedef struct {
    const Targets *targets;
    GString *text;
    GHashTable *numbers; /* Node to its number plus one */
} Printer;

static const char *phase_name(const Node *node)
{
    if (node->tool == &text_part_tool || relocatable_is_split(node))
        return "clang-offload-unbundler";
    return node->tool == &bundle_tool           ? "clang-offload-bundler"
           : node->tool == &packager_tool       ? clang_profile(node->target->targets)->packager
           : node->tool == &linker_wrapper_tool ? "clang-linker-wrapper"
                                                : phase_names[node->phase];
}

static const char *side_name(const Targets *targets, const Node *node)
{
    return arena_format(targets->context->arena, "%s-%s",
                        node->side == SIDE_DEVICE ? "device" : "host", model_of(targets)->name);
}

/* Clang's two drivers each print the packing of a device-only compile in a way of their own. */
static bool packs_device_outputs(const Targets *targets, const Node *node)
{
    return node->for_all_archs && targets->request->device_only && !targets->model->link_devices;
}

static const char *arch_name(const Targets *targets, const Node *node)
{
    return packs_device_outputs(targets, node) && !uses_new_driver(targets) ? "" : node_arch(node);
}

static const char *type_name(const Targets *targets, const Node *node)
{
    if (node->kind == NODE_OFFLOAD && packs_device_outputs(targets, node) &&
        uses_new_driver(targets))
        return "none";
    if (node->for_lto)
        return node->type == GANTRY_TYPE_IR_TEXT ? "lto-ir" : "lto-bc";
    if (node->tool == &packager_tool)
        return "image";
    switch (node->type) {
    case GANTRY_TYPE_NONE:
        return targets->request->dependencies_only ? "dependencies" : "none";
    case GANTRY_TYPE_SOURCE:
        return node->source->language->name;
    case GANTRY_TYPE_PREPROCESSED:
        return node->source->language->preprocessed ?: node->source->language->name;
    case GANTRY_TYPE_BITCODE:
    case GANTRY_TYPE_IR_TEXT:
        return "ir";
    case GANTRY_TYPE_ASSEMBLY:
        return node->kind == NODE_INPUT ? node->source->language->name : "assembler";
    case GANTRY_TYPE_OBJECT:
        return "object";
    case GANTRY_TYPE_IMAGE:
        return "image";
    case GANTRY_TYPE_FAT_BINARY:
        return arena_format(targets->context->arena, "%s-fatbin", model_of(targets)->name);
    }
    return "";
}

/* `branch` joins the node to its consumer's line; `trunk` goes before its inputs' lines. */
static unsigned print_node(Printer *printer, const Node *node, const char *branch,
                           const char *trunk)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(printer->numbers, node));
    if (known)
        return known - 1;
    g_autoptr(GString) inputs = g_string_new(NULL);
    FOR_EACH (const Node, input, node->inputs) {
        /* Clang finds the libraries without a phase. */
        if (relocatable_is_libraries(input))
            continue;
        bool first = !inputs->len;
        g_autofree char *its_branch = g_strconcat(trunk, first ? "+- " : "|- ", NULL);
        g_autofree char *its_trunk = g_strconcat(trunk, first ? "   " : "|  ", NULL);
        unsigned number = print_node(printer, input, its_branch, its_trunk);
        g_string_append(inputs, first ? "" : ", ");
        if (node->kind == NODE_OFFLOAD)
            g_string_append_printf(inputs, "\"%s (%s%s%s)\" {%u}",
                                   side_name(printer->targets, input), input->target->call.triple,
                                   arch_name(printer->targets, input) ? ":" : "",
                                   arch_name(printer->targets, input) ?: "", number);
        else
            g_string_append_printf(inputs, "%u", number);
    }

    GString *text = printer->text;
    unsigned number = g_hash_table_size(printer->numbers);
    g_hash_table_insert(printer->numbers, (void *)node, GUINT_TO_POINTER(number + 1));
    g_string_append_printf(text, "%s%u: ", branch, number);
    if (node->kind == NODE_INPUT)
        g_string_append_printf(text, "input, \"%s\"", node->source->arg->as.value);
    else if (node->kind == NODE_OFFLOAD)
        g_string_append_printf(text, "offload, %s", inputs->str);
    else
        g_string_append_printf(text, "%s, {%s}", phase_name(node), inputs->str);
    g_string_append_printf(text, ", %s", type_name(printer->targets, node));
    if (node->side != SIDE_NONE && node->kind != NODE_OFFLOAD)
        g_string_append_printf(text, ", (%s%s%s)", side_name(printer->targets, node),
                               arch_name(printer->targets, node) ? ", " : "",
                               arch_name(printer->targets, node) ?: "");
    g_string_append_c(text, '\n');
    return number;
}

void phases_format(const Graph *graph, GString *text)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Printer printer = {graph->targets, text, numbers};
    FOR_EACH (const Node, root, graph->roots)
        print_node(&printer, root, "", "");
}
