/* Parses the command line. GOption takes no joined short options, so -O is picked out first. */
#include "options.h"

#include "ir/diagnostics.h"
#include "spirv/module.h"

static bool parse_version(const char *text, uint32_t *version, GError **error)
{
    guint64 minor;
    if (!g_str_has_prefix(text, "1.") ||
        !g_ascii_string_to_unsigned(text + 2, 10, 0, 6, &minor, NULL)) {
        g_set_error(error, CODEGEN_ERROR, 0, "unknown SPIR-V version '%s'; choose 1.0 to 1.6",
                    text);
        return false;
    }
    *version = SPIRV_VERSION(1, minor);
    return true;
}

static GStrv take_optimization(Options *options, char **arguments)
{
    GPtrArray *rest = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    options->optimization = 2;
    for (char **next = arguments; *next; next++) {
        const char *word = *next;
        if (g_str_has_prefix(word, "-O") && word[2] >= '0' && word[2] <= '3' && !word[3])
            options->optimization = word[2] - '0';
        else
            g_ptr_array_add(rest, g_strdup(word));
    }
    return (GStrv)g_ptr_array_free(rest, FALSE);
}

bool options_parse(Options *options, char **arguments, GError **error)
{
    g_autofree char *version = NULL;
    g_auto(GStrv) inputs = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "Write the module to FILE; - is the standard output", "FILE"},
        {"assembly", 'S', 0, G_OPTION_ARG_NONE, &options->assembly, "Write SPIR-V assembly", NULL},
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &options->target,
         "Choose the flavour by TRIPLE, not by the input's own", "TRIPLE"},
        {"spirv-version", 0, 0, G_OPTION_ARG_FILENAME, &version, "Write this version of SPIR-V",
         "1.N"},
        {"reflect", 0, 0, G_OPTION_ARG_FILENAME, &options->reflect,
         "Describe the entry points in FILE, as JSON (Vulkan)", "FILE"},
        {"denormals", 0, 0, G_OPTION_ARG_FILENAME, &options->denormals,
         "Set the mode for denormal floats (Vulkan)", "MODE"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &options->source, "Call the input NAME in errors",
         "NAME"},
        {"recompile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->recompile,
         "One word of the clang command that made the input. After an error, it is run with -g "
         "to find the line",
         "WORD"},
        {"no-validate", 0, 0, G_OPTION_ARG_NONE, &options->no_validate, "Skip the validator", NULL},
        {"print-ir", 0, 0, G_OPTION_ARG_NONE, &options->print_ir,
         "Print each function as it is lowered", NULL},
        {"print-after", 0, 0, G_OPTION_ARG_FILENAME, &options->print_after,
         "Print the LLVM IR that STAGE leaves; an unknown name lists the stages", "STAGE"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs, NULL, NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("INPUT -o OUTPUT");
    g_option_context_set_summary(context,
                                 "Translates LLVM IR (.bc or .ll) to SPIR-V.\n"
                                 "-O0 to -O3 say how much a flavour that optimises does so.");
    g_option_context_add_main_entries(context, entries, NULL);

    g_auto(GStrv) rest = take_optimization(options, arguments);
    if (!g_option_context_parse_strv(context, &rest, error))
        return false;
    if (options->version)
        return true;
    if (!inputs || inputs[1] || !options->output) {
        g_set_error(error, CODEGEN_ERROR, 0, "expected one input file and -o OUTPUT; see --help");
        return false;
    }
    options->input = g_strdup(inputs[0]);
    return !version || parse_version(version, &options->spirv_version, error);
}

void options_clear(Options *options)
{
    g_free(options->input);
    g_free(options->output);
    g_free(options->source);
    g_strfreev(options->recompile);
    g_free(options->target);
    g_free(options->reflect);
    g_free(options->denormals);
    g_free(options->print_after);
}
