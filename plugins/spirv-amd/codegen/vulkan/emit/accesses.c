/* Variables, accesses, fences and barriers as SPIR-V, under Vulkan's memory model: what threads
 * share is accessed through non-private pointers, and each release or acquire also makes it
 * available or visible. That is what OpenCL's and HIP's rules come to. */
#include "vulkan/memory/memory.h"

#include <string.h>

enum { ALL_MEMORY = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask };

SpvScope vulkan_scope_of(const VulkanProgram *program, LLVMValueRef atomic)
{
    static const char *const within_workgroup[] = {
        "singlethread",        "subgroup",         "wavefront",        "workgroup",
        "singlethread-one-as", "wavefront-one-as", "workgroup-one-as",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(within_workgroup); i++)
        if (LLVMGetAtomicSyncScopeID(atomic) ==
            LLVMGetSyncScopeID(program->context, within_workgroup[i], strlen(within_workgroup[i])))
            return SpvScopeWorkgroup;
    return SpvScopeQueueFamily;
}

/* Vulkan has nothing stronger than acquire and release together. */
static SpvId semantics(Module *module, LLVMAtomicOrdering ordering, bool reads, bool writes,
                       uint32_t memory)
{
    bool is_ordered = memory && ordering > LLVMAtomicOrderingMonotonic;
    bool acquires = is_ordered && reads && ordering != LLVMAtomicOrderingRelease;
    bool releases = is_ordered && writes && ordering != LLVMAtomicOrderingAcquire;
    uint32_t mask = 0;
    if (acquires || releases)
        mask = memory | (!releases   ? SpvMemorySemanticsAcquireMask
                         : !acquires ? SpvMemorySemanticsReleaseMask
                                     : SpvMemorySemanticsAcquireReleaseMask);
    mask |= acquires ? SpvMemorySemanticsMakeVisibleMask : 0;
    mask |= releases ? SpvMemorySemanticsMakeAvailableMask : 0;
    return module_constant_u32(module, mask);
}

void vulkan_emit_fence(VulkanProgram *program, LLVMValueRef fence)
{
    Module *module = program->lowering->module;
    lower_emit_void(program->lowering, SpvOpMemoryBarrier,
                    OPERANDS(module_constant_u32(module, vulkan_scope_of(program, fence)),
                             semantics(module, LLVMGetOrdering(fence), true, true, ALL_MEMORY)));
}

void vulkan_emit_barrier(VulkanProgram *program, SpvScope scope, unsigned memory)
{
    Module *module = program->lowering->module;
    uint32_t mask = (memory & 1 ? SpvMemorySemanticsWorkgroupMemoryMask : 0) |
                    (memory & 2 ? SpvMemorySemanticsUniformMemoryMask : 0);
    SpvId scope_id = module_constant_u32(module, scope);
    if (scope == SpvScopeSubgroup)
        module_capability(module, SpvCapabilityGroupNonUniform);
    lower_emit_void(
        program->lowering, SpvOpControlBarrier,
        OPERANDS(scope_id, scope_id,
                 semantics(module, LLVMAtomicOrderingAcquireRelease, true, true, mask)));
}

/* Numbers below 32 bits need a capability for each kind of memory that the host sees. */
static void require_small_storage(Module *module, LLVMTypeRef type, SpvStorageClass storage)
{
    static const SpvCapability capabilities[][2] = {
        {SpvCapabilityStorageBuffer8BitAccess, SpvCapabilityStorageBuffer16BitAccess},
        {SpvCapabilityUniformAndStorageBuffer8BitAccess,
         SpvCapabilityUniformAndStorageBuffer16BitAccess},
        {SpvCapabilityStoragePushConstant8, SpvCapabilityStoragePushConstant16},
    };
    if (ir_is_aggregate(type)) {
        for (unsigned i = 0;
             i < (LLVMGetTypeKind(type) == LLVMStructTypeKind ? ir_member_count(type) : 1); i++)
            require_small_storage(module, ir_member_type(type, i), storage);
        return;
    }
    unsigned width = ir_int_width(type) + ir_float_width(type);
    if (width < 32)
        module_capability(module,
                          capabilities[storage == SpvStorageClassPushConstant
                                           ? 2
                                           : storage == SpvStorageClassUniform][width == 16]);
}

static SpvId spec_operation(Module *module, SpvOp op, SpvId left, SpvId right)
{
    return module_constant(module, SpvOpSpecConstantOp, module_type_int(module, 32),
                           OPERANDS(op, left, right));
}

/* An array with room for the static part and each dynamic one, and never empty. */
static SpvId dynamic_array(VulkanProgram *program, const VulkanObject *object)
{
    Module *module = program->lowering->module;
    LLVMTypeRef element = LLVMGetElementType(object->type);
    uint32_t stride = ir_size(program, element);
    SpvId bytes = module_constant_u32(module, object->size + stride - 1);
    for (unsigned i = 0; i < object->spec_ids->len; i++) {
        SpvId part =
            vulkan_spec_constant(program, g_array_index(object->spec_ids, uint32_t, i), "", 0);
        part = spec_operation(module, SpvOpIAdd, part,
                              module_constant_u32(module, VULKAN_DYNAMIC_ALIGNMENT - 1));
        part = spec_operation(module, SpvOpBitwiseAnd, part,
                              module_constant_u32(module, -VULKAN_DYNAMIC_ALIGNMENT));
        bytes = spec_operation(module, SpvOpIAdd, bytes, part);
    }
    SpvId one = module_constant_u32(module, 1);
    SpvId length = spec_operation(module, SpvOpUDiv, bytes, module_constant_u32(module, stride));
    SpvId is_empty = module_constant(module, SpvOpSpecConstantOp, module_type_bool(module),
                                     OPERANDS(SpvOpULessThan, length, one));
    length = module_constant(module, SpvOpSpecConstantOp, module_type_int(module, 32),
                             OPERANDS(SpvOpSelect, is_empty, one, length));
    return module_type(module, SpvOpTypeArray,
                       OPERANDS(type_of_value(program->lowering, element), length));
}

static bool is_wrapped(const VulkanObject *object)
{
    return object->resource && LLVMGetTypeKind(object->type) != LLVMStructTypeKind;
}

static SpvId pointer_type_of(VulkanProgram *program, VulkanObject *object)
{
    Lowering *lowering = program->lowering;
    if (object->spec_ids->len)
        return module_type_pointer(lowering->module, object->storage,
                                   dynamic_array(program, object));
    if (!object->resource)
        return type_of_pointer(lowering, object->type, object->storage);
    if (vulkan_resource_is_texels(object->resource))
        return module_type_pointer(lowering->module, object->storage,
                                   vulkan_image_type(program, object));
    require_small_storage(lowering->module, object->type, object->storage);
    return type_of_block_pointer(
        lowering, is_wrapped(object) ? shape_struct(program, &object->type, 1) : object->type,
        object->storage);
}

static void declare_object(VulkanProgram *program, VulkanObject *object)
{
    Lowering *lowering = program->lowering;
    Module *module = lowering->module;
    const VulkanResource *resource = object->resource;
    SpvId type = object->pointer_type = pointer_type_of(program, object);
    if (resource && resource->count)
        type = module_type_pointer(
            module, object->storage,
            module_type_array(module, module_pointee(module, type), resource->count));
    if (object->storage == SpvStorageClassFunction) {
        object->id = lower_variable(lowering, type);
    } else {
        object->id = module_variable(
            module, type, object->initializer ? lower_id(lowering, object->initializer) : 0);
        lower_note_variable(lowering, object->id);
    }
    if (*object->name)
        module_name(module, object->id, object->name);
    if (resource && resource->kind != VULKAN_PUSH_CONSTANT) {
        module_decorate(module, object->id, OPERANDS(SpvDecorationDescriptorSet, resource->set));
        module_decorate(module, object->id, OPERANDS(SpvDecorationBinding, resource->binding));
    }
    if (resource && resource->kind == VULKAN_STORAGE_BUFFER && resource->read_only)
        module_decorate(module, object->id, OPERANDS(SpvDecorationNonWritable));
}

SpvId vulkan_object_id(VulkanProgram *program, VulkanObject *object)
{
    if (!object->id)
        declare_object(program, object);
    if (!object->resource || !object->resource->count)
        return object->id;
    SpvId element = module_constant_u32(program->lowering->module, object->resource->element);
    return lower_emit(program->lowering, SpvOpAccessChain, object->pointer_type,
                      OPERANDS(object->id, element));
}

static Value emit_pointer(VulkanProgram *program, LLVMValueRef call, const VulkanAccess *access,
                          LLVMTypeRef pointee)
{
    Lowering *lowering = program->lowering;
    VulkanObject *object = access->object;
    if (!object) {
        require_small_storage(lowering->module, pointee, SpvStorageClassPhysicalStorageBuffer);
        SpvId type = type_of_pointer(lowering, pointee, SpvStorageClassPhysicalStorageBuffer);
        SpvOp op = ir_is_vector(ir_operand_type(call, 1)) ? SpvOpBitcast : SpvOpConvertUToPtr;
        return (Value){lower_emit(lowering, op, type, OPERANDS(lower_operand(lowering, call, 1))),
                       type};
    }
    if (object->storage == SpvStorageClassUniformConstant)
        return vulkan_texel_pointer(program, call, object);
    SpvId type = type_of_pointer(lowering, pointee, object->storage);
    SpvId operands[MAX_PATH_LENGTH + 2] = {vulkan_object_id(program, object)};
    unsigned count = 1;
    if (is_wrapped(object))
        operands[count++] = module_constant_u32(lowering->module, 0);
    for (unsigned i = 0; i < access->path_length; i++)
        operands[count++] = lower_operand(lowering, call, 1 + i);
    /* The validation layer of Debian 12 follows each OpAccessChain into the module's first push
     * constant block, whichever it is meant for, and crashes. It does not follow
     * OpInBoundsAccessChain. */
    SpvOp op = object->storage == SpvStorageClassPushConstant ? SpvOpInBoundsAccessChain
                                                              : SpvOpAccessChain;
    return (Value){count == 1 ? operands[0] : lower_emit(lowering, op, type, operands, count),
                   type};
}

static void push_memory_operands(Module *module, Words *operands, const VulkanAccess *access)
{
    if (!access_is_shared(&(Place){.object = access->object}))
        return;
    uint32_t mask =
        SpvMemoryAccessNonPrivatePointerMask | (access->object ? 0 : SpvMemoryAccessAlignedMask);
    if (access->is_volatile)
        mask |= SpvMemoryAccessVolatileMask |
                (access->op == SpvOpLoad ? SpvMemoryAccessMakePointerVisibleMask
                                         : SpvMemoryAccessMakePointerAvailableMask);
    words_push(operands, mask);
    if (!access->object)
        words_push(operands, access->alignment);
    if (access->is_volatile)
        words_push(operands, module_constant_u32(module, access->scope));
}

/* Converts between a composite's type with offsets and its type without, which are one type in
 * memory that has no layout. Both come from the same LLVM type, which has no bools, so
 * OpCopyLogical always applies. */
static SpvId copy_as(Lowering *lowering, Value value, SpvId type)
{
    return value.type == type ? value.id
                              : lower_emit(lowering, SpvOpCopyLogical, type, &value.id, 1);
}

static void emit_plain(VulkanProgram *program, LLVMValueRef call, const VulkanAccess *access,
                       Value pointer)
{
    Lowering *lowering = program->lowering;
    SpvId stored_type = module_pointee(lowering->module, pointer.type);
    g_auto(Words) operands = {0};
    words_push(&operands, pointer.id);
    if (access->op == SpvOpStore)
        words_push(&operands,
                   copy_as(lowering,
                           lower_value(lowering, LLVMGetOperand(call, 1 + access->path_length)),
                           stored_type));
    push_memory_operands(lowering->module, &operands, access);
    if (access->op == SpvOpStore) {
        lower_emit_void(lowering, SpvOpStore, operands.data, operands.length);
        return;
    }
    Value stored = {lower_emit(lowering, SpvOpLoad, stored_type, operands.data, operands.length),
                    stored_type};
    SpvId type = lower_type_of(lowering, call);
    lower_bind(lowering, call, (Value){copy_as(lowering, stored, type), type});
}

static void emit_atomic(VulkanProgram *program, LLVMValueRef call, const VulkanAccess *access,
                        Value pointer)
{
    Lowering *lowering = program->lowering;
    Module *module = lowering->module;
    bool is_workgroup = access->object && access->object->storage == SpvStorageClassWorkgroup;
    /* Only a signed texel has another type than the values do. */
    SpvId type = module_pointee(module, pointer.type);
    if (module_type_operand(module, type, 0) == 64) {
        module_capability(module, SpvCapabilityInt64Atomics);
        vulkan_require(program->internals->features, "shader%sInt64Atomics",
                       is_workgroup ? "Shared" : "Buffer");
    }
    SpvScope scope = is_workgroup ? SpvScopeWorkgroup : access->scope;
    if (access->ordering > LLVMAtomicOrderingMonotonic)
        scope = SpvScopeQueueFamily; /* See quirks/fences.c. */
    SpvId operands[6] = {pointer.id, module_constant_u32(module, scope),
                         semantics(module, access->ordering, access->op != SpvOpAtomicStore,
                                   access->op != SpvOpAtomicLoad, ALL_MEMORY)};
    unsigned count = 3;
    if (access->op == SpvOpAtomicCompareExchange)
        operands[count++] = semantics(module, access->ordering, true, false, ALL_MEMORY);
    for (unsigned i = 1 + access->path_length; i < LLVMGetNumArgOperands(call); i++)
        operands[count++] =
            lower_bitcast(lowering, lower_value(lowering, LLVMGetOperand(call, i)), type);
    if (access->op == SpvOpAtomicStore) {
        lower_emit_void(lowering, access->op, operands, count);
        return;
    }
    Value result = {lower_emit(lowering, access->op, type, operands, count), type};
    SpvId plain = lower_type_of(lowering, call);
    lower_bind(lowering, call, (Value){lower_bitcast(lowering, result, plain), plain});
}

static void emit_length(VulkanProgram *program, LLVMValueRef call, VulkanObject *object)
{
    Lowering *lowering = program->lowering;
    if (!is_wrapped(object) || ir_size(program, object->type)) {
        diagnose(program->diagnostics, call, "'%s' has a fixed size", object->name);
        return;
    }
    SpvId count = lower_emit(lowering, SpvOpArrayLength, lower_type_of(lowering, call),
                             OPERANDS(vulkan_object_id(program, object), 0));
    lower_define(
        lowering, call, SpvOpIMul,
        OPERANDS(count, module_constant_u32(lowering->module,
                                            ir_size(program, LLVMGetElementType(object->type)))));
}

void vulkan_emit_access(VulkanProgram *program, LLVMValueRef call)
{
    const VulkanAccess *access = vulkan_access_of(program, call);
    bool is_plain = access->op == SpvOpLoad || access->op == SpvOpStore;
    if (access->object && access->object->storage == SpvStorageClassUniformConstant &&
        (is_plain || access->op == SpvOpArrayLength)) {
        vulkan_emit_texel_access(program, call, access);
    } else if (access->op == SpvOpArrayLength) {
        emit_length(program, call, access->object);
    } else {
        LLVMTypeRef type =
            ir_is_void(call) ? ir_operand_type(call, 1 + access->path_length) : LLVMTypeOf(call);
        Value pointer = emit_pointer(program, call, access, type);
        if (!diagnostics_failed(program->diagnostics))
            (is_plain ? emit_plain : emit_atomic)(program, call, access, pointer);
    }
}
