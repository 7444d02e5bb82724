// A block sorts up to 4096 samples of a line in shared memory. Longer lines are then merged from such runs.
#include <cub/block/block_radix_sort.cuh>

#include <utility>

#include "correct/stripes/cuda/backend.cuh"

namespace raymill::cuda {
namespace {

constexpr int samples_per_thread = 16;
constexpr int most_threads = 256;
constexpr int longest_run = most_threads * samples_per_thread;

struct Sorted {
  Lines values;
  int* sources;
};

/// `to` may be the lines themselves, since a block has read its whole run before it writes.
template <int Threads>
__global__ __launch_bounds__(Threads) void sort_runs(Lines lines, Sorted to) {
  using Sort = cub::BlockRadixSort<float, Threads, samples_per_thread, int>;
  __shared__ typename Sort::TempStorage storage;
  const Index line = blockIdx.x;
  const int first = int(blockIdx.y) * Threads * samples_per_thread;
  float values[samples_per_thread];
  int sources[samples_per_thread];
#pragma unroll
  for (int i = 0; i < samples_per_thread; ++i) {
    sources[i] = first + int(threadIdx.x) * samples_per_thread + i;
    values[i] = sources[i] < lines.length ? lines[line][sources[i]] : INFINITY;
  }
  Sort(storage).SortBlockedToStriped(values, sources);
#pragma unroll
  for (int i = 0; i < samples_per_thread; ++i) {
    const int rank = first + i * Threads + int(threadIdx.x);
    if (rank >= lines.length) continue;
    to.values[line][rank] = values[i];
    to.sources[line * lines.pitch + rank] = sources[i];
  }
}

template <int Threads>
void sort_runs_of(const Lines& lines, const Sorted& to, Queue& queue) {
  launch(queue, {dim3(lines.count(), ceil_div(lines.length, Threads * samples_per_thread)), dim3(Threads)},
         sort_runs<Threads>, lines, to);
}

/// Each sample finds its rank in the other run of its pair.
void merge_runs(const Sorted& from, int run, const Sorted& to, Queue& queue) {
  const int length = from.values.length;
  for_each_index(queue, from.values.count() * length, [=] __device__(Index index) {
    const Index line = index / length;
    const int place = int(index - line * length);
    const float* values = from.values[line];
    const float value = values[place];
    const int pair = place / (2 * run) * (2 * run);
    const bool is_second = place >= pair + run;
    const int other = is_second ? pair : min(pair + run, length);
    int low = other;
    for (int high = min(other + run, length); low < high;) {
      const int middle = (low + high) / 2;
      if (values[middle] < value || (is_second && values[middle] == value)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const int rank = place - (is_second ? run : 0) + low - other;
    to.values[line][rank] = value;
    to.sources[line * to.values.pitch + rank] = from.sources[line * from.values.pitch + place];
  });
}

class Sorter final : public LineSorter {
 public:
  Sorter(Index most_lines, Index length, Layout& layout) {
    while ((Index{longest_run} << merges_) < length) ++merges_;
    if (merges_ == 0) return;
    spare_values_ = layout.scratch<float>(most_lines * Lines::pitch_for(length));
    spare_sources_ = layout.scratch<int>(most_lines * Lines::pitch_for(length));
  }

  void sort(const Lines& lines, int* sources, Workspace& workspace) const override {
    Queue& queue = workspace.queue();
    Sorted now{lines, sources};
    Sorted next = merges_ == 0 ? now : Sorted{lines.at(workspace[spare_values_]), workspace[spare_sources_]};
    if (merges_ % 2 == 1) std::swap(now, next);
    if (lines.length <= longest_run / 4) {
      sort_runs_of<most_threads / 4>(lines, now, queue);
    } else if (lines.length <= longest_run / 2) {
      sort_runs_of<most_threads / 2>(lines, now, queue);
    } else {
      sort_runs_of<most_threads>(lines, now, queue);
    }
    for (int merge = 0; merge < merges_; ++merge) {
      merge_runs(now, longest_run << merge, next, queue);
      std::swap(now, next);
    }
  }

 private:
  int merges_ = 0;
  Slot<float> spare_values_;
  Slot<int> spare_sources_;
};

}  // namespace

std::unique_ptr<LineSorter> make_line_sorter(Index most_lines, Index length, Layout& layout) {
  return std::make_unique<Sorter>(most_lines, length, layout);
}

}  // namespace raymill::cuda
