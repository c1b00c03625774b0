/* The runtime's half of -fsanitize=address and -fsanitize=thread; see docs/sanitizers.md. */
#pragma once

#include "../../common/checks.h"
#include "runtime.h"

/* sanitizers.c */
/* Fills in what a checked kernel needs, and lowers the most blocks that a dispatch may have. */
hipError_t sanitizers_prepare(Runtime *runtime, const Dispatch *dispatch,
                              HipHiddenArguments *hidden, uint32_t most[3]);
/* Memory that starts as zeroes, and that both the host and kernels can use. */
hipError_t sanitizers_new_block(Runtime *runtime, size_t size, Block **result);
/* Frees all that is on the device. */
void sanitizers_close(Runtime *runtime);

/* bounds.c: the map in which kernels look addresses up. Each does nothing until there is one. */
hipError_t bounds_open(Runtime *runtime);
hipError_t bounds_add(Runtime *runtime, const Allocation *allocation);
void bounds_remove(Runtime *runtime, const Allocation *allocation);

/* guards.c */
#define STACK_DEPTH 16

typedef struct {
    void *frames[STACK_DEPTH];
    int count;
} Stack;

struct History {
    Stack allocation, release;
};

Stack stack_here(void);
void guards_init(Heap *heap);
/* The bytes to set aside for an allocation of the program's. */
size_t guards_capacity(const Heap *heap, size_t size);
void guards_add(Heap *heap, Allocation *allocation);
void guards_note_free(Allocation *allocation);
/* Holds a freed allocation back from reuse. */
void guards_quarantine(Heap *heap, Allocation *allocation);
/* The next allocation that may be reused, or NULL. With `all`, none is held back. */
Allocation *guards_take_expired(Heap *heap, bool all);
/* The allocation, live or freed, that has this address in itself or in its red zone. */
Allocation *guards_find(const Heap *heap, const char *pointer);

/* reports.c. Under the address sanitizer a report ends the program. Without it, the last three
 * return and print nothing. */
/* Prints what kernels have found. */
void reports_collect(Runtime *runtime, bool is_idle);
void reports_bad_transfer(const Heap *heap, const char *pointer, size_t size, bool is_write);
void reports_bad_symbol_copy(const Heap *heap, size_t offset, size_t size, size_t symbol_size);
void reports_double_free(const Heap *heap, const void *pointer);

/* host_sanitizers.c: each does nothing unless the host's code has the sanitizer that it is for. */
bool host_has_address_sanitizer(void);
void host_poison(const void *start, size_t size, bool is_poisoned);
void host_print_stack(const Stack *stack);
/* Tell ThreadSanitizer of a lock that it cannot see. */
void host_note_acquire(void *lock);
void host_note_release(void *lock);
/* The thread may have become one of the driver's, or ceased to be. */
void host_note_thread_renamed(void);
/* For this thread's calls of the driver's compiler, which loses a little memory. */
void host_ignore_leaks(bool ignores);
