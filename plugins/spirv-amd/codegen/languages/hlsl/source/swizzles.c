/* Clang takes the wrong lanes for a swizzle of a matrix's row, crashes on one of an element,
 * loses a store through a subscript of a swizzle, and has no swizzles of whole matrices. */
#include "source.h"

#include <string.h>

#define VALUE "__gantry::value("

enum { MAX_LANES = 4 };

typedef struct {
    const Node *base;
    unsigned offset, length; /* Of the dot and the name. */
    unsigned count;
    unsigned lanes[MAX_LANES]; /* In a matrix, a lane is 4 * row + column. */
} Swizzle;

static bool read_vector_lanes(const char *name, unsigned length, Swizzle *swizzle)
{
    static const char letters[] = "xyzwrgba";
    if (length > MAX_LANES || strspn(name, letters) != length)
        return false;
    for (unsigned i = 0; i < length; i++)
        swizzle->lanes[swizzle->count++] = (strchr(letters, name[i]) - letters) % MAX_LANES;
    return true;
}

/* `_m01_m10` counts from zero, and `_12_21` from one. */
static bool read_matrix_lanes(const char *name, unsigned length, Shape shape, Swizzle *swizzle)
{
    const char *prefix = name[1] == 'm' ? "_m" : "_";
    unsigned first = name[1] == 'm' ? '0' : '1', step = strlen(prefix) + 2;
    if (length % step || length / step > MAX_LANES)
        return false;
    for (const char *at = name; at < name + length; at += step) {
        unsigned row = at[step - 2] - first, column = at[step - 1] - first;
        if (!g_str_has_prefix(at, prefix) || row >= shape.rows || column >= shape.columns)
            return false;
        swizzle->lanes[swizzle->count++] = MAX_LANES * row + column;
    }
    return true;
}

static bool read_swizzle(const Source *source, const Node *node, Swizzle *swizzle)
{
    const Node *base = node_child(node, 0);
    if (node->kind != CXCursor_UnexposedExpr || node->children->len != 1)
        return false;
    unsigned dot = text_next_token(source, base->end);
    if (dot >= node->end || source->text->str[dot] != '.')
        return false;
    unsigned start = text_next_token(source, dot + 1);
    const char *name = source->text->str + start;
    Shape shape = shape_of(base->type);
    *swizzle = (Swizzle){.base = base, .offset = dot, .length = node->end - dot};
    return shape.kind == SHAPE_MATRIX
               ? read_matrix_lanes(name, node->end - start, shape, swizzle)
               : shape.kind == SHAPE_VECTOR && read_vector_lanes(name, node->end - start, swizzle);
}

static char *list_lanes(const char *function, const Swizzle *swizzle, const char *after)
{
    GString *text = g_string_new(function);
    for (unsigned i = 0; i < swizzle->count; i++)
        g_string_append_printf(text, "%c%u", i ? ',' : '<', swizzle->lanes[i]);
    g_string_append_printf(text, ">(%s", after);
    return g_string_free(text, FALSE);
}

/* The node is an operand that is written to, or a part of it is. */
static bool is_written(const Source *source, const Node *node)
{
    const Node *operand, *user = node_user(node, &operand);
    Swizzle outer;
    if (operand != node_child(user, 0))
        return false;
    if (user->kind == CXCursor_ArraySubscriptExpr || read_swizzle(source, user, &outer))
        return is_written(source, user);
    return node_is_out_argument(user) || operator_writes(source, user);
}

/* `v.zy[i]` becomes `v[lane<2,1>(i)]`. */
static void fold_into_subscript(Source *source, const Swizzle *swizzle, const Node *subscript)
{
    const Node *index = node_child(subscript, 1);
    g_autofree char *call = list_lanes("__gantry::lane", swizzle, "");
    edits_add(source, subscript, false,
              EDITS({swizzle->offset, swizzle->length, ""}, {index->start, 0, call},
                    {index->end, 0, ")"}));
}

/* `v.zyx.yx` becomes `v.yz`. */
static void fold_into_swizzle(Source *source, const Swizzle *inner, const Swizzle *outer,
                              const Node *user)
{
    g_autoptr(GString) name = g_string_new(".");
    for (unsigned i = 0; i < outer->count; i++)
        g_string_append_c(name, "xyzw"[inner->lanes[outer->lanes[i] % inner->count]]);
    edits_add(source, user, true,
              EDITS({inner->offset, inner->length, name->str}, {outer->offset, outer->length, ""}));
}

/* Several lanes of a matrix are written through an object that stands for them. Each is stored by
 * itself, since other threads may be writing the rest. */
static void write_lanes(Source *source, const Node *node, const Swizzle *swizzle, const Node *row)
{
    const Node *operand, *user = node_user(node, &operand);
    if (node_is_out_argument(user) || !operator_writes(source, user)) {
        source_refuse(source, node->start,
                      "clang cannot write to this swizzle of a matrix; write to a vector, and then "
                      "assign that to the swizzle");
        return;
    }
    g_autofree char *call = list_lanes(" __gantry::lanes", swizzle, "__builtin_addressof(");
    const Edit drop = {swizzle->offset, swizzle->length, row ? "" : "), 0)"};
    if (row)
        edits_add(source, node, false,
                  EDITS({row->start, 0, call},
                        {text_next_token(source, node_child(row, 0)->end), 1, "), ("},
                        {row->end - 1, 1, "))"}, drop));
    else
        edits_add(source, node, true, EDITS({node->start, 0, call}, drop));
}

static void repair_matrix_swizzle(Source *source, const Node *node, const Swizzle *swizzle)
{
    g_autofree char *call = list_lanes(" __gantry::gather", swizzle, "");
    g_autofree char *element =
        g_strdup_printf("[%u][%u]", swizzle->lanes[0] / MAX_LANES, swizzle->lanes[0] % MAX_LANES);
    if (swizzle->count == 1)
        edits_add(source, node, true, EDITS({swizzle->offset, swizzle->length, element}));
    else if (is_written(source, node))
        write_lanes(source, node, swizzle, NULL);
    else
        edits_add(source, node, true,
                  EDITS({node->start, 0, call}, {swizzle->offset, swizzle->length, ")"}));
}

/* Clang refuses `(m[i])[j]`, so the column goes inside any parentheses. */
static void write_row_swizzle(Source *source, const Node *node, const Swizzle *swizzle,
                              const Node *row)
{
    g_autofree char *column = g_strdup_printf("][%u]", swizzle->lanes[0]);
    if (swizzle->count > 1)
        write_lanes(source, node, swizzle, row);
    else
        edits_add(source, node, true,
                  EDITS({row->end - 1, 1, column}, {swizzle->offset, swizzle->length, ""}));
}

/* `v[i]` or `m[r][c]`. */
static bool is_element(const Node *node)
{
    ShapeKind whole = node->children->len > 1 ? shape_of(node_child(node, 0)->type).kind : 0;
    return shape_of(node->type).kind == SHAPE_SCALAR &&
           (node->kind == CXCursor_ArraySubscriptExpr
                ? whole == SHAPE_VECTOR
                : node->kind == CXCursor_UnexposedExpr && whole == SHAPE_MATRIX);
}

static void read_by_value(Source *source, const Node *node)
{
    edits_add(source, node, true, EDITS({node->start, 0, " " VALUE}, {node->end, 0, ")"}));
}

void repair_bool_matrix(Source *source, const Node *node)
{
    Shape shape = shape_of(node->type);
    if (shape.kind == SHAPE_MATRIX && shape.lane == LANE_BOOL && !shape.is_stored)
        source_refuse(source, node->start,
                      "clang gets matrix<bool, R, C> wrong; use a name such as bool2x3");
    const Node *operand;
    if (!shape.is_stored || !(node_is_row(node) || is_element(node)) ||
        node_written(node) != node || is_written(source, node))
        return;
    if (!g_str_has_prefix(source->text->str + node_user(node, &operand)->start, VALUE))
        read_by_value(source, node);
}

void repair_swizzle(Source *source, const Node *node)
{
    Swizzle swizzle, other;
    if (!read_swizzle(source, node, &swizzle))
        return;
    const Node *base = node_bare(swizzle.base), *operand, *user = node_user(node, &operand);
    if (shape_of(base->type).kind == SHAPE_MATRIX) {
        repair_matrix_swizzle(source, node, &swizzle);
    } else if (!is_written(source, node)) {
        if (node_is_row(base) || is_element(base))
            read_by_value(source, base);
    } else if (is_element(base) && swizzle.count == 1) {
        edits_add(source, node, false, EDITS({swizzle.offset, swizzle.length, ""}));
    } else if (read_swizzle(source, base, &other)) {
        /* The inner swizzle takes this one in first. */
    } else if (user->kind == CXCursor_ArraySubscriptExpr) {
        fold_into_subscript(source, &swizzle, user);
    } else if (read_swizzle(source, user, &other)) {
        fold_into_swizzle(source, &swizzle, &other, user);
    } else if (node_is_row(base)) {
        write_row_swizzle(source, node, &swizzle, base);
    }
}
