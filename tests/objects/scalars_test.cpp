#include <string>
#include <utility>
#include <vector>

#include "model/objects/base64.hpp"
#include "model/objects/formats.hpp"
#include "model/objects/quantity.hpp"
#include "model/objects/suggest.hpp"
#include "model/objects/time.hpp"
#include "tests/support/catch.hpp"

namespace settle {
namespace {

/// A text and how it is written back, or "" if it is refused.
using Cases = std::vector<std::pair<std::string, std::string>>;

TEST_CASE("quantities take the form that the API server stores") {
  for (const auto& [text, expected] : Cases{{"0.5", "500m"},
                                            {"1000m", "1"},
                                            {"1.5Gi", "1536Mi"},
                                            {"1024Mi", "1Gi"},
                                            {"0.5Ki", "512"},
                                            {"1000000", "1M"},
                                            {"12e4", "120e3"},
                                            {"-0.1n", "-1n"},
                                            {"0Gi", "0"},
                                            {"+1", "+1"},
                                            {"16Ei", "9223372036854775807"},
                                            {"1K", ""},
                                            {"1 Gi", ""},
                                            {"1e", ""},
                                            {"1e99999", ""},
                                            {"", ""}}) {
    const auto quantity = Quantity::parse(text);
    CHECK((quantity ? quantity->canonical() : "") == expected);
  }
  CHECK((Quantity::parse("1Gi").value() - Quantity(1)).canonical() == "1073741823");
  CHECK(bool(Quantity::parse("1G").value() < Quantity::parse("1Gi").value()));
}

TEST_CASE("durations are read as Go reads them") {
  for (const auto& [text, expected] : Cases{{"90s", "1m30s"},
                                            {"300s", "5m"},
                                            {"-1.5h", "-1h30m"},
                                            {".25s", "250ms"},
                                            {"1h0.5s", "1h0.5s"},
                                            {"0", "0s"},
                                            {"5", ""},
                                            {"1d", ""},
                                            {"s", ""},
                                            {"2562048h", ""},
                                            {"", ""}}) {
    const auto duration = parseDuration(text);
    CHECK((duration ? formatDuration(*duration) : "") == expected);
  }
  CHECK(formatDuration(parseSchemaDuration("1 week 2d").value()) == "216h");
  CHECK_FALSE(parseSchemaDuration("3 fortnights").has_value());
}

TEST_CASE("timestamps are RFC 3339") {
  for (const auto& [text, expected] : Cases{{"2024-02-29T23:30:00.250-01:00", "2024-03-01T00:30:00.25Z"},
                                            {"0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"},
                                            {"2023-02-29T00:00:00Z", ""},
                                            {"2024-01-01T24:00:00Z", ""},
                                            {"2024-01-01T00:00:00", ""},
                                            {"2024-01-01", ""}}) {
    const auto time = parseTimestamp(text);
    CHECK((time ? formatTimestamp(*time) : "") == expected);
  }
}

TEST_CASE("base64 needs its padding") {
  for (const auto& [text, expected] : Cases{{"YQ==", "YQ=="},
                                            {"YW\nI=", "YWI="},
                                            {"YWJj", "YWJj"},
                                            {"YQ", ""},
                                            {"Y===", ""},
                                            {"YQ==YQ==", ""},
                                            {"Y Q=", ""}}) {
    CHECK(encodeBase64(decodeBase64(text).value_or("")) == expected);
  }
}

TEST_CASE("only near names are suggested") {
  const std::vector<std::string> names{"objects", "object", "edits"};
  CHECK(didYouMean("Objetcs", names) == "; did you mean 'objects'?");
  CHECK(didYouMean("faults", names).empty());
}

}  // namespace
}  // namespace settle
