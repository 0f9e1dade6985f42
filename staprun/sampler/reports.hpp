// This process's end of the queue. Once that is open, nothing here makes a system call.
#pragma once

#include "staprun/sampler/report_queue.hpp"

namespace spile::sampler {

extern constinit ReportQueue reports;

/// The queue of the staprun that started this program. False if it is out of reach, or staprun has finished.
bool open_shared_queue(int segment, uint64_t key);
/// One for the server's thread to read.
bool open_private_queue();

/// After a fork or an exec.
void begin_address_space();
/// After code has been unloaded.
void forget_reported_code();

/// `sample` is the thread's time, ID, period and depth.
void report_sample(const stp_sample_info& sample, const ThreadName& name, const uint64_t* addresses);

/// Once for each number, until forget_reported_sources().
void report_source(uint64_t number, std::string_view texts);
void forget_reported_sources();

/// The rest go only to a shared queue. Each file is reported once.
void report_code(const dl_find_object& code);
void report_news(Report::Kind kind, pid_t process, std::string_view program, std::string_view text = "");
/// About this process.
void report_left_out(const char* reason);

}  // namespace spile::sampler
