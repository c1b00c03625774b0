/* The driver resolves -Xarch_ itself, and most options then go to clang bare. Machine options go to
 * a device's pass as the user gave them, since clang treats them by side:
 *
 * - That pass also parses the host's code, with the host's triple and features. So it must see -m32
 *   and -Xarch_host -mavx2, or else a struct that depends on __AVX2__ would have two layouts.
 * - OpenMP takes a bare machine option for the host's, and keeps it from the device. */
#include "clang/machine_options.h"

bool is_machine_option(const Arg *arg)
{
    return strncmp(arg->as.name, "-m", 2) == 0 && !g_str_has_prefix(arg->as.name, "-mllvm") &&
           !(arg->flags & (OPTION_OURS | OPTION_HOST_ONLY));
}

/* Clang 18 to 23 reject these behind -Xarch_, so they go bare to the side that they are for. */
static bool can_keep_side(const Arg *arg)
{
    return !words_contain(WORDS("-m16", "-m32", "-m64", "-mx32", "-maix32", "-maix64", "-miamcu",
                                "-mno-iamcu", "-mbig-endian", "-mlittle-endian", "-mlvi-cfi",
                                "-mseses", "-mqdsp6-compat",
                                "-msmall-data-limit=", "-msmall-data-threshold="),
                          arg->as.name);
}

static Arg *for_side(Arena *arena, const char *selector, const Arg *selecting)
{
    GPtrArray *words = arena_list(arena);
    WORDS_ADD(words, selector, selecting->inner->as.words[0]);
    Arg *arg = arena_take(arena, g_memdup2(selecting, sizeof *selecting));
    arg->as.words = words_of(words);
    return arg;
}

const ArgList *machine_options_by_side(const Target *device)
{
    Arena *arena = device->context->arena;
    /* A target's arguments are in the command's order, so all three lists are walked together. */
    const Arg *const *own = device->args->pdata, *const *hosts = device->targets->host->args->pdata;
    GPtrArray *args = arena_list(arena);
    FOR_EACH (const Arg, given, device->context->args) {
        const Arg *arg = given->inner ?: given;
        bool is_machine = is_machine_option(arg),
             keeps_side = is_machine && given->inner && can_keep_side(arg);
        bool is_own = *own == arg || (is_machine && !given->inner);
        if (keeps_side && *hosts == arg)
            g_ptr_array_add(args, for_side(arena, "-Xarch_host", given));
        own += *own == arg;
        hosts += *hosts == arg;
        if (is_own && !g_hash_table_contains(device->dropped, arg))
            g_ptr_array_add(args,
                            keeps_side ? for_side(arena, "-Xarch_device", given) : (void *)arg);
    }
    return args_index(arena, args);
}
