/* libFuzzer's entry to each parser that we wrote. FUZZ_TARGET names one. */
#include "args/args.h"
#include "args/response.h"
#include "cache/dependencies.h"
#include "cache/entry.h"
#include "formats/archive.h"
#include "formats/bitcode.h"
#include "formats/bundle.h"
#include "formats/depfile.h"
#include "formats/elf.h"
#include "formats/pch.h"
#include "plugins/manifest.h"
#include "clang/includes.h"
#include "clang/records.h"
#include "clang/repeats.h"
#include "clang/request.h"

#include "../../plugins/amdgpu/amdgpu.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *as_text(Arena *arena, Span input)
{
    return arena_take(arena, g_strndup(input.data, input.size));
}

static void fuzz_arguments(Arena *arena, Span input)
{
    GPtrArray *words = arena_list(arena), *again = arena_list(arena);
    if (!response_split(arena, "input", input, words, NULL))
        return;
    args_parse(arena, option_table_for_clang(arena), words_of(words), NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    words_quote(line, words_of(words));
    g_assert_true(response_split(arena, "quoted", span_of(line->str), again, NULL));
    g_assert_cmpstrv(words_of(again), words_of(words));
}

static void fuzz_manifest(Arena *arena, Span input)
{
    const Manifest *manifest = manifest_parse(
        arena, (Vocabulary){WORDS("host", "direct", "hip", "cuda", "openmp"), "clang"}, "input.ini",
        input);
    g_assert_true(manifest->problem || (manifest->module && manifest->toolchains->len));
}

G_GNUC_PRINTF(2, 3) static const char *format_text(const gantry_call *call, const char *format, ...)
{
    return arena_take(call->handle, FORMAT_VARIADIC(format));
}

G_GNUC_PRINTF(2, 3) static void format_error(const gantry_call *call, const char *format, ...)
{
    arena_take(call->handle, FORMAT_VARIADIC(format));
}

static Words some_processors(const gantry_call *call G_GNUC_UNUSED,
                             const char *triple G_GNUC_UNUSED)
{
    static const char *const names[] = {"gfx803", "gfx90a", "gfx11-generic", NULL};
    return names;
}

/* This stands in for the plugin's question to clang. Only gfx90a has features here. */
bool compiler_accepts(const gantry_call *call G_GNUC_UNUSED, const char *option)
{
    return strstr(option, "gfx90a");
}

static void fuzz_target_id(Arena *arena, Span input)
{
    const gantry_services services = {
        .error = format_error, .format = format_text, .processors = some_processors};
    const gantry_call call = {.core = &services, .handle = arena};
    GPtrArray *ids = arena_list(arena);
    FOR_EACH (const char, text, words_split(arena, as_text(arena, input), ",")) {
        const char *id = target_id_parse(&call, text);
        if (id && ids->len < 16) {
            g_assert_cmpstr(target_id_parse(&call, id), ==, id);
            words_add(ids, id);
        }
    }
    target_id_check(&call, words_of(ids));
}

static void fuzz_depfile(Arena *arena, Span input)
{
    GPtrArray *files = depfile_unique(arena, depfile_parse(arena, as_text(arena, input)));
    depfile_format(arena, "target", words_of(files), true);
}

static void fuzz_includes(Arena *arena, Span input)
{
    FOR_EACH (const Directive, directive, includes_scan(arena, input))
        g_assert_true(input.data[directive->end - 1] == '\n' && !strchr(directive->text, '\n'));
}

static void fuzz_diagnostics(Arena *arena, Span input)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    GHashTable *seen = arena_table(arena);
    repeats_filter(arena, seen, input, shown);
    g_assert_cmpmem(shown->str, shown->len, input.data, input.size);
    repeats_filter(arena, seen, input, shown);
}

static void fuzz_entry(Arena *arena, Span input)
{
    Span field;
    for (size_t index = 0; index < 4; index++)
        entry_field(input, index, &field);
    /* No random file has the right digests, so the dependencies also get the input as it is. */
    g_assert_true(entry_field(entry_encode(arena, &input, 1), 0, &field));
    Dependencies *dependencies = dependencies_new(arena, NULL);
    dependencies_add_stored(dependencies, field, true);
    records_contradict(dependencies);
    g_assert_cmpuint(dependencies_serialize(dependencies).size, <=, input.size);
}

static void fuzz_bitcode(Arena *arena, Span input)
{
    Bitcode bitcode;
    if (bitcode_read(arena, input, &bitcode))
        FOR_EACH (const BitcodeSymbol, symbol, bitcode.symbols)
            g_assert_nonnull(symbol->name);
}

static void fuzz_pch(Arena *arena, Span input)
{
    static const PchFormat clang_22 = {22, 82, 8};
    Span sorted = pch_sort_definitions(arena, input, &clang_22);
    if (sorted.data)
        g_assert_cmpuint(sorted.size, ==, input.size);
}

static void fuzz_object(Arena *arena, Span input)
{
    GPtrArray *entries = bundle_entries(arena, input);
    FOR_EACH (const BundleEntry, entry, entries)
        bundle_id_arch(entry->id);
    elf_symbols(arena, input);
    elf_fill_section(arena, input, ".hip_fatbin", span_of("contents"));
    BundleEntry host = {"host", input};
    g_ptr_array_set_size(entries, MIN((gint)entries->len, 4));
    g_ptr_array_add(entries, &host);
    bundle_entries(arena, bundle_write_object(arena, entries));
}

static void fuzz_bundle(Arena *arena, Span input)
{
    fuzz_object(arena, input);
    if (archive_recognize(input))
        FOR_EACH (const ArchiveMember, member, archive_members(arena, input))
            if (member->contents.data)
                fuzz_object(arena, member->contents);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(Arena *arena, Span input);
    } targets[] = {
        {"arguments", fuzz_arguments}, {"manifest", fuzz_manifest},
        {"target-id", fuzz_target_id}, {"depfile", fuzz_depfile},
        {"includes", fuzz_includes},   {"diagnostics", fuzz_diagnostics},
        {"entry", fuzz_entry},         {"bundle", fuzz_bundle},
        {"bitcode", fuzz_bitcode},     {"pch", fuzz_pch},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0) {
            targets[i].run(arena, (Span){(const char *)data, size});
            return 0;
        }
    }
    g_error("FUZZ_TARGET names no target");
}
