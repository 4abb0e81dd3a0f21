#include "transport/post.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/clock.h"

namespace slidemill {
namespace {

// MPI's blocking calls burn a whole core, so we poll: often while an answer is likely, then seldom.
constexpr double kShortestNap = 50e-6;
constexpr double kLongestNap = 2e-3;

}  // namespace

std::vector<std::string> Post::GatherOnNode(const std::string& bytes) {
  return network_ ? network_->GatherOnNode(bytes) : std::vector{bytes};
}

void Post::Send(int worker, Order order) {
  if (worker != 0) return network_->Send(worker, Encode(order));
  const std::lock_guard lock(mutex_);
  orders_.messages.push_back(std::move(order));
  orders_.bell.notify_one();
}

void Post::Send(Report report) {
  if (rank() != 0) network_->Send(0, Encode(report));
  const std::lock_guard lock(mutex_);
  if (rank() == 0) {
    reports_.messages.push_back({0, std::move(report)});
    reports_.bell.notify_one();
  } else {
    last_traffic_ = Now();
    orders_.bell.notify_one();
  }
}

template <class Message, class Poll>
std::optional<Message> Post::Await(Mailbox<Message>& mailbox, double seconds, bool uses_network, const Poll& poll) {
  const double deadline = Now() + seconds;
  while (true) {
    std::optional<Message> message = uses_network ? poll() : std::nullopt;
    std::unique_lock lock(mutex_);
    const double now = Now();
    if (message) last_traffic_ = now;
    if (message && mailbox.messages.empty()) return message;
    if (message) mailbox.messages.push_back(std::move(*message));  // so that a busy network starves nobody
    if (!mailbox.messages.empty()) {
      message = std::move(mailbox.messages.front());
      mailbox.messages.pop_front();
      return message;
    }
    if (now >= deadline) return std::nullopt;
    const double nap = uses_network ? std::clamp((now - last_traffic_) / 4, kShortestNap, kLongestNap) : seconds;
    mailbox.bell.wait_for(lock, std::chrono::duration<double>(std::min(nap, deadline - now)));
  }
}

std::optional<Post::Letter> Post::NextReport(double seconds) {
  return Await(reports_, seconds, ranks() > 1, [this]() -> std::optional<Letter> {
    const auto packet = network_->Poll();
    if (!packet) return std::nullopt;
    return Letter{packet->sender, DecodeReport(packet->bytes)};
  });
}

std::optional<Order> Post::NextOrder(double seconds) {
  return Await(orders_, seconds, rank() != 0, [this]() -> std::optional<Order> {
    const auto packet = network_->Poll();
    if (!packet) return std::nullopt;
    return DecodeOrder(packet->bytes);
  });
}

void Post::Abort(int exit_code) {
  std::fflush(nullptr);
  if (network_) network_->Abort(exit_code);
  std::_Exit(exit_code);
}

}  // namespace slidemill
