/* Hints for LeakSanitizer. In a build without it, they do nothing. */
#ifndef STALLTOP_BASE_LEAKS_H
#define STALLTOP_BASE_LEAKS_H

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* What this thread allocates between the two is never reported. */
#define LEAKS_EXCUSE_BEGIN() __lsan_disable()
#define LEAKS_EXCUSE_END() __lsan_enable()

/* Call it before the program ends by any way other than exit(). */
#define LEAKS_CHECK_NOW() __lsan_do_leak_check()
#else
#define LEAKS_EXCUSE_BEGIN() ((void)0)
#define LEAKS_EXCUSE_END() ((void)0)
#define LEAKS_CHECK_NOW() ((void)0)
#endif

#endif
