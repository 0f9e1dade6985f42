// What staprun reads: its command line, settings, module files and trace records.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <array>
#include <random>

#include "base/files.hpp"
#include "elf/module_file.hpp"
#include "staprun/load/control_channel.hpp"
#include "staprun/load/host_facts.hpp"
#include "staprun/load/settings.hpp"
#include "staprun/options.hpp"
#include "staprun/output/trace_merger.hpp"

namespace spile::staprun {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Options, MayFollowTheModule) {
  const Options options = parse_options({"-vv", "m.ko", "a=b=c d", "-c", "ls -l", "-Rw", "-oout", "e="});
  EXPECT_EQ("m.ko", options.module);
  EXPECT_EQ(2, options.verbosity);
  EXPECT_EQ("ls -l", options.command);
  EXPECT_EQ("out", options.output_file);
  EXPECT_TRUE(options.unique_name && options.hide_warnings);
  ASSERT_EQ(2, options.settings.size());
  EXPECT_EQ("b=c d", options.settings[0].value);
}

TEST(Options, MistakesAreNamed) {
  const auto refuses = [](const std::vector<std::string>& words, const char* text) {
    EXPECT_THAT([&] { parse_options(words); }, ThrowsMessage<Error>(HasSubstr(text)));
  };
  refuses({}, "no module");
  refuses({"-x", "abc", "m"}, "'abc'");
  refuses({"-x", "1", "-c", "ls", "m"}, "only one");
  refuses({"-c", " ", "m"}, "needs a command");
  refuses({"m", "stray"}, "name=value");
  refuses({"--frobnicate", "m"}, "frobnicate");
}

TEST(Settings, AreQuotedForTheKernelAndChecked) {
  Pipe messages;
  Reporter reporter(messages.write_end.get(), 0, false);
  const auto convert = [&](const std::vector<Setting>& settings) {
    return module_parameters(settings, {"count:long", "label:string"}, reporter);
  };
  EXPECT_EQ(R"(count="-0x10" label="two words")", convert({{"count", "-0x10"}, {"label", "two words"}}));
  EXPECT_EQ(R"(label=a"b c"d)", convert({{"label", R"(a"b c"d)"}}));
  EXPECT_THAT([&] { convert({{"label", "a\"b"}}); }, ThrowsMessage<Error>(HasSubstr("double quotes")));
  EXPECT_THAT([&] { convert({{"count", "many"}}); }, ThrowsMessage<Error>(HasSubstr("is a number")));
  EXPECT_EQ("", convert({{"cuont", "1"}}));
  messages.write_end.close();
  EXPECT_THAT(*read_all(messages.read_end.get()), HasSubstr("'cuont' to set; did you mean 'count'?"));
}

TEST(ModuleFile, RefusesWhatIsNotAWholeElfFile) {
  const std::string program = read_file("/bin/true");
  EXPECT_TRUE(target::ModuleFile("true", program).is_program());
  EXPECT_THAT([] { target::ModuleFile("x.stp", "probe begin {}"); }, ThrowsMessage<Error>(HasSubstr("not an ELF")));
  for (size_t length = 0; length < program.size(); length += 97) {
    EXPECT_THROW(target::ModuleFile("cut", program.substr(0, length)), Error) << length;
  }
}

TEST(KernelSymbols, MatchWholeNamesOnly) {
  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/kallsyms";
  write_file(path, "0000000000000010 T not_stext\nffffffff81000000 T _stext\n");
  EXPECT_EQ(0xffffffff81000000, find_kernel_symbol(path, "_stext"));
  EXPECT_EQ(std::nullopt, find_kernel_symbol(path, "stext"));
}

TEST(TraceMerger, RestoresTheOrderHoweverTheBytesArrive) {
  std::mt19937 random(7);
  std::array<Pipe, 3> cpus;
  std::array<std::string, 3> unsent;
  std::vector<int> descriptors;
  for (const Pipe& cpu : cpus) {
    fcntl(cpu.read_end.get(), F_SETFL, O_NONBLOCK);
    descriptors.push_back(cpu.read_end.get());
  }
  std::string expected;
  for (uint32_t sequence = 1; sequence <= 3000; sequence++) {
    const std::string text = std::to_string(sequence) + std::string(random() % 40, '.');
    unsent[random() % 3].append(bytes_of(stp_record_header{sequence, static_cast<stp_u32>(text.size())})).append(text);
    expected += text;
  }

  TraceMerger merger(descriptors);
  std::string merged;
  while (!unsent[0].empty() || !unsent[1].empty() || !unsent[2].empty()) {
    const size_t cpu = random() % 3;
    const std::string piece = unsent[cpu].substr(0, random() % 300);
    unsent[cpu].erase(0, piece.size());
    write_all(cpus[cpu].write_end.get(), piece);
    merger.read(cpu);
    merged += merger.merge(SIZE_MAX).bytes;
  }
  EXPECT_EQ(expected, merged);
  EXPECT_FALSE(merger.is_waiting());
}

TEST(TraceMerger, FollowsTheSequenceAsItWraps) {
  const Pipe cpu;
  TraceMerger merger({cpu.read_end.get()});
  std::string merged;
  for (const uint32_t sequence : {0x70000000U, 0xe0000000U, 0xffffffffU}) {
    write_all(cpu.write_end.get(), std::string(bytes_of(stp_record_header{sequence, 1})) + "a");
    merger.read(0);
    merger.skip_gap();
    merged += merger.merge(SIZE_MAX).bytes;
  }
  write_all(cpu.write_end.get(), std::string(bytes_of(stp_record_header{0, 1})) + "b");
  merger.read(0);
  EXPECT_EQ("aaab", merged.append(merger.merge(SIZE_MAX).bytes));
}

}  // namespace
}  // namespace spile::staprun
