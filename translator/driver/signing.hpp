// --sign-module
#pragma once

#include <string>

#include "target/kernel_files.hpp"

namespace spile::driver {

struct SigningKey {
  /// `choice` is KEY,CERTIFICATE, one PEM file with both, or a folder with signing_key.priv and signing_key.x509.
  /// Throws if a file cannot be read.
  static SigningKey find(const std::string& choice);

  /// Appends a signature to the file, with the kernel's own sign-file.
  void sign(const std::string& module_path, const target::KernelFiles& kernel) const;

  std::string key, certificate;
};

}  // namespace spile::driver
