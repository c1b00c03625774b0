/* Only the front end knows a warning's line, its macros and includes, and whether a pragma or a
 * system header hides it. So the source is parsed again, and the optimiser is made to give the same
 * warnings for next to no work.
 *
 * Under -finstrument-functions, each function starts by calling a hook with its own address. We
 * link in a hook that never returns, so the optimiser's first pass deletes every body. Once it is
 * inlined, the hook leaves one loop for each of that function's warnings, which asks to be unrolled
 * and cannot be. The loops' message is then replaced with the real one. */
#include "clang/placement.h"

#include <unistd.h>

#define LOOP_MARK "call i1 @gantry.loop(i32 "
#define LOOP_MESSAGE                                                                               \
    "loop not unrolled: the optimizer was unable to perform the requested transformation; the "    \
    "transformation might be disabled or specified as part of an unsupported transformation "      \
    "ordering"
#define LOOP_PASS "=transform-warning"

/* The numbers of the hook's metadata. Each loop has two nodes, from FIRST_LOOP on. */
enum { UNROLL, UNIT, VERSION, HOOK, FIRST_LOOP };

static const char *quote(Arena *arena, const char *text)
{
    GString *quoted = g_string_new("\"");
    for (; *text; text++)
        g_string_append_printf(quoted, "\\%02X", (unsigned char)*text);
    return span_take(arena, g_string_append_c(quoted, '"')).data;
}

/* Debug information splits a path where it leaves the folder of the compile, and a warning has only
 * the second part. Gives NULL unless the first is certain. */
static const char *folder_of(Arena *arena, const FrontEnd *front_end, const char *file)
{
    if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return "";
    const char *folder = NULL, *found = NULL;
    FOR_EACH (const char, word, front_end->options) {
        if (g_str_has_prefix(word, "-fdebug-prefix-map="))
            return NULL;
        if (g_str_has_prefix(word, "-fdebug-compilation-dir=/"))
            folder = strchr(word, '/');
    }
    for (; folder && strlen(folder) > 1; folder = path_folder(arena, folder)) {
        if (!g_file_test(arena_format(arena, "%s/%s", folder, file), G_FILE_TEST_IS_REGULAR))
            continue;
        if (found)
            return NULL;
        found = folder;
    }
    return found;
}

static bool append_location(Arena *arena, const FrontEnd *front_end, guint node, const char *place,
                            GString *ir)
{
    const char *column = strrchr(place, ':');
    const char *line = column ? memrchr(place, ':', (size_t)(column - place)) : NULL;
    const char *file = line ? arena_copy_length(arena, place, (size_t)(line - place)) : NULL;
    const char *folder = file ? folder_of(arena, front_end, file) : NULL;
    if (!folder)
        return false;
    g_string_append_printf(
        ir,
        "!%u = !DILocation(line: %.*s, column: %s, scope: !DILexicalBlockFile(scope: "
        "!%d, discriminator: 0, file: !DIFile(filename: %s, directory: %s)))\n",
        node, (int)(column - line - 1), line + 1, column + 1, HOOK, quote(arena, file),
        quote(arena, folder));
    return true;
}

/* Either all warnings have lines or none has. */
static bool append_metadata(Arena *arena, const FrontEnd *front_end, const GPtrArray *warnings,
                            bool has_lines, GString *ir)
{
    g_string_append_printf(ir, "!%d = !{!\"llvm.loop.unroll.full\"}\n", UNROLL);
    if (has_lines)
        g_string_append_printf(
            ir,
            "!llvm.dbg.cu = !{!%d}\n!llvm.module.flags = !{!%d}\n"
            "!%d = distinct !DICompileUnit(language: DW_LANG_C, emissionKind: NoDebug, file: "
            "!DIFile(filename: \"hook\", directory: \"\"))\n"
            "!%d = !{i32 2, !\"Debug Info Version\", i32 3}\n"
            "!%d = distinct !DISubprogram(name: \"hook\", spFlags: DISPFlagDefinition, unit: !%d, "
            "type: !DISubroutineType(types: !{}))\n",
            UNIT, VERSION, UNIT, VERSION, HOOK, UNIT);
    for (guint i = 0, node = FIRST_LOOP; i < warnings->len; i++, node += 2) {
        const char *place = ((const Warning *)warnings->pdata[i])->place;
        if (has_lines != (*place != '\0'))
            return false;
        g_string_append_printf(ir, "!%u = distinct !{!%u, %s!%d}\n", node, node,
                               has_lines ? arena_format(arena, "!%u, ", node + 1) : "", UNROLL);
        if (has_lines && !append_location(arena, front_end, node + 1, place, ir))
            return false;
    }
    return true;
}

/* The source's own definition wins, unless it is local. Ours then takes over its name, by which
 * clang finds the place. The list keeps a function that only the deleted bodies called. */
static void append_functions(Arena *arena, const GPtrArray *warnings, GString *ir)
{
    GHashTable *seen = arena_table(arena);
    GPtrArray *list = arena_list(arena);
    FOR_EACH (const Warning, warning, warnings)
        if (g_hash_table_add(seen, (void *)warning->function)) {
            g_string_append_printf(
                ir,
                "define linkonce_odr void @\"%s\"() {\n"
                "  call void @__cyg_profile_func_enter(ptr @\"%s\", ptr null)\n  unreachable\n}\n",
                warning->function, warning->function);
            words_add(list, arena_format(arena, "ptr @\"%s\"", warning->function));
        }
    g_string_append_printf(
        ir,
        "@llvm.used = appending global [%u x ptr] [%s], section \"llvm.metadata\"\n"
        "declare i1 @gantry.loop(i32)\n"
        "declare i1 @llvm.is.constant.i1(i1)\n"
        "declare void @llvm.trap()\n",
        list->len, words_join(arena, ", ", words_of(list)));
}

/* Two functions' addresses may not be known to differ, so a loop stays only where they are known to
 * be equal. */
static void append_hook(const GPtrArray *warnings, bool has_lines, GString *ir)
{
    g_string_append(ir,
                    "define weak_odr void @__cyg_profile_func_enter(ptr %function, ptr %caller) "
                    "alwaysinline noreturn nounwind ");
    if (has_lines)
        g_string_append_printf(ir, "!dbg !%d ", HOOK);
    g_string_append(ir, "{\n");
    for (guint i = 0; i < warnings->len; i++) {
        const Warning *warning = warnings->pdata[i];
        g_string_append_printf(ir,
                               "test%u:\n"
                               "  %%same%u = icmp eq ptr %%function, @\"%s\"\n"
                               "  %%known%u = call i1 @llvm.is.constant.i1(i1 %%same%u)\n"
                               "  %%here%u = and i1 %%same%u, %%known%u\n"
                               "  br i1 %%here%u, label %%loop%u, label %%test%u\n",
                               i, i, warning->function, i, i, i, i, i, i, i, i + 1);
        g_string_append_printf(
            ir,
            "loop%u:\n"
            "  %%again%u = " LOOP_MARK "%u)\n"
            "  br i1 %%again%u, label %%loop%u, label %%test%u, !llvm.loop !%u\n",
            i, i, i, i, i, i + 1, FIRST_LOOP + 2 * i);
    }
    g_string_append_printf(ir, "test%u:\n  call void @llvm.trap()\n  unreachable\n}\n",
                           warnings->len);
}

static bool make_hook(Compile *compile, const GPtrArray *warnings, const char *bitcode)
{
    Task *task = compile->task;
    bool has_lines = *((const Warning *)warnings->pdata[0])->place;
    const char *text = task_temporary(task, "ll");
    g_autoptr(GString) ir = g_string_new(NULL);
    append_functions(task->arena, warnings, ir);
    append_hook(warnings, has_lines, ir);
    Resumption resumption = resume_start(task->arena, task, &compile->front_end);
    return append_metadata(task->arena, &compile->front_end, warnings, has_lines, ir) &&
           file_write(text, (Span){ir->str, ir->len}, NULL) &&
           resume_run(task, &resumption, STAGE_NONE, WORDS("-emit-llvm-bc", "-w"), text, bitcode);
}

/* Our own functions come last, so this fails if a local one has a warning before an exported one.
 */
static bool has_each_loop_in_order(Arena *arena, const char *path, guint count)
{
    Span ir;
    if (!file_read(arena, path, &ir, NULL))
        return false;
    guint next = 0;
    for (const char *at = ir.data; (at = strstr(at, LOOP_MARK)); next++) {
        at += strlen(LOOP_MARK);
        if (g_ascii_strtoull(at, NULL, 10) != next)
            return false;
    }
    return next == count;
}

/* If some warnings are hidden, only equal messages can be told to their places. */
static bool replace_messages(Arena *arena, const GPtrArray *warnings, Span *diagnostics)
{
    g_auto(GStrv) parts = g_strsplit(diagnostics->data, LOOP_MESSAGE, -1);
    guint shown = MAX(g_strv_length(parts), 1) - 1;
    const Warning *first = warnings->pdata[0];
    FOR_EACH (const Warning, warning, warnings)
        if (shown > warnings->len ||
            (shown && shown < warnings->len && !g_str_equal(warning->message, first->message)))
            return false;
    GString *text = g_string_new(parts[0]);
    for (guint i = 0; i < shown; i++) {
        const Warning *warning = warnings->pdata[i];
        const char *rest = parts[i + 1];
        const char *pass = g_strstr_len(rest, (gssize)strcspn(rest, "\n"), LOOP_PASS);
        g_string_append(text, warning->message);
        if (pass && !warning->is_of_optimiser) {
            g_string_append_len(text, rest, pass - rest);
            rest = pass + strlen(LOOP_PASS);
        }
        g_string_append(text, rest);
    }
    *diagnostics = span_take(arena, text);
    return true;
}

bool placement_show(Compile *compile, const GPtrArray *warnings, Outcome *outcome)
{
    Task *task = compile->task;
    const char *hook = task_temporary(task, "bc");
    Compile trial = *compile;
    FrontEnd *front_end = &trial.front_end;
    front_end->action = "-emit-llvm";
    front_end->output = task_temporary(task, "ll");
    front_end->options = arena_list(task->arena);
    words_add_all(front_end->options, words_of(compile->front_end.options));
    WORDS_ADD(front_end->options, "-finstrument-functions", "-mlink-bitcode-file", hook);
    Outcome shown;
    bool is_placed = make_hook(compile, warnings, hook) && parse_to_end(&trial, &shown) &&
                     has_each_loop_in_order(task->arena, front_end->output, warnings->len) &&
                     replace_messages(task->arena, warnings, &shown.err);
    unlink(front_end->output);
    if (is_placed) {
        task_note(task, "parsed again to place the back end's warnings");
        *outcome = shown;
    }
    return is_placed;
}
