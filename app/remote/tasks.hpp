#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/remote/prober.hpp"
#include "model/api/view.hpp"
#include "model/runtime/operator.hpp"

namespace settle::remote {

/// Runs an event handler or a webhook, which take no time, to its end, and gives its last call. `read` answers its
/// gets and lists: those from the cache, and the others too if `live`. Throws BrokenController, which names it `what`.
Json runAtOnce(Prober& prober, const Json& task, const Json& input, const std::string& what, bool live,
               const Admission::Read& read);

/// The webhooks that an operator serves, under the rules of its webhook configurations. `served` is the reply to
/// `setup`.
Admission admissionOf(Prober& prober, const Json& served, const api::Store& store);

}  // namespace settle::remote
