//! What each kind of record calls its `value` and its `peer` in JSON lines.

use clockscope_trace::{Kind, LaneName, Names};

/// Where an export keeps the fields of a foreign line that meant nothing to us.
pub(super) const UNKNOWN_FIELDS: &str = "fields";

pub(super) fn value_field(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Advance => Some("lag"),
        Kind::Slip | Kind::Extend => Some("by"),
        Kind::Grant => Some("late"),
        Kind::Work | Kind::Cpu | Kind::Preempted | Kind::Sample => Some("takes"),
        Kind::Schedule | Kind::Event | Kind::Hold => Some("stamp"),
        Kind::Skip => Some("ticks"),
        Kind::Send | Kind::Recv | Kind::Read => Some("sent"),
        Kind::PhaseStart => Some("planned"),
        Kind::Phase => Some("start"),
        _ => None,
    }
}

pub(super) fn peer_field(kind: Kind) -> &'static str {
    match kind {
        Kind::Send | Kind::Ask | Kind::Answer => "to",
        Kind::Arrive
        | Kind::Recv
        | Kind::Read
        | Kind::AskArrived
        | Kind::AnswerArrived
        | Kind::Await
        | Kind::Awaited
        | Kind::Require
        | Kind::Call
        | Kind::Hold
        | Kind::Return => "from",
        Kind::Depends => "on",
        _ => "with",
    }
}

/// What a `start` says of the lanes, so that they read back in their order and with their roles.
pub(super) fn participants(names: &Names) -> Vec<LaneName> {
    let named =
        |lane| LaneName { groups: names.groups(lane).to_vec(), ..LaneName::new(names.lane(lane), names.role(lane)) };
    names.participants().map(named).collect()
}

/// A set of flags as the lower-case names in a JSON list.
pub(super) fn flag_names<F: bitflags::Flags>(flags: &F) -> Vec<String> {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// Names that this version does not know are passed over.
pub(super) fn flags_named<F: bitflags::Flags>(names: &[&str]) -> F {
    let known = |name: &&str| F::FLAGS.iter().find(|flag| flag.name().eq_ignore_ascii_case(name));
    names.iter().filter_map(known).fold(F::empty(), |flags, flag| flags.union(F::from_bits_retain(flag.value().bits())))
}
