/* DirectX's two packings, worked out from clang's types. A structured buffer aligns each number to
 * its size. A cbuffer also has rows of 16 bytes: a vector never straddles two, and a struct, an
 * array's item and a matrix's column each start one. Clang pads a cbuffer's type by those rules but
 * with the wrong sizes, so its padding is only read for the offsets that the source fixed. */
#include "hlsl_private.h"

#include <string.h>

enum { ROW = 16, MAX_BUFFER_BYTES = 1 << 30 };

/* What repairs.h names a member that has a packoffset, before "c2.y". */
#define PACKOFFSET_PREFIX "packoffset c"

typedef struct {
    Shader *shader;
    bool in_cbuffer;
    LLVMValueRef variable; /* The cbuffer's member, while its type is being read outside structs. */
    unsigned matrix_rows;  /* As the struct's member was declared, if that is known. */
} Packer;

static Packing *pack(Packer packer, LLVMTypeRef type);

void layout_free(void *layout)
{
    g_clear_pointer(&((Packing *)layout)->members, g_ptr_array_unref);
    g_free(layout);
}

static Packing *keep(Packer packer, Packing layout)
{
    Packing *kept = g_memdup2(&layout, sizeof layout);
    g_ptr_array_add(packer.shader->layouts, kept);
    return kept;
}

bool layout_is_padding(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return ir_int_width(LLVMGetElementType(type)) == 8;
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind &&
           g_str_equal(LLVMGetTargetExtTypeName(type), "spirv.Padding");
}

static Packing *repeat(Packer packer, Packing *element, uint64_t count, uint64_t stride,
                       bool on_rows)
{
    if (!element)
        return NULL;
    uint64_t host_stride = ir_align_up(element->host_size, on_rows ? ROW : 1);
    return keep(packer,
                (Packing){.size = count ? (count - 1) * stride + element->size : 0,
                          .host_size = count ? (count - 1) * host_stride + element->host_size : 0,
                          .host_alignment = element->host_alignment,
                          .starts_row = on_rows,
                          .element = element,
                          .count = count,
                          .stride = stride,
                          .host_stride = host_stride});
}

static Packing *pack_number(Packer packer, LLVMTypeRef type)
{
    LLVMTypeRef lane = ir_scalar(type);
    uint64_t size = ir_width(lane) / 8;
    if (size != 2 && size != 4 && size != 8) {
        diagnose_type(packer.shader->program->diagnostics, type,
                      "has no place in a buffer; replace the bit field, empty struct or resource "
                      "that it comes from with whole numbers");
        return NULL;
    }
    Packing *layout = keep(
        packer, (Packing){.size = size, .host_size = size, .host_alignment = size, .number = lane});
    if (lane != type) {
        layout = repeat(packer, layout, ir_lanes(type), size, false);
        layout->number = type;
    }
    return layout;
}

/* Clang's type is a flat array. Where two shapes have that length, the alignment that the prelude
 * gives the matrix's name tells which. 0 if nothing does. */
static uint64_t matrix_rows(uint64_t length, uint64_t lane_size, uint64_t alignment)
{
    static const struct {
        uint8_t square, wide, tall;
    } rows[] = {[1] = {1},       [2] = {0, 1, 2},  [3] = {0, 1, 3},
                [4] = {2, 1, 4}, [6] = {0, 2, 3},  [8] = {0, 2, 4},
                [9] = {3},       [12] = {0, 3, 4}, [16] = {4}};
    if (length >= G_N_ELEMENTS(rows))
        return 0;
    if (!rows[length].wide || alignment == 4 * lane_size)
        return rows[length].square;
    if (alignment == 1)
        return rows[length].wide;
    return alignment == (lane_size == 2 ? 4 : 2) ? rows[length].tall : 0;
}

static Packing *pack_matrix(Packer packer, LLVMTypeRef type)
{
    VulkanProgram *program = packer.shader->program;
    LLVMTypeRef lane = LLVMGetElementType(type);
    uint64_t length = ir_member_count(type), lane_size = ir_size(program, lane);
    uint64_t rows = packer.matrix_rows
                        ?: matrix_rows(length, lane_size,
                                       packer.variable ? LLVMGetAlignment(packer.variable) : 0);
    if (!rows) {
        diagnose(program->diagnostics, NULL,
                 "clang does not say how many rows this matrix of %" PRIu64
                 " numbers has; declare it by a name such as float3x4",
                 length);
        return NULL;
    }
    if (packer.shader->is_row_major)
        rows = length / rows;
    Packing *column = pack_number(packer, rows == 1 ? lane : LLVMVectorType(lane, rows));
    return repeat(packer, column, length / rows, rows * lane_size, length > rows);
}

static Packing *pack_array(Packer packer, LLVMTypeRef type)
{
    LLVMTypeRef element = LLVMGetElementType(type);
    uint64_t stride = ir_size(packer.shader->program, element);
    /* A cbuffer's true arrays of scalars are padded, unless they have one item. */
    if (packer.in_cbuffer && !ir_is_composite(element) &&
        (ir_member_count(type) > 1 || packer.matrix_rows ||
         (packer.variable && LLVMGetAlignment(packer.variable) == 1)))
        return pack_matrix(packer, type);
    return repeat(packer, pack(packer, element), ir_member_count(type), stride, packer.in_cbuffer);
}

/* Clang writes a padded array as <{ [N - 1 x <{ T, padding }>], T }>. */
static bool is_padded_array(LLVMTypeRef type)
{
    return LLVMIsLiteralStruct(type) && ir_member_count(type) == 2 &&
           LLVMGetTypeKind(ir_member_type(type, 0)) == LLVMArrayTypeKind;
}

static Packing *pack_padded_array(Packer packer, LLVMTypeRef type)
{
    LLVMTypeRef front = ir_member_type(type, 0);
    return repeat(packer, pack(packer, ir_member_type(type, 1)), ir_member_count(front) + 1,
                  ir_size(packer.shader->program, LLVMGetElementType(front)), true);
}

static uint64_t next_offset(uint64_t end, uint64_t size, uint64_t alignment, bool starts_row)
{
    uint64_t offset = ir_align_up(end, alignment);
    return starts_row || offset % ROW + size > ROW ? ir_align_up(end, ROW) : offset;
}

/* Returns whether the source fixed a cbuffer member's offset, and sets `offset`. `clang_end` is
 * where the earlier members end by clang's own sizes, which is what clang's padding counts from. */
static bool read_fixed_offset(VulkanProgram *program, LLVMValueRef variable, uint64_t padding,
                              uint64_t *clang_end, uint64_t *offset)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    uint64_t size = ir_store_size(program, type);
    uint64_t usual = next_offset(
        *clang_end, size, LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(program->module), type),
        ir_is_aggregate(type));
    *offset = *clang_end + padding;
    *clang_end = *offset + size;
    const char *name = strstr(ir_name(variable), PACKOFFSET_PREFIX);
    if (!name)
        return *offset != usual;
    char *rest;
    *offset = ROW * g_ascii_strtoull(name + strlen(PACKOFFSET_PREFIX), &rest, 10);
    const char *lanes = "xyzwrgba", *lane = *rest == '.' ? strchr(lanes, rest[1]) : NULL;
    *offset += lane ? (lane - lanes) % 4 * 4 : 0;
    return true;
}

static bool has_narrow_member(LLVMTypeRef type)
{
    for (unsigned i = 0; i < ir_member_count(type); i++)
        if (ir_int_width(ir_member_type(type, i)) % 32 ||
            layout_is_padding(ir_member_type(type, i)))
            return true;
    return false;
}

static Packing *pack_struct(Packer packer, LLVMTypeRef type, const LLVMValueRef *variables)
{
    VulkanProgram *program = packer.shader->program;
    Packing *layout = keep(packer, (Packing){.size = ir_size(program, type),
                                             .host_alignment = 1,
                                             .starts_row = packer.in_cbuffer,
                                             .members = g_ptr_array_new()});
    const Declaration *declaration = declaration_of(packer.shader, type);
    if (declaration && declaration->has_bit_field &&
        (packer.in_cbuffer || has_narrow_member(type))) {
        diagnose(program->diagnostics, NULL,
                 "clang misplaces the bit fields of '%s' in this buffer; use whole numbers",
                 declaration->name);
        return NULL;
    }
    uint64_t padding = 0, clang_end = 0, fixed;
    for (unsigned i = 0; i < ir_member_count(type); i++) {
        if (layout_is_padding(ir_member_type(type, i))) {
            padding += ir_size(program, ir_member_type(type, i));
            continue;
        }
        if ((packer.variable = variables ? variables[i] : NULL))
            program->diagnostics->current = packer.variable;
        packer.matrix_rows = declaration && packer.in_cbuffer
                                 ? declaration->matrix_rows->data[layout->members->len]
                                 : 0;
        Packing *member = pack(packer, ir_member_type(type, i));
        if (!member)
            return NULL;
        member->offset = ir_offset(program, type, i);
        member->host_offset = packer.in_cbuffer
                                  ? next_offset(layout->host_size, member->host_size,
                                                member->host_alignment, member->starts_row)
                                  : ir_align_up(layout->host_size, member->host_alignment);
        if (packer.variable &&
            read_fixed_offset(program, packer.variable, padding, &clang_end, &fixed))
            member->host_offset = fixed;
        padding = 0;
        layout->host_size = MAX(layout->host_size, member->host_offset + member->host_size);
        layout->host_alignment = MAX(layout->host_alignment, member->host_alignment);
        g_ptr_array_add(layout->members, member);
    }
    if (!packer.in_cbuffer)
        layout->host_size = ir_align_up(layout->host_size, layout->host_alignment);
    return layout;
}

static Packing *pack(Packer packer, LLVMTypeRef type)
{
    VulkanProgram *program = packer.shader->program;
    if (ir_size(program, type) > MAX_BUFFER_BYTES) {
        diagnose_type(program->diagnostics, type, "takes over 1 GiB, which no buffer's item may");
        return NULL;
    }
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return pack_array(packer, type);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return pack_number(packer, type);
    return packer.in_cbuffer && is_padded_array(type) ? pack_padded_array(packer, type)
                                                      : pack_struct(packer, type, NULL);
}

Packing *layout_structured(Shader *shader, LLVMTypeRef type)
{
    return pack((Packer){.shader = shader}, type);
}

Packing *layout_cbuffer(Shader *shader, LLVMTypeRef type, const LLVMValueRef *variables)
{
    return pack_struct((Packer){.shader = shader, .in_cbuffer = true}, type, variables);
}

/* A packed struct in the making. Nested structs, and vectors that Vulkan would find misaligned, are
 * spread out in it, since a uniform block allows neither where DirectX puts them. */
typedef struct {
    VulkanProgram *program;
    GPtrArray *members;
    uint64_t end;
    uint64_t alignment;
} HostStruct;

static LLVMTypeRef host_struct(VulkanProgram *program, const Packing *layout, uint64_t size,
                               uint64_t alignment);

/* Fails if the offset is already taken. */
static bool pad_to(HostStruct *host, uint64_t offset)
{
    if (offset > host->end)
        g_ptr_array_add(host->members,
                        LLVMArrayType2(ir_int_type(host->program, 8), offset - host->end));
    return offset >= host->end;
}

static bool add_type(HostStruct *host, LLVMTypeRef type, uint64_t offset)
{
    if (!type || !pad_to(host, offset))
        return false;
    g_ptr_array_add(host->members, type);
    host->end = offset + ir_size(host->program, type);
    return true;
}

static bool add_layout(HostStruct *host, const Packing *layout, uint64_t offset)
{
    uint64_t alignment = ir_alignment_at(host->alignment, offset);
    if (layout->number && (!layout->element || alignment % layout->host_size == 0))
        return add_type(host, layout->number, offset);
    if (layout->element && !layout->number && layout->count > 1) {
        LLVMTypeRef item =
            host_struct(host->program, layout->element, layout->host_stride, alignment);
        return add_type(host, item ? LLVMArrayType2(item, layout->count) : NULL, offset);
    }
    for (uint64_t i = 0; layout->element && i < layout->count; i++)
        if (!add_layout(host, layout->element, offset + i * layout->host_stride))
            return false;
    for (unsigned i = 0; layout->members && i < layout->members->len; i++) {
        const Packing *member = layout->members->pdata[i];
        if (!add_layout(host, member, offset + member->host_offset))
            return false;
    }
    return true;
}

static LLVMTypeRef host_struct(VulkanProgram *program, const Packing *layout, uint64_t size,
                               uint64_t alignment)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    HostStruct host = {program, members, 0, ir_alignment_at(alignment, size)};
    if (!add_layout(&host, layout, 0) || !pad_to(&host, size))
        return NULL;
    return LLVMStructTypeInContext(program->context, (LLVMTypeRef *)members->pdata, members->len,
                                   true);
}

/* If a cbuffer has a member in the padding of an array's last row, no type describes it, and it
 * becomes an array of 16-byte rows. */
LLVMTypeRef layout_host_type(VulkanProgram *program, const Packing *layout, uint64_t unit)
{
    uint64_t size = ir_align_up(layout->host_size, unit);
    LLVMTypeRef type = host_struct(program, layout, size, ROW);
    return type ? type : LLVMArrayType2(LLVMVectorType(ir_int_type(program, 32), 4), size / ROW);
}
