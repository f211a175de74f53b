#include "../unit.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "stalltop/base/workers.h"

static sem_t unstuck, destroyed;

struct trial {
	struct job job;
	bool stuck, signals_blocked;
};

static void run(struct job *job)
{
	struct trial *trial = (struct trial *)job;
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	trial->signals_blocked = sigismember(&blocked, SIGTERM) && sigismember(&blocked, SIGWINCH);
	if (trial->stuck)
		sem_wait(&unstuck);
}

static void destroy(struct job *job)
{
	free(job);
	sem_post(&destroyed);
}

static struct trial *submit(struct workers *workers, bool stuck)
{
	struct trial *trial = calloc(1, sizeof(*trial));

	*trial = (struct trial){ .job = { .run = run, .destroy = destroy }, .stuck = stuck };
	workers_submit(workers, &trial->job);
	return trial;
}

TEST(a_job_gets_past_all_the_stuck_ones_that_are_allowed)
{
	struct workers *workers = workers_new();
	struct trial *stuck[WORKERS_MAX - 1];

	sem_init(&unstuck, 0, 0);
	sem_init(&destroyed, 0, 0);
	for (size_t i = 0; i < WORKERS_MAX - 1; i++)
		stuck[i] = submit(workers, true);

	struct trial *healthy = submit(workers, false);

	while (!job_is_done(&healthy->job))
		workers_run(workers);
	assert_true(healthy->signals_blocked);
	job_release(&healthy->job);
	for (size_t i = 0; i < WORKERS_MAX - 1; i++) {
		assert_false(job_is_done(&stuck[i]->job));
		job_release(&stuck[i]->job);
	}

	/* The jobs outlive their owner, and are freed when they end. */
	workers_free(workers);
	for (size_t i = 0; i < WORKERS_MAX - 1; i++)
		sem_post(&unstuck);
	for (size_t i = 0; i < WORKERS_MAX; i++)
		sem_wait(&destroyed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_gets_past_all_the_stuck_ones_that_are_allowed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
