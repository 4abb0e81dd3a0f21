// The one place that includes mpi.h.
#include "transport/mpi/module.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <list>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace slidemill {
namespace {

constexpr int kTag = 0;

// Open MPI spends a quarter of a second looking for fabrics, which ranks on one node do not need.
void SkipFabricsOnOneNode() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* local_ranks = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (ranks == nullptr || local_ranks == nullptr || std::string_view(ranks) != local_ranks) return;
  constexpr int kUnlessSet = 0;
  setenv("OMPI_MCA_pml", "ob1", kUnlessSet);
}

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() {
    SkipFabricsOnOneNode();
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED)
      throw std::runtime_error("this MPI library was built without support for threads");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);  // a rank that cannot be reached shows by its silence
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  ~MpiCommunicator() override {
    for (Sending& sending : sendings_) MPI_Wait(&sending.request, MPI_STATUS_IGNORE);
    AwaitOtherRanks();
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }

  void Send(int rank, std::string bytes) override {
    const std::lock_guard lock(mutex_);
    Sending& sending = sendings_.emplace_back(Sending{std::move(bytes)});
    MPI_Isend(sending.bytes.data(), static_cast<int>(sending.bytes.size()), MPI_BYTE, rank, kTag, MPI_COMM_WORLD,
              &sending.request);
  }

  std::optional<Packet> Poll() override {
    const std::lock_guard lock(mutex_);
    sendings_.remove_if([](Sending& sending) { return HasEnded(sending.request); });
    StartReceiving();
    // A sender that stops halfway through a long message holds up only its own later ones.
    std::vector<int> held_up;
    for (auto receiving = receivings_.begin(); receiving != receivings_.end(); ++receiving) {
      if (std::ranges::count(held_up, receiving->packet.sender) > 0) continue;
      int is_whole = 0;
      if (MPI_Test(&receiving->request, &is_whole, MPI_STATUS_IGNORE) == MPI_SUCCESS && is_whole == 0) {
        held_up.push_back(receiving->packet.sender);
        continue;
      }
      Packet packet = std::move(receiving->packet);
      receivings_.erase(receiving);
      return is_whole != 0 ? std::optional(std::move(packet)) : std::nullopt;
    }
    return std::nullopt;
  }

  std::vector<std::string> GatherOnNode(const std::string& bytes) override {
    const std::lock_guard lock(mutex_);
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    const int count = static_cast<int>(bytes.size());
    std::vector<int> counts(neighbours);
    MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, node);
    std::vector<int> starts(neighbours + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    std::string all(starts.back(), '\0');
    MPI_Allgatherv(bytes.data(), count, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, node);
    MPI_Comm_free(&node);
    std::vector<std::string> each;
    for (int i = 0; i < neighbours; ++i) each.push_back(all.substr(starts[i], counts[i]));
    return each;
  }

  void Abort(int exit_code) override {
    const std::lock_guard lock(mutex_);
    MPI_Abort(MPI_COMM_WORLD, exit_code);
  }

 private:
  struct Sending {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Receiving {
    Packet packet;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool HasEnded(MPI_Request& request) {
    int ended = 0;
    return MPI_Test(&request, &ended, MPI_STATUS_IGNORE) != MPI_SUCCESS || ended != 0;
  }

  // If one rank aborts while another waits in MPI_Finalize, Open MPI 4.1's mpirun now and then hangs or crashes.
  // The ranks therefore wait at a barrier before MPI_Finalize. That wait has a limit, since a rank may have died.
  static void AwaitOtherRanks() {
    using namespace std::chrono_literals;
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    while (!HasEnded(barrier) && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
  }

  // A probe that finds nothing also moves messages along, so a second may find one.
  void StartReceiving() {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
      MPI_Improbe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &found, &message, &status);
    }
    if (found == 0) return;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    Receiving& receiving = receivings_.emplace_back(Receiving{{status.MPI_SOURCE, std::string(count, '\0')}});
    MPI_Imrecv(receiving.packet.bytes.data(), count, MPI_BYTE, &message, &receiving.request);
  }

  int rank_ = 0;
  int ranks_ = 1;
  std::mutex mutex_;
  std::list<Sending> sendings_;
  std::list<Receiving> receivings_;
};

std::string MpiName() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

std::unique_ptr<Communicator> StartMpi() { return std::make_unique<MpiCommunicator>(); }

}  // namespace

extern "C" const MpiModule kSlidemillMpi{StartMpi, MpiName};

}  // namespace slidemill
