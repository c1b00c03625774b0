/* The sanitizers' stages. Clang marks the functions that a sanitizer is to check, and adds nothing.
 *
 * Checks go in right after inlining, while each access still has its line. What they record would
 * look like more accesses to the stages that give warps their meaning, so until those have run it
 * is a call of hip.check.NAME, which touches no memory that the kernel can see. */
#include "sanitize.h"

#include "ir/places.h"
#include "ir/wording.h"

#include <string.h>

#define CALL_PREFIX "hip.check."
#define BODY_PREFIX "hip_check_"

/* The value of LLVM's attribute memory(inaccessiblemem: readwrite). */
enum { INACCESSIBLE_MEMORY = 3 << 2 };

static const struct {
    const char *attribute; /* LLVM's, on a function. */
    const char *exemption; /* Our metadata, on an instruction. */
    enum HipFinding first_finding, last_finding;
} sanitizers[SANITIZER_COUNT] = {
    [SANITIZER_ADDRESS] = {"sanitize_address", "hip.no_address_check", HIP_FINDING_BAD_ADDRESS,
                           HIP_FINDING_BAD_ADDRESS},
    [SANITIZER_THREAD] = {"sanitize_thread", "hip.no_thread_check", HIP_FINDING_RACE,
                          HIP_FINDING_PARTIAL_BARRIER},
};

static bool asks_for(LLVMValueRef function, Sanitizer sanitizer)
{
    return ir_attribute(function, LLVMAttributeFunctionIndex, sanitizers[sanitizer].attribute);
}

static bool asks_for_any(LLVMValueRef function)
{
    return asks_for(function, SANITIZER_ADDRESS) || asks_for(function, SANITIZER_THREAD);
}

static void exempt(VulkanProgram *program, LLVMValueRef function, Sanitizer sanitizer)
{
    const char *name = sanitizers[sanitizer].exemption;
    unsigned kind = LLVMGetMDKindIDInContext(program->context, name, strlen(name));
    LLVMValueRef empty =
        LLVMMetadataAsValue(program->context, LLVMMDNodeInContext2(program->context, NULL, 0));
    FOR_EACH_INSTRUCTION_OF (instruction, function)
        LLVMSetMetadata(instruction, kind, empty);
}

/* Inlining mixes functions, so an exemption moves to the instructions. Every kernel is checked. */
bool hip_choose_checks(VulkanProgram *program)
{
    FOR_EACH_FUNCTION (function, program->module)
        if (asks_for(function, SANITIZER_ADDRESS))
            targets_pin_overrun_variables(program, function);
    for (Sanitizer sanitizer = 0; sanitizer < SANITIZER_COUNT; sanitizer++) {
        bool is_asked = false;
        FOR_EACH_FUNCTION (function, program->module)
            is_asked |= asks_for(function, sanitizer);
        FOR_EACH_FUNCTION (function, program->module) {
            if (!is_asked || asks_for(function, sanitizer))
                continue;
            exempt(program, function, sanitizer);
            if (vulkan_is_kernel(function))
                ir_add_attribute(program, function, sanitizers[sanitizer].attribute);
        }
    }
    return true;
}

bool is_checked(LLVMValueRef instruction, Sanitizer sanitizer)
{
    return !ir_metadata(instruction, sanitizers[sanitizer].exemption);
}

void checker_call(Checker *checker, const char *name, LLVMValueRef *arguments, unsigned count)
{
    VulkanProgram *program = checker->program;
    g_autofree char *full_name = g_strconcat(CALL_PREFIX, name, NULL);
    LLVMValueRef function = LLVMGetCalledValue(
        ir_call(program, full_name, LLVMVoidTypeInContext(program->context), arguments, count));
    ir_add_attribute(program, function, "nounwind");
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(program->context, ir_attribute_kind("memory"),
                                                    INACCESSIBLE_MEMORY));
}

static char *describe_lines(LLVMValueRef instruction)
{
    g_autoptr(GArray) places = places_of(instruction);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        g_string_append_printf(text, "    #%u %s %s:%u:%u\n", i, place->function, place->file,
                               place->line, place->column);
    }
    return g_string_free(text, FALSE);
}

static char *describe_variable(const VulkanProgram *program, LLVMValueRef variable)
{
    if (variable_size(program, variable) == HIP_DYNAMIC_SIZE)
        return g_strdup("the dynamic shared memory");
    if (LLVMIsAArgument(variable) || g_str_has_prefix(ir_name(variable), "coerce"))
        return g_strdup("an argument of the kernel");
    /* Inlining and splitting add suffixes to a local variable's name. */
    g_autofree char *symbol = g_strndup(ir_name(variable), strcspn(ir_name(variable), "."));
    g_autofree char *name = wording_symbol(symbol);
    const char *kind = LLVMIsAAllocaInst(variable)    ? "private"
                       : variable_is_shared(variable) ? "shared"
                                                      : "device";
    return *symbol ? g_strdup_printf("the %s variable '%s'", kind, name)
                   : g_strdup_printf("a %s variable", kind);
}

LLVMValueRef checker_site(Checker *checker, const CheckedAccess *access, LLVMValueRef variable)
{
    VulkanProgram *program = checker->program;
    g_autofree char *lines = describe_lines(access->instruction);
    g_autofree char *valid_lines = g_utf8_make_valid(lines, -1);
    g_autofree char *where = variable ? describe_variable(program, variable) : NULL;
    uint64_t size = LLVMIsAConstantInt(access->size) ? LLVMConstIntGetZExtValue(access->size) : 0;
    g_autoptr(GVariant) site = g_variant_ref_sink(
        g_variant_new(HIP_SITE_TYPE, access->kind, (uint32_t)size, access->alignment, valid_lines,
                      where ?: "", variable ? variable_size(program, variable) : 0));
    GBytes *key = g_variant_get_data_as_bytes(site);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(checker->site_numbers, key));
    if (!number) {
        g_ptr_array_add(checker->sites, g_steal_pointer(&site));
        number = checker->sites->len;
    }
    g_hash_table_insert(checker->site_numbers, key, GUINT_TO_POINTER(number));
    return ir_i32(program, number);
}

static void store_sites(VulkanProgram *program, const GPtrArray *sites)
{
    g_autoptr(GVariant) list = g_variant_ref_sink(
        g_variant_new_array(G_VARIANT_TYPE(HIP_SITE_TYPE), (GVariant **)sites->pdata, sites->len));
    LLVMValueRef bytes = LLVMConstStringInContext2(program->context, g_variant_get_data(list),
                                                   g_variant_get_size(list), true);
    LLVMSetInitializer(LLVMAddGlobalInAddressSpace(program->module, LLVMTypeOf(bytes),
                                                   HIP_SITES_VARIABLE, VULKAN_SPACE_DEVICE),
                       bytes);
}

static void check_kernel(Checker checker)
{
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(CheckedAccess));
    g_autoptr(GHashTable) targets = g_hash_table_new_full(NULL, NULL, NULL, targets_free);
    g_autoptr(GPtrArray) escaped = g_ptr_array_new();
    g_autoptr(GHashTable) swapped = g_hash_table_new(NULL, NULL);
    checker.accesses = accesses;
    checker.targets = targets;
    checker.escaped = escaped;
    checker.swapped = swapped;
    targets_find(&checker);
    if (asks_for(checker.kernel, SANITIZER_THREAD))
        thread_add_checks(&checker);
    if (asks_for(checker.kernel, SANITIZER_ADDRESS))
        address_add_checks(&checker);
}

bool hip_add_checks(VulkanProgram *program)
{
    LLVMValueRef first = vulkan_next_kernel(program, NULL);
    if (!first || !asks_for_any(first))
        return true;
    /* A function that is called through a pointer joins its kernel only in the optimiser. */
    if (vulkan_has_calls(program, true) &&
        !(vulkan_optimize(program) && hip_order_accesses(program)))
        return false;
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    g_autoptr(GHashTable) site_numbers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    FOR_EACH_KERNEL (kernel, program) {
        if (!vulkan_run_passes_on(program, kernel, "unreachableblockelim,lower-switch"))
            return false;
        check_kernel((Checker){program, kernel, sites, site_numbers});
    }
    if (sites->len >= 1U << (32 - HIP_TAG_SITE_SHIFT))
        return diagnose(program->diagnostics, NULL,
                        "the file has too many accesses for a sanitizer; split it");
    if (sites->len)
        store_sites(program, sites);
    vulkan_describe_primitives(program);
    diagnostics_drop_lines(program->diagnostics, program->module);
    LLVMSetCurrentDebugLocation2(program->builder, NULL);
    return true;
}

static void call_body(VulkanProgram *program, const char *name, GPtrArray *arguments)
{
    g_autofree char *full_name = g_strconcat(BODY_PREFIX, name, NULL);
    ir_call(program, full_name, LLVMVoidTypeInContext(program->context),
            (LLVMValueRef *)arguments->pdata, arguments->len);
}

static void expand_call(VulkanProgram *program, LLVMValueRef call, LLVMValueRef state)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, state);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        g_ptr_array_add(arguments, LLVMGetOperand(call, i));
    ir_build_before(program, call);
    call_body(program, ir_callee_name(call) + strlen(CALL_PREFIX), arguments);
    ir_replace(call, NULL);
}

static void call_for_findings(VulkanProgram *program, const char *function, LLVMValueRef state,
                              Sanitizer sanitizer)
{
    for (enum HipFinding finding = sanitizers[sanitizer].first_finding;
         finding <= sanitizers[sanitizer].last_finding; finding++)
        ir_call(program, function, LLVMVoidTypeInContext(program->context),
                IR_VALUES(state, ir_i32(program, finding)));
}

/* A bad read may keep a loop from ending, so each iteration reports what was found before it. */
static void add_reports(VulkanProgram *program, LLVMValueRef kernel, LLVMValueRef state)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    FOR_EACH_NODE (node, cfg) {
        ir_build_before(program, LLVMGetBasicBlockTerminator(node->block));
        if (node->loop == node && asks_for(kernel, SANITIZER_ADDRESS))
            call_for_findings(program, BODY_PREFIX "report_in_loop", state, SANITIZER_ADDRESS);
        for (Sanitizer sanitizer = 0; !node->successors->len && sanitizer < SANITIZER_COUNT;
             sanitizer++)
            if (asks_for(kernel, sanitizer))
                call_for_findings(program, BODY_PREFIX "report", state, sanitizer);
    }
}

/* Returns whether the kernel has any check. */
static bool expand_kernel(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        if (ir_calls_prefixed(instruction, CALL_PREFIX))
            g_ptr_array_add(calls, instruction);
    if (!calls->len)
        return false;
    LLVMValueRef state = ir_add_variable(
        program, kernel,
        LLVMArrayType2(ir_int_type(program, 64), sizeof(HipCheckState) / sizeof(uint64_t)));
    LLVMValueRef start = state;
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    ir_build_before(program, start);
    ir_call(program, BODY_PREFIX "begin", LLVMVoidTypeInContext(program->context),
            IR_VALUES(state));
    for (Sanitizer sanitizer = 0; sanitizer < SANITIZER_COUNT; sanitizer++)
        call_for_findings(program, BODY_PREFIX "start_finding", state, sanitizer);
    add_reports(program, kernel, state);
    for (unsigned i = 0; i < calls->len; i++)
        expand_call(program, calls->pdata[i], state);
    return true;
}

bool hip_expand_checks(VulkanProgram *program)
{
    bool has_checks = false;
    FOR_EACH_KERNEL (kernel, program)
        has_checks |= asks_for_any(kernel) && expand_kernel(program, kernel);
    return !has_checks ||
           (library_link(program, library_open(program, &hip_library)) && vulkan_inline(program));
}
