// Bytes between ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace slidemill {

// Any thread may call it. Destroying it waits for the other ranks.
class Communicator {
 public:
  struct Packet {
    int sender;
    std::string bytes;
  };

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  // Neither waits, so a dead rank holds up nobody.
  virtual void Send(int rank, std::string bytes) = 0;
  virtual std::optional<Packet> Poll() = 0;

  // All ranks call this together, and each gets the bytes of the ranks on its node.
  virtual std::vector<std::string> GatherOnNode(const std::string& bytes) = 0;

  // Ends all ranks without waiting for any.
  virtual void Abort(int exit_code) = 0;
};

}  // namespace slidemill
