/* Clang flattens an initialiser list or a constructor's arguments as soon as it knows their types.
 * In a template it then does so again for each instantiation, and fails or crashes. So the list's
 * first item is made to depend on the template's parameter, which puts the flattening off. */
#include "source.h"

static enum CXChildVisitResult find_parameter(CXCursor child, CXCursor parent G_GNUC_UNUSED,
                                              CXClientData found)
{
    if (child.kind != CXCursor_TemplateTypeParameter &&
        child.kind != CXCursor_NonTypeTemplateParameter)
        return CXChildVisit_Continue;
    g_autofree char *name = text_take_string(clang_getCursorSpelling(child));
    if (!*name)
        return CXChildVisit_Continue;
    *(char **)found = g_steal_pointer(&name);
    return CXChildVisit_Break;
}

void repair_list_in_template(Source *source, const Node *node)
{
    if (!source->is_pattern || node->kind != CXCursor_InitListExpr ||
        node->parent->kind == CXCursor_InitListExpr || shape_of(node->type).kind == SHAPE_OTHER)
        return;
    const Node *item = node;
    while (item && item->kind == CXCursor_InitListExpr)
        item = node_child(item, 0);
    g_autofree char *parameter = NULL;
    for (CXCursor scope = source->root->cursor; !parameter && clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        clang_visitChildren(scope, find_parameter, &parameter);
    if (!item)
        return;
    if (!parameter) {
        source_refuse(source, node->start,
                      "clang gets this list wrong unless a parameter of the template has a name");
        return;
    }
    item = node_written(item);
    g_autofree char *call = g_strdup_printf(" __gantry::later<%s>(", parameter);
    edits_add(source, item, true, EDITS({item->start, 0, call}, {item->end, 0, ")"}));
}
