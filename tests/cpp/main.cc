#include <gmock/gmock.h>

#include <iostream>

#include "api/devices.h"
#include "api/run.h"

int main(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  argpeak::api::seed_random(GTEST_FLAG_GET(random_seed));
  const int status = RUN_ALL_TESTS();
  argpeak::api::wait_for_default_queues();
  if (testing::UnitTest::GetInstance()->test_to_run_count() != 0) return status;
  std::cerr << "No test matches the filter\n";
  return 1;
}
