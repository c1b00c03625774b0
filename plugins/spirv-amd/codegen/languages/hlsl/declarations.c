/* Reads from debug information what a struct's IR type leaves out: where its base's members end,
 * the shapes of its matrices, and whether it has bit fields. The driver asks clang for debug types
 * for this purpose. Nothing links them to the IR's types, so a struct is found by its name and its
 * number of members. */
#include "hlsl_private.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum {
    TAG_CLASS = 0x02,
    TAG_MEMBER = 0x0d,
    TAG_STRUCT = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_BASE = 0x1c
};

/* LLVM-C reaches these parts of a debug node only as operands. */
enum {
    UNIT_RETAINED_TYPES = 5,
    UNIT_VARIABLES = 6,
    VARIABLE_NAME = 1,
    TYPE_BASE = 5,
    TYPE_ELEMENTS = 6
};

void declaration_free(void *declaration)
{
    g_free(((Declaration *)declaration)->name);
    g_byte_array_unref(((Declaration *)declaration)->matrix_rows);
    g_free(declaration);
}

/* NULL for a part that is absent or is no node. */
static LLVMValueRef part(LLVMValueRef node, unsigned index)
{
    LLVMValueRef operand = ir_node_operand(node, index);
    return operand && LLVMIsAMDNode(operand) && !LLVMIsAValueAsMetadata(operand) ? operand : NULL;
}

static unsigned list_length(LLVMValueRef list)
{
    return list ? LLVMGetMDNodeNumOperands(list) : 0;
}

/* 0 for anything but a derived or composite type. */
static unsigned tag_of(LLVMValueRef node)
{
    LLVMMetadataKind kind = node ? LLVMGetMetadataKind(LLVMValueAsMetadata(node)) : 0;
    return kind == LLVMDIDerivedTypeMetadataKind || kind == LLVMDICompositeTypeMetadataKind
               ? LLVMGetDINodeTag(LLVMValueAsMetadata(node))
               : 0;
}

static char *name_of(LLVMValueRef type)
{
    size_t length;
    const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(type), &length);
    return length ? g_strndup(name, length) : g_strdup("anon");
}

/* Looks through arrays and typedefs for "matrix<float, 3, 4>". */
static uint8_t declared_rows(LLVMValueRef type)
{
    for (; tag_of(type); type = part(type, TYPE_BASE)) {
        g_autofree char *name = name_of(type);
        if (g_pattern_match_simple("matrix<*, ?, ?>", name))
            return name[strlen(name) - strlen("3, 4>")] - '0';
    }
    return 0;
}

static void add_members(Declaration *declaration, LLVMValueRef type)
{
    while (tag_of(type) == TAG_TYPEDEF)
        type = part(type, TYPE_BASE);
    LLVMValueRef elements = part(type, TYPE_ELEMENTS);
    for (unsigned i = 0; i < list_length(elements); i++) {
        LLVMValueRef element = part(elements, i);
        if (tag_of(element) == TAG_BASE) {
            add_members(declaration, part(element, TYPE_BASE));
            declaration->inherited = declaration->matrix_rows->len;
        } else if (tag_of(element) == TAG_MEMBER) {
            LLVMDIFlags flags = LLVMDITypeGetFlags(LLVMValueAsMetadata(element));
            declaration->has_bit_field |= (flags & LLVMDIFlagBitField) != 0;
            if (!(flags & LLVMDIFlagStaticMember))
                g_byte_array_append(declaration->matrix_rows,
                                    &(uint8_t){declared_rows(part(element, TYPE_BASE))}, 1);
        }
    }
}

static LLVMValueRef unit_list(LLVMModuleRef module, unsigned index)
{
    g_autoptr(GPtrArray) units = ir_named_metadata(module, "llvm.dbg.cu");
    return units->len ? part(units->pdata[0], index) : NULL;
}

/* The variable may have been optimised away by now, so a new global carries its debug
 * information. */
LLVMValueRef declaration_place(const Shader *shader, const char *name)
{
    VulkanProgram *program = shader->program;
    LLVMValueRef variables = unit_list(program->module, UNIT_VARIABLES);
    for (unsigned i = 0; i < list_length(variables); i++) {
        g_autofree char *own = ir_node_text(part(part(variables, i), 0), VARIABLE_NAME);
        if (g_strcmp0(own, name) != 0)
            continue;
        LLVMValueRef place = LLVMAddGlobal(program->module, ir_int_type(program, 32), name);
        LLVMGlobalSetMetadata(place, hlsl_metadata_kind(program, "dbg"),
                              LLVMValueAsMetadata(part(variables, i)));
        return place;
    }
    return NULL;
}

void declarations_read(Shader *shader)
{
    LLVMModuleRef module = shader->program->module;
    LLVMValueRef types = unit_list(module, UNIT_RETAINED_TYPES);
    for (unsigned i = 0; i < list_length(types); i++) {
        LLVMValueRef type = part(types, i);
        if (tag_of(type) != TAG_STRUCT && tag_of(type) != TAG_CLASS)
            continue;
        Declaration declaration = {.name = name_of(type), .matrix_rows = g_byte_array_new()};
        g_strdelimit(declaration.name, "<", '\0');
        add_members(&declaration, type);
        shader->is_row_major |= g_str_equal(declaration.name, "__gantry_row_major");
        g_ptr_array_add(shader->declarations, g_memdup2(&declaration, sizeof declaration));
    }
    /* The flag is there only if the user asked for debug information too. */
    if (!LLVMGetModuleFlag(module, "Dwarf Version", strlen("Dwarf Version")))
        diagnostics_drop_lines(shader->program->diagnostics, module);
}

static bool are_alike(const Declaration *left, const Declaration *right)
{
    return left->inherited == right->inherited && left->has_bit_field == right->has_bit_field &&
           left->matrix_rows->len == right->matrix_rows->len &&
           memcmp(left->matrix_rows->data, right->matrix_rows->data, left->matrix_rows->len) == 0;
}

const Declaration *declaration_of(const Shader *shader, LLVMTypeRef type)
{
    const char *full_name = LLVMGetStructName(type) ?: "";
    const char *name = strrchr(full_name, ':');
    if (!name && (g_str_has_prefix(full_name, "struct.") || g_str_has_prefix(full_name, "class.")))
        name = strchr(full_name, '.');
    name = name ? name + 1 : full_name;
    g_autofree char *plain_name = g_strndup(name, strcspn(name, "."));
    unsigned members = 0;
    for (unsigned i = 0; i < ir_member_count(type); i++)
        members += !layout_is_padding(ir_member_type(type, i));
    const Declaration *found = NULL;
    for (unsigned i = 0; members && i < shader->declarations->len; i++) {
        const Declaration *declaration = shader->declarations->pdata[i];
        if (!g_str_equal(declaration->name, plain_name) ||
            (declaration->matrix_rows->len != members && !declaration->has_bit_field))
            continue;
        if (found && !are_alike(found, declaration))
            return NULL;
        found = declaration;
    }
    return found;
}
