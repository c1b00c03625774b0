/* The address sanitizer's checks. An access to a variable is compared with that variable's size.
 * Any other is looked up in the runtime's map of allocations. A bad access is sent somewhere
 * harmless, so that the kernel lives to report it. */
#include "sanitize.h"

#include <string.h>

/* A pointer that may lead to more variables than this is checked only if it leads to the device. */
enum { MOST_VARIABLES = 8 };
/* A bad access this close to a variable is taken to be meant for it. */
enum { NEAR_BYTES = 1 << 20 };

typedef struct {
    LLVMValueRef is_valid, site;
    LLVMValueRef place; /* An address, or an offset in the site's variable. */
} Verdict;

static LLVMValueRef checks_member(VulkanProgram *program, LLVMValueRef offset)
{
    LLVMTypeRef pointer = LLVMPointerTypeInContext(program->context, VULKAN_SPACE_DEVICE);
    return ir_byte_offset(program, ir_call(program, "vulkan.hidden.checks", pointer, NULL, 0),
                          offset);
}

/* What a kernel may use does not change while it runs, so the optimiser may share these loads. */
static LLVMValueRef load_from_map(VulkanProgram *program, LLVMValueRef start, LLVMValueRef address,
                                  unsigned shift, uint32_t count, unsigned bytes)
{
    static const char invariant[] = "invariant.load";
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef index =
        build_resize(builder, build_by(builder, address, LLVMLShr, shift), 32, false);
    index = build_by(builder, build_by(builder, index, LLVMAnd, count - 1), LLVMMul, bytes);
    LLVMValueRef offset = build(builder, start, LLVMAdd, build_resize(builder, index, 64, false));
    LLVMValueRef load = LLVMBuildLoad2(builder, ir_int_type(program, 8 * bytes),
                                       checks_member(program, offset), "");
    LLVMSetMetadata(
        load, LLVMGetMDKindIDInContext(program->context, invariant, strlen(invariant)),
        LLVMMetadataAsValue(program->context, LLVMMDNodeInContext2(program->context, NULL, 0)));
    return load;
}

static LLVMValueRef is_allocated(VulkanProgram *program, LLVMValueRef address, LLVMValueRef size)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef region =
        load_from_map(program, ir_i64(program, offsetof(HipChecks, regions)), address,
                      HIP_REGION_SHIFT, HIP_REGION_COUNT, sizeof(uint64_t));
    LLVMValueRef room = load_from_map(program, region, address, HIP_GRANULE_SHIFT,
                                      HIP_REGION_GRANULES, sizeof(uint32_t));
    LLVMValueRef offset = build_by(builder, address, LLVMAnd, (1 << HIP_GRANULE_SHIFT) - 1);
    /* Nearly every size is small, and devices compare 32 bits faster than 64. */
    LLVMValueRef fits =
        LLVMIsAConstantInt(size) && LLVMConstIntGetZExtValue(size) <= G_MAXINT32
            ? build_compare(builder,
                            build_resize(builder, build(builder, offset, LLVMAdd, size), 32, false),
                            LLVMIntULE, room)
            : build_fits(builder, offset, size, build_resize(builder, room, 64, false));
    /* The bits above those that the map looks at are all the same in any device's addresses. */
    LLVMValueRef high = build_by(builder, address, LLVMAShr, HIP_ADDRESS_BITS);
    high = build_by(builder, build_resize(builder, high, 32, false), LLVMAdd, 1);
    return build(builder, fits, LLVMAnd, build_compare_by(builder, high, LLVMIntULE, 1));
}

static LLVMValueRef and_aligned(LLVMBuilderRef builder, LLVMValueRef condition, LLVMValueRef place,
                                unsigned alignment)
{
    LLVMValueRef rest =
        build_by(builder, build_resize(builder, place, 32, false), LLVMAnd, alignment - 1);
    return build(builder, condition, LLVMAnd, build_compare_by(builder, rest, LLVMIntEQ, 0));
}

static Verdict judge_device(Checker *checker, const CheckedAccess *access, LLVMValueRef size,
                            bool trusts_variables)
{
    VulkanProgram *program = checker->program;
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef pointer = access_pointer(access);
    LLVMValueRef address = ir_reinterpret(program, pointer, ir_int_type(program, 64));
    LLVMValueRef is_valid =
        and_aligned(builder, is_allocated(program, address, size), address, access->alignment);
    if (trusts_variables) {
        g_autofree char *name =
            g_strdup_printf("vulkan.memory_kind.p%u", ir_address_space(pointer));
        LLVMValueRef kind = ir_call(program, name, ir_int_type(program, 32), IR_VALUES(pointer));
        is_valid = build(builder, is_valid, LLVMOr,
                         build_compare_by(builder, kind, LLVMIntNE, VULKAN_SPACE_DEVICE));
    }
    return (Verdict){is_valid, checker_site(checker, access, NULL), address};
}

static Verdict judge_variable(Checker *checker, const CheckedAccess *access, LLVMValueRef size,
                              LLVMValueRef variable)
{
    VulkanProgram *program = checker->program;
    /* Then an offset is aligned just if its address is. */
    if (!LLVMIsAArgument(variable) && LLVMGetAlignment(variable) < access->alignment)
        LLVMSetAlignment(variable, access->alignment);
    LLVMValueRef offset = variable_build_offset(program, variable, access_pointer(access));
    LLVMValueRef fits =
        build_fits(program->builder, offset, size, variable_build_size(program, variable));
    LLVMValueRef is_valid = and_aligned(program->builder, fits, offset, access->alignment);
    bool is_certain = LLVMIsAConstantInt(is_valid) && !LLVMIsNull(is_valid);
    return (Verdict){is_valid,
                     is_certain ? ir_i32(program, 0) : checker_site(checker, access, variable),
                     offset};
}

static Verdict judge(Checker *checker, const CheckedAccess *access, const GPtrArray *variables,
                     bool is_device)
{
    LLVMBuilderRef builder = checker->program->builder;
    LLVMValueRef size = build_resize(builder, access->size, 64, false);
    if (variables->len > MOST_VARIABLES)
        return judge_device(checker, access, size, true);
    Verdict verdict = is_device ? judge_device(checker, access, size, false)
                                : judge_variable(checker, access, size, variables->pdata[0]);
    for (unsigned i = !is_device; i < variables->len; i++) {
        Verdict other = judge_variable(checker, access, size, variables->pdata[i]);
        LLVMValueRef is_near =
            build_compare_by(builder, build_by(builder, other.place, LLVMAdd, NEAR_BYTES),
                             LLVMIntULT, 2L * NEAR_BYTES);
        verdict.is_valid = build(builder, verdict.is_valid, LLVMOr, other.is_valid);
        verdict.site = build_select(builder, is_near, other.site, verdict.site);
        verdict.place = build_select(builder, is_near, other.place, verdict.place);
    }
    return verdict;
}

/* `variable` is NULL if the access may go to device memory. */
static void divert(Checker *checker, const CheckedAccess *access, LLVMValueRef is_valid,
                   LLVMValueRef variable)
{
    VulkanProgram *program = checker->program;
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef instruction = access->instruction, pointer = access_pointer(access);
    uint64_t room = variable ? variable_size(program, variable) : HIP_SINK_BYTES;
    if (LLVMIsAMemIntrinsic(instruction) &&
        (!LLVMIsAConstantInt(access->size) || LLVMConstIntGetZExtValue(access->size) > room)) {
        LLVMValueRef size = LLVMGetOperand(instruction, 2);
        LLVMSetOperand(instruction, 2,
                       build_select(builder, is_valid, size, LLVMConstNull(LLVMTypeOf(size))));
        return;
    }
    /* Locks and retry loops are recognised by their accesses' having one pointer. */
    if (g_hash_table_contains(checker->swapped, pointer))
        return;
    LLVMValueRef instead =
        variable ?: checks_member(program, ir_i64(program, offsetof(HipChecks, sink)));
    instead = LLVMBuildPointerCast(builder, instead, LLVMTypeOf(pointer), "");
    LLVMSetOperand(instruction, access->operand, build_select(builder, is_valid, pointer, instead));
}

static void check_access(Checker *checker, const CheckedAccess *access)
{
    VulkanProgram *program = checker->program;
    LLVMBuilderRef builder = program->builder;
    bool is_device = targets_of_pointer(checker, access_pointer(access))->is_device;
    g_autoptr(GPtrArray) variables = targets_list_variables(checker, access_pointer(access));
    if (!is_device && !variables->len)
        return;
    ir_build_before(program, access->instruction);
    Verdict verdict = judge(checker, access, variables, is_device);
    if (LLVMIsAConstantInt(verdict.is_valid) && !LLVMIsNull(verdict.is_valid))
        return;
    LLVMValueRef is_valid = build(builder, verdict.is_valid, LLVMOr,
                                  build_compare_by(builder, access->size, LLVMIntEQ, 0));
    checker_call(
        checker, "address",
        IR_VALUES(build_resize(builder, is_valid, 32, false), verdict.site, verdict.place));
    divert(checker, access, is_valid, is_device ? NULL : variables->pdata[0]);
}

void address_add_checks(Checker *checker)
{
    for (unsigned i = 0; i < checker->accesses->len; i++) {
        const CheckedAccess *access = &g_array_index(checker->accesses, CheckedAccess, i);
        if (is_checked(access->instruction, SANITIZER_ADDRESS))
            check_access(checker, access);
    }
}
