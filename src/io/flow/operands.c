/* The images that steps name and do not make: a frame's channels, and files. */
#include "io/flow/flow.h"

#include "io/file_list.h"
#include "io/name_template.h"
#include "io/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *name_at(const pxl_flow *flow, size_t index)
{
    return pxl_pipeline_wanted_image(flow->checker, index);
}

static pxl_status check_file_name(const char *name)
{
    unsigned fields;
    PXL_TRY(pxl_template_check(name, &fields));
    if (fields & ~(PXL_FIELD_NAME | PXL_FIELD_DIR | PXL_FIELD_STREAM))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "its name may hold only {name}, {dir} and {stream}");
    if (strcmp(name, "-") == 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "it must be a file, and not standard input");
    return PXL_OK;
}

static bool is_kept_as(const char *step, const char *name)
{
    for (const char *as = step; (as = strstr(as, "as=")); as++) {
        const char *value = as + strlen("as=") + (as[strlen("as=")] == '@');
        if (as > step && strchr(":,", as[-1]) && strcspn(value, ",") == strlen(name) &&
            strncmp(value, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

/* Whether it would mean something with an @ in front. */
static bool lacks_its_at(const pxl_flow *flow, const char *name)
{
    for (size_t i = 0; i < flow->step_count; i++)
        if (is_kept_as(flow->steps[i], name))
            return true;
    return strcmp(name, "input") == 0 ||
           (name[0] == 'c' && name[1] && !name[1 + strspn(name + 1, "0123456789")]);
}

pxl_status pxl_flow_check_operands(const pxl_flow *flow)
{
    const char *name;
    for (size_t i = 0; (name = name_at(flow, i)); i++) {
        if (*name != '@' && check_file_name(name) != PXL_OK)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image '%s': %s", name, pxl_last_error());
        if (lacks_its_at(flow, name))
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "the image '%s': did you mean @%s? For a file of this name, write ./%s",
                            name, name, name);
    }
    return PXL_OK;
}

static pxl_status expand(const char *name, const pxl_origin *origin, uint64_t stream,
                         char path[PXL_PATH_SIZE])
{
    return pxl_template_expand(name, &(pxl_name_values){.origin = origin, .stream = stream}, path);
}

static pxl_status read_only_frame(pxl_source *source, const char *path, pxl_frame **frame)
{
    PXL_TRY(pxl_source_read(source, frame));
    pxl_frame *second;
    const pxl_status status = pxl_source_read(source, &second);
    pxl_frame_release(&second);
    if (status == PXL_END)
        return PXL_OK;
    pxl_frame_release(frame);
    PXL_TRY(status);
    return PXL_FAIL(
        PXL_ERROR_UNSUPPORTED,
        "%s has several frames, and one must serve them all; to pair frames, write both "
        "series to folders (-o DIR/%%04d.tif) and name the image as DIR/{name}.tif",
        path);
}

static void clear_operand(pxl_flow_operand *operand)
{
    pxl_image_destroy(&operand->slice);
    pxl_frame_release(&operand->copy);
    pxl_frame_release(&operand->file);
    free(operand->path);
    *operand = (pxl_flow_operand){0};
}

static pxl_status load(pxl_flow *flow, pxl_flow_operand *operand, const char *path)
{
    clear_operand(operand);
    operand->path = strdup(path);
    if (!operand->path)
        return PXL_OUT_OF_MEMORY("a name");
    /* Reading is cancelled along with writing. */
    const pxl_cancel *cancel = &flow->results[0].sinks[0]->file.cancel;
    const pxl_source_options options = {.struct_size = sizeof options,
                                        .cancel = cancel->asked,
                                        .user = cancel->user,
                                        .external_above = pxl_flow_most_on_host(flow)};
    pxl_source *source;
    pxl_status status = pxl_source_open(path, &options, &source);
    if (status == PXL_OK)
        status = read_only_frame(source, path, &operand->file);
    pxl_source_close(&source);
    return status == PXL_OK ? PXL_OK : PXL_FAIL(status, "a step's image: %s", pxl_last_error());
}

/* A file with the frame's number of channels serves each channel with its own. */
static pxl_status find_in_file(const pxl_flow_operand *operand, const pxl_frame *frame,
                               uint32_t channel, const pxl_image **image)
{
    const uint32_t more = operand->file->more_channel_count;
    if (more > 0 && more != frame->more_channel_count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "%s has %" PRIu32 " channels, and the input %" PRIu32
                        "; a step's image has one, or as many as the input",
                        operand->path, more + 1, frame->more_channel_count + 1);
    *image = pxl_frame_image(operand->copy ? operand->copy : operand->file, more > 0 ? channel : 0);
    return PXL_OK;
}

/* Null leaves it to the pipeline, which takes a component. */
static pxl_status find_channel(const char *name, const pxl_frame *frame, const pxl_image **image)
{
    const unsigned long channel = strtoul(name + strlen("@c"), NULL, 10);
    if (frame->more_channel_count == 0)
        return PXL_OK;
    if (channel > frame->more_channel_count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "there is no %s; it has %" PRIu32 " channels, and they count from 0", name,
                        frame->more_channel_count + 1);
    *image = pxl_frame_image(frame, channel);
    return PXL_OK;
}

static uint64_t depth_of(const pxl_image *image)
{
    pxl_image_desc layout = {.struct_size = sizeof layout};
    pxl_image_describe(image, &layout);
    return layout.depth;
}

static pxl_status make_operands(pxl_flow *flow)
{
    size_t count = 0;
    while (name_at(flow, count))
        count++;
    flow->operands = calloc(count + 1, sizeof *flow->operands);
    flow->operand_count = flow->operands ? count : 0;
    return flow->operands ? PXL_OK : PXL_OUT_OF_MEMORY("the steps' images");
}

pxl_status pxl_flow_load_operands(pxl_flow *flow, const pxl_frame *frame)
{
    if (!flow->operands)
        PXL_TRY(make_operands(flow));
    for (size_t i = 0; i < flow->operand_count; i++) {
        pxl_flow_operand *operand = &flow->operands[i];
        const char *name = name_at(flow, i);
        char path[PXL_PATH_SIZE];
        if (*name == '@')
            continue;
        PXL_TRY(expand(name, &frame->facts.file, frame->facts.info.stream, path));
        const bool is_new = !operand->file || strcmp(path, operand->path) != 0;
        if (is_new)
            PXL_TRY(load(flow, operand, path));
        /* One whose name follows the input may serve only this frame. */
        if (!is_new || strcmp(path, name) == 0)
            pxl_flow_copy_to_device(flow, operand);
    }
    return PXL_OK;
}

pxl_status pxl_flow_supply(pxl_flow *flow, const pxl_frame *frame, uint32_t channel, bool by_slice,
                           uint64_t slice)
{
    for (size_t i = 0; i < flow->operand_count; i++) {
        pxl_flow_operand *operand = &flow->operands[i];
        const char *name = name_at(flow, i);
        const pxl_image *image = NULL;
        pxl_image_destroy(&operand->slice);
        PXL_TRY(*name == '@' ? find_channel(name, frame, &image)
                             : find_in_file(operand, frame, channel, &image));
        if (image && by_slice && depth_of(image) == frame->layout.depth)
            PXL_TRY(pxl_view_slices(image, slice, 1, &operand->slice));
        PXL_TRY(
            pxl_pipeline_set_image(flow->pipeline, name, operand->slice ? operand->slice : image));
    }
    return PXL_OK;
}

void pxl_flow_clear_operands(pxl_flow *flow)
{
    for (size_t i = 0; i < flow->operand_count; i++)
        clear_operand(&flow->operands[i]);
    free(flow->operands);
}

typedef struct listing {
    const pxl_flow *flow;
    uint64_t stream;
    pxl_path_fn visit;
    void *user;
} listing;

static pxl_status list_for_origin(const listing *self, const pxl_origin *origin)
{
    const char *name;
    char path[PXL_PATH_SIZE];
    for (size_t i = 0; (name = name_at(self->flow, i)); i++) {
        if (*name == '@')
            continue;
        PXL_TRY(expand(name, origin, self->stream, path));
        PXL_TRY(pxl_source_list_files(path, NULL, self->visit, self->user));
    }
    return PXL_OK;
}

static pxl_status list_for_file(void *user, const char *path)
{
    pxl_origin origin;
    pxl_origin_of_file(path, &origin);
    return list_for_origin(user, &origin);
}

pxl_status pxl_flow_list_files(const pxl_flow *flow, const char *source_name,
                               const pxl_source_options *options, pxl_path_fn visit, void *user)
{
    PXL_REQUIRE(flow);
    PXL_REQUIRE(source_name);
    PXL_REQUIRE(visit);
    pxl_source_options source;
    PXL_TRY(pxl_source_options_read(&source, options));
    listing self = {flow, source.stream, visit, user};
    if (!name_at(flow, 0))
        return PXL_OK;
    if (pxl_is_sequence(source_name))
        return pxl_source_list_files(source_name, options, list_for_file, &self);
    pxl_origin origin;
    pxl_origin_of_input(source_name, &origin);
    return list_for_origin(&self, &origin);
}
