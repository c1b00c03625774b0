/* Lowers the operations on resource handles. Nearly always a handle is plainly one resource. Where
 * it is chosen at run time (an index into a resource array, a condition, a variable) it becomes the
 * resource's number, and each access a switch over the resources that it may be. So no device needs
 * variable pointers or descriptor indexing. */
#include "hlsl_private.h"

enum { BINDING_INDEX_OPERAND = 3 };

typedef struct {
    Shader *shader;
    VulkanProgram *program;
    GHashTable *numbers; /* From a handle to the i64 that stands for it. */
} Handles;

/* The resources that a handle may be. */
typedef struct {
    Shader *shader;
    GHashTable *seen;
    GArray *numbers;  /* uint32_t, each once. */
    Binding *binding; /* Of the first. */
} Choices;

/* Builds an operation for the resource at `base`, and gives its result. */
typedef LLVMValueRef (*Operation)(Shader *shader, LLVMValueRef call, const Binding *binding,
                                  LLVMValueRef base);

bool handle_type_is_within(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return handle_type_is_within(LLVMGetElementType(type));
    for (unsigned i = 0; LLVMGetTypeKind(type) == LLVMStructTypeKind && i < ir_member_count(type);
         i++)
        if (handle_type_is_within(ir_member_type(type, i)))
            return true;
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind && !layout_is_padding(type);
}

/* Which of its binding's resources a binding call is for. A counter follows its buffer. */
static LLVMValueRef index_in_binding(const Binding *binding, LLVMValueRef call)
{
    return LLVMGetOperand(binding->is_counter ? LLVMGetOperand(call, 0) : call,
                          BINDING_INDEX_OPERAND);
}

static void add_choices(Choices *choices, Binding *binding, LLVMValueRef index)
{
    bool is_known = index && LLVMIsAConstantInt(index) &&
                    LLVMConstIntGetZExtValue(index) < binding_resources(binding);
    for (uint32_t i = 0; i < binding_resources(binding); i++) {
        uint32_t number = binding->first_number + i;
        if ((!is_known || i == LLVMConstIntGetZExtValue(index)) &&
            g_hash_table_add(choices->seen, &choices->shader->globals->pdata[number]))
            g_array_append_val(choices->numbers, number);
    }
    binding->is_used = true;
    choices->binding = choices->binding ? choices->binding : binding;
}

static void collect_choices(Choices *choices, LLVMValueRef handle)
{
    GPtrArray *bindings = choices->shader->bindings;
    if (!LLVMIsAInstruction(handle) || !g_hash_table_add(choices->seen, handle))
        return;
    Binding *binding = binding_of(choices->shader, handle);
    if (binding) {
        add_choices(choices, binding, index_in_binding(binding, handle));
    } else if (LLVMIsALoadInst(handle)) {
        for (unsigned i = 0; i < bindings->len; i++)
            if (((Binding *)bindings->pdata[i])->handle_type == LLVMTypeOf(handle))
                add_choices(choices, bindings->pdata[i], NULL);
    } else if (LLVMIsAPHINode(handle) || LLVMIsASelectInst(handle)) {
        for (int i = LLVMIsASelectInst(handle) ? 1 : 0; i < LLVMGetNumOperands(handle); i++)
            collect_choices(choices, LLVMGetOperand(handle, i));
    }
}

/* The numbers of the resources that an operation may be on. Marks them as used. */
static GArray *find_choices(Shader *shader, LLVMValueRef call, Binding **binding)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Choices choices = {shader, seen, g_array_new(FALSE, FALSE, sizeof(uint32_t)), NULL};
    collect_choices(&choices, LLVMGetOperand(call, 0));
    if (!(*binding = choices.binding))
        diagnose(shader->program->diagnostics, call,
                 "this resource is bound to nothing; assign it before use, and declare resources "
                 "outside structs, where clang binds them");
    return choices.numbers;
}

/* Builds the number of the resource that a handle stands for. This moves the builder. */
static LLVMValueRef number_of(Handles *handles, LLVMValueRef handle)
{
    VulkanProgram *program = handles->program;
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef type = ir_int_type(program, 64);
    LLVMValueRef number = g_hash_table_lookup(handles->numbers, handle);
    if (number || !LLVMIsAInstruction(handle))
        return number ? number : ir_i64(program, 0);
    const Binding *binding = binding_of(handles->shader, handle);
    ir_build_before(program, handle);
    if (binding) {
        number = LLVMBuildZExt(builder, index_in_binding(binding, handle), type, "");
        number = build_by(builder, number, LLVMAdd, binding->first_number);
    } else if (LLVMIsALoadInst(handle)) {
        number = LLVMBuildLoad2(builder, type, LLVMGetOperand(handle, 0), "");
    } else if (LLVMIsASelectInst(handle)) {
        LLVMValueRef yes = number_of(handles, LLVMGetOperand(handle, 1));
        LLVMValueRef no = number_of(handles, LLVMGetOperand(handle, 2));
        ir_build_before(program, handle);
        number = build_select(builder, LLVMGetOperand(handle, 0), yes, no);
    } else {
        number = LLVMIsAPHINode(handle) ? LLVMBuildPhi(builder, type, "") : ir_i64(program, 0);
    }
    g_hash_table_insert(handles->numbers, handle, number);
    for (unsigned i = 0; LLVMIsAPHINode(handle) && i < LLVMCountIncoming(handle); i++)
        LLVMAddIncoming(number, &(LLVMValueRef){number_of(handles, LLVMGetOperand(handle, i))},
                        &(LLVMBasicBlockRef){LLVMGetIncomingBlock(handle, i)}, 1);
    return number;
}

/* Copies an instruction, with the addresses that it takes from `base` taken from `global`. */
static LLVMValueRef rebase(VulkanProgram *program, LLVMValueRef value, LLVMValueRef base,
                           LLVMValueRef global)
{
    if (value == base)
        return global;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (access_base(LLVMGetOperand(value, i)) == base)
            LLVMSetOperand(copy, i, rebase(program, LLVMGetOperand(value, i), base, global));
    LLVMInsertIntoBuilder(program->builder, copy);
    return copy;
}

static void switch_access(Handles *handles, LLVMValueRef access, LLVMValueRef base,
                          LLVMValueRef number, const GArray *choices)
{
    VulkanProgram *program = handles->program;
    LLVMBuilderRef builder = program->builder;
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(access);
    LLVMBasicBlockRef head = ir_split_before(program, access);
    ir_build_before(program, access);
    LLVMValueRef result = ir_is_void(access) ? NULL : LLVMBuildPhi(builder, LLVMTypeOf(access), "");
    LLVMValueRef branch = NULL;
    for (unsigned i = 0; i < choices->len; i++) {
        uint32_t choice = g_array_index(choices, uint32_t, i);
        LLVMBasicBlockRef arm = LLVMInsertBasicBlockInContext(program->context, tail, "");
        LLVMPositionBuilderAtEnd(builder, head);
        if (branch)
            LLVMAddCase(branch, ir_i64(program, choice), arm);
        else
            branch = LLVMBuildSwitch(builder, number, arm, choices->len);
        LLVMPositionBuilderAtEnd(builder, arm);
        LLVMValueRef copy = rebase(program, access, base, handles->shader->globals->pdata[choice]);
        LLVMBuildBr(builder, tail);
        if (result)
            LLVMAddIncoming(result, &copy, &arm, 1);
    }
    ir_replace(access, result);
}

/* Rewrites all that uses `address`, which is `base` or an offset from it. */
static void switch_users(Handles *handles, LLVMValueRef address, LLVMValueRef base,
                         LLVMValueRef number, const GArray *choices)
{
    for (LLVMUseRef use; (use = LLVMGetFirstUse(address));) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user)) {
            switch_users(handles, user, base, number, choices);
            ir_replace(user, NULL);
        } else {
            switch_access(handles, user, base, number, choices);
        }
    }
}

static uint64_t item_stride(VulkanProgram *program, const Binding *binding)
{
    return binding->resource.type ? ir_size(program, binding->resource.type)
                                  : binding->layout->host_size;
}

static LLVMValueRef get_pointer(Shader *shader, LLVMValueRef call, const Binding *binding,
                                LLVMValueRef base)
{
    VulkanProgram *program = shader->program;
    LLVMValueRef index = build_resize(program->builder, LLVMGetOperand(call, 1), 64, false);
    access_translate(shader, call, binding->layout,
                     access_item(program, base, item_stride(program, binding), index));
    return LLVMGetPoison(LLVMTypeOf(call));
}

static LLVMValueRef get_length(Shader *shader, LLVMValueRef call, const Binding *binding,
                               LLVMValueRef base)
{
    VulkanProgram *program = shader->program;
    LLVMValueRef length = ir_call(program, "vulkan.length", LLVMTypeOf(call), IR_VALUES(base));
    if (binding->resource.type || ir_int_width(binding_content_type(binding->handle_type)) == 8)
        return length;
    return build_by(program->builder, length, LLVMUDiv, binding->layout->host_size);
}

/* The result is the index of the item that is appended or consumed: the old count when it goes up,
 * and the new count when it goes down. */
static LLVMValueRef update_counter(Shader *shader, LLVMValueRef call,
                                   G_GNUC_UNUSED const Binding *binding, LLVMValueRef base)
{
    LLVMBuilderRef builder = shader->program->builder;
    LLVMValueRef change = build_resize(builder, LLVMGetOperand(call, 1), 32, true);
    LLVMValueRef old = LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpAdd, base, change,
                                          LLVMAtomicOrderingMonotonic, false);
    return build_select(builder, build_compare_by(builder, change, LLVMIntSLT, 0),
                        build(builder, old, LLVMAdd, change), old);
}

static Operation operation_of(LLVMValueRef instruction)
{
    static const struct {
        const char *name;
        Operation operation;
    } operations[] = {
        {"llvm.spv.resource.getpointer", get_pointer},
        {"llvm.spv.resource.getdimensions.x", get_length},
        {"llvm.spv.resource.updatecounter", update_counter},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (hlsl_calls(instruction, operations[i].name))
            return operations[i].operation;
    return NULL;
}

void handles_mark_used(Shader *shader, LLVMValueRef kernel)
{
    Binding *binding;
    FOR_EACH_BLOCK (block, kernel)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (operation_of(instruction))
                g_array_unref(find_choices(shader, instruction, &binding));
}

static void lower_operation(Handles *handles, LLVMValueRef call)
{
    VulkanProgram *program = handles->program;
    Binding *binding;
    g_autoptr(GArray) choices = find_choices(handles->shader, call, &binding);
    LLVMValueRef base = handles->shader->globals->pdata[g_array_index(choices, uint32_t, 0)];
    LLVMValueRef number = choices->len > 1 ? number_of(handles, LLVMGetOperand(call, 0)) : NULL;
    ir_build_before(program, call);
    /* The freeze gives this operation an address of its own, whose users switch_users() can tell
     * from the global's other users. */
    if (number)
        base = LLVMBuildFreeze(program->builder, base, "");
    ir_replace(call, operation_of(call)(handles->shader, call, binding, base));
    if (number)
        switch_users(handles, base, base, number, choices);
}

void handles_lower(Shader *shader, LLVMValueRef kernel)
{
    VulkanProgram *program = shader->program;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    Handles handles = {shader, program, numbers};
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (operation_of(instruction))
            g_ptr_array_add(calls, instruction);
        else if (LLVMIsAStoreInst(instruction) &&
                 LLVMGetTypeKind(ir_operand_type(instruction, 0)) == LLVMTargetExtTypeKind)
            LLVMSetOperand(instruction, 0, number_of(&handles, LLVMGetOperand(instruction, 0)));
    }
    for (unsigned i = 0; i < calls->len && !diagnostics_failed(program->diagnostics); i++)
        lower_operation(&handles, calls->pdata[i]);
}
