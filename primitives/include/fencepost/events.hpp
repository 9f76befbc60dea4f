// Events that threads write into buffers of their own while another thread drains them.
//
// event_recorder writes declared event types to a JDK Flight Recorder file. Below it, event_stream
// and event_writer carry events of any format, and fencepost::encoding turns values into bytes.
#pragma once

#include <fencepost/events/encoding.hpp>
#include <fencepost/events/recorder.hpp>
#include <fencepost/events/stream.hpp>
#include <fencepost/events/string.hpp>
#include <fencepost/events/values.hpp>
#include <fencepost/events/writer.hpp>
