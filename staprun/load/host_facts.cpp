#include "staprun/load/host_facts.hpp"

#include <ctime>
#include <fstream>

#include "abi/control.h"
#include "base/diagnostics.hpp"

namespace spile::staprun {
namespace {

stp_timezone_message local_timezone() {
  tzset();
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  stp_timezone_message message{-local.tm_gmtoff, {}};
  std::string_view(local.tm_zone).copy(message.name, sizeof message.name - 1);
  return message;
}

}  // namespace

std::optional<uint64_t> find_kernel_symbol(const std::string& path, const std::string& name) {
  std::ifstream symbols(path);
  const std::string ending = " " + name;
  for (std::string line; std::getline(symbols, line);) {
    if (line.ends_with(ending)) return std::strtoull(line.c_str(), nullptr, 16);
  }
  return std::nullopt;
}

void send_host_facts(const ControlChannel& control, const HostFacts& facts) {
  const auto send = [&](stp_message_type type, std::string_view payload, const std::string& what) {
    // A program that has already gone is reported, with its own last words, when its channel is read.
    if (!control.send(type, payload) && facts.is_in_kernel && !facts.may_be_repeated) {
      throw system_error("the module refused " + what);
    }
  };
  // Whoever can load a module can do anything.
  constexpr int32_t everything = STP_PRIVILEGE_STAPUSR | STP_PRIVILEGE_STAPSYS | STP_PRIVILEGE_STAPDEV;
  const stp_credentials_message credentials{facts.user ? facts.user->credentials : everything};
  send(STP_PRIVILEGE_CREDENTIALS, bytes_of(credentials), "the credentials");
  if (facts.user) send(STP_OWNER, bytes_of(stp_owner_message{facts.user->uid}), "its user");
  if (facts.is_in_kernel) {
    // Where addresses are hidden this is 0, which only the scripts that probe an address mind.
    const stp_relocation_message text{"kernel", "_stext", find_kernel_symbol("/proc/kallsyms", "_stext").value_or(0)};
    send(STP_RELOCATION, bytes_of(text), "the kernel's address");
  }
  send(STP_TZINFO, bytes_of(local_timezone()), "the time zone");
  if (facts.options.record_form() != STP_FORM_TEXT) {
    send(STP_RECORD_FORM, bytes_of(stp_record_form_message{facts.options.record_form()}), "to write records");
  }
  if (const std::optional<RemoteIdentity>& remote = facts.options.remote) {
    stp_remote_id_message identity{remote->id, {}};
    remote->uri.copy(identity.uri, sizeof identity.uri - 1);
    send(STP_REMOTE_ID, bytes_of(identity), "its remote identity");
  }
}

}  // namespace spile::staprun
