/* Linked into a C or C++ player that mentions threads or tmpfile. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __GLIBC__
/* Otherwise each new thread reserves a stack as large as the main thread's limit. */
__attribute__((constructor(101))) static void set_thread_stack_size(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_setattr_default_np(&attributes);
}

/* glibc's version ignores TMPDIR, and a seat has no /tmp. */
__attribute__((weak)) FILE *tmpfile(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/tmpfile-XXXXXX", getenv("TMPDIR"));
    int descriptor = mkstemp(path);
    if (descriptor < 0) return NULL;
    unlink(path);
    return fdopen(descriptor, "w+b");
}
#endif
