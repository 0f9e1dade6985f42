// A probe on an instruction or on a function's return, and the variables that it sees.
#pragma once

#include <memory>

#include "probes/code_search.hpp"

namespace spile::probes {

class CodeProbe : public ImageProbe {
 public:
  enum class Moment {
    instruction,
    after_return,
    /// What a return probe sees of its call.
    before_call,
  };

  /// `site` lacks its function and label, which come from `code`.
  CodeProbe(ir::Site site, CodeSite code, Moment moment, Diagnostics& diagnostics);

  debuginfo::ObjectPtr variable(const std::string& name) const override;
  std::vector<std::string> list_variables() const override;
  const DerivedProbe* entry() const override;
  std::optional<ir::Node> guard() const override;

  Image& image() const override { return *code_.image; }
  const debuginfo::Instance* instance() const override { return code_.instance; }
  bool has_source_variables() const override { return true; }

 private:
  /// The parameters and locals. For a return probe, those of its call.
  const std::vector<debuginfo::Variable>& own_variables() const;
  std::vector<debuginfo::Variable> parameters_from_btf() const;
  /// Empty for a function that returns nothing, and nothing if that is not known.
  std::optional<std::vector<debuginfo::Variable>> result() const;
  debuginfo::ObjectPtr result_object(const std::string& name) const;
  debuginfo::ObjectPtr summary(const std::string& name) const;
  /// Stands in for $$parms and its kin where nothing describes the function.
  debuginfo::ObjectPtr unknown_listing(const std::string& name) const;
  Error undescribed(const std::string& name) const;

  CodeSite code_;
  Moment moment_;
  Diagnostics& diagnostics_;
  mutable std::optional<std::vector<debuginfo::Variable>> variables_;
  mutable std::unique_ptr<CodeProbe> entry_;
};

/// A probe that has registers but no debug information: a kprobe, or a stub of the linkage table.
class BareProbe : public ImageProbe {
 public:
  BareProbe(ir::Site site, Image& image, bool is_return)
      : ImageProbe(std::move(site)), image_(image), is_return_(is_return) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override;
  const DerivedProbe* entry() const override { return is_return_ ? this : nullptr; }
  Image& image() const override { return image_; }

 private:
  Image& image_;
  bool is_return_;
};

/// What the function at `code` really takes and returns. Nothing if the compiler may have changed that.
std::optional<debuginfo::Signature> certain_signature(const CodeSite& code);

/// $$name, for a site with a label.
debuginfo::ObjectPtr site_label_object(const std::string& name);

}  // namespace spile::probes
