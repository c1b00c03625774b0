/* Ranges of memory for an allocator. Drivers may allow as few as 4,096 memory objects, so all but
 * large ranges are cut from shared blocks, by first fit. The system has no such limit, so on a
 * device that shares the host's addresses each range is a block. */
#include "device.h"

#define PAGE_BYTES ((size_t)64 << 10)
#define SHARED_PAGES 1024
#define LARGEST_SHARED (SHARED_PAGES * PAGE_BYTES / 2)

typedef struct {
    Block *block;
    size_t free_pages;
    bool is_used[SHARED_PAGES];
} SharedBlock;

static size_t pages_for(size_t size)
{
    return align_up(size, PAGE_BYTES) / PAGE_BYTES;
}

static bool take_pages(SharedBlock *shared, size_t count, size_t *offset)
{
    for (size_t end = 0, run = 0; shared->free_pages >= count && end < SHARED_PAGES;) {
        run = shared->is_used[end++] ? 0 : run + 1;
        if (run < count)
            continue;
        memset(shared->is_used + end - count, true, count);
        shared->free_pages -= count;
        *offset = (end - count) * PAGE_BYTES;
        return true;
    }
    return false;
}

bool pool_take(Pool *pool, const Device *device, size_t size, bool host_visible, Range *range,
               GError **error)
{
    *range = (Range){.size = size};
    if (device->shares_addresses || size > LARGEST_SHARED)
        return block_new(device, size, host_visible, &range->block, error);
    GQueue *blocks = &pool->shared[host_visible];
    GList *link = blocks->head;
    while (link && !take_pages(link->data, pages_for(size), &range->offset))
        link = link->next;
    if (!link) {
        Block *block;
        if (!block_new(device, SHARED_PAGES * PAGE_BYTES, host_visible, &block, error))
            return false;
        SharedBlock *shared = g_new(SharedBlock, 1);
        *shared = (SharedBlock){block, .free_pages = SHARED_PAGES};
        take_pages(shared, pages_for(size), &range->offset);
        g_queue_push_head(blocks, shared);
        link = blocks->head;
    }
    range->block = ((SharedBlock *)link->data)->block;
    range->link = link;
    return true;
}

void pool_give_back(Pool *pool, const Device *device, Range range)
{
    if (range.link) {
        SharedBlock *shared = range.link->data;
        memset(shared->is_used + range.offset / PAGE_BYTES, false, pages_for(range.size));
        shared->free_pages += pages_for(range.size);
        if (shared->free_pages < SHARED_PAGES)
            return;
        g_queue_delete_link(&pool->shared[range.block->mapped != NULL], range.link);
        g_free(shared);
    }
    block_free(device, range.block);
}
