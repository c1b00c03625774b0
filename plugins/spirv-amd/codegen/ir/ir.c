/* Helpers over LLVM-C. */
#include "ir.h"

#include "map.h"

#include <string.h>

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    return opcode || !LLVMIsAConstantExpr(value) ? opcode : LLVMGetConstOpcode(value);
}

LLVMTypeRef ir_operand_type(LLVMValueRef user, unsigned index)
{
    return LLVMTypeOf(LLVMGetOperand(user, index));
}

LLVMValueRef ir_callee(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    while (LLVMIsAGlobalAlias(callee))
        callee = LLVMAliasGetAliasee(callee);
    return LLVMIsAFunction(callee);
}

unsigned ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

unsigned ir_argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef attribute =
        LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    return attribute ? LLVMGetEnumAttributeValue(attribute) : 1;
}

LLVMValueRef ir_metadata(LLVMValueRef owner, const char *kind)
{
    LLVMContextRef context = LLVMGetValueContext(owner);
    unsigned wanted = LLVMGetMDKindIDInContext(context, kind, strlen(kind));
    if (LLVMIsAInstruction(owner))
        return LLVMGetMetadata(owner, wanted);
    size_t count;
    LLVMValueRef node = NULL;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(owner, &count);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) == wanted)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    }
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

GPtrArray *ir_named_metadata(LLVMModuleRef module, const char *name)
{
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_set_size(nodes, LLVMGetNamedMetadataNumOperands(module, name));
    LLVMGetNamedMetadataOperands(module, name, (LLVMValueRef *)nodes->pdata);
    return nodes;
}

LLVMValueRef ir_node_operand(LLVMValueRef node, unsigned index)
{
    return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

char *ir_node_text(LLVMValueRef node, unsigned index)
{
    unsigned length = 0;
    LLVMValueRef operand = ir_node_operand(node, index);
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return g_strndup(text, length);
}

bool ir_is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

bool ir_is_aggregate(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind;
}

bool ir_is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

LLVMTypeRef ir_scalar(LLVMTypeRef type)
{
    return ir_is_vector(type) ? LLVMGetElementType(type) : type;
}

unsigned ir_int_width(LLVMTypeRef type)
{
    type = ir_scalar(type);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

static const struct {
    unsigned width;
    unsigned fraction;
} float_formats[] = {
    [LLVMHalfTypeKind] = {16, 10},
    [LLVMBFloatTypeKind] = {16, 7},
    [LLVMFloatTypeKind] = {32, 23},
    [LLVMDoubleTypeKind] = {64, 52},
};

unsigned ir_float_width(LLVMTypeRef type)
{
    size_t kind = LLVMGetTypeKind(ir_scalar(type));
    return kind < G_N_ELEMENTS(float_formats) ? float_formats[kind].width : 0;
}

unsigned ir_width(LLVMTypeRef type)
{
    return ir_int_width(type) + ir_float_width(type);
}

unsigned ir_fraction_width(LLVMTypeRef type)
{
    size_t kind = LLVMGetTypeKind(ir_scalar(type));
    return kind < G_N_ELEMENTS(float_formats) ? float_formats[kind].fraction : 0;
}

int64_t ir_exponent_bias(LLVMTypeRef type)
{
    return (INT64_C(1) << (ir_float_width(type) - ir_fraction_width(type) - 2)) - 1;
}

unsigned ir_lanes(LLVMTypeRef type)
{
    return ir_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef ir_shaped_like(LLVMTypeRef shape, LLVMTypeRef scalar)
{
    return ir_is_vector(shape) ? LLVMVectorType(scalar, LLVMGetVectorSize(shape)) : scalar;
}

LLVMTypeRef ir_int_shaped_like(LLVMTypeRef shape, unsigned width)
{
    return ir_shaped_like(shape, LLVMIntTypeInContext(LLVMGetTypeContext(shape), width));
}

uint64_t ir_member_count(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(type);
    default:
        return ir_lanes(type);
    }
}

LLVMTypeRef ir_member_type(LLVMTypeRef type, uint64_t index)
{
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMStructGetTypeAtIndex(type, index);
    return LLVMGetElementType(type);
}

uint64_t ir_member_offset(LLVMTargetDataRef data_layout, LLVMTypeRef type, uint64_t index)
{
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMOffsetOfElement(data_layout, type, index);
    return index * LLVMABISizeOfType(data_layout, LLVMGetElementType(type));
}

LLVMValueRef ir_splat(LLVMTypeRef shape, LLVMValueRef scalar)
{
    if (!ir_is_vector(shape))
        return scalar;
    unsigned count = LLVMGetVectorSize(shape);
    g_autofree LLVMValueRef *lanes = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = scalar;
    return LLVMConstVector(lanes, count);
}

LLVMValueRef ir_int(LLVMTypeRef type, int64_t value)
{
    unsigned width = ir_int_width(type);
    uint64_t bits = width < 64 ? value & ((UINT64_C(1) << width) - 1) : (uint64_t)value;
    return ir_splat(type, LLVMConstInt(ir_scalar(type), bits, width > 64));
}

LLVMValueRef ir_float(LLVMTypeRef type, double value)
{
    return ir_splat(type, LLVMConstReal(ir_scalar(type), value));
}

uint64_t ir_constant_limb(LLVMBuilderRef builder, LLVMValueRef constant, unsigned index)
{
    /* The builder folds these, and inserts nothing. */
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMValueRef shifted = LLVMBuildLShr(builder, constant, ir_int(type, 64 * index), "");
    return LLVMConstIntGetZExtValue(
        LLVMBuildIntCast2(builder, shifted, ir_int_shaped_like(type, 64), false, ""));
}

LLVMValueRef ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                unsigned count)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}

typedef struct {
    LLVMBasicBlockRef block;
    unsigned successors_left;
} Visit;

static void begin_visit(GArray *stack, Map *seen, LLVMBasicBlockRef block)
{
    Visit visit = {block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block))};
    map_set(seen, block, true);
    g_array_append_val(stack, visit);
}

GPtrArray *ir_order_blocks(LLVMValueRef function)
{
    GPtrArray *blocks = g_ptr_array_new();
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Visit));
    Map seen = {0};
    begin_visit(stack, &seen, LLVMGetEntryBasicBlock(function));
    while (stack->len > 0) {
        Visit *top = &g_array_index(stack, Visit, stack->len - 1);
        if (top->successors_left == 0) {
            g_ptr_array_add(blocks, top->block);
            g_array_set_size(stack, stack->len - 1);
            continue;
        }
        LLVMBasicBlockRef next =
            LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->successors_left);
        if (!map_get(&seen, next))
            begin_visit(stack, &seen, next);
    }
    map_clear(&seen);
    for (unsigned low = 0, high = blocks->len - 1; low < high; low++, high--) {
        gpointer block = blocks->pdata[low];
        blocks->pdata[low] = blocks->pdata[high];
        blocks->pdata[high] = block;
    }
    return blocks;
}

void ir_move_blocks(LLVMValueRef from, LLVMValueRef to)
{
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(from));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(to, block);
    }
}
