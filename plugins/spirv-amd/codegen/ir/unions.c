#include "unions.h"

#include "ir.h"

/* Whether the type has padding that lies within a union. */
static bool loses_bytes(LLVMTargetDataRef layout, LLVMTypeRef type, bool in_union)
{
    uint64_t size = LLVMABISizeOfType(layout, type);
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return loses_bytes(layout, LLVMGetElementType(type), in_union);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return in_union && LLVMStoreSizeOfType(layout, type) < size;
    in_union |= g_str_has_prefix(LLVMGetStructName(type) ?: "", "union.");
    for (unsigned i = 0; i < ir_member_count(type); i++) {
        if (loses_bytes(layout, ir_member_type(type, i), in_union))
            return true;
        size -= LLVMABISizeOfType(layout, ir_member_type(type, i));
    }
    return in_union && size > 0;
}

void unions_check_arguments(Diagnostics *diagnostics, LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv)
            continue;
        for (unsigned i = 0; i < LLVMCountParams(function); i++) {
            LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, i));
            if (ir_is_aggregate(type) && LLVMTypeIsSized(type) &&
                loses_bytes(LLVMGetModuleDataLayout(module), type, false))
                diagnose(diagnostics, function,
                         "argument %u holds a union with padding, whose bytes clang 20 and 21 "
                         "lose; pass it by pointer, or use clang 22",
                         i + 1);
        }
    }
}
