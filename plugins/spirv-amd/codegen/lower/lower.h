/* The lowering that all flavours share, and the services that it gives their hooks. It covers
 * constants, arithmetic, comparisons, casts, vectors, aggregates, branches, phis, direct calls, the
 * generic intrinsics and line information. Memory (alloca, load, store, getelementptr, atomics,
 * fences, pointer casts, llvm.mem*) and calls of declared functions belong to the flavour. Phis,
 * selects and comparisons of pointers work on whatever type the flavour gives `ptr`. */
#ifndef GANTRY_CODEGEN_LOWER_H
#define GANTRY_CODEGEN_LOWER_H

#include "flavour.h"
#include "ir/ir.h"
#include "options.h"

#include <llvm-c/Target.h>

typedef struct LoweringTables LoweringTables;

struct Lowering {
    const Options *options;
    const Flavour *flavour;
    const char *triple;     /* --target, else the module's. */
    uint32_t fixed_version; /* From --spirv-version or the triple; 0 if the flavour may choose. */
    void *state;            /* The flavour's own. */
    Diagnostics diagnostics;
    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetDataRef data_layout; /* That of `ir`; read again after `prepare`. */
    Module *module;
    Legalizer legalizer; /* Its `hook_data` is the Lowering. */
    TypeTable *types;
    GString *reflection; /* What --reflect writes, once the module has proved valid. */

    /* The function being lowered, in the order of the binary. */
    LLVMValueRef function;
    Words header;    /* OpFunction and the parameters. */
    Words variables; /* The entry block's OpVariables. */
    Words prologue;
    Words body;
    Words *code; /* Where instructions go now. */
    SpvId label; /* The SPIR-V block that they go to. */

    LoweringTables *tables;
};

enum { MAX_PARAMETERS = 255 };

/* A Value as the 64 bits that a Map holds. */
static inline uint64_t value_pack(Value value)
{
    return (uint64_t)value.type << 32 | value.id;
}

static inline Value value_unpack(uint64_t bits)
{
    return (Value){(SpvId)bits, (SpvId)(bits >> 32)};
}

/* Sets up a Lowering whose options, flavour, context and IR are known, and frees all that again. */
void lower_init(Lowering *lowering, uint32_t version);
void lower_clear(Lowering *lowering);
/* Legalizes a function, and adds it to the module. */
void lower_function(Lowering *lowering, LLVMValueRef function);

/* A value that is already bound, or a constant. */
Value lower_value(Lowering *lowering, LLVMValueRef value);
/* The same, as type_of_value() of its type: a pointer made with another pointee is cast. */
SpvId lower_id(Lowering *lowering, LLVMValueRef value);
SpvId lower_operand(Lowering *lowering, LLVMValueRef user, unsigned index);
/* type_of_value() of the value's type. */
SpvId lower_type_of(Lowering *lowering, LLVMValueRef value);
/* Calls `make` on a constant within another, unless that is too deep. It emits to the prologue. */
Value lower_nested_constant(Lowering *lowering, Value (*make)(Lowering *, LLVMValueRef),
                            LLVMValueRef constant);
/* Records what an instruction or argument became. */
void lower_bind(Lowering *lowering, LLVMValueRef value, Value lowered);

/* Emits an instruction with a result. The operands are those after the result. */
SpvId lower_emit(Lowering *lowering, SpvOp op, SpvId type, const uint32_t *operands, size_t count);
void lower_emit_void(Lowering *lowering, SpvOp op, const uint32_t *operands, size_t count);
/* Emits an instruction of the flavour's extended set. */
SpvId lower_emit_extended(Lowering *lowering, uint32_t op, SpvId type, const uint32_t *operands,
                          size_t count);
/* Emits an instruction of the value's own type, and binds the value to it. */
SpvId lower_define(Lowering *lowering, LLVMValueRef value, SpvOp op, const uint32_t *operands,
                   size_t count);
/* OpBitcast, unless the value has that type already. */
SpvId lower_bitcast(Lowering *lowering, Value value, SpvId type);
/* A Function variable. */
SpvId lower_variable(Lowering *lowering, SpvId pointer_type);

/* These may be asked for before the function or block is reached. */
SpvId lower_function_id(Lowering *lowering, LLVMValueRef function);
SpvId lower_label(Lowering *lowering, LLVMBasicBlockRef block);
/* Starts a further SPIR-V block within the current LLVM block. Phis will name the last one. */
void lower_begin_block(Lowering *lowering, SpvId label);

/* Appends the global variables that a function reaches through lower_value(), its callees' too. */
void lower_interface(Lowering *lowering, SpvId function, Words *variables);
/* Notes that the current function or initializer uses a variable that has no LLVM value. */
void lower_note_variable(Lowering *lowering, SpvId variable);

/* The shared lowering of one instruction, for a hook that only adds to it. */
void lower_instruction(Lowering *lowering, LLVMValueRef instruction);

/* The OpTypeFunction of an LLVM function type. */
SpvId lower_function_type(Lowering *lowering, LLVMTypeRef type);

/* Runs a pipeline of LLVM's passes, written as for `opt -passes=`, on lowering->ir. */
bool lower_run_passes(Lowering *lowering, const char *pipeline);

#endif
