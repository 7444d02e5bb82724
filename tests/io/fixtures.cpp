#include "fixtures.hpp"

#include <algorithm>
#include <fstream>
#include <random>
#include <thread>

#include "core/view.hpp"

namespace raymill::test {
namespace {

constexpr int threads = 4;

void on_threads(const std::function<void(int)>& work) {
  std::vector<std::jthread> workers(threads);
  for (int thread = 0; thread < threads; ++thread) workers[thread] = std::jthread(work, thread);
}

Box random_box(const Shape& shape, std::mt19937& random) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const Index begin = std::uniform_int_distribution<Index>(0, shape[axis] - 1)(random);
    box[axis] = {begin, std::uniform_int_distribution<Index>(begin + 1, shape[axis])(random)};
    if (random() % 3 == 0) box[axis] = {0, shape[axis]};
  }
  return box;
}

}  // namespace

Numbers pattern(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  Numbers values(count_of(shape));
  for (double& value : values) value = static_cast<double>(random() % 127 + 1);
  return values;
}

Numbers cropped(const Numbers& values, const Shape& shape, const Box& box) {
  Numbers part;
  for (Index frame = box[0].begin; frame < box[0].end; ++frame) {
    for (Index row = box[1].begin; row < box[1].end; ++row) {
      const auto start = values.begin() + (frame * shape[1] + row) * shape[2];
      part.insert(part.end(), start + box[2].begin, start + box[2].end);
    }
  }
  return part;
}

Numbers transposed(const Numbers& values, const Shape& shape) {
  Numbers result;
  for (Index row = 0; row < shape[1]; ++row) {
    const Numbers sinogram = cropped(values, shape, {Range{0, shape[0]}, Range{row, row + 1}, Range{0, shape[2]}});
    result.insert(result.end(), sinogram.begin(), sinogram.end());
  }
  return result;
}

std::string packed(const Numbers& values, DataType type) {
  return with_type(type, [&]<class T>(T) {
    const std::vector<T> typed(values.begin(), values.end());
    return std::string(reinterpret_cast<const char*>(typed.data()), typed.size() * sizeof(T));
  });
}

Numbers read_box(const Source& source, const Box& box, Index padding) {
  const Shape shape = shape_of(box);
  const Shape padded{shape[0], shape[1] + padding, shape[2] + padding / 2};
  return with_type(source.type(), [&]<class T>(T) {
    std::vector<T> memory(count_of(padded));
    source.read(box, {memory.data(), source.type(), shape, dense_strides(padded)});
    const Numbers all(memory.begin(), memory.end());
    Numbers inside = cropped(all, padded, whole(shape));
    EXPECT_EQ(std::ranges::count(all, 0) - std::ranges::count(inside, 0), count_of(padded) - count_of(shape));
    return inside;
  });
}

Numbers read_all(const Source& source) { return read_box(source, whole(source.shape())); }

void expect_holds(const Source& source, const Shape& shape, const Numbers& values) {
  ASSERT_EQ(source.shape(), shape);
  EXPECT_EQ(read_all(source), values);
  on_threads([&](int thread) {
    std::mt19937 random(thread);
    for (Index round = 0; round < 6; ++round) {
      const Box box = random_box(shape, random);
      EXPECT_EQ(read_box(source, box, round % 3), cropped(values, shape, box));
    }
  });
}

void fill(Sink& sink, const Numbers& values, const Shape& tile) {
  const std::string bytes = packed(values, sink.type());
  std::vector<Box> boxes = tiles_of(whole(sink.shape()), tile);
  std::ranges::shuffle(boxes, std::mt19937(boxes.size()));
  on_threads([&](int thread) {
    for (std::size_t index = thread; index < boxes.size(); index += threads) {
      sink.write(boxes[index], crop(ConstArray{bytes.data(), sink.type(), sink.shape()}, boxes[index]));
    }
  });
}

void save(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string load(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

void save_npy(const fs::path& path, const std::string& descr, const std::string& shape, const std::string& values,
              int version, bool fortran) {
  const std::string header =
      "{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }\n";
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  save(path, std::string("\x93NUMPY") + static_cast<char>(version) + '\0' + length + header + values);
}

std::string fact(const Scan& scan, const std::string& name) {
  const auto found = std::ranges::find(scan.facts, name, &Fact::name);
  return found == scan.facts.end() ? "no such fact" : found->value + " (" + found->origin + ")";
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  } catch (const Error& error) {
    return std::string("failure: ") + error.what();
  }
  return "nothing was thrown";
}

std::string refusal(const ScanOptions& options) {
  return refusal([&] { open_scan(options); });
}

Hdf5File::Hdf5File(const fs::path& path, hid_t creation, hid_t access)
    : id_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access)) {
  EXPECT_GE(id_, 0);
}

Hdf5File::~Hdf5File() { H5Fclose(id_); }

Hdf5File& Hdf5File::array(const char* path, const std::vector<hsize_t>& shape, const Numbers& values,
                          const Storage& storage) {
  const int rank = static_cast<int>(shape.size());
  const hid_t space = H5Screate_simple(rank, shape.data(), storage.limits.empty() ? nullptr : storage.limits.data());
  const hid_t link = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(link, 1);
  const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
  if (!storage.chunk.empty()) H5Pset_chunk(properties, rank, storage.chunk.data());
  if (storage.tune) storage.tune(properties);
  const hid_t set = H5Dcreate2(id_, path, storage.type, space, link, properties, H5P_DEFAULT);
  EXPECT_GE(set, 0);
  if (!values.empty()) {
    std::vector<hsize_t> written = shape;
    written[0] = values.size() * shape[0] / H5Sget_simple_extent_npoints(space);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, std::vector<hsize_t>(rank).data(), nullptr, written.data(), nullptr);
    EXPECT_GE(H5Dwrite(set, H5T_NATIVE_DOUBLE, space, space, H5P_DEFAULT, values.data()), 0);
  }
  for (const hid_t id : {set, properties, link, space}) H5Idec_ref(id);
  return *this;
}

Hdf5File& Hdf5File::numbers(const char* path, const Numbers& values) {
  return array(path, {values.size()}, values, {H5T_IEEE_F64LE});
}

Hdf5File& Hdf5File::text(const char* path, const char* attribute, const std::string& value) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, value.size());
  const hid_t space = H5Screate(H5S_SCALAR);
  const hid_t made = H5Acreate_by_name(id_, path, attribute, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  EXPECT_GE(H5Awrite(made, type, value.data()), 0);
  for (const hid_t id : {made, space, type}) H5Idec_ref(id);
  return *this;
}

}  // namespace raymill::test
