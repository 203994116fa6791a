/* What the host tells the kernels that take means and variances over windows. */
#ifndef PXL_OPS_LINEAR_WINDOW_INTERFACE_H
#define PXL_OPS_LINEAR_WINDOW_INTERFACE_H

#include "ops/linear/strip_interface.h"

/* A tally sums up some samples in one to three words. Two can be merged. Only from an exact one is
 * anything ever taken away, so a NaN or a huge value affects only the windows that hold it.
 * Integers are tallied with their sign bit flipped, as unsigned numbers. */
#define TALLY_SUM 0      /* of integers, where it fits a word */
#define TALLY_FLOATS 1   /* a float sum */
#define TALLY_LONG_SUM 2 /* low word, high word */
#define TALLY_SQUARES 3  /* as TALLY_SUM, then the long sum of squares */
/* Floats: one of the samples, the mean less that, and the sum of squares about the mean. */
#define TALLY_CENTRED 4

#define TALLY_WORDS(kind) (1U + ((kind) >= TALLY_LONG_SUM) + ((kind) >= TALLY_SQUARES))
#define TALLY_IS_EXACT(kind) ((kind) != TALLY_FLOATS && (kind) != TALLY_CENTRED)

/* How samples become tallies, and a window's tally a result: a float, or the input's type. */
typedef struct tally_rules {
    u32 kind;
    u32 sign_bit; /* 0 for unsigned integers and floats */
    u32 takes_floats;
    u32 takes_words; /* the samples have 32 bits */
    u32 gives_floats;
    u32 takes_root;
    u32 count;     /* samples in a window; odd */
    float divisor; /* that, or its square for TALLY_SQUARES */
    float reciprocal;
    u32 unused;
} tally_rules;

/* For merging m samples into n, when they are centred: m / (n + m), and n times that. */
typedef struct tally_blend {
    float share;
    float cross;
} tally_blend;

/* A group of `ball` has this many columns, in lines that are a strip's rows with their margins. */
#define BALL_COLUMNS 1024

/* The window's columns at one distance from its centre along x. */
typedef struct ball_column {
    u32 rows;              /* they cross this many of the ball_rows, from the first */
    u32 innermost;         /* the least distance with as many */
    tally_blend blends[2]; /* for the left one, then the right */
} ball_column;

typedef struct ball_row {
    i32 y;
    i32 z;
    tally_blend blend;
} ball_row;

/* Buffer 2 has a ball_column for each distance up to `reach`, and then the rows, longest first. */
typedef struct ball_params {
    strip_layout strips;
    tally_rules rules;
    u32 reach;
    u32 margin;
} ball_params;

/* A lane of `slide` makes this many windows in a row, from a multiple of it in the whole image. */
#define SLIDE_RUN 16
/* On a GPU it does so for this many columns, which are neighbours across the axis. */
#define SLIDE_LANE_COLUMNS(kind) (TALLY_WORDS(kind) < 3 ? 4U : 2U)
/* A run's core is its first window, less this many places at the start. */
#define SLIDE_CORE_INSET(kind) (TALLY_IS_EXACT(kind) ? 0 : SLIDE_RUN - 1)
/* A column's words in group memory. The odd number of vectors avoids bank conflicts. */
#define SLIDE_STAGED_PITCH(run_shift) ((SLIDE_RUN << (run_shift)) + 4)

/* Samples or tallies, by a coordinate along the axis that is filtered, a column across it and the
 * index of a sheet. All is in bytes. */
typedef struct slide_array {
    i64 origin; /* where all three are 0 */
    i64 along;
    i64 across;
    i64 sheet;
    i64 word; /* 0 for samples */
} slide_array;

/* Buffer 2 has the blocks, heads and cores, and 3 the floats 1 / n up to the window's length. */
typedef struct slide_params {
    slide_array from;
    slide_array to;
    /* These three have a tally for each run, at its first coordinate over SLIDE_RUN. */
    slide_array blocks; /* of the first SLIDE_RUN places of its core */
    slide_array cores;  /* of `core_blocks` blocks from there on */
    slide_array heads;  /* of the core's other places, which are the head of the next block */
    tally_rules rules;
    u32 from_bytes;    /* of a sample, as which a tally of one word counts too; otherwise 0 */
    u32 from_sign_bit; /* 0 where it has been flipped already */
    i32 first;         /* the coordinates that `from` has */
    i32 last;
    i32 start; /* and that `to` wants */
    i32 end;
    u32 runs; /* or blocks, where those are being made */
    u32 width;
    u32 unwanted; /* the columns at the start that `to` has no room for */
    u32 sheets;
    u32 is_turned;    /* in `to`, neighbours along the axis lie side by side */
    u32 column_shift; /* log2 of a group's columns, and of its runs */
    u32 run_shift;
    u32 groups_across;
    u32 groups_along;
    i32 offset; /* from a coordinate to the first place of its window */
    u32 length;
    u32 core_blocks; /* 0 where they would not pay */
    float weight;    /* the samples in each tally of `from` */
    u32 unused;
} slide_params;

#endif
