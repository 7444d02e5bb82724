// Angles as people give them.
#include <cmath>

#include "fixtures.hpp"
#include "io/read/angle_text.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;

class GivenAngles : public testing::Test {
 protected:
  static Numbers angles_of(const Angles& angles, bool endpoint = false) {
    const std::array<float, 4> views{};
    return open_scan({{views.data(), DataType::float32, {4, 1, 1}}}, {.angles = angles, .endpoint = endpoint}).angles;
  }

  Numbers parsed(const std::string& text) {
    save(path, text);
    return angles_of(path);
  }

  std::string refused(const std::string& text) {
    return refusal([&] { parsed(text); });
  }

  TempFolder folder;
  fs::path path = folder / "angles.txt";
};

TEST_F(GivenAngles, SpansAndValues) {
  EXPECT_THAT(angles_of(AngleSpan{0, 180}), ElementsAre(0, 45, 90, 135));
  EXPECT_THAT(angles_of(AngleSpan{90, -90}, true), ElementsAre(90, 30, -30, -90));
  EXPECT_THAT(angles_of(Numbers{3, 1, 1, 2}), ElementsAre(3, 1, 1, 2));
  EXPECT_THAT(refusal([] { angles_of(Numbers{0, 90}); }), says("2 angles", "4 projections"));
  EXPECT_THAT(refusal([] { angles_of(Numbers{0, 90, INFINITY, 1}); }), says("projection 2", "inf"));
  EXPECT_THAT(refusal([] { angles_of(AngleSpan{0, NAN}); }), says("finite"));
  EXPECT_THAT(refusal([] { angles_of(AngleSpan{5, 5}); }), says("all 4 angles are 5"));
  EXPECT_THAT(refusal([] { angles_of({}, true); }), says("--endpoint"));
}

TEST_F(GivenAngles, EverySpellingGivesTheSameAngles) {
  for (const char* text : {
           "-22.5\n0\n22.5\n45\n",
           "\uFEFF-22.5\r\n0\r\n22.5\r\n45",
           "-22.5\r0\r22.5\r45\r",
           "Scan 12, sample B\n\nAngle (deg)\n  -22.5 \n\n0 # home\n// more\n+22.5\n4.5E+01\n\n",
           "\u221222.5\u00B0\n0\u00B0\n22.5 deg\n45deg\n",
           "-22.5, 0, 22.5, 45",
           "-22.5;0;22.5;45;\n",
           "[-22.5   0.\n  22.5  45. ]",
           "0\t-22.5\n1\t0\n2\t22.5\n3\t45\n",
           "1: -22.5\n2: 0\n3: 22.5\n4: 45\n",
           ",0\n0,-22.5\n1,0.0\n2,22.5\n3,45.0\n",
           "\"time\",\"theta\",\"current\"\n0.1,-22.5,200\n0.3,0,201\n0.4,22.5,199\n0.7,45,200\n",
           "-22,5\n0\n22,5\n45\n",
           "file angle\na.tif -22.5\nb.tif 0\nc.tif 22.5\nd.tif 45\n",
           "Angle;Note\n-22,5;start\n0;\n;\n22,5;beam lost\n45;\n",
           "-22,5\n0,0\n22,5\n45,0\n",
           "-22,5 0 22,5 45",
           "\u201322.5\n0\n22.5\n45\n",
           "# time,current,angle\n0.1,200,-22.5\n0.3,201,0\n0.4,199,22.5\n0.7,200,45\n",
           "Time (s)  Angle (deg)  Ring [mA]\n0.1 -22.5 200\n0.3 0 201\n0.4 22.5 199\n0.7 45 200\n",
           "file,angle\n\"a, 1.tif\",-22.5\nb.tif,0\nc.tif,22.5\nd.tif,45\n",
           "view,angle\n0,\"-22,5\"\n1,0\n2,\"22,5\"\n3,45\n",
           "Nr;Winkel\n1;-22,5\n2;0\n3;22,5\n4;45\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(parsed(text), ElementsAre(-22.5, 0, 22.5, 45));
  }
}

TEST_F(GivenAngles, CommasThatCouldBeEitherAreSettledOrRefused) {
  EXPECT_THAT(parsed("0,0\n1,45\n2,90\n3,135\n"), ElementsAre(0, 45, 90, 135));
  EXPECT_THAT(parsed("degrees\n0,5\n1,5\n2,5\n3,5\n"), ElementsAre(0.5, 1.5, 2.5, 3.5));
  EXPECT_THAT(parsed("index,angle\n0,0\n1,10\n2,50\n3,60\n"), ElementsAre(0, 10, 50, 60));
  EXPECT_THAT(refused("0,0\n1,10\n2,50\n3,60\n"), says("decimal commas", "3.6", "60"));
}

TEST_F(GivenAngles, StepsOfOneDegreeAreNotTakenForAnIndex) {
  EXPECT_THAT(parsed("# angle (deg),time\n0,0.0\n1,10.1\n2,20.3\n3,30.2\n"), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(parsed("phi_deg;time\n0;0.0\n1;10.1\n2;20.3\n3;30.2\n"), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(refused("Angle (deg) Time (s)\n0 0.0\n1 10.1\n2 20.3\n3 30.2\n"), says("several numbers"));
  EXPECT_THAT(refused("Angles in degrees, sample B\n0,0.0\n1,45.0\n2,90.0\n3,135.0\n"), says("several numbers"));
}

TEST(AngleText, AScanInWholeDegreesBesideAnotherColumnNeedsAHeading) {
  const auto table = [](double step) {
    std::string text;
    for (int view = 0; view < 200; ++view) text += std::to_string(view) + "\t" + std::to_string(view * step) + "\n";
    return text;
  };
  EXPECT_THAT(refusal([&] { parse_angles(table(1.2), "angles.txt", 200); }), says("several numbers"));
  EXPECT_EQ(parse_angles("angle\ttime\n" + table(1.2), "angles.txt", 200).numbers.back(), 199);
  EXPECT_EQ(parse_angles("index\tangle\n" + table(1.2), "angles.txt", 200).numbers.back(), 238.8);
  EXPECT_EQ(parse_angles(table(0.9), "angles.txt", 200).numbers.back(), 179.1);
  EXPECT_EQ(parse_angles(table(1.8), "angles.txt", 200).numbers.back(), 358.2);
}

TEST(AngleText, ADoubtedIndexDoesNotMakeItsCommaADecimalComma) {
  std::string two_turns;
  std::string decimals;
  for (int view = 0; view < 360; ++view) {
    two_turns += std::to_string(view) + "," + std::to_string(2 * view) + "\n";
    decimals += std::to_string(view) + ",00" + std::to_string(view % 3) + "\n";
  }
  EXPECT_THAT(refusal([&] { parse_angles(two_turns, "angles.csv", 360); }), says("several numbers"));
  EXPECT_EQ(parse_angles("index,angle\n" + two_turns, "angles.csv", 360).numbers.back(), 718);
  EXPECT_EQ(parse_angles(decimals, "angles.csv", 360).numbers.back(), 359.002);
}

TEST_F(GivenAngles, ProseIsNotAHeading) {
  const std::string with_times = "0.0 5.0\n22.5 6.1\n45.0 7.2\n67.5 8.3\n";
  for (const char* prose : {"# in degrees\n", "# sample rotation\n", "Sample rotation\n", "# view angle\n"}) {
    EXPECT_THAT(refused(prose + with_times), says("several numbers")) << prose;
  }
  EXPECT_THAT(refused("# sample b, in degrees\n0.0, 5.0\n22.5, 6.1\n45.0, 7.2\n67.5, 8.3\n"), says("several numbers"));
  EXPECT_THAT(refused("# angle counts\n0 5.0\n1 6.1\n2 7.2\n3 8.3\n"), says("several numbers"));
  for (const std::string& text : std::vector<std::string>{
           "# angle time\n" + with_times,
           "# angle list\n0 0\n1 22.5\n2 45\n3 67.5\n",
           "# projection angles\n0 22.5\n45 67.5\n",
           "# list of angles\n0 22.5 45\n67.5\n",
           "# frame angle\n0 0\n2 22.5\n4 45\n6 67.5\n",
           "#Name? sample\n0\n22.5\n45\n67.5\n",
       }) {
    EXPECT_THAT(parsed(text), ElementsAre(0, 22.5, 45, 67.5)) << text;
  }
}

TEST_F(GivenAngles, ACounterMayStartAgain) {
  EXPECT_THAT(parsed("frame,angle\n0,0.0\n1,22.5\n0,45.0\n1,67.5\n"), ElementsAre(0, 22.5, 45, 67.5));
}

TEST_F(GivenAngles, RadiansMustBeStated) {
  const std::string radians = "0\n0.7853981633974483\n1.5707963267948966\n2.356194490192345\n";
  EXPECT_THAT(refused(radians), says("look like radians", "--angles"));
  EXPECT_THAT(parsed("# theta [rad]\n" + radians),
              testing::Pointwise(testing::DoubleNear(1e-9), Numbers{0, 45, 90, 135}));
  EXPECT_THAT(parsed("Degrees\n0\n1\n2\n3\n"), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(refused("# converted from radians\n0\n45\n90\n135\n"), says("like degrees"));
}

TEST_F(GivenAngles, FaultsAreNamed) {
  EXPECT_THAT(refused("0\n45\n9O\n135\n180\n"), says("line 3", "not an angle"));
  EXPECT_THAT(refused("0\n45\nNaN\n135\n"), says("projection 2", "nan"));
  EXPECT_THAT(refused("0,5\n45,5\n90,5\n"), says("3 angles", "4 projections"));
  EXPECT_THAT(refused("0 0\n1 90\n"), says("2 angles", "4 projections"));
  EXPECT_THAT(refused("0 0.5\n45 0.7\n90 0.9\n135 1.2\n"), says("several numbers"));
  EXPECT_THAT(refused("Angle list\n0 0\n1 45\n2 90\n3 135\n"), says("several numbers"));
  EXPECT_THAT(refused("index,angle\n0,\n10,\n20,\n30,\n"), says("line 2"));
  EXPECT_THAT(refused("0\n(45)\n90\n135\n"), says("line 2"));
  EXPECT_THAT(refused("#N/A\n0\n90\n135\n180\n"), says("line 1", "#n/a"));
  EXPECT_THAT(refused("angle\nn/a\n45\n90\n135\n"), says("3 angles", "line 2", "title"));
  EXPECT_THAT(refused("view;angle\n0;0\n2;45\n1;90\n3;135\n"), says("line 4", "projections' order"));
  EXPECT_THAT(refused("Index\n10\n20\n30\n40\n"), says("no column of angles"));
  EXPECT_THAT(refused("# nothing\n"), says("no angles"));
  EXPECT_THAT(refused(packed({0xFEFF, '0', '\n'}, DataType::uint16)), says("UTF-8"));
  EXPECT_THAT(refusal([&] { angles_of(folder / "absent"); }), says("absent", "No such file"));
  EXPECT_THAT(refusal([&] { angles_of(folder.path()); }), says("Is a directory"));
}

TEST_F(GivenAngles, Npy) {
  save_npy(path, "<i8", "(4,)", packed({0, 45, 90, 135}, DataType::int64));
  EXPECT_THAT(angles_of(path), ElementsAre(0, 45, 90, 135));
  save_npy(path, "<i8", "(2, 2)", packed({0, 45, 90, 135}, DataType::int64));
  EXPECT_THAT(refusal([&] { angles_of(path); }), says("not a list"));
}

TEST_F(GivenAngles, ARealFileWithTooManyLines) {
  REQUIRE_TEST_DATA(real, "parallel/savu_tiff/angles.txt");
  EXPECT_THAT(refusal([&] { angles_of(real); }), says("111 angles", "4 projections"));
}

}  // namespace
}  // namespace raymill::test
