#include "hog/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "core/box.hpp"
#include "raymill/error.hpp"

namespace raymill::hog {
namespace {

constexpr double likeness = 0.2;

using Key = std::tuple<Index, Index, Index, Index>;
Key key_of(const Detection& hit) { return {hit.box.width, hit.box.height, hit.box.y, hit.box.x}; }

class Chains {
 public:
  explicit Chains(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  Index root_of(Index item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(Index a, Index b) { parents_[root_of(a)] = root_of(b); }

 private:
  std::vector<Index> parents_;
};

/// Joins a hit to the later ones whose four edges are all near its own. Sorted by size, row and column, they are found
/// by jumps, so the time goes with the number of neighbours and not of pairs.
void join_alike(const std::vector<Detection>& hits, Index number, Chains& chains) {
  const ImageRegion& box = hits[number].box;
  const auto first_from = [&](auto start, const Key& key) {
    return std::ranges::lower_bound(start, hits.end(), key, {}, key_of);
  };
  const auto reach = Index(likeness * double(box.width + box.height) * 0.5);
  constexpr Index beyond = std::numeric_limits<Index>::max();
  for (auto other = hits.begin() + number + 1; other != hits.end() && other->box.width <= box.width + 2 * reach;) {
    // Sizes come from one pyramid, so a wider box is no lower, and the reach is the smaller box's.
    const auto [x, y, width, height, image] = other->box;
    const Range columns{box.x - reach, box.x + reach + box.width - width + 1};
    const Range rows{box.y - reach, box.y + reach + box.height - height + 1};
    if (y >= rows.end || rows.size() <= 0) {
      other = first_from(other, {width, height, beyond, 0});
    } else if (y < rows.begin || x < columns.begin) {
      other = first_from(other, {width, height, std::max(y, rows.begin), columns.begin});
    } else if (x >= columns.end) {
      other = first_from(other, {width, height, y + 1, columns.begin});
    } else {
      chains.join(other++ - hits.begin(), number);
    }
  }
}

struct Group {
  Detection mean{{}, -HUGE_VAL};
  Index members = 0;
};

std::vector<Group> groups_of(std::vector<Detection> hits, Index threshold, const std::stop_token& stop) {
  std::ranges::sort(hits, {}, key_of);
  Chains chains(hits.size());
  for (Index number = 0; number < std::ssize(hits); ++number) {
    if (stop.stop_requested()) throw Cancelled();
    join_alike(hits, number, chains);
  }
  std::map<Index, Group> totals;
  for (Index number = 0; const auto& [box, score] : hits) {
    auto& [total, members] = totals[chains.root_of(number++)];
    total = {{total.box.x + box.x, total.box.y + box.y, total.box.width + box.width, total.box.height + box.height},
             std::max(total.score, score)};
    ++members;
  }
  std::vector<Group> groups;
  for (auto& [root, group] : totals) {
    ImageRegion& box = group.mean.box;
    // Halves round as OpenCV's do only after a product with the reciprocal.
    for (Index* sum : {&box.x, &box.y, &box.width, &box.height})
      *sum = std::lrint(double(*sum) * (1.0 / double(group.members)));
    if (group.members > threshold) groups.push_back(group);
  }
  return groups;
}

std::vector<Detection> without_nested(std::vector<Group> groups) {
  const auto left_of = [](const Group& group) { return group.mean.box.x; };
  std::ranges::sort(groups, {}, left_of);
  std::vector<bool> nested(groups.size());
  for (const Group& outer : groups) {
    const ImageRegion& round = outer.mean.box;
    const Index dx = std::lrint(double(round.width) * likeness);
    const Index dy = std::lrint(double(round.height) * likeness);
    const Index right = round.x + round.width + dx;
    auto inner = std::ranges::lower_bound(groups, round.x - dx, {}, left_of);
    for (; inner != groups.end() && left_of(*inner) < right; ++inner) {
      const ImageRegion& box = inner->mean.box;
      const bool inside =
          box.x + box.width <= right && box.y >= round.y - dy && box.y + box.height <= round.y + round.height + dy;
      const bool weaker = inner->members < 3 || outer.members > inner->members;
      if (&*inner != &outer && inside && weaker) nested[inner - groups.begin()] = true;
    }
  }
  std::vector<Detection> kept;
  for (std::size_t number = 0; number < groups.size(); ++number) {
    if (!nested[number]) kept.push_back(groups[number].mean);
  }
  return kept;
}

}  // namespace

std::vector<Detection> group_and_clip(std::vector<Detection> hits, Index threshold, PixelSize image,
                                      const std::stop_token& stop) {
  if (threshold > 0) hits = without_nested(groups_of(std::move(hits), threshold, stop));
  for (auto& [box, score] : hits) {
    const Range columns = intersect(Range{box.x, box.x + box.width}, {0, image.width});
    const Range rows = intersect(Range{box.y, box.y + box.height}, {0, image.height});
    box = {columns.begin, rows.begin, columns.size(), rows.size()};
  }
  std::erase_if(hits, [](const Detection& hit) { return hit.box.width == 0 || hit.box.height == 0; });
  std::ranges::sort(hits, {}, [](const Detection& hit) { return std::pair(-hit.score, key_of(hit)); });
  return hits;
}

}  // namespace raymill::hog
