/* Rewrites a SPIR-V module to take the room that Vulkan's specification leaves, where lavapipe
 * takes none. A result that has an error bound is moved to near that bound, and one that is
 * undefined becomes a wrong number. Types are declared anew for each use, which Mesa accepts. */
#include "loosen.h"

#include <stdbool.h>
#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

/* The header defines it inline, which leaves the external definition to its user. */
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

enum { HEADER_WORDS = 5, BOUND_WORD = 3 };

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, G_N_ELEMENTS(((uint32_t[]){__VA_ARGS__}))

typedef struct {
    const uint32_t **definitions;         /* By id. */
    bool *is_exact;                       /* By id: it has NoContraction. */
    GArray *decorations, *globals, *code; /* The first has all that precedes the types. */
    SpvId next_id;
    unsigned preserved_widths; /* The sum of those for which an entry point keeps denormals. */
} Module;

/* A number or a vector of them, with the types that its bits and its comparisons have. */
typedef struct {
    Module *module;
    SpvId type, bits_type, word_type, truth_type;
    unsigned width, lanes, fraction;
    uint64_t sign, normal, infinity; /* Bits of a float. */
} Shape;

static void append(GArray *section, SpvOp op, const uint32_t *head, size_t head_count,
                   const uint32_t *operands, size_t count)
{
    uint32_t first = (1 + head_count + count) << SpvWordCountShift | op;
    g_array_append_val(section, first);
    g_array_append_vals(section, head, head_count);
    g_array_append_vals(section, operands, count);
}

static SpvId declare_type(Module *module, SpvOp op, const uint32_t *operands, size_t count)
{
    append(module->globals, op, &module->next_id, 1, operands, count);
    return module->next_id++;
}

static SpvId define(Module *module, GArray *section, SpvOp op, SpvId type, const uint32_t *operands,
                    size_t count)
{
    append(section, op, WORDS(type, module->next_id), operands, count);
    return module->next_id++;
}

static SpvId emit(const Shape *shape, SpvOp op, SpvId type, const uint32_t *operands, size_t count)
{
    return define(shape->module, shape->module->code, op, type, operands, count);
}

static SpvOp opcode_of(const uint32_t *instruction)
{
    return instruction[0] & SpvOpCodeMask;
}

static size_t length_of(const uint32_t *instruction)
{
    return instruction[0] >> SpvWordCountShift;
}

static SpvId type_of(const Module *module, SpvId value)
{
    return module->definitions[value][1];
}

static Shape shape_of(Module *module, SpvId type)
{
    Shape shape = {.module = module, .type = type, .lanes = 1};
    const uint32_t *scalar = module->definitions[type];
    if (opcode_of(scalar) == SpvOpTypeVector) {
        shape.lanes = scalar[3];
        scalar = module->definitions[scalar[2]];
    }
    shape.width = scalar[2];
    shape.fraction = shape.width == 16 ? 10 : shape.width == 32 ? 23 : 52;
    shape.sign = UINT64_C(1) << (shape.width - 1);
    shape.normal = UINT64_C(1) << shape.fraction;
    shape.infinity = shape.sign - shape.normal;
    shape.bits_type = shape.word_type = declare_type(module, SpvOpTypeInt, WORDS(shape.width, 0));
    shape.truth_type = declare_type(module, SpvOpTypeBool, NULL, 0);
    if (shape.lanes > 1) {
        shape.bits_type =
            declare_type(module, SpvOpTypeVector, WORDS(shape.word_type, shape.lanes));
        shape.truth_type =
            declare_type(module, SpvOpTypeVector, WORDS(shape.truth_type, shape.lanes));
    }
    return shape;
}

static SpvId constant(const Shape *shape, uint64_t bits)
{
    Module *module = shape->module;
    SpvId lane = define(module, module->globals, SpvOpConstant, shape->word_type,
                        (const uint32_t[]){bits, bits >> 32}, shape->width == 64 ? 2 : 1);
    if (shape->lanes == 1)
        return lane;
    return define(module, module->globals, SpvOpConstantComposite, shape->bits_type,
                  (const uint32_t[]){lane, lane, lane, lane}, shape->lanes);
}

static SpvId from_bits(const Shape *shape, SpvId bits)
{
    return emit(shape, SpvOpBitcast, shape->type, &bits, 1);
}

static SpvId with_bits(const Shape *shape, SpvId value, SpvOp op, uint64_t operand)
{
    SpvId bits = emit(shape, SpvOpBitcast, shape->bits_type, &value, 1);
    return emit(shape, op, shape->bits_type, WORDS(bits, constant(shape, operand)));
}

/* Whether the value's bits are from `low` to below `high`. */
static SpvId is_between(const Shape *shape, SpvId value, uint64_t low, uint64_t high)
{
    SpvId offset = with_bits(shape, value, SpvOpISub, low);
    return emit(shape, SpvOpULessThan, shape->truth_type,
                WORDS(offset, constant(shape, high - low)));
}

static SpvId has_size(const Shape *shape, SpvId value, uint64_t low, uint64_t high)
{
    return is_between(shape, with_bits(shape, value, SpvOpBitwiseAnd, shape->sign - 1), low, high);
}

/* The value where the condition holds, and elsewhere the one that has these bits. */
static SpvId or_else(const Shape *shape, SpvId condition, SpvId value, uint64_t bits)
{
    SpvId other = from_bits(shape, constant(shape, bits));
    return emit(shape, SpvOpSelect, shape->type, WORDS(condition, value, other));
}

static SpvId or_nonsense(const Shape *shape, SpvId condition, SpvId value)
{
    return or_else(shape, condition, value, UINT64_C(0x4545454545454545) >> (64 - shape->width));
}

/* Moves a normal number by 1 or 2 ulp. A double need be no more precise than a float. */
static SpvId blur(const Shape *shape, SpvId value, uint64_t ulp)
{
    uint64_t flip = shape->width == 64 ? ulp << (52 - 23) : ulp;
    SpvId moved = from_bits(shape, with_bits(shape, value, SpvOpBitwiseXor, flip));
    SpvId is_normal = has_size(shape, value, shape->normal, shape->infinity);
    return emit(shape, SpvOpSelect, shape->type, WORDS(is_normal, moved, value));
}

static SpvId flush(const Shape *shape, SpvId value)
{
    SpvId zero = from_bits(shape, with_bits(shape, value, SpvOpBitwiseAnd, shape->sign));
    SpvId is_tiny = has_size(shape, value, 0, shape->normal);
    return emit(shape, SpvOpSelect, shape->type, WORDS(is_tiny, zero, value));
}

/* As a * (1 / b) does, it loses a divisor that is denormal or whose reciprocal is. */
static SpvId divide(const Shape *shape, SpvId dividend, SpvId divisor)
{
    SpvId infinite = from_bits(shape, with_bits(shape, divisor, SpvOpBitwiseOr, shape->infinity));
    infinite = from_bits(
        shape, with_bits(shape, infinite, SpvOpBitwiseAnd, shape->sign | shape->infinity));
    SpvId is_huge =
        has_size(shape, divisor, shape->infinity - 2 * shape->normal + 1, shape->infinity);
    divisor =
        emit(shape, SpvOpSelect, shape->type, WORDS(is_huge, infinite, flush(shape, divisor)));
    return blur(shape, flush(shape, emit(shape, SpvOpFDiv, shape->type, WORDS(dividend, divisor))),
                2);
}

static SpvId repeat(const Shape *shape, const uint32_t *instruction)
{
    if (shape->module->is_exact[instruction[2]])
        append(shape->module->decorations, SpvOpDecorate, &shape->module->next_id, 1,
               WORDS(SpvDecorationNoContraction));
    return emit(shape, opcode_of(instruction), shape->type, instruction + 3,
                length_of(instruction) - 3);
}

/* GLSL.std.450 may assume that there are no NaNs, no infinities and no negative zeros. */
static SpvId assume_finite(const Shape *shape, const uint32_t *instruction, SpvId result)
{
    result = or_else(shape, has_size(shape, result, 1, shape->sign), result, 0);
    for (size_t i = 5; i < length_of(instruction); i++)
        result = or_nonsense(shape, has_size(shape, instruction[i], 0, shape->infinity), result);
    return result;
}

static SpvId loosen_extended(Module *module, const uint32_t *instruction)
{
    Shape shape = shape_of(module, instruction[1]);
    SpvId operand = instruction[5];
    switch (instruction[4]) {
    case GLSLstd450Sqrt:
        return assume_finite(&shape, instruction, blur(&shape, repeat(&shape, instruction), 2));
    case GLSLstd450InverseSqrt:
        return or_nonsense(&shape, is_between(&shape, operand, shape.normal, shape.infinity),
                           blur(&shape, repeat(&shape, instruction), 1));
    case GLSLstd450Floor:
    case GLSLstd450Ceil:
        operand = flush(&shape, operand);
        return assume_finite(
            &shape, instruction,
            emit(&shape, SpvOpExtInst, shape.type, WORDS(instruction[3], instruction[4], operand)));
    case GLSLstd450FAbs:
    case GLSLstd450Trunc:
    case GLSLstd450RoundEven:
    case GLSLstd450FMin:
    case GLSLstd450FMax:
    case GLSLstd450NMin:
    case GLSLstd450NMax:
        return assume_finite(&shape, instruction, repeat(&shape, instruction));
    default:
        return 0;
    }
}

/* The operand of a conversion that this one undoes, if the module allows both to be dropped. */
static SpvId before_round_trip(const Module *module, const uint32_t *conversion)
{
    const uint32_t *first = module->definitions[conversion[3]];
    SpvOp op = opcode_of(first);
    bool is_to_float = op == SpvOpFConvert || op == SpvOpConvertSToF || op == SpvOpConvertUToF;
    return is_to_float && !module->is_exact[first[2]] && !module->is_exact[conversion[2]] &&
                   type_of(module, first[3]) == conversion[1]
               ? first[3]
               : 0;
}

static SpvId loosen_shift(Module *module, const uint32_t *shift)
{
    Shape shape = shape_of(module, shift[1]), amount = shape_of(module, type_of(module, shift[4]));
    return or_nonsense(&shape, is_between(&amount, shift[4], 0, shape.width),
                       repeat(&shape, shift));
}

static SpvId loosen_to_integer(Module *module, const uint32_t *conversion)
{
    Shape to = shape_of(module, conversion[1]),
          from = shape_of(module, type_of(module, conversion[3]));
    uint64_t one = from.infinity / 2 & from.infinity;
    uint64_t limit = MIN(one + to.width * from.normal, from.infinity);
    SpvId result =
        or_nonsense(&to, has_size(&from, conversion[3], 0, limit), repeat(&to, conversion));
    if (opcode_of(conversion) == SpvOpConvertFToS)
        return result;
    return or_nonsense(&to, is_between(&from, conversion[3], 0, from.sign | one), result);
}

/* Emits what stands for the instruction, and gives its value; 0 if the instruction stays. */
static SpvId loosen_instruction(Module *module, const uint32_t *instruction)
{
    switch (opcode_of(instruction)) {
    case SpvOpSRem:
    case SpvOpSMod:
        return define(module, module->code, SpvOpUMod, instruction[1], instruction + 3, 2);
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul: {
        Shape shape = shape_of(module, instruction[1]);
        return shape.width == 16 || shape.width & module->preserved_widths
                   ? 0
                   : flush(&shape, repeat(&shape, instruction));
    }
    case SpvOpFDiv: {
        Shape shape = shape_of(module, instruction[1]);
        return divide(&shape, instruction[3], instruction[4]);
    }
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return loosen_shift(module, instruction);
    case SpvOpFConvert:
        return before_round_trip(module, instruction);
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
        return before_round_trip(module, instruction) ?: loosen_to_integer(module, instruction);
    case SpvOpExtInst:
        return loosen_extended(module, instruction);
    default:
        return 0;
    }
}

static void note_definition(Module *module, const uint32_t *instruction)
{
    bool has_result, has_type;
    SpvHasResultAndType(opcode_of(instruction), &has_result, &has_type);
    if (has_result)
        module->definitions[instruction[has_type ? 2 : 1]] = instruction;
    if (opcode_of(instruction) == SpvOpDecorate && instruction[2] == SpvDecorationNoContraction)
        module->is_exact[instruction[1]] = true;
    if (opcode_of(instruction) == SpvOpExecutionMode &&
        instruction[2] == SpvExecutionModeDenormPreserve)
        module->preserved_widths |= instruction[3];
}

GArray *loosen(const uint32_t *words, size_t count)
{
    g_autofree const uint32_t **definitions = g_new0(const uint32_t *, words[BOUND_WORD]);
    g_autofree bool *is_exact = g_new0(bool, words[BOUND_WORD]);
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) globals = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GArray *head = g_array_new(FALSE, FALSE, sizeof(uint32_t)), *section = head;
    Module module = {definitions, is_exact, head, globals, code, .next_id = words[BOUND_WORD]};
    g_array_append_vals(head, words, HEADER_WORDS);
    for (const uint32_t *next = words + HEADER_WORDS; next < words + count;
         next += length_of(next)) {
        note_definition(&module, next);
        if (opcode_of(next) >= SpvOpTypeVoid && opcode_of(next) <= SpvOpTypeFunction)
            section = globals;
        else if (opcode_of(next) == SpvOpFunction)
            section = code;
        SpvId value = section == code ? loosen_instruction(&module, next) : 0;
        if (value)
            append(code, SpvOpCopyObject, next + 1, 2, &value, 1);
        else
            g_array_append_vals(section, next, length_of(next));
    }
    g_array_index(head, uint32_t, BOUND_WORD) = module.next_id;
    g_array_append_vals(head, globals->data, globals->len);
    return g_array_append_vals(head, code->data, code->len);
}
