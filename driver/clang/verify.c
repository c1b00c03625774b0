#include "clang/verify.h"

#include "formats/depfile.h"
#include "formats/elf.h"
#include "support/error.h"
#include "clang/difference.h"
#include "clang/messages.h"

#include <sys/wait.h>
#include <unistd.h>

/* Depfiles count by their entries, since lines are broken in other places. */
static Span read_output(Arena *arena, const char *path)
{
    Span contents = {NULL, 0};
    if (file_read(arena, path, &contents, NULL) && g_str_equal(path_extension(path), "d"))
        return span_of(words_join(arena, "\n", words_of(depfile_parse(arena, contents.data))));
    return contents;
}

Snapshot verify_start(Task *task, Words outputs, const Outcome *outcome)
{
    Snapshot snapshot = {outputs, arena_list(task->arena), *outcome};
    for (; *outputs; outputs++) {
        Span *contents = ARENA_NEW(task->arena, Span);
        *contents = read_output(task->arena, *outputs);
        g_ptr_array_add(snapshot.contents, contents);
        unlink(*outputs);
    }
    return snapshot;
}

static bool is_bitcode(Span contents)
{
    return g_str_has_prefix(contents.data, "BC\xc0\xde");
}

/* An object or bitcode as LLVM's tools print it. Anything else comes back as it is. */
static Span listing_of(Task *task, const char *llvm_folder, Span contents)
{
    const char *file = task_temporary(task, "listed");
    if (!llvm_folder || !(is_bitcode(contents) || elf_sections(task->arena, contents)->len) ||
        !file_write(file, contents, NULL))
        return contents;
    Words for_bitcode =
        WORDS(arena_format(task->arena, "%s/opt", llvm_folder), "-S", "--discard-value-names");
    Words for_object =
        WORDS(arena_format(task->arena, "%s/llvm-objdump", llvm_folder), "--disassemble", "-");
    Invocation invocation = {.activity = "list",
                             .argv = is_bitcode(contents) ? for_bitcode : for_object,
                             .stdin_path = file};
    Outcome listed;
    return task_spawn(task, &invocation, &listed) ? listed.out : contents;
}

static const char *compare_text(Arena *arena, const char *what, Span fast, Span plain)
{
    Difference difference = difference_find(arena, fast, plain);
    if (!difference.line)
        return NULL;
    return arena_format(arena, "%s, on line %zu\n  Gantry's: %.300s\n  plain:    %.300s", what,
                        difference.line, difference.left, difference.right);
}

/* A pass makes a new name unique with a number, as in .Lstr.12, and counts from another start when
 * it works on IR from a file. */
static size_t length_without_number(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot[1] && !dot[1 + strspn(dot + 1, G_CSET_DIGITS)] ? (size_t)(dot - name)
                                                                     : strlen(name);
}

static bool have_same_symbols(Arena *arena, Span fast, Span plain)
{
    const GArray *ours = elf_symbols(arena, fast), *theirs = elf_symbols(arena, plain);
    for (guint i = 0; ours->len == theirs->len && i < ours->len; i++) {
        const ElfSymbol *one = &g_array_index(ours, ElfSymbol, i);
        const ElfSymbol *other = &g_array_index(theirs, ElfSymbol, i);
        size_t length = one->is_local ? length_without_number(one->name) : strlen(one->name);
        if (length !=
                (other->is_local ? length_without_number(other->name) : strlen(other->name)) ||
            memcmp(one->name, other->name, length) != 0 ||
            memcmp(&one->entry, &other->entry, sizeof one->entry) != 0)
            return false;
    }
    return ours->len == theirs->len;
}

/* The section that differs between two objects; "" if none does, and NULL for other files.
 *
 * .llvm_addrsig lists the symbols whose addresses count, so that a linker does not merge them. In a
 * compile in one go it may also name a symbol that only discarded code referred to. */
static const char *find_changed_section(Arena *arena, Span fast, Span plain)
{
    const GArray *ours = elf_sections(arena, fast), *theirs = elf_sections(arena, plain);
    if (!ours->len || ours->len != theirs->len)
        return NULL;
    for (guint i = 0; i < ours->len; i++) {
        const ElfSection *one = &g_array_index(ours, ElfSection, i);
        const ElfSection *other = &g_array_index(theirs, ElfSection, i);
        size_t length = length_without_number(one->name);
        if (length != length_without_number(other->name) ||
            memcmp(one->name, other->name, length) != 0 ||
            (!words_contain(WORDS(".llvm_addrsig", ".symtab", ".strtab"), one->name) &&
             difference_find(arena, one->contents, other->contents).line))
            return one->name;
    }
    return have_same_symbols(arena, fast, plain) ? "" : ".symtab";
}

static gboolean renumber(const GMatchInfo *match, GString *text, void *numbers)
{
    char *name = g_match_info_fetch(match, 0);
    size_t length = length_without_number(name);
    while (*name != '@' && g_ascii_isdigit(name[length - 1]))
        length--;
    g_string_append_len(text, name, (gssize)length);
    guint number =
        GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name)) ?: g_hash_table_size(numbers) + 1;
    g_string_append_printf(text, ".%u", number);
    g_hash_table_insert(numbers, name, GUINT_TO_POINTER(number));
    return FALSE;
}

/* Numbers the names of globals in the order in which they first appear. In PTX, a name that LLVM
 * made has _$_ for each dot, and its number comes straight after it. */
static Span renumber_globals(Arena *arena, Span ir, bool is_ptx)
{
    g_autoptr(GRegex) global =
        g_regex_new(is_ptx ? "\\b\\w*_\\$_[\\w$]*" : "@[-\\w.$]+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return span_of(arena_take(arena, g_regex_replace_eval(global, ir.data, (gssize)ir.size, 0, 0,
                                                          renumber, numbers, NULL)));
}

static const char *compare_output(Task *task, const char *llvm_folder, const char *path, Span fast)
{
    Arena *arena = task->arena;
    Span plain = read_output(arena, path);
    const char *what = arena_format(arena, "its .%s file", path_extension(path));
    if (!fast.data || !plain.data)
        return fast.data == plain.data ? NULL : arena_format(arena, "whether it writes %s", what);
    if (!difference_find(arena, fast, plain).line)
        return NULL;
    const char *section = find_changed_section(arena, fast, plain);
    if (section && !*section)
        return NULL;
    if (section)
        what = arena_format(arena, "the section %s", section);
    Span ours = listing_of(task, llvm_folder, fast), theirs = listing_of(task, llvm_folder, plain);
    bool is_text = !memchr(ours.data, '\0', ours.size) && !memchr(theirs.data, '\0', theirs.size);
    bool is_ptx = is_text && span_contains(ours, "Generated by LLVM NVPTX Back-End");
    if (is_ptx || (is_text && is_bitcode(fast)))
        return compare_text(arena, what, renumber_globals(arena, ours, is_ptx),
                            renumber_globals(arena, theirs, is_ptx));
    return (is_text ? compare_text(arena, what, ours, theirs) : NULL)
               ?: arena_format(arena, "the bytes of %s (%zu against %zu)", what, fast.size,
                               plain.size);
}

/* Clang colours the syntax of the lines that it quotes, but not when it has a precompiled header.
 */
static Span without_colours(Arena *arena, Span text)
{
    return span_of(messages_without_colour(arena, arena_copy_length(arena, text.data, text.size)));
}

bool verify_finish(Task *task, const Snapshot *fast, const char *llvm_folder, Outcome *plain)
{
    Arena *arena = task->arena;
    if (task_is_cancelled(task) || (fast->outcome.status && plain->status))
        return false;
    const char *difference =
        compare_text(arena, "its diagnostics", without_colours(arena, fast->outcome.err),
                     without_colours(arena, plain->err))
            ?: compare_text(arena, "what it prints", fast->outcome.out, plain->out);
    if (!difference && fast->outcome.status != plain->status)
        difference = "its exit status";
    for (guint i = 0; !difference && fast->outputs[i]; i++)
        difference = compare_output(task, llvm_folder, fast->outputs[i],
                                    *(const Span *)fast->contents->pdata[i]);
    if (!difference) {
        task_note(task, "verified");
        return true;
    }
    GString *message = g_string_new(NULL);
    message_append(message, task->context->colour, "error",
                   arena_format(arena, "%s: GANTRY_VERIFY found that the plain way differs in %s",
                                task->job->label, difference));
    message_append(message, task->context->colour, "note",
                   "build with GANTRY_CACHE=0, and report this as a fault of Gantry's, unless the "
                   "source uses the date or time");
    *plain = (Outcome){W_EXITCODE(1, 0), span_of(""), span_take(arena, message), {NULL, 0}};
    return false;
}

bool verify_is_on(void)
{
    return switch_is_on("GANTRY_VERIFY", false);
}

bool verify_hit(Task *task, const Invocation *invocation, Words outputs, Outcome *outcome)
{
    Snapshot stored = verify_start(task, outputs, outcome);
    task_spawn(task, invocation, outcome);
    return verify_finish(task, &stored, NULL, outcome);
}
