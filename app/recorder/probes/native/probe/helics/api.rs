//! What the probe asks of HELICS. Where a function takes a place for its error, 0 says that there is none.

use std::ffi::c_char;
use std::ops::Range;

use crate::system::Library;

macro_rules! api {
    ($($field:ident = $name:literal ($($argument:ty),*) -> $result:ty;)*) => {
        #[derive(Clone, Copy)]
        pub struct Api {
            $(pub $field: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Api {
            pub fn of(library: &Library) -> Option<Self> {
                unsafe { Some(Self { $($field: library.function($name)?,)* }) }
            }
        }
    };
}

api! {
    version = c"helicsGetVersion" () -> usize;
    name = c"helicsFederateGetName" (usize) -> usize;
    state = c"helicsFederateGetState" (usize, usize) -> i32;
    time = c"helicsFederateGetCurrentTime" (usize, usize) -> f64;
    flag = c"helicsFederateGetFlagOption" (usize, i32, usize) -> i32;
    time_property = c"helicsFederateGetTimeProperty" (usize, i32, usize) -> f64;
    publications = c"helicsFederateGetPublicationCount" (usize) -> i32;
    publication = c"helicsFederateGetPublicationByIndex" (usize, i32, usize) -> usize;
    publication_name = c"helicsPublicationGetName" (usize) -> usize;
    inputs = c"helicsFederateGetInputCount" (usize) -> i32;
    input = c"helicsFederateGetInputByIndex" (usize, i32, usize) -> usize;
    input_option = c"helicsInputGetOption" (usize, i32) -> i32;
    input_target = c"helicsInputGetTarget" (usize) -> usize;
    input_name = c"helicsInputGetName" (usize) -> usize;
    endpoints = c"helicsFederateGetEndpointCount" (usize) -> i32;
    endpoint = c"helicsFederateGetEndpointByIndex" (usize, i32, usize) -> usize;
    endpoint_name = c"helicsEndpointGetName" (usize) -> usize;
    default_destination = c"helicsEndpointGetDefaultDestination" (usize) -> usize;
    is_message = c"helicsMessageIsValid" (usize) -> i32;
    message_source = c"helicsMessageGetSource" (usize) -> usize;
    message_destination = c"helicsMessageGetDestination" (usize) -> usize;
    message_bytes = c"helicsMessageGetBytesPointer" (usize) -> usize;
    message_length = c"helicsMessageGetByteCount" (usize) -> i32;
    query = c"helicsCreateQuery" (*const c_char, *const c_char) -> usize;
    execute_query = c"helicsQueryExecute" (usize, usize, usize) -> usize;
    free_query = c"helicsQueryFree" (usize) -> ();
    message_time = c"helicsMessageGetTime" (usize) -> f64;
}

pub const STATE_EXECUTION: i32 = 2;
pub const FLAG_REALTIME: i32 = 16;
pub const PROPERTY_PERIOD: i32 = 140;
pub const OPTION_CONNECTIONS: i32 = 522;
/// A federate is granted a time above this when nothing more can happen.
pub const END_OF_TIME: f64 = 9e9;
/// What an input gives before it has had a value.
pub const NO_DOUBLE: f64 = -1e49;
/// The numbers outside this range are those of brokers and cores.
pub const FEDERATE_IDS: Range<i64> = 0x2_0000..0x7000_0000;

/// The options that bear on when a federate is granted a time.
pub const FLAGS: [(&str, i32); 2] = [("uninterruptible", 1), ("wait_for_current_time_update", 10)];
pub const TIMES: [(&str, i32); 3] = [("period", PROPERTY_PERIOD), ("offset", 141), ("time_delta", 137)];
