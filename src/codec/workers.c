#include "codec/workers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum {
    IDLE_SECONDS = 1
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER;
static pthread_cond_t job_ended = PTHREAD_COND_INITIALIZER;

static struct pool {
    struct worker {
        pthread_t thread;
        enum {
            ABSENT,
            ALIVE,
            ENDED
        } state;
    } workers[WORKERS_MAX];
    bool (*run_one)(void);
    unsigned alive, busy;
    unsigned forks_waiting;
    bool stopping;
} pool;

void workers_lock(void)
{
    pthread_mutex_lock(&lock);
}

void workers_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void workers_await_job(void)
{
    /* A thread cancelled here would die holding the lock. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_wait(&job_ended, &lock);
    pthread_setcancelstate(cancel_state, NULL);
}

static bool run_job(void)
{
    if (pool.forks_waiting)
        return false;
    pool.busy++;
    bool ran = pool.run_one();
    pool.busy--;
    if (ran)
        pthread_cond_broadcast(&job_ended);
    return ran;
}

static bool await_work(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    return pthread_cond_timedwait(&work_came, &lock, &deadline) != ETIMEDOUT;
}

static void *work(void *argument)
{
    struct worker *self = argument;
    pthread_setname_np(pthread_self(), "h5coalesce");
    workers_lock();
    while (!pool.stopping && (run_job() || await_work()))
        continue;
    self->state = ENDED;
    pool.alive--;
    workers_unlock();
    return NULL;
}

/* A job cut short would leave the child half a chunk. */
static void before_fork(void)
{
    workers_lock();
    pool.forks_waiting++;
    while (pool.busy)
        workers_await_job();
}

static void after_fork_in_parent(void)
{
    pool.forks_waiting--;
    pthread_cond_broadcast(&work_came);
    workers_unlock();
}

static void after_fork_in_child(void)
{
    pool = (struct pool){0};
    pthread_cond_init(&work_came, NULL);
    pthread_cond_init(&job_ended, NULL);
    workers_unlock();
}

/* Runs at load, since registering under the lock could deadlock with another thread's fork. */
static bool fork_is_safe;
__attribute__((constructor)) static void watch_forks(void)
{
    fork_is_safe = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

static bool start_worker(void)
{
    struct worker *worker = pool.workers;
    while (worker->state == ALIVE)
        worker++;
    if (worker->state == ENDED)
        pthread_join(worker->thread, NULL);

    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(&worker->thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);

    worker->state = started ? ALIVE : ABSENT;
    pool.alive += started;
    return started;
}

void workers_wake(unsigned wanted, bool (*run_one)(void))
{
    pool.run_one = run_one;
    for (unsigned woken = pool.busy; woken < wanted && woken < pool.alive; woken++)
        pthread_cond_signal(&work_came);
    while (fork_is_safe && pool.alive < wanted && pool.alive < WORKERS_MAX && start_worker())
        continue;
}

void workers_stop(void)
{
    workers_lock();
    pool.stopping = true;
    pthread_cond_broadcast(&work_came);
    for (struct worker *worker = pool.workers; worker < pool.workers + WORKERS_MAX; worker++) {
        if (worker->state == ABSENT)
            continue;
        workers_unlock();
        pthread_join(worker->thread, NULL);
        workers_lock();
        worker->state = ABSENT;
    }
    pool.stopping = false;
    workers_unlock();
}
