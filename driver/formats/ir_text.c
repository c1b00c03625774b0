#include "formats/ir_text.h"

static const struct {
    const char *lead;
    IrKind kind;
} leads[] = {
    {"source_filename ", IR_SOURCE_NAME},
    {"target ", IR_TARGET},
    {"%", IR_TYPE},
    {"$", IR_COMDAT},
    {"@", IR_VARIABLE},
    {"declare ", IR_DECLARATION},
    {"define ", IR_FUNCTION},
    {"attributes ", IR_ATTRIBUTES},
    {"!", IR_METADATA},
};

/* LLVM prints a quote inside a string as \22. */
static const char *skip_string(const char *quote)
{
    const char *last = strchrnul(quote + 1, '"');
    return *last ? last + 1 : last;
}

static const char *skip_name(const char *sigil)
{
    const char *at = sigil + 1;
    if (*at == '"')
        return skip_string(at);
    while (g_ascii_isalnum(*at) || *at == '_' || *at == '.' || *at == '$' || *at == '-')
        at++;
    return at;
}

static const char *spell_name(GString *name, const char *sigil, const char *end)
{
    bool is_quoted = sigil[1] == '"' && end - sigil > 2;
    g_string_truncate(name, 0);
    g_string_append_c(name, *sigil);
    g_string_append_len(name, sigil + 1 + is_quoted, end - sigil - (is_quoted ? 3 : 1));
    return name->str;
}

static const char *own_name_in(const IrEntity *entity)
{
    return entity->text.data +
           strcspn(entity->text.data,
                   entity->kind == IR_DECLARATION || entity->kind == IR_FUNCTION ? "@" : "%$@#!");
}

/* A variable's traits end before its type, and so before any string. Aliases have none. */
static const char *read_traits(Arena *arena, const IrEntity *entity)
{
    const char *start = entity->text.data, *end = strchrnul(start, '\n');
    if (entity->kind == IR_VARIABLE) {
        start = skip_name(start);
        const char *global = memmem(start, (size_t)(end - start), " global ", strlen(" global "));
        const char *constant =
            memmem(start, (size_t)((global ?: end) - start), " constant ", strlen(" constant "));
        end = constant ?: global;
    }
    return end ? arena_format(arena, "%.*s ", (int)(end - start), start) : NULL;
}

static const char *name_entity(Arena *arena, IrText *module, IrEntity *entity, GString *name)
{
    const char *sigil = own_name_in(entity);
    if (!*sigil)
        return "a line of an unknown kind";
    entity->name = arena_copy(arena, spell_name(name, sigil, skip_name(sigil)));
    g_hash_table_insert(module->by_name, (void *)entity->name, entity);
    bool is_numbered = g_ascii_isdigit(sigil[1]);
    if (entity->kind == IR_METADATA && !is_numbered)
        entity->kind = IR_NAMED_METADATA;
    entity->has_unseen_uses = entity->kind == IR_TYPE && is_numbered;
    if (*sigil != '@')
        return NULL;
    entity->traits = read_traits(arena, entity);
    if (strchr(entity->name, '\\'))
        return "a name with special characters";
    return entity->traits ? NULL : "an alias";
}

static const char *find_entities(Arena *arena, Span text, IrText *module, GString *name)
{
    for (const char *line = text.data, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        if (end == line || *line == ';' || strncmp(line, "uselistorder ", 13) == 0)
            continue;
        size_t i = 0;
        while (i < G_N_ELEMENTS(leads) && strncmp(line, leads[i].lead, strlen(leads[i].lead)) != 0)
            i++;
        if (i == G_N_ELEMENTS(leads))
            return *line == 'm' ? "assembly outside a function" : "a line of an unknown kind";
        if (leads[i].kind == IR_FUNCTION) {
            end = memmem(line, text.size - (size_t)(line - text.data), "\n}\n", 3);
            if (!end)
                return "a function without an end";
            end += 2;
        }
        IrEntity *entity = ARENA_NEW(arena, IrEntity);
        *entity = (IrEntity){.kind = leads[i].kind,
                             .index = module->entities->len,
                             .name = "",
                             .text = {line, (size_t)(end - line)},
                             .traits = "",
                             .references = arena_list(arena)};
        g_ptr_array_add(module->entities, entity);
        const char *problem =
            entity->kind > IR_TARGET ? name_entity(arena, module, entity, name) : NULL;
        if (problem)
            return problem;
    }
    return NULL;
}

typedef struct {
    Arena *arena;
    const IrText *module;
    IrEntity *entity;
    GString *name;
    GString *shape;
    const char *copied; /* how much of the text is in `shape` */
    bool awaits_callee;
    bool in_tail_call;
} Scanner;

static bool follows(const Scanner *scanner, const char *at, const char *word)
{
    size_t length = strlen(word);
    return (size_t)(at - scanner->entity->text.data) >= length &&
           memcmp(at - length, word, length) == 0;
}

static void leave_out(Scanner *scanner, const char *sigil, const char *end)
{
    g_string_append_len(scanner->shape, scanner->copied, sigil + 1 - scanner->copied);
    scanner->copied = end;
}

static void add_reference(Scanner *scanner, IrEntity *target, const char *after)
{
    IrEntity *entity = scanner->entity;
    g_ptr_array_add(entity->references, target);
    if (target->kind != IR_FUNCTION && target->kind != IR_DECLARATION)
        return;
    if (!scanner->awaits_callee || *after != '(') {
        target->is_address_taken = true;
        return;
    }
    scanner->awaits_callee = false;
    target->is_tail_called |= scanner->in_tail_call && target->kind == IR_FUNCTION;
}

static const char *scan_name(Scanner *scanner, const char *sigil)
{
    bool is_numbered = g_ascii_isdigit(sigil[1]);
    if (*sigil == '%' ? is_numbered : *sigil != '@' && !is_numbered)
        return sigil + 1;
    const char *end = skip_name(sigil);
    IrEntity *target =
        g_hash_table_lookup(scanner->module->by_name, spell_name(scanner->name, sigil, end));
    if (target) {
        leave_out(scanner, sigil, end);
        add_reference(scanner, target, end);
        target->is_used |= *sigil != '!' || !follows(scanner, sigil, "!srcloc ");
    }
    return end;
}

static void scan(Scanner *scanner, const char *at, const char *end)
{
    IrEntity *entity = scanner->entity;
    while (at < end) {
        switch (*at) {
        case '"':
            at = skip_string(at);
            continue;
        case '%':
        case '@':
        case '#':
        case '!':
            at = scan_name(scanner, at);
            continue;
        case '\n':
            entity->calls_indirectly |= scanner->awaits_callee;
            scanner->awaits_callee = false;
            break;
        case '(':
            if (entity->parameters.size && follows(scanner, at, " range"))
                leave_out(scanner, at, strchrnul(at, ')'));
            break;
        case ' ':
            if (at[-1] == 'l' && follows(scanner, at, " call")) {
                scanner->awaits_callee = true;
                scanner->in_tail_call = follows(scanner, at, "tail call");
            } else if (at[-1] == 'm' && follows(scanner, at, " asm")) {
                scanner->awaits_callee = false;
            }
            break;
        default:
            break;
        }
        at++;
    }
}

static void find_references(Scanner *scanner)
{
    IrEntity *entity = scanner->entity;
    const char *start = entity->text.data, *end = start + entity->text.size;
    scanner->copied = start;
    g_string_truncate(scanner->shape, 0);
    if (*entity->name) {
        const char *sigil = own_name_in(entity);
        scan(scanner, start, sigil);
        start = skip_name(sigil);
        entity->parameters = (Span){start, entity->kind == IR_FUNCTION ? strcspn(start, "\n") : 0};
        leave_out(scanner, sigil, start);
        scan(scanner, start, end);
    }
    g_string_append_len(scanner->shape, scanner->copied, end - scanner->copied);
    entity->shape = digest_span((Span){scanner->shape->str, scanner->shape->len});
    if (*entity->name != '@')
        return;
    g_string_printf(scanner->name, "$%s", entity->name + 1);
    IrEntity *comdat = g_hash_table_lookup(scanner->module->by_name, scanner->name->str);
    if (comdat)
        add_reference(scanner, comdat, "");
}

static Span name_unnamed(Arena *arena, Span text)
{
    if (!span_contains(text, "@0"))
        return text;
    GString *named = g_string_sized_new(text.size);
    const char *copied = text.data;
    for (const char *at = copied; *(at += strcspn(at, "\"@"));) {
        if (*at == '"') {
            at = skip_string(at);
        } else if (g_ascii_isdigit(*++at)) {
            g_string_append(g_string_append_len(named, copied, at - copied), IR_UNNAMED);
            copied = at;
        }
    }
    return span_take(arena, g_string_append(named, copied));
}

const char *ir_text_read(Arena *arena, Span text, IrText *module)
{
    g_autoptr(GString) name = g_string_new(NULL), shape = g_string_new(NULL);
    *module = (IrText){arena_list(arena), arena_table(arena)};
    text = name_unnamed(arena, text);
    const char *problem = find_entities(arena, text, module, name);
    if (problem)
        return problem;
    if (span_contains(text, " comdat($"))
        return "a section group with several members";
    FOR_EACH (IrEntity, entity, module->entities)
        find_references(&(Scanner){arena, module, entity, name, .shape = shape});
    return NULL;
}

bool ir_has_trait(const IrEntity *entity, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = entity->traits; (at = strstr(at, word)); at++)
        if (at > entity->traits && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool ir_has_attribute(const IrEntity *function, const char *text)
{
    if (!span_contains(function->parameters, " #"))
        return false;
    FOR_EACH (const IrEntity, target, function->references)
        if (target->kind == IR_ATTRIBUTES)
            return span_contains(target->text, text);
    return false;
}

void ir_text_close(GPtrArray *list, guint *places)
{
    for (guint i = 0; i < list->len; i++)
        places[((const IrEntity *)list->pdata[i])->index] = i + 1;
    for (guint i = 0; i < list->len; i++)
        FOR_EACH (IrEntity, target, ((const IrEntity *)list->pdata[i])->references)
            if (!places[target->index]) {
                g_ptr_array_add(list, target);
                places[target->index] = list->len;
            }
}

/* Declarations come before all calls of them. LLVM's parser reverses the uses that come before a
 * declaration, and their order in a function must not depend on the other functions. */
void ir_text_write(const IrText *module, const guint *places, GString *text)
{
    for (int kind = 0; kind < IR_KINDS; kind++)
        FOR_EACH (const IrEntity, entity, module->entities)
            if (entity->kind == (IrKind)kind && places[entity->index]) {
                g_string_append_len(text, entity->text.data, (gssize)entity->text.size);
                g_string_append_c(text, '\n');
            }
}
