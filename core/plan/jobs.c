#include "plan/jobs.h"

#include <string.h>

Job *job_new(Arena *arena, const char *label)
{
    Job *job = ARENA_NEW(arena, Job);
    *job = (Job){.label = label, .commands = arena_list(arena), .needs = arena_list(arena)};
    return job;
}

Command *job_add_command(Arena *arena, Job *job, const char *program)
{
    Command *command = ARENA_NEW(arena, Command);
    *command = (Command){.argv = arena_list(arena),
                         .environment = arena_list(arena),
                         .inputs = arena_list(arena),
                         .outputs = arena_list(arena)};
    words_add(command->argv, program);
    g_ptr_array_add(job->commands, command);
    return command;
}

static void declare(const Plan *plan, GHashTable *writers, Command *command, Words words)
{
    for (; *words; words++) {
        const char *path = strchr(*words, '/') ? strstr(*words, plan->scratch) : NULL;
        const Command *writer = path ? g_hash_table_lookup(writers, path) : command;
        if (!writer)
            g_hash_table_insert(writers, (void *)path, command);
        if (writer != command)
            words_add(writer ? command->inputs : command->outputs, path);
    }
}

void plan_declare_files(const Plan *plan)
{
    g_autoptr(GHashTable) writers = g_hash_table_new(text_hash, g_str_equal);
    FOR_EACH (const Job, job, plan->jobs)
        FOR_EACH (Command, command, job->commands) {
            declare(plan, writers, command, words_of(command->environment));
            declare(plan, writers, command, words_of(command->argv));
            declare(plan, writers, command, WORDS(command->stdout_path));
        }
}

void job_format(GString *text, const Job *job, const Command *command)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *words = arena_list(arena);
    if (command->environment->len)
        words_add(words, "env");
    words_add_all(words, words_of(command->environment));
    /* Show the output's final name, not its temporary one. */
    FOR_EACH (const char, word, command->argv) {
        if (job->destination && g_str_has_suffix(word, job->output))
            word = arena_format(arena, "%.*s%s", (int)(strlen(word) - strlen(job->output)), word,
                                job->destination);
        words_add(words, word);
    }
    words_quote(text, words_of(words));
}
