/* Turns the operators that clang gets wrong, or refuses though HLSL has them, into calls of the
 * functions in gantry_operators.h, which take any type. */
#include "source.h"

#include <string.h>

typedef enum { ARITHMETIC, SHIFT, BITWISE, COMPARISON, LOGICAL, STEP, ASSIGNMENT, CHOICE } Family;

typedef struct {
    const char *token;
    Family family;
    const char *binary, *compound, *prefix, *postfix; /* Its function in each form that it has. */
} Operator;

/* A token comes before any that it starts with. */
static const Operator operators[] = {
    {"++", STEP, .prefix = "increment", .postfix = "increment_after"},
    {"--", STEP, .prefix = "decrement", .postfix = "decrement_after"},
    {"&&", LOGICAL},
    {"||", LOGICAL},
    {"<<", SHIFT, "shift_left", "shift_left_assign"},
    {">>", SHIFT, "shift_right", "shift_right_assign"},
    {"<=", COMPARISON, "less_equal"},
    {">=", COMPARISON, "greater_equal"},
    {"==", COMPARISON, "equal"},
    {"!=", COMPARISON, "not_equal"},
    {"<", COMPARISON, "less"},
    {">", COMPARISON, "greater"},
    {"+", ARITHMETIC, "add", "add_assign", "plus"},
    {"-", ARITHMETIC, "subtract", "subtract_assign", "negate"},
    {"*", ARITHMETIC, "multiply", "multiply_assign"},
    {"/", ARITHMETIC, "divide", "divide_assign"},
    {"%", ARITHMETIC, "remainder", "remainder_assign"},
    {"~", ARITHMETIC, .prefix = "complement"},
    {"&", BITWISE, "bit_and", "bit_and_assign"},
    {"|", BITWISE, "bit_or", "bit_or_assign"},
    {"^", BITWISE, "bit_xor", "bit_xor_assign"},
    {"!", LOGICAL, .prefix = "logical_not"},
    {"=", ASSIGNMENT, "assign"},
    {"?", CHOICE, "choose"},
};

/* An operator as it is used. */
typedef struct {
    const Operator *operator;
    const char *function;
    unsigned offset, length; /* Of its token. */
    bool is_compound;
    bool has_subscript; /* On the left. */
    Shape left, right;  /* Before any conversion. A unary operator has the one operand twice. */
} Use;

/* Goes by the text, since an operator that clang refused has no kind in the tree. */
static bool read_use(const Source *source, const Node *node, Use *use)
{
    const Node *first = node_child(node, 0), *second = node_child(node, 1);
    bool may_be_one =
        node->kind == CXCursor_BinaryOperator || node->kind == CXCursor_CompoundAssignOperator ||
        node->kind == CXCursor_UnaryOperator || node->kind == CXCursor_ConditionalOperator ||
        (node->kind == CXCursor_UnexposedExpr && node->type.kind == CXType_Dependent);
    if (!may_be_one || !first || (second && second->start < first->end))
        return false;
    bool is_prefix = node->start < first->start;
    unsigned offset = is_prefix ? node->start : text_next_token(source, first->end);
    const Operator *found = operators;
    while (!g_str_has_prefix(source->text->str + offset, found->token))
        if (++found == operators + G_N_ELEMENTS(operators))
            return false;
    unsigned length = strlen(found->token);
    bool is_compound = found->compound && source->text->str[offset + length] == '=';
    const char *unary = is_prefix ? found->prefix : found->postfix;
    const char *binary = is_compound ? found->compound : found->binary;
    *use = (Use){found,
                 second ? binary : unary,
                 offset,
                 length + is_compound,
                 is_compound,
                 node_bare(first)->kind == CXCursor_ArraySubscriptExpr,
                 shape_of(node_written(first)->type),
                 shape_of(node_written(second ?: first)->type)};
    return offset < node->end;
}

bool operator_writes(const Source *source, const Node *node)
{
    Use use;
    return read_use(source, node, &use) &&
           (use.is_compound || use.operator->family == ASSIGNMENT || use.operator->family == STEP);
}

static bool is_refused_wrongly(const Source *source, const Use *use)
{
    const char *error = g_hash_table_lookup(source->errors, GUINT_TO_POINTER(use->offset));
    Family family = use->operator->family;
    if (!error || family == ASSIGNMENT || (family == CHOICE && use->left.kind == SHAPE_SCALAR))
        return false;
    return strstr(error, "matrix<") || (strstr(error, "vector<") && family != BITWISE);
}

static bool is_miscompiled(const Use *use)
{
    Family family = use->operator->family;
    Shape left = use->left, right = use->right;
    /* `?:` tests the sign of each lane. */
    if (family == CHOICE)
        return left.kind == SHAPE_VECTOR || left.kind == SHAPE_MATRIX;
    if (!left.lane || !right.lane)
        return false;
    if (left.is_stored && left.kind != SHAPE_MATRIX && (use->is_compound || family == ASSIGNMENT))
        return true;
    /* One number is not spread over a matrix, nor a vector of one over a longer one. */
    if (family == ASSIGNMENT)
        return right.rows * right.columns == 1 &&
               (left.kind == SHAPE_MATRIX || (left.columns > 1 && right.kind != SHAPE_SCALAR));
    /* `*` is the product of linear algebra, and a scalar takes the type of the matrix's lanes. */
    if (left.kind == SHAPE_MATRIX || right.kind == SHAPE_MATRIX)
        return true;
    /* A lane of a bool vector is read as an integer, and then used as a bool. */
    if (use->is_compound && use->has_subscript && left.lane == LANE_BOOL)
        return true;
    /* Bools are computed on as integers of one bit. */
    if (family == SHIFT && (left.lane == LANE_BOOL || right.lane == LANE_BOOL))
        return true;
    if (family == ARITHMETIC && left.lane == LANE_BOOL && right.lane == LANE_BOOL)
        return true;
    bool has_vector = left.kind == SHAPE_VECTOR || right.kind == SHAPE_VECTOR;
    /* A vector of one lane is not spread, as a scalar is, but shortens the other. */
    if (left.kind == right.kind && has_vector && (left.columns == 1) != (right.columns == 1))
        return true;
    /* The right side takes the left's type first, so `integers *= 0.5` gives zeroes. */
    if (use->is_compound)
        return has_vector &&
               (left.kind == SHAPE_SCALAR || (family != SHIFT && right.lane > left.lane));
    /* The result is a vector of integers, in which true is -1. */
    return has_vector && family == COMPARISON;
}

void repair_operator(Source *source, const Node *node)
{
    Use use;
    if (!read_use(source, node, &use) || !use.function ||
        !(is_refused_wrongly(source, &use) || is_miscompiled(&use)))
        return;
    g_autofree char *call = g_strdup_printf(" __gantry::%s(", use.function);
    const Edit open = {node->start, 0, call}, close = {node->end, 0, ")"};
    const Edit token = {use.offset, use.length, node->children->len > 1 ? "," : " "};
    /* A call evaluates both results, which only a vector's `?:` does. */
    if (use.operator->family == CHOICE)
        edits_add(
            source, node, false,
            EDITS(open, token, {text_next_token(source, node_child(node, 1)->end), 1, ","}, close));
    else
        edits_add(source, node, true, EDITS(open, token, close));
}
