/* Clang keeps some state only in memory, and does not write it to a precompiled header. The layer's
 * check (layer_check.c) finds such a loss where it shows at once. This file looks for the losses
 * that would show only later, in the source. docs/cache.md lists them all. */
#include "clang/survey.h"

#include "clang/includes.h"
#include "clang/name_set.h"
#include "clang/toolchain_headers.h"

#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$"

/* Pragmas whose state a precompiled header keeps, or that act only on the next statement, or that
 * clang ignores. A layer with any other pragma is refused. */
static const char *const kept_pragmas[] = {
    "GCC diagnostic ",
    "clang diagnostic ",
    "GCC visibility ",
    "pack",
    "ms_struct",
    "clang fp ",
    "STDC ",
    "float_control",
    "clang optimize ",
    "clang force_cuda_host_device ",
    "clang attribute ",
    "clang assume_nonnull ",
    "unroll",
    "nounroll",
    "clang loop ",
    "GCC unroll",
    "GCC ivdep",
    "ivdep",
    "vector ",
    "nv_",
    "hd_warning_disable",
    "omp parallel",
    "omp for",
    "omp simd",
    "omp atomic",
    "omp critical",
    "omp barrier",
    "omp flush",
    "omp single",
    "omp master",
    "omp task",
    NULL,
};

/* Clang's headers for OpenMP devices open and close these themselves. */
static const char *const toolchain_pragmas[] = {"omp begin ", "omp end ", "omp declare ", NULL};

/* A precompiled header keeps the present state of these, but not the stack of earlier ones. */
static const char *const stacked_pragmas[] = {"diagnostic", "visibility"};

static const char *const private_field_warnings[] = {
    "all", "most", "unused", "everything", "unused-private-field", NULL};

typedef struct {
    const char *path;
    bool is_toolchains;
    bool is_users; /* neither holds for the main file and for clang's <built-in> */
} OpenFile;

typedef struct {
    Arena *arena;
    Survey result;
    const char *main_file;
    Words toolchain_folders;
    bool is_device;
    bool numbers_lambdas;
    bool warns_of_private_fields;
    GHashTable *macros;
    GHashTable *paths;
    GHashTable *paths_by_identity;
    GHashTable *user_names;
    GHashTable *other_side_names;

    const char *at;
    GArray *open_files;
    bool in_system_header;
    int pushes[G_N_ELEMENTS(stacked_pragmas)];
    const char *last_pusher[G_N_ELEMENTS(stacked_pragmas)];

    /* Where the tokens stand in the program. */
    Span previous;
    unsigned scope_depth;       /* of braces, not counting an initialiser's at global scope */
    bool opens_scope;           /* this declaration has a keyword such as `namespace` or `struct` */
    bool in_device_declaration; /* between `__attribute__((device` and the next `{` or `;` */
    bool names_a_type;    /* this declaration may be a namespace's or a class's, wherever it is */
    unsigned parentheses; /* open in this declaration; no type is defined inside them */
    bool is_extern;
    unsigned body_depth; /* of braces, from the start of what is surely a function's body */
} Surveyor;

static const OpenFile *current_file(const Surveyor *surveyor)
{
    return &g_array_index(surveyor->open_files, OpenFile, surveyor->open_files->len - 1);
}

static void refuse(Surveyor *surveyor, const char *path, const char *what)
{
    if (!surveyor->result.why_not)
        surveyor->result.why_not = arena_format(surveyor->arena, "%s %s", path, what);
}

static bool is_one_of(Span token, Words words)
{
    for (; *words; words++)
        if (strncmp(*words, token.data, token.size) == 0 && !(*words)[token.size])
            return true;
    return false;
}

static void note_macro(Surveyor *surveyor, const char *text)
{
    const char *name = arena_copy_length(surveyor->arena, text, strcspn(text, " (\"\\\n"));
    Macro *macro = g_hash_table_lookup(surveyor->macros, name);
    if (!macro) {
        macro = ARENA_NEW(surveyor->arena, Macro);
        macro->name = name;
        g_hash_table_insert(surveyor->macros, (void *)name, macro);
        g_ptr_array_add(surveyor->result.macros, macro);
    }
    macro->in_user_header |= current_file(surveyor)->is_users;
    macro->in_source |= surveyor->open_files->len == 1;
}

/* The preprocessed text does not show push_macro, which may name a macro that is never defined. */
static void note_pushed_macros(Surveyor *surveyor, const char *path)
{
    Span text;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !file_read(surveyor->arena, path, &text, NULL))
        return;
    for (const char *at = text.data; (at = strstr(at, "push_macro"));) {
        at += strlen("push_macro");
        at += strspn(at, " \t(\\");
        size_t length = *at == '"' ? strspn(at + 1, IDENTIFIER_CHARACTERS) : 0;
        if (length && !g_ascii_isdigit(at[1]) && strchr("\"\\", at[1 + length]))
            note_macro(surveyor, at + 1);
    }
}

static void enter_file(Surveyor *surveyor, const char *path, bool is_new)
{
    OpenFile file = {path,
                     toolchain_has_file(surveyor->toolchain_folders, path,
                                        current_file(surveyor)->is_toolchains),
                     false};
    file.is_users = !file.is_toolchains && *path != '<';
    g_array_append_val(surveyor->open_files, file);
    surveyor->result.has_user_headers |= file.is_users;
    if (!is_new || !file.is_users)
        return;
    note_pushed_macros(surveyor, path);
    /* A precompiled header keeps one name for each file. */
    const char *identity = file_identity(surveyor->arena, path);
    if (identity && !g_hash_table_add(surveyor->paths_by_identity, (void *)identity))
        refuse(surveyor, path, "is also included under another name");
}

/* # LINE "PATH" FLAGS, where 1 enters a file, 2 returns to one, and 3 marks a system header. */
static void read_line_marker(Surveyor *surveyor, const char *line)
{
    const char *start = strchr(line, '"'), *end = strrchr(line, '"');
    if (start == end)
        return;
    const char *path = arena_take(
        surveyor->arena,
        g_strcompress(arena_copy_length(surveyor->arena, start + 1, (size_t)(end - start - 1))));
    bool is_new = g_hash_table_add(surveyor->paths, (void *)path);
    if (is_new && *path != '<' && !g_str_equal(path, surveyor->main_file))
        words_add(surveyor->result.paths, path);
    surveyor->in_system_header = strchr(end, '3');
    if (strchr(end, '1'))
        enter_file(surveyor, path, is_new);
    else if (strchr(end, '2') && surveyor->open_files->len > 1)
        g_array_set_size(surveyor->open_files, surveyor->open_files->len - 1);
}

static bool enables_private_field_warning(const char *name)
{
    return is_one_of((Span){name, strcspn(name, "\"")}, private_field_warnings);
}

static void read_pragma(Surveyor *surveyor, const char *pragma)
{
    const OpenFile *file = current_file(surveyor);
    if (!words_have_prefix_of(kept_pragmas, pragma) &&
        !(file->is_toolchains && words_have_prefix_of(toolchain_pragmas, pragma)))
        refuse(surveyor, file->path, arena_format(surveyor->arena, "has '#pragma %.60s'", pragma));
    const char *subject = strchr(pragma, ' ') ?: " ";
    for (size_t i = 0; i < G_N_ELEMENTS(stacked_pragmas); i++) {
        if (!g_str_has_prefix(subject + 1, stacked_pragmas[i]))
            continue;
        const char *verb = subject + 1 + strlen(stacked_pragmas[i]);
        if (g_str_has_prefix(verb, " push") && !surveyor->pushes[i]++)
            surveyor->last_pusher[i] = file->path;
        else if (g_str_has_prefix(verb, " pop") && surveyor->pushes[i])
            surveyor->pushes[i]--;
        else if (!g_str_has_prefix(verb, " ignored") && strstr(verb, "\"-W"))
            surveyor->warns_of_private_fields |=
                enables_private_field_warning(strstr(verb, "\"-W") + 3);
    }
}

static void read_directive(Surveyor *surveyor)
{
    size_t length = strcspn(surveyor->at, "\n");
    const char *line = arena_copy_length(surveyor->arena, surveyor->at, length);
    surveyor->at += length;
    /* Clang defines its own macros anew in each compile. */
    bool is_built_in = g_str_equal(current_file(surveyor)->path, "<built-in>");
    if (g_str_has_prefix(line, "# "))
        read_line_marker(surveyor, line);
    else if (g_str_has_prefix(line, "#pragma "))
        read_pragma(surveyor, line + strlen("#pragma "));
    else if (words_have_prefix_of(WORDS("#define ", "#undef "), line) && !is_built_in)
        note_macro(surveyor, strchr(line, ' ') + 1);
    else if (!is_built_in)
        refuse(surveyor, current_file(surveyor)->path,
               arena_format(surveyor->arena, "has '%.60s'", line));
}

/* The end of the string or character literal that starts at `quote`. */
static const char *skip_literal(const char *quote, bool is_raw)
{
    const char *at = quote + 1;
    if (is_raw) {
        g_autofree char *closing = g_strdup_printf(")%.*s\"", (int)strcspn(at, "(\n"), at);
        const char *end = strstr(at, closing);
        return end ? end + strlen(closing) : at;
    }
    for (; *at && *at != *quote && *at != '\n'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == *quote);
}

/* A name, a number, a literal, or one other character. */
static Span read_token(Surveyor *surveyor)
{
    const char *start = surveyor->at, *end = start;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == '$' || *end & 0x80 ||
           (*end == '\'' && g_ascii_isdigit(*start)))
        end++;
    Span prefix = {start, (size_t)(end - start)};
    bool is_raw =
        *end == '"' && prefix.size && is_one_of(prefix, WORDS("R", "LR", "uR", "UR", "u8R"));
    if (is_raw || *start == '"' || *start == '\'')
        end = skip_literal(end, is_raw);
    surveyor->at = MAX(end, start + 1);
    return (Span){start, (size_t)(surveyor->at - start)};
}

static bool is_name(Span token)
{
    return (g_ascii_isalpha(*token.data) || strchr("_$", *token.data) || *token.data & 0x80) &&
           token.data[token.size - 1] != '"';
}

/* Whether a `[` can only start a lambda, and is no subscript, array bound or attribute. */
static bool starts_lambda(const Surveyor *surveyor)
{
    return surveyor->at[0] != '[' && strchr("=(,{+*?:!-", *surveyor->previous.data) &&
           !(*surveyor->previous.data == '*' && g_ascii_isdigit(surveyor->at[0]));
}

static void follow_bodies(Surveyor *surveyor, Span token)
{
    Span previous = surveyor->previous;
    if (*token.data == '{')
        surveyor->body_depth +=
            surveyor->body_depth ||
            (!surveyor->names_a_type && is_one_of(previous, WORDS(")", "const", "noexcept")));
    else if (*token.data == '}' && surveyor->body_depth)
        surveyor->body_depth--;
    surveyor->is_extern |= is_one_of(token, WORDS("extern"));
    if (strchr("{};", *token.data)) {
        surveyor->names_a_type = surveyor->is_extern = false;
        surveyor->parentheses = 0;
    } else if (*token.data == '(') {
        surveyor->parentheses++;
    } else if (*token.data == ')') {
        surveyor->parentheses -= surveyor->parentheses > 0;
    } else if (!surveyor->body_depth && !surveyor->parentheses && !strchr("<,", *previous.data)) {
        surveyor->names_a_type |=
            is_one_of(token, WORDS("namespace", "struct", "class", "union", "enum"));
    }
}

static char next_character(const Surveyor *surveyor)
{
    return surveyor->at[strspn(surveyor->at, " \n")];
}

static void add_marked(Surveyor *surveyor, GHashTable *names, const char *mark, Span name)
{
    name_set_add(names,
                 span_of(arena_format(surveyor->arena, "%s%.*s", mark, (int)name.size, name.data)));
}

/* Between a function's name and its parameters there may be a `)`, as in `int (max)(int)`, template
 * arguments, an attribute or a line marker. */
static bool may_have_parameters(const Surveyor *surveyor)
{
    const char *next = surveyor->at + strspn(surveyor->at, " \n)");
    return strchr("(<#", *next) || (*next == '[' && next[1 + strspn(next + 1, " \n")] == '[');
}

/* Whatever a body declares is named after its function. */
static void note_user_name(Surveyor *surveyor, Span token)
{
    if (surveyor->body_depth)
        return;
    name_set_add(surveyor->user_names, token);
    if (is_one_of(token, WORDS("operator")))
        add_marked(surveyor, surveyor->user_names, SURVEY_OPERATOR,
                   (Span){(char[]){next_character(surveyor)}, 1});
    /* A class may have constructors that it does not declare. */
    if (may_have_parameters(surveyor) || is_one_of(token, WORDS("operator")) ||
        (surveyor->names_a_type && !surveyor->parentheses) || *surveyor->previous.data == '}')
        add_marked(surveyor, surveyor->user_names, SURVEY_FUNCTION, token);
}

static void note_toolchain_name(Surveyor *surveyor, Span token)
{
    if (surveyor->is_device || surveyor->in_device_declaration)
        name_set_add(surveyor->other_side_names, token);
    /* A device's variable, as threadIdx is, or a function of the host's, as powf is. */
    if (surveyor->is_device ? surveyor->in_device_declaration && !surveyor->scope_depth &&
                                  next_character(surveyor) == ';'
                            : !surveyor->in_device_declaration && !surveyor->body_depth &&
                                  surveyor->is_extern && next_character(surveyor) == '(')
        add_marked(surveyor, surveyor->other_side_names, SURVEY_OWN_SIDE, token);
}

static void follow_scopes(Surveyor *surveyor, Span token)
{
    Span previous = surveyor->previous;
    if (*token.data == '{')
        surveyor->scope_depth += surveyor->scope_depth || surveyor->opens_scope ||
                                 *previous.data == ')' ||
                                 is_one_of(previous, WORDS("const", "noexcept"));
    else if (*token.data == '}' && surveyor->scope_depth)
        surveyor->scope_depth--;

    if (strchr("{};", *token.data))
        surveyor->opens_scope = surveyor->in_device_declaration = false;
    else if (*token.data == '=')
        surveyor->opens_scope &= !strchr("{[", surveyor->at[strspn(surveyor->at, " ")]);
    else if (!surveyor->scope_depth)
        surveyor->opens_scope |=
            is_one_of(token, WORDS("namespace", "struct", "class", "union", "enum", "template"));
    if (strchr("(,", *previous.data) && is_one_of(token, WORDS("device")))
        surveyor->in_device_declaration = true;
}

static void check_user_token(Surveyor *surveyor, Span token)
{
    const char *path = current_file(surveyor)->path;
    /* HIP and CUDA number the lambdas at global scope, and the count starts again after a
     * precompiled header. Two lambdas would get one name, and one of them the other's code. */
    if (*token.data == '[' && surveyor->numbers_lambdas && !surveyor->scope_depth &&
        starts_lambda(surveyor))
        refuse(surveyor, path, "has a lambda at global scope");
    if (!is_name(token))
        return;
    note_user_name(surveyor, token);
    /* Clang decides at the end of the source, from a list of fields that is lost. */
    if (surveyor->warns_of_private_fields && !surveyor->in_system_header &&
        (is_one_of(token, WORDS("private")) ||
         (is_one_of(token, WORDS("class")) &&
          !is_one_of(surveyor->previous, WORDS("<", ",", "enum", "friend")))))
        refuse(surveyor, path, "has private members, and -Wunused-private-field is on");
    /* These attributes fill tables that later declarations and calls are checked against. */
    if (surveyor->at[strspn(surveyor->at, " ")] == '(' && strchr("(,:", *surveyor->previous.data) &&
        is_one_of(token, WORDS("section", "__section__", "type_tag_for_datatype",
                               "__type_tag_for_datatype__")))
        refuse(
            surveyor, path,
            arena_format(surveyor->arena, "has the attribute '%.*s'", (int)token.size, token.data));
}

static void take_token(Surveyor *surveyor, Span token)
{
    const OpenFile *file = current_file(surveyor);
    if (*token.data == '"' && g_strstr_len(token.data, (gssize)token.size, LAYER_FILE_MARK))
        refuse(surveyor, file->path, "uses __BASE_FILE__");
    if (file->is_users)
        check_user_token(surveyor, token);
    else if (is_name(token))
        note_toolchain_name(surveyor, token);
    follow_bodies(surveyor, token);
    follow_scopes(surveyor, token);
    surveyor->previous = token;
}

static bool options_warn_of_private_fields(const FrontEnd *front_end)
{
    bool warns = false;
    FOR_EACH (const char, word, front_end->options) {
        const char *name = g_str_has_prefix(word, "-Werror=") ? strchr(word, '=') + 1 : word + 2;
        if (g_str_equal(word, "-w"))
            return false;
        if (g_str_has_prefix(word, "-Wno-") && enables_private_field_warning(name + 3))
            warns = false;
        else if (g_str_has_prefix(word, "-W"))
            warns |= enables_private_field_warning(name);
    }
    return warns;
}

Survey survey_read(Arena *arena, const FrontEnd *front_end, Span text, const char *main_file)
{
    g_autoptr(GArray) open_files = g_array_new(FALSE, FALSE, sizeof(OpenFile));
    g_array_append_val(open_files, ((OpenFile){.path = front_end->source}));
    Surveyor surveyor = {
        .arena = arena,
        .result = {.paths = arena_list(arena), .macros = arena_list(arena)},
        .main_file = main_file,
        .toolchain_folders = words_of(toolchain_folders(arena, front_end)),
        .is_device = front_end_is_for_device(front_end),
        .numbers_lambdas = words_contain(WORDS("hip", "cuda"), front_end->language),
        .warns_of_private_fields = options_warn_of_private_fields(front_end),
        .macros = arena_table(arena),
        .paths = arena_table(arena),
        .paths_by_identity = arena_table(arena),
        .user_names = name_set_start(arena),
        .other_side_names = name_set_start(arena),
        .at = text.data,
        .open_files = open_files,
        .previous = span_of(";"),
    };
    while (*(surveyor.at += strspn(surveyor.at, " \t\r\n"))) {
        if (*surveyor.at == '#')
            read_directive(&surveyor);
        else
            take_token(&surveyor, read_token(&surveyor));
    }
    if (surveyor.at != text.data + text.size)
        refuse(&surveyor, current_file(&surveyor)->path, "has a NUL character");
    for (size_t i = 0; i < G_N_ELEMENTS(stacked_pragmas); i++)
        if (surveyor.pushes[i])
            refuse(&surveyor, surveyor.last_pusher[i],
                   arena_format(arena, "leaves a '%s push' open", stacked_pragmas[i]));
    surveyor.result.user_names = name_set_finish(arena, surveyor.user_names);
    surveyor.result.other_side_names = name_set_finish(arena, surveyor.other_side_names);
    return surveyor.result;
}

bool survey_may_have_function(Arena *arena, Span user_names, const GPtrArray *identifiers)
{
    const char *last = identifiers->len ? identifiers->pdata[identifiers->len - 1] : "operator";
    /* For an operator, the last identifier is that of its class or namespace. */
    return name_set_count(user_names, identifiers) == identifiers->len &&
           name_set_contains(user_names, span_of(arena_format(arena, SURVEY_FUNCTION "%s", last)));
}
