/* The mode that a camera is in, as its driver gives it, and how its frames then lie in memory. */
#ifndef PXL_IO_CAMERA_SETTING_H
#define PXL_IO_CAMERA_SETTING_H

#include "io/camera/node.h"
#include "io/frame.h"

typedef struct pxl_setting {
    uint32_t code;
    pxl_camera_mode mode;
    pxl_rate rate;         /* zero if the driver does not say */
    pxl_image_desc layout; /* with every pitch, and no planes */
    uint32_t field;
    /* A buffer is one part for the whole frame, or a part for each plane. */
    unsigned part_count;
    uint64_t part_sizes[PXL_MAX_PLANES];
} pxl_setting;

/* A mode with only what the code tells. */
pxl_camera_mode pxl_mode_of_code(uint32_t code);

/* For a mode that is MJPEG or has a format: its name, as --format spells it. Otherwise null. */
const char *pxl_mode_name(const pxl_camera_mode *mode);

pxl_status pxl_setting_read(const pxl_node *node, pxl_setting *setting);

/* Both are requests, which a driver may answer with anything: read the setting afterwards. */
pxl_status pxl_setting_ask_format(const pxl_node *node, uint32_t code, uint64_t width,
                                  uint64_t height);
pxl_status pxl_setting_ask_rate(const pxl_node *node, double frame_rate);

/* Refuses what cannot be read as frames. */
pxl_status pxl_setting_check(const pxl_setting *setting);

/* The bytes of a part from its first pixel to its last or, if `padded`, to the end of that row. */
uint64_t pxl_setting_extent(const pxl_setting *setting, unsigned part, bool padded);

#endif
