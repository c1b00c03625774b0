/* The sanitizers of the host's code. The runtime is not built with them, so it finds their
 * functions through weak symbols, which are NULL in a program that has none. */
#include "sanitizers.h"

#include <dlfcn.h>
#include <stdio.h>

#define KNOWN_THREADS 251
#define WEAK RUNTIME_EXPORT __attribute__((weak))

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' public interface. */
WEAK void __asan_poison_memory_region(const volatile void *start, size_t size);
WEAK void __asan_unpoison_memory_region(const volatile void *start, size_t size);
WEAK void __sanitizer_symbolize_pc(void *address, const char *format, char *text, size_t size);
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                                   void (*on_free)(const volatile void *));
WEAK void __lsan_ignore_object(const void *pointer);
WEAK void __lsan_disable(void);
WEAK void __lsan_enable(void);
WEAK void __tsan_acquire(void *address);
WEAK void __tsan_release(void *address);
/* NOLINTEND(bugprone-reserved-identifier) */

bool host_has_address_sanitizer(void)
{
    return __asan_poison_memory_region;
}

void host_poison(const void *start, size_t size, bool is_poisoned)
{
    (is_poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start, size);
}

static const void *library_of(const void *address)
{
    Dl_info owner;
    return dladdr(address, &owner) ? owner.dli_fbase : NULL;
}

/* It begins after the last frame in the runtime. */
void host_print_stack(const Stack *stack)
{
    int first = 0;
    for (int i = 0; i < stack->count; i++)
        first = library_of(stack->frames[i]) == library_of(host_print_stack) ? i + 1 : first;
    for (int i = first, number = 0; i < stack->count; i++) {
        /* One address may stand for several inlined calls, whose texts follow each other. */
        char texts[4096];
        __sanitizer_symbolize_pc(stack->frames[i], "%f %L", texts, sizeof texts);
        for (const char *text = texts; text < texts + sizeof texts && *text;
             text += strlen(text) + 1) {
            fprintf(stderr, "    #%d %s\n", number++, text);
            if (g_str_has_prefix(text, "main "))
                return;
        }
    }
}

void host_note_acquire(void *lock)
{
    if (__tsan_acquire)
        __tsan_acquire(lock);
}

void host_note_release(void *lock)
{
    if (__tsan_release)
        __tsan_release(lock);
}

void host_ignore_leaks(bool ignores)
{
    if (__lsan_disable)
        (ignores ? __lsan_disable : __lsan_enable)();
}

/* Remembers that a thread is not the driver's. A thread-local variable would not do, since its
 * first use may call malloc. */
static _Atomic pthread_t *known_thread(void)
{
    static _Atomic pthread_t threads[KNOWN_THREADS];
    return &threads[pthread_self() % KNOWN_THREADS];
}

void host_note_thread_renamed(void)
{
    *known_thread() = 0;
}

/* lavapipe's compiler loses a little memory with each kernel, which must not fail the user's test.
 */
static void ignore_driver_memory(const volatile void *pointer, size_t size G_GNUC_UNUSED)
{
    if (*known_thread() == pthread_self())
        return;
    if (process_is_driver_thread())
        __lsan_ignore_object((const void *)pointer);
    else
        *known_thread() = pthread_self();
}

static void ignore_free(const volatile void *pointer G_GNUC_UNUSED)
{
}

__attribute__((constructor)) static void watch_allocations(void)
{
    if (__lsan_ignore_object && __sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(ignore_driver_memory, ignore_free);
}
