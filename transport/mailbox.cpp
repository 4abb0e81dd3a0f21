#include "transport/mailbox.h"

#include <algorithm>
#include <cmath>

#include "core/clock.h"

namespace slidemill {
namespace {

// MPI's blocking calls burn a whole core, so we poll. Each waking costs time, and so does each message that waits for
// one. The sum is least if naps grow with the root of the silence.
double NapAfter(double silence) {
  constexpr double kShortest = 50e-6;
  constexpr double kLongest = 10e-3;
  return std::clamp(std::sqrt(2 * kShortest * silence), kShortest, kLongest);
}

}  // namespace

std::vector<std::string> Mailbox::GatherOnNode(const std::string& bytes) {
  return communicator_ ? communicator_->GatherOnNode(bytes) : std::vector{bytes};
}

void Mailbox::Send(int worker, Order order) {
  if (worker != 0) return communicator_->Send(worker, Encode(order));
  const std::lock_guard lock(mutex_);
  orders_.messages.push_back(std::move(order));
  orders_.wake_up.notify_one();
}

void Mailbox::Send(Report report) {
  if (rank() != 0) communicator_->Send(0, Encode(report));
  const std::lock_guard lock(mutex_);
  if (rank() == 0) {
    reports_.messages.push_back({0, std::move(report)});
    reports_.wake_up.notify_one();
  } else {
    last_traffic_ = Now();
    orders_.wake_up.notify_one();
  }
}

template <class Message, class Poll>
std::optional<Message> Mailbox::Await(Queue<Message>& queue, double seconds, bool polls, const Poll& poll) {
  const double deadline = Now() + seconds;
  while (true) {
    std::optional<Message> message = polls ? poll() : std::nullopt;
    std::unique_lock lock(mutex_);
    const double now = Now();
    if (message) last_traffic_ = now;
    if (message && queue.messages.empty()) return message;
    if (message) queue.messages.push_back(std::move(*message));  // so that a busy communicator starves nobody
    if (!queue.messages.empty()) {
      message = std::move(queue.messages.front());
      queue.messages.pop_front();
      return message;
    }
    if (now >= deadline) return std::nullopt;
    const double nap = polls ? NapAfter(now - last_traffic_) : seconds;
    queue.wake_up.wait_for(lock, std::chrono::duration<double>(std::min(nap, deadline - now)));
  }
}

std::optional<Mailbox::Envelope> Mailbox::NextReport(double seconds) {
  return Await(reports_, seconds, ranks() > 1, [this]() -> std::optional<Envelope> {
    const auto packet = communicator_->Poll();
    if (!packet) return std::nullopt;
    return Envelope{packet->sender, DecodeReport(packet->bytes)};
  });
}

std::optional<Order> Mailbox::NextOrder(double seconds) {
  return Await(orders_, seconds, rank() != 0, [this]() -> std::optional<Order> {
    const auto packet = communicator_->Poll();
    if (!packet) return std::nullopt;
    return DecodeOrder(packet->bytes);
  });
}

}  // namespace slidemill
