/* A kernel's accesses, and the variables that each may be meant for. Unlike aliases.c, this keeps
 * all variables apart, and unlike the memory stage it runs before the optimiser. */
#include "sanitize.h"

#include "vulkan/memory/memory.h"

#define PIN "hip.pin"

LLVMValueRef access_pointer(const CheckedAccess *access)
{
    return LLVMGetOperand(access->instruction, access->operand);
}

/* NULL unless the value is a struct that the kernel takes by value. */
static LLVMTypeRef argument_type(LLVMValueRef value)
{
    LLVMValueRef kernel = LLVMIsAArgument(value) ? LLVMGetParamParent(value) : NULL;
    for (unsigned i = 0; kernel && i < LLVMCountParams(kernel); i++)
        if (LLVMGetParam(kernel, i) == value)
            return ir_indirect_type(kernel, i);
    return NULL;
}

bool variable_is_shared(LLVMValueRef variable)
{
    return ir_address_space(variable) == VULKAN_SPACE_WORKGROUP;
}

static bool is_variable(LLVMValueRef value)
{
    if (LLVMIsAGlobalVariable(value))
        return !LLVMIsDeclaration(value) || variable_is_shared(value);
    return LLVMIsAAllocaInst(value) ? LLVMIsAConstantInt(LLVMGetOperand(value, 0)) != NULL
                                    : argument_type(value) != NULL;
}

uint64_t variable_size(const VulkanProgram *program, LLVMValueRef variable)
{
    if (LLVMIsAGlobalVariable(variable) && LLVMIsDeclaration(variable))
        return HIP_DYNAMIC_SIZE;
    uint64_t count =
        LLVMIsAAllocaInst(variable) ? LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0)) : 1;
    return count * ir_size(program, argument_type(variable) ?: ir_variable_type(variable));
}

LLVMValueRef variable_build_size(VulkanProgram *program, LLVMValueRef variable)
{
    uint64_t size = variable_size(program, variable);
    if (size != HIP_DYNAMIC_SIZE)
        return ir_i64(program, (int64_t)size);
    LLVMValueRef asked =
        ir_call(program, "vulkan.hidden.dynamic_shared_bytes", ir_int_type(program, 32), NULL, 0);
    return build_resize(program->builder, asked, 64, false);
}

static bool is_step(LLVMValueRef pointer)
{
    return LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer);
}

static LLVMValueRef strip_steps(LLVMValueRef pointer)
{
    while (is_step(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

/* Where it can, this adds up indices. Taking a variable's address would keep it in memory. */
LLVMValueRef variable_build_offset(VulkanProgram *program, LLVMValueRef variable,
                                   LLVMValueRef pointer)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef base = strip_steps(pointer), offset = ir_i64(program, 0);
    if (base != variable) {
        LLVMValueRef start = LLVMBuildPointerCast(builder, variable, LLVMTypeOf(base), "");
        LLVMValueRef number = ir_reinterpret(program, base, LLVMTypeOf(offset));
        offset =
            build(builder, number, LLVMSub, ir_reinterpret(program, start, LLVMTypeOf(offset)));
    }
    for (; pointer != base; pointer = LLVMGetOperand(pointer, 0))
        if (LLVMIsAGetElementPtrInst(pointer))
            offset = build(builder, offset, LLVMAdd, offsets_of_gep(program, pointer));
    return offset;
}

LLVMValueRef build_fits(LLVMBuilderRef builder, LLVMValueRef offset, LLVMValueRef size,
                        LLVMValueRef limit)
{
    LLVMValueRef has_room = build_compare(builder, size, LLVMIntULE, limit);
    LLVMValueRef last = build(builder, limit, LLVMSub, size);
    return build(builder, has_room, LLVMAnd, build_compare(builder, offset, LLVMIntULE, last));
}

static void add_once(GPtrArray *list, LLVMValueRef value)
{
    if (!g_ptr_array_find(list, value, NULL))
        g_ptr_array_add(list, value);
}

/* Only the host can have put a pointer into the kernel's arguments. */
static bool is_device_address(LLVMValueRef root)
{
    return ir_address_space(root) == VULKAN_SPACE_DEVICE || LLVMIsAArgument(root) ||
           (LLVMIsALoadInst(root) && argument_type(strip_steps(LLVMGetOperand(root, 0))));
}

static void add_root(PointerTargets *targets, LLVMValueRef root)
{
    if (is_variable(root)) {
        add_once(targets->variables, root);
    } else if (!ir_calls_prefixed(root, "vulkan.hidden.")) {
        targets->is_device = true;
        targets->is_unknown |= !LLVMIsConstant(root) && !is_device_address(root);
    }
}

void targets_free(void *targets)
{
    g_ptr_array_unref(((PointerTargets *)targets)->variables);
    g_free(targets);
}

const PointerTargets *targets_of_pointer(Checker *checker, LLVMValueRef pointer)
{
    pointer = strip_steps(pointer);
    PointerTargets *targets = g_hash_table_lookup(checker->targets, pointer);
    if (targets)
        return targets;
    targets = g_new0(PointerTargets, 1);
    targets->variables = g_ptr_array_new();
    g_hash_table_insert(checker->targets, pointer, targets);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_ptr_array_add(work, pointer);
    while (work->len) {
        LLVMValueRef value = g_ptr_array_steal_index_fast(work, work->len - 1);
        bool is_derived = LLVMIsAInstruction(value) && origins_passes_on(value);
        /* A pointer that is either null or something else is meant for the latter. */
        if (!is_derived && (value == pointer || !(LLVMIsNull(value) || LLVMIsUndef(value))))
            add_root(targets, value);
        for (int i = 0; is_derived && i < LLVMGetNumOperands(value); i++) {
            LLVMValueRef operand = LLVMGetOperand(value, i);
            if (ir_is_address(operand) && g_hash_table_add(seen, operand))
                g_ptr_array_add(work, operand);
        }
    }
    return targets;
}

GPtrArray *targets_list_variables(Checker *checker, LLVMValueRef pointer)
{
    const PointerTargets *targets = targets_of_pointer(checker, pointer);
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_extend(list, targets->variables, NULL, NULL);
    for (unsigned i = 0; targets->is_unknown && i < checker->escaped->len; i++)
        add_once(list, checker->escaped->pdata[i]);
    return list;
}

static void note_escapes(Checker *checker, LLVMValueRef instruction)
{
    if (origins_passes_on(instruction) || LLVMIsAICmpInst(instruction) ||
        LLVMIsAMemIntrinsic(instruction) || ir_calls_prefixed(instruction, "llvm.lifetime."))
        return;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!ir_is_address(operand) || i == origins_address_operand(instruction))
            continue;
        const GPtrArray *variables = targets_of_pointer(checker, operand)->variables;
        for (unsigned j = 0; j < variables->len; j++)
            if (ir_address_space(variables->pdata[j]) != VULKAN_SPACE_DEVICE)
                add_once(checker->escaped, variables->pdata[j]);
    }
}

static bool is_exchange(LLVMValueRef instruction)
{
    return LLVMIsAAtomicRMWInst(instruction) &&
           LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg;
}

static enum HipAccess kind_of(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction))
        return LLVMIsAtomic(instruction) ? HIP_ACCESS_ATOMIC_READ : HIP_ACCESS_READ;
    if (!LLVMIsAtomic(instruction))
        return HIP_ACCESS_WRITE;
    return LLVMIsAStoreInst(instruction) ||
                   (is_exchange(instruction) && !LLVMGetFirstUse(instruction))
               ? HIP_ACCESS_ATOMIC_WRITE
               : HIP_ACCESS_ATOMIC_UPDATE;
}

static void add_copy_end(Checker *checker, LLVMValueRef copy, unsigned operand, enum HipAccess kind)
{
    CheckedAccess access = {copy, operand, kind, LLVMGetOperand(copy, 2),
                            ir_argument_alignment(copy, operand)};
    if (!LLVMIsNull(access.size))
        g_array_append_val(checker->accesses, access);
}

static void add_accesses(Checker *checker, LLVMValueRef instruction)
{
    VulkanProgram *program = checker->program;
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction))
        add_copy_end(checker, instruction, 1, HIP_ACCESS_READ);
    if (LLVMIsAMemIntrinsic(instruction))
        add_copy_end(checker, instruction, 0, HIP_ACCESS_WRITE);
    int operand = origins_address_operand(instruction);
    if (operand < 0)
        return;
    CheckedAccess access = {
        instruction, operand, kind_of(instruction),
        ir_i64(program, (int64_t)ir_store_size(program, access_type(instruction))),
        LLVMGetAlignment(instruction)};
    g_array_append_val(checker->accesses, access);
    if (LLVMIsAAtomicCmpXchgInst(instruction) || is_exchange(instruction))
        g_hash_table_add(checker->swapped, access_pointer(&access));
}

void targets_pin_overrun_variables(VulkanProgram *program, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION_OF (instruction, function) {
        int operand = origins_address_operand(instruction);
        int64_t offset = 0;
        LLVMValueRef variable =
            operand < 0 ? NULL
                        : offsets_variable(program, LLVMGetOperand(instruction, operand), &offset);
        if (!LLVMIsAAllocaInst(variable) || !is_variable(variable) ||
            (offset >= 0 && offset + ir_store_size(program, access_type(instruction)) <=
                                variable_size(program, variable)))
            continue;
        ir_build_before(program, instruction);
        ir_call(program, PIN, LLVMVoidTypeInContext(program->context), IR_VALUES(variable));
    }
}

void targets_find(Checker *checker)
{
    LLVMValueRef pin = LLVMGetNamedFunction(checker->program->module, PIN);
    for (LLVMUseRef use; pin && (use = LLVMGetFirstUse(pin));)
        ir_replace(LLVMGetUser(use), NULL);
    ir_expand_constants(checker->program, checker->kernel);
    FOR_EACH_INSTRUCTION_OF (instruction, checker->kernel) {
        /* The optimiser would take an address's promise to be in bounds as proof that it is. */
        if (LLVMIsAGetElementPtrInst(instruction))
            LLVMGEPSetNoWrapFlags(instruction, 0);
        note_escapes(checker, instruction);
        add_accesses(checker, instruction);
    }
}
