/* The table of operations, and what their `build` functions share. */
#include "ops/operation.h"

#include "base/sized_struct.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

extern const pxl_family pxl_values_family;
extern const pxl_family pxl_linear_family;
extern const pxl_family pxl_rank_family;
extern const pxl_family pxl_geometry_family;
extern const pxl_family pxl_masks_family;
extern const pxl_family pxl_distance_family;
extern const pxl_family pxl_labels_family;
extern const pxl_family pxl_measure_family;

static const pxl_family *const families[] = {
    &pxl_linear_family, &pxl_rank_family,     &pxl_values_family, &pxl_geometry_family,
    &pxl_masks_family,  &pxl_distance_family, &pxl_labels_family, &pxl_measure_family,
};

const pxl_operation *pxl_operation_at(size_t index, const pxl_family **family)
{
    for (size_t i = 0; i < PXL_COUNT(families); index -= families[i++]->count) {
        if (index >= families[i]->count)
            continue;
        if (family)
            *family = families[i];
        return &families[i]->operations[index];
    }
    return NULL;
}

size_t pxl_option_count(const pxl_operation *operation)
{
    size_t count = 0;
    while (count < PXL_MOST_OPTIONS && operation->options[count].name)
        count++;
    return count;
}

pxl_status pxl_operation_describe(size_t index, pxl_operation_info *info)
{
    PXL_REQUIRE(info);
    const pxl_family *family;
    const pxl_operation *operation = pxl_operation_at(index, &family);
    if (!operation)
        return PXL_END;
    const pxl_operation_info own = {.name = operation->name,
                                    .family = family->name,
                                    .summary = operation->summary,
                                    .details = operation->details ? operation->details : "",
                                    .example = operation->example,
                                    .option_count = pxl_option_count(operation),
                                    .gives_table = operation->traits & PXL_GIVES_TABLE};
    return pxl_struct_write(info, &own, sizeof own, "pxl_operation_info");
}

pxl_status pxl_operation_find(const char *name, size_t *index)
{
    PXL_REQUIRE(name);
    PXL_REQUIRE(index);
    pxl_suggestion suggestion = {.wanted = name};
    const pxl_operation *operation;
    for (*index = 0; (operation = pxl_operation_at(*index, NULL)); ++*index) {
        if (strcmp(operation->name, name) == 0)
            return PXL_OK;
        pxl_suggestion_offer(&suggestion, operation->name);
    }
    if (suggestion.best)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown step '%.100s'; did you mean '%s'?", name,
                        suggestion.best);
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown step '%.100s'; 'pixlane ops' lists them", name);
}

pxl_status pxl_option_describe(size_t operation, size_t index, pxl_option_info *info)
{
    PXL_REQUIRE(info);
    const pxl_operation *owner = pxl_operation_at(operation, NULL);
    if (!owner)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "there is no operation %zu", operation);
    if (index >= pxl_option_count(owner))
        return PXL_END;
    const pxl_option *option = &owner->options[index];
    const bool is_bounded = option->least != 0 || option->most != 0;
    const pxl_option_info own = {.name = option->name,
                                 .help = option->help,
                                 .default_value = option->default_value,
                                 .choices = option->choices,
                                 .min = is_bounded ? option->least : -INFINITY,
                                 .max = is_bounded ? option->most : INFINITY,
                                 .type = option->type,
                                 .is_integer = option->is_integer,
                                 .is_required = option->is_required};
    return pxl_struct_write(info, &own, sizeof own, "pxl_option_info");
}

const pxl_value *pxl_step_value(const pxl_step *step, const char *name)
{
    static const pxl_value absent;
    for (size_t i = 0; i < pxl_option_count(step->operation); i++)
        if (strcmp(step->operation->options[i].name, name) == 0)
            return &step->values[i];
    return &absent;
}

void pxl_step_axes(const pxl_step *step, const char *name, double untouched, double axes[3])
{
    const pxl_value *value = pxl_step_value(step, name);
    for (unsigned axis = 0; axis < 3; axis++) {
        const bool is_flat = axis == 2 && step->input->shape.size[2] == 1;
        if (value->count == 1)
            axes[axis] = is_flat ? untouched : value->numbers[0];
        else
            axes[axis] = axis < value->count ? value->numbers[axis] : untouched;
    }
}

static bool is_one_slice_of(const pxl_shape *part, const pxl_shape *stack)
{
    return part->size[0] == stack->size[0] && part->size[1] == stack->size[1] && part->size[2] == 1;
}

pxl_status pxl_step_check_alike(const pxl_step *step, const char *name)
{
    const pxl_stage *image = pxl_step_value(step, name)->image;
    const pxl_shape *own = &step->input->shape;
    if (!image)
        return PXL_OK;
    if (memcmp(image->shape.size, own->size, sizeof own->size) != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image is %s and '%s' is %s; %s",
                        pxl_size_of(own).text, name, pxl_size_of(&image->shape).text,
                        is_one_slice_of(&image->shape, own)
                            ? "to use it for every slice, add --per-slice"
                            : "crop or resize one to match");
    if (image->shape.channels != 1 && image->shape.channels != own->channels)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "'%s' has %u channels and the image has %u; choose one with @c0, @c1 …, or "
                        "use convert:format=gray",
                        name, image->shape.channels, own->channels);
    return PXL_OK;
}

pxl_status pxl_add_operation(pxl_graph *graph, const char *name, const pxl_stage *input,
                             const pxl_stage *image, const pxl_stage **result)
{
    size_t index;
    PXL_TRY(pxl_operation_find(name, &index));
    const pxl_step step = {graph, pxl_operation_at(index, NULL), input, .values[0].image = image};
    return step.operation->build(&step, result);
}

pxl_size_text pxl_size_of(const pxl_shape *shape)
{
    pxl_size_text size = {""};
    for (unsigned axis = 0; axis < (shape->size[2] > 1 ? 3 : 2); axis++)
        pxl_append(size.text, sizeof size.text, "%s%" PRId64, axis ? "x" : "", shape->size[axis]);
    return size;
}
