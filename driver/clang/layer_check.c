/* A layer is used only after this comparison. Clang compiles the layer's directives followed by a
 * probe twice: once by parsing them, and once with the layer in their place. The IR and the
 * diagnostics must be the same. The layers below have passed the same check, so both compiles
 * start from those. */
#include "clang/layer.h"

#include "clang/difference.h"
#include "clang/loaded.h"
#include "clang/messages.h"
#include "clang/name_set.h"
#include "clang/profile.h"
#include "clang/spelling.h"

#define ADDRESSES "gantry-addresses"

/* Code whose IR shows the state that pragmas leave: packing, sections, visibility, optimisation and
 * floating-point modes. Its own warnings would tell nothing, and only those about macros are on. */
static const char probe_code[] =
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "#pragma clang diagnostic warning \"-Wpedantic-macros\"\n"
    "#pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"\n"
    "#pragma clang diagnostic warning \"-Wignored-pragmas\"\n"
    "#if defined __CUDA__ || defined __HIP__\n"
    "#define __GANTRY_FUNCTION __attribute__((host, device))\n"
    "#define __GANTRY_VARIABLE __attribute__((device))\n"
    "#else\n"
    "#define __GANTRY_FUNCTION __attribute__((used))\n"
    "#define __GANTRY_VARIABLE __attribute__((used))\n"
    "#endif\n"
    "#pragma omp declare target\n"
    "struct __gantry_layout { char __a; double __b; int __c : 3; char __d : 2; };\n"
    "__GANTRY_VARIABLE int __gantry_zero;\n"
    "__GANTRY_FUNCTION float __gantry_arithmetic(float __a, float __b, float __c)\n"
    "{ return __a * __b + __c / __a; }\n"
    "#ifdef __cplusplus\n"
    "struct __gantry_class { __GANTRY_FUNCTION int __member() { return 0; } };\n"
    "__GANTRY_FUNCTION int __gantry_call() { return __gantry_class().__member(); }\n"
    "#endif\n"
    "#pragma omp end declare target\n"
    "int __gantry_values[] = {sizeof(struct __gantry_layout), __COUNTER__, __FLT_EVAL_METHOD__,\n";

/* The array's elements record whether each macro is defined. The rest of a macro's state shows as
 * warnings. Clang warns at the #ifdef if the macro is deprecated, at the repeated #define if it is
 * final or has another body, and at the pop_macro if it was never pushed. */
static void append_macro_probe(GString *text, const Macro *macro, const char *definition)
{
    /* The test would count as a use, and hide the warning of -Wunused-macros. */
    if (macro->in_source && definition)
        g_string_append_printf(text, "%s\n", definition);
    g_string_append_printf(text, "#ifdef %s\n%s\n1,\n#else\n0,\n#endif\n", macro->name,
                           definition ?: "");
    if (macro->in_user_header)
        g_string_append_printf(text, "#pragma pop_macro(\"%s\")\n", macro->name);
}

static const char *write_probe(Task *task, const LayerRecipe *recipe, const Survey *survey,
                               Dependencies *dependencies)
{
    /* The survey cannot know which definition a pop_macro brought back. */
    Outcome listed;
    if (layer_preprocess(task, recipe, "-dM", dependencies, &listed, NULL) != LAYER_RUN_PASSED)
        return NULL;
    GHashTable *definitions = arena_table(task->arena);
    FOR_EACH (const char, line, words_split(task->arena, listed.out.data, "\n")) {
        const char *name = line + strnlen(line, strlen("#define "));
        g_hash_table_insert(definitions,
                            (void *)arena_copy_length(task->arena, name, strcspn(name, " (")),
                            (void *)line);
    }
    g_autoptr(GString) text = g_string_new(recipe->text);
    g_string_append(text, probe_code);
    FOR_EACH (const Macro, macro, survey->macros)
        append_macro_probe(text, macro, g_hash_table_lookup(definitions, macro->name));
    g_string_append(text, "};\n");
    const char *file = task_temporary(task, "gantry-probe");
    return file_write(file, (Span){text->str, text->len}, NULL) ? file : NULL;
}

typedef struct {
    Task *task;
    const LayerRecipe *recipe;
    const char *probe;
    Dependencies *dependencies;
} Check;

/* `layer` may be NULL. It stands for the first `skipped` bytes of the probe's file. */
static LayerRun compile_probe(const Check *check, const Layer *layer, size_t skipped,
                              Outcome *outcome, Span *ir)
{
    Task *task = check->task;
    GPtrArray *argv = arena_list(task->arena);
    /* Nothing overrides -w, and the probe needs its warnings. */
    for (Words word = check->recipe->options; *word; word++)
        if (!g_str_equal(*word, "-w") && !g_str_equal(*word, "-sys-header-deps"))
            words_add(argv, *word);
    if (words_contain(check->recipe->options, "-w"))
        WORDS_ADD(argv, "-Wno-everything");
    const char *ir_file = task_temporary(task, "ll");
    WORDS_ADD(argv, "-emit-llvm", "-disable-llvm-passes", "-cuid=probe", "-Wno-error", "-o",
              ir_file);
    if (layer && layer != check->recipe->below && layer->user_names.size)
        words_add(argv, LOADED_OPTION);
    if (layer)
        layer_add_options(task, layer, skipped, argv);
    LayerRun run = layer_run(task, check->recipe, "check a preamble", argv, check->probe,
                             check->dependencies, outcome);
    *ir = span_of("");
    file_read(task->arena, ir_file, ir, NULL);
    const char *name = layer_file_name(task, check->recipe, check->probe);
    if (layer && layer != check->recipe->below)
        outcome->err = span_of(messages_join(task->arena, layer->messages, outcome->err.data)
                                   ?: outcome->err.data);
    if (layer)
        spelling_restore_messages(task->arena, layer->spellings,
                                  task_without_scratch_folder(task, span_of(name)).data, NULL,
                                  &outcome->err);
    return run;
}

/* Where in the probe a diagnostic stands would mean nothing to the user, so that is left out. */
static const char *describe(Arena *arena, const char *what, Span plain, Span with_layer)
{
    Difference difference = difference_find(arena, plain, with_layer);
    if (!difference.line)
        return NULL;
    const char *lines[] = {difference.left, difference.right};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        lines[i] = strstr(lines[i], "warning: ") ?: strstr(lines[i], "error: ") ?: lines[i];
    return arena_format(arena, "clang's %s would change, from \"%.100s\" to \"%.100s\"", what,
                        lines[0], lines[1]);
}

static bool is_operator_of_others(Arena *arena, const Layer *layer, const char *name)
{
    const char *symbol = g_str_has_prefix(name, "operator") ? name + strlen("operator") : "";
    return g_ascii_ispunct(*symbol) && *symbol != '_' &&
           !name_set_contains(layer->user_names,
                              span_of(arena_format(arena, SURVEY_OPERATOR "%c", *symbol))) &&
           !name_set_contains(layer->user_names, span_of(SURVEY_OPERATOR "#"));
}

/* The probe refers to no function, so clang has loaded them all at its end. It also loads every
 * static template, to warn if that is unused. One with no instance can hold no error back. */
static GPtrArray *list_user_functions(Arena *arena, const Layer *layer, const char *listing)
{
    GPtrArray *names = arena_list(arena);
    GHashTable *templates = loaded_unused_templates(arena, listing);
    FOR_EACH (const char, name, loaded_functions(arena, listing, LOADED_AT_END))
        if (!g_hash_table_contains(templates, name) &&
            survey_may_have_function(arena, layer->user_names,
                                     loaded_leading_identifiers(arena, name)) &&
            !is_operator_of_others(arena, layer, name))
            words_add(names, name);
    return names;
}

static const char *without_anonymous_namespaces(Arena *arena, const char *name)
{
    GString *spelled = g_string_new(name);
    g_string_replace(spelled, "(anonymous namespace)::", "", 0);
    return span_take(arena, spelled).data;
}

/* Parses the directives again with a function that takes the address of each of the user's, which
 * makes clang report the errors that it holds back for them. An overload, a constructor or an
 * instance of a template cannot be named that way. It only gives an error of another kind here, and
 * is left to uses.c. The others are added to `cleared`. Gives false if the parse was interrupted.
 */
static bool find_deferred_errors(const Check *check, const GPtrArray *functions, Layer *layer,
                                 GHashTable *cleared)
{
    Task *task = check->task;
    /* The layers below are not used, since their functions have lost their errors. */
    g_autoptr(GString) text = g_string_new(check->recipe->whole_text);
    g_string_append(
        text, "__attribute__((host, device)) void __gantry_use() {\n#line 1 \"" ADDRESSES "\"\n");
    GPtrArray *named = arena_list(task->arena);
    FOR_EACH (const char, name, functions) {
        const char *spelled = without_anonymous_namespaces(task->arena, name);
        if (strpbrk(spelled, "(<~"))
            continue;
        g_string_append_printf(text, "(void)&::%s;\n", spelled);
        words_add(named, name);
    }
    g_string_append(text, "}\n");
    const char *file = task_temporary(task, "gantry-probe");
    GPtrArray *argv = layer_start_command(task, check->recipe);
    WORDS_ADD(argv, "-fsyntax-only", "-fno-access-control", "-fno-spell-checking", "-ferror-limit",
              "0", "-Wno-fatal-errors", "-w", "-fno-caret-diagnostics");
    Outcome outcome;
    if (!file_write(file, (Span){text->str, text->len}, NULL) ||
        layer_run(task, check->recipe, "check a preamble", argv, file, check->dependencies,
                  &outcome) == LAYER_RUN_INTERRUPTED)
        return false;
    if (span_contains(outcome.err, "called by '__gantry_use'"))
        layer->why_not = "a function there has an error that clang reports only once it is used";
    GHashTable *failed = arena_set(task->arena);
    for (const char *at = outcome.err.data; (at = strstr(at, ADDRESSES ":"));)
        g_hash_table_add(failed,
                         GSIZE_TO_POINTER(g_ascii_strtoull(at += strlen(ADDRESSES ":"), NULL, 10)));
    for (gsize i = 0; i < named->len && !span_contains(outcome.err, "fatal error: "); i++)
        if (!g_hash_table_contains(failed, GSIZE_TO_POINTER(i + 1)))
            g_hash_table_add(cleared, named->pdata[i]);
    return true;
}

/* A name that is listed twice belongs to functions of which only one can have been named. */
static Span sort_functions(Arena *arena, const GPtrArray *functions, GHashTable *cleared)
{
    GHashTable *set = name_set_start(arena), *listed = arena_table(arena);
    FOR_EACH (const char, name, functions)
        if (!g_hash_table_add(listed, (void *)name))
            g_hash_table_remove(cleared, name);
    FOR_EACH (const char, name, functions) {
        const GPtrArray *identifiers = loaded_leading_identifiers(arena, name);
        if (g_hash_table_contains(cleared, name)) {
            name_set_add(set, span_of(arena_format(arena, LAYER_CLEARED "%s", name)));
            continue;
        }
        name_set_add(set, span_of(name));
        if (identifiers->len)
            name_set_add(set, span_of(identifiers->pdata[identifiers->len - 1]));
    }
    return name_set_finish(arena, set);
}

/* Gives false if that would change nothing. Sorting reads the whole layer, so it is done only for
 * one whose IR has turned out to differ. */
static bool sort_definitions(Task *task, const LayerRecipe *recipe, const Layer *layer)
{
    Span file;
    if (!file_map(task->arena, layer->path, &file, NULL))
        return false;
    Span sorted =
        pch_sort_definitions(task->arena, file, clang_pch_format(recipe->front_end->version));
    return sorted.data && file_replace(layer->path, sorted, 0600, NULL);
}

bool layer_check(Task *task, const LayerRecipe *recipe, const Survey *survey,
                 Dependencies *dependencies, Layer *layer)
{
    Check check = {task, recipe, write_probe(task, recipe, survey, dependencies), dependencies};
    Outcome plain, with_layer;
    Span plain_ir, layer_ir;
    if (!check.probe ||
        compile_probe(&check, recipe->below, 0, &plain, &plain_ir) == LAYER_RUN_INTERRUPTED ||
        compile_probe(&check, layer, strlen(recipe->text), &with_layer, &layer_ir) ==
            LAYER_RUN_INTERRUPTED)
        return false;
    if (difference_find(task->arena, plain_ir, layer_ir).line &&
        sort_definitions(task, recipe, layer) &&
        compile_probe(&check, layer, strlen(recipe->text), &with_layer, &layer_ir) ==
            LAYER_RUN_INTERRUPTED)
        return false;
    /* Clang colours the syntax of the lines that it quotes, but not with a precompiled header. */
    layer->why_not = describe(task->arena, "diagnostics",
                              span_of(messages_without_colour(task->arena, plain.err.data)),
                              span_of(messages_without_colour(task->arena, with_layer.err.data)))
                         ?: describe(task->arena, "IR", plain_ir, layer_ir);
    if (!layer->why_not && plain.status)
        layer->why_not = "code after them does not compile by itself";
    const GPtrArray *functions = list_user_functions(task->arena, layer, with_layer.out.data);
    GHashTable *cleared = arena_table(task->arena);
    bool judged = layer->why_not || !functions->len ||
                  !words_contain(WORDS("hip", "cuda"), recipe->front_end->language) ||
                  find_deferred_errors(&check, functions, layer, cleared);
    layer->user_functions = sort_functions(task->arena, functions, cleared);
    return judged;
}
