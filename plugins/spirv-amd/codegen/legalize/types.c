/* Which of LLVM's types the target has as they are. */
#include "legalize_private.h"

enum { STORABLE = 1, NOT_STORABLE = 2 };

static bool is_native_width(unsigned width)
{
    return width == 32 || width == 64 || width == 1 || width == 8 || width == 16;
}

bool type_is_native(const Legalizer *legalizer, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return is_native_width(LLVMGetIntTypeWidth(type));
    case LLVMBFloatTypeKind:
        return false;
    case LLVMVectorTypeKind: {
        unsigned length = LLVMGetVectorSize(type);
        LLVMTypeRef element = LLVMGetElementType(type);
        return length >= 2 && length <= legalizer->max_vector_length &&
               (length <= 4 || length == 8 || length == 16) && !ir_is_pointer(element) &&
               type_is_native(legalizer, element);
    }
    default:
        return true;
    }
}

bool type_is_storable(Legalizer *legalizer, LLVMTypeRef type)
{
    if (!ir_is_aggregate(type))
        return type_is_native(legalizer, type) && ir_int_width(type) != 1;
    uint64_t known = map_get(&legalizer->storable, type);
    if (known)
        return known == STORABLE;
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    uint64_t count = ir_member_count(type);
    bool storable = is_array ? count > 0 : count <= MAX_STRUCT_MEMBERS && !LLVMIsOpaqueStruct(type);
    for (uint64_t i = 0; storable && i < (is_array ? 1 : count); i++)
        storable = type_is_storable(legalizer, ir_member_type(type, i));
    map_set(&legalizer->storable, type, storable ? STORABLE : NOT_STORABLE);
    return storable;
}

unsigned type_container_width(unsigned width)
{
    if (is_native_width(width))
        return width;
    return width < 32 ? 32 : (width + 63) / 64 * 64;
}
