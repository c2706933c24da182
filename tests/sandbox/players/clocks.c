/* Replies with the number of calls on this process's own CPU clocks that failed. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    clockid_t clocks[5] = {CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID};
    int failures = !!clock_getcpuclockid(0, &clocks[2]) +
                   !!clock_getcpuclockid(getpid(), &clocks[3]) +
                   !!pthread_getcpuclockid(pthread_self(), &clocks[4]);
    struct timespec value, past = {0, 1};
    for (int index = 0; index < 5; index++) {
        timer_t timer;
        failures += !!clock_gettime(clocks[index], &value) + !!clock_getres(clocks[index], &value) +
                    !!timer_create(clocks[index], NULL, &timer);
    }
    failures += !!clock_nanosleep(clocks[3], TIMER_ABSTIME, &past, NULL) + (clock() <= 0);
    getchar();
    printf("{\"failures\": %d}\n", failures);
    return 0;
}
