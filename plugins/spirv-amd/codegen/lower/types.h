/* The type table: from an LLVM type and a layout to a SPIR-V type. A type asked for as a value has
 * no layout. A pointer is asked for by its pointee and storage class, and that one place decides
 * whether the pointee's composites carry Offset and ArrayStride, from the module's data layout.
 *
 * A value of a type that SPIR-V lacks is held in a container type that it has. The legalizer has
 * already rewritten all arithmetic on such values, so they are only moved. The containers are:
 *   i2 to i63, of odd width   32 or 64 bits, zero-extended
 *   i65 and wider             the container of <N x i64>
 *   bfloat                    i16
 *   <1 x T>                   T
 *   other odd vectors         an array (also vectors of pointers and of odd integers)
 *   [0 x T]                   an empty struct; with explicit layout, a runtime array
 * With explicit layout, i1 is a byte. A `ptr` points to bytes unless the flavour says otherwise. */
#ifndef GANTRY_CODEGEN_TYPES_H
#define GANTRY_CODEGEN_TYPES_H

#include "spirv/module.h"

#include <llvm-c/Core.h>

typedef struct Lowering Lowering;
typedef struct TypeTable TypeTable;

typedef enum { LAYOUT_NONE, LAYOUT_EXPLICIT, LAYOUT_COUNT } Layout;

TypeTable *type_table_new(void);
void type_table_free(TypeTable *table);

SpvId type_of_value(Lowering *lowering, LLVMTypeRef type);
/* module_pointee() of the result is the type in memory. A PhysicalStorageBuffer pointer has an
 * ArrayStride, for OpPtrAccessChain. */
SpvId type_of_pointer(Lowering *lowering, LLVMTypeRef pointee, SpvStorageClass storage);
/* The same for an interface block: points to a twin of the struct that is decorated Block. */
SpvId type_of_block_pointer(Lowering *lowering, LLVMTypeRef structure, SpvStorageClass storage);
/* For a flavour's `type` hook, to ask for a member in the layout that the hook was given. */
SpvId type_in_layout(Lowering *lowering, LLVMTypeRef type, Layout layout);

/* A Kernel struct with no padding. */
SpvId type_packed_struct(Lowering *lowering, const SpvId *members, size_t count);

#endif
