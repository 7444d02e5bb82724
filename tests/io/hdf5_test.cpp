// Every way in which HDF5 stores an array gives the same values.
#include "fixtures.hpp"

namespace raymill::test {
namespace {

constexpr const char* data = "/exchange/data";
constexpr Shape shape{7, 5, 11};

void gzip(hid_t properties) { H5Pset_deflate(properties, 4); }
void checksum(hid_t properties) { H5Pset_fletcher32(properties); }

class Hdf5Storage : public testing::Test {
 protected:
  std::shared_ptr<const Source> check(const Storage& storage, hid_t creation = H5P_DEFAULT,
                                      hid_t access = H5P_DEFAULT) {
    const fs::path fresh = folder / (std::to_string(++files) + ".h5");
    Hdf5File(fresh, creation, access).array(data, {7, 5, 11}, values, storage);
    auto source = open_scan({fresh}).projections;
    expect_holds(*source, shape, values);
    return source;
  }

  TempFolder folder;
  fs::path path = folder / "scan.h5";
  Numbers values = pattern(shape);
  int files = 0;
};

TEST_F(Hdf5Storage, EveryTypeInEitherByteOrder) {
  const hid_t half = H5Tcopy(H5T_IEEE_F32LE);
  H5Tset_fields(half, 15, 10, 5, 0, 10);
  H5Tset_size(half, 2);
  H5Tset_ebias(half, 15);
  const std::array types{H5T_STD_U8LE,  H5T_STD_I8LE,  H5T_STD_U16LE, H5T_STD_I16LE,  H5T_STD_U32LE, H5T_STD_I32LE,
                         H5T_STD_U64LE, H5T_STD_I64LE, half,          H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  const auto shuffle_and_gzip = [](hid_t properties) {
    H5Pset_shuffle(properties);
    gzip(properties);
  };
  for (std::size_t index = 0; index < types.size(); ++index) {
    for (const H5T_order_t order : {H5T_ORDER_LE, H5T_ORDER_BE}) {
      const hid_t type = H5Tcopy(types.at(index));
      H5Tset_order(type, order);
      EXPECT_EQ(check({type})->type(), static_cast<DataType>(index));
      check({type, {2, 3, 4}});
      check({type, {2, 3, 4}, shuffle_and_gzip});
    }
  }
}

TEST_F(Hdf5Storage, OnlyFilteredChunksMustBeReadWhole) {
  EXPECT_EQ(check({})->unit(), (Shape{1, 1, 1}));
  EXPECT_EQ(check({.chunk = {1, 5, 11}})->unit(), (Shape{1, 1, 1}));
  EXPECT_EQ(check({.chunk = {1, 5, 11}, .tune = gzip})->unit(), (Shape{1, 5, 11}));
  EXPECT_EQ(check({.chunk = {64, 5, 4}, .tune = gzip, .limits = {H5S_UNLIMITED, 5, 11}})->unit(), (Shape{7, 5, 4}));
}

TEST_F(Hdf5Storage, FiltersInAnyOrder) {
  std::array order{0, 1, 2};
  const std::array<void (*)(hid_t), 3> filters{gzip, checksum, [](hid_t properties) { H5Pset_shuffle(properties); }};
  do {
    check({H5T_IEEE_F64LE, {3, 3, 3}, [&](hid_t properties) {
             for (const int index : order) filters.at(index)(properties);
           }});
  } while (std::ranges::next_permutation(order).found);
  check({H5T_STD_U8LE, {3, 3, 3}, checksum});
}

TEST_F(Hdf5Storage, EveryChunkIndexAndAUserBlock) {
  const hid_t latest = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_libver_bounds(latest, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
  const hid_t user_block = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_userblock(user_block, 1024);
  constexpr hsize_t any = H5S_UNLIMITED;
  for (const auto& tune : {std::function<void(hid_t)>(), std::function(gzip)}) {
    for (const auto& limits :
         std::vector<std::vector<hsize_t>>{{}, {any, 5, 11}, {7, any, 11}, {any, any, 11}, {20, 5, 11}, {9, 9, 30}}) {
      check({H5T_STD_U16LE, {2, 3, 4}, tune, limits}, H5P_DEFAULT, latest);
    }
    check({H5T_STD_U16LE, {7, 5, 11}, tune}, H5P_DEFAULT, latest);
    check({H5T_STD_U16LE, {2, 3, 4}, tune}, user_block);
  }
  check({}, user_block);
  check({.chunk = {2, 3, 4}, .tune = [](hid_t p) { H5Pset_alloc_time(p, H5D_ALLOC_TIME_EARLY); }}, H5P_DEFAULT, latest);
}

TEST_F(Hdf5Storage, ManySmallChunks) {
  const Numbers many = pattern({40, 30, 3});
  Hdf5File(path).array(data, {40, 30, 3}, many, {.chunk = {1, 1, 3}, .tune = gzip});
  const Scan scan = open_scan({path});
  EXPECT_EQ(scan.projections->unit(), (Shape{1, 1, 3}));
  expect_holds(*scan.projections, {40, 30, 3}, many);
  Hdf5File(folder / "plain.h5").array(data, {40, 30, 3}, many, {.chunk = {1, 1, 3}});
  expect_holds(*open_scan({folder / "plain.h5"}).projections, {40, 30, 3}, many);
}

TEST_F(Hdf5Storage, WhatOnlyTheLibraryDecodes) {
  const hid_t twelve_bits = H5Tcopy(H5T_STD_U16BE);
  H5Tset_precision(twelve_bits, 12);
  H5Tset_offset(twelve_bits, 4);
  check({twelve_bits});
  check({twelve_bits, {2, 3, 4}, gzip});
  check({.tune = [](hid_t properties) { H5Pset_layout(properties, H5D_COMPACT); }});
  check({.chunk = {2, 3, 4}, .tune = [](hid_t properties) { H5Pset_scaleoffset(properties, H5Z_SO_INT, 0); }});
  check({.chunk = {2, 3, 4}, .tune = [](hid_t properties) {
           gzip(properties);
           H5Pset_chunk_opts(properties, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
         }});
}

TEST_F(Hdf5Storage, AChunkWhoseFilterWasSkipped) {
  {
    Hdf5File file(path);
    file.array(data, {7, 5, 11}, values, {.chunk = {1, 5, 11}, .tune = gzip});
    const hid_t set = H5Dopen2(file.id(), data, H5P_DEFAULT);
    const std::string frame = packed(values, DataType::uint16).substr(0, 110);
    ASSERT_GE(H5Dwrite_chunk(set, H5P_DEFAULT, 1, std::array<hsize_t, 3>{}.data(), frame.size(), frame.data()), 0);
    H5Dclose(set);
  }
  expect_holds(*open_scan({path}).projections, shape, values);
}

TEST_F(Hdf5Storage, ValuesNeverWrittenAreRefused) {
  Hdf5File(path).array(data, {7, 5, 11}, pattern({4, 5, 11}), {.chunk = {1, 5, 11}});
  EXPECT_THAT(refusal({path}), says("4 of its 7 chunks", "interrupted"));
  Hdf5File(path).array(data, {7, 5, 11}, {});
  EXPECT_THAT(refusal({path}), says("never written"));
  Hdf5File(path).array(data, {0, 5, 11}, {});
  EXPECT_THAT(refusal({path}), says("empty", "0 x 5 x 11"));
}

TEST_F(Hdf5Storage, ADamagedChunkIsNamed) {
  for (const auto tune : {gzip, checksum}) {
    haddr_t address = 0;
    {
      Hdf5File file(path);
      file.array(data, {7, 5, 11}, values, {.chunk = {1, 5, 11}, .tune = tune});
      const hid_t set = H5Dopen2(file.id(), data, H5P_DEFAULT);
      H5Dget_chunk_info_by_coord(set, std::array<hsize_t, 3>{3, 0, 0}.data(), nullptr, &address, nullptr);
      H5Dclose(set);
    }
    std::string bytes = load(path);
    ++bytes.at(address + 40);
    save(path, bytes);
    EXPECT_THAT(refusal([&] { read_all(*open_scan({path}).projections); }), says("damaged", "(3, 0, 0)"));
  }
}

TEST_F(Hdf5Storage, ACutOffFileIsRefusedOnOpeningOrOnReading) {
  const auto scale = [](hid_t properties) { H5Pset_scaleoffset(properties, H5Z_SO_INT, 0); };
  for (const Storage& storage :
       std::vector<Storage>{{}, {.chunk = {1, 5, 11}, .tune = gzip}, {.chunk = {1, 5, 11}, .tune = scale}}) {
    Hdf5File(path).array(data, {7, 5, 11}, values, storage);
    const auto size = fs::file_size(path);
    {
      const Scan scan = open_scan({path});
      fs::resize_file(path, size - 10);
      EXPECT_THAT(refusal([&] { read_all(*scan.projections); }), says("cut off", std::to_string(size - 10)));
    }
    EXPECT_THAT(refusal({path}), says("cut off", std::to_string(size - 10), std::to_string(size)));
  }
}

TEST_F(Hdf5Storage, OtherFilesAreFollowedAndMissingOnesNamed) {
  const fs::path frames = folder / "frames.h5";
  const fs::path linked = folder / "linked.h5";
  Hdf5File(frames).array("/frames", {7, 5, 11}, values);
  H5Lcreate_external("frames.h5", "/frames", Hdf5File(linked).numbers("/exchange/x", {1}).id(), data, H5P_DEFAULT,
                     H5P_DEFAULT);
  Hdf5File(path).array(data, {7, 5, 11}, {}, {.tune = [](hid_t properties) {
                         const hid_t space = H5Screate_simple(3, std::array<hsize_t, 3>{7, 5, 11}.data(), nullptr);
                         H5Pset_virtual(properties, space, "frames.h5", "/frames", space);
                       }});
  for (const fs::path& master : {linked, path}) {
    const Scan scan = open_scan({master});
    expect_holds(*scan.projections, shape, values);
    EXPECT_THAT(scan.files, testing::UnorderedElementsAre(master, frames));
  }
  fs::remove(frames);
  for (const fs::path& master : {linked, path}) EXPECT_THAT(refusal({master}), says("frames.h5", "missing"));
}

TEST_F(Hdf5Storage, TheProgramsErrorHandlerIsKeptButNotCalled) {
  Hdf5File(path).numbers("/other", {1});
  H5E_auto2_t original = nullptr;
  void* original_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &original, &original_data);
  int calls = 0;
  H5Eset_auto2(H5E_DEFAULT, [](hid_t, void* count) { return ++*static_cast<int*>(count); }, &calls);
  EXPECT_THAT(refusal({path}), says("no /exchange/data"));
  EXPECT_EQ(calls, 0);
  H5Dclose(H5I_INVALID_HID);
  EXPECT_EQ(calls, 1);
  H5Eset_auto2(H5E_DEFAULT, original, original_data);
}

}  // namespace
}  // namespace raymill::test
