/* Turning a TIFF's stored samples into ours. */
#ifndef PXL_IO_TIFF_SAMPLES_H
#define PXL_IO_TIFF_SAMPLES_H

#include "io/tiff/page.h"

/* Positions and steps count samples. */
typedef struct pxl_sample_run {
    const uint8_t *from;
    uint64_t first;
    uint64_t from_step;
    bool is_swapped;
    uint8_t *to;
    uint64_t to_step;
    uint64_t count;
} pxl_sample_run;

typedef struct pxl_tiff_palette {
    const uint16_t *colors[3];
    unsigned shift; /* that leaves 8 bits */
} pxl_tiff_palette;

/* Whether only the byte order can differ from ours. Then a run may be converted in place. */
bool pxl_tiff_is_native(const pxl_tiff_form *form);

/* Fails for a value that our type cannot hold. */
pxl_status pxl_tiff_convert(const pxl_tiff_form *form, const pxl_sample_run *run);

/* Makes an RGB pixel of each sample. */
void pxl_tiff_look_up(const pxl_tiff_form *form, const pxl_tiff_palette *palette,
                      const pxl_sample_run *run);

/* Divides our pixels' colours by their alpha. */
void pxl_tiff_unmultiply(const pxl_tiff_form *form, uint8_t *pixels, uint64_t count);

#endif
