/* What the kernels that work on values and their host code agree on. */
#ifndef PXL_OPS_VALUES_KERNELS_INTERFACE_H
#define PXL_OPS_VALUES_KERNELS_INTERFACE_H

#include "kernel/tile.h"

#define VALUES_LANES 256

/* A box cut into blocks, one for each group. */
typedef struct block_sweep {
    i32 from[3];
    i32 to[3];
    u32 width_shift; /* a block is 1 << width_shift pixels wide, and at least TILE_STEP */
    u32 rows;        /* a multiple of 4 */
    u32 blocks_across;
    u32 blocks_down;
} block_sweep;

/* What map_samples does with operands a and b, in terms of its `words` w and `numbers` n. */
enum map_action {
    MAP_COPY,
    MAP_FILL,         /* w0 */
    MAP_CLAMP,        /* between the keys w0 and w1 */
    MAP_WITHIN,       /* whether a's key is from w0 to w0 + w1; w2 = 1 reverses that */
    MAP_ABSOLUTE,     /* of an i32, as a u32, or of a float */
    MAP_STRETCH,      /* (a - w0) w1, which fills 32 bits, rounded onto 0 to w2; plus w3 */
    MAP_WHOLE_AFFINE, /* a w0 + w2, within i32 */
    MAP_AFFINE,       /* (a - n0) n1 + n2 */
    MAP_RESCALE,      /* (a n3 - n0) / n1, clipped to 0 to 1, onto 0 to n4; plus n2 */
    MAP_POWER,        /* n0 */
    MAP_SQUARE,
    MAP_ROOT,
    MAP_LOG,
    MAP_SUM, /* a n0 + b n1. From here on there is a b, which is w3 if it is not an image. */
    MAP_PRODUCT,
    MAP_QUOTIENT,
    MAP_WHOLE_SUM, /* a w0 + b w1, within i32 */
    MAP_EXACT_SUM, /* a w0 + b w1 + offset, where the weights are i32 */
    MAP_EXACT_PRODUCT,
    MAP_MINIMUM,
    MAP_MAXIMUM,
    MAP_MASK,
    MAP_LOGIC,         /* the bit of w0 that is 1 for foreground in a, plus 2 for it in b */
    MAP_COMPARE,       /* floats: whether their order is among those in w0 */
    MAP_EXACT_COMPARE, /* the same for any types */
};

/* With these, an exact sum stays within 64 bits. */
#define MOST_WEIGHT 0x1p28
#define MOST_CONSTANT 0x1p62

#define ORDER_LESS 1
#define ORDER_EQUAL 2
#define ORDER_GREATER 4
#define ORDER_NONE 8

typedef struct map_recipe {
    i64 offset;
    u32 action;
    u32 operand_types[2]; /* what each is cast to first */
    u32 result_type;      /* what the action gives, which is then cast to the tile's type */
    u32 words[4];
    float numbers[5];
    /* Not 0: an integer a is first replaced by how far its key is above w0, as a u32. */
    u32 is_from_origin;
} map_recipe;

typedef struct map_params {
    block_sweep sweep;
    tile_grid from[2]; /* the type is 0 where there is none */
    tile_grid to;
    map_recipe recipe;
} map_params;

/* The packed plane is buffer 0, and the others follow in the order of its samples. */
typedef struct weave_params {
    block_sweep sweep;
    tile_grid packed;
    tile_grid planes[4];
    u32 count;
    u32 size_shift;
} weave_params;

/* A component of colour, as a field of bits in units that lie side by side. */
typedef struct color_field {
    tile_grid grid;
    u32 unit_bytes;
    u32 first_bit;
    u32 shift_x;
    u32 shift_y;
    u32 opens_plane; /* it is the first of the components that share its bytes */
    u32 closes_plane;
} color_field;

/* Buffers 0 to 2 are read, and 3 to 5 written. */
typedef struct recolor_params {
    block_sweep sweep;
    color_field from[3];
    color_field to[3];
    float weights[3][4]; /* of each component that is read, and then a constant */
    u32 from_highest;
    u32 to_highest;
    u32 to_count;
    u32 unused;
} recolor_params;

/* Sums over an image. Those of 64-bit numbers are kept as the sums of their 32-bit halves. */
enum tally_field {
    TALLY_SUM_LOW,
    TALLY_SUM_HIGH,
    TALLY_SQUARES_LOW,
    TALLY_SQUARES_HIGH,
    TALLY_SKIPPED, /* samples that are not finite */
    TALLY_SUMS,
    TALLY_LEAST = TALLY_SUMS,
    TALLY_GREATEST,
    TALLY_FIELDS,
};

/* Floats are summed in fixed point. If the largest magnitude's last bit is 1, the unit of the sum
 * is 2^-SUM_FRACTION_BITS and that of the squares 2^-SQUARES_FRACTION_BITS. */
#define SUM_FRACTION_BITS 39
#define SQUARES_FRACTION_BITS 16

/* It starts as zeros, and is followed by a u64 for each bin. */
typedef struct tally {
    u64 sums[TALLY_SUMS][2]; /* of the groups' low halves, and of their signed high halves */
    u32 inverted_least;      /* these are keys, of finite samples */
    u32 greatest;
} tally;

typedef struct tally_params {
    block_sweep sweep;
    tile_grid grid;
    u32 finds_extremes;
    u32 adds_up; /* floats need their extremes from an earlier launch */
} tally_params;

typedef struct tally_memory {
    i64 of_lanes[TALLY_FIELDS][VALUES_LANES + 4];
} tally_memory;

/* More bins than this are counted straight into global memory. */
#define MOST_GROUP_BINS 4096
#define MOST_BINS 65536

typedef struct count_params {
    block_sweep sweep;
    tile_grid grid;
    u32 ends[2];       /* the least and the greatest key that count */
    u32 is_tallied[2]; /* that end is the tally's instead */
    u32 bins;
    /* A bin has 1 << key_shift keys. Otherwise the first and last are centred on the ends. */
    u32 is_by_key;
    u32 key_shift;
    u32 copies; /* of the bins in group memory: 0, 1 or 4 */
} count_params;

#endif
