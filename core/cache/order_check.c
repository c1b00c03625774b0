#include "cache/order_check.h"

/* The IR of the directives alone: from `layer`, or if that is NULL, from parsing them. */
static bool emit(Task *task, const LayerRecipe *recipe, const char *text, const char *layer,
                 Outcome *outcome)
{
    GPtrArray *argv =
        front_end_words(task->arena, recipe->front_end, NOT_FOR_PREAMBLE | HAS_DEBUG_INFO);
    WORDS_ADD(argv, "-emit-llvm", "-disable-llvm-passes", "-w", "-o", "-");
    if (layer)
        WORDS_ADD(argv, "-include-pch", layer,
                  arena_format(task->arena, "-preamble-bytes=%zu,1", strlen(recipe->text)));
    else if (recipe->below)
        WORDS_ADD(argv, "-include-pch", recipe->below->path);
    layer_add_main_file(task, recipe, text, "check", argv);
    Invocation invocation = {
        .activity = "check a preamble", .forkable = true, .argv = words_of(argv)};
    return task_spawn(task, &invocation, outcome);
}

/* Whether two functions, or two variables, are emitted for their own sake and not on first use. */
static bool has_order(Arena *arena, const char *ir)
{
    Words unordered = WORDS(" weak ", " linkonce_odr ", " available_externally ", " private ",
                            " external ", " appending ", "@_GLOBAL__sub_I_", "@__hip_cuid_");
    unsigned functions = 0, variables = 0;
    FOR_EACH (const char, line, words_split(arena, ir, "\n")) {
        bool is_function = g_str_has_prefix(line, "define "), counts = is_function || *line == '@';
        for (Words mark = unordered; counts && *mark; mark++)
            counts = !strstr(line, *mark);
        *(is_function ? &functions : &variables) += counts;
    }
    return functions > 1 || variables > 1;
}

OrderVerdict order_check(Task *task, const LayerRecipe *recipe, const char *text, const char *layer)
{
    Outcome from_layer, from_source;
    if (!emit(task, recipe, text, layer, &from_layer))
        return layer_is_rejected(&from_layer) ? ORDER_CHANGED : ORDER_UNKNOWN;
    if (!has_order(task->arena, from_layer.out.data))
        return ORDER_KEPT;
    if (!emit(task, recipe, text, NULL, &from_source))
        return layer_is_rejected(&from_source) ? ORDER_CHANGED : ORDER_UNKNOWN;
    return g_str_equal(from_layer.out.data, from_source.out.data) ? ORDER_KEPT : ORDER_CHANGED;
}
