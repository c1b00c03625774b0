/* What kernels tell the host: printf's output, and faults. Threads append records to a buffer that
 * the host can see; once the device is idle, the host gathers each message's records and formats
 * them with the C library, one conversion at a time. */
#include "sanitizers.h"

#include <stdio.h>

/* The number of trips of the loop that tells whether the driver cuts loops short. It is more than a
 * compiler would peel off, so a real loop remains. */
#define CANARY_TRIPS 4

typedef struct {
    uint64_t value;
    const char *string; /* in the channel; NULL for a number */
} Argument;

typedef struct {
    const GArray *arguments;
    guint next;
} ArgumentReader;

static const struct {
    hipError_t code;
    const char *text;
} faults[] = {
    [HIP_FAULT_TRAP] = {hipErrorLaunchFailure, "called abort or trapped"},
    [HIP_FAULT_ASSERT] = {hipErrorAssert, "failed an assertion"},
    [HIP_FAULT_WIDE_WARP] =
        {hipErrorNotSupported,
         "shuffles across 64 lanes, and warpSize is 32 on Vulkan; build it for warps of 32"},
    [HIP_FAULT_DEADLOCK] =
        {hipErrorLaunchTimeOut,
         "was stopped: its threads polled memory that did not change for " G_STRINGIFY(
             HIP_DEADLOCK_SECONDS) " seconds. If blocks wait for each other, launch no more of "
                                   "them than there are cores, or set LP_NUM_THREADS to their "
                                   "number. A lane cannot wait for what its own warp, or another "
                                   "launch, does later"},
    [HIP_FAULT_LOOP_CUT] = {hipErrorLaunchTimeOut,
                            "was cut short: this version of lavapipe stops a thread's loops after "
                            "65,535 iterations in all. Install a newer Mesa (26.2 has no limit), "
                            "or give each thread less work"},
};

hipError_t channel_open(Runtime *runtime)
{
    RETURN_IF_FAILED(heap_allocate(runtime, sizeof(HipChannel), MEMORY_PINNED, OWNER_RUNTIME,
                                   &runtime->channel));
    channel_reset(runtime);
    return hipSuccess;
}

void channel_reset(Runtime *runtime)
{
    HipChannel *channel = (HipChannel *)runtime->channel->pointer;
    memset(channel, 0, offsetof(HipChannel, words));
    channel->waiting = (HipWaiting){0};
    channel->canary_trips = CANARY_TRIPS;
}

/* A wait by the backlog's thread does not count towards a deadlock. The program is still running
 * then, and a kernel may be waiting for it. */
void channel_watch(const Runtime *runtime)
{
    /* A kernel that has read a bad address may never end. */
    reports_collect(runtime_get(), false);
    if (device_is_cpu(&runtime->device) && !backlog_is_worker())
        warps_watch((HipChannel *)runtime->channel->pointer);
}

bool channel_needs_printing(const Runtime *runtime)
{
    const HipChannel *channel = (HipChannel *)runtime->channel->pointer;
    uint32_t used = g_atomic_int_get(&channel->used_words);
    return used > (runtime->exiting ? 0 : HIP_CHANNEL_WORDS / 2);
}

void channel_check_fault(Runtime *runtime)
{
    const HipChannel *channel = (HipChannel *)runtime->channel->pointer;
    uint32_t fault = channel->fault;
    if (fault == HIP_FAULT_NONE || fault >= G_N_ELEMENTS(faults) || runtime->fault != hipSuccess)
        return;
    runtime->fault =
        runtime_explain(faults[fault].code, "kernel '%s' %s",
                        module_kernel_name(runtime, channel->fault_kernel), faults[fault].text);
}

static Argument next_argument(ArgumentReader *reader)
{
    if (reader->next >= reader->arguments->len)
        return (Argument){0};
    return g_array_index(reader->arguments, Argument, reader->next++);
}

/* `spec` holds the conversion so far: the percent sign, flags, width and precision. */
static void append_conversion(GString *text, GString *spec, const char *length, char conversion,
                              Argument argument)
{
    bool is_integer = strchr("diouxX", conversion);
    bool is_long = is_integer && strchr("ljzt", *length);
    if (is_long)
        g_string_append(spec, "ll");
    else if (is_integer)
        g_string_append_len(spec, length, (gssize)MIN(strspn(length, "h"), 2));
    g_string_append_c(spec, conversion);

    double real;
    memcpy(&real, &argument.value, sizeof real);
    if (is_long)
        g_string_append_printf(text, spec->str, (long long)argument.value);
    else if (is_integer || conversion == 'c')
        g_string_append_printf(text, spec->str, (int)argument.value);
    else if (conversion == 's')
        g_string_append_printf(text, spec->str, argument.string ?: "(null)");
    else if (conversion == 'p')
        g_string_append_printf(text, spec->str, (void *)(uintptr_t)argument.value);
    else
        g_string_append_printf(text, spec->str, real);
}

/* Returns the rest of the format. */
static const char *format_conversion(GString *text, const char *percent, ArgumentReader *reader)
{
    g_autoptr(GString) spec = g_string_new("%");
    const char *cursor = percent + 1;
    for (; *cursor && strchr("-+ #0123456789.*", *cursor); cursor++) {
        int given = *cursor == '*' ? (int)next_argument(reader).value : 0;
        if (*cursor != '*')
            g_string_append_c(spec, *cursor);
        else if (given < 0 && cursor[-1] == '.')
            g_string_truncate(spec, spec->len - 1);
        else
            g_string_append_printf(spec, "%d", given);
    }
    const char *length = cursor;
    cursor += strspn(cursor, "hljztL");
    if (*cursor == '%') {
        g_string_append_c(text, '%');
    } else if (*cursor && strchr("diouxXcspfFeEgGaA", *cursor)) {
        append_conversion(text, spec, length, *cursor, next_argument(reader));
    } else {
        g_string_append_len(text, percent, cursor - percent);
        return cursor;
    }
    return cursor + 1;
}

static void print_message(const GArray *arguments, FILE *stream)
{
    ArgumentReader reader = {arguments, 0};
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *format = next_argument(&reader).string ?: ""; *format;) {
        if (*format == '%')
            format = format_conversion(text, format, &reader);
        else
            g_string_append_c(text, *format++);
    }
    fwrite(text->str, 1, text->len, stream);
}

static void read_record(GHashTable *messages, const HipRecord *record)
{
    void *key = GUINT_TO_POINTER(record->message);
    GArray *arguments = g_hash_table_lookup(messages, key);
    if (!arguments) {
        arguments = g_array_new(FALSE, FALSE, sizeof(Argument));
        g_hash_table_insert(messages, key, arguments);
    }
    const uint64_t *payload = (const uint64_t *)(record + 1);
    if (record->flags & HIP_RECORD_STRING) {
        bool is_terminated = memchr(payload, '\0', record->bytes);
        Argument argument = {.string = is_terminated ? (const char *)payload : NULL};
        g_array_append_val(arguments, argument);
    } else {
        for (size_t i = 0; i < record->bytes / sizeof *payload; i++)
            g_array_append_vals(arguments, &(Argument){.value = payload[i]}, 1);
    }
    if (record->flags & HIP_RECORD_LAST) {
        print_message(arguments, record->flags & HIP_RECORD_STDERR ? stderr : stdout);
        g_hash_table_remove(messages, key);
    }
}

void channel_print(Runtime *runtime)
{
    HipChannel *channel = (HipChannel *)runtime->channel->pointer;
    if (!channel->used_words)
        return;
    g_autoptr(GHashTable) messages =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    const char *end = (char *)(channel->words + MIN(channel->used_words, HIP_CHANNEL_WORDS));
    for (const char *cursor = (char *)channel->words; cursor + sizeof(HipRecord) <= end;) {
        const HipRecord *record = (const HipRecord *)cursor;
        cursor += sizeof *record;
        if (record->bytes > (size_t)(end - cursor))
            break;
        read_record(messages, record);
        cursor += align_up(record->bytes, sizeof *channel->words);
    }
    fflush(stdout);
    if (channel->overflowed)
        fprintf(stderr,
                "gantry: warning: kernels filled the printf buffer of %zu MiB, and the rest "
                "of their output is lost; synchronize more often\n",
                sizeof channel->words >> 20);
    channel->used_words = channel->overflowed = 0;
}
