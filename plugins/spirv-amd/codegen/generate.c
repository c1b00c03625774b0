/* The pipeline: read, choose the flavour, lower each function, validate. */
#include "generate.h"

#include "ir/reader.h"
#include "ir/unions.h"
#include "lower/lower.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const Flavour *const flavours[] = {
    &vulkan_flavour,
    &amd_flavour,
    &opencl_flavour,
    NULL,
};

static bool failed(const Lowering *lowering)
{
    return diagnostics_failed(&lowering->diagnostics);
}

static const Flavour *choose_flavour(Lowering *lowering)
{
    for (const Flavour *const *flavour = flavours; *flavour; flavour++) {
        for (const char *const *pattern = (*flavour)->triples; *pattern; pattern++) {
            if (g_pattern_match_simple(*pattern, lowering->triple))
                return *flavour;
        }
    }
    diagnose(&lowering->diagnostics, NULL,
             "'%s' is not a SPIR-V target; compile for, or pass --target= with, spirv64, "
             "spirv64-amd-amdhsa or spirv-unknown-vulkan1.3-compute",
             lowering->triple);
    return NULL;
}

static void run_hook(Lowering *lowering, void (*hook)(Lowering *))
{
    if (hook && !failed(lowering))
        hook(lowering);
    lowering->data_layout = LLVMGetModuleDataLayout(lowering->ir);
    lowering->diagnostics.current = NULL;
}

static void lower_module(Lowering *lowering, Reader *reader)
{
    lowering->data_layout = LLVMGetModuleDataLayout(lowering->ir);
    /* A flavour without stages of its own has only the legalizer, which lower_function() runs. */
    const char *stage = lowering->options->print_after;
    if (stage && !lowering->flavour->prepare && !g_str_equal(stage, "legalize"))
        diagnose(&lowering->diagnostics, NULL, UNKNOWN_STAGE_FORMAT, stage, "legalize");
    unions_check_arguments(&lowering->diagnostics, lowering->ir);
    run_hook(lowering, lowering->flavour->prepare);
    run_hook(lowering, lowering->flavour->begin);
    for (LLVMValueRef function = LLVMGetFirstFunction(lowering->ir); function && !failed(lowering);
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) || !reader_read_function(reader, function))
            continue;
        lower_function(lowering, function);
        reader_drop_function(reader, function);
    }
    run_hook(lowering, lowering->flavour->finish);

    uint32_t asked = lowering->fixed_version;
    uint32_t needed = module_version(lowering->module);
    if (asked && needed > asked)
        diagnose(&lowering->diagnostics, NULL, "the module needs --spirv-version=1.%u or later",
                 needed >> 8 & 0xFF);
    if (lowering->options->reflect && !lowering->reflection)
        diagnose(&lowering->diagnostics, NULL, "the %s flavour has no --reflect",
                 lowering->flavour->name);
}

/* The name of the function that holds the module's nth instruction, or NULL. */
static const char *function_at(spv_const_binary binary, size_t ordinal)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    const char *name = NULL;
    const uint32_t *words = binary->code + HEADER_WORDS;
    for (; ordinal > 0 && words < binary->code + binary->wordCount;
         ordinal--, words += *words >> SpvWordCountShift) {
        if ((*words & SpvOpCodeMask) == SpvOpName)
            g_hash_table_insert(names, GUINT_TO_POINTER(words[1]), (gpointer)&words[2]);
        else if ((*words & SpvOpCodeMask) == SpvOpFunction)
            name = g_hash_table_lookup(names, GUINT_TO_POINTER(words[2]));
    }
    return name;
}

static void report_invalid(Lowering *lowering, spv_const_binary binary, spv_diagnostic problem)
{
    const char *name = problem ? function_at(binary, problem->position.index) : NULL;
    diagnose(&lowering->diagnostics, name ? LLVMGetNamedFunction(lowering->ir, name) : NULL,
             "the result would not be valid SPIR-V: %s",
             problem ? g_strchomp(problem->error) : "no reason given");
}

static spv_const_binary_t as_binary(GBytes *bytes)
{
    return (spv_const_binary_t){g_bytes_get_data(bytes, NULL),
                                g_bytes_get_size(bytes) / sizeof(uint32_t)};
}

/* The module as SPIRV-Tools can read it. */
static GBytes *view_for_tools(Lowering *lowering, GBytes *bytes, bool for_assembly)
{
    spv_const_binary_t binary = as_binary(bytes);
    const Flavour *flavour = lowering->flavour;
    GBytes *view =
        flavour->with_stand_ins ? flavour->with_stand_ins(lowering, &binary, for_assembly) : NULL;
    return view ? view : g_bytes_ref(bytes);
}

static void validate(Lowering *lowering, GBytes *bytes)
{
    g_autoptr(GBytes) view = view_for_tools(lowering, bytes, false);
    spv_const_binary_t binary = as_binary(view);
    spv_validator_options options = spvValidatorOptionsCreate();
    /* Naming every id is a pass of its own over the module. */
    spvValidatorOptionsSetFriendlyNames(options, false);
    spv_context context = spvContextCreate(lowering->flavour->validation
                                               ? lowering->flavour->validation(lowering, options)
                                               : SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic problem = NULL;
    if (spvValidateWithOptions(context, options, &binary, &problem) != SPV_SUCCESS)
        report_invalid(lowering, &binary, problem);
    spvDiagnosticDestroy(problem);
    spvContextDestroy(context);
    spvValidatorOptionsDestroy(options);
}

static GBytes *disassemble(Lowering *lowering, GBytes *bytes)
{
    g_autoptr(GBytes) view = view_for_tools(lowering, bytes, true);
    spv_const_binary_t binary = as_binary(view);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic problem = NULL;
    spv_text text = NULL;
    if (spvBinaryToText(context, binary.code, binary.wordCount,
                        SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                        &text, &problem) != SPV_SUCCESS)
        report_invalid(lowering, &binary, problem);
    GString *assembly = text ? g_string_new_len(text->str, text->length) : NULL;
    spvTextDestroy(text);
    spvDiagnosticDestroy(problem);
    spvContextDestroy(context);
    if (assembly && view != bytes)
        lowering->flavour->restore_assembly(assembly);
    return assembly ? g_string_free_to_bytes(assembly) : NULL;
}

static GBytes *finish_module(Lowering *lowering)
{
    g_autoptr(GBytes) bytes = module_finish(lowering->module);
    if (!bytes)
        diagnose(&lowering->diagnostics, NULL,
                 "a name, type or list is too long for SPIR-V's 65535 words");
    else if (!lowering->options->no_validate)
        validate(lowering, bytes);
    if (failed(lowering))
        return NULL;
    return lowering->options->assembly ? disassemble(lowering, bytes) : g_steal_pointer(&bytes);
}

static uint32_t fixed_version(const Lowering *lowering)
{
    static const char versioned[] = "spirv64v1.";
    if (lowering->options->spirv_version || !g_str_has_prefix(lowering->triple, versioned))
        return lowering->options->spirv_version;
    int minor = g_ascii_digit_value(lowering->triple[sizeof versioned - 1]);
    return SPIRV_VERSION(1, CLAMP(minor, 0, 6));
}

static GBytes *translate(Lowering *lowering, Reader *reader)
{
    uint32_t asked = lowering->fixed_version = fixed_version(lowering);
    lower_init(lowering, asked ? asked : lowering->flavour->default_version);
    lower_module(lowering, reader);
    GBytes *result = failed(lowering) ? NULL : finish_module(lowering);

    if (lowering->state && lowering->flavour->free_state)
        lowering->flavour->free_state(lowering->state);
    lower_clear(lowering);
    return result;
}

/* Runs the generator once. `diagnostics` has the settings for errors, and gets back what the run
 * found out about the input. */
static Generated generate_from(const Options *options, LLVMMemoryBufferRef file,
                               Diagnostics *diagnostics)
{
    Generated generated = {0};
    Lowering lowering = {
        .options = options, .diagnostics = *diagnostics, .context = LLVMContextCreate()};
    Reader reader = {lowering.context, &lowering.diagnostics, file};
    lowering.diagnostics.source_is_ir = !options->source && !reader_is_bitcode(&reader);
    g_autofree char *triple = NULL;
    lowering.ir = reader_open(&reader);
    if (lowering.ir) {
        lowering.triple = triple =
            g_strdup(options->target ? options->target : LLVMGetTarget(lowering.ir));
        lowering.flavour = choose_flavour(&lowering);
    }
    if (lowering.flavour && !lowering.flavour->streams_functions)
        lowering.ir = reader_read_all(&reader, lowering.ir);
    if (!failed(&lowering))
        generated.module = translate(&lowering, &reader);

    if (lowering.reflection)
        generated.reflection = g_string_free_to_bytes(lowering.reflection);
    if ((generated.error = lowering.diagnostics.error))
        g_clear_pointer(&generated.reflection, g_bytes_unref);
    g_clear_pointer(&lowering.ir, LLVMDisposeModule);
    reader_clear(&reader);
    LLVMContextDispose(lowering.context);
    diagnostics->dropped_lines = lowering.diagnostics.dropped_lines;
    diagnostics->is_unreadable = lowering.diagnostics.is_unreadable;
    return generated;
}

/* Has clang compile the source again, with debug information. Returns NULL if clang fails. Only
 * bitcode is sure to be readable if clang is older than our LLVM, but IR that cannot be read at all
 * shows its lines only as text. */
static LLVMMemoryBufferRef recompile(char **command, bool as_text)
{
    if (!command)
        return NULL;
    const char *const options[] = {"-g", "-w", as_text ? "-S" : "-c", "-o", "-", NULL};
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (; *command; command++)
        g_ptr_array_add(words, *command);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(words, (char *)options[i]);
    GPid clang;
    int output, status;
    if (!g_spawn_async_with_pipes(NULL, (char **)words->pdata, NULL,
                                  G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                  NULL, &clang, NULL, &output, NULL, NULL))
        return NULL;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint8_t block[BUFSIZ];
    for (ssize_t size; (size = read(output, block, sizeof block)) > 0;)
        g_byte_array_append(bytes, block, size);
    close(output);
    if (waitpid(clang, &status, 0) != clang || status != 0)
        return NULL;
    return LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)bytes->data, bytes->len, "");
}

/* Source lines would slow every compile and could change its output. So they are used only after a
 * failure: the generator runs again on IR that has them, and an error with a line replaces the
 * first one. */
static void locate_error(const Options *options, LLVMMemoryBufferRef file, GError **error)
{
    Options quiet = *options;
    quiet.print_after = NULL;
    Generated again = generate_from(&quiet, file, &(Diagnostics){.keeps_lines = true});
    if (g_error_matches(again.error, CODEGEN_ERROR, CODEGEN_ERROR_LOCATED)) {
        g_clear_error(error);
        *error = g_steal_pointer(&again.error);
    }
    g_clear_error(&again.error);
    g_clear_pointer(&again.module, g_bytes_unref);
    g_clear_pointer(&again.reflection, g_bytes_unref);
}

GError *generate_explain(const Options *options)
{
    GError *error = NULL;
    LLVMMemoryBufferRef file = recompile(options->recompile, true);
    if (file)
        locate_error(options, file, &error);
    g_clear_pointer(&file, LLVMDisposeMemoryBuffer);
    return error;
}

Generated generate(const Options *options)
{
    LLVMMemoryBufferRef file;
    char *message = NULL;
    if (strcmp(options->input, "-") == 0
            ? LLVMCreateMemoryBufferWithSTDIN(&file, &message)
            : LLVMCreateMemoryBufferWithContentsOfFile(options->input, &file, &message)) {
        GError *error = g_error_new(CODEGEN_ERROR, 0, "cannot read the file: %s", message);
        LLVMDisposeMessage(message);
        return (Generated){.error = error};
    }
    Diagnostics diagnostics = {0};
    Generated generated = generate_from(options, file, &diagnostics);
    if (g_error_matches(generated.error, CODEGEN_ERROR, CODEGEN_ERROR_PLAIN)) {
        LLVMMemoryBufferRef detailed = recompile(options->recompile, diagnostics.is_unreadable);
        if (detailed || diagnostics.dropped_lines)
            locate_error(options, detailed ?: file, &generated.error);
        g_clear_pointer(&detailed, LLVMDisposeMemoryBuffer);
    }
    LLVMDisposeMemoryBuffer(file);
    return generated;
}
