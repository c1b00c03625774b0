/* Puts right what clang's front end leaves wrong or awkward, while each function is still as clang
 * wrote it: folding and inlining would take away the types and names that this goes by. */
#include "hlsl_private.h"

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
        else if (is_cbuffer_member(instruction))
            correct_member_index(shader, instruction);
        else if (gives_stride && hlsl_calls(instruction, "llvm.spv.resource.getdimensions"))
            correct_stride(shader, instruction);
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
    unsigned count = LLVMGetMDNodeNumOperands(node);
    g_autofree LLVMValueRef *listed = g_new(LLVMValueRef, count);
    LLVMGetMDNodeOperands(node, listed);
    if (!count || !listed[0])
        return;
    LLVMTypeRef type = binding_content_type(LLVMGlobalGetValueType(listed[0]));
    g_autofree LLVMValueRef *variables = g_new0(LLVMValueRef, ir_member_count(type));
    bool is_used = false;
    for (unsigned i = 0, next = 1; i < ir_member_count(type) && next < count; i++) {
        variables[i] = layout_is_padding(ir_member_type(type, i)) ? NULL : listed[next++];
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

bool corrections_apply(Shader *shader)
{
    VulkanProgram *program = shader->program;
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
    unsigned count = LLVMGetNamedMetadataNumOperands(program->module, "hlsl.cbs");
    g_autofree LLVMValueRef *cbuffers = g_new(LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(program->module, "hlsl.cbs", cbuffers);
    for (unsigned i = 0; i < count; i++)
        join_cbuffer(shader, cbuffers[i]);
    return !diagnostics_failed(program->diagnostics);
}
