/* Walks libclang's cursors, one function or variable at a time. libclang shows a template's
 * instantiations only where they are used, so each use is followed. */
#include "source.h"

#include <string.h>

typedef struct {
    CXCursor cursor; /* First, since it is the key. */
    bool is_pattern;
} Root;

typedef struct {
    Source *source;
    GPtrArray *roots;
    GHashTable *known_roots;
    bool is_pattern;
    /* Clang repeats an initialiser's item for each number in it, and it is to be seen once. */
    GHashTable *known_nodes;
    GPtrArray *nodes; /* Those of the current root, parents first. */
    Node *parent;
} Walk;

static guint hash_cursor(gconstpointer cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean equal_cursors(gconstpointer left, gconstpointer right)
{
    return clang_equalCursors(*(const CXCursor *)left, *(const CXCursor *)right);
}

static unsigned offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static bool is_function(enum CXCursorKind kind)
{
    return kind == CXCursor_FunctionDecl || kind == CXCursor_CXXMethod ||
           kind == CXCursor_Constructor || kind == CXCursor_Destructor ||
           kind == CXCursor_ConversionFunction;
}

static bool is_template(enum CXCursorKind kind)
{
    return kind == CXCursor_FunctionTemplate || kind == CXCursor_ClassTemplate ||
           kind == CXCursor_ClassTemplatePartialSpecialization;
}

static bool is_root(CXCursor cursor)
{
    return is_function(cursor.kind) || is_template(cursor.kind) ||
           (cursor.kind == CXCursor_VarDecl &&
            !is_function(clang_getCursorSemanticParent(cursor).kind) &&
            clang_getCursorSemanticParent(cursor).kind != CXCursor_FunctionTemplate);
}

static void add_root(Walk *walk, CXCursor cursor)
{
    CXFile file, main_file = clang_getFile(walk->source->unit, SOURCE_NAME);
    clang_getFileLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    if (!clang_File_isEqual(file, main_file) || g_hash_table_contains(walk->known_roots, &cursor))
        return;
    Root root = {cursor, false};
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        root.is_pattern |= is_template(cursor.kind);
    g_ptr_array_add(walk->roots, g_memdup2(&root, sizeof root));
    g_hash_table_add(walk->known_roots, walk->roots->pdata[walk->roots->len - 1]);
}

static void free_node(gpointer node)
{
    g_ptr_array_unref(((Node *)node)->children);
    g_free(node);
}

static Node *build_node(Walk *walk, CXCursor cursor);

static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                         CXClientData data)
{
    Walk *walk = data;
    if (is_root(cursor))
        add_root(walk, cursor);
    else if (!clang_isReference(cursor.kind) && !clang_isAttribute(cursor.kind))
        g_ptr_array_add(walk->parent->children, g_hash_table_lookup(walk->known_nodes, &cursor)
                                                    ?: build_node(walk, cursor));
    return CXChildVisit_Continue;
}

/* Clang thinks that `m[i]` ends at `m`, and so does any expression that ends with it. */
static void correct_end(const Source *source, Node *node)
{
    const Node *first = node_child(node, 0), *last = node_child(node, node->children->len - 1);
    if (node_is_row(node))
        node->end = text_next_token(source, last->end) + 1;
    else if (last && clang_isExpression(node->kind))
        node->end = MAX(node->end, MAX(first->end, last->end));
}

static Node *build_node(Walk *walk, CXCursor cursor)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    Node *node = g_new(Node, 1);
    *node = (Node){cursor,
                   cursor.kind,
                   clang_getCanonicalType(clang_getCursorType(cursor)),
                   offset_of(clang_getRangeStart(extent)),
                   offset_of(clang_getRangeEnd(extent)),
                   walk->parent,
                   g_ptr_array_new()};
    g_ptr_array_add(walk->nodes, node);
    g_hash_table_add(walk->known_nodes, node);
    walk->parent = node;
    clang_visitChildren(cursor, add_child, walk);
    walk->parent = node->parent;
    correct_end(walk->source, node);
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr ||
        cursor.kind == CXCursor_CallExpr) {
        CXCursor definition = clang_getCursorDefinition(clang_getCursorReferenced(cursor));
        if (is_root(definition))
            add_root(walk, definition);
    }
    return node;
}

/* An `out` argument holds the user's expression, and then the copies in and out that clang made. */
static bool is_made_by_clang(const Node *node)
{
    for (; node->parent && node->parent->start == node->start; node = node->parent)
        if (node_is_out_argument(node->parent) && node != node_child(node->parent, 0))
            return true;
    return !node->end;
}

static void walk_root(Walk *walk, CXCursor cursor, Rule *rule)
{
    Source *source = walk->source;
    g_autoptr(GPtrArray) nodes = walk->nodes = g_ptr_array_new_with_free_func(free_node);
    g_autoptr(GHashTable) known = walk->known_nodes = g_hash_table_new(hash_cursor, equal_cursors);
    source->root = build_node(walk, cursor);
    gpointer key = GUINT_TO_POINTER(source->root->end);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(source->root_counts, key));
    g_hash_table_insert(source->root_counts, key, GUINT_TO_POINTER(count + !walk->is_pattern));
    source->is_pattern = walk->is_pattern;
    for (unsigned i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        if (clang_isExpression(node->kind) && !is_made_by_clang(node))
            rule(source, node);
    }
}

static enum CXChildVisitResult find_roots(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                          CXClientData walk)
{
    if (!is_root(cursor) && cursor.kind != CXCursor_EnumDecl && cursor.kind != CXCursor_FieldDecl &&
        cursor.kind != CXCursor_TypedefDecl)
        return CXChildVisit_Recurse;
    add_root(walk, cursor);
    return CXChildVisit_Continue;
}

void tree_walk(Source *source, Rule *rule, bool patterns)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known_roots = g_hash_table_new(hash_cursor, equal_cursors);
    Walk walk = {.source = source, .roots = roots, .known_roots = known_roots};
    g_hash_table_remove_all(source->root_counts);
    clang_visitChildren(clang_getTranslationUnitCursor(source->unit), find_roots, &walk);
    for (unsigned i = 0; i < roots->len; i++) {
        const Root *root = roots->pdata[i];
        walk.is_pattern = root->is_pattern;
        if (patterns || !root->is_pattern)
            walk_root(&walk, root->cursor, rule);
    }
}

bool node_is_row(const Node *node)
{
    return node->kind == CXCursor_UnexposedExpr && node->children->len == 2 &&
           shape_of(node->type).kind == SHAPE_VECTOR &&
           shape_of(node_child(node, 0)->type).kind == SHAPE_MATRIX;
}

bool node_is_out_argument(const Node *node)
{
    const Node *last = node_child(node, 2);
    return node->kind == CXCursor_UnexposedExpr && last && last->start == node->start &&
           last->kind != CXCursor_IntegerLiteral && node->type.kind != CXType_Dependent;
}

/* What clang adds has no text of its own. */
static bool is_implicit(const Node *node)
{
    const Node *child = node_child(node, 0);
    return child && child->start <= node->start && child->end >= node->end &&
           (node->kind == CXCursor_UnexposedExpr || node->kind == CXCursor_ArraySubscriptExpr ||
            node->kind == CXCursor_MemberRefExpr);
}

const Node *node_written(const Node *node)
{
    while (is_implicit(node))
        node = node_child(node, 0);
    return node;
}

const Node *node_bare(const Node *node)
{
    node = node_written(node);
    return node->kind == CXCursor_ParenExpr ? node_bare(node_child(node, 0)) : node;
}

const Node *node_user(const Node *node, const Node **operand)
{
    while (node->parent->kind == CXCursor_ParenExpr ||
           (is_implicit(node->parent) && !node_is_out_argument(node->parent)))
        node = node->parent;
    *operand = node;
    return node->parent;
}
