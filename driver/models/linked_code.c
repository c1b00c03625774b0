/* Looks into the objects and static libraries of a link for device code. A file that cannot be read
 * is passed over: the linker will report it. */
#include "models/models.h"

#include "args/response.h"
#include "formats/archive.h"
#include "formats/bundle.h"
#include "formats/elf.h"

#define COMPRESSED_MAGIC "CCOB"
#define HIP_RUNTIME "amdhip64"

typedef struct {
    const Targets *targets;
    const ClangModel *const *models;
    GPtrArray *folders;
    GHashTable *seen;
    bool only_static;
    GPtrArray *listed; /* If set, the libraries are added to this and not read. */
} Scan;

LinkedInputs *linked_inputs(const Targets *targets)
{
    Arena *arena = targets->context->arena;
    LinkedInputs *linked =
        context_memory(targets->context, "driver: linked inputs", sizeof *linked);
    if (!linked->code)
        *linked = (LinkedInputs){arena_list(arena), arena_table(arena), arena_list(arena), 0, NULL};
    return linked;
}

bool linked_packages_have(const Targets *targets, gantry_model model)
{
    FOR_EACH (const Package, package, linked_inputs(targets)->packages)
        if (package->model == model)
            return true;
    return false;
}

static void scan_section(const Scan *scan, Arena *arena, const ElfSection *section)
{
    const PlanContext *context = scan->targets->context;
    LinkedInputs *linked = linked_inputs(scan->targets);
    /* A partial link joins the packages as they are, unless an option asks for more. */
    bool is_partial = ARGS_HAVE(context->args, "-r");
    if (g_str_equal(section->name, PACKAGE_SECTION) && !is_partial)
        package_read_all(context->arena, section->contents, linked->packages);
    for (const ClangModel *const *model = scan->models; *model; model++) {
        if ((*model)->packaged || !g_str_equal(section->name, (*model)->fat_binary_section))
            continue;
        linked->fat_binaries |= is_partial ? 0 : 1U << (*model)->phases.id;
        if (!linked->arch)
            FOR_EACH (const BundleEntry, entry, bundle_entries(arena, section->contents))
                if (!bundle_id_is_host(entry->id))
                    linked->arch = arena_copy(context->arena, bundle_id_arch(entry->id));
    }
}

static void scan_object(const Scan *scan, Arena *arena, Span object, LinkedCode code)
{
    const Targets *targets = scan->targets;
    if (object.size >= strlen(COMPRESSED_MAGIC) &&
        memcmp(object.data, COMPRESSED_MAGIC, strlen(COMPRESSED_MAGIC)) == 0)
        fail(&targets->context->error,
             "'%s' is a compressed bundle, which cannot be linked; compile it "
             "without --offload-compress, and give that option to the link",
             code.name);
    GPtrArray *entries = bundle_entries(arena, object);
    if (entries->len) {
        code.ids = arena_list(targets->context->arena);
        code.name = arena_copy(targets->context->arena, code.name);
        code.needs_unwrapping = bundle_is_binary(object);
        FOR_EACH (const BundleEntry, entry, entries)
            words_add(code.ids, arena_copy(targets->context->arena, entry->id));
        void *copy = arena_take(targets->context->arena, g_memdup2(&code, sizeof code));
        g_ptr_array_add(linked_inputs(targets)->code, copy);
        g_hash_table_insert(linked_inputs(targets)->code_by_path, (void *)code.path, copy);
    }
    GArray *sections = elf_sections(arena, object);
    for (guint i = 0; i < sections->len; i++)
        scan_section(scan, arena, &g_array_index(sections, ElfSection, i));
}

/* An object that is named only inside -Wl, is not among the driver's inputs. It is therefore
 * treated as a library with one member. */
static void scan_file(Scan *scan, const char *path, bool libraries, bool is_input)
{
    const Targets *targets = scan->targets;
    if (scan->listed) {
        words_add(scan->listed, path);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    const char *identity = file_identity(arena, path);
    Span file;
    if (!identity || !file_map(arena, path, &file, NULL))
        return;
    if (is_input && !archive_recognize(file)) {
        scan_object(scan, arena, file, (LinkedCode){.path = path, .name = path});
        return;
    }
    /* Build systems repeat libraries, but their device code may be linked only once. */
    if (!libraries ||
        !g_hash_table_add(scan->seen, (void *)arena_copy(targets->context->arena, identity)))
        return;
    if (!archive_recognize(file)) {
        scan_object(scan, arena, file,
                    (LinkedCode){.path = path, .name = path, .in_library = true});
        return;
    }
    GPtrArray *members = archive_members(arena, file);
    for (guint i = 0; i < members->len; i++) {
        const ArchiveMember *member = members->pdata[i];
        Span object;
        if (archive_member_contents(arena, path, member, &object, NULL))
            scan_object(scan, arena, object,
                        (LinkedCode){.path = path,
                                     .member = i,
                                     .name = arena_format(arena, "%s(%s)", path, member->name),
                                     .in_library = true});
    }
}

/* As the linker does, takes the first folder that has the library in either form. */
static void scan_library(Scan *scan, const char *name)
{
    Arena *arena = scan->targets->context->arena;
    FOR_EACH (const char, folder, scan->folders) {
        const char *shared = arena_format(arena, "%s/lib%s.so", folder, name);
        const char *path = *name == ':' ? arena_format(arena, "%s/%s", folder, name + 1)
                                        : arena_format(arena, "%s/lib%s.a", folder, name);
        if (!scan->only_static && g_file_test(shared, G_FILE_TEST_EXISTS)) {
            if (scan->listed)
                words_add(scan->listed, shared);
            return;
        }
        if (g_file_test(path, G_FILE_TEST_EXISTS)) {
            scan_file(scan, path, true, false);
            return;
        }
    }
}

static void add_linker_words(Arena *arena, const Arg *arg, GPtrArray *words)
{
    if (arg_is(arg, "-l") || arg_is(arg, "-L"))
        words_add(words, arena_format(arena, "%s%s", arg->as.name, arg->as.value));
    else if (arg_is(arg, "-Xlinker"))
        words_add(words, arg->as.value);
    else if (arg_is(arg, "-Wl,"))
        words_add_all(words, words_of(words_split(arena, arg->as.value, ",")));
}

/* What the linker gets through -l, -L, -Wl, and -Xlinker, in order, with its response files
 * expanded and each -l and -L joined to its value. */
static GPtrArray *linker_words(const Targets *targets)
{
    Arena *arena = targets->context->arena;
    GPtrArray *given = arena_list(arena), *words = arena_list(arena);
    FOR_EACH (const Arg, arg, targets->context->args)
        add_linker_words(arena, arg, given);
    for (Words word = words_of(response_expand(arena, words_of(given), NULL) ?: given); *word;
         word++) {
        bool apart = words_contain(WORDS("-l", "-L"), *word) && word[1];
        words_add(words, apart ? arena_format(arena, "%s%s", word[0], word[1]) : *word);
        word += apart;
    }
    return words;
}

static void scan_linker_words(Scan *scan)
{
    const Targets *targets = scan->targets;
    Arena *arena = targets->context->arena;
    GPtrArray *words = linker_words(targets);
    FOR_EACH (const char, word, words)
        if (g_str_has_prefix(word, "-L"))
            words_add(scan->folders, word + 2);
    words_add_all(scan->folders, words_of(words_split(arena, g_getenv("LIBRARY_PATH"), ":")));
    WORDS_ADD(scan->folders,
              arena_format(arena, "/usr/lib/%s-linux-gnu",
                           triple_arch(arena, targets->host->call.triple)),
              "/usr/local/lib", "/usr/lib64", "/usr/lib");
    FOR_EACH (const char, word, words) {
        if (g_str_has_prefix(word, "-l"))
            scan_library(scan, word + 2);
        else if (words_contain(WORDS("-Bstatic", "-static", "-dn", "-Bdynamic", "-dy"), word))
            scan->only_static = !words_contain(WORDS("-Bdynamic", "-dy"), word);
        else if (words_contain(WORDS("a", "lo", "o"), path_extension(word)))
            scan_file(scan, word, true, false);
    }
}

static bool asks_for_hip_runtime(const ArgList *args)
{
    FOR_EACH (const Arg, arg, args)
        if (arg_is(arg, "--hip-link") ||
            ((arg_is(arg, "-l") || arg_is_input(arg)) && strstr(arg->as.value, HIP_RUNTIME)))
            return true;
    return false;
}

/* The arch of the first fat binary in a static or a shared library, or NULL. */
static const char *arch_in_library(const PlanContext *context, const char *path)
{
    g_autoptr(Arena) arena = arena_new();
    Span rest;
    if (!file_map(arena, path, &rest, NULL))
        return NULL;
    for (; (rest = bundle_find(rest)).size; rest = (Span){rest.data + 1, rest.size - 1}) {
        FOR_EACH (const BundleEntry, entry, bundle_entries(arena, rest))
            if (!bundle_id_is_host(entry->id))
                return arena_copy(context->arena, bundle_id_arch(entry->id));
    }
    return NULL;
}

/* A program may ask for HIP's runtime while all its kernels are in libraries. If their arch has a
 * runtime of its own, the link is for that arch, since the usual runtime could not run them. */
static void choose_runtime_by_libraries(const Targets *targets)
{
    const PlanContext *context = targets->context;
    Scan scan = {targets, .folders = arena_list(context->arena),
                 .only_static = ARGS_HAVE(context->args, "-static"),
                 .listed = arena_list(context->arena)};
    FOR_EACH (const Input, input, targets->request->inputs)
        if (input->path && input->language->type == GANTRY_TYPE_OBJECT &&
            !g_str_equal(path_extension(input->path), "o"))
            words_add(scan.listed, input->path);
    scan_linker_words(&scan);
    const char *arch = NULL;
    FOR_EACH (const char, path, scan.listed)
        if (!arch && !strstr(path_base(path), HIP_RUNTIME))
            arch = arch_in_library(context, path);
    const ToolchainEntry *entry =
        arch ? registry_for_arch(context->registry, 1U << GANTRY_MODEL_HIP, arch) : NULL;
    if (entry && entry->extends && entry->runtime)
        linked_inputs(targets)->arch = arch;
}

void linked_code_scan(const Targets *targets, const ClangModel *const *models, bool libraries)
{
    Arena *arena = targets->context->arena;
    Scan scan = {targets, models, arena_list(arena), arena_table(arena),
                 .only_static = ARGS_HAVE(targets->context->args, "-static")};
    FOR_EACH (const Input, input, targets->request->inputs)
        if (input->path && (input->language->type == GANTRY_TYPE_OBJECT ||
                            input->language->type == GANTRY_TYPE_BITCODE))
            scan_file(&scan, input->path, libraries, true);
    if (libraries)
        scan_linker_words(&scan);
    const ArgList *args = targets->context->args;
    if (!linked_inputs(targets)->arch && !ARGS_HAVE(args, "--offload-arch=") &&
        !offload_has_source(targets, &hip_model.phases) && asks_for_hip_runtime(args))
        choose_runtime_by_libraries(targets);
}

/* Code for gfx90a serves the target gfx90a:xnack+, but code for gfx90a:xnack+ serves no other. */
static bool serves(Arena *arena, const char *arch, const Target *target)
{
    GPtrArray *wanted = words_split(arena, target->call.arch, ":");
    FOR_EACH (const char, part, words_split(arena, arch, ":"))
        if (!words_contain(words_of(wanted), part))
            return false;
    return *arch;
}

const char *linked_code_id(const LinkedCode *code, const Target *target)
{
    const Targets *targets = target->targets;
    GPtrArray *archs = arena_list(targets->context->arena);
    FOR_EACH (const char, id, code->ids) {
        if (bundle_id_is_host(id))
            continue;
        if (serves(targets->context->arena, bundle_id_arch(id), target))
            return id;
        words_add(archs, bundle_id_arch(id));
    }
    fail(&targets->context->error,
         "'%s' has no device code for %s, only for %s; compile it with --offload-arch=%s, or link "
         "without that arch",
         code->name, target->call.arch, words_join(targets->context->arena, ", ", words_of(archs)),
         target->call.arch);
    return NULL;
}
