/* The operations on values, as users see them. */
#include "ops/values/kernels/interface.h"
#include "ops/values/steps.h"
#include "ops/values/values.h"

#include <float.h>

/* clang-format off */
#define NUMBER(option, text) \
    {.name = (option), .type = PXL_OPTION_NUMBER, .least = -FLT_MAX, .most = FLT_MAX, .help = (text)}
#define WITH \
    {.name = "with", .type = PXL_OPTION_NUMBER_OR_IMAGE, .least = -FLT_MAX, .most = FLT_MAX, \
     .is_required = true, .help = "a number, or an image of the same size"}
/* clang-format on */

#define EXACT_SUMS                                                                       \
    "Integers with whole numbers are exact, and all else is float32. An integer result " \
    "saturates; "                                                                        \
    "type= gives it more room."
#define CHOOSES \
    "Integers are exact. NaN in either gives NaN, or counts as 0 if the result is an integer."

static const pxl_operation operations[] = {
    {
        .name = "convert",
        .summary = "Change the sample type or the pixel format",
        .details = "type= keeps values: it rounds to the nearest, ties to even, and saturates, and "
                   "NaN becomes 0. format= keeps the look: it maps the whole range of one type "
                   "onto that of the other, where a float's is 0 to 1 and a mask is black and "
                   "white. With both, the format comes first. Alpha is dropped, or added as "
                   "opaque. Chroma is repeated or averaged, and YUV goes straight to YUV, with no "
                   "loss where its samples only move.",
        .example = "convert:type=f32",
        .build = pxl_build_convert,
        .traits = PXL_TAKES_PACKED,
        .options =
            {
                {.name = "format",
                 .type = PXL_OPTION_TEXT,
                 .help = "a pixel format, such as gray, rgb24 or nv12"},
                {.name = "matrix",
                 .type = PXL_OPTION_CHOICE,
                 .choices = "bt601|bt709|bt2020",
                 .help =
                     "of YUV, or of the luma that grey is; by default a YUV input's while the "
                     "range "
                     "stays, bt709 for limited range from 1280 wide or 577 high, and else bt601"},
                {.name = "range",
                 .type = PXL_OPTION_CHOICE,
                 .choices = "limited|full",
                 .help =
                     "of YUV; by default a YUV input's, full for the yuvj names, and else limited"},
            },
    },
    {
        .name = "rescale",
        .summary = "Stretch a range of values over the whole range of the type",
        .details = "The whole range of f32 is 0 to 1. Values beyond the ends are clipped, and NaN "
                   "stays NaN or becomes 0. An image's own ends are those of its finite samples, "
                   "channel by channel. Where the ends are equal, only what is above them becomes "
                   "the highest value, so a flat image becomes the lowest.",
        .example = "rescale:percentile=1x99,type=u8",
        .build = pxl_build_rescale,
        .traits = PXL_CHANGES_VALUES,
        .options =
            {
                NUMBER("min", "the value that becomes the lowest; by default the image's least"),
                NUMBER("max",
                       "the value that becomes the highest; by default the image's greatest"),
                {.name = "percentile",
                 .type = PXL_OPTION_LIST,
                 .most = 100,
                 .help = "both ends as exact percentiles, such as 1x99.8; 2 means 2x98"},
            },
    },
    {
        .name = "clamp",
        .summary = "Keep values within limits",
        .details = "NaN stays NaN, or counts as 0 if the result is an integer.",
        .example = "clamp:min=10,max=200",
        .build = pxl_build_clamp,
        .traits = PXL_CHANGES_VALUES,
        .options = {NUMBER("min", "the least value"), NUMBER("max", "the greatest value")},
    },
    {
        .name = "power",
        .summary = "Raise each value to a power",
        .details =
            "The result is f32, within one unit in its last place for exponents from -32 to "
            "32 and three for others. A negative value gives NaN unless the exponent is whole.",
        .example = "power:exponent=0.5",
        .build = pxl_build_power,
        .traits = PXL_CHANGES_VALUES,
        .options = {{.name = "exponent",
                     .type = PXL_OPTION_NUMBER,
                     .least = -FLT_MAX,
                     .most = FLT_MAX,
                     .is_required = true,
                     .help = "2 squares, and 0.5 takes the square root"}},
    },
    {
        .name = "absolute",
        .summary = "Drop the sign of each value",
        .details = "The lowest i16 or i32 saturates, unless type= has room for it.",
        .example = "absolute",
        .build = pxl_build_absolute,
        .traits = PXL_CHANGES_VALUES,
    },
    {
        .name = "invert",
        .summary = "Make the negative",
        .details =
            "As in scikit-image, the type's range is turned over: 255 - v for u8, -1 - v for "
            "signed types and 1 - v for f32. A mask gives its background. CLIJ's invert is "
            "multiply:with=-1.",
        .example = "invert",
        .build = pxl_build_invert,
        .traits = PXL_CHANGES_VALUES,
    },
    {
        .name = "log",
        .summary = "Take the natural logarithm",
        .details = "The result is f32, within one unit in its last place. 0 gives minus infinity, "
                   "and a negative value NaN.",
        .example = "log",
        .build = pxl_build_log,
        .traits = PXL_CHANGES_VALUES,
    },
    {
        .name = "add",
        .summary = "Add a number or an image",
        .details = EXACT_SUMS,
        .example = "add:with=@input,weights=0.5x0.25",
        .build = pxl_build_arithmetic,
        .variant = PXL_ADD,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH,
                    {.name = "weights",
                     .type = PXL_OPTION_LIST,
                     .default_value = "1x1",
                     .least = -MOST_WEIGHT,
                     .most = MOST_WEIGHT,
                     .help = "the factors of the image and of the other"}},
    },
    {
        .name = "subtract",
        .summary = "Subtract a number or an image",
        .details = EXACT_SUMS,
        .example = "subtract:with=100,type=f32",
        .build = pxl_build_arithmetic,
        .variant = PXL_SUBTRACT,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH},
    },
    {
        .name = "multiply",
        .summary = "Multiply by a number or an image",
        .details = EXACT_SUMS,
        .example = "multiply:with=1.5",
        .build = pxl_build_arithmetic,
        .variant = PXL_MULTIPLY,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH},
    },
    {
        .name = "divide",
        .summary = "Divide by a number or an image",
        .details =
            "In float32; type=f32 keeps the fractions. Dividing by 0 gives infinity, which an "
            "integer result saturates, and 0 / 0 gives NaN, which becomes 0 in one.",
        .example = "divide:with=3,type=f32",
        .build = pxl_build_arithmetic,
        .variant = PXL_DIVIDE,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH},
    },
    {
        .name = "minimum-with",
        .summary = "Take the lesser of each value and another",
        .details = CHOOSES,
        .example = "minimum-with:100",
        .build = pxl_build_arithmetic,
        .variant = PXL_MINIMUM,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH},
    },
    {
        .name = "maximum-with",
        .summary = "Take the greater of each value and another",
        .details = CHOOSES,
        .example = "maximum-with:100",
        .build = pxl_build_arithmetic,
        .variant = PXL_MAXIMUM,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH},
    },
    {
        .name = "mask",
        .summary = "Keep the values where another image is not 0, and clear the rest",
        .details = "Labels stay labels, with their numbers. NaN in the other image is not 0.",
        .example = "mask:with=@input",
        .build = pxl_build_arithmetic,
        .variant = PXL_MASK,
        .traits = PXL_CHANGES_VALUES,
        .options = {WITH},
    },
    {
        .name = "compare",
        .summary = "Make a mask of where values are greater than, less than or equal to others",
        .details = "It is exact for any two types, but a number is rounded to float32 for an f32 "
                   "image. NaN is only ever not-equal.",
        .example = "compare:with=100,is=less",
        .build = pxl_build_compare,
        .traits = PXL_CHANGES_VALUES | PXL_REFUSES_COLOR,
        .options = {WITH,
                    {.name = "is",
                     .type = PXL_OPTION_CHOICE,
                     .default_value = "greater",
                     .choices = PXL_COMPARISONS,
                     .help = "what the image is to the other"}},
    },
    {
        .name = "statistics",
        .summary = "Tabulate the count, min, max, mean, std, variance and sum of the values",
        .details = "NaN and infinity are left out, and not counted. The variance is the "
                   "population's. Integers are summed exactly, and floats down to 2^-62 of the "
                   "largest magnitude. Colour has a row for each component.",
        .example = "statistics:percentiles=50x99.5",
        .build = pxl_build_statistics,
        .traits = PXL_GIVES_TABLE,
        .options =
            {{.name = "percentiles",
              .type = PXL_OPTION_LIST,
              .most = 100,
              .help =
                  "more columns, such as p50 for the median; exact, and interpolated as by NumPy"}},
    },
    {
        .name = "histogram",
        .summary = "Tabulate how many samples have each value",
        .details =
            "Each sample counts for the nearest value, and the values run evenly from min to "
            "max. That is clesperanto's way; NumPy puts the outer edges there instead. "
            "Samples beyond them, NaN and infinity are left out. A flat image fills the "
            "first bin. Colour has rows for each component.",
        .example = "histogram:bins=16",
        .build = pxl_build_histogram,
        .traits = PXL_GIVES_TABLE,
        .options =
            {
                {.name = "bins",
                 .type = PXL_OPTION_NUMBER,
                 .default_value = "256",
                 .least = 2,
                 .most = MOST_BINS,
                 .is_integer = true,
                 .help = "the number of values"},
                NUMBER("min", "the first value; by default the image's least"),
                NUMBER("max", "the last value; by default the image's greatest"),
            },
    },
};

const pxl_family pxl_values_family = {"Values", operations, PXL_COUNT(operations)};
