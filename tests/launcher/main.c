/* vulkan-launch runs entry points of a module that Gantry built, knowing only its --reflect file.
 * This file is the command line, and launch.c does what the reflection says. */
#include "program.h"
#include "values.h"

static const char usage[] =
    "Usage: vulkan-launch [--validate] MODULE REFLECTION LAUNCH [--then LAUNCH]...\n"
    "\n"
    "  --validate            run under Khronos' validation layer, and fail if it complains\n"
    "A LAUNCH is made of:\n"
    "  --entry=NAME          the entry point (default: the first)\n"
    "  --groups=X[,Y[,Z]]    the number of workgroups (default: 1)\n"
    "  --size=X[,Y[,Z]]      the threads in one (default: what the source fixes, else 1)\n"
    "  VALUE                 the next argument or binding; for local memory, its size in bytes\n"
    "  NAME=VALUE            an argument, binding, variable or specialization constant\n"
    "  --time=COUNT          dispatch it COUNT times, and print the quickest one's seconds\n"
    "  --print=NAME[:TYPE]   afterwards, print a buffer or variable; NAME may be a position\n"
    "  --save=NAME:FILE      afterwards, write its bytes to a file\n"
    "A VALUE is @FILE, or items of the form [TYPE:]NUMBER[..LAST][*COUNT] joined by commas.\n"
    "A TYPE is f32, f64, or i, u or x (hexadecimal) with 8, 16, 32 or 64; at first it is i32.\n";

static void free_value(void *value)
{
    g_byte_array_unref(value);
}

/* The value of that name, which starts out empty. */
static GByteArray *value_named(GHashTable *values, const char *name)
{
    if (!g_hash_table_contains(values, name))
        g_hash_table_insert(values, g_strdup(name), g_byte_array_new());
    return g_hash_table_lookup(values, name);
}

static const char *option_value(const char *word, const char *option)
{
    return g_str_has_prefix(word, option) ? word + strlen(option) : NULL;
}

static gboolean parse_extent(const char *text, uint32_t extent[3], GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!values_parse(text, bytes, error))
        return FALSE;
    if (bytes->len == 0 || bytes->len > 3 * sizeof *extent)
        return FAIL(error, "'%s' is not one to three numbers", text);
    extent[1] = extent[2] = 1;
    memcpy(extent, bytes->data, bytes->len);
    return TRUE;
}

static gboolean parse_word(const char *word, Launch *launch, guint *position, GError **error)
{
    const char *text;
    if ((text = option_value(word, "--entry="))) {
        launch->entry = text;
        return TRUE;
    }
    if ((text = option_value(word, "--groups=")))
        return parse_extent(text, launch->groups, error);
    if ((text = option_value(word, "--size=")))
        return parse_extent(text, launch->group_size, error);
    if ((text = option_value(word, "--time="))) {
        guint64 count = 0;
        gboolean parsed = g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT32, &count, error);
        launch->repeats = count;
        return parsed;
    }
    if ((text = option_value(word, "--print=")) || (text = option_value(word, "--save="))) {
        g_autofree char *name = g_strndup(text, strcspn(text, ":"));
        return value_named(launch->values, name) != NULL;
    }
    if (g_str_has_prefix(word, "--"))
        return FAIL(error, "unknown option '%s'; see --help", word);

    const char *equals = word[0] == '@' ? NULL : strchr(word, '=');
    g_autofree char *name =
        equals ? g_strndup(word, equals - word) : g_strdup_printf("%u", (*position)++);
    return values_parse(equals ? equals + 1 : word, value_named(launch->values, name), error);
}

static gboolean write_output(const char *word, GHashTable *values, GError **error)
{
    const char *print = option_value(word, "--print=");
    const char *save = option_value(word, "--save=");
    if (!print && !save)
        return TRUE;
    g_auto(GStrv) parts = g_strsplit(print ? print : save, ":", 2);
    if (g_strv_length(parts) < (print ? 1 : 2))
        return FAIL(error, "'%s' is incomplete; see --help", word);
    const GByteArray *value = value_named(values, parts[0]);
    if (print)
        return values_print(parts[0], parts[1] ? parts[1] : "i32", value, error);
    return g_file_set_contents(parts[1], (const char *)value->data, value->len, error);
}

static gboolean run_launch(Program *program, char **words, char **end, GError **error)
{
    g_autoptr(GHashTable) values =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
    Launch launch = {.groups = {1, 1, 1}, .values = values};
    guint position = 0;
    for (char **word = words; word < end; word++)
        if (!parse_word(*word, &launch, &position, error))
            return FALSE;
    if (!program_launch(program, &launch, error))
        return FALSE;
    if (launch.repeats)
        printf("seconds = %f\n", launch.seconds);
    for (char **word = words; word < end; word++)
        if (!write_output(*word, values, error))
            return FALSE;
    return TRUE;
}

static gboolean run_launches(Program *program, char **words, GError **error)
{
    char **end = words;
    while (*end && !g_str_equal(*end, "--then"))
        end++;
    return run_launch(program, words, end, error) &&
           (!*end || run_launches(program, end + 1, error));
}

int main(int argc, char **argv)
{
    gboolean validate = argc > 1 && g_str_equal(argv[1], "--validate");
    char **words = argv + 1 + validate;
    if (g_strv_contains((const char *const *)argv, "--help")) {
        fputs(usage, stdout);
        return 0;
    }
    if (g_strv_length(words) < 2) {
        fputs(usage, stderr);
        return 1;
    }

    g_autoptr(GError) error = NULL;
    Program program;
    gboolean ran = program_load(&program, words[0], words[1], validate, &error) &&
                   run_launches(&program, words + 2, &error);
    program_unload(&program);
    if (!ran)
        g_printerr("vulkan-launch: error: %s\n", error->message);
    return !ran || program.host.complaints;
}
