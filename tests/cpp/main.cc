#include <gmock/gmock.h>

#include <iostream>

#include "api/devices.h"

int main(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  const int status = RUN_ALL_TESTS();
  argpeak::api::wait_for_default_queues();
  if (testing::UnitTest::GetInstance()->test_to_run_count() != 0) return status;
  std::cerr << "No test matches the filter\n";
  return 1;
}
