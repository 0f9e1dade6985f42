// What takes a module's place towards an ImageSender, for a script that runs in staprun's own process.
#pragma once

#include <cstdint>
#include <string_view>

namespace spile::staprun {

/// Any thread may call it.
class ImageReceiver {
 public:
  virtual ~ImageReceiver() = default;

  /// Answers a message of abi/image_tables.h. Leaves errno set when it returns false.
  virtual bool take(uint32_t type, std::string_view payload) = 0;
  /// The script's key for an open file.
  virtual uint64_t key_of(int descriptor) = 0;
  /// Readable while images are wanted.
  virtual int requests() const = 0;
};

}  // namespace spile::staprun
