/* Prints phases and jobs as clang does. */
#include "plan/phases.h"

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
    const Planner *planner;
    GString *text;
    GHashTable *numbers; /* Node to its number plus one */
} Printer;

static const char *type_name(const Planner *planner, const Node *node)
{
    if (node->type_name)
        return node->type_name;
    switch (node->type) {
    case GANTRY_TYPE_NONE:
        return "none";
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
        return arena_format(planner->arena, "%s-fatbin", model_name(planner->model->id));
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
        if (input->hidden)
            continue;
        bool first = !inputs->len;
        g_autofree char *its_branch = g_strconcat(trunk, first ? "+- " : "|- ", NULL);
        g_autofree char *its_trunk = g_strconcat(trunk, first ? "   " : "|  ", NULL);
        unsigned number = print_node(printer, input, its_branch, its_trunk);
        g_string_append(inputs, first ? "" : ", ");
        if (node->kind == NODE_OFFLOAD)
            g_string_append_printf(inputs, "\"%s (%s%s%s)\" {%u}", input->side,
                                   input->target->call.triple, input->arch ? ":" : "",
                                   input->arch ?: "", number);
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
        g_string_append_printf(text, "%s, {%s}", node->phase_name ?: phase_names[node->phase],
                               inputs->str);
    g_string_append_printf(text, ", %s", type_name(printer->planner, node));
    if (node->side && node->kind != NODE_OFFLOAD)
        g_string_append_printf(text, ", (%s%s%s)", node->side, node->arch ? ", " : "",
                               node->arch ?: "");
    g_string_append_c(text, '\n');
    return number;
}

void phases_format(const Planner *planner, GString *text)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Printer printer = {planner, text, numbers};
    FOR_EACH (const Node, root, planner->roots)
        print_node(&printer, root, "", "");
}

void job_format(GString *text, const Job *job, const Command *command)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *words = arena_list(arena);
    if (command->environment->len)
        words_add(words, "env");
    words_add_all(words, words_of(command->environment));
    /* The reader cares where the output ends up, not where it waits until it is whole. */
    FOR_EACH (const char, word, command->argv) {
        if (job->destination && g_str_has_suffix(word, job->output))
            word = arena_format(arena, "%.*s%s", (int)(strlen(word) - strlen(job->output)), word,
                                job->destination);
        words_add(words, word);
    }
    words_quote(text, words_of(words));
}
