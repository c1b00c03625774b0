/* Clang's llvm.spv.* intrinsics, and the few functions that it and the prelude leave undefined, as
 * Vulkan primitives or plain IR. Those on resources are in handles.c. */
#include "hlsl_private.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

enum { MAX_ARGUMENTS = 4 };

typedef struct Rule Rule;

typedef struct {
    VulkanProgram *program;
    LLVMBuilderRef builder;
    const Rule *rule;
    LLVMTypeRef result;
    LLVMValueRef arguments[MAX_ARGUMENTS];
    unsigned count;
} Call;

struct Rule {
    const char *name; /* An intrinsic's, or the start of a function's. */
    LLVMValueRef (*build)(Call *call);
    unsigned number;       /* An opcode, an extended instruction, a built-in, or signedness. */
    unsigned float_number; /* The opcode for floats, if it differs. */
};

/* Each function type needs a name of its own. */
static LLVMValueRef call_primitive(VulkanProgram *program, const char *name, LLVMTypeRef result,
                                   LLVMValueRef *arguments, unsigned count)
{
    g_autoptr(GString) full_name = g_string_new(name);
    for (unsigned i = 0; i <= count; i++) {
        LLVMTypeRef type = i < count ? LLVMTypeOf(arguments[i]) : result;
        g_string_append_printf(full_name, ".%ui%uf%u", ir_lanes(type), ir_int_width(type),
                               ir_float_width(type));
    }
    return ir_call(program, full_name->str, result, arguments, count);
}

LLVMValueRef intrinsics_read_input(VulkanProgram *program, SpvBuiltIn input, LLVMTypeRef type)
{
    LLVMValueRef value = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef lane = vulkan_build_input(program, input, i);
        lane = build_resize(program->builder, lane, ir_int_width(type), false);
        value = build_set_lane(program->builder, value, ir_i32(program, i), lane);
    }
    return value;
}

static LLVMValueRef input(Call *call)
{
    LLVMTypeRef lanes = LLVMVectorType(call->result, 3);
    LLVMValueRef value = intrinsics_read_input(call->program, call->rule->number,
                                               call->count ? lanes : call->result);
    return call->count ? LLVMBuildExtractElement(call->builder, value, call->arguments[0], "")
                       : value;
}

static LLVMValueRef extended(Call *call)
{
    g_autofree char *name = g_strdup_printf("vulkan.glsl.%u", call->rule->number);
    return call_primitive(call->program, name, call->result, call->arguments, call->count);
}

/* HLSL promises no more of these than the hardware gives. The library serves doubles. */
static LLVMValueRef native(Call *call)
{
    return ir_float_width(call->result) <= 32 && ir_lanes(call->result) <= 4 ? extended(call)
                                                                             : NULL;
}

static LLVMValueRef saturate(Call *call)
{
    call->arguments[call->count++] = ir_float(call->result, 0);
    call->arguments[call->count++] = ir_float(call->result, 1);
    return extended(call);
}

static LLVMValueRef pure(Call *call)
{
    g_autofree char *name = g_strdup_printf("vulkan.pure.%u.1.vv", call->rule->number);
    return call_primitive(call->program, name, call->result, call->arguments, call->count);
}

static LLVMValueRef first_argument(Call *call)
{
    return call->arguments[0];
}

static LLVMValueRef compare_with_zero(Call *call, LLVMIntPredicate for_integers,
                                      LLVMRealPredicate for_floats)
{
    LLVMValueRef value = call->arguments[0], zero = LLVMConstNull(LLVMTypeOf(value));
    return ir_float_width(LLVMTypeOf(value))
               ? LLVMBuildFCmp(call->builder, for_floats, value, zero, "")
               : build_compare(call->builder, value, for_integers, zero);
}

static LLVMValueRef any_or_all(Call *call)
{
    return build_reduction(call->builder, compare_with_zero(call, LLVMIntNE, LLVMRealUNE),
                           call->rule->number);
}

static LLVMValueRef sign(Call *call)
{
    LLVMValueRef above = compare_with_zero(call, LLVMIntSGT, LLVMRealOGT);
    LLVMValueRef below = compare_with_zero(call, LLVMIntSLT, LLVMRealOLT);
    return build_select(call->builder, below, ir_int(call->result, -1),
                        LLVMBuildZExt(call->builder, above, call->result, ""));
}

static LLVMValueRef integer_dot(Call *call)
{
    return build_reduction(call->builder,
                           build(call->builder, call->arguments[0], LLVMMul, call->arguments[1]),
                           LLVMAdd);
}

/* (sum, four bytes, four bytes) */
static LLVMValueRef packed_dot(Call *call)
{
    LLVMValueRef sum = call->arguments[0], bytes[2];
    for (unsigned shift = 0; shift < 32; shift += 8) {
        for (unsigned i = 0; i < 2; i++)
            bytes[i] = build_by(call->builder,
                                build_by(call->builder, call->arguments[1 + i], LLVMShl, shift),
                                call->rule->number, 24);
        sum = build(call->builder, sum, LLVMAdd, build(call->builder, bytes[0], LLVMMul, bytes[1]));
    }
    return sum;
}

static LLVMValueRef count_zeros(Call *call, const char *intrinsic, LLVMValueRef value)
{
    LLVMValueRef count = ir_build_intrinsic(
        call->builder, intrinsic, IR_VALUES(value, LLVMConstNull(ir_int_type(call->program, 1))));
    return build_resize(call->builder, count, 32, false);
}

static LLVMValueRef first_bit_low(Call *call)
{
    return build_select(call->builder, compare_with_zero(call, LLVMIntEQ, LLVMRealOEQ),
                        ir_int(call->result, -1),
                        count_zeros(call, "llvm.cttz", call->arguments[0]));
}

static LLVMValueRef first_bit_high(Call *call)
{
    LLVMValueRef value = call->arguments[0];
    unsigned top = ir_int_width(LLVMTypeOf(value)) - 1;
    if (call->rule->number)
        value = build(call->builder, value, LLVMXor, build_by(call->builder, value, LLVMAShr, top));
    return build(call->builder, ir_int(call->result, top), LLVMSub,
                 count_zeros(call, "llvm.ctlz", value));
}

static LLVMValueRef barrier(Call *call)
{
    VulkanProgram *program = call->program;
    return ir_call(program, "vulkan.barrier", call->result,
                   IR_VALUES(ir_i32(program, SpvScopeWorkgroup), ir_i32(program, 1)));
}

static SpvCapability wave_capability(SpvOp op)
{
    if (op == SpvOpGroupNonUniformElect)
        return SpvCapabilityGroupNonUniform;
    if (op <= SpvOpGroupNonUniformAllEqual)
        return SpvCapabilityGroupNonUniformVote;
    if (op <= SpvOpGroupNonUniformBallotFindMSB)
        return SpvCapabilityGroupNonUniformBallot;
    return op <= SpvOpGroupNonUniformShuffleXor ? SpvCapabilityGroupNonUniformShuffle
                                                : SpvCapabilityGroupNonUniformArithmetic;
}

/* `scan` is a group operation, for the instructions that take one. */
static LLVMValueRef build_wave(Call *call, SpvOp op, SpvGroupOperation scan, LLVMTypeRef result,
                               const LLVMValueRef *values, unsigned count)
{
    SpvCapability capability = wave_capability(op);
    unsigned width = count ? 8 * ir_size(call->program, ir_scalar(LLVMTypeOf(values[0]))) : 0;
    if (width == 16 || width == 64)
        vulkan_require(call->program->internals->features, "shaderSubgroupExtendedTypes");
    bool has_scan = capability == SpvCapabilityGroupNonUniformArithmetic ||
                    op == SpvOpGroupNonUniformBallotBitCount;
    LLVMValueRef operands[2 + MAX_ARGUMENTS] = {ir_i32(call->program, SpvScopeSubgroup),
                                                ir_i32(call->program, scan)};
    memcpy(operands + 1 + has_scan, values, count * sizeof(LLVMValueRef));
    g_autofree char *name =
        g_strdup_printf("vulkan.op.%u.%u.%s", op, capability, has_scan ? "vlv" : "vvv");
    return call_primitive(call->program, name, result, operands, 1 + has_scan + count);
}

static LLVMValueRef wave(Call *call)
{
    const Rule *rule = call->rule;
    SpvOp op =
        rule->float_number && ir_float_width(call->result) ? rule->float_number : rule->number;
    return build_wave(call, op, SpvGroupOperationReduce, call->result, call->arguments,
                      call->count);
}

static LLVMValueRef wave_count_bits(Call *call)
{
    LLVMValueRef ballot = build_wave(call, SpvOpGroupNonUniformBallot, 0,
                                     LLVMVectorType(call->result, 4), call->arguments, 1);
    return build_wave(call, SpvOpGroupNonUniformBallotBitCount, SpvGroupOperationReduce,
                      call->result, &ballot, 1);
}

/* The prelude's (opcode, group operation, values...). */
static LLVMValueRef prelude_wave(Call *call)
{
    LLVMValueRef *arguments = call->arguments;
    if (call->count < 3 || !LLVMIsAConstantInt(arguments[0]) || !LLVMIsAConstantInt(arguments[1]))
        return NULL;
    return build_wave(call, LLVMConstIntGetZExtValue(arguments[0]),
                      LLVMConstIntGetZExtValue(arguments[1]), call->result, arguments + 2,
                      call->count - 2);
}

/* (id, default). The host gives a bool 32 bits too. */
static LLVMValueRef spec_constant(Call *call)
{
    VulkanProgram *program = call->program;
    LLVMTypeRef word = ir_int_type(program, 32);
    bool is_bool = ir_int_width(call->result) == 1;
    if ((!is_bool && ir_size(program, call->result) != 4) ||
        !LLVMIsAConstantInt(call->arguments[0])) {
        diagnose(program->diagnostics, NULL,
                 "a vk::constant_id constant must be a bool, int, uint or float");
        return NULL;
    }
    unsigned id = LLVMConstIntGetZExtValue(call->arguments[0]);
    g_autofree char *name = g_strdup_printf("vulkan.spec.%u.constant_%u", id, id);
    LLVMValueRef value =
        ir_call(program, name, word,
                IR_VALUES(LLVMBuildZExtOrBitCast(call->builder, call->arguments[1], word, "")));
    return is_bool ? build_compare_by(call->builder, value, LLVMIntNE, 0)
                   : LLVMBuildBitCast(call->builder, value, call->result, "");
}

static const Rule rules[] = {
    {"llvm.spv.thread.id", input, SpvBuiltInGlobalInvocationId},
    {"llvm.spv.group.id", input, SpvBuiltInWorkgroupId},
    {"llvm.spv.thread.id.in.group", input, SpvBuiltInLocalInvocationId},
    {"llvm.spv.flattened.thread.id.in.group", input, SpvBuiltInLocalInvocationIndex},
    {"llvm.spv.num.workgroups", input, SpvBuiltInNumWorkgroups},
    {"llvm.spv.workgroup.size", input, SpvBuiltInWorkgroupSize},
    {"llvm.spv.num.subgroups", input, SpvBuiltInNumSubgroups},
    {"llvm.spv.subgroup.id", input, SpvBuiltInSubgroupId},
    {"llvm.spv.subgroup.size", input, SpvBuiltInSubgroupSize},
    {"llvm.spv.subgroup.max.size", input, SpvBuiltInSubgroupSize},
    {"llvm.spv.wave.get.lane.count", input, SpvBuiltInSubgroupSize},
    {"llvm.spv.subgroup.local.invocation.id", input, SpvBuiltInSubgroupLocalInvocationId},
    {"__hlsl_wave_get_lane_index", input, SpvBuiltInSubgroupLocalInvocationId},
    {"_Z20__spirv_SpecConstanti", spec_constant},
    {"llvm.spv.resource.nonuniformindex", first_argument},
    {"llvm.spv.group.memory.barrier.with.group.sync", barrier},

    {"llvm.sin", native, GLSLstd450Sin},
    {"llvm.cos", native, GLSLstd450Cos},
    {"llvm.exp", native, GLSLstd450Exp},
    {"llvm.exp2", native, GLSLstd450Exp2},
    {"llvm.log", native, GLSLstd450Log},
    {"llvm.log2", native, GLSLstd450Log2},
    {"llvm.spv.cross", extended, GLSLstd450Cross},
    {"llvm.spv.degrees", extended, GLSLstd450Degrees},
    {"llvm.spv.distance", extended, GLSLstd450Distance},
    {"llvm.spv.faceforward", extended, GLSLstd450FaceForward},
    {"llvm.spv.frac", extended, GLSLstd450Fract},
    {"llvm.spv.length", extended, GLSLstd450Length},
    {"llvm.spv.lerp", extended, GLSLstd450FMix},
    {"llvm.spv.nclamp", extended, GLSLstd450NClamp},
    {"llvm.spv.normalize", extended, GLSLstd450Normalize},
    {"llvm.spv.radians", extended, GLSLstd450Radians},
    {"llvm.spv.reflect", extended, GLSLstd450Reflect},
    {"llvm.spv.refract", extended, GLSLstd450Refract},
    {"llvm.spv.rsqrt", extended, GLSLstd450InverseSqrt},
    {"llvm.spv.saturate", saturate, GLSLstd450NClamp},
    {"llvm.spv.sclamp", extended, GLSLstd450SClamp},
    {"llvm.spv.smoothstep", extended, GLSLstd450SmoothStep},
    {"llvm.spv.step", extended, GLSLstd450Step},
    {"llvm.spv.uclamp", extended, GLSLstd450UClamp},
    {"llvm.spv.unpackhalf2x16", extended, GLSLstd450UnpackHalf2x16},
    {"llvm.spv.fdot", pure, SpvOpDot},
    {"llvm.spv.isinf", pure, SpvOpIsInf},
    {"llvm.spv.isnan", pure, SpvOpIsNan},
    {"llvm.spv.all", any_or_all, LLVMAnd},
    {"llvm.spv.any", any_or_all, LLVMOr},
    {"llvm.spv.sign", sign},
    {"llvm.spv.sdot", integer_dot},
    {"llvm.spv.udot", integer_dot},
    {"llvm.spv.dot4add.i8packed", packed_dot, LLVMAShr},
    {"llvm.spv.dot4add.u8packed", packed_dot, LLVMLShr},
    {"llvm.spv.firstbitlow", first_bit_low},
    {"llvm.spv.firstbitshigh", first_bit_high, true},
    {"llvm.spv.firstbituhigh", first_bit_high, false},

    {"llvm.spv.wave.all", wave, SpvOpGroupNonUniformAll},
    {"llvm.spv.wave.any", wave, SpvOpGroupNonUniformAny},
    {"llvm.spv.wave.ballot", wave, SpvOpGroupNonUniformBallot},
    {"llvm.spv.wave.is.first.lane", wave, SpvOpGroupNonUniformElect},
    {"llvm.spv.wave.readlane", wave, SpvOpGroupNonUniformShuffle},
    {"llvm.spv.wave.reduce.sum", wave, SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformFAdd},
    {"llvm.spv.wave.reduce.min", wave, SpvOpGroupNonUniformSMin, SpvOpGroupNonUniformFMin},
    {"llvm.spv.wave.reduce.max", wave, SpvOpGroupNonUniformSMax, SpvOpGroupNonUniformFMax},
    {"llvm.spv.wave.reduce.umin", wave, SpvOpGroupNonUniformUMin},
    {"llvm.spv.wave.reduce.umax", wave, SpvOpGroupNonUniformUMax},
    {"llvm.spv.wave.active.countbits", wave_count_bits},
    {"_Z13__gantry_wave", prelude_wave},
};

static const Rule *find_rule(LLVMValueRef function)
{
    unsigned id = LLVMGetIntrinsicID(function);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_has_prefix(ir_name(function), rules[i].name) &&
            id == LLVMLookupIntrinsicID(rules[i].name, strlen(rules[i].name)))
            return &rules[i];
    return NULL;
}

static void lower_call(VulkanProgram *program, LLVMValueRef instruction)
{
    const char *name = ir_callee_name(instruction);
    Call call = {program, program->builder, find_rule(LLVMGetCalledValue(instruction)),
                 LLVMTypeOf(instruction), .count = LLVMGetNumArgOperands(instruction)};
    if (!call.rule || call.count > MAX_ARGUMENTS) {
        if (g_str_has_prefix(name, "llvm.spv."))
            diagnose(program->diagnostics, instruction, "'%s' is not supported in a compute shader",
                     name);
        return;
    }
    for (unsigned i = 0; i < call.count; i++)
        call.arguments[i] = LLVMGetOperand(instruction, i);
    program->diagnostics->current = instruction;
    ir_build_before(program, instruction);
    LLVMValueRef value = call.rule->build(&call);
    program->diagnostics->current = NULL;
    if (value)
        ir_replace(instruction, ir_is_void(instruction) ? NULL : value);
}

void intrinsics_lower_hlsl(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    for (unsigned i = 0; i < instructions->len; i++)
        if (*ir_callee_name(instructions->pdata[i]))
            lower_call(program, instructions->pdata[i]);
}
