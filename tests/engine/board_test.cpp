// The sharing of batches, against a simulated clock and devices of known speed.
#include "engine/board.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <utility>

namespace raymill {
namespace {

struct Simulated {
  double pace;
  std::deque<Board::Claim> claims{};
  double worked = 0;
};

/// The ideal time over the time taken. Each device reads three batches ahead, and each batch's time varies by 5%.
double efficiency(const std::vector<double>& paces, std::size_t batches, const std::vector<bool>& spare = {}) {
  constexpr double tick = 0.01;
  double now = 0;
  Board board(batches, spare.empty() ? std::vector(paces.size(), false) : spare, [&] { return now; });
  std::vector<Simulated> devices;
  devices.reserve(paces.size());
  for (const double pace : paces) devices.push_back({pace});
  std::mt19937 random(1);
  std::vector<double> sizes(batches);
  for (double& size : sizes) size = std::uniform_real_distribution(0.95, 1.05)(random);

  for (int step = 0; !board.finished() && step < 1'000'000; ++step) {
    now = step * tick;
    for (std::size_t lane = 0; lane < devices.size(); ++lane) {
      Simulated& device = devices[lane];
      if (!device.claims.empty() && device.claims.front().revoked.stop_requested()) device.worked = 0;
      std::erase_if(device.claims, [](const Board::Claim& claim) { return claim.revoked.stop_requested(); });
      if (!device.claims.empty() && device.worked >= device.pace * sizes[device.claims.front().batch]) {
        EXPECT_TRUE(board.commit(lane, device.claims.front().batch, std::exchange(device.worked, 0)));
        board.note_written(device.claims.front().batch);
        device.claims.pop_front();
      }
      for (auto claim = std::optional<Board::Claim>(); device.claims.size() < 3 && (claim = board.claim(lane));) {
        device.claims.push_back(*claim);
      }
      if (!device.claims.empty()) device.worked += tick;
    }
  }
  const double rate =
      std::accumulate(paces.begin(), paces.end(), 0.0, [](double sum, double pace) { return sum + 1 / pace; });
  return std::reduce(sizes.begin(), sizes.end()) / rate / now;
}

TEST(Board, EqualDevicesAllStayBusy) {
  for (const std::size_t devices : {2, 4, 8}) {
    for (const std::size_t batches : {32, 64, 200}) {
      const double result = efficiency(std::vector(devices, 1.0), batches);
      RecordProperty(std::to_string(devices) + "_devices_" + std::to_string(batches), std::to_string(result));
      EXPECT_GT(result, 0.95) << devices << " devices, " << batches << " batches";
    }
  }
}

TEST(Board, EachDeviceGetsOneOfAsManyBatches) { EXPECT_GT(efficiency(std::vector(8, 1.0), 8), 0.9); }

TEST(Board, ASlowDeviceNeverHoldsUpTheEnd) {
  for (const std::size_t batches : {32, 45, 64, 200}) {
    for (const auto& paces : {std::vector{1.0, 10.0}, {10.0, 1.0}, {1.0, 2.5}}) {
      const double result = efficiency(paces, batches);
      RecordProperty(std::to_string(paces[0] / paces[1]) + "_" + std::to_string(batches), std::to_string(result));
      EXPECT_GT(result, 0.95) << paces[0] << " and " << paces[1] << ", " << batches << " batches";
    }
  }
  EXPECT_GT(efficiency({1000, 1}, 6), 0.95);
}

TEST(Board, ASpareDeviceHelpsAndNeverHurts) {
  EXPECT_GT(efficiency({1, 4}, 100, {false, true}), 0.95);
  EXPECT_GT(efficiency({1, 40}, 4, {false, true}), 0.97 * 40 / 41);
}

TEST(Board, ASpareDeviceRestsWhileTheOthersWaitForTheirData) {
  double now = 0;
  Board board(100, {false, true}, [&] { return now; });
  const auto finish_one = [&](double computing) {
    const std::size_t batch = board.claim(0).value_or(Board::Claim{}).batch;
    now += 1;
    board.commit(0, batch, computing);
  };
  finish_one(0.2);
  EXPECT_FALSE(board.claim(1));
  finish_one(0.95);
  EXPECT_TRUE(board.claim(1));
}

TEST(Board, ASpareDeviceIsNotTriedOnAShortJob) {
  double now = 0;
  Board board(16, {false, true}, [&] { return now++; });
  board.commit(0, board.claim(0).value_or(Board::Claim{}).batch, 1);
  EXPECT_FALSE(board.claim(1));
}

TEST(Board, ASpareDeviceThatSlowsAnotherLosesItsBatch) {
  double now = 0;
  Board board(100, {false, true}, [&] { return now; });
  const auto finish_one = [&](double took) {
    const std::size_t batch = board.claim(0).value_or(Board::Claim{}).batch;
    now += took;
    board.commit(0, batch, took);
    return batch;
  };
  finish_one(1);
  const Board::Claim spare = board.claim(1).value_or(Board::Claim{});
  finish_one(1);
  EXPECT_FALSE(spare.revoked.stop_requested());
  finish_one(1.5);
  EXPECT_TRUE(spare.revoked.stop_requested());
  EXPECT_EQ(finish_one(1), spare.batch);
  EXPECT_FALSE(board.claim(1));
}

}  // namespace
}  // namespace raymill
