/* The offset of each pointer within its group of variables. A getelementptr adds terms. A phi or
 * select counts in the largest unit that all its inputs share, so that a pointer which steps
 * through an array is an index and no division is needed. */
#include "memory.h"

#include <stdlib.h>

enum { MAX_EXPRESSION_DEPTH = 6 };

static int64_t common_divisor(int64_t left, int64_t right)
{
    while (right) {
        int64_t rest = left % right;
        left = right;
        right = rest;
    }
    return llabs(left);
}

int64_t offset_floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static LLVMValueRef add_scaled(VulkanProgram *program, LLVMValueRef sum, LLVMValueRef value,
                               int64_t scale)
{
    if (scale != 1)
        value = build_by(program->builder, value, LLVMMul, scale);
    return LLVMIsNull(sum) ? value : LLVMBuildAdd(program->builder, value, sum, "");
}

LLVMValueRef offset_value(VulkanProgram *program, const Offset *offset, int64_t divisor)
{
    LLVMValueRef sum = ir_i32(program, offset->constant / divisor);
    for (unsigned i = 0; i < offset->count; i++)
        sum = add_scaled(program, sum, offset->terms[i].value, offset->terms[i].scale / divisor);
    return sum;
}

static int64_t offset_unit(const Offset *offset)
{
    int64_t unit = 0;
    for (unsigned i = 0; i < offset->count; i++)
        unit = common_divisor(unit, offset->terms[i].scale);
    return unit;
}

void offset_add_term(VulkanProgram *program, Offset *offset, Term term)
{
    if (offset->count == MAX_TERMS) {
        Offset terms = *offset;
        terms.constant = 0;
        int64_t unit = offset_unit(offset);
        offset->terms[0] = (Term){.value = offset_value(program, &terms, unit), .scale = unit};
        offset->count = 1;
    }
    offset->terms[offset->count++] = term;
}

/* One more than the value's greatest, if it is small and never negative; else 0. */
static int64_t value_limit(LLVMValueRef value, unsigned depth)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(value));
    if (LLVMIsAConstantInt(value)) {
        int64_t number = bits <= 64 ? LLVMConstIntGetSExtValue(value) : -1;
        return number >= 0 && number < G_MAXINT16 ? number + 1 : 0;
    }
    if (!LLVMIsAInstruction(value) || depth > MAX_EXPRESSION_DEPTH)
        return 0;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMZExt || opcode == LLVMSExt) {
        LLVMValueRef source = LLVMGetOperand(value, 0);
        bool is_flag = opcode == LLVMZExt && LLVMGetIntTypeWidth(LLVMTypeOf(source)) == 1;
        return is_flag ? 2 : value_limit(source, depth + 1);
    }
    bool is_minimum = ir_calls_prefixed(value, "llvm.umin.");
    if (opcode != LLVMAnd && opcode != LLVMURem && opcode != LLVMSelect && !is_minimum)
        return 0;
    int64_t left = value_limit(LLVMGetOperand(value, opcode == LLVMSelect ? 2 : 0), depth + 1);
    int64_t right = value_limit(LLVMGetOperand(value, 1), depth + 1);
    if (opcode == LLVMSelect)
        return left && right ? MAX(left, right) : 0;
    right -= opcode == LLVMURem && right;
    return left && right ? MIN(left, right) : MAX(left, right);
}

/* The low 32 bits, computed in 32 bits where that can be done: GPUs add 64 at half the speed. */
static LLVMValueRef narrow(VulkanProgram *program, LLVMValueRef value, unsigned depth)
{
    LLVMTypeRef word = ir_int_type(program, 32);
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
    if (LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 32 || depth > MAX_EXPRESSION_DEPTH)
        return LLVMBuildIntCast2(program->builder, value, word, true, "");
    if (opcode == LLVMZExt || opcode == LLVMSExt)
        return LLVMBuildIntCast2(program->builder, LLVMGetOperand(value, 0), word,
                                 opcode == LLVMSExt, "");
    bool is_short_shift = opcode == LLVMShl && LLVMIsAConstantInt(LLVMGetOperand(value, 1)) &&
                          LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1)) < 32;
    if (!is_short_shift && opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul &&
        opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor)
        return LLVMBuildTrunc(program->builder, value, word, "");
    LLVMValueRef left = narrow(program, LLVMGetOperand(value, 0), depth + 1);
    return LLVMBuildBinOp(program->builder, opcode, left,
                          narrow(program, LLVMGetOperand(value, 1), depth + 1), "");
}

/* Returns the constant part of what a getelementptr adds, and lists its other indices. */
static int64_t read_gep(VulkanProgram *program, LLVMValueRef gep, GArray *terms)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    uint64_t constant = 0;
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i);
        int64_t number = LLVMIsAConstantInt(index) ? LLVMConstIntGetSExtValue(index) : 0;
        LLVMTypeRef member = i == 1 ? type : ir_member_type(type, number);
        constant += i == 1 ? number * ir_size(program, type) : ir_offset(program, type, number);
        if (!LLVMIsAConstantInt(index) && ir_size(program, member))
            g_array_append_vals(terms, &(Term){.value = index, .scale = ir_size(program, member)},
                                1);
        type = member;
    }
    return constant;
}

LLVMValueRef offsets_of_gep(VulkanProgram *program, LLVMValueRef gep)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    LLVMValueRef sum = ir_i64(program, read_gep(program, gep, terms));
    for (unsigned i = 0; i < terms->len; i++) {
        Term term = g_array_index(terms, Term, i);
        sum = add_scaled(program, sum,
                         LLVMBuildIntCast2(program->builder, term.value, LLVMTypeOf(sum), true, ""),
                         term.scale);
    }
    return sum;
}

int64_t offsets_constant_of_gep(VulkanProgram *program, LLVMValueRef gep)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    return read_gep(program, gep, terms);
}

LLVMValueRef offsets_variable(VulkanProgram *program, LLVMValueRef pointer, int64_t *offset)
{
    for (; LLVMIsAInstruction(pointer) || LLVMIsAConstantExpr(pointer);
         pointer = LLVMGetOperand(pointer, 0)) {
        if (ir_opcode(pointer) == LLVMGetElementPtr)
            *offset += offsets_constant_of_gep(program, pointer);
        else if (ir_opcode(pointer) != LLVMAddrSpaceCast)
            return LLVMIsAAllocaInst(pointer);
    }
    return LLVMIsAGlobalVariable(pointer);
}

static Pointer *variable_pointer(const Memory *memory, LLVMValueRef value)
{
    Pointer *pointer = origins_pointer(memory, value);
    return pointer && origins_has_variable(&pointer->origin) ? pointer : NULL;
}

/* Notes that the pointer's offset may be `residue` plus any multiple of `modulus`. Returns whether
 * that widened what was known of it. */
static bool widen_residue(Pointer *pointer, int64_t residue, int64_t modulus)
{
    if (pointer->has_residue) {
        modulus =
            common_divisor(common_divisor(modulus, pointer->modulus), residue - pointer->residue);
        if (modulus == pointer->modulus)
            return false;
    }
    pointer->has_residue = true;
    pointer->modulus = modulus;
    pointer->residue =
        modulus ? residue - offset_floor_divide(residue, modulus) * modulus : residue;
    return true;
}

static bool update_residue(Memory *memory, LLVMValueRef instruction, GArray *terms)
{
    Pointer *pointer = variable_pointer(memory, instruction);
    if (!pointer || LLVMIsAAllocaInst(instruction))
        return false;
    if (!origins_passes_on(instruction))
        return widen_residue(pointer, 0, 1);
    g_array_set_size(terms, 0);
    int64_t step = LLVMIsAGetElementPtrInst(instruction)
                       ? (int32_t)read_gep(memory->program, instruction, terms)
                       : 0;
    int64_t unit = 0;
    for (unsigned i = 0; i < terms->len; i++)
        unit = common_divisor(unit, g_array_index(terms, Term, i).scale);
    bool changed = false;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        const Pointer *source = variable_pointer(memory, LLVMGetOperand(instruction, i));
        if (source && source->has_residue)
            changed |= widen_residue(pointer, source->residue + step,
                                     common_divisor(source->modulus, unit));
    }
    return changed;
}

/* What a phi or select holds for one of its inputs. */
static LLVMValueRef count_units(Memory *memory, const Pointer *choice, LLVMValueRef input)
{
    const Pointer *source = variable_pointer(memory, input);
    if (!source)
        return ir_i32(memory->program, 0);
    Offset offset = source->offset;
    offset.constant -= choice->residue;
    return offset_value(memory->program, &offset, choice->modulus);
}

static void build_choice(Memory *memory, LLVMValueRef instruction, Pointer *pointer)
{
    VulkanProgram *program = memory->program;
    pointer->offset = (Offset){.constant = pointer->residue};
    if (!pointer->modulus)
        return;
    LLVMValueRef units;
    if (LLVMIsAPHINode(instruction)) {
        units = LLVMBuildPhi(program->builder, ir_int_type(program, 32), "");
    } else {
        LLVMValueRef first = count_units(memory, pointer, LLVMGetOperand(instruction, 1));
        units = LLVMBuildSelect(program->builder, LLVMGetOperand(instruction, 0), first,
                                count_units(memory, pointer, LLVMGetOperand(instruction, 2)), "");
    }
    offset_add_term(program, &pointer->offset, (Term){.value = units, .scale = pointer->modulus});
}

static void build_offset(Memory *memory, LLVMValueRef instruction, Pointer *pointer, GArray *terms)
{
    VulkanProgram *program = memory->program;
    ir_build_before(program, instruction);
    if (LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction)) {
        build_choice(memory, instruction, pointer);
    } else if (!origins_passes_on(instruction)) {
        ir_build_before(program, LLVMGetNextInstruction(instruction));
        LLVMValueRef address = ir_reinterpret(program, instruction, ir_int_type(program, 64));
        offset_add_term(program, &pointer->offset,
                        (Term){.value = narrow(program, address, 0), .scale = 1});
    } else {
        pointer->offset = origins_pointer(memory, LLVMGetOperand(instruction, 0))->offset;
        g_array_set_size(terms, 0);
        if (LLVMIsAGetElementPtrInst(instruction))
            pointer->offset.constant += (int32_t)read_gep(program, instruction, terms);
        for (unsigned i = 0; i < terms->len; i++) {
            Term term = g_array_index(terms, Term, i);
            offset_add_term(
                program, &pointer->offset,
                (Term){narrow(program, term.value, 0), term.scale, value_limit(term.value, 0)});
        }
    }
}

static void complete_phi(Memory *memory, LLVMValueRef phi, const Pointer *pointer)
{
    /* A block that comes twice must bring the same value. */
    g_autoptr(GHashTable) by_block = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
        LLVMValueRef units = g_hash_table_lookup(by_block, block);
        if (!units) {
            ir_build_before(memory->program, LLVMGetBasicBlockTerminator(block));
            units = count_units(memory, pointer, LLVMGetIncomingValue(phi, i));
            g_hash_table_insert(by_block, block, units);
        }
        LLVMAddIncoming(pointer->offset.terms[0].value, &units, &block, 1);
    }
}

void offsets_find(Memory *memory)
{
    GPtrArray *instructions = memory->instructions;
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    for (unsigned i = 0; i < memory->variables->len; i++) {
        const Variable *variable = memory->variables->pdata[i];
        Pointer *pointer = origins_pointer(memory, variable->value);
        pointer->offset = variable->base;
        widen_residue(pointer, variable->base.constant, offset_unit(&variable->base));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = 0; i < instructions->len; i++)
            changed |= update_residue(memory, instructions->pdata[i], terms);
    }
    for (unsigned i = 0; i < instructions->len; i++) {
        Pointer *pointer = variable_pointer(memory, instructions->pdata[i]);
        if (pointer && !LLVMIsAAllocaInst(instructions->pdata[i]))
            build_offset(memory, instructions->pdata[i], pointer, terms);
    }
    for (unsigned i = 0; i < instructions->len; i++) {
        const Pointer *pointer = variable_pointer(memory, instructions->pdata[i]);
        if (pointer && pointer->modulus && LLVMIsAPHINode(instructions->pdata[i]))
            complete_phi(memory, instructions->pdata[i], pointer);
    }
}
