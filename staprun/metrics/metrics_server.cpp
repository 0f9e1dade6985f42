#include "staprun/metrics/metrics_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>
#include <cstring>
#include <list>
#include <thread>

namespace spile::staprun {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

/// Each may hold a copy of the text. One more takes the place of the oldest, so stalled clients shut nobody out.
constexpr size_t most_clients = 16;
constexpr std::chrono::minutes patience_with_client{2};
constexpr std::chrono::milliseconds pause_after_failed_accept{100};

struct Answer {
  http::status status;
  std::shared_ptr<const std::string> text;
};

Answer answer_with(http::status status, std::string text) {
  return {status, std::make_shared<const std::string>(std::move(text))};
}

std::string explain(int cause) {
  switch (cause) {
    case ENOENT: return "the script has ended, or has no 'probe prometheus'";
    case EAGAIN: return "the script is ending";
    case EIO: return "the script's prometheus probe failed; see its messages";
    case EFBIG: return "the text is over 255 MB, or one element's is over 896 kB; give fewer series or shorter labels";
    case ENOBUFS: return "the text is longer than its buffer; raise -DSTP_PROCFS_BUFSIZE=BYTES";
    default: return std::strerror(cause);
  }
}

/// A part of the text would pass for all of it, so a failure gives none.
Answer scrape(const MetricsReader& read) {
  std::optional<std::string> text = read();
  if (text) return answer_with(http::status::ok, std::move(*text));
  return answer_with(http::status::service_unavailable, fmt::format("cannot read the metrics: {}\n", explain(errno)));
}

/// One connection, for one request.
struct Client {
  explicit Client(tcp::socket connection) : socket(std::move(connection)), deadline(socket.get_executor()) {}

  tcp::socket socket;
  asio::steady_timer deadline;
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  http::response<http::span_body<const char>> response;
  std::shared_ptr<const std::string> text;
};

using ClientPtr = std::shared_ptr<Client>;

}  // namespace

/// All but scrape() runs in one thread.
class MetricsServer::Service {
 public:
  Service(Listener listener, MetricsReader read)
      : read_(std::move(read)),
        acceptor_(events_, listener.address.is_ipv6() ? tcp::v6() : tcp::v4(), listener.socket.release()) {
    accept();
    thread_ = std::thread([this] { events_.run(); });
  }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  ~Service() {
    events_.stop();
    thread_.join();
    scraper_.join();
  }

 private:
  void accept() {
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      if (!error) admit(std::make_shared<Client>(std::move(socket)));
      accept_timer_.expires_after(error ? pause_after_failed_accept : std::chrono::milliseconds(0));
      accept_timer_.async_wait([this](const error_code&) { accept(); });
    });
  }

  void admit(const ClientPtr& client) {
    fcntl(client->socket.native_handle(), F_SETFD, FD_CLOEXEC);
    if (clients_.size() == most_clients) drop(ClientPtr(clients_.front()));
    clients_.push_back(client);
    client->deadline.expires_after(patience_with_client);
    client->deadline.async_wait([this, client](const error_code&) { drop(client); });
    http::async_read(client->socket, client->buffer, client->request,
                     [this, client](const error_code& error, size_t) { error ? drop(client) : route(client); });
  }

  void drop(const ClientPtr& client) {
    error_code ignored;
    client->socket.shutdown(tcp::socket::shutdown_send, ignored);
    client->socket.close(ignored);
    client->deadline.cancel();
    clients_.remove(client);
    std::erase(waiting_, client);
  }

  void route(const ClientPtr& client) {
    const auto target = client->request.target();
    if (target.substr(0, target.find('?')) != "/metrics") {
      reply(client, answer_with(http::status::not_found, "the metrics are at /metrics\n"));
    } else if (client->request.method() != http::verb::get) {
      client->response.set(http::field::allow, "GET");
      reply(client, answer_with(http::status::method_not_allowed, "use GET\n"));
    } else {
      waiting_.push_back(client);
      scrape_for_waiting();
    }
  }

  /// Those who ask during one scrape share the next.
  void scrape_for_waiting() {
    if (!served_.empty() || waiting_.empty()) return;
    served_.swap(waiting_);
    asio::post(scraper_, [this] {
      asio::post(events_, [this, answer = scrape(read_)] {
        for (const ClientPtr& client : std::exchange(served_, {})) reply(client, answer);
        scrape_for_waiting();
      });
    });
  }

  void reply(const ClientPtr& client, const Answer& answer) {
    client->text = answer.text;
    client->response.result(answer.status);
    client->response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    client->response.keep_alive(false);
    client->response.body() = {client->text->data(), client->text->size()};
    client->response.prepare_payload();
    http::async_write(client->socket, client->response, [this, client](const error_code&, size_t) { drop(client); });
  }

  MetricsReader read_;
  asio::io_context events_;
  tcp::acceptor acceptor_;
  asio::steady_timer accept_timer_{events_};
  std::list<ClientPtr> clients_;  ///< The oldest comes first.
  std::vector<ClientPtr> waiting_, served_;
  asio::thread_pool scraper_{1};
  std::thread thread_;
};

MetricsReader reader_of(std::string path) {
  return [path = std::move(path)] {
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file ? read_all(file.get()) : std::nullopt;
  };
}

MetricsServer::MetricsServer(Listener listener, MetricsReader read)
    : service_(std::make_unique<Service>(std::move(listener), std::move(read))) {}

MetricsServer::~MetricsServer() = default;

}  // namespace spile::staprun
