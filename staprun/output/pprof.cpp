#include "staprun/output/pprof.hpp"

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "base/archives.hpp"
#include "staprun/output/utf8.hpp"

namespace spile::staprun {
namespace {

using protozero::pbf_builder;

// The fields of profile.proto's messages.
enum class ProfileField : protozero::pbf_tag_type {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  comment = 13,
  default_sample_type = 14,
};
enum class ValueTypeField : protozero::pbf_tag_type { type = 1, unit };
enum class SampleField : protozero::pbf_tag_type { location_id = 1, value, label };
enum class LabelField : protozero::pbf_tag_type { key = 1, str };
enum class MappingField : protozero::pbf_tag_type {
  id = 1,
  memory_start,
  memory_limit,
  file_offset,
  filename,
  build_id,
  has_functions,
  has_filenames,
  has_line_numbers,
  has_inline_frames,
};
enum class LocationField : protozero::pbf_tag_type { id = 1, mapping_id, address, line };
enum class LineField : protozero::pbf_tag_type { function_id = 1, line };
enum class FunctionField : protozero::pbf_tag_type { id = 1, name, system_name, filename };

/// A stack means the same in every process, and so has only offsets. Each file is given addresses of its own.
uint64_t start_of_mapping(uint64_t id) {
  constexpr int bits_of_offset = 32;
  return id << bits_of_offset;
}

std::string_view type_of(const std::string& unit) {
  return unit.empty() ? std::string_view("samples") : unit;
}

}  // namespace

/// pprof shows these on a terminal as they are. The first must be empty.
uint64_t Pprof::string_index(std::string_view text) {
  if (strings_.size() == 0) strings_.index_of("");
  return strings_.index_of(valid_utf8(escape_controls(text)));
}

uint64_t Pprof::location_id(std::span<const Frame* const> frames) {
  const Frame& frame = *frames.back();
  const uint64_t mapping =
      frame.image.empty() ? 0 : mappings_.id_of({string_index(frame.image), string_index(frame.build_id)});
  Location location{mapping, frame.offset, {}};
  for (const Frame* part : frames) {
    location.lines.emplace_back(functions_.id_of({string_index(part->function()), string_index(part->source)}),
                                part->line);
  }
  return locations_.id_of(location);
}

void Pprof::add(const CountedStack& stack) {
  const size_t column = units_.index_of(std::string(stack.unit));
  for (const auto& [frames, count] : stack.parts) {
    Sample sample{string_index(stack.label), {}};
    // From the outermost, since pprof takes the first mapping for the main program.
    for (size_t end = frames.size(); end > 0;) {
      size_t start = end - 1;
      while (start > 0 && frames[start - 1]->is_inlined) start--;
      sample.locations.push_back(location_id(std::span(frames).subspan(start, end - start)));
      end = start;
    }
    std::ranges::reverse(sample.locations);
    if (frames.empty()) {
      const Frame label{std::string(stack.names.front())};
      sample.locations.push_back(location_id(Frames{&label}));
    }
    std::vector<int64_t>& values = samples_[sample];
    values.resize(std::max(values.size(), column + 1));
    values[column] = wrapping_sum(values[column], count);
  }
}

void Pprof::encode_samples(std::string& message) {
  pbf_builder<ProfileField> profile(message);
  for (size_t i = 0; i < units_.size(); i++) {
    pbf_builder<ValueTypeField> type(profile, ProfileField::sample_type);
    type.add_uint64(ValueTypeField::type, string_index(type_of(units_[i])));
    type.add_uint64(ValueTypeField::unit, string_index(units_[i].empty() ? "count" : units_[i]));
  }
  if (units_.size() > 0) profile.add_uint64(ProfileField::default_sample_type, string_index(type_of(units_[0])));
  for (auto& [key, values] : samples_) {
    values.resize(units_.size());
    pbf_builder<SampleField> sample(profile, ProfileField::sample);
    sample.add_packed_uint64(SampleField::location_id, key.locations.begin(), key.locations.end());
    sample.add_packed_int64(SampleField::value, values.begin(), values.end());
    if (key.label == 0) continue;
    pbf_builder<LabelField> label(sample, SampleField::label);
    label.add_uint64(LabelField::key, string_index("label"));
    label.add_uint64(LabelField::str, key.label);
  }
}

void Pprof::encode_places(std::string& message) const {
  pbf_builder<ProfileField> profile(message);
  std::vector<bool> has_lines(mappings_.size() + 1);
  std::vector<bool> has_inlined_calls(mappings_.size() + 1);
  for (size_t i = 0; i < locations_.size(); i++) {
    const Location& place = locations_[i];
    if (place.lines.size() > 1) has_inlined_calls[place.mapping] = true;
    pbf_builder<LocationField> location(profile, ProfileField::location);
    location.add_uint64(LocationField::id, i + 1);
    location.add_uint64(LocationField::mapping_id, place.mapping);
    if (place.offset != 0) location.add_uint64(LocationField::address, start_of_mapping(place.mapping) + place.offset);
    for (const auto& [function, number] : place.lines) {
      if (number != 0) has_lines[place.mapping] = true;
      pbf_builder<LineField> line(location, LocationField::line);
      line.add_uint64(LineField::function_id, function);
      line.add_uint64(LineField::line, number);
    }
  }
  for (size_t i = 0; i < mappings_.size(); i++) {
    pbf_builder<MappingField> mapping(profile, ProfileField::mapping);
    mapping.add_uint64(MappingField::id, i + 1);
    mapping.add_uint64(MappingField::memory_start, start_of_mapping(i + 1));
    // pprof joins mappings that touch.
    mapping.add_uint64(MappingField::memory_limit, start_of_mapping(i + 2) - 1);
    mapping.add_uint64(MappingField::filename, mappings_[i].first);
    mapping.add_uint64(MappingField::build_id, mappings_[i].second);
    mapping.add_bool(MappingField::has_functions, true);
    mapping.add_bool(MappingField::has_filenames, has_lines[i + 1]);
    mapping.add_bool(MappingField::has_line_numbers, has_lines[i + 1]);
    mapping.add_bool(MappingField::has_inline_frames, has_inlined_calls[i + 1]);
  }
  for (size_t i = 0; i < functions_.size(); i++) {
    pbf_builder<FunctionField> function(profile, ProfileField::function);
    function.add_uint64(FunctionField::id, i + 1);
    function.add_uint64(FunctionField::name, functions_[i].first);
    function.add_uint64(FunctionField::filename, functions_[i].second);
  }
}

std::string Pprof::encode(const std::string& title, std::chrono::system_clock::time_point start,
                          std::chrono::nanoseconds duration) {
  std::string message;
  encode_samples(message);
  encode_places(message);
  pbf_builder<ProfileField> profile(message);
  profile.add_int64(ProfileField::time_nanos, std::chrono::nanoseconds(start.time_since_epoch()).count());
  profile.add_int64(ProfileField::duration_nanos, duration.count());
  profile.add_uint64(ProfileField::comment, string_index(title));
  for (size_t i = 0; i < strings_.size(); i++) profile.add_string(ProfileField::string_table, strings_[i]);
  return gzip(message);
}

}  // namespace spile::staprun
