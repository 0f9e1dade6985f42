// --format=json. Every file starts with the header, and ends with a whole line.
#include "staprun/output/json_writer.hpp"
#include "staprun/output/record_sink.hpp"

namespace spile::staprun {
namespace {

class JsonSink : public RecordSink {
 public:
  explicit JsonSink(const OutputPlan& plan) : RecordSink(plan), plan_(plan), output_(plan.open()) {}

  void watch(int descriptor, const std::function<bool()>& on_ready) override { output_.watch(descriptor, on_ready); }
  /// libstap-rules counts on this, to stop a recording whose program has died.
  int lifeline() const override { return plan_.file ? -1 : plan_.descriptor; }

  void switch_file() override {
    if (!converter_) return;
    output_.switch_file();
    write_header();
  }

 private:
  bool would_replace() const override { return plan_.file && !files_replaced_by(*plan_.file, plan_.rotation).empty(); }
  void open(Converter::Settings& /*settings*/) override { write_header(); }

  void write_header() {
    if (!output_.is_empty()) return;
    output_.write(json_header());
    has_only_header_ = true;
  }

  void convert(std::string_view records) override {
    converter_->feed(records);
    const std::string text = converter_->take_output();
    for (std::string_view lines = text; !lines.empty();) {
      size_t fitting = lines.substr(0, output_.room()).rfind('\n') + 1;
      if (fitting == 0 && has_only_header_) fitting = lines.find('\n') + 1;
      output_.write(lines.substr(0, fitting));
      has_only_header_ = false;
      lines.remove_prefix(fitting);
      if (!lines.empty()) switch_file();
    }
  }

  OutputPlan plan_;
  RotatingOutput output_;
  bool has_only_header_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_json_sink(const OutputPlan& plan) {
  return std::make_unique<JsonSink>(plan);
}

}  // namespace spile::staprun
