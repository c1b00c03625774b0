#include "formats/builtins.h"

#include "formats/archive.h"
#include "formats/bundle.h"
#include "formats/depfile.h"
#include "formats/elf.h"
#include "process/task.h"

#include <sys/wait.h>

/* OUTPUT FORMAT [ID FILE]...; FORMAT is an alignment, "object", or what starts a comment. */
static bool bundle(Arena *arena, Words words, GError **error)
{
    GPtrArray *entries = arena_list(arena);
    for (Words pair = words + 2; *pair; pair += 2) {
        BundleEntry *entry = ARENA_NEW(arena, BundleEntry);
        entry->id = pair[0];
        if (!file_read(arena, pair[1], &entry->contents, error))
            return false;
        g_ptr_array_add(entries, entry);
    }
    if (g_str_equal(words[1], "object"))
        return file_write(words[0], bundle_write_object(arena, entries), error);
    size_t alignment = MIN(g_ascii_strtoull(words[1], NULL, 10), 65536);
    return file_write(words[0],
                      alignment ? bundle_write_binary(arena, entries, alignment)
                                : bundle_write_text(arena, entries, words[1]),
                      error);
}

/* FILE [MEMBER ID OUTPUT]...; MEMBER is an index in a library. An empty ID gives an empty file. */
static bool unbundle(Arena *arena, Words words, GError **error)
{
    Span file;
    if (!file_map(arena, words[0], &file, error))
        return false;
    GPtrArray *members = archive_recognize(file) ? archive_members(arena, file) : NULL;
    for (Words request = words + 1; *request; request += 3) {
        uint64_t index = g_ascii_strtoull(request[0], NULL, 10);
        Span object = file, part = {*request[1] ? NULL : "", 0};
        if (members && index < members->len &&
            !archive_member_contents(arena, words[0], members->pdata[index], &object, error))
            return false;
        FOR_EACH (const BundleEntry, entry, bundle_entries(arena, object))
            if (g_str_equal(entry->id, request[1]))
                part = entry->contents;
        if (!part.data)
            return fail(error, "'%s' no longer holds %s; did it change during the link?", words[0],
                        request[1]);
        if (!file_write(request[2], part, error))
            return false;
    }
    return true;
}

/* SECTION OBJECT CONTENTS OUTPUT */
static bool embed(Arena *arena, Words words, GError **error)
{
    Span object, contents;
    if (!file_read(arena, words[1], &object, error) ||
        !file_read(arena, words[2], &contents, error))
        return false;
    if (!elf_sections(arena, object)->len)
        return fail(error, "the host's object cannot take device code afterwards");
    Span filled = elf_fill_section(arena, object, words[0], contents);
    /* A source with no kernel and no device variable registers no fat binary, and has no place for
     * one. */
    if (!filled.data && (span_contains(object, "RegisterFatBinary") ||
                         span_contains(object, "RegisterLinkedBinary")))
        return fail(error, "the host's object has no empty section %s", words[0]);
    return file_write(words[3], filled.data ? filled : object, error);
}

/* OBJECT DIGITS: a CUDA object with relocatable device code has a module ID, which is "__nv_" and
 * hexadecimal digits. This replaces those digits with the given ones, in the ID's own section and
 * in the names of symbols. */
static bool module_id(Arena *arena, Words words, GError **error)
{
    static const char prefix[] = "__nv_";
    Span object;
    if (!g_file_test(words[0], G_FILE_TEST_IS_REGULAR))
        return true;
    if (!file_read(arena, words[0], &object, error))
        return false;
    GArray *sections = elf_sections(arena, object);
    for (guint i = 0; i < sections->len; i++) {
        const ElfSection *section = &g_array_index(sections, ElfSection, i);
        if (!g_str_equal(section->name, "__nv_module_id") ||
            !span_has_prefix(section->contents, prefix))
            continue;
        const char *old = arena_copy_length(arena, section->contents.data, section->contents.size);
        size_t length = strlen(old), digits = MIN(length - strlen(prefix), strlen(words[1]));
        char *bytes = arena_take(arena, g_memdup2(object.data, object.size)),
             *end = bytes + object.size;
        for (char *at = bytes; (at = memmem(at, (size_t)(end - at), old, length + 1)); at += length)
            memcpy(at + strlen(prefix), words[1], digits);
        return file_write(words[0], (Span){bytes, object.size}, error);
    }
    return true;
}

/* PTX: with -fgpu-rdc, clang lists in an array what the host's code uses of other files. It
 * declares the kernels among those as plain functions, which nvlink refuses. This makes them
 * kernels. */
static bool declare_kernels(Arena *arena, Words words, GError **error)
{
    static const char as_function[] = ".extern .func ", array[] = " __clang_gpu_used_external[";
    Span ptx;
    if (!g_file_test(words[0], G_FILE_TEST_IS_REGULAR))
        return true;
    if (!file_read(arena, words[0], &ptx, error))
        return false;
    const char *list = strstr(ptx.data, array);
    if (!list)
        return true;
    GHashTable *used = arena_table(arena);
    list = arena_copy_length(arena, list, strcspn(list, ";"));
    FOR_EACH (const char, name, words_split(arena, list, "{, }"))
        g_hash_table_add(used, (void *)name);
    g_autoptr(GString) mended = g_string_new(NULL);
    const char *rest = ptx.data;
    for (const char *found; (found = strstr(rest, as_function));) {
        g_string_append_len(mended, rest, found - rest);
        rest = found + strlen(as_function);
        const char *name = arena_copy_length(arena, rest, strcspn(rest, "(\n"));
        g_string_append(mended,
                        g_hash_table_contains(used, name) ? ".extern .entry " : as_function);
    }
    return file_write(words[0], span_of(g_string_append(mended, rest)->str), error);
}

static void define_symbols(GString *text, const GPtrArray *undefined, const char *prefix)
{
    const char *last = "";
    FOR_EACH (const char, name, undefined) {
        if (!g_str_has_prefix(name, prefix) || g_str_equal(name, last) ||
            name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")])
            continue;
        g_string_append_printf(text, "  .globl %s\n  .protected %s\n  .type %s,%%object\n%s:\n",
                               name, name, name, name);
        last = name;
    }
}

/* SYMBOLS OUTPUT: with -fgpu-rdc, each object refers to the fat binary and its handle by names of
 * its own. This writes assembly that defines all such names in SYMBOLS, for one fat binary. */
static bool fat_binary_symbols(Arena *arena, Words words, GError **error)
{
    Span listing;
    if (!file_read(arena, words[0], &listing, error))
        return false;
    GPtrArray *undefined = words_split(arena, listing.data, "\n");
    words_sort(undefined);
    g_autoptr(GString) text = g_string_new("  .section .hip_gpubin_handle,\"aw\"\n  .p2align 3\n");
    define_symbols(text, undefined, "__hip_gpubin_handle");
    g_string_append(text, "  .zero 8\n  .section .hip_fatbin,\"a\",%progbits\n  .p2align 12\n");
    define_symbols(text, undefined, "__hip_fatbin");
    g_string_append(text, "  .section .note.GNU-stack,\"\",%progbits\n");
    return file_write(words[1], span_of(text->str), error);
}

/* OUTPUT phony|plain [TARGETS DEPFILE]...: one rule for each run of equal TARGETS. */
static bool depfile(Arena *arena, Words words, GError **error)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    for (Words pair = words + 2; *pair;) {
        const char *targets = *pair;
        GPtrArray *files = arena_list(arena);
        for (; *pair && g_str_equal(*pair, targets); pair += 2) {
            Span text;
            if (!file_read(arena, pair[1], &text, error))
                return false;
            words_add_all(files, words_of(depfile_parse(arena, text.data)));
        }
        g_string_append(rules,
                        depfile_format(arena, targets, words_of(depfile_unique(arena, files)),
                                       g_str_equal(words[1], "phony")));
    }
    return file_write(words[0], span_of(rules->str), error);
}

static const struct {
    const char *name;
    bool (*run)(Arena *arena, Words words, GError **error);
    unsigned fixed;  /* words that come first */
    unsigned repeat; /* words in each group after them; 0 if there are none */
} builtins[] = {
    {"bundle", bundle, 2, 2},
    {"unbundle", unbundle, 1, 3},
    {"embed", embed, 4, 0},
    {"fat-binary-symbols", fat_binary_symbols, 2, 0},
    {"depfile", depfile, 2, 2},
    {"module-id", module_id, 2, 0},
    {"declare-kernels", declare_kernels, 1, 0},
};

bool builtin_run(Arena *arena, Words words, GError **error)
{
    unsigned count = g_strv_length((char **)words) - 1;
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        unsigned fixed = builtins[i].fixed, repeat = builtins[i].repeat;
        if (g_str_equal(*words + strlen(BUILTIN_PREFIX), builtins[i].name) && count >= fixed &&
            (repeat ? (count - fixed) % repeat : count - fixed) == 0)
            return builtins[i].run(arena, words + 1, error);
    }
    return fail(error, "'%s' with %u arguments is no step of the driver's; -### prints real ones",
                *words, count);
}

static bool run_in_process(Task *task, const Command *command, Outcome *outcome)
{
    g_autoptr(GError) error = NULL;
    *outcome = OUTCOME_QUIET;
    if (builtin_run(task->arena, words_of(command->argv) + 1, &error))
        return true;
    GString *message = g_string_new(NULL);
    message_append(message, task->context->colour, "error", error->message);
    *outcome = (Outcome){W_EXITCODE(1, 0), span_of(""), span_take(task->arena, message), {NULL, 0}};
    return false;
}

Command *builtin_add_command(Binder *binder, const char *name)
{
    Command *command = binder_add_command(binder, binder->context->self);
    words_add(command->argv, arena_format(binder->context->arena, BUILTIN_PREFIX "%s", name));
    command->run = run_in_process;
    return command;
}
