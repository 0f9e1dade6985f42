// SPDX-License-Identifier: GPL-2.0
/* timer.profile: takes samples from the in-place samplers of the target and its descendants. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include "sampled.h"
#include "user.h"

#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL
#define ATTACH_INTERVAL (20 * MILLISECOND)
#define PATIENCE (10 * SECOND)
#define LONGEST_ANCESTRY 64

struct sampler {
	struct sampler *next;
	int descriptor;
	pid_t id;
	struct stp_process *process;
	bool has_complained;
	struct stp_frame_reader reader;
};

static int events = -1;
static struct sampler *samplers;
static stp_u64 tick_rate, highest_rate;
static stp_u64 *credits; /* By site. */

/* With -c the processes come to us. With -x we go to the target, and again after each exec. */
static bool is_attaching;
static stp_u64 attach_deadline;

static bool target_was_met, target_has_failed, is_ending;
static stp_u64 samples_taken, samples_lost;

static stp_u64 rate_of(const struct stp_site *site)
{
	return site->perf.frequency && site->perf.frequency < tick_rate ? site->perf.frequency
									: tick_rate;
}

/* The target's trouble fails the run, but the script goes on, so as not to cut the target short. */
static void complain(pid_t process, const char *reason)
{
	bool is_target = process == stp_session.target;
	char text[STP_MAX_PAYLOAD];

	snprintf(text, sizeof(text), "%scannot sample process %d: %s\n",
		 is_target ? STP_ERROR_PREFIX : STP_WARNING_PREFIX, process, reason);
	stp_platform_send(STP_OOB_DATA, text, (stp_u32)strlen(text));
	target_has_failed |= is_target;
	if (is_target && is_attaching)
		stp_platform_request_exit();
}

/* False if there is no such process, or it has ended. */
static bool read_parent(pid_t process, pid_t *parent)
{
	char text[512] = "", state = 'Z';
	const char *name_end;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", process);
	file = fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	name_end = strrchr(text, ')');
	return name_end && sscanf(name_end, ") %c %d", &state, parent) == 2 && state != 'Z';
}

/* Anyone can reach the socket. A descendant of the target may have become another user. */
static bool is_welcome(struct ucred peer)
{
	pid_t process = peer.pid;

	for (int depth = 0; peer.uid != geteuid() && process != stp_session.target; depth++) {
		if (depth == LONGEST_ANCESTRY || !read_parent(process, &process))
			return false;
	}
	return true;
}

static void send_frame(int descriptor, enum stp_sampler_message_type type, const char *text,
		       size_t length)
{
	char frame[128];

	send(descriptor, frame, stp_encode_frame(frame, sizeof(frame), type, "", 0, text, length),
	     MSG_NOSIGNAL);
}

static void add_sampler(int descriptor, pid_t id)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	struct epoll_event event = { EPOLLIN, { sampler } };
	const char *signal_number = getenv(STP_SIGNAL_VARIABLE);
	char options[96];
	int length = snprintf(options, sizeof(options), "freq=%llu notices=1", highest_rate);

	if (sampler)
		sampler->process = stp_process_create(id);
	if (!sampler || !sampler->process || epoll_ctl(events, EPOLL_CTL_ADD, descriptor, &event)) {
		complain(id, strerror(errno));
		close(descriptor);
		free(sampler);
		return;
	}
	sampler->descriptor = descriptor;
	sampler->id = id;
	sampler->next = samplers;
	samplers = sampler;
	target_was_met |= id == stp_session.target;
	if (signal_number && *signal_number)
		snprintf(options + length, sizeof(options) - length, " signal=%.16s",
			 signal_number);
	send_frame(descriptor, STP_START_PROFILING, options, strlen(options) + 1);
}

static void remove_sampler(struct sampler *sampler)
{
	struct sampler **link = &samplers;

	while (*link != sampler)
		link = &(*link)->next;
	*link = sampler->next;
	close(sampler->descriptor);
	stp_process_retire(sampler->process);
	free(sampler);
	attach_deadline = stp_platform_monotonic_ns() + PATIENCE;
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
		stp_run_handler(c, site->handler, stp_script.limits.actions);
	}
}

static void fire(struct sampler *sampler, const struct stp_sampler_message *message)
{
	stp_s64 hits = stp_count_periods(sampler->process, &message->sample, SECOND / highest_rate);

	samples_taken++;
	stp_enter_sample(sampler->process, message);
	while (hits-- > 0)
		fire_sites();
	stp_leave_sample();
}

/* Returns whether more is to come. */
static bool handle(struct sampler *sampler, const struct stp_sampler_message *message)
{
	switch (message->type) {
	case STP_SAMPLER_NOTICE:
		complain(sampler->id, message->rest);
		sampler->has_complained = true;
		return true;
	case STP_START_PROFILING_REPLY:
		if (strcmp(message->rest, "ok") == 0)
			return true;
		if (!sampler->has_complained)
			complain(sampler->id,
				 "its sampler refused; it serves one profiler at a time, "
				 "run by its own user or by root");
		return false;
	case STP_THREAD_INFO:
		stp_process_name_thread(sampler->process, message->thread.tid, message->rest);
		return true;
	case STP_MAP_INFO:
		stp_process_add_mapping(sampler->process, &message->map, message->rest);
		return true;
	case STP_SAMPLE_INFO:
		fire(sampler, message);
		return true;
	case STP_END_PROFILING_REPLY:
		samples_lost += message->end.lost_samples;
		return false;
	default:
		return true;
	}
}

/* Returns whether more is to come. A process that execs or is killed just closes. */
static bool read_frames(struct sampler *sampler)
{
	ssize_t count = stp_receive_frames(&sampler->reader, sampler->descriptor);
	struct stp_sampler_message message;
	enum stp_frame_result result;

	if (count <= 0)
		return count < 0 && (errno == EAGAIN || errno == EINTR);
	while ((result = stp_next_frame(&sampler->reader, &message)) != STP_FRAME_AWAITED) {
		if (result == STP_FRAME_BROKEN) {
			complain(sampler->id, "its sampler sent a frame of an impossible length");
			return false;
		}
		if (result == STP_FRAME_DECODED && !handle(sampler, &message))
			return false;
	}
	return true;
}

static void accept_sampler(void)
{
	int descriptor = accept4(STP_USER_SAMPLERS_FD, STP_NULL, STP_NULL, SOCK_CLOEXEC);

	if (descriptor < 0)
		return;
	if (!is_ending && is_welcome(stp_peer_of(descriptor)))
		add_sampler(descriptor, stp_peer_of(descriptor).pid);
	else
		close(descriptor);
}

static void serve_events(int timeout_ms)
{
	struct epoll_event ready[64];
	int count = epoll_wait(events, ready, STP_COUNT_OF(ready), timeout_ms);

	for (int i = 0; i < count; i++) {
		if (!ready[i].data.ptr)
			accept_sampler();
		else if (!read_frames(ready[i].data.ptr))
			remove_sampler(ready[i].data.ptr);
	}
}

/* Returns whether to try again. */
static bool attach(void)
{
	pid_t target = stp_session.target, parent;
	int descriptor = stp_connect_to(stp_sampler_socket(target));

	if (descriptor >= 0 && stp_peer_of(descriptor).pid == target) {
		add_sampler(descriptor, target);
		return false;
	}
	if (descriptor >= 0)
		close(descriptor);
	if (!read_parent(target, &parent))
		stp_platform_request_exit();
	else if (stp_platform_monotonic_ns() > attach_deadline)
		complain(target, "it now runs a program that has not loaded the sampler");
	else
		return true;
	return false;
}

_Bool stp_profiler_start(void)
{
	struct epoll_event arrivals = { EPOLLIN, { STP_NULL } };
	const struct stp_site *site;
	struct rlimit files;
	int is_listening = 0;
	socklen_t size = sizeof(is_listening);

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
	/* There is a descriptor for each process, and for each library. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	getsockopt(STP_USER_SAMPLERS_FD, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size);
	is_attaching = !is_listening;
	attach_deadline = stp_platform_monotonic_ns() + PATIENCE;
	credits = calloc(stp_script.site_count, sizeof(*credits));
	events = epoll_create1(EPOLL_CLOEXEC);
	return credits && events >= 0 &&
	       (is_attaching || !epoll_ctl(events, EPOLL_CTL_ADD, STP_USER_SAMPLERS_FD, &arrivals));
}

int stp_profiler_descriptor(void)
{
	return events;
}

stp_u64 stp_profiler_run(void)
{
	if (events < 0)
		return STP_NEVER;
	serve_events(0);
	if (is_attaching && !samplers && !target_has_failed && stp_session_is_running() && attach())
		return stp_platform_monotonic_ns() + ATTACH_INTERVAL;
	return STP_NEVER;
}

void stp_profiler_stop(void)
{
	stp_u64 deadline = stp_platform_monotonic_ns() + PATIENCE;

	if (events < 0)
		return;
	is_ending = true;
	for (const struct sampler *sampler = samplers; sampler; sampler = sampler->next)
		send_frame(sampler->descriptor, STP_END_PROFILING, "", 0);
	while (samplers && stp_platform_monotonic_ns() < deadline)
		serve_events(100);
	while (samplers) {
		stp_report_warning("process %d did not send its last samples", samplers->id);
		remove_sampler(samplers);
	}

	if (samples_lost)
		stp_report_warning("%llu samples were lost, because the script fell behind or a "
				   "thread kept the sampler's signal blocked",
				   samples_lost);
	/* A script that ends itself may well do so before there is anything to sample. */
	if (!stp_session_is_running() || target_has_failed)
		return;
	if (!target_was_met)
		complain(stp_session.target, "it ended without loading the sampler");
	else if (!samples_taken)
		stp_report_warning("there were no samples: the target used almost no CPU time, or "
				   "left its work to a static or setuid program");
}

void stp_profiler_release(void)
{
	stp_processes_release();
	stp_images_release();
	free(credits);
}
