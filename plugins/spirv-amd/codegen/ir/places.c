#include "places.h"

#include "ir.h"
#include "wording.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* Ends the search for callers in a recursion. */
enum { MAX_CALLERS = 16 };

/* LLVM-C reaches these parts of a scope only as operands. */
enum { SCOPE_PARENT = 1, SUBPROGRAM_NAME = 2 };

LLVMValueRef place_owner(LLVMValueRef value)
{
    if (LLVMIsAInstruction(value))
        return LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
    return LLVMIsAArgument(value) ? LLVMGetParamParent(value) : value;
}

/* Debug information does not mark system headers, so they are known by their folders. */
bool place_is_in_system_header(const Place *place)
{
    static const char *const folders[] = {"/usr/include/",
                                          "/include/hip/",
                                          "/include/c++/",
                                          "/lib/clang/",
                                          "/spirv-amd/codegen/languages/hlsl/",
                                          "<Gantry's helpers>"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (strstr(place->file, folders[i]))
            return true;
    return false;
}

static void clear_place(gpointer place)
{
    g_free(((Place *)place)->file);
    g_free(((Place *)place)->function);
}

/* Clang splits a path into the part that it shares with the working folder, and the rest. */
static char *join_path(const char *folder, unsigned folder_length, const char *name,
                       unsigned name_length)
{
    g_autofree char *start = g_strndup(folder, folder_length), *here = g_get_current_dir();
    g_autofree char *rest = g_strndup(name ?: "", name_length);
    return !start || g_path_is_absolute(rest) || g_str_equal(start, here)
               ? g_steal_pointer(&rest)
               : g_build_filename(start, rest, NULL);
}

static char *function_of(LLVMContextRef context, LLVMMetadataRef scope)
{
    LLVMValueRef node = LLVMMetadataAsValue(context, scope);
    while (LLVMGetMetadataKind(LLVMValueAsMetadata(node)) != LLVMDISubprogramMetadataKind)
        node = LLVMGetOperand(node, SCOPE_PARENT);
    g_autofree char *symbol = ir_node_text(node, SUBPROGRAM_NAME);
    return wording_symbol(symbol ?: "");
}

static void add_place(GArray *places, LLVMValueRef value, LLVMMetadataRef scope, unsigned line,
                      unsigned column)
{
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    if (!file || !line)
        return;
    unsigned lengths[2];
    const char *folder = LLVMDIFileGetDirectory(file, &lengths[0]);
    const char *name = LLVMDIFileGetFilename(file, &lengths[1]);
    Place place = {join_path(folder, lengths[0], name, lengths[1]), line, column,
                   function_of(LLVMGetTypeContext(LLVMTypeOf(value)), scope)};
    g_array_append_val(places, place);
}

static void add_declaration(GArray *places, LLVMValueRef variable)
{
    unsigned lengths[2];
    const char *folder = LLVMGetDebugLocDirectory(variable, &lengths[0]);
    const char *name = LLVMGetDebugLocFilename(variable, &lengths[1]);
    Place place = {.file = join_path(folder, lengths[0], name, lengths[1]),
                   .line = LLVMGetDebugLocLine(variable)};
    g_array_append_val(places, place);
}

static bool has_line(LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && LLVMGetDebugLocLine(value);
}

/* Returns the instruction that uses the value earliest in the source. The search passes through
 * constants, casts and addresses that have no line of their own. */
static LLVMValueRef first_user(LLVMValueRef value)
{
    LLVMValueRef first = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!has_line(user) &&
            (LLVMIsAConstantExpr(user) || LLVMIsACastInst(user) || LLVMIsAGetElementPtrInst(user)))
            user = first_user(user);
        if (has_line(user) && (!first || LLVMGetDebugLocLine(user) <= LLVMGetDebugLocLine(first)))
            first = user;
    }
    return first;
}

/* Optimisation leaves some instructions without a line, and a local variable never has one. */
static LLVMValueRef nearest_with_line(LLVMValueRef instruction)
{
    LLVMValueRef found = has_line(instruction) ? instruction : first_user(instruction);
    for (LLVMValueRef next = instruction; next && !found; next = LLVMGetNextInstruction(next))
        found = has_line(next) ? next : NULL;
    return found;
}

static void add_inlined_calls(GArray *places, LLVMValueRef instruction)
{
    for (LLVMMetadataRef at = LLVMInstructionGetDebugLoc(instruction); at;
         at = LLVMDILocationGetInlinedAt(at))
        add_place(places, instruction, LLVMDILocationGetScope(at), LLVMDILocationGetLine(at),
                  LLVMDILocationGetColumn(at));
}

static GArray *new_places(void)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_array_set_clear_func(places, clear_place);
    return places;
}

/* What follows `field` in a line, or NULL. */
static const char *field_of(const char *line, const char *field)
{
    const char *found = line ? g_strstr_len(line, strcspn(line, "\n"), field) : NULL;
    return found ? found + strlen(field) : NULL;
}

static unsigned number_of(const char *line, const char *field)
{
    return g_ascii_strtoull(field_of(line, field) ?: "", NULL, 10);
}

/* The line that defines the node which a field refers to, or NULL. */
static const char *node_of(const char *module, const char *line, const char *field)
{
    g_autofree char *start = g_strdup_printf("\n!%u = ", number_of(line, field));
    const char *found = field_of(line, field) ? strstr(module, start) : NULL;
    return found ? found + 1 : NULL;
}

GArray *places_in_text(const char *module, const char *line)
{
    GArray *places = new_places();
    const char *location = node_of(module, line, "!dbg !");
    const char *file = node_of(module, node_of(module, location, "scope: !"), "file: !");
    const char *name = field_of(file, "filename: \""), *folder = field_of(file, "directory: \"");
    if (name && folder && number_of(location, "line: ")) {
        Place place = {join_path(folder, strcspn(folder, "\""), name, strcspn(name, "\"")),
                       number_of(location, "line: "), number_of(location, "column: ")};
        g_array_append_val(places, place);
    }
    return places;
}

GArray *places_of(LLVMValueRef value)
{
    GArray *places = new_places();
    LLVMValueRef owner = place_owner(value);
    LLVMValueRef instruction = LLVMIsAInstruction(value) ? nearest_with_line(value) : NULL;
    LLVMMetadataRef subprogram = LLVMIsAFunction(owner) ? LLVMGetSubprogram(owner) : NULL;
    if (LLVMIsAGlobalVariable(value) && LLVMGetDebugLocLine(value)) {
        add_declaration(places, value);
        return places;
    }
    if (!instruction && subprogram)
        add_place(places, owner, subprogram, LLVMDISubprogramGetLine(subprogram), 0);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (instruction = instruction ?: first_user(owner);
         instruction && g_hash_table_size(seen) < MAX_CALLERS &&
         g_hash_table_add(seen, instruction);
         instruction = first_user(place_owner(instruction)))
        add_inlined_calls(places, instruction);
    return places;
}
