#include "driver/signing.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace spile::driver {
namespace {

constexpr const char* forms =
    "give --sign-module KEY,CERTIFICATE, one PEM file that has both, or a folder with signing_key.priv and "
    "signing_key.x509";

std::string readable(const std::string& path) {
  if (path.starts_with("pkcs11:")) return path;
  if (access(path.c_str(), R_OK) != 0) throw system_error(fmt::format("cannot read '{}' to sign with", path), forms);
  // sign-file would take a leading hyphen for an option.
  return real_path(path);
}

}  // namespace

SigningKey SigningKey::find(const std::string& choice) {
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
