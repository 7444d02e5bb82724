#include "io/many_files.hpp"

#include <algorithm>
#include <future>
#include <vector>

#include "core/box.hpp"

namespace raymill {

void for_each_file(Index count, const std::function<void(Index)>& work, Index least_share) {
  constexpr Index most_threads = 16;
  std::vector<std::future<void>> shares;
  for (const Range& share : runs_of({0, count}, std::max(least_share, ceil_div(count, most_threads)))) {
    shares.push_back(std::async(shares.empty() ? std::launch::deferred : std::launch::async, [&work, share] {
      for (Index file = share.begin; file < share.end; ++file) work(file);
    }));
  }
  for (std::future<void>& share : shares) share.get();
}

}  // namespace raymill
