#include "observers/observer.hpp"

namespace lanewise {

Block& Block::name(const std::string& prefix, std::initializer_list<const char*> features) {
  for (const char* feature : features) names.push_back(prefix + "." + feature);
  return *this;
}

Observer::Observer(const std::vector<std::string>& blocks, const Options& options) {
  for (const std::string& name : blocks) {
    blocks_.push_back(Registered<BlockFactory>::find(name)(options));
    size_ += static_cast<int>(blocks_.back().names.size());
  }
}

Observer::Observer(const std::vector<Observer>& parts) {
  for (const Observer& part : parts) {
    blocks_.insert(blocks_.end(), part.blocks_.begin(), part.blocks_.end());
    size_ += part.size_;
  }
}

void Observer::observe(const View& view, float* features) const {
  FeatureWriter out(features);
  const RouteView shared(view);
  for (const Block& block : blocks_) block.write(shared, out);
}

}  // namespace lanewise
