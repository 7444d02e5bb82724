// The whole public API.
#pragma once

#include "raymill/array.hpp"
#include "raymill/center.hpp"
#include "raymill/correct.hpp"
#include "raymill/demo.hpp"
#include "raymill/devices.hpp"
#include "raymill/engine.hpp"
#include "raymill/error.hpp"
#include "raymill/many.hpp"
#include "raymill/options.hpp"
#include "raymill/projector.hpp"
#include "raymill/ranks.hpp"
#include "raymill/recon.hpp"
#include "raymill/rtk.hpp"
#include "raymill/run.hpp"
#include "raymill/scan.hpp"
#include "raymill/simulate.hpp"
