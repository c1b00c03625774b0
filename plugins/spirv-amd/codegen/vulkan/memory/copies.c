/* memcpy, memmove and memset become loads and stores. Any type without holes moves the right bytes,
 * so the type is chosen to suit: that of the variable at either end, else plain chunks. A short run
 * is one load and one store of a composite, and a long one is a loop. */
#include "constants.h"
#include "memory.h"

#include <string.h>

enum { MAX_PIECES_AT_ONCE = 16, MAX_BYTES_AT_ONCE = 16 * MAX_PIECES_AT_ONCE };

typedef struct {
    VulkanProgram *program;
    LLVMValueRef call;
    LLVMValueRef target, source; /* For memset, `source` is the byte. */
    uint64_t target_alignment, source_alignment;
} Copy;

/* The part of a shape that covers exactly these bytes, or NULL. */
static LLVMTypeRef part_of_shape(VulkanProgram *program, LLVMTypeRef type, int64_t offset,
                                 uint64_t size)
{
    while (offset || ir_size(program, type) != size) {
        if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            if (offset < 0 || offset + size > ir_size(program, type))
                return NULL;
            unsigned first = shape_member_at(program, type, offset);
            unsigned last = shape_member_at(program, type, offset + size - 1);
            offset -= ir_offset(program, type, first);
            if (first != last) {
                g_autofree LLVMTypeRef *members = g_new(LLVMTypeRef, ir_member_count(type));
                LLVMGetStructElementTypes(type, members);
                type = shape_struct(program, members + first, last - first + 1);
                return !offset && ir_size(program, type) == size ? type : NULL;
            }
            type = ir_member_type(type, first);
        } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
            type = LLVMGetElementType(type);
            int64_t stride = ir_size(program, type);
            offset -= offset_floor_divide(offset, stride) * stride;
            if (size > (uint64_t)stride)
                return !offset && size % stride == 0 ? LLVMArrayType2(type, size / stride) : NULL;
        } else {
            return NULL;
        }
    }
    return type;
}

static uint64_t copy_alignment(const Copy *copy)
{
    return ir_alignment_at(16, copy->target_alignment | copy->source_alignment);
}

static bool is_short(const Copy *copy, uint64_t size)
{
    return size <= MAX_PIECES_AT_ONCE * copy_alignment(copy);
}

static LLVMTypeRef declared_type(const Copy *copy, LLVMValueRef pointer, uint64_t size)
{
    VulkanProgram *program = copy->program;
    bool moves_words = ir_alignment_at(copy_alignment(copy), size) >= 4;
    if (!moves_words && !is_short(copy, size))
        return NULL;
    int64_t offset = 0;
    LLVMValueRef variable = offsets_variable(program, pointer, &offset);
    LLVMTypeRef type = variable ? shape_of(program, ir_variable_type(variable), moves_words) : NULL;
    return type ? part_of_shape(program, type, offset, size) : NULL;
}

static LLVMTypeRef chunk_type(const Copy *copy, uint64_t multiple)
{
    uint64_t size = ir_alignment_at(copy_alignment(copy), multiple);
    return size > 4 ? LLVMVectorType(ir_int_type(copy->program, 32), size / 4)
                    : ir_int_type(copy->program, 8 * size);
}

static LLVMValueRef fill_value(const Copy *copy, LLVMTypeRef type)
{
    VulkanProgram *program = copy->program;
    if (LLVMIsAConstantInt(copy->source)) {
        uint8_t bytes[MAX_BYTES_AT_ONCE];
        memset(bytes, (int)LLVMConstIntGetZExtValue(copy->source), sizeof bytes);
        return vulkan_constant_from_bytes(program, type, bytes);
    }
    LLVMValueRef wide = LLVMBuildZExt(program->builder, copy->source, type, "");
    return build_by(program->builder, wide, LLVMMul, 0x01010101);
}

static void move_at_once(const Copy *copy, LLVMTypeRef type)
{
    LLVMBuilderRef builder = copy->program->builder;
    bool is_volatile = !LLVMIsNull(LLVMGetOperand(copy->call, 3));
    LLVMValueRef value;
    if (LLVMIsAMemSetInst(copy->call)) {
        value = fill_value(copy, type);
    } else {
        value = LLVMBuildLoad2(builder, type, copy->source, "");
        LLVMSetAlignment(value, copy->source_alignment);
        LLVMSetVolatile(value, is_volatile);
    }
    LLVMValueRef store = LLVMBuildStore(builder, value, copy->target);
    LLVMSetAlignment(store, copy->target_alignment);
    LLVMSetVolatile(store, is_volatile);
}

/* The same copy, index * stride bytes on. */
static Copy advance(const Copy *copy, LLVMValueRef index, uint64_t stride)
{
    VulkanProgram *program = copy->program;
    LLVMTypeRef step = LLVMArrayType2(ir_int_type(program, 8), stride);
    Copy result = *copy;
    result.target = LLVMBuildGEP2(program->builder, step, copy->target, &index, 1, "");
    result.target_alignment = ir_alignment_at(copy->target_alignment, stride);
    if (!LLVMIsAMemSetInst(copy->call)) {
        result.source = LLVMBuildGEP2(program->builder, step, copy->source, &index, 1, "");
        result.source_alignment = ir_alignment_at(copy->source_alignment, stride);
    }
    return result;
}

/* memmove runs backwards when the target lies after the source. */
static LLVMValueRef directed_index(const Copy *copy, LLVMValueRef done, LLVMValueRef next,
                                   LLVMValueRef count)
{
    VulkanProgram *program = copy->program;
    if (!LLVMIsAMemMoveInst(copy->call))
        return done;
    LLVMValueRef target = ir_reinterpret(program, copy->target, ir_int_type(program, 64));
    LLVMValueRef source = ir_reinterpret(program, copy->source, ir_int_type(program, 64));
    LLVMValueRef is_forward = LLVMBuildICmp(program->builder, LLVMIntULT, target, source, "");
    return build_select(program->builder, is_forward, done,
                        build(program->builder, count, LLVMSub, next));
}

static void move(const Copy *copy, LLVMTypeRef type);

static void move_in_loop(const Copy *copy, LLVMTypeRef element, LLVMValueRef count)
{
    VulkanProgram *program = copy->program;
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef rest = LLVMBuildFreeze(builder, count, ""); /* Marks where the code goes on. */
    LLVMBasicBlockRef before = ir_split_before(program, rest),
                      after = LLVMGetInstructionParent(rest);
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(program->context, after, "");
    LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(count));
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, count, ""), after, body);

    LLVMPositionBuilderAtEnd(builder, body);
    LLVMValueRef done = LLVMBuildPhi(builder, LLVMTypeOf(count), "");
    LLVMValueRef next = build_by(builder, done, LLVMAdd, 1);
    LLVMAddIncoming(done, (LLVMValueRef[]){zero, next}, (LLVMBasicBlockRef[]){before, body}, 2);
    LLVMValueRef is_last = build_compare(builder, next, LLVMIntEQ, count);
    ir_build_before(program, LLVMBuildCondBr(builder, is_last, after, body));
    Copy step = advance(copy, directed_index(copy, done, next, count), ir_size(program, element));
    move(&step, element);
    ir_build_before(program, LLVMGetNextInstruction(rest));
    ir_replace(rest, NULL);
}

static void move(const Copy *copy, LLVMTypeRef type)
{
    VulkanProgram *program = copy->program;
    if (is_short(copy, ir_size(program, type)) || !ir_is_aggregate(type)) {
        move_at_once(copy, type);
    } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        uint64_t count = ir_member_count(type);
        move_in_loop(copy, LLVMGetElementType(type),
                     count <= G_MAXINT32 ? ir_i32(program, count) : ir_i64(program, count));
    } else {
        for (unsigned i = 0; i < ir_member_count(type); i++) {
            Copy member = advance(copy, ir_i32(program, 1), ir_offset(program, type, i));
            move(&member, ir_member_type(type, i));
        }
    }
}

/* A power of two that divides the number. */
static uint64_t known_multiple(LLVMValueRef number)
{
    if (LLVMIsAConstantInt(number))
        return ir_alignment_at(16, LLVMConstIntGetZExtValue(number));
    LLVMOpcode opcode = LLVMIsAInstruction(number) ? LLVMGetInstructionOpcode(number) : LLVMRet;
    if (opcode == LLVMZExt || opcode == LLVMSExt)
        return known_multiple(LLVMGetOperand(number, 0));
    if (opcode == LLVMMul || opcode == LLVMAnd)
        return known_multiple(LLVMGetOperand(number, 1));
    if (opcode == LLVMShl && LLVMIsAConstantInt(LLVMGetOperand(number, 1)))
        return 1U << MIN(LLVMConstIntGetZExtValue(LLVMGetOperand(number, 1)), 4);
    return 1;
}

static void expand_copy(VulkanProgram *program, LLVMValueRef call)
{
    bool is_fill = LLVMIsAMemSetInst(call);
    Copy copy = {program,
                 call,
                 LLVMGetOperand(call, 0),
                 LLVMGetOperand(call, 1),
                 ir_argument_alignment(call, 0),
                 is_fill ? 4 : ir_argument_alignment(call, 1)};
    LLVMValueRef length = LLVMGetOperand(call, 2);
    LLVMTypeRef chunk = chunk_type(&copy, known_multiple(length));
    ir_build_before(program, call);
    if (!LLVMIsAConstantInt(length) || (is_fill && !LLVMIsAConstantInt(copy.source))) {
        length = LLVMBuildZExt(program->builder, length, ir_int_type(program, 64), "");
        move_in_loop(&copy, chunk,
                     build_by(program->builder, length, LLVMUDiv, ir_size(program, chunk)));
        return;
    }
    uint64_t size = LLVMConstIntGetZExtValue(length);
    LLVMTypeRef type = NULL;
    if (!size)
        return;
    if (!LLVMIsAMemMoveInst(call) || is_short(&copy, size)) {
        type = declared_type(&copy, copy.target, size);
        type = type || is_fill ? type : declared_type(&copy, copy.source, size);
    }
    move(&copy, type ? type : LLVMArrayType2(chunk, size / ir_size(program, chunk)));
}

void copies_expand(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(function);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (LLVMIsAMemIntrinsic(instruction))
            expand_copy(program, instruction);
        if (LLVMIsAMemIntrinsic(instruction) || ir_calls_prefixed(instruction, "llvm.lifetime."))
            ir_replace(instruction, NULL);
    }
}
