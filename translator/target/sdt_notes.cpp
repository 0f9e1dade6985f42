#include "target/sdt_notes.hpp"

#include <array>

#include "elf/flat_table.hpp"
#include "target/marker_operand.hpp"

namespace spile::target {
namespace {

constexpr uint32_t marker_note_type = 3;

struct NoteAddresses {
  uint64_t marker;
  uint64_t base;
  uint64_t semaphore;
};

std::optional<NoteAddresses> addresses_in(std::string_view note, unsigned word_bytes) {
  if (word_bytes == sizeof(uint64_t)) return record_at<NoteAddresses>(note, 0);
  const auto words = record_at<std::array<uint32_t, 3>>(note, 0);
  return words ? std::optional(NoteAddresses{(*words)[0], (*words)[1], (*words)[2]}) : std::nullopt;
}

}  // namespace

std::vector<Marker> markers_in(const ElfFile& file) {
  bool is_whole = true;
  const std::vector<ElfNote> notes = parse_notes(file.contents(".note.stapsdt"), &is_whole);
  if (!is_whole) throw file.damaged("its marker notes are cut short");
  const Section* base = file.section(".stapsdt.base");
  const uint64_t code_start = file.section(".text") ? file.section(".text")->address : 0;
  const unsigned word_bytes = file.architecture().word_bytes;
  std::vector<Marker> markers;
  for (const ElfNote& note : notes) {
    if (note.owner != "stapsdt" || note.type != marker_note_type) continue;
    const std::optional<NoteAddresses> addresses = addresses_in(note.contents, word_bytes);
    std::array<std::string_view, 3> texts;
    size_t at = size_t{3} * word_bytes;
    for (std::string_view& text : texts) {
      text = text_at(note.contents, at);
      at += text.size() + 1;
    }
    if (!addresses || at > note.contents.size()) throw file.damaged("a marker note is cut short");
    // A tool that moves the file after linking does not update the notes.
    const uint64_t moved = base ? base->address - addresses->base : 0;
    // The linker leaves the notes of code that it dropped: at 0 or, with lld, at their offsets in that code.
    const Section* holder = file.section_at(addresses->marker + moved);
    if (addresses->marker == 0 || (addresses->marker < code_start && (!holder || !holder->is_code()))) continue;
    markers.push_back({std::string(texts[0]), std::string(texts[1]), addresses->marker + moved,
                       addresses->semaphore == 0 ? 0 : addresses->semaphore + moved,
                       operand_syntax_of(file.architecture()).split(texts[2])});
  }
  return markers;
}

}  // namespace spile::target
