/* The modes that a camera offers, and the choice among them. */
#ifndef PXL_IO_CAMERA_MODES_H
#define PXL_IO_CAMERA_MODES_H

#include "io/camera/setting.h"

/* Rates this close are the same, as 29.97 and 30 are. */
#define PXL_RATE_TOLERANCE 0.005

/* Zero is no wish. */
typedef struct pxl_mode_wish {
    pxl_format format;
    bool mjpeg;
    uint64_t width;
    uint64_t height;
    double frame_rate;
} pxl_mode_wish;

typedef pxl_status (*pxl_mode_visitor)(void *user, uint32_t code, const pxl_camera_mode *mode);

pxl_status pxl_modes_visit(const pxl_node *node, pxl_mode_visitor visit, void *user);

/* Puts the camera in the mode nearest to the wish, and gives what came of it. A camera that already
 * suits is left as it is, with whatever another program has set. */
pxl_status pxl_modes_choose(const pxl_node *node, const pxl_mode_wish *wish, pxl_setting *setting);

#endif
