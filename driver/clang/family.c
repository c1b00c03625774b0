#include "clang/family.h"

#include "clang/isa_version.h"
#include "clang/preprocessed.h"
#include "clang/profile.h"
#include "clang/relabel.h"

#define CANCEL_CHECK (50 * G_TIME_SPAN_MILLISECOND)

typedef enum { STARTED, COMPARED, PARSED, FINISHED } Stage;

typedef struct {
    GMutex lock; /* guards `unfinished` and each member's `stage` */
    GCond advanced;
    GPtrArray *members;
    unsigned unfinished;
} Family;

/* The IR or the object of a pass. */
typedef struct {
    Span contents; /* `data` is NULL if there is nothing to share */
    Span messages;
    Span dependencies;
} Offer;

/* Only its own task writes to a member. The others read a part once `stage` has reached it. */
struct Member {
    Family *family;
    const Processor *processor;
    Stage stage;
    Arena *arena; /* holds the offers until the whole family has finished */

    bool shares_ir;
    Digest front_end; /* of the options and the preprocessed text */
    bool shares_object;
    Digest choices; /* see isa_version.h */
    Offer ir;
    Offer object;
    Digest warnings; /* of its back end */
    Offer placed;    /* its messages, with those warnings in their places */
};

static bool are_relatives(const Target *device, const Target *other)
{
    const Processor *processor = processor_find(other->call.arch ?: "");
    return other != device && processor &&
           g_str_equal(processor->family, processor_find(device->call.arch)->family);
}

Member *family_join(const Target *device, const Input *source)
{
    PlanContext *context = device->context;
    const Processor *processor = processor_find(device->call.arch ?: "");
    bool has_relatives = false;
    FOR_EACH (const Target, other, device->targets->devices)
        has_relatives |= processor && are_relatives(device, other);
    if (!has_relatives || !clang_profile(device->targets)->knows_families)
        return NULL;
    Family *family = context_memory(
        context, arena_format(context->arena, "driver: %s %p", processor->family, (void *)source),
        sizeof *family);
    family->members = family->members ?: arena_list(context->arena);
    family->unfinished++;
    Member *member = ARENA_NEW(context->arena, Member);
    *member = (Member){family, .processor = processor};
    g_ptr_array_add(family->members, member);
    return member;
}

static void advance(Member *member, Stage stage)
{
    Family *family = member->family;
    g_mutex_lock(&family->lock);
    member->stage = stage;
    if (stage == FINISHED && !--family->unfinished)
        FOR_EACH (Member, each, family->members)
            g_clear_pointer(&each->arena, arena_free);
    g_cond_broadcast(&family->advanced);
    g_mutex_unlock(&family->lock);
}

/* Gives false if the task was cancelled first. */
static bool wait_for(const Task *task, const Member *member, Stage stage)
{
    Family *family = member->family;
    g_mutex_lock(&family->lock);
    while (member->stage < stage && !task_is_cancelled(task))
        g_cond_wait_until(&family->advanced, &family->lock, g_get_monotonic_time() + CANCEL_CHECK);
    bool reached = member->stage >= stage;
    g_mutex_unlock(&family->lock);
    return reached;
}

static bool are_twins(const Member *one, const Member *other)
{
    return one->processor->twins && g_strcmp0(one->processor->twins, other->processor->twins) == 0;
}

static bool has_twin(const Member *member)
{
    FOR_EACH (const Member, other, member->family->members)
        if (other != member && are_twins(member, other))
            return true;
    return false;
}

static Digest digest_options(const FrontEnd *front_end)
{
    Digest digest = digest_span(span_of(front_end->program));
    for (Words word = words_of(front_end->options); *word; word++) {
        if (g_str_equal(*word, "-target-cpu") && word[1])
            word++;
        else if (!isa_version_is_its_library(*word))
            digest = digest_add(digest, *word);
    }
    return digest;
}

/* This also writes the depfile, and finds what the pass's own parse would depend on. */
static bool digest_front_end(Compile *compile, Digest *digest)
{
    Task *task = compile->task;
    const FrontEnd *front_end = &compile->front_end;
    GPtrArray *argv = front_end_words(task->arena, front_end, 0);
    if (front_end->depfile)
        WORDS_ADD(argv, "-dependency-file", front_end->depfile);
    WORDS_ADD(argv, "-E", "-dD", "-x", front_end->language, front_end->source);
    Invocation invocation = {.activity = "preprocess", .forkable = true, .argv = words_of(argv)};
    Outcome outcome;
    if (!memo_spawn(task, invocation, compile->dependencies, &outcome))
        return false;
    const char *question = preprocessed_asks_for_processor(outcome.out);
    if (question)
        task_note(task, "nothing is shared with other archs, since it uses %s", question);
    const Processor *own = compile->member->processor;
    Span messages = relabel_messages(task->arena, outcome.err, own, processor_find(own->family));
    *digest = digest_join(digest_join(digest_options(front_end), preprocessed_digest(outcome.out)),
                          digest_span(messages));
    return !question && messages.data;
}

/* The library that defines the ISA version is linked after the parse, so that the IR fits the whole
 * family. Those after it follow it, which keeps the order. That gives the same module as long as
 * they only define constants, since a function would take attributes from the language. */
static bool find_late_libraries(const FrontEnd *front_end, GPtrArray *late)
{
    for (Words word = words_of(front_end->options); word[0] && word[1]; word++) {
        if (!g_str_has_prefix(*word, "-mlink-") ||
            !(late->len || isa_version_is_its_library(word[1])))
            continue;
        if (!g_str_equal(*word, "-mlink-builtin-bitcode") ||
            !g_str_has_prefix(path_base(word[1]), "oclc_"))
            return false;
        words_add(late, word[1]);
    }
    return true;
}

void family_compare(Compile *compile)
{
    Member *member = compile->member;
    Task *task = compile->task;
    FrontEnd *front_end = &compile->front_end;
    if (!member || !task->context->cache->folder || !g_str_equal(front_end->action, "-emit-obj") ||
        front_end->constraints & (BARS_STOPPING | NEEDS_RESUMING | RECORDS_COMMAND))
        return;
    GPtrArray *late = arena_list(task->arena);
    bool may_share_ir =
        !(front_end->constraints & BARS_RESUMING) && find_late_libraries(front_end, late);
    if ((may_share_ir || has_twin(member)) && digest_front_end(compile, &member->front_end)) {
        member->shares_ir = may_share_ir;
        member->shares_object =
            has_twin(member) &&
            isa_version_find_choices(task, front_end, compile->dependencies, &member->choices);
        front_end->late_libraries = may_share_ir ? words_of(late) : NULL;
    }
    advance(member, COMPARED);
}

/* The first earlier member whose IR, or whose object, this one can use. */
static const Member *find_leader(const Compile *compile, bool for_object)
{
    const Member *member = compile->member;
    if (!member || !(for_object ? member->shares_object : member->shares_ir))
        return NULL;
    FOR_EACH (const Member, other, member->family->members) {
        if (other == member || !wait_for(compile->task, other, COMPARED))
            return NULL;
        bool fits = for_object ? other->shares_object && are_twins(member, other) &&
                                     digest_equal(member->choices, other->choices)
                               : other->shares_ir;
        if (fits && digest_equal(member->front_end, other->front_end))
            return wait_for(compile->task, other, for_object ? FINISHED : PARSED) ? other : NULL;
    }
    return NULL;
}

static bool take(Compile *compile, bool object, const char *path, Outcome *outcome)
{
    Arena *arena = compile->task->arena;
    const Member *leader = find_leader(compile, object);
    const Offer *offer = !leader ? NULL : object ? &leader->object : &leader->ir;
    if (!offer || !offer->contents.data)
        return false;
    const Processor *from = leader->processor, *to = compile->member->processor;
    Span contents = (object ? relabel_object : relabel_ir)(arena, offer->contents, from, to);
    Span messages = relabel_messages(arena, offer->messages, from, to);
    if (!contents.data || !messages.data || !file_write(path, contents, NULL))
        return false;
    *outcome = OUTCOME_QUIET;
    outcome->err = messages;
    dependencies_add_stored(compile->dependencies, offer->dependencies, false);
    task_note(compile->task, object ? "shares the code of %s" : "shares the front end of %s",
              from->name);
    return true;
}

bool family_take_object(Compile *compile, Outcome *outcome)
{
    return take(compile, true, compile->front_end.output, outcome);
}

bool family_take_ir(Compile *compile, const char *ir, Outcome *outcome)
{
    return take(compile, false, ir, outcome);
}

static Span keep(Member *member, Span bytes)
{
    return span_take(member->arena, g_string_new_len(bytes.data, (gssize)bytes.size));
}

static Offer make_offer(Compile *compile, Span contents, const Outcome *outcome)
{
    Member *member = compile->member;
    if (outcome->out.size || compile->dependencies->uncacheable)
        return (Offer){0};
    member->arena = member->arena ?: arena_new();
    return (Offer){keep(member, contents), keep(member, outcome->err),
                   keep(member, dependencies_serialize(compile->dependencies))};
}

static Offer offer_file(Compile *compile, const char *path, const Outcome *outcome)
{
    Span contents;
    return file_map(compile->task->arena, path, &contents, NULL)
               ? make_offer(compile, contents, outcome)
               : (Offer){0};
}

void family_offer_ir(Compile *compile, const char *ir, const Outcome *outcome)
{
    Member *member = compile->member;
    if (!member || !member->shares_ir)
        return;
    member->ir = offer_file(compile, ir, outcome);
    advance(member, PARSED);
}

/* The same text gives the same warnings the same places, whichever relative has parsed it. */
bool family_take_placed(Compile *compile, Digest warnings, Outcome *outcome)
{
    const Member *member = compile->member;
    if (!member || !member->shares_ir)
        return false;
    FOR_EACH (const Member, other, member->family->members) {
        if (other == member || !wait_for(compile->task, other, COMPARED))
            break;
        if (!other->shares_ir || !digest_equal(member->front_end, other->front_end) ||
            !wait_for(compile->task, other, FINISHED) || !other->placed.messages.data ||
            !digest_equal(other->warnings, warnings))
            continue;
        Span messages = relabel_messages(compile->task->arena, other->placed.messages,
                                         other->processor, member->processor);
        if (!messages.data)
            break;
        outcome->err = messages;
        dependencies_add_stored(compile->dependencies, other->placed.dependencies, false);
        return true;
    }
    return false;
}

void family_offer_placed(Compile *compile, Digest warnings, const Outcome *outcome)
{
    Member *member = compile->member;
    if (!member || !member->shares_ir)
        return;
    member->warnings = warnings;
    member->placed = make_offer(compile, span_of(""), outcome);
}

void family_finish(Compile *compile, const Outcome *outcome)
{
    Member *member = compile->member;
    if (member && member->shares_object && outcome)
        member->object = offer_file(compile, compile->front_end.output, outcome);
    if (member)
        advance(member, FINISHED);
}
