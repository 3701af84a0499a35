#pragma once

#include "model/runtime/registry.hpp"

/// What a scenario gets with `use: website`.
settle::OperatorType websiteOperator();
