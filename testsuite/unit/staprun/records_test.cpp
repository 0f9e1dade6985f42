// From a script's records to JSON and CTF.
#include <gmock/gmock.h>

#include <regex>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "staprun/output/converter.hpp"
#include "staprun/output/json_writer.hpp"
#include "staprun/output/utf8.hpp"

namespace spile::staprun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

/// Two CPUs, and a clock that is 1 s behind the date.
const std::string start = "=0 S\t1\t0\t3b9aca00\t2\n";

std::string event(int cpu, int lost, int time, const std::string& rest) {
  return "=" + std::to_string(cpu) + " E\t" + std::to_string(lost) + "\t" + std::to_string(time) +
         "\t7\t8\tffffffff81000040\t\"cat\t\"" + rest + "\n";
}

/// Without the header and the start.
std::vector<std::string> json_of(const std::string& records) {
  Converter converter({});
  converter.feed(start);
  converter.take_output();
  for (const char byte : records) converter.feed({&byte, 1});
  EXPECT_EQ(0U, converter.unreadable_lines());
  return split(converter.take_output(), "\n");
}

/// With its warnings.
std::string babeltrace(const std::string& folder) {
  const Outcome outcome = run_captured({{"babeltrace2", "--clock-seconds", "--no-delta", folder}});
  EXPECT_EQ(0, outcome.status) << outcome.output;
  return outcome.output;
}

TEST(Utf8, ReplacesEachByteThatIsNotPartOfACharacter) {
  EXPECT_EQ("a\u00e9\u20ac\U0010ffff", valid_utf8("a\u00e9\u20ac\U0010ffff"));
  for (const std::string bad :
       {"\x80", "\xc3", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"}) {
    EXPECT_EQ(replace_all(std::string(bad.size(), '?'), "?", "\ufffd") + "z", valid_utf8(bad + "z"));
  }
}

TEST(JsonOutput, KeepsACharacterWholeAcrossPrints) {
  EXPECT_THAT(json_of("=0 T\t\"a\xe2\x82\n=1 T\t\"b\\n\n=0 T\t\"\xac\xc3\n=0 Z\t5\n"),
              ElementsAre(R"({"type":"text","text":"a"})", R"({"type":"text","text":"b\n"})",
                          "{\"type\":\"text\",\"text\":\"\u20ac\"}", "{\"type\":\"text\",\"text\":\"\ufffd\"}",
                          R"({"type":"end","time":1000000005,"seconds":1,"nanoseconds":5,"lost":0})"));
}

TEST(JsonOutput, JoinsLongRecordsByCpuAndForgetsOneThatWasCutShort) {
  EXPECT_THAT(json_of("<0 T\t\"dropped\n<0 T\t\"a\\\n<1 T\t\"x\n+0 tb\n>1 y\n>0 c\n"),
              ElementsAre(R"({"type":"text","text":"xy"})", R"({"type":"text","text":"a\tbc"})"));
}

TEST(JsonOutput, ReportsEachLossOnce) {
  EXPECT_THAT(json_of(event(1, 3, 1, "a") + event(1, 3, 2, "a") + "=0 L\t1\t5\t3\n=0 L\t0\t4\t3\n=0 Z\t3\n"),
              ElementsAre(R"({"type":"lost","time":1000000001,"seconds":1,"nanoseconds":1,"cpu":1,"count":3})",
                          HasSubstr("event"), HasSubstr("event"),
                          R"({"type":"lost","time":1000000003,"seconds":1,"nanoseconds":3,"cpu":1,"count":2})",
                          R"({"type":"lost","time":1000000003,"seconds":1,"nanoseconds":3,"cpu":0,"count":4})",
                          R"({"type":"end","time":1000000003,"seconds":1,"nanoseconds":3,"lost":9})"));
}

TEST(Records, ThatAreMalformedAreCountedAndNotWritten) {
  Converter converter({});
  converter.feed(event(0, 0, 1, "before the start") + start);
  converter.take_output();
  converter.feed(
      "\nplain text\n=0 \n=0 E\n=0 Q\t1\n+0 x\n=0 T\t5\n=0 G\t\"g\t9\t1\n=0 H\t\"h\t0\t0\t1\n=0 L\t2\t1\t1\n" + start +
      event(2, 0, 1, "no such CPU") + event(0, 0, 1, "a\t\"x\t1\t\"x\t2") + event(0, 0, 1, "a\t\"x\":\t1") +
      event(0, 0, 1, "a\t\"x"));
  EXPECT_EQ("", converter.take_output());
  EXPECT_EQ(16U, converter.unreadable_lines());
  EXPECT_THAT([] { Converter({}).feed("=0 S\t2\n"); }, ThrowsMessage<Error>(HasSubstr("version 2")));
}

TEST(Records, OfAScriptThatWasReadBeforeCountOnlyNewLosses) {
  Converter converter({.joins_late = true, .counts_earlier_losses = false});
  converter.feed(start + ">0 the end of one that was overwritten\n" + start + event(1, 3, 1, "a") +
                 event(1, 5, 2, "a"));
  EXPECT_EQ(0U, converter.unreadable_lines());
  EXPECT_THAT(
      split(converter.take_output(), "\n"),
      ElementsAre(HasSubstr("start"), HasSubstr("event"), HasSubstr(R"("cpu":1,"count":2})"), HasSubstr("event")));
}

TEST(Records, OfSeveralHostsStayApart) {
  const std::string records = "0: " + start + "1: " + start + "1: <0 T\t\"one\n0: " + event(0, 0, 1, "from 0") +
                              "1: >0 \\ntwo\\n\n1: " + event(0, 0, 2, "from 1");
  Converter json({.hosts = {"a", "b\""}});
  json.feed(records);
  const std::string lines = json.take_output();
  EXPECT_THAT(lines, HasSubstr(R"({"type":"event","host":"a","name":"from 0")"));
  EXPECT_THAT(lines, HasSubstr(R"({"type":"text","host":"b\"","text":"one\n"})"));

  const TemporaryDirectory folder;
  for (int run = 0; run < 2; run++) {
    Converter ctf({.trace_folder = folder.path(), .hosts = {"a", "b"}, .shows_host_numbers = true});
    ctf.feed(records);
    EXPECT_EQ("1: one\n1: two\n", ctf.take_output());
  }
  EXPECT_THAT(list_directory(folder.path()), ElementsAre("host0", "host1"));
  EXPECT_THAT(split(babeltrace(folder.path()), "\n"), ElementsAre(HasSubstr("a from 0:"), HasSubstr("b from 1:")));
}

TEST(CtfOutput, IsReadableAfterEveryWrite) {
  const TemporaryDirectory folder;
  Converter converter({.trace_folder = folder.path()});
  EXPECT_EQ("", babeltrace(folder.path()));
  converter.feed(start);
  EXPECT_EQ("", babeltrace(folder.path()));
  // The clock steps back, the names are awkward, and the last record is cut off.
  converter.feed(event(1, 0, 9, "q\"\\\\\\n1\xff\t\"Bool\t1\t\"struct\t\"s\t\"_x\t2") + event(1, 0, 8, "b") +
                 "=1 E\t0");
  const std::string context = R"({ cpu_id = 1 }, { pid = 7, tid = 8, procname = "cat", address = 0xFFFFFFFF81000040 })";
  EXPECT_EQ("[1.000000009] q\"\\\n1\ufffd: " + context +
                ", { Bool = 1, struct = \"s\", _x = 2 }\n[1.000000009] b: " + context + "\n",
            babeltrace(folder.path()));
}

TEST(CtfOutput, CountsDiscardedEventsFromTheFirst) {
  const TemporaryDirectory folder;
  Converter({.trace_folder = folder.path()}).feed(start + event(1, 3, 1, "a") + "=0 L\t0\t4\t3\n=0 Z\t3\n");
  const std::string text = babeltrace(folder.path());
  EXPECT_THAT(text, testing::ContainsRegex("discarded 3 events[^\n]*cpu1"));
  EXPECT_THAT(text, testing::ContainsRegex("discarded 4 events[^\n]*cpu0"));
  EXPECT_THAT(text, Not(HasSubstr("packet")));
}

TEST(CtfOutput, ReplacesOnlyATraceOfItsOwn) {
  const TemporaryDirectory folder;
  const auto record = [&] { Converter({.trace_folder = folder.path()}).feed(start); };
  record();
  write_file(folder.path() + "/cpu7", "");
  record();
  write_file(folder.path() + "/notes", "mine");
  EXPECT_THAT(record, ThrowsMessage<Error>(HasSubstr("not an earlier trace")));
  EXPECT_THAT(list_directory(folder.path()), ElementsAre("cpu0", "cpu1", "metadata", "notes"));
  std::remove((folder.path() + "/notes").c_str());
  write_file(folder.path() + "/metadata", "/* CTF 1.8 */ another tracer's");
  EXPECT_THAT(record, ThrowsMessage<Error>(HasSubstr("not an earlier trace")));
}

/// The sample was recorded in a guest. Users keep such files: a change that fails this needs a new version.
TEST(StoredFormats, AreStillWrittenAndReadAsInVersion1) {
  const std::string sample = SPILE_SOURCE_DIR "/testsuite/samples/events-1/";
  const std::string records = read_file(sample + "records");
  Converter json({});
  json.feed(records);
  // A version may gain members.
  const std::regex later_members(R"(,"seconds":[0-9]+,"nanoseconds":[0-9]+)");
  EXPECT_EQ(read_file(sample + "events.jsonl"),
            std::regex_replace(json_header() + json.take_output(), later_members, ""));

  const TemporaryDirectory folder;
  Converter({.trace_folder = folder.path()}).feed(records);
  EXPECT_THAT(list_directory(folder.path()), ElementsAre("cpu0", "cpu1", "metadata"));
  for (const std::string& name : list_directory(sample + "ctf")) {
    EXPECT_EQ(read_file(sample + "ctf/" + name), read_file(folder.path() + "/" + name)) << name;
  }
  EXPECT_EQ(read_file(sample + "babeltrace2.txt"), babeltrace(sample + "ctf"));
}

}  // namespace
}  // namespace spile::staprun
