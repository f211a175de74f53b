/* Spins in a function whose name and place the tests choose, by compiling it in various ways.
 *
 *   hotspot spin [SECONDS]   in this thread
 *   hotspot late             in a thread that starts at SIGUSR1
 *   hotspot kernel           in system calls
 *   hotspot jit              in anonymous memory, whose address it prints
 *
 * -DSYMBOL='"name"' renames the function. -DONLY_HOT and -DONLY_MAIN split it into two files. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 1000000
#define LIFETIME_S 300
#define CODE_BYTES 256

#ifdef SYMBOL
void hot(void) __asm__(SYMBOL);
#else
void hot(void);
#endif

#ifndef ONLY_MAIN
__attribute__((noinline)) void hot(void)
{
	for (long i = 0; i < ROUNDS; i++) /* HOT LINE */
		__asm__ volatile("" : "+r"(i));
}
#endif

#ifndef ONLY_HOT
static void spin(void (*function)(void), double seconds)
{
	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		function();
}

static void *spin_in_thread(void *unused)
{
	spin(hot, LIFETIME_S);
	return unused;
}

static void read_zeros(void)
{
	static char block[1 << 20];
	const int fd = open("/dev/zero", O_RDONLY);

	if (read(fd, block, sizeof(block)) < 0)
		exit(1);
	close(fd);
}

static void (*copy_of_hot(void))(void)
{
	char *code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, (const void *)hot, CODE_BYTES);
	__builtin___clear_cache(code, code + CODE_BYTES);
	printf("%p\n", (void *)code);
	return (void (*)(void))code;
}

int main(int argc, char *argv[])
{
	const char *mode = argc > 1 ? argv[1] : "spin";
	void (*function)(void) = strcmp(mode, "jit") == 0 ? copy_of_hot() : hot;
	pthread_t thread;
	sigset_t start;

	sigemptyset(&start);
	sigaddset(&start, SIGUSR1);
	sigprocmask(SIG_BLOCK, &start, NULL);
	puts("ready");
	fflush(stdout);
	if (strcmp(mode, "late") == 0) {
		sigwaitinfo(&start, NULL);
		pthread_create(&thread, NULL, spin_in_thread, NULL);
		return pthread_join(thread, NULL);
	}
	spin(strcmp(mode, "kernel") == 0 ? read_zeros : function,
	     argc > 2 ? strtod(argv[2], NULL) : LIFETIME_S);
	return 0;
}
#endif
