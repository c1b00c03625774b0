/* Clang takes a matrix's numbers in the wrong order wherever it flattens or truncates one. What it
 * does get right is to fill any type from a list of plain numbers, with matrices by columns. So
 * each such conversion goes through a function, written here, that names the numbers one by one and
 * returns them in a struct. */
#include "source.h"

#include <string.h>

#define ADDRESS_OF "__builtin_addressof("
#define NUMBER(numbers, index) (&g_array_index(numbers, Number, index))

/* Gives the name of the helper with this text, in which '@' stands for the name. */
static char *define(Source *source, const char *kind, const char *text)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(source->numbered, text));
    bool is_new = !number;
    number = number ?: g_hash_table_size(source->numbered) + 1;
    char *name = g_strdup_printf("__gantry_%s_%u", kind, number);
    if (is_new) {
        g_autoptr(GString) named = g_string_new(text);
        g_string_replace(named, "@", name, 1);
        g_string_append_printf(source->helpers, "%s\n", named->str);
        g_hash_table_insert(source->numbered, g_strdup(text), GUINT_TO_POINTER(number));
    }
    return name;
}

/* The struct has an array for each run of one type. Adds each number's path in it. */
static char *define_list(Source *source, const GArray *numbers, GPtrArray *paths)
{
    g_autoptr(GString) text = g_string_new("struct @ {");
    for (unsigned start = 0, end; start < numbers->len; start = end) {
        Lane lane = NUMBER(numbers, start)->lane;
        for (end = start; end < numbers->len && NUMBER(numbers, end)->lane == lane; end++)
            g_ptr_array_add(paths, g_strdup_printf(".n%u[%u]", start, end - start));
        g_string_append_printf(text, " %s n%u[%u];", shape_lane_name(lane), start, end - start);
    }
    return define(source, "list", g_string_append(text, " };")->str);
}

/* Which number must stand at this position in a list. Clang fills a matrix as if it were stored by
 * columns, even if it is not. */
static unsigned number_at(const Source *source, const GArray *numbers, unsigned position)
{
    const Number *number = NUMBER(numbers, position);
    Shape shape = number->owner;
    if (!source->is_row_major || shape.kind != SHAPE_MATRIX)
        return position;
    return position - number->index + number->index % shape.columns * shape.rows +
           number->index / shape.columns;
}

/* A function that returns the list for `numbers`, each read from its argument by its path. If the
 * list `fills` a value of that type, it is in the order that clang needs for it. */
static char *define_reader(Source *source, const GArray *numbers, const GPtrArray *paths,
                           bool fills)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *list = define_list(source, numbers, places);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "template <typename T> %s @(T x) { %s list;", list, list);
    for (unsigned i = 0; i < numbers->len; i++)
        g_string_append_printf(text, " list%s = x%s;", (char *)places->pdata[i],
                               (char *)paths->pdata[fills ? number_at(source, numbers, i) : i]);
    return define(source, "read", g_string_append(text, " return list; }")->str);
}

static GArray *numbers_or_refusal(Source *source, const Node *node)
{
    GArray *numbers = shape_numbers(node->type);
    if (!numbers)
        source_refuse(
            source, node->start,
            "clang would misplace the matrices in this conversion, which can be mended "
            "only for up to 65,536 numbers, and not for an array parameter or a resource; "
            "copy the members one by one");
    return numbers;
}

/* The paths of the first `count` numbers, or of a lone one `count` times. */
static GPtrArray *paths_of(const GArray *numbers, unsigned count)
{
    GPtrArray *paths = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(paths, NUMBER(numbers, MIN(i, numbers->len - 1))->path);
    return paths;
}

/* Returns the shape of a cast's result. Where clang implicitly converts a matrix to a scalar, the
 * last cast has a wrong type, so the lane's type is taken from the cast before it. */
static Shape result_of(const Node *cast, const Node *operand)
{
    Shape to = shape_of(cast->type);
    if (cast->kind != CXCursor_UnexposedExpr || shape_of(operand->type).kind != SHAPE_MATRIX ||
        (to.kind != SHAPE_SCALAR && to.kind != SHAPE_OTHER))
        return to;
    Shape before = shape_of(node_child(cast, 0)->type);
    return (Shape){SHAPE_SCALAR, before.lane, 1, 1};
}

static bool is_miscompiled(const Node *cast, const Node *operand)
{
    Shape to = result_of(cast, operand), from = shape_of(operand->type);
    bool is_implicit = cast->kind == CXCursor_UnexposedExpr;
    if ((!shape_holds_matrix(cast) && !shape_holds_matrix(operand)) || to.kind == SHAPE_OTHER ||
        clang_equalTypes(clang_getUnqualifiedType(cast->type),
                         clang_getUnqualifiedType(operand->type)))
        return false;
    if (!to.lane || !from.lane)
        return !is_implicit;
    if (to.is_stored)
        return true;
    /* A scalar is spread without being converted. */
    if (from.kind == SHAPE_SCALAR)
        return to.lane != from.lane;
    return to.kind != from.kind || to.rows != from.rows || to.columns != from.columns;
}

/* Replaces the parentheses of `(T)x` or `T(x)`, so that it reads `open T middle x close`. */
static void replace_cast(Source *source, const Node *cast, const Node *operand, bool suits_any_type,
                         const char *const pieces[3])
{
    const char *text = source->text->str;
    bool is_c_style = cast->kind == CXCursor_CStyleCastExpr;
    const char *after_type =
        g_strrstr_len(text + cast->start, operand->start - cast->start, is_c_style ? ")" : "(");
    if (cast->kind == CXCursor_CXXStaticCastExpr || !after_type)
        source_refuse(source, cast->start, "clang gets this cast wrong; write it as (T)value");
    else
        edits_add(source, cast, suits_any_type,
                  EDITS({cast->start, is_c_style, pieces[0]}, {after_type - text, 1, pieces[1]},
                        {cast->end - !is_c_style, !is_c_style, pieces[2]}));
}

/* One side is a struct or an array. */
static void repair_flattening(Source *source, const Node *cast, const Node *operand)
{
    g_autoptr(GArray) from = numbers_or_refusal(source, operand);
    g_autoptr(GArray) to = numbers_or_refusal(source, cast);
    if (!from || !to)
        return;
    g_autoptr(GPtrArray) paths = paths_of(from, to->len);
    g_autofree char *reader = define_reader(source, to, paths, true);
    g_autofree char *call = g_strdup_printf(" %s(", reader), *list = g_strconcat(" >{", call, NULL);
    if (shape_holds_matrix(cast))
        replace_cast(source, cast, operand, false,
                     (const char *[]){" __gantry::type<", list, ")}"});
    else
        edits_add(source, cast, false, EDITS({operand->start, 0, call}, {operand->end, 0, ")"}));
}

/* A variable's own type suits every instantiation of `T x = 0`. */
static void make_explicit(Source *source, const Node *cast, Shape to)
{
    bool initialises = cast->parent->kind == CXCursor_VarDecl;
    g_autofree char *name = initialises
                                ? text_take_string(clang_getCursorSpelling(cast->parent->cursor))
                                : shape_name(to);
    g_autofree char *call =
        g_strdup_printf(initialises ? " __gantry::cast<__gantry::unqualified<decltype(%s)> >("
                                    : " __gantry::cast<%s >(",
                        name);
    edits_add(source, cast, initialises, EDITS({cast->start, 0, call}, {cast->end, 0, ")"}));
}

static void repair_cast(Source *source, const Node *cast, const Node *operand)
{
    Shape to = result_of(cast, operand);
    if (!is_miscompiled(cast, operand))
        return;
    if (!to.lane || !shape_of(operand->type).lane) {
        repair_flattening(source, cast, operand);
    } else if (cast->kind != CXCursor_UnexposedExpr) {
        replace_cast(source, cast, operand, true, (const char *[]){" __gantry::cast<", " >(", ")"});
    } else {
        make_explicit(source, cast, to);
    }
}

/* Clang has already replaced the list's items by their numbers, in nested lists. */
static void repair_items(Source *source, const Node *list, const Node **previous)
{
    for (unsigned i = 0; i < list->children->len; i++) {
        const Node *item = node_written(node_child(list, i));
        if (node_child(list, i)->kind == CXCursor_InitListExpr) {
            repair_items(source, item, previous);
            continue;
        }
        bool is_new = item != *previous;
        *previous = item;
        g_autoptr(GArray) numbers =
            is_new && shape_holds_matrix(item) ? numbers_or_refusal(source, item) : NULL;
        g_autoptr(GPtrArray) paths = numbers ? paths_of(numbers, numbers->len) : NULL;
        g_autofree char *reader = paths ? define_reader(source, numbers, paths, false) : NULL;
        g_autofree char *open = g_strconcat(" ", reader, "(", NULL);
        if (reader)
            edits_add(source, item, false, EDITS({item->start, 0, open}, {item->end, 0, ")"}));
    }
}

/* The list is that of an initialiser, in braces, or a constructor's arguments. It is first
 * read into a struct, which also makes bools of the numbers for a bool matrix. */
static void reorder_list(Source *source, const Node *list)
{
    g_autoptr(GArray) numbers = numbers_or_refusal(source, list);
    if (!numbers)
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *type = define_list(source, numbers, paths);
    g_autofree char *reader = define_reader(source, numbers, paths, true);
    g_autofree char *open = g_strdup_printf("%s(%s{", reader, type);
    bool has_braces = source->text->str[list->start] == '{';
    edits_add(source, list, false,
              EDITS({list->start + has_braces, 0, open}, {list->end - has_braces, 0, "})"}));
}

static bool holds_bools(const Node *list)
{
    g_autoptr(GArray) numbers = shape_numbers(list->type);
    for (unsigned i = 0; numbers && i < numbers->len; i++)
        if (NUMBER(numbers, i)->owner.is_stored)
            return true;
    return !numbers;
}

static bool is_explicit_cast(const Node *node)
{
    return node->kind == CXCursor_CStyleCastExpr || node->kind == CXCursor_CXXStaticCastExpr ||
           node->kind == CXCursor_CXXFunctionalCastExpr;
}

void repair_conversion(Source *source, const Node *node)
{
    const Node *parent = node->parent, *previous = NULL;
    if (node->kind == CXCursor_InitListExpr && parent->kind != CXCursor_InitListExpr) {
        if (shape_holds_matrix(node) && (source->is_row_major || holds_bools(node)))
            reorder_list(source, node);
        repair_items(source, node, &previous);
    } else if (is_explicit_cast(node) && parent->kind == CXCursor_CompoundStmt &&
               shape_of(node->type).kind == SHAPE_STRUCT) {
        source_refuse(source, node->start, "clang crashes on a struct that is cast and not used");
    } else if (is_explicit_cast(node) && node->children->len) {
        repair_cast(source, node, node_written(node_child(node, node->children->len - 1)));
    } else if (node->kind == CXCursor_UnexposedExpr && node_written(node) != node &&
               node_written(parent) == parent && !is_explicit_cast(parent) &&
               parent->kind != CXCursor_InitListExpr) {
        repair_cast(source, node, node_written(node));
    }
}

/* A struct in a cbuffer or in push constants has no constructor that could copy it, and clang
 * crashes on some arrays of them. It does read their numbers. */
void repair_constant_copy(Source *source, const Node *node)
{
    CXType item = node->type;
    while (item.kind == CXType_ConstantArray)
        item = clang_getCanonicalType(clang_getElementType(item));
    if (item.kind != CXType_Record || node_bare(node) != node ||
        !shape_is_in_constant_memory(node->type))
        return;
    const Node *operand, *user = node_user(node, &operand);
    if (operand == node_child(user, 0) && user->kind != CXCursor_CallExpr &&
        (user->kind == CXCursor_MemberRefExpr || user->kind == CXCursor_ArraySubscriptExpr ||
         operator_writes(source, user)))
        return;
    bool is_done = user->kind == CXCursor_CallExpr &&
                   g_str_has_prefix(source->text->str + user->start, ADDRESS_OF);
    g_autoptr(GArray) numbers = is_done ? NULL : numbers_or_refusal(source, node);
    if (!numbers)
        return;
    g_autoptr(GString) text = g_string_new(
        "template <typename P, typename T = __gantry::pointee<P> > T @(P place) { T copy;");
    for (unsigned i = 0; i < numbers->len; i++)
        g_string_append_printf(text, " copy%s = place[0]%s;", NUMBER(numbers, i)->path,
                               NUMBER(numbers, i)->path);
    g_autofree char *copier = define(source, "copy", g_string_append(text, " return copy; }")->str);
    g_autofree char *open = g_strconcat(" ", copier, "(" ADDRESS_OF, NULL);
    edits_add(source, node, false, EDITS({node->start, 0, open}, {node->end, 0, "))"}));
}
