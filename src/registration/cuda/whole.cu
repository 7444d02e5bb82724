#include <utility>

#include "registration/cuda/whole.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

/// As `phasor`, but leaves it to the hardware to drop whole turns. Those of a small frame are few.
__device__ Complex turn_by(float angle) { return {__cosf(angle), __sinf(angle)}; }

/// A thread's part in the steps on a frame, which the threads along a block's x share.
class FrameSteps {
 public:
  __device__ FrameSteps(const Stage& stage, const WholeFrame& whole, int frame)
      : stage_(stage),
        setup_(stage.setup),
        whole_(whole),
        frame_(frame),
        origin_(int(threadIdx.y) * whole.shared_bytes) {}

  __device__ __forceinline__ void transform(Direction direction) const { whole_.plane.transform(origin_, direction); }

  /// Puts the windowed frame in the plane. False if the pixels under the window are all alike.
  [[nodiscard]] __device__ bool load(const Aim& aim) const {
    lay_windows(aim);
    const Level level = block_total(stage_.pixels.are_counts ? load_pixels<true>() : load_pixels<false>());
    each_patch([&, mean = level.mean()](const PatchRows& rows, auto y_of, int x, int place) {
      float2 pairs[patch_rows];
#pragma unroll
      for (int i = 0; i < patch_rows; ++i) pairs[i] = at(rows.start[i], place);
      window_pairs(pairs, stage_, mean, along_x()[place], y_of, x, [&](int i) { return rows.window[i]; });
#pragma unroll
      for (int i = 0; i < patch_rows; ++i) at(rows.start[i], place) = pairs[i];
    });
    return level.varies();
  }

  /// From the plane's spectrum, which joins those of the even and the odd columns. Gives the thread's own sums.
  template <bool KnowsShift>
  [[nodiscard]] __device__ RingSums cross(const Aim& aim) const {
    const Offset angles = angles_of(aim.shift);
    const float to_odd = angles_of({0, -1}).x;
    Pair<Packed>* out = crosses();
    RingSums sums;
    each_twins(whole_.base + aim.level * whole_.list_pitch, [&](Twins twins, float4 base, unsigned number) {
      const int row = start_of(twins.ky());
      const int mirror = start_of(opposite(twins.ky(), setup_.height));
      const auto value_at = [&](int ahead, int behind, Complex turn) {
        const float4 parts = parted(at(row, ahead), at(mirror, behind));
        return Complex{parts.x, parts.y} + Complex{parts.z, parts.w} * turn;
      };
      const Complex turn = turn_by(float(twins.kx()) * to_odd);
      const int other = opposite(twins.kx(), half_width());
      const Pair<Complex> values{value_at(twins.kx(), other, turn), value_at(other, twins.kx(), conjugate(turn))};
      const Complex first = values.first * Complex{base.x, base.y};
      const Complex second = values.second * Complex{base.z, base.w};
      out[number] = {stored_cross<KnowsShift>(setup_, first), stored_cross<KnowsShift>(setup_, second)};

      const float share = twins.share();
      sums.power += share * (power_of(values.first) + power_of(values.second));
      sums.real += share * (first.re + second.re);
      sums.squares += share * (first.re * first.re + second.re * second.re);
      if (!KnowsShift) return;
      const Complex down = turn_by(float(twins.ky()) * angles.y);
      const Complex across = turn_by(float(twins.kx()) * angles.x);
      sums.aligned += share * ((first * across + second * conjugate(across)) * down).re;
      sums.turned += 2 * share * down.re * across.re;
    });
    return sums;
  }

  /// The threads' sums meet where the plane was, and one warp weighs all rings.
  __device__ void weigh(const RingSums& own, const Aim& aim, bool knows_shift) const {
    constexpr int words = sizeof(RingSums) / sizeof(float);
    auto* of_threads = reinterpret_cast<RingSums*>(&at(origin_, 0));
    RingSums* totals = of_threads + blockDim.x;
    const BaseRing* bases = stage_.base_rings + aim.level * setup_.rings;
    const int lane = int(threadIdx.x % 32);
    const BaseRing base[] = {bases[min(lane, setup_.rings - 1)], bases[min(lane + 32, setup_.rings - 1)]};
    __syncthreads();
    of_threads[threadIdx.x] = own;
    __syncthreads();
#pragma unroll 1
    for (unsigned word = threadIdx.x; word < setup_.rings * words; word += blockDim.x) {
      const float* first = reinterpret_cast<const float*>(of_threads) + word % words;
      float total = 0;
#pragma unroll 4
      for (int thread = whole_.teams[word / words]; thread < whole_.teams[word / words + 1]; ++thread) {
        total += first[thread * words];
      }
      reinterpret_cast<float*>(totals)[word] = total;
    }
    __syncthreads();
    if (threadIdx.x < 32) {
      const auto each_ring = [&](auto visit) {
#pragma unroll 1
        for (int ring = lane; ring < setup_.rings; ring += 32) {
          visit(ring, totals[ring], BaseRing(ring < 32 ? base[0] : base[1]));
        }
      };
      SpectrumSums all;
      each_ring([&](int ring, RingSums sums, BaseRing own) { all.add(sums, own, ring >= setup_.first_corner); });
      all = warp_total(all);
      each_ring([&](int ring, RingSums sums, BaseRing own) {
        store_weight(weights(), setup_, ring, sums, own, all, knows_shift);
      });
    }
    __syncthreads();
  }

  /// Puts the joint spectrum of the correlation's even and odd columns in the plane.
  __device__ void load_weighted() const {
    // Negative kx wait in the mirrored row. The first row is its own mirror, and so borrows Nyquist's.
    const auto mirror_of = [&](int ky) { return start_of(ky == 0 ? setup_.height / 2 : setup_.height - ky); };
    if (threadIdx.x == 0) at(origin_, 0) = at(mirror_of(0), 0) = {};
    each_weighted([&](Twins twins, Complex first, Complex second) {
      if (twins.share() == 0) return;
      at(start_of(twins.ky()), twins.kx()) = as_pair(first);
      at(mirror_of(twins.ky()), twins.kx()) = twins.kx() == 0 ? float2{} : as_pair(second);
    });
    __syncthreads();
    whole_.half_plane.share([&, to_odd = angles_of({0, 1}).x](int ky, int kx) {
      float2& low = at(start_of(ky), kx);
      float2& high = at(mirror_of(ky), opposite(kx, half_width()));  // Half a row further.
      const float2 even = as_pair(as_complex(low) + as_complex(high));
      const float2 odd = as_pair((as_complex(low) - as_complex(high)) * turn_by(float(kx) * to_odd));
      low = detail::oriented<Direction::inverse>(joined(even, odd, 1, 4));
      high = ky == 0 ? float2{} : detail::oriented<Direction::inverse>(joined(even, odd, 3, 4));
    });
  }

  /// From the highest sample of the correlation in the plane.
  [[nodiscard]] __device__ FrameShift first_guess() const {
    Highest highest;
    each_patch([&](const PatchRows& rows, auto y_of, int x, int place) {
#pragma unroll
      for (int i = 0; i < patch_rows; ++i) {
        const float2 samples = at(rows.start[i], place);
        highest.add(setup_, y_of(i), x, samples.y);
        highest.add(setup_, y_of(i), x + 1, samples.x);
      }
    });
    highest = block_total(highest);

    // The first four lanes each read a neighbour.
    const int y = whole_.patches.row_of(highest.place / 2);
    const int x = highest.place - y * setup_.width;
    const auto moved = [lane = int(threadIdx.x % 32)](int index, int length, int first_lane) {
      index += int(lane == first_lane + 1) - int(lane == first_lane);
      return unsigned(index < 0 ? length - 1 : index < length ? index : 0);
    };
    const unsigned row = moved(y, setup_.height, 0);
    const unsigned column = moved(x, setup_.width, 2);
    const float2 pair = at(rows()[row / patch_rows].start[row % patch_rows], whole_.plane.across.place_of(column / 2));
    const auto sample = [&](int lane) { return __shfl_sync(all_lanes, column % 2 == 0 ? pair.y : pair.x, lane); };
    const Offset top = shift_at(setup_, {y, x, highest.value, sample(0), sample(1), sample(2), sample(3)});
    return {top.y, top.x, confidence_of(setup_, highest.value, highest.squares)};
  }

  [[nodiscard]] __device__ Slope slope_at(Offset shift) const {
    const Offset angles = angles_of(shift);
    Slope slope;
    each_weighted([&, step = angles_of({0, 1}).x](Twins twins, Complex first, Complex second) {
      const Complex across = turn_by(float(twins.kx()) * angles.x);
      first = first * across;
      second = second * conjugate(across);
      const float omega = float(twins.kx()) * step;
      slope.add({first + second, (first - second) * omega, (first + second) * (omega * omega)}, twins.ky(),
                setup_.height, turn_by(float(twins.ky()) * angles.y) * twins.share());
    });
    return block_total(slope);
  }

 private:
  [[nodiscard]] __device__ int half_width() const { return whole_.patches.columns; }
  [[nodiscard]] __device__ int start_of(int row) const { return origin_ + row * whole_.plane.row_bytes; }
  [[nodiscard]] __device__ float2* along_x() const { return &at(start_of(setup_.height), 0); }
  [[nodiscard]] __device__ PatchRows* rows() const { return reinterpret_cast<PatchRows*>(along_x() + half_width()); }

  [[nodiscard]] __device__ static float2& at(int start, int place) {
    return Plane::at(start + place * int(sizeof(float2)));
  }

  [[nodiscard]] __device__ float* weights() const {
    return reinterpret_cast<float*>(rows() + setup_.height / patch_rows);
  }

  [[nodiscard]] __device__ Pair<Packed>* crosses() const {
    return settled(reinterpret_cast<Pair<Packed>*>(stage_.cross) + Index{frame_} * whole_.list_pitch);
  }

  /// For each step in frequency.
  [[nodiscard]] __device__ Offset angles_of(Offset shift) const {
    return {two_pi * shift.y / float(setup_.height), two_pi * shift.x / float(setup_.width)};
  }

  /// Calls `visit(rows, y_of, x, place)`, where `place` is that of the columns x and x + 1 in a row of the plane.
  template <class Visit>
  __device__ __forceinline__ void each_patch(Visit visit) const {
    whole_.patches.share([&](int number, int place) {
      const PatchRows own = rows()[number];
      visit(own, [=](int i) { return number * patch_rows + i; }, 2 * whole_.plane.across.index_at(place), place);
    });
  }

  /// Calls `visit(twins, list[number], number)` while the next are on their way.
  template <class T, class Visit>
  __device__ __forceinline__ void each_twins(const T* list, Visit visit) const {
    const Twins* all = settled(whole_.twins);
    list = settled(list);
    Twins next_twins = all[threadIdx.x];
    T next = list[threadIdx.x];
#pragma unroll 2
    for (unsigned number = threadIdx.x; number < whole_.listed; number += blockDim.x) {
      const Twins twins = std::exchange(next_twins, Twins(all[number + blockDim.x]));
      visit(twins, std::exchange(next, T(list[number + blockDim.x])), number);
    }
  }

  /// Calls `visit(twins, first, second)` with the weighted cross-spectrum.
  template <class Visit>
  __device__ __forceinline__ void each_weighted(Visit visit) const {
    const float weight = weights()[__ldg(whole_.ring_of_thread + threadIdx.x)];
    const float pattern = weights()[setup_.rings + 1];
    const auto under = [&](auto weight_at) {
      each_twins(crosses(), [&](Twins twins, Pair<Packed> cross, unsigned /*number*/) {
        visit(twins, weighted(cross.first, pattern, weight_at(twins.ky(), twins.kx())),
              weighted(cross.second, pattern, weight_at(twins.ky(), opposite(twins.kx(), setup_.width))));
      });
    };
    if (stage_.kernel_power == nullptr) return under([&](int, int) { return weight; });
    under([&](int ky, int kx) { return weight * __ldg(stage_.kernel_power + (ky * setup_.width + kx)); });
  }

  __device__ void lay_windows(const Aim& aim) const {
    __syncthreads();
#pragma unroll 1
    for (int place = int(threadIdx.x); place < setup_.height; place += int(blockDim.x)) {
      const unsigned y = whole_.plane.down.index_at(place);
      rows()[y / patch_rows].window[y % patch_rows] = aim.along_y(setup_)(int(y));
      rows()[y / patch_rows].start[y % patch_rows] = start_of(place);
    }
#pragma unroll 1
    for (int place = int(blockDim.x - 1 - threadIdx.x); place < half_width(); place += int(blockDim.x)) {
      const int x = 2 * whole_.plane.across.index_at(place);
      along_x()[place] = {aim.along_x(setup_)(x) / 2, aim.along_x(setup_)(x + 1) / 2};  // `parted` doubles.
    }
    __syncthreads();
  }

  template <bool AreCounts>
  [[nodiscard]] __device__ Level load_pixels() const {
    return stage_.mask != nullptr ? load_pixels<AreCounts, true>() : load_pixels<AreCounts, false>();
  }

  template <bool AreCounts, bool HasMask>
  [[nodiscard]] __device__ Level load_pixels() const {
    Level level;
    each_patch([&](const PatchRows& rows, auto y_of, int x, int place) {
      float2 pairs[patch_rows];
      stage_.load_pairs<AreCounts>(pairs, frame_, y_of, x);
      add_levels<HasMask>(level, pairs, stage_, along_x()[place], y_of, x, [&](int i) { return rows.window[i]; });
#pragma unroll
      for (int i = 0; i < patch_rows; ++i) at(rows.start[i], place) = pairs[i];
    });
    return level;
  }

  const Stage& stage_;
  const Setup& setup_;
  const WholeFrame& whole_;
  int frame_;
  int origin_;  ///< Of its shared memory.
};

/// The transforms of a frame. They share one loop, and so one copy of the butterflies.
enum Leg : std::uint8_t { first_spectrum, correlation, aimed_spectrum };

__global__ __launch_bounds__(32 * most_whole_warps) void match_whole(const __grid_constant__ Stage stage,
                                                                     const __grid_constant__ WholeFrame whole) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.x * blockDim.y + threadIdx.y);
  if (frame >= stage.frames) return;  // Barriers do not wait for warps that have ended.
  const FrameSteps steps(stage, whole, frame);
  FrameShift found{};
  int leg = first_spectrum;
#pragma unroll 1
  for (; leg <= (setup.recipe == Recipe::precise ? aimed_spectrum : correlation); ++leg) {
    const bool knows_shift = leg == aimed_spectrum;
    const Aim aim = knows_shift ? aim_at(setup, {found.dy, found.dx}) : Aim{};
    if (leg == correlation) {
      steps.load_weighted();
    } else if (!steps.load(aim)) {
      break;
    }
    steps.transform(leg == correlation ? Direction::inverse : Direction::forward);
    if (leg == correlation) {
      found = steps.first_guess();
    } else {
      steps.weigh(knows_shift ? steps.cross<true>(aim) : steps.cross<false>(aim), aim, knows_shift);
    }
#pragma unroll 1
    for (int step = 0; step < newton_steps && leg != first_spectrum && setup.recipe != Recipe::plain; ++step) {
      const Offset top = newton_step({found.dy, found.dx}, steps.slope_at({found.dy, found.dx}));
      found = {top.y, top.x, found.confidence};
    }
  }
  if (threadIdx.x > 0) return;
  stage.shifts[frame] = verdict(setup, {found.dy, found.dx}, found.confidence, leg == first_spectrum);
}

}  // namespace

void match_whole_frames(const Stage& stage, const WholeFrame& frame, int frames_in_block, Queue& queue) {
  const dim3 threads(frame.list_pitch - frame.listed, frames_in_block);
  launch(queue, {dim3(ceil_div(stage.frames, frames_in_block)), threads, frames_in_block * frame.shared_bytes},
         match_whole, stage, frame);
}

}  // namespace raymill::cuda
