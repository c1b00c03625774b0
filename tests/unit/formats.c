#include "unit.h"

#include "cache/entry.h"
#include "formats/bundle.h"
#include "formats/depfile.h"

static void test_depfile_round_trip(void)
{
    for (int round = 0; round < 1000; round++) {
        g_autoptr(Arena) arena = arena_new();
        GPtrArray *files = arena_list(arena);
        /* Make has no way to end a name in a backslash. */
        for (int i = 0; i < 20; i++)
            words_add(files, arena_format(arena, "%s.h", random_word(arena, "a #$\\:")));
        GPtrArray *parsed =
            depfile_parse(arena, depfile_format(arena, "target", words_of(files), false));
        g_assert_cmpstrv(words_of(parsed), words_of(files));
    }
}

static void test_bundle_round_trip(void)
{
    g_autoptr(Arena) arena = arena_new();
    BundleEntry host = {"host-x86_64-unknown-linux-gnu-", {"", 0}};
    BundleEntry device = {"hipv4-a-b-c--proc-generic:feature-", span_of("code")};
    GPtrArray *entries = arena_list(arena);
    g_ptr_array_add(entries, &host);
    g_ptr_array_add(entries, &device);
    Span file = bundle_write_binary(arena, entries, 4096);
    const BundleEntry *read = bundle_entries(arena, file)->pdata[1];
    g_assert_cmpstr(bundle_id_arch(read->id), ==, "proc-generic:feature-");
    g_assert_cmpint(read->contents.data - file.data, ==, 4096);
    g_assert_cmpmem(read->contents.data, read->contents.size, "code", 4);
    g_assert_cmpuint(bundle_entries(arena, (Span){file.data, file.size - 1})->len, ==, 1);
}

static void test_entry_damage(void)
{
    g_autoptr(Arena) arena = arena_new();
    Span fields[] = {span_of("first"), span_of(""), span_of("12345678")}, field;
    Span file = entry_encode(arena, fields, G_N_ELEMENTS(fields));
    g_assert_true(entry_field(file, 2, &field));
    g_assert_false(entry_field(file, 3, &field));
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        char *damaged = arena_take(arena, g_memdup2(file.data, file.size));
        damaged[bit / 8] ^= (char)(1 << bit % 8);
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            if (entry_field((Span){damaged, file.size}, i, &field))
                g_assert_cmpstr(field.data, ==, fields[i].data);
    }
}

void add_format_tests(void)
{
    g_test_add_func("/formats/depfile-round-trip", test_depfile_round_trip);
    g_test_add_func("/formats/bundle-round-trip", test_bundle_round_trip);
    g_test_add_func("/formats/entry-damage", test_entry_damage);
}
