#include "server/server.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "server/channel.hpp"
#include "server/completion.hpp"
#include "server/errand.hpp"
#include "server/navigation.hpp"
#include "server/problems.hpp"

namespace spile::server {
namespace {

enum Failure {
  parse_error = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  not_initialised = -32002,
};

Json capabilities() {
  constexpr int whole_texts = 1;
  const Json yes = Json::boolean(true);
  return Json::object(
      {{"positionEncoding", "utf-16"},
       {"textDocumentSync", Json::object({{"openClose", yes}, {"change", whole_texts}})},
       {"completionProvider", Json::object({{"triggerCharacters", std::vector<Json>{".", "$", "@", ">", "\""}}})},
       {"hoverProvider", yes},
       {"definitionProvider", yes},
       {"codeActionProvider", yes}});
}

std::pair<int64_t, int64_t> order_of(const Json& position) {
  return {position["line"].number(), position["character"].number()};
}

bool touch(const Json& one, const Json& other) {
  return order_of(one["start"]) <= order_of(other["end"]) && order_of(other["start"]) <= order_of(one["end"]);
}

class Server {
 public:
  explicit Server(const driver::Options& options) : options_(options) {}

  int run() {
    while (!is_leaving_) {
      start_check();
      std::array<pollfd, 2> waits{{{STDIN_FILENO, POLLIN, 0}, {check_ ? check_->errand.descriptor() : -1, POLLIN, 0}}};
      poll(waits.data(), waits.size(), -1);
      if (waits[1].revents != 0) finish_check();
      if (waits[0].revents == 0) continue;
      if (!channel_.read()) break;
      while (const std::optional<std::string> message = is_leaving_ ? std::nullopt : channel_.take()) handle(*message);
    }
    return is_shut_down_ ? 0 : 1;
  }

 private:
  struct Open {
    Document document;
    Json version;
    std::optional<std::vector<Json>> problems;  ///< Nothing until this text has been checked.
  };
  using OpenPtr = std::shared_ptr<Open>;

  struct Check {
    explicit Check(const OpenPtr& open) : subject(open), errand([&] { return find_problems(open->document); }) {}

    OpenPtr subject;
    Errand errand;
  };

  /// One that a later edit outdates still runs to its end, as it may be filling the cache.
  void start_check() {
    for (const auto& [uri, open] : documents_) {
      if (!check_ && !open->problems) check_ = std::make_unique<Check>(open);
    }
  }

  void finish_check() {
    const std::unique_ptr<Check> check = std::move(check_);
    Open& open = *check->subject;
    const std::optional<Json> result = check->errand.result();
    open.problems = result.value_or(Json()).elements();
    if (find(open.document.uri()) != check->subject) return;
    std::vector<Json> diagnostics;
    for (const Json& problem : *open.problems) diagnostics.push_back(problem["diagnostic"]);
    if (!result) {
      diagnostics.push_back(
          Json::object({{"range", open.document.range(0, 0)},
                        {"code", "internal"},
                        {"message", "stap crashed, or took over two minutes, checking this script"}}));
    }
    publish(open.document.uri(), open.version, diagnostics);
  }

  static void publish(const std::string& uri, const Json& version, const std::vector<Json>& diagnostics) {
    const Json parameters = version.is_null()
                                ? Json::object({{"uri", uri}, {"diagnostics", diagnostics}})
                                : Json::object({{"uri", uri}, {"version", version}, {"diagnostics", diagnostics}});
    Channel::send(
        Json::object({{"jsonrpc", "2.0"}, {"method", "textDocument/publishDiagnostics"}, {"params", parameters}}));
  }

  static void refuse(const Json& id, Failure code, const std::string& why) {
    Channel::send(Json::object(
        {{"jsonrpc", "2.0"}, {"id", id}, {"error", Json::object({{"code", int{code}}, {"message", why}})}}));
  }

  OpenPtr find(const std::string& uri) const {
    const auto found = documents_.find(uri);
    return found == documents_.end() ? nullptr : found->second;
  }

  void handle(const std::string& text) {
    const std::optional<Json> message = Json::parse(text);
    if (!message) return refuse({}, parse_error, "this is not JSON");
    const std::string method = (*message)["method"].text();
    const Json id = (*message)["id"];
    if (id.is_null()) return note(method, (*message)["params"]);
    if (method.empty() || is_shut_down_) return refuse(id, invalid_request, "no such request is due");
    if (!is_initialised_ && method != "initialize") return refuse(id, not_initialised, "initialize comes first");
    const std::optional<Json> result = answer(method, (*message)["params"]);
    if (!result) return refuse(id, unknown_method, "stap does not serve " + method);
    Channel::send(Json::object({{"jsonrpc", "2.0"}, {"id", id}, {"result", *result}}));
  }

  void note(const std::string& method, const Json& parameters) {
    const Json about = parameters["textDocument"];
    const std::string uri = about["uri"].text();
    const std::vector<Json> changes = parameters["contentChanges"].elements();
    if (method == "exit") {
      is_leaving_ = true;
    } else if (method == "textDocument/didOpen" || (method == "textDocument/didChange" && !changes.empty())) {
      std::string text = (changes.empty() ? about : changes.back())["text"].text();
      documents_[uri] = std::make_shared<Open>(Open{{uri, std::move(text), options_}, about["version"]});
    } else if (method == "textDocument/didClose" && documents_.erase(uri) != 0) {
      publish(uri, {}, {});
    }
  }

  /// Nothing if the method is unknown.
  std::optional<Json> answer(const std::string& method, const Json& parameters) {
    static const std::map<std::string, Json (*)(const Document&, const Cursor&)> questions{
        {"textDocument/completion", complete},
        {"textDocument/hover", hover},
        {"textDocument/definition", find_definitions}};
    const OpenPtr open = find(parameters["textDocument"]["uri"].text());
    if (method == "initialize") {
      is_initialised_ = true;
      return Json::object({{"capabilities", capabilities()}, {"serverInfo", Json::object({{"name", "stap"}})}});
    }
    if (method == "shutdown") is_shut_down_ = true;
    if (method == "textDocument/codeAction") return open ? actions_for(open, parameters["range"]) : Json();
    const auto question = questions.find(method);
    if (question == questions.end()) return is_shut_down_ ? std::optional(Json()) : std::nullopt;
    if (!open) return Json();
    const Errand errand([&] {
      return question->second(open->document, {open->document, open->document.offset_of(parameters["position"])});
    });
    return errand.result().value_or(Json());
  }

  /// The edits must be for the latest text.
  Json actions_for(const OpenPtr& open, const Json& range) {
    while (!open->problems) {
      start_check();
      finish_check();
    }
    std::vector<Json> actions;
    for (const Json& problem : open->problems.value_or(std::vector<Json>())) {
      if (touch(problem["diagnostic"]["range"], range))
        std::ranges::copy(problem["actions"].elements(), back_inserter(actions));
    }
    return actions;
  }

  const driver::Options& options_;
  Channel channel_;
  std::map<std::string, OpenPtr> documents_;
  std::unique_ptr<Check> check_;
  bool is_initialised_ = false, is_shut_down_ = false, is_leaving_ = false;
};

}  // namespace

int serve(const driver::Options& options) {
  return Server(options).run();
}

}  // namespace spile::server
