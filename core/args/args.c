#include "args/args.h"

#include "support/error.h"

#include <string.h>

static int following_words(const Option *option, const char *word)
{
    static const int counts[] = {[FORM_SEPARATE] = 1,
                                 [FORM_JOINED_AND_SEPARATE] = 1,
                                 [FORM_TWO_VALUES] = 2,
                                 [FORM_THREE_VALUES] = 3};
    return option->form == FORM_JOINED_OR_SEPARATE ? g_str_equal(word, option->name)
                                                   : counts[option->form];
}

static Arg *new_arg(Arena *arena, Words words, size_t count, const char *name, const char *value)
{
    /* One block holds the argument and its words. */
    Arg *arg = arena_take(arena, g_malloc0(sizeof(Arg) + (count + 1) * sizeof(char *)));
    memcpy(arg + 1, (const void *)words, count * sizeof(char *));
    arg->as = (gantry_arg){sizeof(gantry_arg), name, value, (Words)(arg + 1)};
    return arg;
}

static Arg *parse_unlisted(Arena *arena, Words words)
{
    const char *equals = strchr(*words, '=');
    if (!equals)
        return new_arg(arena, words, 1, *words, "");
    const char *name = arena_copy_length(arena, *words, (size_t)(equals + 1 - *words));
    return new_arg(arena, words, 1, name, equals + 1);
}

static Arg *parse_one(Arena *arena, const OptionTable *table, Words words, GError **error)
{
    const char *word = *words;
    if (word[0] != '-' || !word[1])
        return new_arg(arena, words, 1, "", word);
    const Option *option = option_table_match(table, word);
    if (!option)
        return parse_unlisted(arena, words);

    size_t following = (size_t)following_words(option, word);
    for (size_t i = 1; i <= following; i++) {
        if (!words[i]) {
            fail(error, "argument to '%s' is missing (expected %zu value%s)", word, following,
                 following > 1 ? "s" : "");
            return NULL;
        }
    }
    bool separate = following && option->form != FORM_JOINED_AND_SEPARATE;
    const char *name = option->alias_of ? option->alias_of : option->name;
    Arg *arg = new_arg(arena, words, 1 + following, name,
                       separate ? words[1] : word + strlen(option->name));
    const Option *usual = option_table_find(table, name);
    arg->flags = option->flags | (usual ? usual->flags : 0);
    return arg;
}

static bool parse_inner(Arena *arena, const OptionTable *table, Arg *arg, GError **error)
{
    Words words = arg->as.words;
    arg->inner = parse_one(arena, table, words + 1, NULL);
    if (!arg->inner)
        return fail(error, "'%s %s' lacks a value: %s takes one word, so join the value to it",
                    words[0], words[1], words[0]);
    if (arg_is_input(arg->inner))
        return fail(error, "'%s %s': %s takes an option, not a file", words[0], words[1], words[0]);
    return true;
}

ArgList *args_index(Arena *arena, const GPtrArray *items)
{
    ArgList *args = ARENA_NEW(arena, ArgList);
    *args = (ArgList){(const Arg *const *)items->pdata, arena_table(arena)};
    /* In a run of one option, such as -D, only the last needs a place. */
    for (const Arg *const *place = args->pdata; *place; place++)
        if (!place[1] || place[1]->as.name != place[0]->as.name)
            g_hash_table_insert(args->last, (void *)(*place)->as.name, (void *)place);
    return args;
}

ArgList *args_parse(Arena *arena, const OptionTable *table, Words words, GError **error)
{
    GPtrArray *args = arena_list(arena);
    bool only_inputs = false;
    while (*words) {
        /* Compilers ignore empty arguments. */
        if (!**words || (!only_inputs && g_str_equal(*words, "--"))) {
            only_inputs |= **words != '\0';
            words++;
            continue;
        }
        /* After "--", a file whose name starts with a dash must not pass for an option later. */
        const char *file = only_inputs && **words == '-' && (*words)[1]
                               ? arena_format(arena, "./%s", *words)
                               : NULL;
        Arg *arg = parse_one(arena, table, file ? WORDS(file) : words, error);
        if (!arg || (arg->flags & OPTION_SELECTOR && !parse_inner(arena, table, arg, error)))
            return NULL;
        g_ptr_array_add(args, arg);
        words += g_strv_length((char **)arg->as.words);
    }
    return args_index(arena, args);
}

bool arg_is(const Arg *arg, const char *name)
{
    return arg && g_str_equal(arg->as.name, name);
}

bool arg_is_input(const Arg *arg)
{
    return !*arg->as.name;
}

const Arg *args_last(const ArgList *args, Words names)
{
    const Arg *const *last = NULL;
    for (; *names; names++) {
        const Arg *const *place = (const Arg *const *)g_hash_table_lookup(args->last, *names);
        if (place && (!last || place > last))
            last = place;
    }
    return last ? *last : NULL;
}

const Arg *args_last_with_flag(const ArgList *args, OptionFlags flag)
{
    const Arg *last = NULL;
    FOR_EACH (const Arg, arg, args)
        if (arg->flags & flag)
            last = arg;
    return last;
}

const char *args_value(const ArgList *args, const char *name)
{
    const Arg *arg = args_last(args, WORDS(name));
    return arg ? arg->as.value : NULL;
}

bool args_flag(const ArgList *args, const char *on, const char *off, bool otherwise)
{
    const Arg *arg = args_last(args, WORDS(on, off));
    return arg ? arg_is(arg, on) : otherwise;
}
