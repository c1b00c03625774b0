/* Clang and libclang crash when they generate the assignment operator of a struct that has a base.
 * They can parse such a struct if it declares an operator of its own, but it can then be neither
 * cast nor initialised. So a stand-in operator is declared for a single pass, which turns each
 * assignment into a copy of bytes. */
#include "source.h"

#include <string.h>

/* Returns whether there was a match. */
static bool replace_all(GString *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *result = g_regex_replace(regex, text->str, text->len, 0, replacement, 0, NULL);
    bool changed = result && strlen(result) != text->len;
    if (changed)
        g_string_assign(text, result);
    return changed;
}

/* A cast that fails would take its whole statement out of the tree, so casts become comments. */
bool inheritance_add_stand_ins(GString *text)
{
    if (!replace_all(
            text, "(?<!enum )\\b(?:struct|class)\\s+(\\w+)\\s*(?:<[^{};]*>\\s*)?:(?!:)[^{};\"]*\\{",
            "\\0/*stand-in*/ \\1 operator=(\\1); /*end*/"))
        return false;
    replace_all(text, "[=,(?:] *\\K\\( *\\w+ *\\)(?= *[\\w(-])", " /*cast\\0*/");
    return true;
}

void inheritance_remove_stand_ins(GString *text)
{
    replace_all(text, "/\\*stand-in\\*/.*?/\\*end\\*/| /\\*cast(.*?)\\*/", "\\1");
}

/* Clang itself writes the assignment that copies an `out` argument back, so that one cannot be
 * edited. Instead the struct gets an operator template, which overload resolution prefers to the
 * generated operator. */
static void add_operator(Source *source, const Node *argument)
{
    CXCursor definition = clang_getTypeDeclaration(argument->type);
    CXCursor pattern = clang_getSpecializedCursorTemplate(definition);
    CXString name = clang_getCursorSpelling(definition);
    unsigned end;
    clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(
                              clang_Cursor_isNull(pattern) ? definition : pattern)),
                          NULL, NULL, NULL, &end);
    g_autofree char *text =
        g_strdup_printf(" template <typename __T = %s> "
                        "void operator=(typename __gantry_place<__T>::type other) "
                        "{ __gantry::overwrite(__builtin_addressof(this), other); } ",
                        clang_getCString(name));
    clang_disposeString(name);
    edits_add(source, argument, true, EDITS({end - 1, 0, text}));
}

void repair_struct_assignment(Source *source, const Node *node)
{
    const Node *target = node_child(node, 0), *value = node_child(node, node->children->len - 1);
    if (!target || shape_of(target->type).kind != SHAPE_STRUCT || !shape_holds_base(target->type))
        return;
    if (node_is_out_argument(node)) {
        add_operator(source, node);
        return;
    }
    unsigned token = text_next_token(source, target->end);
    if (token < value->start && source->text->str[token] == '=' &&
        source->text->str[token + 1] != '=')
        edits_add(source, node, true,
                  EDITS({node->start, 0, " __gantry::overwrite(__builtin_addressof("},
                        {token, 1, "),"}, {node->end, 0, ")"}));
}
