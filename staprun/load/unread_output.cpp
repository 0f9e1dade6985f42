#include "staprun/load/unread_output.hpp"

#include <fmt/core.h>

#include "abi/control.h"
#include "base/text.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun {
namespace {

struct Amount {
  size_t records = 0;
  size_t bytes = 0;
};

void count_records(std::string_view trace, Amount& amount) {
  for (stp_record_header header{}; trace.size() >= sizeof header;) {
    std::memcpy(&header, trace.data(), sizeof header);
    trace.remove_prefix(std::min(trace.size(), sizeof header + header.length));
    amount.records += header.length != 0 ? 1 : 0;
    amount.bytes += header.length;
  }
}

}  // namespace

void discard_unread_output(const Script& script, Reporter& reporter) {
  ControlChannel control(script.control.get());
  // The answer to the first reports what was overwritten. A script that has ended refuses the second.
  control.send(STP_ATTACH);
  control.send(STP_EXIT);
  size_t commands = 0;
  while (const std::optional<Message> message = control.receive()) {
    // The script's failure is no failure to delete it.
    if (message->type == STP_OOB_DATA) reporter.notice(message->text());
    if (message->type == STP_SYSTEM) commands++;
  }
  Amount unread;
  for (const FileDescriptor& trace : script.traces) count_records(read_all(trace.get()).value_or(""), unread);

  const char* advice = "to keep what a script holds, end it with 'staprun -A' and Ctrl-C";
  if (unread.records != 0) {
    reporter.warning(fmt::format("discarded {} ({}) of unread output from '{}'; {}", count_of(unread.records, "record"),
                                 count_of(unread.bytes, "byte"), script.name, advice));
  }
  if (commands != 0) {
    reporter.warning(
        fmt::format("did not run {} of system() from '{}'; {}", count_of(commands, "command"), script.name, advice));
  }
}

}  // namespace spile::staprun
