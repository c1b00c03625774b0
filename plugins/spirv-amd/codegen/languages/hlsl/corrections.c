/* Puts right what clang's front end leaves wrong or awkward, while each function is still as clang
 * wrote it: folding and inlining would take away the types and names that this goes by. */
#include "hlsl_private.h"

/* The version whose faults these are. repairs.h holds the source to the same one. */
enum { CORRECTED_CLANG = 22 };

/* The section by which repairs.h marks a variable as groupshared. */
#define GROUPSHARED_SECTION "groupshared"
#define CONVERGENCE_CALL "llvm.experimental.convergence."

/* The generator keeps threads together by structure, and its calls carry no convergence tokens. */
static void drop_token(VulkanProgram *program, LLVMValueRef call)
{
    if (hlsl_calls(call, CONVERGENCE_CALL)) {
        ir_replace(call, LLVMConstNull(LLVMTypeOf(call)));
        return;
    }
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    LLVMValueRef plain = LLVMBuildCall2(program->builder, LLVMGetCalledFunctionType(call),
                                        LLVMGetCalledValue(call), arguments, count, "");
    ir_replace(call, plain);
}

/* GetDimensions stores clang's size of the item as the stride. */
static void correct_stride(Shader *shader, LLVMValueRef call)
{
    LLVMTypeRef item = binding_content_type(ir_operand_type(call, 0));
    for (LLVMValueRef store = call; store; store = LLVMGetNextInstruction(store)) {
        if (!LLVMIsAStoreInst(store) || !LLVMIsAConstantInt(LLVMGetOperand(store, 0)))
            continue;
        const Packing *layout = layout_structured(shader, item);
        if (layout)
            LLVMSetOperand(store, 0, ir_i32(shader->program, layout->host_size));
    }
}

static bool is_cbuffer_member(LLVMValueRef address)
{
    if (!LLVMIsAGetElementPtrInst(address) || ir_address_space(address) != HLSL_SPACE_CBUFFER ||
        LLVMGetNumOperands(address) != 3)
        return false;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    return LLVMGetTypeKind(type) == LLVMStructTypeKind && !LLVMIsLiteralStruct(type);
}

/* Clang indexes a cbuffer's struct as it would the ordinary one, which has no padding, and has its
 * base as one member. */
static void correct_member_index(Shader *shader, LLVMValueRef address)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    const Declaration *declaration = declaration_of(shader, type);
    uint64_t member = LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2));
    if (member && declaration && declaration->inherited)
        member += declaration->inherited - 1;
    for (unsigned i = 0; i < ir_member_count(type); i++)
        if (!layout_is_padding(ir_member_type(type, i)) && member-- == 0)
            LLVMSetOperand(address, 2, ir_i32(shader->program, i));
}

/* Clang's notes on aliasing go by its own offsets, and it reads a stored bool by the low bit. To a
 * host, any word but zero is true. */
static void drop_assumptions(VulkanProgram *program, LLVMValueRef instruction)
{
    LLVMSetMetadata(instruction, hlsl_metadata_kind(program, "tbaa"), NULL);
    LLVMSetMetadata(instruction, hlsl_metadata_kind(program, "range"), NULL);
    if (LLVMIsATruncInst(instruction) && ir_int_width(LLVMTypeOf(instruction)) == 1)
        ir_replace(instruction, build_compare_by(program->builder, LLVMGetOperand(instruction, 0),
                                                 LLVMIntNE, 0));
}

/* A comparison of vectors gives -1 for true, as in OpenCL, where HLSL has 1; and to suit that, `?:`
 * tests the sign of a vector. */
static void correct_truth(VulkanProgram *program, LLVMValueRef instruction)
{
    if (LLVMIsASExtInst(instruction) && ir_int_width(ir_operand_type(instruction, 0)) == 1) {
        ir_replace(instruction, LLVMBuildZExt(program->builder, LLVMGetOperand(instruction, 0),
                                              LLVMTypeOf(instruction), ""));
        return;
    }
    LLVMValueRef test =
        LLVMIsASelectInst(instruction) ? LLVMIsAICmpInst(LLVMGetOperand(instruction, 0)) : NULL;
    if (test && ir_is_vector(LLVMTypeOf(test)) && LLVMGetICmpPredicate(test) == LLVMIntSLT &&
        LLVMIsNull(LLVMGetOperand(test, 1)))
        LLVMSetOperand(instruction, 0,
                       build_compare_by(program->builder, LLVMGetOperand(test, 0), LLVMIntNE, 0));
}

/* The load that a store writes back with some lanes changed, if nothing comes between the two. */
static LLVMValueRef rewritten_load(LLVMValueRef store)
{
    LLVMValueRef load = LLVMGetOperand(store, 0);
    if (!LLVMIsAInsertElementInst(load) || LLVMIsAAllocaInst(LLVMGetOperand(store, 1)))
        return NULL;
    while (LLVMIsAInsertElementInst(load))
        load = LLVMGetOperand(load, 0);
    if (!LLVMIsALoadInst(load) || LLVMGetOperand(load, 0) != LLVMGetOperand(store, 1))
        return NULL;
    LLVMValueRef at = LLVMGetPreviousInstruction(store);
    while (at && at != load && !LLVMIsAStoreInst(at) && !LLVMIsACallInst(at))
        at = LLVMGetPreviousInstruction(at);
    return at == load ? load : NULL;
}

static void store_lanes(VulkanProgram *program, LLVMValueRef store, LLVMValueRef vector)
{
    if (!LLVMIsAInsertElementInst(vector))
        return;
    store_lanes(program, store, LLVMGetOperand(vector, 0));
    LLVMValueRef lane = LLVMGetOperand(vector, 1), index = LLVMGetOperand(vector, 2);
    LLVMValueRef address = LLVMBuildGEP2(
        program->builder, LLVMArrayType2(LLVMTypeOf(lane), ir_lanes(LLVMTypeOf(vector))),
        LLVMGetOperand(store, 1), IR_VALUES(ir_i32(program, 0), index), "");
    LLVMSetVolatile(LLVMBuildStore(program->builder, lane, address), LLVMGetVolatile(store));
}

/* Clang stores a matrix's element or row by writing the whole matrix back, which undoes what other
 * threads have written to the rest. */
static void split_store(VulkanProgram *program, LLVMValueRef store)
{
    store_lanes(program, store, LLVMGetOperand(store, 0));
    ir_replace(store, NULL);
}

/* The temporary for an `out` bool has room for one bit of each lane, and is used as words. */
static void widen_variable(VulkanProgram *program, LLVMValueRef variable)
{
    LLVMTypeRef type = ir_int_shaped_like(LLVMGetAllocatedType(variable), 32);
    ir_replace(variable, LLVMBuildAlloca(program->builder, type, ""));
}

static void correct_function(Shader *shader, LLVMValueRef function)
{
    VulkanProgram *program = shader->program;
    bool gives_stride =
        g_pattern_match_simple("_ZN4hlsl*StructuredBuffer*GetDimensions*", ir_name(function));
    ir_expand_constants(program, function);
    g_autoptr(GPtrArray) instructions = ir_instructions(function);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        ir_build_before(program, instruction);
        if (hlsl_calls(instruction, CONVERGENCE_CALL) ||
            (LLVMIsACallInst(instruction) && LLVMGetNumOperandBundles(instruction)))
            drop_token(program, instruction);
        /* Clang starts the life of an `inout` argument only after it has copied the value in. */
        else if (hlsl_calls(instruction, "llvm.lifetime."))
            ir_replace(instruction, NULL);
        else if (LLVMIsAAllocaInst(instruction) &&
                 ir_int_width(LLVMGetAllocatedType(instruction)) == 1)
            widen_variable(program, instruction);
        else if (is_cbuffer_member(instruction))
            correct_member_index(shader, instruction);
        else if (gives_stride && hlsl_calls(instruction, "llvm.spv.resource.getdimensions"))
            correct_stride(shader, instruction);
        else if (LLVMIsAStoreInst(instruction) && rewritten_load(instruction))
            split_store(program, instruction);
        else if (LLVMIsASExtInst(instruction) || LLVMIsASelectInst(instruction))
            correct_truth(program, instruction);
        else
            drop_assumptions(program, instruction);
    }
    bindings_note_lanes(program, function);
}

static void move_to_workgroup(VulkanProgram *program, LLVMValueRef global)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    LLVMValueRef shared =
        LLVMAddGlobalInAddressSpace(program->module, type, ir_name(global), VULKAN_SPACE_WORKGROUP);
    LLVMSetInitializer(shared, LLVMGetUndef(type));
    LLVMSetLinkage(shared, LLVMInternalLinkage);
    LLVMReplaceAllUsesWith(global, LLVMConstPointerCast(shared, LLVMTypeOf(global)));
}

/* Clang makes each member of a cbuffer a global. They become parts of one, of the struct's type. */
static void join_cbuffer(Shader *shader, LLVMValueRef node)
{
    VulkanProgram *program = shader->program;
    LLVMValueRef handle = ir_node_operand(node, 0);
    if (!handle)
        return;
    LLVMTypeRef type = binding_content_type(LLVMGlobalGetValueType(handle));
    g_autofree LLVMValueRef *variables = g_new0(LLVMValueRef, ir_member_count(type));
    bool is_used = false;
    for (unsigned i = 0, next = 1; i < ir_member_count(type); i++) {
        variables[i] =
            layout_is_padding(ir_member_type(type, i)) ? NULL : ir_node_operand(node, next++);
        is_used |= variables[i] && LLVMGetFirstUse(variables[i]);
    }
    Packing *layout = is_used ? layout_cbuffer(shader, type, variables) : NULL;
    if (!layout)
        return;
    g_hash_table_insert(shader->cbuffers, type, layout);
    LLVMValueRef whole = LLVMAddGlobalInAddressSpace(program->module, type, "", HLSL_SPACE_CBUFFER);
    for (unsigned i = 0; i < ir_member_count(type); i++)
        if (variables[i])
            LLVMReplaceAllUsesWith(
                variables[i],
                LLVMConstGEP2(type, whole, IR_VALUES(ir_i32(program, 0), ir_i32(program, i))));
}

/* Each correction here undoes something that one version of clang does, and would spoil the code of
 * a clang that has been fixed. IR with no version, as -fno-ident leaves it, is taken for that one.
 */
static bool check_version(VulkanProgram *program)
{
    static const char mark[] = "clang version ";
    if (LLVM_VERSION_MAJOR != CORRECTED_CLANG)
        return diagnose(program->diagnostics, NULL,
                        "this Gantry was built with LLVM %d; for HLSL, build it with LLVM %d",
                        LLVM_VERSION_MAJOR, CORRECTED_CLANG);
    g_autoptr(GPtrArray) nodes = ir_named_metadata(program->module, "llvm.ident");
    for (unsigned i = 0; i < nodes->len; i++) {
        g_autofree char *producer = ir_node_text(nodes->pdata[i], 0);
        const char *version = strstr(producer ?: "", mark);
        if (version && g_ascii_strtoull(version + strlen(mark), NULL, 10) != CORRECTED_CLANG)
            return diagnose(program->diagnostics, NULL,
                            "this HLSL was compiled by %s, and Gantry knows the faults of clang %d "
                            "alone; compile it with that",
                            version, CORRECTED_CLANG);
    }
    return true;
}

bool corrections_apply(Shader *shader)
{
    VulkanProgram *program = shader->program;
    if (!check_version(program))
        return false;
    declarations_read(shader);
    FOR_EACH_FUNCTION (function, program->module)
        if (!LLVMIsDeclaration(function))
            correct_function(shader, function);
    FOR_EACH_GLOBAL (global, program->module) {
        if (g_strcmp0(LLVMGetSection(global), GROUPSHARED_SECTION) == 0)
            move_to_workgroup(program, global);
        if (!LLVMIsDeclaration(global) && !g_str_has_prefix(ir_name(global), "llvm."))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    }
    g_autoptr(GPtrArray) cbuffers = ir_named_metadata(program->module, "hlsl.cbs");
    for (unsigned i = 0; i < cbuffers->len; i++)
        join_cbuffer(shader, cbuffers->pdata[i]);
    return !diagnostics_failed(program->diagnostics);
}
