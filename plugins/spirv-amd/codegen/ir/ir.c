/* Helpers over LLVM-C. */
#include "ir.h"

#include <glib.h>
#include <string.h>

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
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

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index,
                                       LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

unsigned ir_argument_alignment(LLVMValueRef call, unsigned index)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, index + 1, kind);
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
