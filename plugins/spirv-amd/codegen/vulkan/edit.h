/* What LLVM's C API lacks for rewriting functions: walks, short constructors, and block surgery. */
#ifndef GANTRY_CODEGEN_VULKAN_EDIT_H
#define GANTRY_CODEGEN_VULKAN_EDIT_H

#include "ir/build.h"
#include "vulkan.h"

#define FOR_EACH_FUNCTION(function, module)                                                        \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                           \
         (function) = LLVMGetNextFunction(function))
#define FOR_EACH_GLOBAL(global, module)                                                            \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;                                 \
         (global) = LLVMGetNextGlobal(global))
#define FOR_EACH_BLOCK(block, function)                                                            \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                        \
         (block) = LLVMGetNextBasicBlock(block))
#define FOR_EACH_INSTRUCTION(instruction, block)                                                   \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;                   \
         (instruction) = LLVMGetNextInstruction(instruction))
#define FOR_EACH_INSTRUCTION_OF(instruction, function)                                             \
    FOR_EACH_BLOCK (instruction##_block, function)                                                 \
        FOR_EACH_INSTRUCTION (instruction, instruction##_block)
#define FOR_EACH_KERNEL(kernel, program)                                                           \
    for (LLVMValueRef kernel = NULL; ((kernel) = vulkan_next_kernel(program, kernel));)
#define FOR_EACH_USE(use, value)                                                                   \
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))

/* Expands to the two arguments `values, count`. */
#define IR_VALUES(...)                                                                             \
    (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)

/* The name of the function that an instruction calls; "" if it is no direct call. */
const char *ir_callee_name(LLVMValueRef instruction);
/* Whether the instruction calls the function of this name, or one whose name begins with it. */
bool ir_calls(LLVMValueRef instruction, const char *name);
bool ir_calls_prefixed(LLVMValueRef instruction, const char *prefix);
LLVMValueRef ir_function_of(LLVMValueRef instruction);
/* Adds to the set every function that uses `callee`, directly or through other functions. */
void ir_add_callers(GHashTable *callers, LLVMValueRef callee);
/* The type of a struct that the front end passes to the function through a pointer, or NULL. */
LLVMTypeRef ir_indirect_type(LLVMValueRef function, unsigned index);
bool ir_is_address(LLVMValueRef value);
bool ir_is_void(LLVMValueRef instruction);
unsigned ir_address_space(LLVMValueRef pointer);
/* What an alloca or a global holds. */
LLVMTypeRef ir_variable_type(LLVMValueRef variable);
/* A struct, array or vector. */
bool ir_is_composite(LLVMTypeRef type);

/* The size with padding, as an array element has it; and the bytes that a store writes. */
uint64_t ir_size(const VulkanProgram *program, LLVMTypeRef type);
uint64_t ir_store_size(const VulkanProgram *program, LLVMTypeRef type);
uint64_t ir_offset(const VulkanProgram *program, LLVMTypeRef type, uint64_t index);
/* The alignment of what lies `offset` bytes past an address of this alignment. */
uint64_t ir_alignment_at(uint64_t alignment, uint64_t offset);
uint64_t ir_align_up(uint64_t size, uint64_t alignment);

LLVMTypeRef ir_int_type(const VulkanProgram *program, unsigned bits);
LLVMValueRef ir_i32(const VulkanProgram *program, int64_t value);
LLVMValueRef ir_i64(const VulkanProgram *program, int64_t value);

/* Lists the function's instructions, for a walk that adds or erases some as it goes. */
GPtrArray *ir_instructions(LLVMValueRef function);
/* Sends the builder's output before the instruction, with its source line. */
void ir_build_before(VulkanProgram *program, LLVMValueRef instruction);
void ir_build_at_entry(VulkanProgram *program, LLVMValueRef function);
/* Adds an alloca to the function, and leaves the builder at the function's entry. */
LLVMValueRef ir_add_variable(VulkanProgram *program, LLVMValueRef function, LLVMTypeRef type);
LLVMValueRef ir_first_non_phi(LLVMBasicBlockRef block);
/* Erases the instruction; its users get `value`, which is NULL if it has none. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Calls a function by name, declaring it from the arguments if need be. */
LLVMValueRef ir_call(VulkanProgram *program, const char *name, LLVMTypeRef result,
                     LLVMValueRef *arguments, unsigned count);
/* The same bits as another type of the same size; pointers pass through integers. */
LLVMValueRef ir_reinterpret(VulkanProgram *program, LLVMValueRef value, LLVMTypeRef type);
LLVMValueRef ir_byte_offset(VulkanProgram *program, LLVMValueRef pointer, LLVMValueRef offset);

/* Sends each of the terminator's edges to `block` to `replacement` instead. No phi is changed. */
void ir_redirect(LLVMValueRef terminator, LLVMBasicBlockRef block, LLVMBasicBlockRef replacement);
/* Moves all that precedes the instruction in its block to where the builder is. */
void ir_move_head(VulkanProgram *program, LLVMValueRef instruction);
/* Moves all that precedes the instruction to a new block, which takes over the predecessors, and
 * returns that block without a terminator, with the builder at its end. */
LLVMBasicBlockRef ir_split_before(VulkanProgram *program, LLVMValueRef instruction);
/* The same, but joins the two blocks by a branch. */
void ir_start_block_at(VulkanProgram *program, LLVMValueRef instruction);
/* Sends every way out of the function to one new block, and returns that block empty, with the
 * builder in it. Returns NULL if there is no way out. */
LLVMBasicBlockRef ir_join_exits(VulkanProgram *program, LLVMValueRef function);
/* Turns the function's constant expressions, and aggregates that hold addresses, into
 * instructions. */
void ir_expand_constants(VulkanProgram *program, LLVMValueRef function);

/* Adds a function with the same type, attributes and body. */
LLVMValueRef ir_copy_function(VulkanProgram *program, LLVMValueRef function, const char *name);

void ir_add_attribute(VulkanProgram *program, LLVMValueRef function, const char *name);
/* `value` is a function or a call. */
void ir_remove_attribute(LLVMValueRef value, LLVMAttributeIndex index, const char *name);

/* An operand of a function's metadata node, and a copy of one that is a string. NULL if absent. */
LLVMValueRef ir_metadata_operand(LLVMValueRef owner, const char *kind, unsigned index);
char *ir_metadata_text(LLVMValueRef owner, const char *kind, unsigned index);

/* Reads one 32-bit component of a built-in variable. */
LLVMValueRef vulkan_build_input(VulkanProgram *program, SpvBuiltIn builtin, unsigned dimension);

#endif
