/* Follows a pointer into a buffer to each access through it, and rewrites that access to the host's
 * offsets. The types in a getelementptr are not trusted, only its bytes: constant indices are
 * summed, and a variable index is taken to belong to the array that has its stride. An access whose
 * numbers are not adjacent on the host is split into one for each number. */
#include "hlsl_private.h"

/* A longer array that the host lays out as clang does is copied whole. */
enum { MAX_SPREAD_BYTES = 256 };

/* The prelude's view of a byte-address buffer: (first word, byte offset, a variable of the type).
 */
#define BYTE_VIEW "_Z14__gantry_bytes"

/* `offset` bytes, as clang counts, into the thing that `layout` describes and `host` points at. */
typedef struct {
    const Packing *layout;
    int64_t offset;
    LLVMValueRef host;
    uint64_t alignment; /* Of `host`. */
} Cursor;

/* A range of bytes that is contiguous both in clang's layout and in the host's. */
typedef struct {
    int64_t offset;
    uint64_t host_offset;
    uint64_t size;
    LLVMTypeRef type; /* NULL for a long array. */
} Run;

static void follow(Shader *shader, LLVMValueRef pointer, Cursor cursor);

LLVMValueRef access_base(LLVMValueRef address)
{
    while (LLVMIsAGetElementPtrInst(address) ||
           (LLVMIsAConstantExpr(address) && LLVMGetConstOpcode(address) == LLVMGetElementPtr))
        address = LLVMGetOperand(address, 0);
    return address;
}

LLVMValueRef access_item(VulkanProgram *program, LLVMValueRef array, uint64_t stride,
                         LLVMValueRef index)
{
    return LLVMBuildGEP2(program->builder, LLVMArrayType2(ir_int_type(program, 8), stride), array,
                         &index, 1, "");
}

static LLVMValueRef offset_by(VulkanProgram *program, LLVMValueRef pointer, int64_t bytes)
{
    return bytes ? ir_byte_offset(program, pointer, ir_i64(program, bytes)) : pointer;
}

static bool is_same_for_host(const Packing *layout)
{
    for (unsigned i = 0; layout->members && i < layout->members->len; i++) {
        const Packing *member = layout->members->pdata[i];
        if (member->offset != member->host_offset || !is_same_for_host(member))
            return false;
    }
    return layout->size == layout->host_size && layout->stride == layout->host_stride &&
           (!layout->element || is_same_for_host(layout->element));
}

/* Adds the runs between `from` and `to` of a layout that is at these offsets. */
static void find_runs(VulkanProgram *program, const Packing *layout, int64_t offset,
                      uint64_t host_offset, int64_t from, int64_t to, GArray *runs)
{
    from = MAX(from, offset);
    to = MIN(to, offset + (int64_t)layout->size);
    if (from >= to)
        return;
    Run run = {from, host_offset + from - offset, to - from, NULL};
    if (layout->number && run.size == layout->size)
        run.type = layout->number;
    else if (layout->number && !layout->element)
        run.type = ir_int_type(program, 8 * run.size);
    if (run.type || (layout->element && run.size > MAX_SPREAD_BYTES && is_same_for_host(layout))) {
        g_array_append_val(runs, run);
    } else if (layout->element) {
        int64_t stride = layout->stride;
        for (int64_t i = (from - offset) / stride; offset + i * stride < to; i++)
            find_runs(program, layout->element, offset + i * stride,
                      host_offset + i * layout->host_stride, from, to, runs);
    } else {
        for (unsigned i = 0; i < layout->members->len; i++) {
            const Packing *member = layout->members->pdata[i];
            find_runs(program, member, offset + member->offset, host_offset + member->host_offset,
                      from, to, runs);
        }
    }
}

/* Their offsets count from the cursor, and their host offsets from cursor->host. */
static GArray *runs_at(VulkanProgram *program, const Cursor *cursor, uint64_t size)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));
    find_runs(program, cursor->layout, -cursor->offset, 0, 0, size, runs);
    return runs;
}

/* Copies between the buffer and `other`, which is memory that has clang's offsets. */
static void copy(VulkanProgram *program, const Cursor *cursor, LLVMValueRef other, uint64_t size,
                 bool to_buffer)
{
    LLVMBuilderRef builder = program->builder;
    g_autoptr(GArray) runs = runs_at(program, cursor, size);
    for (unsigned i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        LLVMValueRef ends[] = {offset_by(program, other, run->offset),
                               offset_by(program, cursor->host, run->host_offset)};
        unsigned alignment = ir_alignment_at(cursor->alignment, run->host_offset);
        unsigned alignments[] = {ir_alignment_at(MIN(alignment, 4), run->offset), alignment};
        unsigned to = to_buffer, from = !to_buffer;
        if (!run->type) {
            LLVMBuildMemCpy(builder, ends[to], alignments[to], ends[from], alignments[from],
                            ir_i64(program, run->size));
            continue;
        }
        LLVMValueRef value = LLVMBuildLoad2(builder, run->type, ends[from], "");
        LLVMSetAlignment(value, alignments[from]);
        LLVMSetAlignment(LLVMBuildStore(builder, value, ends[to]), alignments[to]);
    }
}

/* Adds a local variable of this size, and leaves the builder before the instruction. */
static LLVMValueRef add_scratch(VulkanProgram *program, LLVMValueRef instruction, uint64_t size)
{
    LLVMValueRef scratch =
        ir_add_variable(program, LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)),
                        LLVMArrayType2(ir_int_type(program, 32), (size + 3) / 4));
    ir_build_before(program, instruction);
    return scratch;
}

/* A load, store or atomic whose pointer is this operand. */
static void move_access(VulkanProgram *program, LLVMValueRef access, unsigned operand,
                        const Cursor *cursor)
{
    bool is_load = LLVMIsALoadInst(access);
    uint64_t size =
        ir_store_size(program, is_load ? LLVMTypeOf(access) : ir_operand_type(access, !operand));
    g_autoptr(GArray) runs = runs_at(program, cursor, size);
    uint64_t start = runs->len ? g_array_index(runs, Run, 0).host_offset : 0, together = 0;
    for (unsigned i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        together += run->host_offset == start + run->offset ? run->size : 0;
    }

    if (together == size) {
        LLVMSetOperand(access, operand, offset_by(program, cursor->host, start));
        LLVMSetAlignment(access, ir_alignment_at(cursor->alignment, start));
        return;
    }
    LLVMValueRef scratch = add_scratch(program, access, size);
    LLVMSetOperand(access, operand, scratch);
    LLVMSetAlignment(access, 4);
    if (!is_load)
        ir_build_before(program, LLVMGetNextInstruction(access));
    copy(program, cursor, scratch, size, !is_load);
}

/* A memcpy, memmove or memset. Two objects in HLSL are the same or apart. */
static void move_bytes(VulkanProgram *program, LLVMValueRef call, bool to_buffer,
                       const Cursor *cursor)
{
    uint64_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2));
    LLVMValueRef other = LLVMGetOperand(call, to_buffer);
    if (LLVMIsAMemSetInst(call)) {
        other = add_scratch(program, call, size);
        LLVMBuildMemSet(program->builder, other, LLVMGetOperand(call, 1), ir_i64(program, size), 4);
    }
    copy(program, cursor, other, size, to_buffer);
    ir_replace(call, NULL);
}

/* Narrows the cursor to the member or item that it is in. Fails on a scalar and on padding. */
static bool descend(VulkanProgram *program, Cursor *cursor)
{
    const Packing *outer = cursor->layout, *inner = NULL;
    uint64_t offset = cursor->offset, start = 0, host_start = 0;
    if (outer->element && offset < outer->size) {
        inner = outer->element;
        start = offset / outer->stride * outer->stride;
        host_start = offset / outer->stride * outer->host_stride;
    }
    for (unsigned i = 0; outer->members && i < outer->members->len; i++) {
        const Packing *member = outer->members->pdata[i];
        if (offset - member->offset < member->size) {
            inner = member;
            start = member->offset;
            host_start = member->host_offset;
        }
    }
    if (inner)
        *cursor = (Cursor){inner, offset - start, offset_by(program, cursor->host, host_start),
                           ir_alignment_at(cursor->alignment, host_start)};
    return inner;
}

static bool step(VulkanProgram *program, Cursor *cursor, LLVMValueRef index, uint64_t stride)
{
    if (LLVMIsAConstantInt(index) || LLVMIsUndef(index)) {
        cursor->offset += LLVMIsUndef(index) ? 0 : LLVMConstIntGetSExtValue(index) * stride;
        return true;
    }
    while (!cursor->layout->element || cursor->layout->stride != stride)
        if (!descend(program, cursor))
            return false;
    uint64_t host_stride = cursor->layout->host_stride;
    /* With a known range, an array inside a struct can keep its type. */
    index =
        ir_build_intrinsic(program->builder, "llvm.umin",
                           IR_VALUES(index, ir_int(LLVMTypeOf(index), cursor->layout->count - 1)));
    if (!descend(program, cursor))
        return false;
    cursor->host = access_item(program, cursor->host, host_stride, index);
    cursor->alignment = ir_alignment_at(cursor->alignment, host_stride);
    return true;
}

static bool step_along(VulkanProgram *program, Cursor *cursor, LLVMValueRef address)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            cursor->offset += ir_offset(program, type, LLVMConstIntGetZExtValue(index));
            type = ir_member_type(type, LLVMConstIntGetZExtValue(index));
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        if (!step(program, cursor, index, ir_size(program, type)))
            return false;
    }
    return true;
}

static bool enter_view(Shader *shader, Cursor *cursor, LLVMValueRef call)
{
    VulkanProgram *program = shader->program;
    LLVMValueRef sample = LLVMIsAAllocaInst(LLVMGetOperand(call, 2));
    const Packing *layout = sample ? layout_structured(shader, LLVMGetAllocatedType(sample)) : NULL;
    if (!layout)
        return false;
    uint64_t unit = MIN(layout->host_alignment, 4);
    LLVMValueRef index = build_by(program->builder, LLVMGetOperand(call, 1), LLVMUDiv, unit);
    *cursor = (Cursor){layout, 0, access_item(program, cursor->host, unit, index), unit};
    return true;
}

/* `condition ? B[0] : local` chooses between two addresses, which must have the same layout. So the
 * buffer's item is copied to a local variable, whose address is used instead. */
static void offer_copy(VulkanProgram *program, LLVMValueRef choice, unsigned operand, Cursor cursor)
{
    LLVMValueRef before = LLVMIsAPHINode(choice)
                              ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(choice, operand))
                              : choice;
    ir_build_before(program, before);
    while (cursor.offset && descend(program, &cursor))
        continue;
    LLVMValueRef scratch = add_scratch(program, before, cursor.layout->size);
    copy(program, &cursor, scratch, cursor.layout->size, false);
    LLVMSetOperand(choice, operand,
                   LLVMBuildPointerCast(program->builder, scratch, LLVMTypeOf(choice), ""));
}

/* Rewrites one use of a pointer into the buffer, so that the pointer no longer has that use. */
static void move_use(Shader *shader, LLVMUseRef use, Cursor cursor)
{
    VulkanProgram *program = shader->program;
    LLVMValueRef user = LLVMGetUser(use);
    unsigned operand = 0;
    while (LLVMGetOperandUse(user, operand) != use)
        operand++;
    ir_build_before(program, user);
    if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && operand == 1) ||
        LLVMIsAAtomicRMWInst(user) || LLVMIsAAtomicCmpXchgInst(user)) {
        move_access(program, user, operand, &cursor);
    } else if (LLVMIsAMemIntrinsic(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 2))) {
        move_bytes(program, user, operand == 0, &cursor);
    } else if ((LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) &&
               vulkan_only_read(user, REACH_CHOICES, NULL)) {
        offer_copy(program, user, operand, cursor);
    } else if (LLVMIsAAddrSpaceCastInst(user) ||
               (LLVMIsAGetElementPtrInst(user) && step_along(program, &cursor, user)) ||
               (hlsl_calls(user, BYTE_VIEW) && enter_view(shader, &cursor, user))) {
        follow(shader, user, cursor);
        ir_replace(user, LLVMGetPoison(LLVMTypeOf(user)));
    } else {
        diagnose(program->diagnostics, user,
                 "a place in a buffer is used in a way that cannot be followed; copy it to "
                 "a local variable first");
    }
}

static void follow(Shader *shader, LLVMValueRef pointer, Cursor cursor)
{
    for (LLVMUseRef use;
         !diagnostics_failed(shader->program->diagnostics) && (use = LLVMGetFirstUse(pointer));)
        move_use(shader, use, cursor);
}

void access_translate(Shader *shader, LLVMValueRef pointer, const Packing *layout,
                      LLVMValueRef host)
{
    uint64_t alignment = layout->starts_row ? 16 : ir_alignment_at(16, layout->host_size);
    follow(shader, pointer, (Cursor){layout, 0, host, alignment});
}
