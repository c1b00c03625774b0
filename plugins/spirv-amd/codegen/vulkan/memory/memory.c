/* The memory stage. A pointer becomes a 64-bit number: a device address as it is, and for a
 * variable its group's tag in the high word and its offset in the low one. That number is seldom
 * needed, since most accesses have one possible origin and a known offset. An access with several
 * origins tests the tag, and branches to one access for each. */
#include "memory.h"

/* No device has addresses with these high words: they are not canonical. */
enum { FIRST_TAG = 0x7E000000 };

static uint32_t tag_of(Variable *variable)
{
    return FIRST_TAG + origins_group(variable)->index;
}

static LLVMValueRef points_into(VulkanProgram *program, LLVMValueRef pointer, Variable *variable)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef address = ir_reinterpret(program, pointer, ir_int_type(program, 64));
    LLVMValueRef high = build_resize(builder, build_by(builder, address, LLVMLShr, 32), 32, false);
    return build_compare_by(builder, high, LLVMIntEQ, tag_of(variable));
}

/* Puts a copy of the access in a branch of its own, taken when the pointer is into `variable`. */
static LLVMValueRef split_off(VulkanProgram *program, LLVMValueRef instruction, Variable *variable)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef rest = LLVMGetNextInstruction(instruction);
    ir_split_before(program, instruction);
    LLVMValueRef is_inside = points_into(
        program, LLVMGetOperand(instruction, origins_address_operand(instruction)), variable);
    LLVMBasicBlockRef after = LLVMGetInstructionParent(rest), arms[2];
    LLVMValueRef accesses[2] = {LLVMInstructionClone(instruction), instruction};
    for (int i = 0; i < 2; i++)
        arms[i] = LLVMInsertBasicBlockInContext(program->context, after, "");
    LLVMBuildCondBr(builder, is_inside, arms[0], arms[1]);
    LLVMInstructionRemoveFromParent(instruction);
    for (int i = 0; i < 2; i++) {
        LLVMPositionBuilderAtEnd(builder, arms[i]);
        LLVMInsertIntoBuilder(builder, accesses[i]);
        LLVMBuildBr(builder, after);
    }
    if (!ir_is_void(instruction)) {
        ir_build_before(program, rest);
        LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(instruction), "");
        LLVMReplaceAllUsesWith(instruction, phi);
        LLVMAddIncoming(phi, accesses, arms, 2);
    }
    return accesses[0];
}

static bool check_writable(Memory *memory, LLVMValueRef instruction, const VulkanObject *object)
{
    if (LLVMIsALoadInst(instruction) || !object->resource ||
        !vulkan_resource_is_read_only(object->resource))
        return true;
    return diagnose(memory->program->diagnostics, instruction, "'%s' is read-only",
                    object->resource->name);
}

/* Adds the access to the uses of each group that it may reach. One that may go to device memory, or
 * whose pointer leads nowhere, is added to `others`. */
static bool collect_access(Memory *memory, LLVMValueRef instruction, const Pointer *pointer,
                           GArray *others)
{
    Place place = {.alignment = LLVMGetAlignment(instruction),
                   .is_volatile = LLVMGetVolatile(instruction)};
    Origin origin = pointer ? pointer->origin : (Origin){0};
    if (!origin.device && !origins_has_variable(&origin)) {
        g_array_append_vals(others, &(Access){.instruction = instruction}, 1);
        return true;
    }
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (!origin.variables[kind])
            continue;
        Variable *group = origins_group(g_steal_pointer(&origin.variables[kind]));
        Access access = {instruction, place};
        access.place.object = group->object;
        access.place.offset = pointer->offset;
        if (!check_writable(memory, instruction, group->object))
            return false;
        if (origin.device || origins_has_variable(&origin))
            access.instruction = split_off(memory->program, instruction, group);
        g_array_append_val(group->uses, access);
    }
    if (origin.device)
        g_array_append_vals(others, &(Access){instruction, place}, 1);
    return true;
}

static void answer_memory_kind(Memory *memory, LLVMValueRef call, const Pointer *pointer)
{
    static const int kinds[] = {[KIND_WORKGROUP] = VULKAN_SPACE_WORKGROUP,
                                [KIND_RESOURCE] = VULKAN_SPACE_DEVICE};
    VulkanProgram *program = memory->program;
    LLVMValueRef result =
        !pointer || pointer->origin.device || !origins_has_variable(&pointer->origin)
            ? ir_i32(program, VULKAN_SPACE_DEVICE)
            : NULL;
    ir_build_before(program, call);
    for (int kind = 0; pointer && kind < KIND_COUNT; kind++) {
        Variable *variable = pointer->origin.variables[kind];
        if (variable && result)
            result = LLVMBuildSelect(program->builder,
                                     points_into(program, LLVMGetOperand(call, 0), variable),
                                     ir_i32(program, kinds[kind]), result, "");
        else if (variable)
            result = ir_i32(program, kinds[kind]);
    }
    LLVMReplaceAllUsesWith(call, result);
}

static bool answer_length(Memory *memory, LLVMValueRef call, const Pointer *pointer)
{
    VulkanProgram *program = memory->program;
    if (!pointer || !pointer->origin.variables[KIND_RESOURCE])
        return diagnose(program->diagnostics, call, "only a buffer has a length");
    ir_build_before(program, call);
    VulkanAccess access = {.op = SpvOpArrayLength,
                           .object = pointer->origin.variables[KIND_RESOURCE]->object};
    LLVMReplaceAllUsesWith(
        call, access_call(program, access, &(Path){.type = LLVMTypeOf(call)}, NULL, 0));
    return true;
}

static bool is_query(LLVMValueRef instruction)
{
    return ir_calls_prefixed(instruction, "vulkan.memory_kind") ||
           ir_calls_prefixed(instruction, "vulkan.length");
}

static bool collect_accesses(Memory *memory, GArray *others)
{
    /* Splitting an access replaces its value with a phi, so the pointers are looked up first. */
    GPtrArray *instructions = memory->instructions;
    g_autofree Pointer **pointers = g_new0(Pointer *, instructions->len);
    for (unsigned i = 0; i < instructions->len; i++) {
        int operand =
            is_query(instructions->pdata[i]) ? 0 : origins_address_operand(instructions->pdata[i]);
        if (operand >= 0)
            pointers[i] = origins_pointer(memory, LLVMGetOperand(instructions->pdata[i], operand));
    }
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (ir_calls_prefixed(instruction, "vulkan.memory_kind"))
            answer_memory_kind(memory, instruction, pointers[i]);
        else if (is_query(instruction)
                     ? !answer_length(memory, instruction, pointers[i])
                     : origins_address_operand(instruction) >= 0 &&
                           !collect_access(memory, instruction, pointers[i], others))
            return false;
    }
    return true;
}

static void lower_access(VulkanProgram *program, Access access, GPtrArray *dead)
{
    LLVMValueRef instruction = access.instruction, value = NULL;
    ir_build_before(program, instruction);
    if (!access.place.object)
        access.place.address = ir_reinterpret(
            program, LLVMGetOperand(instruction, origins_address_operand(instruction)),
            ir_int_type(program, 64));
    if (!access.place.alignment) /* Through a null pointer, in code that never runs. */
        value = ir_is_void(instruction) ? NULL : LLVMConstNull(LLVMTypeOf(instruction));
    else if (LLVMIsAtomic(instruction))
        value = atomics_lower(program, &access);
    else if (LLVMIsALoadInst(instruction))
        value = access_load(program, &access.place, LLVMTypeOf(instruction));
    else
        access_store(program, &access.place, LLVMGetOperand(instruction, 0));
    /* Offsets that are yet to be used may name the instruction, so it is replaced at the end. */
    g_ptr_array_add(dead, instruction);
    g_ptr_array_add(dead, value);
}

static bool lower_accesses(Memory *memory)
{
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    if (!collect_accesses(memory, accesses))
        return false;
    for (unsigned i = 0; i < memory->variables->len; i++) {
        Variable *group = memory->variables->pdata[i];
        if (!group->members)
            continue;
        if (!objects_choose_type(memory, group))
            return false;
        g_array_append_vals(accesses, group->uses->data, group->uses->len);
    }
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    for (unsigned i = 0; i < accesses->len; i++)
        lower_access(memory->program, g_array_index(accesses, Access, i), dead);
    for (unsigned i = 0; i < dead->len; i += 2)
        ir_replace(dead->pdata[i], dead->pdata[i + 1]);
    return !diagnostics_failed(memory->program->diagnostics);
}

static LLVMValueRef variable_address(VulkanProgram *program, Variable *variable)
{
    LLVMValueRef address =
        build_resize(program->builder, offset_value(program, &variable->base, 1), 64, false);
    address = build_by(program->builder, address, LLVMAdd, (int64_t)tag_of(variable) << 32);
    return ir_reinterpret(program, address, LLVMTypeOf(variable->value));
}

/* Turns what is left of the pointers into arithmetic. Most of it is dead. */
static void lower_addresses(Memory *memory)
{
    VulkanProgram *program = memory->program;
    LLVMTypeRef number = ir_int_type(program, 64);
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < memory->variables->len; i++) {
        Variable *variable = memory->variables->pdata[i];
        if (variable->base.count)
            ir_build_before(program, LLVMGetNextInstruction(
                                         variable->base.terms[variable->base.count - 1].value));
        g_hash_table_insert(addresses, variable->value, variable_address(program, variable));
    }
    g_autoptr(GPtrArray) instructions = ir_instructions(memory->kernel->function);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        for (int j = 0; j < LLVMGetNumOperands(instruction); j++) {
            LLVMValueRef address = g_hash_table_lookup(addresses, LLVMGetOperand(instruction, j));
            if (address)
                LLVMSetOperand(instruction, j, address);
        }
        if (!LLVMIsAGetElementPtrInst(instruction) && !LLVMIsAAddrSpaceCastInst(instruction))
            continue;
        ir_build_before(program, instruction);
        LLVMValueRef address = ir_reinterpret(program, LLVMGetOperand(instruction, 0), number);
        if (LLVMIsAGetElementPtrInst(instruction))
            address =
                LLVMBuildAdd(program->builder, address, offsets_of_gep(program, instruction), "");
        ir_replace(instruction, ir_reinterpret(program, address, LLVMTypeOf(instruction)));
    }
    g_autoptr(GPtrArray) rest = ir_instructions(memory->kernel->function);
    for (unsigned i = 0; i < rest->len; i++)
        if (LLVMIsAAllocaInst(rest->pdata[i]) || is_query(rest->pdata[i]))
            ir_replace(rest->pdata[i], NULL);
}

static void free_variable(gpointer data)
{
    Variable *variable = data;
    g_clear_pointer(&variable->members, g_ptr_array_unref);
    g_clear_pointer(&variable->uses, g_array_unref);
    g_free(variable);
}

static GPtrArray *ordered_instructions(LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    GPtrArray *instructions = g_ptr_array_new();
    for (unsigned i = 0; i < cfg->count; i++)
        FOR_EACH_INSTRUCTION (instruction, cfg->nodes[i].block)
            g_ptr_array_add(instructions, instruction);
    return instructions;
}

static bool lower_kernel(VulkanProgram *program, VulkanKernel *kernel)
{
    program->diagnostics->current = kernel->function;
    ir_expand_constants(program, kernel->function);
    copies_expand(program, kernel->function);
    ir_expand_constants(program, kernel->function);
    g_autoptr(GPtrArray) instructions = ordered_instructions(kernel->function);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(free_variable);
    g_autoptr(GHashTable) pointers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Memory memory = {program, kernel, instructions, variables, pointers};
    if (!origins_find(&memory) || !objects_create(&memory))
        return false;
    offsets_find(&memory);
    if (!lower_accesses(&memory))
        return false;
    lower_addresses(&memory);
    return true;
}

bool vulkan_lower_memory(VulkanProgram *program)
{
    for (unsigned i = 0; i < program->kernels->len; i++)
        if (!lower_kernel(program, program->kernels->pdata[i]))
            return false;
    return vulkan_simplify(program, "instsimplify,early-cse,adce");
}
