#include <gtest/gtest.h>

#include <fstream>

#include "server/surroundings.hpp"
#include "support/files.hpp"

namespace raymill::server {
namespace {

const std::string login = "user.slice/user-1000.slice/session-3.scope";
const std::string service = "user.slice/user-1000.slice/user@1000.service/app.slice/raymill.service";

class Cgroup : public testing::Test {
 protected:
  [[nodiscard]] std::string of(const std::string& group) const {
    return effective_cgroup("0::/" + group + "\n", root_.path());
  }

  void set(const std::string& group, const char* file, const char* text) const {
    std::filesystem::create_directories(root_ / group);
    std::ofstream(root_ / group / file) << text;
  }

 private:
  test::TempFolder root_;
};

TEST_F(Cgroup, ALoginMatchesTheSameUsersService) {
  set(login, "memory.max", "max\n");
  set(service, "cpu.max", "max 100000\n");
  set("user.slice/user-1000.slice", "memory.max", "8000000000\n");
  EXPECT_EQ(of(login), of(service));
  EXPECT_NE(of(login), of("user.slice/user-1001.slice/session-4.scope"));
}

TEST_F(Cgroup, ALimitOnEitherOrBetweenPartsThem) {
  set("user.slice/user-1000.slice/user@1000.service", "cpu.max", "50000 100000\n");
  EXPECT_NE(of(login), of(service));
  set("user.slice/user-1000.slice/run.scope", "memory.max", "8000000000\n");
  EXPECT_NE(of(login), of("user.slice/user-1000.slice/run.scope"));
}

TEST_F(Cgroup, BatchJobsNeverMatch) {
  EXPECT_NE(of("system.slice/slurmstepd.scope/job_1/step_0"), of("system.slice/slurmstepd.scope/job_2/step_0"));
}

}  // namespace
}  // namespace raymill::server
