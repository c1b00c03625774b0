/* The type table. Composites with a layout are distinct types, decorated when they are made; all
 * others are interned by the builder, so scalars and vectors are the same type in both layouts. */
#include "types.h"

#include "lower.h"

enum { MAX_TYPE_DEPTH = 255 };

struct TypeTable {
    Map types[LAYOUT_COUNT];
    Map blocks[LAYOUT_COUNT];
    Map strided_pointers;       /* By pointee. */
    GHashTable *packed_structs; /* The interned struct of the same members -> its packed twin. */
    unsigned depth;
};

TypeTable *type_table_new(void)
{
    TypeTable *table = g_new0(TypeTable, 1);
    table->packed_structs = g_hash_table_new(NULL, NULL);
    return table;
}

void type_table_free(TypeTable *table)
{
    for (Layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        map_clear(&table->types[layout]);
        map_clear(&table->blocks[layout]);
    }
    map_clear(&table->strided_pointers);
    g_hash_table_unref(table->packed_structs);
    g_free(table);
}

/* The one place that decides whether a type has an explicit layout. */
static Layout layout_of(SpvStorageClass storage)
{
    switch (storage) {
    case SpvStorageClassUniform:
    case SpvStorageClassPushConstant:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer:
        return LAYOUT_EXPLICIT;
    default:
        return LAYOUT_NONE;
    }
}

static SpvId make_integer(Lowering *lowering, LLVMTypeRef type, Layout layout)
{
    unsigned width = type_container_width(LLVMGetIntTypeWidth(type));
    if (width == 1 && layout == LAYOUT_NONE)
        return module_type_bool(lowering->module);
    if (width <= 64)
        return module_type_int(lowering->module, MAX(width, 8));
    LLVMTypeRef limbs = LLVMVectorType(LLVMInt64TypeInContext(lowering->context), width / 64);
    return type_in_layout(lowering, limbs, layout);
}

static SpvId make_array(Lowering *lowering, LLVMTypeRef type, Layout layout)
{
    Module *module = lowering->module;
    LLVMTypeRef element_type = LLVMGetElementType(type);
    uint64_t length = ir_member_count(type);
    if (length == 0 && layout == LAYOUT_NONE)
        return module_type(module, SpvOpTypeStruct, NULL, 0);
    SpvId element = type_in_layout(lowering, element_type, layout);
    if (layout == LAYOUT_NONE || !element)
        return module_type_array(module, element, length);

    if (length > UINT32_MAX)
        return diagnose_type(&lowering->diagnostics, type, "has more than 2^32 elements");
    SpvId array =
        length == 0 ? module_distinct_type(module, SpvOpTypeRuntimeArray, &element, 1)
                    : module_distinct_type(module, SpvOpTypeArray,
                                           OPERANDS(element, module_constant_u32(module, length)));
    uint32_t stride = LLVMABISizeOfType(lowering->data_layout, element_type);
    module_decorate(module, array, OPERANDS(SpvDecorationArrayStride, stride));
    return array;
}

static SpvId make_vector(Lowering *lowering, LLVMTypeRef type, Layout layout)
{
    unsigned length = LLVMGetVectorSize(type);
    if (length > 1 && !type_is_native(&lowering->legalizer, type))
        return make_array(lowering, type, layout);
    SpvId element = type_in_layout(lowering, LLVMGetElementType(type), layout);
    return module_type_vector(lowering->module, element, length);
}

SpvId type_packed_struct(Lowering *lowering, const SpvId *members, size_t count)
{
    Module *module = lowering->module;
    gpointer plain = GUINT_TO_POINTER(module_type(module, SpvOpTypeStruct, members, count));
    SpvId packed = GPOINTER_TO_UINT(g_hash_table_lookup(lowering->types->packed_structs, plain));
    if (!packed) {
        packed = module_distinct_type(module, SpvOpTypeStruct, members, count);
        module_decorate(module, packed, OPERANDS(SpvDecorationCPacked));
        g_hash_table_insert(lowering->types->packed_structs, plain, GUINT_TO_POINTER(packed));
    }
    return packed;
}

static SpvId make_struct(Lowering *lowering, LLVMTypeRef type, Layout layout, bool distinct)
{
    Module *module = lowering->module;
    unsigned count = LLVMCountStructElementTypes(type);
    if (count > MAX_STRUCT_MEMBERS)
        return diagnose_type(&lowering->diagnostics, type, "has more than SPIR-V's 16383 members");
    g_autofree SpvId *members = g_new(SpvId, count);
    for (unsigned i = 0; i < count; i++)
        members[i] = type_in_layout(lowering, LLVMStructGetTypeAtIndex(type, i), layout);
    if (LLVMIsPackedStruct(type) && module_has_capability(module, SpvCapabilityKernel))
        return type_packed_struct(lowering, members, count);
    if (layout == LAYOUT_NONE && !distinct)
        return module_type(module, SpvOpTypeStruct, members, count);

    SpvId structure = module_distinct_type(module, SpvOpTypeStruct, members, count);
    for (unsigned i = 0; layout == LAYOUT_EXPLICIT && i < count; i++) {
        uint32_t offset = LLVMOffsetOfElement(lowering->data_layout, type, i);
        module_decorate_member(module, structure, i, OPERANDS(SpvDecorationOffset, offset));
    }
    return structure;
}

static SpvId make_byte_pointer(Lowering *lowering, LLVMTypeRef type)
{
    SpvStorageClass storage = SpvStorageClassMax;
    if (lowering->flavour->storage_class)
        storage = lowering->flavour->storage_class(lowering, LLVMGetPointerAddressSpace(type));
    if (storage == SpvStorageClassMax)
        return diagnose_type(&lowering->diagnostics, type,
                             "points into an address space that this target does not have");
    return type_of_pointer(lowering, LLVMInt8TypeInContext(lowering->context), storage);
}

static SpvId make_type(Lowering *lowering, LLVMTypeRef type, Layout layout)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return module_type_void(lowering->module);
    case LLVMIntegerTypeKind:
        return make_integer(lowering, type, layout);
    case LLVMBFloatTypeKind:
        return module_type_int(lowering->module, 16);
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        return module_type_float(lowering->module, ir_float_width(type));
    case LLVMVectorTypeKind:
        return make_vector(lowering, type, layout);
    case LLVMArrayTypeKind:
        return make_array(lowering, type, layout);
    case LLVMStructTypeKind:
        return make_struct(lowering, type, layout, false);
    case LLVMPointerTypeKind:
        return make_byte_pointer(lowering, type);
    default:
        return diagnose_type(&lowering->diagnostics, type, "does not exist in SPIR-V");
    }
}

SpvId type_in_layout(Lowering *lowering, LLVMTypeRef type, Layout layout)
{
    TypeTable *table = lowering->types;
    SpvId id = map_get(&table->types[layout], type);
    if (id || diagnostics_failed(&lowering->diagnostics))
        return id;
    if (table->depth > MAX_TYPE_DEPTH)
        return diagnose(&lowering->diagnostics, NULL,
                        "a type is nested deeper than SPIR-V's limit of %d", MAX_TYPE_DEPTH);
    table->depth++;
    if (lowering->flavour->type)
        id = lowering->flavour->type(lowering, type, layout);
    if (!id)
        id = make_type(lowering, type, layout);
    table->depth--;
    map_set(&table->types[layout], type, id);
    return id;
}

SpvId type_of_value(Lowering *lowering, LLVMTypeRef type)
{
    return type_in_layout(lowering, type, LAYOUT_NONE);
}

SpvId type_of_pointer(Lowering *lowering, LLVMTypeRef pointee, SpvStorageClass storage)
{
    Module *module = lowering->module;
    SpvId stored = type_in_layout(lowering, pointee, layout_of(storage));
    if (storage != SpvStorageClassPhysicalStorageBuffer || !stored)
        return module_type_pointer(module, storage, stored);

    SpvId pointer = map_get(&lowering->types->strided_pointers, pointee);
    if (!pointer) {
        uint32_t stride = LLVMABISizeOfType(lowering->data_layout, pointee);
        pointer = module_distinct_type(module, SpvOpTypePointer, OPERANDS(storage, stored));
        if (stride > 0)
            module_decorate(module, pointer, OPERANDS(SpvDecorationArrayStride, stride));
        map_set(&lowering->types->strided_pointers, pointee, pointer);
    }
    return pointer;
}

SpvId type_of_block_pointer(Lowering *lowering, LLVMTypeRef structure, SpvStorageClass storage)
{
    Map *blocks = &lowering->types->blocks[layout_of(storage)];
    SpvId block = map_get(blocks, structure);
    if (!block) {
        block = make_struct(lowering, structure, layout_of(storage), true);
        module_decorate(lowering->module, block, OPERANDS(SpvDecorationBlock));
        map_set(blocks, structure, block);
    }
    return module_type_pointer(lowering->module, storage, block);
}
