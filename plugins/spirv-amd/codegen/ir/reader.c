/* LLVM-C has no call that reads one function's body, but running a pass manager on it does so. */
#include "reader.h"

#include "ir.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <string.h>

static bool report(Reader *reader, const char *what, char *message)
{
    /* The message's further lines quote IR, which helps only a user who wrote IR. */
    if (!reader->diagnostics->source_is_ir)
        message[strcspn(message, "\n")] = '\0';
    diagnose(reader->diagnostics, NULL, "%s: %s", what, g_strchomp(message));
    LLVMDisposeMessage(message);
    return false;
}

static void handle_llvm_diagnostic(LLVMDiagnosticInfoRef info, void *reader)
{
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
        report(reader, "LLVM cannot process the input", LLVMGetDiagInfoDescription(info));
}

static bool starts_with(LLVMMemoryBufferRef file, const char *prefix)
{
    return LLVMGetBufferSize(file) >= strlen(prefix) &&
           memcmp(LLVMGetBufferStart(file), prefix, strlen(prefix)) == 0;
}

bool reader_is_bitcode(const Reader *reader)
{
    return starts_with(reader->file, "BC\xC0\xDE");
}

static LLVMMemoryBufferRef contents(Reader *reader)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t skipped = starts_with(reader->file, byte_order_mark) ? strlen(byte_order_mark) : 0;
    return LLVMCreateMemoryBufferWithMemoryRange(LLVMGetBufferStart(reader->file) + skipped,
                                                 LLVMGetBufferSize(reader->file) - skipped, "line",
                                                 true);
}

static bool verify(Reader *reader, LLVMModuleRef module)
{
    char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return report(reader, "the IR is not valid", message);
    LLVMDisposeMessage(message);
    return true;
}

static bool has_sanitizer(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (ir_attribute(function, LLVMAttributeFunctionIndex, "sanitize_address") ||
            ir_attribute(function, LLVMAttributeFunctionIndex, "sanitize_thread"))
            return true;
    return false;
}

/* With -fgpu-rdc the generator runs at the link, where the source cannot be compiled again. So the
 * driver has clang put lines in the IR (see track_lines.h), which must not reach the output. Their
 * compile units have the emission kind NoDebug, which LLVM-C shows only by printing them. A
 * sanitizer needs the lines for its reports, and drops them itself. */
static void drop_tracked_lines(Reader *reader, LLVMModuleRef module)
{
    g_autoptr(GPtrArray) units = ir_named_metadata(module, "llvm.dbg.cu");
    bool only_tracked = units->len > 0;
    for (unsigned i = 0; only_tracked && i < units->len; i++) {
        char *text = LLVMPrintValueToString(units->pdata[i]);
        only_tracked = strstr(text, "emissionKind: NoDebug");
        LLVMDisposeMessage(text);
    }
    if (only_tracked && !has_sanitizer(module))
        diagnostics_drop_lines(reader->diagnostics, module);
}

/* The message's second line quotes the IR. */
static void report_unreadable(Reader *reader, char *message)
{
    reader->diagnostics->is_unreadable = true;
    const char *line = strchr(message, '\n');
    if (line && !reader->diagnostics->source_is_ir && !reader_is_bitcode(reader))
        diagnose_unreadable(reader->diagnostics, LLVMGetBufferStart(reader->file), line + 1);
    report(reader, "not LLVM IR, or damaged", message);
}

static LLVMModuleRef parse_whole(Reader *reader)
{
    LLVMModuleRef module = NULL;
    char *message = NULL;
    LLVMMemoryBufferRef buffer = contents(reader);
    if (LLVMParseIRInContext2(reader->context, buffer, &module, &message))
        report_unreadable(reader, message);
    else if (!verify(reader, module))
        g_clear_pointer(&module, LLVMDisposeModule);
    else
        drop_tracked_lines(reader, module);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

LLVMModuleRef reader_open(Reader *reader)
{
    LLVMContextSetDiagnosticHandler(reader->context, handle_llvm_diagnostic, reader);
    if (!reader_is_bitcode(reader))
        return parse_whole(reader);

    LLVMModuleRef module = NULL;
    if (LLVMGetBitcodeModuleInContext2(reader->context, contents(reader), &module))
        return NULL;
    drop_tracked_lines(reader, module);
    reader->loader = LLVMCreateFunctionPassManagerForModule(module);
    /* Verifying one function walks all the debug information, which would be quadratic; and old
     * bitcode may be valid only once it has been read and upgraded as a whole. */
    if (LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu") > 0 ||
        LLVMVerifyModule(module, LLVMReturnStatusAction, NULL))
        return reader_read_all(reader, module);
    return module;
}

LLVMModuleRef reader_read_all(Reader *reader, LLVMModuleRef module)
{
    if (!reader->loader)
        return module;
    g_clear_pointer(&reader->loader, LLVMDisposePassManager);
    LLVMDisposeModule(module);
    return parse_whole(reader);
}

bool reader_read_function(Reader *reader, LLVMValueRef function)
{
    if (!reader->loader)
        return true;
    LLVMRunFunctionPassManager(reader->loader, function);
    if (!LLVMVerifyFunction(function, LLVMReturnStatusAction))
        return true;
    reader->diagnostics->current = function;
    return verify(reader, LLVMGetGlobalParent(function));
}

void reader_drop_function(Reader *reader, LLVMValueRef function)
{
    if (!reader->loader)
        return;
    /* Deleting a function is the one way to delete instructions that use each other. */
    LLVMValueRef holder =
        LLVMAddFunction(LLVMGetGlobalParent(function), "", LLVMGlobalGetValueType(function));
    ir_move_blocks(function, holder);
    LLVMDeleteFunction(holder);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(reader->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(reader->context, function, ""));
    LLVMBuildUnreachable(builder);
    LLVMDisposeBuilder(builder);
}

void reader_clear(Reader *reader)
{
    g_clear_pointer(&reader->loader, LLVMDisposePassManager);
}
