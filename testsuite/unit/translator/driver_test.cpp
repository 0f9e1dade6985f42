// The command line, the cache and kbuild's recorded commands.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "base/cache.hpp"
#include "base/text.hpp"
#include "build/recipe.hpp"
#include "driver/options.hpp"

namespace spile::test {
namespace {

using Words = std::vector<std::string>;

driver::Options parse(const std::string& line) {
  return driver::parse_options(split(line, " "));
}

std::string refusal(const std::string& line) {
  try {
    parse(line);
  } catch (const Error& error) {
    return error.diagnostic().message + "; " + error.diagnostic().hint;
  }
  return "accepted";
}

TEST(OptionsTest, OptionsMayBeJoinedAndMayFollowArguments) {
  const driver::Options options =
      parse("-vgvp3 a.stp one -D MAXACTION=7 two -DMAXSTRINGLEN=(4*1024UL) --vp 01 -G x=y -- -3");
  EXPECT_EQ(options.script_file, "a.stp");
  EXPECT_EQ(options.arguments, (Words{"one", "two", "-3"}));
  EXPECT_EQ(options.verbosity, (std::array{2, 3, 2, 2, 2}));
  EXPECT_EQ(options.last_pass, 3);
  EXPECT_TRUE(options.sema.guru_mode);
  EXPECT_EQ(options.emit.limits.life_actions, 70);
  EXPECT_EQ(options.emit.limits.string_bytes, 4096);
  EXPECT_EQ(options.settings, Words{"x=y"});
}

TEST(OptionsTest, AnOptionalValueNeedsAnEqualsSign) {
  EXPECT_EQ(parse("--vm a.stp").guest_kernel, "");
  EXPECT_EQ(parse("--vm --color a.stp").script_file, "a.stp");
  EXPECT_EQ(parse("--vm=6.12 -").guest_kernel, "6.12");
  EXPECT_EQ(parse("--runtime user -").script_file, "-");
}

TEST(OptionsTest, AMistakeNamesItsFix) {
  EXPECT_EQ(refusal("--skip-badvar5 a"), "there is no option '--skip-badvar5'; did you mean '--skip-badvars'?");
  EXPECT_EQ(refusal("-p9 a"), "'9' does not suit -p; give it a number from 1 to 5");
  EXPECT_EQ(refusal("-DMAXACTION=lots a"),
            "-DMAXACTION=lots is not a usable limit; give it a whole number of at least 1");
  EXPECT_EQ(refusal("-m a;b x"), "'a;b' cannot name a module; give -m up to 55 letters, digits and underscores");
  EXPECT_EQ(refusal("--suppress-time-limits a"), "--suppress-time-limits is allowed only in guru mode; add -g");
  EXPECT_TRUE(contains(refusal("a -e"), "'-e'"));
  EXPECT_TRUE(contains(refusal("--monitor a"), "--monitor is not implemented"));
  EXPECT_TRUE(contains(refusal("-S 1 a"), "-S needs -o"));
  EXPECT_TRUE(contains(refusal("-S 0 -o f a"), "'0' does not suit -S"));
  EXPECT_TRUE(contains(refusal("-F --vm a"), "-F cannot be used with --vm"));
  EXPECT_TRUE(contains(refusal("-b --remote h a"), "-b cannot be used with --remote"));
  EXPECT_TRUE(contains(refusal("--remote=-oProxyCommand=x a"), "does not suit --remote"));
  EXPECT_TRUE(contains(refusal("--remote libvirt://guest a"), "does not suit --remote"));
  EXPECT_TRUE(contains(refusal("-g --privilege=stapsys a"), "-g cannot be used with --privilege"));
  EXPECT_TRUE(contains(refusal("--privilege=root a"), "'root' does not suit --privilege"));
}

class CacheTest : public testing::Test {
 protected:
  TemporaryDirectory folder;
  Words warnings;
  Diagnostics diagnostics{
      [this](const Diagnostic& diagnostic, bool /*is_error*/) { warnings.push_back(diagnostic.message); }};
};

TEST_F(CacheTest, ADamagedEntryIsMadeAgain) {
  const Cache cache(folder.path(), diagnostics);
  int made = 0;
  const auto fetch = [&] {
    return std::string(cache.load_or_make("key", [&] { return "value " + std::to_string(++made); }).bytes());
  };
  EXPECT_EQ(fetch(), "value 1");
  EXPECT_EQ(fetch(), "value 1");
  const std::string entry = read_file(folder.path() + "/key");
  write_file(folder.path() + "/key", entry.substr(0, entry.size() - 1));
  EXPECT_EQ(fetch(), "value 2");
  write_file(folder.path() + "/key", "");
  EXPECT_EQ(fetch(), "value 3");
  EXPECT_EQ(warnings, Words{});
}

TEST_F(CacheTest, IsNotReadWhereOthersCanWrite) {
  const std::string inner = folder.path() + "/outer/inner";
  Cache(inner, diagnostics).store("key", "value");
  for (const std::string& exposed : {inner, directory_name(inner)}) {
    ASSERT_TRUE(Cache(inner, diagnostics).load("key"));
    chmod(exposed.c_str(), 0775);
    EXPECT_FALSE(Cache(inner, diagnostics).load("key"));
    EXPECT_TRUE(contains(warnings.back(), "other users can write to '" + exposed + "'"));
    chmod(exposed.c_str(), 0700);
  }
}

TEST(RecipeTest, TakesOnlyCommandsThatNeedNoExpansion) {
  EXPECT_EQ(build::recorded_command("cmd_/t/a.o := gcc -c a.c ; objtool a.o\n\nsource_/t/a.o := a.c\n"),
            "gcc -c a.c ; objtool a.o");
  EXPECT_EQ(build::recorded_command("savedcmd_a.o :=  ld -r "), "ld -r");
  EXPECT_EQ(build::recorded_command("cmd_a.o := echo '$(pound)define'"), std::nullopt);
  EXPECT_EQ(build::recorded_command(""), std::nullopt);
}

TEST(RecipeTest, RenamesTheModuleInPlace) {
  const std::string name(build::specimen_name);
  const build::Recipe specimen{
      "/old", "cc /old/s.c", "ld -o /old/" + name + ".ko", {{name + ".mod.o", "<" + name + ">"}}, {"memcpy"}};
  const build::Recipe recipe = build::Recipe::from_bytes(specimen.to_bytes()).adapted("m", "/new");
  EXPECT_EQ(recipe.compile + ";" + recipe.link, "cc /new/s.c;ld -o /new/m.ko");
  EXPECT_EQ(recipe.objects.at("m.mod.o"), "<m" + std::string(name.size() - 1, '\0') + ">");
  EXPECT_EQ(recipe.available, specimen.available);
}

}  // namespace
}  // namespace spile::test
