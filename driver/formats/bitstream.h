/* Reads LLVM's bitstream, the container of both bitcode and clang's precompiled headers. */
#ifndef GANTRY_FORMATS_BITSTREAM_H
#define GANTRY_FORMATS_BITSTREAM_H

#include "support/files.h"

#define BITSTREAM_BLOCK_KINDS 24

typedef struct Bitstream Bitstream;
struct Bitstream {
    /* The caller sets these four. */
    Arena *arena;
    Span file;
    /* Asked at the start of each block's contents. A block that is not wanted is skipped. */
    bool (*wants_block)(Bitstream *stream, uint64_t block);
    /* Called at the end of each record. Gives false to skip the rest of the block. */
    bool (*take_record)(Bitstream *stream, uint64_t block);

    uint64_t position; /* in bits */
    GArray *record;    /* its code, then its operands */
    bool is_in_full;   /* the record has no abbreviation */
    Span blob;         /* of the last record that had one */
    bool damaged;
    bool finished; /* a callback sets this to skip the outermost blocks that remain */

    GPtrArray *shared_abbreviations[BITSTREAM_BLOCK_KINDS];
    uint64_t described_block;
};

/* Gives false if the file does not start with `magic`, or is damaged. */
bool bitstream_read(Bitstream *stream, uint32_t magic);
/* A number of the current record, or 0 past its end. */
uint64_t bitstream_field(const Bitstream *stream, uint64_t index);

/* These two are for a record that is written in full. The first gives the bits that a number takes
 * there. The second writes one over the bits at `position`, and gives the position after it. */
uint64_t bitstream_width_of(uint64_t number);
uint64_t bitstream_overwrite(char *file, uint64_t position, uint64_t number);

#endif
