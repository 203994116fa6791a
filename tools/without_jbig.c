/* Takes libjbig's place in the wheel. Debian's libtiff links that library, which is under the GPL,
 * for one kind of fax. With this one, libtiff reports that it cannot decode such a page. */
#include <stdlib.h>

#define UNIMPLEMENTED (7 << 4) /* libjbig's JBG_EIMPL */

/* libtiff passes arguments, which these have no use for. */
#define DOES_NOTHING(name, type, result) \
    type name(void);                     \
    type name(void)                      \
    {                                    \
        return result;                   \
    }

DOES_NOTHING(jbg_dec_init, int, 0)
DOES_NOTHING(jbg_newlen, int, UNIMPLEMENTED)
DOES_NOTHING(jbg_dec_in, int, UNIMPLEMENTED)
DOES_NOTHING(jbg_strerror, const char *, "the wheel has no JBIG; use the .deb or build from source")
DOES_NOTHING(jbg_dec_getsize, unsigned long, 0)
DOES_NOTHING(jbg_dec_getimage, void *, NULL)
DOES_NOTHING(jbg_dec_free, int, 0)

/* pixlane never writes JBIG. */
DOES_NOTHING(jbg_enc_init, int, 0)
DOES_NOTHING(jbg_enc_out, int, 0)
DOES_NOTHING(jbg_enc_free, int, 0)
