#include "process/slots.h"

#include "process/jobserver.h"
#include "process/machine.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define RECHECK_MILLISECONDS 50
/* The memory that a compiler is assumed to need at least, and that a running one may still add. */
#define LEAST_MEMORY ((uint64_t)512 << 20)
#define GROWTH_MEMORY ((uint64_t)256 << 20)

struct Slots {
    GMutex lock;
    GCond turn_passed;
    unsigned next_ticket;
    unsigned serving;
    unsigned running;
    unsigned limit;
    uint64_t peak_memory;
    int jobserver;
    GString *tokens; /* make may mean something by each byte, so the same ones go back */
    int released;    /* an eventfd, to wake the thread whose turn it is */
};

static void slots_free(void *data)
{
    Slots *slots = data;
    if (slots->jobserver >= 0)
        close(slots->jobserver);
    close(slots->released);
    g_string_free(slots->tokens, TRUE);
    g_free(slots);
}

Slots *slots_new(Arena *arena, unsigned limit)
{
    Slots *slots = g_new0(Slots, 1);
    slots->jobserver = jobserver_open(g_getenv("MAKEFLAGS"));
    slots->limit = limit ?: slots->jobserver == JOBSERVER_UNREACHABLE ? 1 : machine_cores();
    /* make -j may allow more jobs than there are cores, as with a launcher. */
    if (!limit && slots->jobserver >= 0)
        slots->limit = MAX(slots->limit, 16);
    slots->peak_memory = LEAST_MEMORY;
    slots->tokens = g_string_new(NULL);
    slots->released = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return arena_own(arena, slots, slots_free);
}

unsigned slots_ceiling(const Slots *slots)
{
    return slots->limit;
}

unsigned slots_idle(Slots *slots)
{
    g_mutex_lock(&slots->lock);
    int wanted = (int)(slots->running + slots->next_ticket - slots->serving) + 1;
    int idle = (int)slots->limit - wanted, tokens = 0;
    if (slots->jobserver >= 0 && ioctl(slots->jobserver, FIONREAD, &tokens) == 0)
        idle = MIN(idle, tokens + (int)slots->tokens->len + 1 - wanted);
    g_mutex_unlock(&slots->lock);
    return (unsigned)MAX(idle, 0);
}

/* The first program needs no token: make counted it when it started the driver. */
static bool may_start(Slots *slots)
{
    if (!slots->running)
        return true;
    if (slots->running >= slots->limit)
        return false;
    if (slots->jobserver < 0)
        return machine_free_memory() >= slots->peak_memory + slots->running * GROWTH_MEMORY;
    char token;
    if (read(slots->jobserver, &token, 1) != 1)
        return false;
    g_string_append_c(slots->tokens, token);
    return true;
}

static void wait_for_change(Slots *slots)
{
    struct pollfd events[] = {
        {slots->released, POLLIN, 0},
        {slots->running < slots->limit ? slots->jobserver : -1, POLLIN, 0},
    };
    eventfd_t count;
    g_mutex_unlock(&slots->lock);
    poll(events, G_N_ELEMENTS(events), RECHECK_MILLISECONDS);
    eventfd_read(slots->released, &count);
    g_mutex_lock(&slots->lock);
}

bool slots_acquire(Slots *slots, const gint *cancelled)
{
    g_mutex_lock(&slots->lock);
    for (unsigned ticket = slots->next_ticket++; ticket != slots->serving;)
        g_cond_wait(&slots->turn_passed, &slots->lock);
    bool started = false;
    while (!g_atomic_int_get(cancelled) && !(started = may_start(slots)))
        wait_for_change(slots);
    slots->running += started;
    slots->serving++;
    g_cond_broadcast(&slots->turn_passed);
    g_mutex_unlock(&slots->lock);
    return started;
}

void slots_release(Slots *slots, uint64_t peak_memory)
{
    g_mutex_lock(&slots->lock);
    slots->running--;
    slots->peak_memory = MAX(slots->peak_memory, peak_memory);
    GString *tokens = slots->tokens;
    if (tokens->len && write(slots->jobserver, &tokens->str[tokens->len - 1], 1) == 1)
        g_string_truncate(tokens, tokens->len - 1);
    eventfd_write(slots->released, 1);
    g_mutex_unlock(&slots->lock);
}
