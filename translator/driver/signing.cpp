#include "driver/signing.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "driver/settings.hpp"

namespace spile::driver {
namespace {

constexpr const char* forms =
    "give --sign-module=KEY,CERTIFICATE, one PEM file that has both, or a folder with signing_key.priv and "
    "signing_key.x509";

std::string readable(const std::string& path) {
  if (path.starts_with("pkcs11:")) return path;
  if (access(path.c_str(), R_OK) != 0) throw system_error(fmt::format("cannot read '{}' to sign with", path), forms);
  // sign-file would take a leading hyphen for an option.
  return real_path(path);
}

/// SystemTap keeps each machine owner key in a folder that is named after its fingerprint.
std::string only_stored_key() {
  const std::string parent = settings_directory() + "/ssl/server/moks/";
  std::vector<std::string> folders;
  for (const std::string& name : list_directory(parent)) {
    if (file_exists(parent + name + "/signing_key.priv")) folders.push_back(parent + name);
  }
  if (folders.size() == 1) return folders[0];
  throw Error("cannot-sign",
              folders.empty() ? fmt::format("there is no key to sign with in '{}'", parent)
                              : "there are several keys to sign with: " + join(folders, ", "),
              forms);
}

}  // namespace

SigningKey SigningKey::find(const std::string& choice) {
  if (choice.empty()) return find(only_stored_key());
  if (is_directory(choice)) return {readable(choice + "/signing_key.priv"), readable(choice + "/signing_key.x509")};
  const size_t comma = file_exists(choice) ? std::string::npos : choice.rfind(',');
  if (comma == std::string::npos) return {readable(choice), readable(choice)};
  return {readable(choice.substr(0, comma)), readable(choice.substr(comma + 1))};
}

void SigningKey::sign(const std::string& module_path, const target::KernelFiles& kernel) const {
  const std::string tool = kernel.build_directory + "/scripts/sign-file";
  const std::string hash = target::config_value(kernel.config(), "CONFIG_MODULE_SIG_HASH");
  if (hash.empty() || !file_exists(tool)) {
    throw Error("cannot-sign", fmt::format("Linux {} was built without module signatures", kernel.release),
                "leave out --sign-module");
  }
  const Outcome outcome = run_captured({{tool, hash, key, certificate, module_path}});
  if (outcome.status == 0) return;
  throw Error("cannot-sign",
              fmt::format("sign-file cannot sign with '{}' and '{}':\n{}", key, certificate, trim(outcome.output)),
              fmt::format("{}; a key's passphrase goes in KBUILD_SIGN_PIN", forms));
}

}  // namespace spile::driver
