/* The passes over a shader's text. */
#include "source.h"

#include <string.h>

/* An operator that clang refuses has no result type, so the operator around it can be repaired only
 * in the next pass. Whatever is still refused after this many passes is reported as clang's own
 * error. */
enum { MAX_PASSES = 64 };

#define HELPERS_END "// The end of the helpers.\n"

static void read_errors(Source *source)
{
    g_hash_table_remove_all(source->errors);
    for (unsigned i = 0; i < clang_getNumDiagnostics(source->unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(source->unit, i);
        CXString message = clang_getDiagnosticSpelling(diagnostic);
        unsigned offset;
        clang_getFileLocation(clang_getDiagnosticLocation(diagnostic), NULL, NULL, NULL, &offset);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            g_hash_table_insert(source->errors, GUINT_TO_POINTER(offset),
                                g_strdup(clang_getCString(message)));
        clang_disposeString(message);
        clang_disposeDiagnostic(diagnostic);
    }
}

/* Puts the new helpers at the top, where clang takes them for part of a system header. */
static void declare_helpers(Source *source, bool *has_operators)
{
    if (*has_operators && !source->helpers->len)
        return;
    if (!*has_operators)
        g_string_prepend(source->text, "#include <gantry_operators.h>\n"
                                       "# 1 \"<Gantry's helpers>\" 3\n" HELPERS_END);
    *has_operators = true;
    g_string_replace(source->text, HELPERS_END, g_string_append(source->helpers, HELPERS_END)->str,
                     1);
    g_string_truncate(source->helpers, 0);
}

static bool parse(Source *source, CXIndex index, const GPtrArray *options)
{
    g_clear_pointer(&source->unit, clang_disposeTranslationUnit);
    struct CXUnsavedFile file = {SOURCE_NAME, source->text->str, source->text->len};
    if (clang_parseTranslationUnit2(index, SOURCE_NAME, (const char *const *)options->pdata,
                                    options->len, &file, 1, CXTranslationUnit_None,
                                    &source->unit) != CXError_Success) {
        source->refusal = g_strdup("gantry-hlsl: error: libclang cannot parse this shader, so it "
                                   "cannot be checked for clang's faults");
        return false;
    }
    read_errors(source);
    return true;
}

static void repair_access(Source *source, const Node *node)
{
    repair_swizzle(source, node);
    repair_bool_matrix(source, node);
    repair_constant_copy(source, node);
    repair_list_in_template(source, node);
    repair_sizeof_type(source, node);
}

static void repair_value(Source *source, const Node *node)
{
    repair_conversion(source, node);
    repair_sizeof(source, node);
}

/* Each kind of repair changes the types that the next kind goes by, so it waits for a new parse.
 * Returns whether anything changed. */
static bool run_passes(Source *source, CXIndex index, const GPtrArray *options)
{
    bool changed = false;
    if (inheritance_add_stand_ins(source->text) && parse(source, index, options)) {
        tree_walk(source, repair_struct_assignment, false);
        if (edits_apply(source))
            declare_helpers(source, &changed);
        inheritance_remove_stand_ins(source->text);
    }
    for (unsigned pass = 0; !source->refusal && parse(source, index, options); pass++) {
        bool is_valid = g_hash_table_size(source->errors) == 0;
        source->was_valid |= is_valid && !changed;
        tree_walk(source, repair_access, true);
        if (!source->sites->len)
            tree_walk(source, repair_operator, true);
        bool is_last = !source->sites->len;
        if (is_last && is_valid)
            tree_walk(source, repair_value, false);
        if (pass == MAX_PASSES && is_valid && !is_last)
            source_refuse(source, 0, "the shader's expressions are nested too deeply to be mended");
        source->is_valid = is_valid;
        if (edits_apply(source))
            declare_helpers(source, &changed);
        if (is_last || pass == MAX_PASSES)
            break;
    }
    return changed;
}

Repaired repair(const char *preprocessed, const GPtrArray *options)
{
    g_autoptr(GString) text = g_string_new(preprocessed);
    g_autoptr(GString) helpers = g_string_new(NULL);
    g_autoptr(GHashTable) numbered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(edits_free_site);
    g_autoptr(GHashTable) site_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) errors = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) root_counts = g_hash_table_new(NULL, NULL);
    Source source = {.text = text,
                     .helpers = helpers,
                     .numbered = numbered,
                     .sites = sites,
                     .site_ids = site_ids,
                     .errors = errors,
                     .root_counts = root_counts,
                     .is_row_major = strstr(preprocessed, "struct __gantry_row_major")};
    CXIndex index = clang_createIndex(false, false);
    bool changed = run_passes(&source, index, options);
    g_clear_pointer(&source.unit, clang_disposeTranslationUnit);
    clang_disposeIndex(index);
    return (Repaired){changed && !source.refusal ? g_strdup(text->str) : NULL, source.refusal,
                      source.was_valid, source.is_valid};
}
