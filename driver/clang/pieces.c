/* LLVM's code generator for AMD GPUs works on one function at a time, callees first. It looks
 * beyond a function and what that refers to in these ways only:
 *
 * - Shared memory that a called function uses is laid out for all kernels together, and named
 *   barriers are numbered for the module.
 * - An indirect call, or one of an undefined function, may need as many registers as any function.
 * - A function that has no tail call to it need not save registers for its callers.
 * - In LLVM 18, a function takes its attributes from all its callers.
 * - Two passes visit a global's uses in the order of its list, which a piece does not keep: those
 *   that turn a copy into a loop, and a constant address in shared memory into instructions.
 *
 * The third goes into the key, and a stub makes the tail call. For each of the others, the module
 * stays whole. */
#include "clang/pieces.h"

#include <stdlib.h>

#define LONGEST_COPY_WITHOUT_LOOP 1024

static bool is_in_shared_memory(const IrEntity *entity)
{
    return entity->kind == IR_VARIABLE && ir_has_trait(entity, "addrspace(3)");
}

bool pieces_is_data(const IrEntity *entity)
{
    return entity->kind == IR_VARIABLE && !is_in_shared_memory(entity) &&
           !g_str_has_prefix(entity->name, "@llvm.");
}

static bool is_kernel(const IrEntity *function)
{
    return ir_has_trait(function, "amdgpu_kernel");
}

static bool uses_shared_memory(const IrEntity *entity)
{
    FOR_EACH (const IrEntity, target, entity->references)
        if (is_in_shared_memory(target))
            return true;
    return false;
}

/* How many of the lines that have `word` pass the test, which gets the rest of the line. */
static guint count_lines(Span text, const char *word, bool (*test)(Span rest))
{
    guint count = 0;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), word, strlen(word)));) {
        at += strlen(word);
        count += test((Span){at, strcspn(at, "\n")});
    }
    return count;
}

/* The length is the last argument but one of memcpy, memmove and memset. */
static bool may_become_loop(Span call)
{
    const char *end = g_strrstr_len(call.data, (gssize)call.size, ", i1 "), *length = end;
    while (length && length > call.data && g_ascii_isdigit(length[-1]))
        length--;
    return length == end || length[-1] != ' ' ||
           strtoull(length, NULL, 10) > LONGEST_COPY_WITHOUT_LOOP;
}

static bool has_constant_expression(Span phi)
{
    return span_contains(phi, "@") && span_contains(phi, " (");
}

/* Directives, labels and assignments last beyond their function, and ${:uid} counts across them. */
static bool has_more_than_instructions(Span assembly)
{
    const char *start = memchr(assembly.data, '"', assembly.size);
    if (!start)
        return false;
    g_autofree char *text = g_strndup(start + 1, strcspn(start + 1, "\""));
    return g_regex_match_simple(
        "(^|\\\\0[AD])(\\s|\\\\09)*(\\.|[^\\s\\\\]+(\\s|\\\\09)*:)|=|\\$\\{:", text, G_REGEX_RAW,
        0);
}

/* The first parenthesis after a function's name, up to the one that closes it. */
static Span parameter_list(const IrEntity *function)
{
    Span list = {function->parameters.data, 0};
    for (int depth = 0; list.size < function->parameters.size && (depth || !list.size); list.size++)
        depth += (list.data[list.size] == '(') - (list.data[list.size] == ')');
    return list;
}

/* Clang aligns each member function to two bytes, which changes nothing. */
static bool has_own_alignment(const IrEntity *function)
{
    size_t skipped = parameter_list(function).size;
    Span rest = {function->parameters.data + skipped, function->parameters.size - skipped};
    return (span_contains(rest, " align ") && !span_contains(rest, " align 2 ")) ||
           span_contains(rest, " prefalign(") || span_contains(rest, " prefix ");
}

static const char *check_function(const IrEntity *function)
{
    Span text = function->text;
    if (function->calls_indirectly || function->is_address_taken)
        return "a pointer to a function";
    if (ir_has_trait(function, "private") || ir_has_trait(function, "available_externally") ||
        ir_has_trait(function, "section") || ir_has_trait(function, "personality") ||
        (is_kernel(function) && function->is_used) || span_contains(function->parameters, "...)") ||
        has_own_alignment(function))
        return "a function of an unusual kind";
    if (ir_has_trait(function, "internal") && !function->is_used)
        return "a function that nothing calls";
    if (!is_kernel(function) && uses_shared_memory(function))
        return "shared memory in a function that is not inlined";
    if (count_lines(text, " asm ", has_more_than_instructions))
        return "inline assembly with labels or directives";
    if (count_lines(text, " @llvm.mem", may_become_loop) > 1)
        return "several long copies in one function";
    if (uses_shared_memory(function) && count_lines(text, " = phi ", has_constant_expression) > 1)
        return "several choices between constant addresses in one function";
    return NULL;
}

static const char *check_variable(const IrEntity *variable)
{
    if (uses_shared_memory(variable))
        return "the address of shared memory in a variable";
    if (is_in_shared_memory(variable))
        return span_contains(variable->text, " target(") ? "a named barrier" : NULL;
    if (!pieces_is_data(variable))
        return words_contain(WORDS("@llvm.used", "@llvm.compiler.used"), variable->name)
                   ? NULL
                   : variable->name;
    if (ir_has_trait(variable, "external") || ir_has_trait(variable, "extern_weak") ||
        ir_has_trait(variable, "available_externally") || ir_has_trait(variable, "common") ||
        span_contains(variable->text, ", section \""))
        return "a variable of an unusual kind";
    return NULL;
}

static const char *check_entity(const IrEntity *entity)
{
    switch (entity->kind) {
    case IR_FUNCTION:
        return check_function(entity);
    case IR_VARIABLE:
        return check_variable(entity);
    case IR_DECLARATION:
        return g_str_has_prefix(entity->name, "@llvm.") ? NULL : "an undefined function";
    case IR_TYPE:
        return span_contains(entity->text, " target(") ? "a named barrier" : NULL;
    case IR_NAMED_METADATA:
        return words_contain(WORDS("!llvm.module.flags", "!llvm.ident", "!llvm.errno.tbaa",
                                   "!llvm.printf.fmts", "!opencl.ocl.version"),
                             entity->name)
                   ? NULL
                   : entity->name;
    case IR_METADATA:
        FOR_EACH (const IrEntity, target, entity->references)
            if (*target->name == '@')
                return "metadata about a global";
        return NULL;
    default:
        return NULL;
    }
}

/* Completes the list, and gives a key for it. Only two kinds of name reach the code: a function's
 * own, and those by which shared memory is sorted. `places` is all zero before and after. */
static Digest close_and_digest(GPtrArray *list, guint *places)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    ir_text_close(list, places);
    FOR_EACH (const IrEntity, entity, list) {
        if (entity->kind != IR_METADATA || entity->is_used)
            g_string_append_len(bytes, (const char *)&entity->shape, sizeof entity->shape);
        if (entity->kind == IR_FUNCTION || entity->kind == IR_DECLARATION ||
            entity->kind == IR_NAMED_METADATA || is_in_shared_memory(entity))
            g_string_append(bytes, entity->name);
        g_string_append_c(bytes, entity->is_tail_called ? '\n' : '\0');
        FOR_EACH (const IrEntity, target, entity->references)
            g_string_append_len(bytes, (const char *)&places[target->index], sizeof *places);
    }
    FOR_EACH (const IrEntity, entity, list)
        places[entity->index] = 0;
    return digest_span((Span){bytes->str, bytes->len});
}

static guint *new_places(const Pieces *pieces)
{
    return g_new0(guint, pieces->ir.entities->len + 1);
}

/* What every piece is compiled with. */
static GPtrArray *list_settings(const Pieces *pieces)
{
    GPtrArray *list = arena_list(pieces->arena);
    FOR_EACH (IrEntity, entity, pieces->ir.entities)
        if (entity->kind == IR_TARGET || entity->kind == IR_NAMED_METADATA ||
            entity->has_unseen_uses)
            g_ptr_array_add(list, entity);
    return list;
}

/* The optimiser notes the range of each argument over all calls, such as the lines of all asserts.
 * That counts for the function's own key, and for its callers only if it changes the code. */
static Digest digest_ranges(Span text)
{
    Digest digest = {0};
    const char *end = text.data + text.size, *word = " range(";
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), word, strlen(word)));
         at++)
        digest = digest_join(digest, digest_span((Span){at, strcspn(at, ")")}));
    return digest;
}

static void add_pieces(Pieces *pieces)
{
    g_autofree guint *places = new_places(pieces);
    Digest settings = close_and_digest(list_settings(pieces), places);
    FOR_EACH (IrEntity, entity, pieces->ir.entities) {
        if (entity->kind != IR_FUNCTION)
            continue;
        Piece *piece = pieces->by_entity[entity->index] = ARENA_NEW(pieces->arena, Piece);
        *piece = (Piece){entity, entity->name + 1, is_kernel(entity),
                         .closure = arena_list(pieces->arena)};
        g_ptr_array_add(piece->closure, entity);
        piece->key = digest_join(settings, close_and_digest(piece->closure, places));
        piece->key = digest_join(piece->key, digest_ranges(entity->text));
        FOR_EACH (const IrEntity, member, piece->closure)
            piece->size += member->kind == IR_FUNCTION ? member->text.size : 0;
        g_ptr_array_add(pieces->list, piece);
    }
}

/* Since LLVM 19 it is the optimiser that says which inputs a function does without, and not the
 * code generator. Only a kernel shows that, since a library's function may have come with them. */
static const char *check_calls(const Pieces *pieces)
{
    bool has_calls = false, has_final_attributes = false;
    FOR_EACH (const Piece, piece, pieces->list) {
        has_calls |= piece->function->is_used;
        has_final_attributes |=
            piece->is_kernel && ir_has_attribute(piece->function, " \"amdgpu-no-");
        FOR_EACH (const IrEntity, member, piece->closure)
            if (g_ptr_array_find(member->references, piece->function, NULL))
                return "recursion";
    }
    return has_calls && !has_final_attributes ? "a function that is not inlined" : NULL;
}

const char *pieces_find(Arena *arena, Span optimised_ir, Pieces *pieces)
{
    *pieces = (Pieces){arena, .list = arena_list(arena)};
    const char *problem = ir_text_read(arena, optimised_ir, &pieces->ir);
    FOR_EACH (const IrEntity, entity, pieces->ir.entities)
        problem = problem ?: check_entity(entity);
    if (problem)
        return problem;
    pieces->by_entity = arena_take(arena, g_new0(Piece *, pieces->ir.entities->len + 1));
    add_pieces(pieces);
    return check_calls(pieces);
}

bool pieces_digest_callees(const Pieces *pieces, const Piece *piece, Digest *digest)
{
    *digest = (Digest){0};
    FOR_EACH (const IrEntity, member, piece->closure) {
        const Piece *callee = pieces->by_entity[member->index];
        if (!callee || callee == piece)
            continue;
        if (!callee->fragment.data)
            return false;
        *digest = digest_join(*digest, digest_span(callee->fragment));
    }
    return true;
}

/* The last type in the text, which ends in a space. */
static const char *last_type(const char *start, const char *end)
{
    const char *at = end - 1;
    bool in_string = false;
    for (int depth = 0; at > start && (depth || in_string || at[-1] != ' '); at--) {
        in_string ^= at[-1] == '"';
        if (!in_string)
            depth += (strchr(">]})", at[-1]) != NULL) - (strchr("<[{(", at[-1]) != NULL);
    }
    return at > start && g_str_has_prefix(at, "addrspace(") ? at - strlen("ptr ") : at;
}

/* Code is generated for an internal function only if it has a caller. A function's parameters are
 * written as a call's arguments are, and so is all between its linkage and its name. The result is
 * used, or the call could be dropped. */
static void append_caller(Arena *arena, const IrEntity *function, GString *text)
{
    const char *start = function->text.data + strlen("define internal ");
    const char *name = strchr(start, '@'), *type_start = last_type(start, name);
    const char *type = arena_copy_length(arena, type_start, (size_t)(name - type_start));
    bool has_result = !g_str_equal(type, "void ");
    Span list = parameter_list(function);
    g_string_append_printf(
        text, "define void @" STUB_PREFIX "%u%.*s {\n  %s%scall %.*s\n", function->index,
        (int)list.size, list.data, has_result ? "%gantry.result = " : "",
        function->is_tail_called ? "tail " : "", (int)(list.data + list.size - start), start);
    if (has_result)
        g_string_append_printf(text, "  store volatile %s%%gantry.result, ptr null\n", type);
    g_string_append(text, "  ret void\n}\n");
}

GPtrArray *pieces_write(const Pieces *pieces, const GPtrArray *wanted, bool with_all_variables,
                        GString *text)
{
    g_autofree guint *places = new_places(pieces);
    GPtrArray *list = list_settings(pieces), *included = arena_list(pieces->arena);
    FOR_EACH (IrEntity, entity, pieces->ir.entities)
        if (entity->kind == IR_SOURCE_NAME ||
            (with_all_variables && entity->kind == IR_VARIABLE && !is_in_shared_memory(entity)))
            g_ptr_array_add(list, entity);
    FOR_EACH (const Piece, piece, wanted)
        g_ptr_array_add(list, (void *)piece->function);
    ir_text_close(list, places);
    ir_text_write(&pieces->ir, places, text);
    bool has_unwind_tables = false;
    FOR_EACH (Piece, piece, pieces->list) {
        if (!places[piece->function->index])
            continue;
        g_ptr_array_add(included, piece);
        has_unwind_tables |= ir_has_attribute(piece->function, " uwtable");
        if (ir_has_trait(piece->function, "internal"))
            append_caller(pieces->arena, piece->function, text);
    }
    /* The last entry of the unwind tables has padding that cannot be told from its contents. */
    if (has_unwind_tables)
        g_string_append(text, "define void @" STUB_PREFIX ".last() uwtable {\n  ret void\n}\n");
    return included;
}
