// Whether the ego obeys the lights and the stop signs whose lines its front crosses.
#pragma once

#include <string_view>

#include "measuring/sample.hpp"

namespace lanewise {

class SignalWatch {
 public:
  SignalWatch(const World& start, int ego);

  void measure(const Sample& sample);
  void report(Readings& readings) const;

  // So far.
  int red_lights() const { return count("red_light", nullptr); }
  int missed_stops() const { return count("missed_stop", nullptr); }

 private:
  // The branch of a fork that a vehicle has to take for a line to apply to it.
  struct Turn {
    int fork = kNone, branch = kNone;
    bool is_taken = true;  // by the route, until the ego is seen on one of the fork's branches
  };

  // A line that the ego is near, or has crossed.
  struct Crossing {
    int line;
    Turn turn;
    double at;  // m on the odometer when the front is on the line
    bool has_stopped = false, is_judged = false;
    double last_open = -kInfinity;  // s; when its light was last not red, with the front over it
    std::optional<Event> offence = {};
  };

  void look_ahead(const World& world, int ego, Place front, Turn turn, float range,
                  int& lanes_left);
  void note_line(int line, Turn turn, float distance);
  void judge(const Sample& sample, Crossing& crossing) const;
  int count(std::string_view kind, Readings* noted) const;

  double odometer_ = 0;       // m along the lanes
  double stopping_distance_;  // m, at the start; nearer lines are not the ego's to obey
  std::vector<Crossing> near_, offences_;
};

}  // namespace lanewise
