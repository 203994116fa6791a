#include "ops/random_step.h"

#include "base/checked.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

#define ADD(...) pxl_append(text, STEP_TEXT_SIZE, __VA_ARGS__)

static double fraction(uint64_t *seed)
{
    return random_below(seed, 1000) / 1000.0;
}

/* Mostly small, so that a case is quick; `may_be_large` lets it pass the image's sides. */
static double draw_number(const pxl_option_info *option, uint64_t *seed, bool may_be_large)
{
    const double reach = may_be_large && random_below(seed, 3) == 0 ? 90 : 4.5;
    const double least = fmax(option->min, random_below(seed, 3) ? 0 : -reach);
    const double number = least + fraction(seed) * (fmin(option->max, least + reach) - least);
    return option->is_integer || random_below(seed, 4) == 0 ? fmax(floor(number), option->min)
                                                            : number;
}

static void draw_axes(const pxl_option_info *option, uint64_t *seed, char *text)
{
    const unsigned count = 1 + random_below(seed, 3);
    const unsigned large = random_below(seed, 3);
    for (unsigned i = 0; i < count; i++)
        ADD("%s%.6g", i ? "x" : "", draw_number(option, seed, count > 1 && i == large));
}

/* Weights, a range, or the rows of a matrix. */
static void draw_list(const pxl_option_info *option, uint64_t *seed, char *text)
{
    static const unsigned counts[] = {2, 2, 6, 12};
    const unsigned count = counts[random_below(seed, PXL_COUNT(counts))];
    for (unsigned i = 0; i < count; i++)
        ADD("%s%.6g", i ? "x" : "",
            count == 2 ? draw_number(option, seed, i == 1) : 2.4 * fraction(seed) - 1);
}

static void draw_word(const char *words, uint64_t *seed, char *text)
{
    unsigned count = 1;
    for (const char *bar = words; (bar = strchr(bar, '|')); bar++)
        count++;
    for (unsigned skipped = random_below(seed, count); skipped > 0; skipped--)
        words = strchr(words, '|') + 1;
    ADD("%.*s", (int)strcspn(words, "|"), words);
}

static void draw_value(const pxl_option_info *option, uint64_t *seed, char *text)
{
    if (option->type == PXL_OPTION_AXES)
        draw_axes(option, seed, text);
    else if (option->type == PXL_OPTION_LIST)
        draw_list(option, seed, text);
    else if (option->type == PXL_OPTION_CHOICE)
        draw_word(option->choices, seed, text);
    else if (option->type == PXL_OPTION_TEXT)
        draw_word(strcmp(option->name, "format") == 0 ? "gray|gray16le|rgb24|rgba64le|grayf32le|ya8"
                                                      : "yx|xzy|zyx|yzx|zxy|area|centroid_y",
                  seed, text);
    else if (option->type == PXL_OPTION_NUMBER ||
             (option->type == PXL_OPTION_NUMBER_OR_IMAGE && random_below(seed, 2)))
        ADD("%.6g", draw_number(option, seed, true));
    else
        ADD("%s",
            random_below(seed, 4) || strcmp(option->name, "kernel") == 0 ? "other" : "@input");
}

void draw_step(size_t operation, uint64_t *seed, char *text, bool *is_kernel)
{
    pxl_operation_info about = {.struct_size = sizeof about};
    pxl_option_info option = {.struct_size = sizeof option};
    assert_ok(pxl_operation_describe(operation, &about));
    snprintf(text, STEP_TEXT_SIZE, "%s", about.name);
    *is_kernel = false;
    for (size_t i = 0; pxl_option_describe(operation, i, &option) == PXL_OK; i++) {
        if (!option.is_required && random_below(seed, 5) < 2)
            continue;
        ADD("%c%s=", strchr(text, ':') ? ',' : ':', option.name);
        draw_value(&option, seed, text);
        *is_kernel |= strcmp(option.name, "kernel") == 0;
    }
    if (random_below(seed, 4) == 0 && !strstr(text, "type="))
        ADD("%ctype=%s", strchr(text, ':') ? ',' : ':',
            pxl_sample_type_name(PXL_SAMPLE_U8 + random_below(seed, PXL_SAMPLE_F32)));
}
