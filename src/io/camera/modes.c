#include "io/camera/modes.h"

#include "base/sized_struct.h"
#include "base/text.h"

#include <errno.h>

/* Ends a list that a faulty driver would not. */
#define MOST_ENTRIES 256

typedef struct listing {
    const pxl_node *node;
    pxl_mode_visitor visit;
    void *user;
    uint32_t code;
    pxl_camera_mode mode;
} listing;

static double rate_of(struct v4l2_fract period)
{
    return period.numerator ? (double)period.denominator / period.numerator : 0;
}

static pxl_status visit_rates(listing *self)
{
    pxl_camera_mode *mode = &self->mode;
    mode->frame_rate = mode->min_frame_rate = 0;
    for (uint32_t index = 0; index < MOST_ENTRIES; index++) {
        struct v4l2_frmivalenum entry = {.index = index,
                                         .pixel_format = self->code,
                                         .width = mode->width,
                                         .height = mode->height};
        if (pxl_node_call(self->node, VIDIOC_ENUM_FRAMEINTERVALS, &entry))
            return index == 0 ? self->visit(self->user, self->code, mode) : PXL_OK;
        const bool is_range = entry.type != V4L2_FRMIVAL_TYPE_DISCRETE;
        mode->frame_rate = rate_of(is_range ? entry.stepwise.min : entry.discrete);
        mode->min_frame_rate = rate_of(is_range ? entry.stepwise.max : entry.discrete);
        PXL_TRY(self->visit(self->user, self->code, mode));
        if (is_range)
            break;
    }
    return PXL_OK;
}

static pxl_status visit_sizes(listing *self)
{
    pxl_camera_mode *mode = &self->mode;
    for (uint32_t index = 0; index < MOST_ENTRIES; index++) {
        struct v4l2_frmsizeenum entry = {.index = index, .pixel_format = self->code};
        if (pxl_node_call(self->node, VIDIOC_ENUM_FRAMESIZES, &entry))
            return index == 0 ? self->visit(self->user, self->code, mode) : PXL_OK;
        const bool is_range = entry.type != V4L2_FRMSIZE_TYPE_DISCRETE;
        mode->width = is_range ? entry.stepwise.max_width : entry.discrete.width;
        mode->height = is_range ? entry.stepwise.max_height : entry.discrete.height;
        mode->min_width = is_range ? entry.stepwise.min_width : mode->width;
        mode->min_height = is_range ? entry.stepwise.min_height : mode->height;
        PXL_TRY(visit_rates(self));
        if (is_range)
            break;
    }
    return PXL_OK;
}

pxl_status pxl_modes_visit(const pxl_node *node, pxl_mode_visitor visit, void *user)
{
    for (uint32_t index = 0; index < MOST_ENTRIES; index++) {
        struct v4l2_fmtdesc entry = {.index = index, .type = node->type};
        const int error = pxl_node_call(node, VIDIOC_ENUM_FMT, &entry);
        if (error == EINVAL)
            break;
        if (error)
            return pxl_node_refusal(error, "list its formats");
        PXL_TRY(visit_sizes(
            &(listing){node, visit, user, entry.pixelformat, pxl_mode_of_code(entry.pixelformat)}));
    }
    return PXL_OK;
}

static pxl_status conclude(pxl_node *node, const char *name, pxl_status status)
{
    pxl_node_close(node);
    return status == PXL_OK ? PXL_OK : PXL_FAIL(status, "%s: %s", name, pxl_last_error());
}

typedef struct caller {
    pxl_camera_mode_fn visit;
    void *user;
} caller;

static pxl_status tell_caller(void *user, uint32_t code, const pxl_camera_mode *mode)
{
    (void)code;
    const caller *theirs = user;
    return theirs->visit(theirs->user, mode);
}

pxl_status pxl_camera_list_modes(const char *name, pxl_camera_mode_fn visit, void *user)
{
    PXL_REQUIRE(name);
    PXL_REQUIRE(visit);
    pxl_node node;
    pxl_status status = pxl_node_open(&node, name);
    if (status == PXL_OK)
        status = pxl_modes_visit(&node, tell_caller, &(caller){visit, user});
    return conclude(&node, name, status);
}

/* Freeing buffers that we never had does nothing, and is refused if another has some. */
static bool is_busy(const pxl_node *node)
{
    struct v4l2_requestbuffers none = {.type = node->type, .memory = V4L2_MEMORY_MMAP};
    return pxl_node_call(node, VIDIOC_REQBUFS, &none) == EBUSY;
}

static pxl_status describe(const pxl_node *node, pxl_camera_info *info, pxl_camera_mode *mode)
{
    pxl_setting setting;
    PXL_TRY(pxl_setting_read(node, &setting));
    pxl_camera_info ours = {.busy = is_busy(node),
                            .stride = (uint64_t)setting.layout.pitches[0],
                            .range = setting.layout.range,
                            .matrix = setting.layout.matrix};
    const struct v4l2_capability *about = &node->about;
    pxl_append(ours.model, sizeof ours.model, "%.*s", (int)sizeof about->card, about->card);
    pxl_append(ours.driver, sizeof ours.driver, "%.*s", (int)sizeof about->driver, about->driver);
    pxl_append(ours.bus, sizeof ours.bus, "%.*s", (int)sizeof about->bus_info, about->bus_info);
    PXL_TRY(pxl_struct_write(info, &ours, sizeof ours, "pxl_camera_info"));
    return mode ? pxl_struct_write(mode, &setting.mode, sizeof setting.mode, "pxl_camera_mode")
                : PXL_OK;
}

pxl_status pxl_camera_describe(const char *name, pxl_camera_info *info, pxl_camera_mode *mode)
{
    PXL_REQUIRE(name);
    PXL_REQUIRE(info);
    pxl_node node;
    pxl_status status = pxl_node_open(&node, name);
    if (status == PXL_OK)
        status = describe(&node, info, mode);
    return conclude(&node, name, status);
}
