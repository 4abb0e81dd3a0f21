// Carries orders and reports. Rank 0's own worker is reached in-process, and the others over the communicator.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "transport/communicator.h"
#include "transport/messages.h"

namespace slidemill {

// Any thread may send. One thread waits for reports, and one for orders.
class Mailbox {
 public:
  struct Envelope {
    int worker;
    Report report;
  };

  // Without a communicator, this process is the whole system.
  explicit Mailbox(std::shared_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {}

  int rank() const { return communicator_ ? communicator_->rank() : 0; }
  int ranks() const { return communicator_ ? communicator_->ranks() : 1; }
  std::vector<std::string> GatherOnNode(const std::string& bytes);

  void Send(int worker, Order order);
  void Send(Report report);

  // Each sleeps for at most `seconds`.
  std::optional<Envelope> NextReport(double seconds);
  std::optional<Order> NextOrder(double seconds);

 private:
  template <class Message>
  struct Queue {
    std::deque<Message> messages;
    std::condition_variable wake_up;
  };

  template <class Message, class Poll>
  std::optional<Message> Await(Queue<Message>& queue, double seconds, bool polls, const Poll& poll);

  std::shared_ptr<Communicator> communicator_;
  std::mutex mutex_;
  Queue<Envelope> reports_;
  Queue<Order> orders_;
  double last_traffic_ = 0;
};

}  // namespace slidemill
