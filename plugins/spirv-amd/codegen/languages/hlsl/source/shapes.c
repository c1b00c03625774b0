/* HLSL's view of libclang's types. libclang has no kind for a matrix or for an array parameter, so
 * those two are known by their spelling. */
#include "source.h"

#include <string.h>

enum { MAX_NUMBERS = 1 << 16 };

static const char *const lane_names[] = {
    [LANE_BOOL] = "bool",
    [LANE_SHORT] = "short",
    [LANE_UNSIGNED_SHORT] = "unsigned short",
    [LANE_INT] = "int",
    [LANE_UNSIGNED] = "unsigned int",
    [LANE_LONG] = "long",
    [LANE_UNSIGNED_LONG] = "unsigned long",
    [LANE_HALF] = "half",
    [LANE_FLOAT] = "float",
    [LANE_DOUBLE] = "double",
};

const char *shape_lane_name(Lane lane)
{
    return lane_names[lane];
}

char *shape_name(Shape shape)
{
    const char *lane = shape.is_stored ? STORED_BOOL : lane_names[shape.lane];
    if (shape.kind == SHAPE_MATRIX)
        return g_strdup_printf("matrix<%s, %u, %u>", lane, shape.rows, shape.columns);
    return shape.kind == SHAPE_VECTOR ? g_strdup_printf("vector<%s, %u>", lane, shape.columns)
                                      : g_strdup(lane);
}

static char *spelling_of(CXType type)
{
    return text_take_string(clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static Shape scalar_named(const char *name, size_t length)
{
    if (length == strlen(STORED_BOOL) && g_str_has_prefix(name, STORED_BOOL))
        return (Shape){SHAPE_SCALAR, LANE_BOOL, 1, 1, true};
    for (Lane lane = LANE_BOOL; lane <= LANE_DOUBLE; lane++)
        if (strlen(lane_names[lane]) == length && memcmp(lane_names[lane], name, length) == 0)
            return (Shape){SHAPE_SCALAR, lane, 1, 1};
    return (Shape){0};
}

static Shape spread(Shape scalar, ShapeKind kind, unsigned rows, unsigned columns)
{
    return scalar.lane ? (Shape){kind, scalar.lane, rows, columns, scalar.is_stored} : scalar;
}

static Shape matrix_shape(CXType type)
{
    g_autofree char *name = spelling_of(type);
    if (!g_pattern_match_simple("matrix<*, ?, ?>", name))
        return (Shape){0};
    const char *lane = name + strlen("matrix<"), *sizes = name + strlen(name) - strlen(", 3, 4>");
    return spread(scalar_named(lane, sizes - lane), SHAPE_MATRIX, sizes[2] - '0', sizes[5] - '0');
}

Shape shape_of(CXType type)
{
    type = clang_getCanonicalType(type);
    switch (type.kind) {
    case CXType_Record:
        return (Shape){.kind = SHAPE_STRUCT};
    case CXType_ConstantArray:
        return (Shape){.kind = SHAPE_ARRAY};
    case CXType_Enum:
        return shape_of(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    case CXType_Vector:
    case CXType_ExtVector:
        return spread(shape_of(clang_getElementType(type)), SHAPE_VECTOR, 1,
                      clang_getNumElements(type));
    case CXType_Unexposed:
        return matrix_shape(type);
    default:
        break;
    }
    if (type.kind < CXType_FirstBuiltin || type.kind > CXType_LastBuiltin)
        return (Shape){0};
    g_autofree char *name = spelling_of(type);
    return scalar_named(name, strlen(name));
}

bool shape_is_in_constant_memory(CXType type)
{
    g_autofree char *name = text_take_string(clang_getTypeSpelling(type));
    return strstr(name, "hlsl_constant") || strstr(name, "hlsl_push_constant");
}

static enum CXVisitorResult add_part(CXCursor part, CXClientData parts)
{
    g_array_append_val(parts, part);
    return CXVisit_Continue;
}

GArray *shape_parts(CXType type)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_visitCXXBaseClasses(type, add_part, parts);
    clang_Type_visitFields(type, add_part, parts);
    return parts;
}

typedef enum { FIND_MATRIX, FIND_BASE } Find;

static bool holds(CXType type, Find find)
{
    type = clang_getCanonicalType(type);
    ShapeKind kind = shape_of(type).kind;
    if (kind == SHAPE_ARRAY)
        return holds(clang_getElementType(type), find);
    g_autoptr(GArray) parts = kind == SHAPE_STRUCT ? shape_parts(type) : NULL;
    for (unsigned i = 0; parts && i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        if ((find == FIND_BASE && part.kind == CXCursor_CXXBaseSpecifier) ||
            holds(clang_getCursorType(part), find))
            return true;
    }
    return find == FIND_MATRIX && kind == SHAPE_MATRIX;
}

bool shape_holds_base(CXType type)
{
    return holds(type, FIND_BASE);
}

static enum CXChildVisitResult find_named_type(CXCursor child, CXCursor parent G_GNUC_UNUSED,
                                               CXClientData type)
{
    if (child.kind == CXCursor_TypeRef)
        *(CXType *)type = clang_getCanonicalType(clang_getCursorType(child));
    return CXChildVisit_Continue;
}

/* An array parameter of structs is taken to hold a matrix unless its declaration shows otherwise.
 */
bool shape_holds_matrix(const Node *node)
{
    if (node->type.kind != CXType_Unexposed || shape_of(node->type).kind == SHAPE_MATRIX)
        return holds(node->type, FIND_MATRIX);
    g_autofree char *name = spelling_of(node->type);
    if (!strchr(name, '[') || strstr(name, "vector<") == name ||
        scalar_named(name, strcspn(name, "[")).lane)
        return false;
    CXType item = {0};
    clang_visitChildren(clang_getCursorReferenced(node_bare(node)->cursor), find_named_type, &item);
    return strstr(name, "matrix<") || shape_of(item).kind == SHAPE_OTHER ||
           holds(item, FIND_MATRIX);
}

static bool add_numbers(GArray *numbers, CXType type, const char *path);

static bool add_struct_numbers(GArray *numbers, CXType type, const char *path)
{
    g_autoptr(GArray) parts = shape_parts(type);
    bool added = clang_getTypeDeclaration(type).kind != CXCursor_UnionDecl;
    for (unsigned i = 0; added && i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        CXType part_type = clang_getCanonicalType(clang_getCursorType(part));
        bool is_base = part.kind == CXCursor_CXXBaseSpecifier;
        g_autofree char *name = text_take_string(
            clang_getCursorSpelling(is_base ? clang_getTypeDeclaration(part_type) : part));
        /* A base's member is named with its struct, in case the derived one hides it. */
        g_autofree char *inner = g_strconcat(path, g_str_has_suffix(path, "::") ? "" : ".", name,
                                             is_base ? "::" : "", NULL);
        added = !*name || add_numbers(numbers, part_type, inner);
    }
    return added;
}

static bool add_numbers(GArray *numbers, CXType type, const char *path)
{
    Shape shape = shape_of(type);
    if (shape.kind == SHAPE_STRUCT)
        return add_struct_numbers(numbers, type, path);
    for (long long i = 0; shape.kind == SHAPE_ARRAY && i < clang_getNumElements(type); i++) {
        g_autofree char *item = g_strdup_printf("%s[%lld]", path, i);
        if (!add_numbers(numbers, clang_getCanonicalType(clang_getElementType(type)), item))
            return false;
    }
    for (unsigned i = 0; i < shape.rows * shape.columns; i++) {
        Number number = {NULL, shape.lane, shape, i};
        if (shape.kind == SHAPE_MATRIX)
            number.path = g_strdup_printf("%s[%u][%u]", path, i / shape.columns, i % shape.columns);
        else
            number.path =
                shape.kind == SHAPE_VECTOR ? g_strdup_printf("%s[%u]", path, i) : g_strdup(path);
        g_array_append_val(numbers, number);
    }
    return (shape.kind == SHAPE_ARRAY || shape.lane) && numbers->len <= MAX_NUMBERS;
}

static void clear_number(gpointer number)
{
    g_free(((Number *)number)->path);
}

GArray *shape_numbers(CXType type)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(Number));
    g_array_set_clear_func(numbers, clear_number);
    return add_numbers(numbers, type, "") && numbers->len ? g_steal_pointer(&numbers) : NULL;
}
