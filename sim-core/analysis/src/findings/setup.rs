//! What the lanes' library said of how they are set up: their ports and options. Other detectors read it.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::{Context, Finding};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PortSort {
    Output,
    Input,
    Endpoint,
}

/// The latest of each, since an episode declares them anew.
#[derive(Clone, Default)]
pub(super) struct Setup {
    ports: FxHashMap<(Lane, Word, PortSort), (Pos, Record)>,
    options: FxHashMap<(Lane, Word), (Pos, Record)>,
}

impl Detector for Setup {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Port, Kind::Config]);

    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        let sort = match record.kind {
            Kind::Config => {
                self.options.insert((record.lane, record.name), (pos, *record));
                return;
            }
            _ if record.is(Flags::MESSAGE) => PortSort::Endpoint,
            _ if record.is(Flags::INPUT) => PortSort::Input,
            _ => PortSort::Output,
        };
        self.ports.insert((record.lane, record.name, sort), (pos, *record));
    }

    fn findings(&self, _: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::new()
    }
}

impl Context<'_> {
    /// In the order in which they were declared.
    pub(super) fn ports(&self, sort: PortSort) -> Vec<(Pos, Record)> {
        let ports = self.detectors.setup.ports.iter().filter(|((.., of), _)| *of == sort);
        let mut ports: Vec<_> = ports.map(|(_, port)| *port).collect();
        ports.sort_by_key(|(pos, _)| *pos);
        ports
    }

    pub(super) fn has_ports(&self) -> bool {
        !self.detectors.setup.ports.is_empty()
    }

    /// `name` is one of the [`terms`](clockscope_trace::terms).
    pub(super) fn option(&self, lane: Lane, name: &str) -> Option<(Pos, Record)> {
        self.detectors.setup.options.get(&(lane, self.names.find_word(name)?)).copied()
    }
}
