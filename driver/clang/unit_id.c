/* A compilation unit's ID (-cuid=) makes its static device symbols unique in a program.
 *
 * It hashes the source's name, the output's name and the options that can change code, so that two
 * objects from one source differ. It leaves out the working folder, so that a build is the same
 * anywhere, and the archs, so that adding one leaves the others cached. With a clang whose own IDs
 * depend on the folder, ours do too, since projects rely on that. */
#include "clang/tool.h"

#include "support/digest.h"

/* Pairs of a prefix and what stands for it. The first prefix is the working folder. */
static GPtrArray *prefix_maps(const Targets *targets)
{
    Arena *arena = targets->context->arena;
    GPtrArray *maps = arena_list(arena);
    WORDS_ADD(maps, arena_take(arena, g_get_current_dir()), ".");
    FOR_EACH (const Arg, arg, targets->context->args) {
        const char *equals = strchr(arg->as.value, '=');
        if (g_str_has_suffix(arg->as.name, "-prefix-map=") && equals)
            WORDS_ADD(maps,
                      arena_copy_length(arena, arg->as.value, (size_t)(equals - arg->as.value)),
                      equals + 1);
    }
    return maps;
}

static Digest add_word(Digest digest, Words maps, const char *word)
{
    g_autoptr(GString) text = g_string_new(word);
    for (Words map = maps; *map; map += 2)
        if (strlen(map[0]) > 1)
            g_string_replace(text, map[0], map[1], 0);
    return digest_add(digest, text->str);
}

static Digest options_digest(const Targets *targets, Words maps)
{
    Digest digest = add_word((Digest){0}, maps, targets->request->output ?: "");
    if (clang_profile(targets)->unit_id_has_folder)
        digest = add_word(digest, maps + 2, *maps);
    FOR_EACH (const Arg, arg, targets->context->args) {
        bool for_one_arch =
            arg->inner && registry_for_arch(targets->context->registry, ~0U, arg->as.value);
        if (arg_is_input(arg) || for_one_arch || (arg->inner ?: arg)->flags & OPTION_NEUTRAL)
            continue;
        for (Words word = arg->as.words; *word; word++)
            digest = add_word(digest, maps, *word);
    }
    return digest;
}

static GHashTable *assign_ids(const Targets *targets)
{
    const char *given = args_value(targets->context->args, "-cuid=");
    const char *method = args_value(targets->context->args, "-fuse-cuid=") ?: "hash";
    if (!words_contain(WORDS("hash", "random", "none"), method))
        fail(&targets->context->error,
             "invalid value '%s' in -fuse-cuid=; use hash, random or none", method);
    Words maps = words_of(prefix_maps(targets));
    Digest options = options_digest(targets, maps);
    if (g_str_equal(method, "random"))
        options = digest_add(options, arena_take(targets->context->arena, g_uuid_string_random()));
    GHashTable *taken = arena_table(targets->context->arena);
    GHashTable *ids = arena_set(targets->context->arena);
    FOR_EACH (const Input, input, targets->request->inputs) {
        if (!targets_claim(targets, input))
            continue;
        g_hash_table_insert(ids, (void *)input, (void *)given);
        if (given || g_str_equal(method, "none"))
            continue;
        /* A source that is named twice makes two units. */
        const char *before = g_hash_table_lookup(taken, input->path);
        Digest digest = digest_add(add_word(options, maps, input->path), before ?: "");
        const char *id = digest_text(targets->context->arena, digest) + 16;
        g_hash_table_insert(taken, (void *)input->path, (void *)id);
        g_hash_table_insert(ids, (void *)input, (void *)id);
    }
    return ids;
}

const char *unit_id_of(const Targets *targets, const Input *source)
{
    GHashTable **ids =
        (GHashTable **)context_memory(targets->context, "driver: unit IDs", sizeof(void *));
    if (!*ids && targets->model)
        *ids = assign_ids(targets);
    return *ids ? g_hash_table_lookup(*ids, source) : NULL;
}
