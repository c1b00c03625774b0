/* The module is optimised whole and cut into pieces, and those that the cache lacks are compiled.
 * The object is always assembled from fragments, so its bytes cannot depend on which of them were
 * stored or how the others were batched. */
#include "clang/kernels.h"

#include "clang/assembly.h"
#include "clang/batches.h"
#include "clang/difference.h"

#include <sys/stat.h>
#include <unistd.h>

/* In bytes of unoptimised bitcode. Below it, starting clang once more would show. */
#define SMALLEST_MODULE 32768

/* Any other of LLVM's options might add a pass that works across functions. */
static const char *const known_llvm_options[] = {"amdgpu-internalize-symbols",
                                                 "amdhsa-code-object-version=",
                                                 "amdgpu-early-inline-all",
                                                 "amdgpu-function-calls",
                                                 "amdgpu-unroll-threshold-",
                                                 "amdgpu-coerce-illegal-types",
                                                 "enable-post-misched",
                                                 "lsr-drop-solution",
                                                 "inline-threshold=",
                                                 "unroll-threshold=",
                                                 NULL};

/* These add sections or symbols that describe all functions together. */
static const char *const options_for_whole_modules[] = {
    "-debug-info-kind=", "-Rpass=", "-msave-temp-labels", "-no-integrated-as", NULL};

static const char *find_barring_option(Arena *arena, const FrontEnd *front_end)
{
    FOR_EACH (const char, word, front_end->options)
        if (words_have_prefix_of(options_for_whole_modules, word))
            return word;
    FOR_EACH (const char, value, front_end_values(arena, front_end, WORDS("-mllvm")))
        if (!words_have_prefix_of(known_llvm_options, value + strspn(value, "-")))
            return value;
    return NULL;
}

bool kernels_may_be_split(const Compile *compile, const char *ir)
{
    Task *task = compile->task;
    const FrontEnd *front_end = &compile->front_end;
    struct stat status;
    if (!g_str_equal(front_end->action, "-emit-obj") || front_end->constraints & NEEDS_RESUMING ||
        !words_contain(words_of(front_end_values(task->arena, front_end, WORDS("-triple"))),
                       "amdgcn-amd-amdhsa") ||
        stat(ir, &status) != 0 || status.st_size < SMALLEST_MODULE)
        return false;
    const char *option = find_barring_option(task->arena, front_end);
    if (option)
        task_note(task, "its kernels are compiled together, because of %s", option);
    return !option;
}

typedef struct {
    Task *task;
    Resumption *resumption;
    bool ignores_cache;
    Pieces pieces;
    OwnSections own_sections;
    Memo options; /* its key has all but the piece */
    GHashTable *compiled;
    guint most_batches;
    bool is_misunderstood; /* the code generator's output is not as expected */
} Split;

static bool replay(Split *split, Digest key, Outcome *stored)
{
    Memo memo = split->options;
    memo.key = digest_join(memo.key, key);
    if (split->ignores_cache || !memo_replay(split->task, &memo, stored))
        return false;
    dependencies_add_stored(split->resumption->dependencies, memo.dependencies, false);
    return true;
}

static void record(const Split *split, const Batch *batch, Digest key, Outcome outcome)
{
    Memo memo = split->options;
    memo.key = digest_join(memo.key, key);
    memo_record(split->task, &memo, batch->resumption.dependencies, &outcome);
}

/* An entry holds `callees` and then the fragment. */
static void load(Split *split, Piece *piece)
{
    Outcome stored;
    size_t lead = sizeof piece->callees;
    if (replay(split, piece->key, &stored) && span_read(stored.out, 0, &piece->callees, lead)) {
        piece->fragment = (Span){stored.out.data + lead, stored.out.size - lead};
        piece->warnings = stored.err;
    }
}

static void store(const Split *split, const Batch *batch, Piece *piece)
{
    Arena *arena = split->task->arena;
    GPtrArray *warnings = arena_list(arena);
    FOR_EACH (Warning, warning, batch->resumption.warnings)
        if (g_str_equal(warning->function, piece->name))
            g_ptr_array_add(warnings, warning);
    piece->warnings = resume_save_warnings(arena, warnings);
    pieces_digest_callees(&split->pieces, piece, &piece->callees);
    g_autoptr(GString) bytes =
        g_string_new_len((const char *)&piece->callees, sizeof piece->callees);
    g_string_append_len(bytes, piece->fragment.data, (gssize)piece->fragment.size);
    record(split, batch, piece->key,
           (Outcome){.out = {bytes->str, bytes->len}, .err = piece->warnings});
}

/* Forgets the fragment of each piece whose callees now have other code. Gives the pieces that lack
 * one, without their callees, which a batch has anyway. */
static GPtrArray *find_missing(const Split *split)
{
    GPtrArray *missing = arena_list(split->task->arena);
    GHashTable *called = arena_set(split->task->arena);
    FOR_EACH (Piece, piece, split->pieces.list) {
        Digest callees;
        if (pieces_digest_callees(&split->pieces, piece, &callees) &&
            !digest_equal(callees, piece->callees))
            piece->fragment = (Span){NULL, 0};
        FOR_EACH (IrEntity, member, piece->closure)
            if (!piece->fragment.data && member->kind == IR_FUNCTION && member != piece->function)
                g_hash_table_add(called, member);
    }
    FOR_EACH (Piece, piece, split->pieces.list)
        if (!piece->fragment.data && !g_hash_table_contains(called, piece->function))
            g_ptr_array_add(missing, piece);
    return missing;
}

/* A function that is compiled again, beside other callers, must come out the same. */
static bool take_fragments(Split *split, const Batch *batch)
{
    Arena *arena = split->task->arena;
    GPtrArray *fresh = arena_list(arena);
    for (guint i = 0; i < batch->included->len; i++) {
        Piece *piece = batch->included->pdata[i];
        if (!batch->fragments ||
            (piece->fragment.data &&
             difference_find(arena, piece->fragment, batch->fragments[i]).line))
            return false;
        if (!piece->fragment.data)
            g_ptr_array_add(fresh, piece);
        piece->fragment = batch->fragments[i];
    }
    FOR_EACH (Piece, piece, fresh)
        store(split, batch, piece);
    return batch->fragments;
}

/* Gives the frame, or NULL. */
static const Generated *compile_pieces(Split *split, GPtrArray *missing)
{
    GPtrArray *batches = batches_plan(split->task, &split->pieces, missing);
    Batch *frame = batches->pdata[0];
    assembly_ask_layout(&split->pieces, split->own_sections, frame->module);
    split->most_batches = MAX(split->most_batches, batches->len);
    FOR_EACH (const Batch, batch, batches)
        FOR_EACH (Piece, piece, batch->included) {
            Digest callees;
            if (!pieces_digest_callees(&split->pieces, piece, &callees))
                piece->fragment = (Span){NULL, 0};
            g_hash_table_add(split->compiled, piece);
        }
    if (!batches_run(split->task, split->resumption, &split->pieces, batches))
        return NULL;
    FOR_EACH (const Batch, batch, batches)
        split->is_misunderstood = split->is_misunderstood || !take_fragments(split, batch);
    return split->is_misunderstood ? NULL : &frame->generated;
}

static Digest key_when_shifted(const Piece *piece)
{
    return digest_join(digest_join(piece->key, piece->callees), (Digest){piece->shift, 0});
}

static bool compile_shifted(Split *split, GPtrArray *missing)
{
    GPtrArray *batches = batches_plan(split->task, &split->pieces, missing);
    FOR_EACH (const Batch, batch, batches)
        FOR_EACH (const Piece, piece, batch->wanted)
            assembly_ask_shift(piece, batch->module);
    if (!batches_run(split->task, split->resumption, &split->pieces, batches))
        return false;
    FOR_EACH (const Batch, batch, batches) {
        split->is_misunderstood |= !batch->fragments;
        for (guint i = 0; batch->fragments && i < batch->included->len; i++) {
            Piece *piece = batch->included->pdata[i];
            if (!g_ptr_array_find(batch->wanted, piece, NULL))
                continue;
            piece->shifted = batch->fragments[i];
            record(split, batch, key_when_shifted(piece),
                   (Outcome){.out = piece->shifted, .err = span_of("")});
        }
    }
    return !split->is_misunderstood;
}

/* The first try shows where each function goes. */
static bool assemble(Split *split, const Generated *frame, Span *object)
{
    *object = assembly_build(&split->pieces, frame, split->own_sections);
    GPtrArray *missing = arena_list(split->task->arena);
    bool shifts_any = false;
    FOR_EACH (Piece, piece, split->pieces.list) {
        Outcome stored;
        shifts_any |= piece->shift != 0;
        if (piece->shift && replay(split, key_when_shifted(piece), &stored))
            piece->shifted = stored.out;
        else if (piece->shift)
            g_ptr_array_add(missing, piece);
    }
    if (object->data && missing->len && !compile_shifted(split, missing))
        return false;
    if (object->data && shifts_any)
        *object = assembly_build(&split->pieces, frame, split->own_sections);
    split->is_misunderstood = !object->data;
    return object->data;
}

/* A further round is for the callers of a function whose code has turned out to be new. */
static bool build_object(Split *split, Span *object)
{
    FOR_EACH (Piece, piece, split->pieces.list)
        load(split, piece);
    const Generated *frame = compile_pieces(split, find_missing(split));
    for (GPtrArray *missing; frame && (missing = find_missing(split))->len;)
        frame = compile_pieces(split, missing);
    return frame && assemble(split, frame, object);
}

static void report(const Split *split)
{
    Arena *arena = split->task->arena;
    guint kernels = 0, reused = 0, batches = split->most_batches;
    FOR_EACH (const Piece, piece, split->pieces.list) {
        kernels += piece->is_kernel;
        reused += piece->is_kernel && !g_hash_table_contains(split->compiled, piece);
        g_ptr_array_extend(split->resumption->warnings,
                           resume_load_warnings(arena, piece->warnings), NULL, NULL);
    }
    task_note(split->task, "reused %u of %u kernels%s", reused, kernels,
              batches > 1 ? arena_format(arena, ", and compiled the rest in %u batches", batches)
                          : "");
}

static bool generate_whole(Split *split, const char *optimised, const char *reason)
{
    task_note(split->task, "its kernels are compiled together, since it has %s", reason);
    return resume_run(split->task, split->resumption, STAGE_CODE_GENERATOR, WORDS("-emit-obj"),
                      optimised, split->resumption->front_end->output);
}

/* The key leaves out the options that name the source, so that files share their kernels. */
static bool generate_by_pieces(Compile *compile, Resumption *resumption, const char *optimised)
{
    Task *task = compile->task;
    Arena *arena = task->arena;
    const FrontEnd *front_end = &compile->front_end;
    Words options =
        words_of(front_end_words(arena, front_end, NOT_FOR_BACK_END | NOT_FOR_PREAMBLE));
    Split split = {task,
                   resumption,
                   compile->ignores_cache,
                   .own_sections = {words_contain(options, "-ffunction-sections"),
                                    words_contain(options, "-fdata-sections")},
                   .options = memo_for(task, options, WORDS("fragment"), NULL),
                   .compiled = arena_set(arena)};
    Span text;
    if (!file_read(arena, optimised, &text, NULL))
        return false;
    const char *tie = pieces_find(arena, text, &split.pieces);
    if (tie)
        return generate_whole(&split, optimised, tie);
    Span object;
    if (!build_object(&split, &object))
        return split.is_misunderstood &&
               generate_whole(&split, optimised, "code that Gantry cannot take apart");
    report(&split);
    return file_write(front_end->output, object, NULL);
}

bool kernels_compile(Compile *compile, Resumption *resumption, const char *ir)
{
    const char *optimised = task_temporary(compile->task, "ll");
    bool succeeded = resume_run(compile->task, resumption, STAGE_OPTIMISER,
                                WORDS("-emit-llvm", "-emit-llvm-uselists"), ir, optimised) &&
                     generate_by_pieces(compile, resumption, optimised);
    unlink(optimised);
    return succeeded;
}
