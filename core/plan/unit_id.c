/* A compilation unit's ID (-cuid=) makes its static device symbols unique in a program.
 *
 * It hashes the source's name, the output's name and the options that can change code, so that two
 * objects from one source differ. It leaves out the working folder, so that a build is the same
 * anywhere, and the archs, so that adding one leaves the others cached. */
#include "plan/planner.h"

/* Pairs of a prefix and what stands for it. */
static GPtrArray *prefix_maps(const Planner *planner)
{
    Arena *arena = planner->arena;
    GPtrArray *maps = arena_list(arena);
    WORDS_ADD(maps, arena_take(arena, g_get_current_dir()), ".");
    FOR_EACH (const Arg, arg, planner->args) {
        const char *equals = strchr(arg->as.value, '=');
        if (g_str_has_suffix(arg->as.name, "-prefix-map=") && equals)
            WORDS_ADD(maps,
                      arena_copy_length(arena, arg->as.value, (size_t)(equals - arg->as.value)),
                      equals + 1);
    }
    return maps;
}

static Digest add_word(Digest digest, const GPtrArray *maps, const char *word)
{
    g_autoptr(GString) text = g_string_new(word);
    for (Words map = words_of(maps); *map; map += 2)
        if (strlen(map[0]) > 1)
            g_string_replace(text, map[0], map[1], 0);
    return digest_add(digest, text->str);
}

static Digest options_digest(const Planner *planner, const GPtrArray *maps)
{
    Digest digest = add_word((Digest){0}, maps, planner->request.output ?: "");
    FOR_EACH (const Arg, arg, planner->args) {
        bool for_one_arch = arg->inner && registry_for_arch(planner->registry, ~0U, arg->as.value);
        if (arg_is_input(arg) || for_one_arch || (arg->inner ?: arg)->flags & OPTION_NEUTRAL)
            continue;
        for (Words word = arg->as.words; *word; word++)
            digest = add_word(digest, maps, *word);
    }
    return digest;
}

void unit_ids_assign(Planner *planner)
{
    const char *given = args_value(planner->args, "-cuid=");
    const char *method = args_value(planner->args, "-fuse-cuid=") ?: "hash";
    if (!words_contain(WORDS("hash", "random", "none"), method))
        fail(&planner->error, "invalid value '%s' in -fuse-cuid=; use hash, random or none",
             method);
    GPtrArray *maps = prefix_maps(planner);
    Digest options = options_digest(planner, maps);
    if (g_str_equal(method, "random"))
        options = digest_add(options, arena_take(planner->arena, g_uuid_string_random()));
    GHashTable *taken = arena_table(planner->arena);
    FOR_EACH (Input, input, planner->request.inputs) {
        if (!planner_claims(planner, input))
            continue;
        input->unit_id = given;
        if (given || g_str_equal(method, "none"))
            continue;
        /* A source that is named twice makes two units. */
        const char *before = g_hash_table_lookup(taken, input->path);
        Digest digest = digest_add(add_word(options, maps, input->path), before ?: "");
        input->unit_id = digest_text(planner->arena, digest) + 16;
        g_hash_table_insert(taken, (void *)input->path, (void *)input->unit_id);
    }
}
