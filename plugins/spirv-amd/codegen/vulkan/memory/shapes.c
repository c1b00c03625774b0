/* The types that memory is given. A shape keeps the structure that the source declared, where that
 * costs nothing: it is packed, with its padding as members, so that copying it moves every byte,
 * and an array of arrays is one array, since C programs index across rows. */
#include "memory.h"

/* With the Block around it and a vector's lane, a path into it must fit a Path. */
enum { MAX_SHAPE_DEPTH = MAX_PATH_LENGTH - 2, MAX_SHAPE_MEMBERS = 16383, MAX_PADDING_MEMBERS = 4 };

typedef struct {
    VulkanProgram *program;
    bool whole_words;
    unsigned depth;
} Shaper;

LLVMTypeRef shape_struct(VulkanProgram *program, LLVMTypeRef *members, unsigned count)
{
    return LLVMStructTypeInContext(program->context, members, count, true);
}

unsigned shape_member_at(VulkanProgram *program, LLVMTypeRef type, uint64_t offset)
{
    return LLVMElementAtOffset(LLVMGetModuleDataLayout(program->module), type, offset);
}

static void add_padding(VulkanProgram *program, GPtrArray *members, uint64_t from, uint64_t to)
{
    while (from < to) {
        uint64_t size = ir_alignment_at(4, from);
        while (size > to - from)
            size /= 2;
        uint64_t count = size == 4 && (to - from) / 4 > MAX_PADDING_MEMBERS ? (to - from) / 4 : 1;
        LLVMTypeRef type = ir_int_type(program, 8 * size);
        g_ptr_array_add(members, count > 1 ? LLVMArrayType2(type, count) : type);
        from += size * count;
    }
}

static LLVMTypeRef join_members(VulkanProgram *program, GPtrArray *members)
{
    return members->len == 1 ? members->pdata[0]
                             : shape_struct(program, (LLVMTypeRef *)members->pdata, members->len);
}

/* NULL means that the type is best treated as padding. */
static LLVMTypeRef shape(Shaper shaper, LLVMTypeRef type);

static LLVMTypeRef shape_or_padding(Shaper shaper, LLVMTypeRef type)
{
    LLVMTypeRef result = shape(shaper, type);
    uint64_t size = ir_size(shaper.program, type);
    if (result || !size || (shaper.whole_words && size % 4))
        return result;
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    add_padding(shaper.program, members, 0, size);
    return join_members(shaper.program, members);
}

static LLVMTypeRef shape_members(Shaper shaper, LLVMTypeRef type)
{
    VulkanProgram *program = shaper.program;
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    uint64_t end = 0, size = ir_size(program, type);
    if (!size || (shaper.whole_words && size % 4))
        return NULL;
    for (unsigned i = 0; i < ir_member_count(type); i++) {
        LLVMTypeRef member = shape(shaper, ir_member_type(type, i));
        uint64_t offset = ir_offset(program, type, i);
        if (!member || !ir_size(program, member) || (shaper.whole_words && offset % 4))
            continue;
        add_padding(program, members, end, offset);
        g_ptr_array_add(members, member);
        end = offset + ir_size(program, member);
    }
    add_padding(program, members, end, size);
    return members->len <= MAX_SHAPE_MEMBERS ? join_members(program, members) : NULL;
}

static LLVMTypeRef shape_array(LLVMTypeRef element, uint64_t count)
{
    if (element && LLVMGetTypeKind(element) == LLVMArrayTypeKind)
        return LLVMArrayType2(LLVMGetElementType(element), count * ir_member_count(element));
    return element ? LLVMArrayType2(element, count) : NULL;
}

static LLVMTypeRef shape_vector(Shaper shaper, LLVMTypeRef type)
{
    LLVMTypeRef lane = shape(shaper, LLVMGetElementType(type));
    uint64_t size = ir_size(shaper.program, type);
    if (!lane || size % ir_size(shaper.program, lane))
        return NULL;
    uint64_t count = size / ir_size(shaper.program, lane);
    LLVMTypeRef vector = count == 2 || count % 4 == 0 ? LLVMVectorType(lane, MIN(count, 4)) : lane;
    count = size / ir_size(shaper.program, vector);
    return count == 1 ? vector : LLVMArrayType2(vector, count);
}

static LLVMTypeRef shape(Shaper shaper, LLVMTypeRef type)
{
    uint64_t size = ir_size(shaper.program, type);
    if (++shaper.depth >= MAX_SHAPE_DEPTH)
        return NULL;
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return shape_members(shaper, type);
    case LLVMArrayTypeKind:
        return ir_size(shaper.program, LLVMGetElementType(type))
                   ? shape_array(shape(shaper, LLVMGetElementType(type)), ir_member_count(type))
                   : NULL;
    case LLVMVectorTypeKind:
        return shape_vector(shaper, type);
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        return type;
    case LLVMHalfTypeKind:
        return shaper.whole_words ? NULL : type;
    default:
        if (size > 8)
            return LLVMArrayType2(ir_int_type(shaper.program, 32), size / 4);
        return shaper.whole_words && size < 4 ? NULL : ir_int_type(shaper.program, 8 * size);
    }
}

LLVMTypeRef shape_of(VulkanProgram *program, LLVMTypeRef type, bool whole_words)
{
    return shape_or_padding((Shaper){.program = program, .whole_words = whole_words}, type);
}

static uint64_t members_alignment(VulkanProgram *program, LLVMTypeRef type, bool is_uniform)
{
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    uint64_t greatest = is_uniform ? 16 : 1;
    for (unsigned i = 0; i < (is_struct ? ir_member_count(type) : 1); i++) {
        uint64_t alignment = shape_layout_alignment(program, ir_member_type(type, i), is_uniform);
        if (!alignment || ir_offset(program, type, i) % alignment)
            return 0;
        greatest = MAX(greatest, alignment);
    }
    return is_struct || ir_size(program, LLVMGetElementType(type)) % greatest == 0 ? greatest : 0;
}

uint64_t shape_layout_alignment(VulkanProgram *program, LLVMTypeRef type, bool is_uniform)
{
    uint64_t size = ir_size(program, type);
    if (!ir_is_aggregate(type))
        return shape_of(program, type, false) == type ? size : 0;
    uint64_t alignment = size ? members_alignment(program, type, is_uniform) : 0;
    return alignment && size % alignment == 0 ? alignment : 0;
}

bool shape_is_valid_block(VulkanProgram *program, LLVMTypeRef type, bool is_uniform)
{
    return !ir_is_aggregate(type) || members_alignment(program, type, is_uniform);
}
