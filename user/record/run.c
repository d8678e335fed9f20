// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "record/run.h"

#define EXIT_CANNOT_RUN 127

static volatile sig_atomic_t stop_requested, snapshot_requested;
static sigset_t caught;

void run_prepare_child(struct run *run, char **argv, bool keep_off_stdout)
{
	int go[2], failure[2];
	char byte;

	if (pipe2(go, O_CLOEXEC) || pipe2(failure, O_CLOEXEC))
		die("cannot start %s: %m", argv[0]);
	run->child = fork();
	if (run->child < 0)
		die("cannot start %s: %m", argv[0]);
	close(run->child ? go[0] : go[1]);
	close(run->child ? failure[1] : failure[0]);
	run->go = go[1];
	run->failure = failure[0];
	run->program = argv[0];
	if (run->child)
		return;

	if (keep_off_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	/* If the recorder gives up, the pipe just closes. */
	if (read(go[0], &byte, 1) == 1) {
		execvp(argv[0], argv);
		if (write(failure[1], &errno, sizeof(errno)) < 0)
			abort();
	}
	_exit(EXIT_CANNOT_RUN);
}

/*
 * Another Ctrl-C kills us, in case the output is stuck. One that comes at once
 * is an echo: timeout(1) signals its child and then the whole process group.
 */
static void note_interrupt(void)
{
	static uint64_t first_ns;

	if (!first_ns)
		first_ns = monotonic_ns();
	if (monotonic_ns() - first_ns < NSEC_PER_SEC)
		return;
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
}

static void on_signal(int number)
{
	if (number == SIGINT)
		note_interrupt();
	if (number == SIGUSR2)
		snapshot_requested = true;
	else if (number != SIGCHLD)
		stop_requested = true;
}

void run_catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR2, SIGCHLD };

	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction old, action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

		/* nohup means it. */
		if (numbers[i] == SIGHUP && !sigaction(SIGHUP, NULL, &old) &&
		    old.sa_handler == SIG_IGN)
			continue;
		sigaction(numbers[i], &action, NULL);
		sigaddset(&caught, numbers[i]);
	}
	/* The write then fails, and says why. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void run_start(struct run *run)
{
	int err;

	run->started_ns = monotonic_ns();
	if (!run->child)
		return;
	if (write(run->go, "", 1) == 1 && read(run->failure, &err, sizeof(err)) == sizeof(err))
		die("cannot run %s: %s; check the command after --", run->program, strerror(err));
	close(run->go);
	close(run->failure);
}

static bool child_ended(struct run *run)
{
	int status;

	if (!run->child || waitpid(run->child, &status, WNOHANG) != run->child)
		return false;
	run->child = 0;
	if (!stop_requested)
		run->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	stop_requested = true;
	return true;
}

static bool is_over(struct run *run)
{
	return child_ended(run) || stop_requested ||
	       (run->duration_ns && monotonic_ns() - run->started_ns >= run->duration_ns);
}

bool run_wait(struct run *run, uint64_t until_ns)
{
	struct pollfd session = { run->session->fd, POLLIN | POLLPRI };
	uint64_t now = monotonic_ns(), left;
	sigset_t before;

	if (run->duration_ns && until_ns > run->started_ns + run->duration_ns)
		until_ns = run->started_ns + run->duration_ns;
	left = until_ns > now ? until_ns - now : 0;

	/* Blocked from the look until the sleep, so that none falls between. */
	sigprocmask(SIG_BLOCK, &caught, &before);
	if (!is_over(run) && !snapshot_requested)
		ppoll(&session, 1, &(struct timespec){ left / NSEC_PER_SEC, left % NSEC_PER_SEC },
		      &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return !is_over(run) && !(session.revents & POLLHUP);
}

bool run_take_snapshot_request(void)
{
	return __atomic_exchange_n(&snapshot_requested, false, __ATOMIC_RELAXED);
}

/* Not beside a command, whose own output it would garble. */
void run_show_progress(const struct run *run, uint64_t bytes)
{
	const struct pbtrace_status *status = &run->session->status;

	if (!run->program)
		progress("%.0f s, %" PRIu64 " events, %" PRIu64 " lost, %s; Ctrl-C stops",
			 (double)(monotonic_ns() - run->started_ns) / NSEC_PER_SEC,
			 (uint64_t)status->events, (uint64_t)status->lost, show_size(bytes).text);
}

int run_finish(struct run *run)
{
	if (run->child)
		kill(run->child, SIGTERM);
	return run->exit_status;
}
