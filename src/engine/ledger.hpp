// The memory that running jobs hold, on the host and on each GPU. All engines in a process share it.
#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>

#include "raymill/array.hpp"

namespace raymill {

inline constexpr std::string_view host_memory = "cpu";

/// What `measure` said when no job held any of this memory, so that a job's plan does not depend on the others.
Index capacity_of(std::string_view memory, const std::function<Index()>& measure);

struct Need {
  Index bytes = 0;
  Index limit = 0;  ///< For all jobs together. A job that is alone may pass it.
};

/// Takes all of a pass's memory at once, so that jobs cannot deadlock, and in order of arrival, so that none starves.
class Reservation {
 public:
  /// Waits its turn. Throws `Cancelled` if asked to stop meanwhile.
  Reservation(std::map<std::string, Need> needs, const std::stop_token& stop);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

 private:
  std::map<std::string, Need> needs_;
};

}  // namespace raymill
