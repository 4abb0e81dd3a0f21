// Carries orders and reports. Rank 0's own worker is reached in-process, and the others over the network.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "transport/messages.h"
#include "transport/network.h"

namespace slidemill {

// Any thread may send. One thread waits for reports, and one for orders.
class Post {
 public:
  struct Letter {
    int worker;
    Report report;
  };

  // Without a network, this process is the whole system.
  explicit Post(std::unique_ptr<Network> network) : network_(std::move(network)) {}

  int rank() const { return network_ ? network_->rank() : 0; }
  int ranks() const { return network_ ? network_->ranks() : 1; }
  std::vector<std::string> GatherOnNode(const std::string& bytes);

  void Send(int worker, Order order);
  void Send(Report report);

  // Each sleeps for at most `seconds`.
  std::optional<Letter> NextReport(double seconds);
  std::optional<Order> NextOrder(double seconds);

  // Ends all ranks without waiting for any.
  [[noreturn]] void Abort(int exit_code);

 private:
  template <class Message>
  struct Mailbox {
    std::deque<Message> messages;
    std::condition_variable bell;
  };

  template <class Message, class Poll>
  std::optional<Message> Await(Mailbox<Message>& mailbox, double seconds, bool uses_network, const Poll& poll);

  std::unique_ptr<Network> network_;
  std::mutex mutex_;
  Mailbox<Letter> reports_;
  Mailbox<Order> orders_;
  double last_traffic_ = 0;
};

}  // namespace slidemill
