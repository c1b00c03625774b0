/* What a kernel asks of the host: printing and faults, through the channel, and memory, from a heap
 * that the runtime provides. */
#include "library.h"

#define RECORD_WORDS (sizeof(HipRecord) / sizeof(ulong))

global HipHeap *hidden_heap(void) __asm__("vulkan.hidden.heap");

void hip_raise(enum HipFault fault)
{
    global HipChannel *channel = hidden_channel();
    uint none = HIP_FAULT_NONE;
    if (DEVICE_ATOMIC(compare_exchange_n, &channel->fault, &none, fault, false, __ATOMIC_RELAXED))
        channel->fault_kernel = hip_kernel_hash();
}

void hip_trap(void)
{
    hip_raise(HIP_FAULT_TRAP);
    __builtin_trap();
}

/* A message's handle holds its number, and above that the flags of all its records. */
static ulong begin_message(ulong flags)
{
    return DEVICE_ATOMIC(fetch_add, &hidden_channel()->last_message, 1) | flags << 32;
}

/* Returns where the payload goes, or null if the channel is full. */
static global ulong *append_record(ulong message, uint flags, uint is_last, uint bytes)
{
    global HipChannel *channel = hidden_channel();
    if (DEVICE_ATOMIC(load_n, &channel->overflowed))
        return 0;
    uint words = RECORD_WORDS + (bytes + sizeof(ulong) - 1) / sizeof(ulong);
    uint start = DEVICE_ATOMIC(fetch_add, &channel->used_words, words);
    if (start + RECORD_WORDS <= HIP_CHANNEL_WORDS) {
        global HipRecord *record = (global HipRecord *)&channel->words[start];
        record->message = message;
        record->flags = message >> 32 | flags | (is_last ? HIP_RECORD_LAST : 0);
        record->bytes = bytes;
    }
    if (start + words <= HIP_CHANNEL_WORDS)
        return &channel->words[start + RECORD_WORDS];
    DEVICE_ATOMIC(store_n, &channel->overflowed, 1);
    return 0;
}

ulong hip_ockl_printf_begin(ulong version)
{
    return begin_message(0);
}

/* HIP's headers write to stderr only to report a failed assertion. */
ulong hip_ockl_fprintf_stderr_begin(void)
{
    hip_raise(HIP_FAULT_ASSERT);
    return begin_message(HIP_RECORD_STDERR);
}

ulong hip_ockl_printf_append_args(ulong message, uint count, ulong a, ulong b, ulong c, ulong d,
                                  ulong e, ulong f, ulong g, uint is_last)
{
    ulong values[] = {a, b, c, d, e, f, g};
    global ulong *payload = append_record(message, 0, is_last, count * sizeof(ulong));
    if (payload) {
#pragma unroll
        for (uint i = 0; i < sizeof values / sizeof *values; i++)
            if (i < count)
                payload[i] = values[i];
    }
    return is_last ? 0 : message;
}

/* The length counts a terminator, which the string itself need not have. */
ulong hip_ockl_printf_append_string_n(ulong message, const char *string, ulong length, uint is_last)
{
    global char *payload =
        (global char *)append_record(message, HIP_RECORD_STRING, is_last, length);
#pragma nounroll
    for (uint i = 0; payload && i < (uint)length; i++)
        payload[i] = i + 1 < (uint)length ? string[i] : 0;
    return is_last ? 0 : message;
}

/* Whether the format takes this argument, counted from 1, as a string. If so, sets its precision,
 * which is negative if there is none. `previous` is the argument before it. */
static bool is_string(const char *format, uint index, int previous, private int *precision)
{
    bool in_conversion = false;
#pragma nounroll
    for (char next; format && (next = *format); format++) {
        char letter = next | 0x20;
        if (!in_conversion || next == '%') {
            in_conversion = !in_conversion && next == '%';
            *precision = -1;
        } else if (next == '.') {
            *precision = 0;
        } else if (next == '*') {
            index--;
            *precision = *precision ?: previous;
        } else if (next >= '0' && next <= '9' && *precision >= 0) {
            *precision = *precision * 10 + next - '0';
        } else if (letter >= 'a' && letter <= 'x' && letter != 'h' && letter != 'j' &&
                   letter != 'l' && letter != 't') {
            if (!--index)
                return next == 's';
            in_conversion = false;
        }
    }
    return false;
}

ulong hip_printf_append_pointer(ulong message, const char *format, uint index, ulong previous,
                                const char *pointer, ulong value, uint is_last)
{
    int precision;
    if (!is_string(format, index, previous, &precision))
        return hip_ockl_printf_append_args(message, 1, value, 0, 0, 0, 0, 0, 0, is_last);
    uint length = 0;
#pragma nounroll
    while (pointer && length < (uint)precision && pointer[length])
        length++;
    return hip_ockl_printf_append_string_n(message, pointer, pointer ? length + 1 : 0, is_last);
}

/* The bits of the double that equals the float with these bits. */
ulong hip_printf_widen(uint bits)
{
    ulong sign = (ulong)(bits >> 31) << 63;
    uint magnitude = bits & 0x7fffffff;
    if (!magnitude)
        return sign;
    /* A denormal's highest bit moves up to stand for the exponent 1. */
    int shift = magnitude < 0x00800000 ? __builtin_clz(magnitude) - 8 : 0;
    ulong rebias = magnitude >= 0x7f800000 ? 2047 - 255 : 1023 - 127 - shift;
    return sign | ((ulong)(magnitude << shift) << 29) + (rebias << 52);
}

ulong hip_ockl_fprintf_append_args(ulong message, uint count, ulong a, ulong b, ulong c, ulong d,
                                   ulong e, ulong f, ulong g, uint is_last)
{
    return hip_ockl_printf_append_args(message, count, a, b, c, d, e, f, g, is_last);
}

ulong hip_ockl_fprintf_append_string_n(ulong message, const char *string, ulong length,
                                       uint is_last)
{
    return hip_ockl_printf_append_string_n(message, string, length, is_last);
}

static bool replace_head(global ulong *list, private ulong *head, uint first)
{
    ulong changed = (*head >> 32) + 1 << 32 | first;
    return __scoped_atomic_compare_exchange_n(list, head, changed, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
}

ulong hip_ockl_dm_alloc(ulong size)
{
    global HipHeap *heap = hidden_heap();
    if (!size || size >= sizeof heap->granules)
        return 0;
    uint size_class = 32 - __builtin_clzg((uint)((size - 1) / sizeof(HipHeapGranule)), 32);
    global ulong *list = &heap->free_lists[size_class];
    ulong head = __scoped_atomic_load_n(list, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
    while ((uint)head) {
        global HipHeapGranule *payload = &heap->granules[(uint)head];
        if (replace_head(list, &head, DEVICE_ATOMIC(load_n, &payload[-1].next_free)))
            return (ulong)payload;
    }
    ulong count = 1 + (1ul << size_class);
    ulong start = DEVICE_ATOMIC(load_n, &heap->used_granules);
    do {
        if (start + count > HIP_HEAP_GRANULES)
            return 0;
    } while (!DEVICE_ATOMIC(compare_exchange_n, &heap->used_granules, &start, start + count, false,
                            __ATOMIC_RELAXED));
    heap->granules[start].size_class = size_class;
    return (ulong)&heap->granules[start + 1];
}

void hip_ockl_dm_dealloc(ulong address)
{
    if (!address)
        return;
    global HipHeap *heap = hidden_heap();
    uint index = (address - (ulong)heap->granules) / sizeof(HipHeapGranule);
    global HipHeapGranule *header = &heap->granules[index - 1];
    global ulong *list = &heap->free_lists[header->size_class];
    ulong head = DEVICE_ATOMIC(load_n, list);
    do
        DEVICE_ATOMIC(store_n, &header->next_free, (uint)head);
    while (!replace_head(list, &head, index));
}

/* Clang's headers call these two under the address sanitizer. */
ulong hip_asan_malloc_impl(ulong size, ulong caller)
{
    return hip_ockl_dm_alloc(size);
}

void hip_asan_free_impl(ulong address, ulong caller)
{
    hip_ockl_dm_dealloc(address);
}
