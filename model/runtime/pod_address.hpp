#pragma once

#include <string>

namespace settle {

/// The IP address that a kubelet gives a pod. It is the same for every pod of that name, so that it costs no states.
std::string podAddress(const std::string& ns, const std::string& name);

}  // namespace settle
