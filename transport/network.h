// Bytes between ranks.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace slidemill {

// Any thread may call it. Destroying it waits for the other ranks.
class Network {
 public:
  struct Packet {
    int sender;
    std::string bytes;
  };

  virtual ~Network() = default;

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

// This process's rank as its launcher gives it, or nothing if no launcher started it.
std::optional<int> RankFromLauncher();

// Starts MPI. Without a launcher it gives null, and MPI is never started. Throws UsageError, in every
// process, if the launcher belongs to another MPI.
std::unique_ptr<Network> JoinMpi();

}  // namespace slidemill
