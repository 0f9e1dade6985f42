// SPDX-License-Identifier: GPL-2.0
/* timer.profile: takes samples from staprun's collector, or with -x from the target's sampler. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include "sampled.h"
#include "user.h"

#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL
#define ATTACH_INTERVAL (20 * MILLISECOND)
#define PATIENCE (10 * SECOND)

static int events = -1;
static stp_u64 tick_rate, highest_rate;
static stp_u64 *credits; /* By site. */

static struct {
	int descriptor; /* Or -1. */
	bool has_started, has_complained;
	struct stp_process *process; /* The one that the frames are about. */
	struct stp_frame_reader reader;
} source;

/* Those that the collector has numbered. */
static struct stp_process **programs;
static stp_u32 program_count;

/* With -x we go to the target, and again after each exec. */
static bool is_attaching;
static stp_u64 attach_deadline;

static bool target_was_met, target_has_failed;
static stp_u64 samples_taken, samples_lost;

static stp_u64 rate_of(const struct stp_site *site)
{
	return site->perf.frequency && site->perf.frequency < tick_rate ? site->perf.frequency
									: tick_rate;
}

static void fail(const char *reason)
{
	char text[STP_MAX_PAYLOAD];

	snprintf(text, sizeof(text), STP_ERROR_PREFIX "cannot sample process %d: %s\n",
		 (int)stp_session.target, reason);
	stp_platform_send(STP_OOB_DATA, text, (stp_u32)strlen(text));
	target_has_failed = true;
	if (is_attaching)
		stp_platform_request_exit();
}

static bool is_alive(pid_t process)
{
	char text[512] = "";
	const char *name_end;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", process);
	file = fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	name_end = strrchr(text, ')');
	return name_end && strncmp(name_end, ") Z", 3) != 0;
}

static void send_frame(enum stp_sampler_message_type type, const char *text, size_t length)
{
	char frame[128];

	send(source.descriptor, frame,
	     stp_encode_frame(frame, sizeof(frame), type, "", 0, text, length), MSG_NOSIGNAL);
}

static void open_source(int descriptor)
{
	struct epoll_event event = { EPOLLIN, { STP_NULL } };
	const char *signal_number = getenv(STP_SIGNAL_VARIABLE);
	char options[96];
	int length =
		snprintf(options, sizeof(options), "freq=%llu notices=1 python=1", highest_rate);

	memset(&source, 0, sizeof(source));
	source.descriptor = descriptor;
	if (is_attaching)
		source.process = stp_process_create(stp_session.target);
	if (epoll_ctl(events, EPOLL_CTL_ADD, descriptor, &event))
		fail(strerror(errno));
	target_was_met = true;
	if (signal_number && *signal_number)
		snprintf(options + length, sizeof(options) - length, " signal=%.16s",
			 signal_number);
	send_frame(STP_START_PROFILING, options, strlen(options) + 1);
}

static void close_source(void)
{
	close(source.descriptor);
	source.descriptor = -1;
	if (source.process)
		stp_process_retire(source.process);
	attach_deadline = stp_platform_monotonic_ns() + PATIENCE;
}

/* NULL if there is no memory. */
static struct stp_process *find_program(struct stp_program_info program)
{
	struct stp_process **more = STP_NULL;

	if (program.number == program_count)
		more = reallocarray(programs, program_count + 1, sizeof(struct stp_process *));
	if (more) {
		programs = more;
		programs[program_count++] = stp_process_create((pid_t)program.pid);
	}
	return program.number < program_count ? programs[program.number] : STP_NULL;
}

/* A site that asks for less than the highest rate gets its share of the hits. */
static bool is_due(const struct stp_site *site)
{
	stp_u64 *credit = &credits[site - stp_script.sites];

	*credit += rate_of(site);
	if (*credit < highest_rate)
		return false;
	*credit -= highest_rate;
	return true;
}

static void fire_sites(void)
{
	struct stp_context *c = stp_user_context;
	const struct stp_site *site;

	stp_for_each_site(site, STP_FAMILY_PERF) {
		if (!stp_session_is_running() || !is_due(site))
			continue;
		c->site = site;
		c->probe_type = _STP_PROBE_HANDLER_PROFILE_TIMER;
		stp_run_handler(c, site->handler);
	}
}

static void fire(const struct stp_sampler_message *message)
{
	stp_s64 hits = stp_count_periods(source.process, &message->sample, SECOND / highest_rate);

	samples_taken++;
	stp_enter_sample(source.process, message);
	while (hits-- > 0)
		fire_sites();
	stp_leave_sample();
}

/* Returns whether more is to come. */
static bool handle(const struct stp_sampler_message *message)
{
	switch (message->type) {
	case STP_SAMPLER_NOTICE:
		if (is_attaching)
			fail(message->rest);
		else
			stp_report_warning("%s", message->rest);
		source.has_complained = true;
		return true;
	case STP_START_PROFILING_REPLY:
		source.has_started = strcmp(message->rest, "ok") == 0;
		if (!source.has_started && !source.has_complained)
			fail("its sampler refused; it serves one profiler at a time, "
			     "run by its own user or by root");
		return source.has_started;
	case STP_PROGRAM_INFO:
		if (!is_attaching)
			source.process = find_program(message->program);
		return true;
	case STP_THREAD_INFO:
		if (source.process)
			stp_process_name_thread(source.process, message->thread.tid, message->rest);
		return true;
	case STP_MAP_INFO:
		if (source.process)
			stp_process_add_mapping(source.process, &message->map, message->rest);
		return true;
	case STP_SOURCE_INFO:
		stp_add_source_texts(message->source.number, message->rest);
		return true;
	case STP_SAMPLE_INFO:
		if (source.process)
			fire(message);
		else
			samples_lost++;
		return true;
	case STP_END_PROFILING_REPLY:
		samples_lost += message->end.lost_samples;
		return false;
	default:
		return true;
	}
}

/* Returns whether more is to come. A process that execs or is killed just closes. */
static bool read_frames(void)
{
	ssize_t count = stp_receive_frames(&source.reader, source.descriptor);
	struct stp_sampler_message message;
	enum stp_frame_result result;

	if (count <= 0)
		return count < 0 && (errno == EAGAIN || errno == EINTR);
	while ((result = stp_next_frame(&source.reader, &message)) != STP_FRAME_AWAITED) {
		if (result == STP_FRAME_BROKEN) {
			fail("its sampler sent a frame of an impossible length");
			return false;
		}
		if (result == STP_FRAME_DECODED && !handle(&message))
			return false;
	}
	return true;
}

static void serve_source(int timeout_ms)
{
	struct epoll_event ready;

	if (epoll_wait(events, &ready, 1, timeout_ms) == 1 && !read_frames())
		close_source();
}

/* Returns whether to try again. */
static bool attach(void)
{
	pid_t target = stp_session.target;
	int descriptor = stp_connect_to(stp_sampler_socket(target));

	if (descriptor >= 0 && stp_peer_of(descriptor).pid == target) {
		open_source(descriptor);
		return false;
	}
	if (descriptor >= 0)
		close(descriptor);
	if (!is_alive(target))
		stp_platform_request_exit();
	else if (stp_platform_monotonic_ns() > attach_deadline)
		fail("it now runs a program that has not loaded the sampler");
	else
		return true;
	return false;
}

_Bool stp_profiler_start(void)
{
	const struct stp_site *site;
	struct rlimit files;
	struct sockaddr collector;
	socklen_t size = sizeof(collector);

	tick_rate = (SECOND + stp_tick_ns() / 2) / stp_tick_ns();
	stp_for_each_site(site, STP_FAMILY_PERF) {
		if (site->perf.frequency > tick_rate)
			stp_report_warning(
				"%s will fire only %llu times for each second of CPU time, "
				"which is how often this kernel checks it",
				site->point, tick_rate);
		if (rate_of(site) > highest_rate)
			highest_rate = rate_of(site);
	}
	if (!highest_rate)
		return true;
	/* There is a descriptor for each program and library. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	is_attaching = getpeername(STP_USER_SAMPLERS_FD, &collector, &size) != 0;
	attach_deadline = stp_platform_monotonic_ns() + PATIENCE;
	credits = calloc(stp_script.site_count, sizeof(*credits));
	events = epoll_create1(EPOLL_CLOEXEC);
	source.descriptor = -1;
	if (events >= 0 && !is_attaching)
		open_source(STP_USER_SAMPLERS_FD);
	return credits && events >= 0;
}

int stp_profiler_descriptor(void)
{
	return events;
}

stp_u64 stp_profiler_run(void)
{
	if (events < 0)
		return STP_NEVER;
	serve_source(0);
	if (is_attaching && source.descriptor < 0 && !target_has_failed &&
	    stp_session_is_running() && attach())
		return stp_platform_monotonic_ns() + ATTACH_INTERVAL;
	return STP_NEVER;
}

void stp_profiler_stop(void)
{
	stp_u64 deadline = stp_platform_monotonic_ns() + PATIENCE;

	if (events < 0)
		return;
	serve_source(0);
	/* The collector does not start if the command is never run. */
	if (!is_attaching && !source.has_started)
		return;
	if (source.descriptor >= 0)
		send_frame(STP_END_PROFILING, "", 0);
	while (source.descriptor >= 0 && stp_platform_monotonic_ns() < deadline)
		serve_source(100);
	stp_finish_generated_images();
	if (source.descriptor >= 0)
		stp_report_warning("the last samples were lost, because they took too long");

	if (samples_lost)
		stp_report_warning("%llu samples were lost, because the script fell behind or a "
				   "thread kept the sampler's signal blocked",
				   samples_lost);
	/* A script that ends itself may well do so before there is anything to sample. */
	if (!stp_session_is_running() || target_has_failed)
		return;
	if (!target_was_met)
		fail("it ended without loading the sampler");
	else if (!samples_taken && !source.has_complained)
		stp_report_warning("there were no samples: the target used almost no CPU time");
}

void stp_profiler_release(void)
{
	free(programs);
	stp_processes_release();
	stp_images_release();
	stp_sources_release();
	free(credits);
}
