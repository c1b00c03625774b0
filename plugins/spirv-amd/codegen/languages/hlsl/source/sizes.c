/* Clang's `sizeof` counts four lanes for a three-vector. HLSL's is the size that the type has in a
 * structured buffer, where each number is aligned to its own size and nothing else is padded. */
#include "source.h"

#include <string.h>

typedef struct {
    unsigned long long size, alignment; /* The alignment is 0 if the type is not made of numbers. */
} Extent;

static unsigned long long align_up(unsigned long long size, unsigned long long alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static Extent extent_of(CXType type);

static Extent struct_extent(CXType type)
{
    g_autoptr(GArray) parts = shape_parts(type);
    Extent whole = {0};
    int spare_bits = 0; /* In the word of the latest bit field. */
    for (unsigned i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        int bits = clang_getFieldDeclBitWidth(part);
        if (bits > 0 && bits <= spare_bits) {
            spare_bits -= bits;
            continue;
        }
        Extent member = extent_of(clang_getCursorType(part));
        if (!member.alignment)
            return member;
        spare_bits = bits > 0 ? 8 * (int)member.size - bits : 0;
        whole.size = align_up(whole.size, member.alignment) + member.size;
        whole.alignment = MAX(whole.alignment, member.alignment);
    }
    return (Extent){align_up(whole.size, MAX(whole.alignment, 1)), whole.alignment};
}

static Extent extent_of(CXType type)
{
    type = clang_getCanonicalType(type);
    Shape shape = shape_of(type);
    if (shape.kind == SHAPE_STRUCT)
        return struct_extent(type);
    if (shape.kind == SHAPE_ARRAY || shape.kind == SHAPE_VECTOR) {
        Extent item = extent_of(clang_getElementType(type));
        return (Extent){item.size * clang_getNumElements(type), item.alignment};
    }
    if (shape.kind == SHAPE_OTHER)
        return (Extent){0};
    unsigned long long size = clang_Type_getSizeOf(type);
    return (Extent){size, size / (shape.rows * shape.columns)};
}

static bool is_sizeof(const Source *source, const Node *node)
{
    return node->kind == CXCursor_UnaryExpr &&
           g_str_has_prefix(source->text->str + node->start, "sizeof") &&
           source->text->str[text_next_token(source, node->start + strlen("sizeof"))] != '.';
}

/* NULL if the operand is a type. */
static const Node *operand_of(const Node *node)
{
    const Node *child = node_child(node, 0);
    return child && child->end == node->end ? child : NULL;
}

/* libclang does not show a type that is an operand, so it is replaced by a value of that type. */
void repair_sizeof_type(Source *source, const Node *node)
{
    if (!is_sizeof(source, node) || operand_of(node))
        return;
    unsigned type = text_next_token(source, node->start + strlen("sizeof")) + 1;
    edits_add(source, node, true,
              EDITS({type - 1, 1, "(__gantry::box<"}, {node->end - 1, 1, " >::value)"}));
}

void repair_sizeof(Source *source, const Node *node)
{
    const Node *operand = is_sizeof(source, node) ? operand_of(node) : NULL;
    Extent extent = operand ? extent_of(operand->type) : (Extent){0};
    if (!extent.alignment || (long long)extent.size == clang_Type_getSizeOf(operand->type))
        return;
    g_autofree char *size = g_strdup_printf("(%llu + 0 * ", extent.size);
    edits_add(source, node, false, EDITS({node->start, 0, size}, {node->end, 0, ")"}));
}
