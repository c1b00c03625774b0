/* Where each pointer may point: device memory, and at most one group of variables of each kind.
 * Variables that meet in a phi or select are joined. A pointer that comes out of memory or out of a
 * number may point to the device, or to any variable whose address has gone that way. */
#include "memory.h"

#include <string.h>

Pointer *origins_pointer(const Memory *memory, LLVMValueRef value)
{
    return g_hash_table_lookup(memory->pointers, value);
}

Variable *origins_group(Variable *variable)
{
    while (variable->parent) {
        if (variable->parent->parent)
            variable->parent = variable->parent->parent;
        variable = variable->parent;
    }
    return variable;
}

bool origins_has_variable(const Origin *origin)
{
    return origin->variables[KIND_PRIVATE] || origin->variables[KIND_WORKGROUP] ||
           origin->variables[KIND_RESOURCE];
}

int origins_address_operand(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return 0;
    case LLVMStore:
        return 1;
    default:
        return -1;
    }
}

static Pointer *add_pointer(Memory *memory, LLVMValueRef value)
{
    Pointer *pointer = g_new0(Pointer, 1);
    g_hash_table_insert(memory->pointers, value, pointer);
    return pointer;
}

static bool describe_alloca(Memory *memory, Variable *variable)
{
    LLVMValueRef count = LLVMGetOperand(variable->value, 0);
    if (!LLVMIsAConstantInt(count))
        return diagnose(memory->program->diagnostics, variable->value,
                        "Vulkan has no arrays of variable length; give the array a fixed size");
    variable->type = LLVMGetAllocatedType(variable->value);
    if (LLVMConstIntGetZExtValue(count) != 1)
        variable->type = LLVMArrayType2(variable->type, LLVMConstIntGetZExtValue(count));
    return true;
}

static bool describe_global(Memory *memory, Variable *variable, LLVMValueRef user)
{
    LLVMValueRef global = variable->value;
    variable->type = LLVMGlobalGetValueType(global);
    if (vulkan_resource_of(memory->program, global)) {
        variable->kind = KIND_RESOURCE;
    } else if (ir_address_space(global) == VULKAN_SPACE_WORKGROUP) {
        variable->kind = KIND_WORKGROUP;
        variable->is_dynamic = LLVMIsDeclaration(global);
        if (!variable->is_dynamic && !LLVMIsUndef(LLVMGetInitializer(global)))
            return diagnose(memory->program->diagnostics, global,
                            "workgroup memory cannot have an initialiser; store to it and then "
                            "wait at a barrier");
    } else if (LLVMIsDeclaration(global)) {
        return diagnose(memory->program->diagnostics, user, "the variable '%s' is not defined",
                        ir_name(global));
    }
    return true;
}

static bool add_variable(Memory *memory, LLVMValueRef value, LLVMValueRef user)
{
    Variable *variable = g_new(Variable, 1);
    *variable = (Variable){.value = value, .index = memory->variables->len};
    g_ptr_array_add(memory->variables, variable);
    if (!(LLVMIsAAllocaInst(value) ? describe_alloca(memory, variable)
                                   : describe_global(memory, variable, user)))
        return false;
    add_pointer(memory, value)->origin.variables[variable->kind] = variable;
    return true;
}

static bool add_pointers(Memory *memory, LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsAGlobalVariable(operand) && !origins_pointer(memory, operand) &&
            !add_variable(memory, operand, instruction))
            return false;
    }
    if (LLVMIsAAllocaInst(instruction))
        return add_variable(memory, instruction, instruction);
    if (ir_is_address(instruction))
        add_pointer(memory, instruction);
    else if (LLVMIsAGetElementPtrInst(instruction) || LLVMIsAAddrSpaceCastInst(instruction))
        return diagnose(memory->program->diagnostics, instruction,
                        "vectors of addresses are not supported on Vulkan");
    return true;
}

/* Returns whether `origin` grew. */
static bool join(Memory *memory, Origin *origin, const Origin *more, LLVMValueRef where)
{
    bool grew = more->device && !origin->device;
    origin->device |= more->device;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (!more->variables[kind])
            continue;
        if (!origin->variables[kind]) {
            origin->variables[kind] = more->variables[kind];
            grew = true;
        }
        Variable *left = origins_group(origin->variables[kind]);
        Variable *right = origins_group(more->variables[kind]);
        if (left == right)
            continue;
        if (kind == KIND_RESOURCE)
            diagnose(
                memory->program->diagnostics, where,
                "the access may go to '%s' or to '%s', and Vulkan must know which buffer it is",
                ir_name(left->value), ir_name(right->value));
        else if (left->index < right->index)
            right->parent = left;
        else
            left->parent = right;
    }
    return grew;
}

bool origins_passes_on(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMBitCast:
    case LLVMFreeze:
    case LLVMPHI:
    case LLVMSelect:
        return true;
    default:
        return false;
    }
}

/* Whether an address that was made a number is only compared, or subtracted from another. No
 * pointer can be made from such a result. */
static bool is_only_measured(LLVMValueRef number)
{
    FOR_EACH_USE (use, number) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_distance = LLVMGetInstructionOpcode(user) == LLVMSub &&
                           LLVMIsAPtrToIntInst(LLVMGetOperand(user, 0)) &&
                           LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1));
        if (!is_distance && !LLVMIsAICmpInst(user))
            return false;
    }
    return true;
}

static bool mark_escapes(Memory *memory, LLVMValueRef instruction)
{
    if (origins_passes_on(instruction) || LLVMIsAICmpInst(instruction) ||
        ir_calls_prefixed(instruction, "vulkan.") ||
        (LLVMIsAPtrToIntInst(instruction) && is_only_measured(instruction)))
        return false;
    bool changed = false;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        Pointer *pointer = origins_pointer(memory, LLVMGetOperand(instruction, i));
        for (int kind = 0; pointer && kind < KIND_COUNT; kind++) {
            Variable *variable = pointer->origin.variables[kind];
            if (variable && !variable->escapes && i != origins_address_operand(instruction))
                changed = variable->escapes = true;
        }
    }
    return changed;
}

/* Whether the pointer's address space is the device's, or it was loaded from a kernel's arguments
 * or from another resource, where only the host can have put it. */
static bool is_device_address(const Memory *memory, LLVMValueRef instruction)
{
    if (ir_address_space(instruction) == VULKAN_SPACE_DEVICE)
        return true;
    const Pointer *source = LLVMIsALoadInst(instruction)
                                ? origins_pointer(memory, LLVMGetOperand(instruction, 0))
                                : NULL;
    return source && !source->origin.device && !source->origin.variables[KIND_PRIVATE] &&
           !source->origin.variables[KIND_WORKGROUP];
}

static bool is_spilled(const VulkanKernel *kernel)
{
    return LLVMGetStringAttributeAtIndex(kernel->function, LLVMAttributeFunctionIndex,
                                         VULKAN_SPILLED_ATTRIBUTE,
                                         strlen(VULKAN_SPILLED_ATTRIBUTE));
}

static bool propagate(Memory *memory, LLVMValueRef instruction, Origin *escaped, bool *has_escaped)
{
    Pointer *pointer = origins_pointer(memory, instruction);
    if (!pointer || LLVMIsAAllocaInst(instruction))
        return false;
    Origin origin = {0};
    if (origins_passes_on(instruction)) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            Pointer *source = origins_pointer(memory, LLVMGetOperand(instruction, i));
            if (source)
                join(memory, &origin, &source->origin, instruction);
        }
    } else if (is_device_address(memory, instruction)) {
        origin.device = true;
    } else {
        for (unsigned i = 0; !*has_escaped && i < memory->variables->len; i++) {
            Variable *variable = memory->variables->pdata[i];
            if (variable->escapes)
                join(memory, escaped, &origins_pointer(memory, variable->value)->origin,
                     instruction);
        }
        *has_escaped = true;
        origin = *escaped;
    }
    if (ir_address_space(instruction) == VULKAN_SPACE_WORKGROUP)
        origin = (Origin){.device = origin.device && is_spilled(memory->kernel),
                          .variables[KIND_WORKGROUP] = origin.variables[KIND_WORKGROUP]};
    return join(memory, &pointer->origin, &origin, instruction);
}

bool origins_find(Memory *memory)
{
    GPtrArray *instructions = memory->instructions;
    for (unsigned i = 0; i < instructions->len; i++)
        if (!add_pointers(memory, instructions->pdata[i]))
            return false;
    for (bool changed = true; changed;) {
        Origin escaped = {.device = true};
        bool has_escaped = changed = false;
        for (unsigned i = 0; i < instructions->len; i++) {
            changed |= propagate(memory, instructions->pdata[i], &escaped, &has_escaped);
            changed |= mark_escapes(memory, instructions->pdata[i]);
        }
    }
    return !diagnostics_failed(memory->program->diagnostics);
}
