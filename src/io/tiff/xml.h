/* As much of XML as OME-TIFF needs: a walk through the tags, without a tree. Entities stay as they
 * are written. */
#ifndef PXL_IO_TIFF_XML_H
#define PXL_IO_TIFF_XML_H

#include "io/tiff/quantity.h"

typedef struct pxl_xml_tag {
    pxl_span name; /* without its prefix */
    pxl_span attributes;
    bool opens; /* an empty element's tag does both */
    bool closes;
    const char *after;
} pxl_xml_tag;

/* Moves on to the tag that follows `tag->after`. False at the end, or where the text breaks off. */
bool pxl_xml_next(pxl_xml_tag *tag);

pxl_span pxl_xml_attribute(const pxl_xml_tag *tag, const char *name);

/* What lies between an opening tag and the next tag. */
pxl_span pxl_xml_text(const pxl_xml_tag *tag);

#endif
