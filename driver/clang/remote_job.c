#include "clang/remote_job.h"

#include "cache/entry.h"
#include "clang/cc1_options.h"

#define FORMAT "back end 1 of Gantry " GANTRY_VERSION

enum { JOB_FORMAT, JOB_COMPILER, JOB_VERSION, JOB_OPTIONS, JOB_INPUT, JOB_FIRST_LIBRARY };
enum { RESULT_JOB, RESULT_RECORD, RESULT_ERR, RESULT_OUTPUT, RESULT_COUNT };

static GArray *new_spans(Arena *arena)
{
    return arena_own(arena, g_array_new(FALSE, FALSE, sizeof(Span)), (GDestroyNotify)g_array_unref);
}

RemoteJob remote_job_start(Arena *arena)
{
    return (RemoteJob){.options = arena_list(arena), .libraries = new_spans(arena)};
}

Span remote_job_encode(Arena *arena, const RemoteJob *job)
{
    GString *options = g_string_new(NULL);
    FOR_EACH (const char, word, job->options)
        g_string_append_len(options, word, (gssize)strlen(word) + 1);
    Span first[JOB_FIRST_LIBRARY] = {span_of(FORMAT), span_of(job->compiler), span_of(job->version),
                                     span_take(arena, options), job->input};
    GArray *fields = g_array_append_vals(new_spans(arena), first, JOB_FIRST_LIBRARY);
    g_array_append_vals(fields, job->libraries->data, job->libraries->len);
    return entry_encode(arena, (const Span *)fields->data, fields->len);
}

bool remote_job_decode(Arena *arena, Span file, RemoteJob *job)
{
    Span fields[JOB_FIRST_LIBRARY], library;
    for (size_t i = 0; i < JOB_FIRST_LIBRARY; i++)
        if (!entry_field(file, i, &fields[i]))
            return false;
    *job = remote_job_start(arena);
    job->compiler = fields[JOB_COMPILER].data;
    job->version = fields[JOB_VERSION].data;
    job->input = fields[JOB_INPUT];
    Span options = fields[JOB_OPTIONS];
    for (const char *word = options.data; word < options.data + options.size;
         word += strlen(word) + 1) {
        words_add(job->options, word);
        if (!g_str_equal(word, LIBRARY_OPTION))
            continue;
        if (!entry_field(file, JOB_FIRST_LIBRARY + job->libraries->len, &library))
            return false;
        g_array_append_val(job->libraries, library);
    }
    return g_str_equal(fields[JOB_FORMAT].data, FORMAT);
}

const char *remote_job_find_barred_option(const RemoteJob *job)
{
    Words actions = WORDS("-emit-obj", "-emit-llvm", "-emit-llvm-bc", "-disable-llvm-passes");
    Words word = words_of(job->options);
    if (g_strcmp0(*word, "-cc1") != 0)
        return *word ?: "";
    /* Clang takes a word with @ for a response file, also where it is an option's value. */
    for (Words each = word; *each; each++)
        if (**each == '@' || (words_contain(WORDS(LIBRARY_OPTION, RECORD_OPTION), *each) &&
                              g_strcmp0(each[1], "-") != 0))
            return *each;
    for (int count; *word; word += count) {
        if (words_contain(WORDS(LIBRARY_OPTION, RECORD_OPTION, "-opt-record-passes"), *word))
            count = word[1] ? 2 : 0;
        else
            count = words_contain(actions, *word) ? 1 : cc1_count_back_end_words(word);
        if (!count)
            return *word;
    }
    return NULL;
}

Span remote_result_encode(Arena *arena, Span job_file, const RemoteResult *result)
{
    Digest job = digest_span(job_file);
    return entry_encode(arena,
                        (Span[]){SPAN_OF_VALUE(job), result->record, result->err, result->output},
                        RESULT_COUNT);
}

bool remote_result_decode(Span file, Span job_file, RemoteResult *result)
{
    Span field;
    Digest job;
    return entry_field(file, RESULT_JOB, &field) && span_read(field, 0, &job, sizeof job) &&
           digest_equal(job, digest_span(job_file)) &&
           entry_field(file, RESULT_RECORD, &result->record) &&
           entry_field(file, RESULT_ERR, &result->err) &&
           entry_field(file, RESULT_OUTPUT, &result->output);
}
