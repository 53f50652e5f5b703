//! Sessions of several runs.

use clockscope_formats::session::{self, RunToSave, SessionError, read_all, read_run};
use clockscope_trace::{Cut, Origin, Trace};
use proptest::prelude::*;

use super::made_up::MadeUp;
use crate::generate::config;
use crate::support::assert_says;

pub struct Member {
    pub source: MadeUp,
    pub trace: Trace,
    parent: Option<usize>,
    name: String,
    /// The source as it was at a few earlier points.
    earlier: Vec<MadeUp>,
}

/// Runs that are each a fork of an earlier one, or its twin, or a stranger.
pub fn family(seed: u64, runs: usize, stretch: usize) -> Vec<Member> {
    let (mut random, mut family) = (MadeUp::new(seed), Vec::<Member>::new());
    for index in 0..runs {
        let seed = random.below(usize::MAX) as u64;
        let parent = if index > 0 && random.below(6) > 0 { Some(random.below(index)) } else { None };
        let (mut earlier, mut trace) = (vec![MadeUp::new(seed)], Trace::new(Origin::default()));
        if let Some(parent) = parent.map(|parent| &family[parent]) {
            earlier = parent.earlier[..=random.below(parent.earlier.len())].to_vec();
            trace = parent.trace.prefix(earlier[earlier.len() - 1].cut());
        }
        let mut source = earlier[earlier.len() - 1].fork(seed);
        for _ in 0..if source.records.is_empty() { 3 } else { random.below(3) } {
            source.grow(&mut trace, 1 + random.below(stretch));
            earlier.push(source.clone());
        }
        trace.origin_mut().format = Some(format!("log {index}"));
        family.push(Member { source, trace, parent, name: format!("run \"{index}\""), earlier });
    }
    family
}

pub fn saved(family: &[Member], shown: usize) -> Vec<u8> {
    let runs = family.iter().map(|Member { name, parent, trace, .. }| RunToSave {
        name,
        parent: *parent,
        view: parent.map(|_| &name[..]),
        recording: trace,
    });
    let (mut bytes, mut done) = (Vec::new(), 0);
    let progress = |records| {
        done += records as usize;
        Ok(())
    };
    session::write(&mut bytes, &Vec::from_iter(runs), shown, Some("compare: 1"), progress).unwrap();
    assert_eq!(done, family.iter().map(|member| member.trace.len()).sum::<usize>());
    bytes
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn every_run_comes_back_together_or_alone(seed: u64, runs in 1..7_usize, shown in 0..60_usize) {
        let (family, shown) = (family(seed, runs, 400), shown % runs);
        let bytes = saved(&family, shown);
        let all = read_all(&bytes[..], |_| {}).unwrap();
        prop_assert!(!all.contents.flaws.any());
        prop_assert_eq!((all.contents.shown, all.contents.document.as_deref()), (shown, Some("compare: 1")));
        for (index, member) in family.iter().enumerate() {
            let (head, alone) = (&all.contents.runs[index], read_run(&bytes[..], Some(index + 1)).unwrap());
            prop_assert_eq!((&head.name, head.parent), (&member.name, member.parent));
            prop_assert_eq!(&head.view, &member.parent.map(|_| member.name.clone()));
            prop_assert_eq!((&alone.view, alone.flaws.any()), (&head.view, false));
            for trace in [all.traces[index].as_ref().unwrap(), &alone.run] {
                member.source.assert_is(trace);
                prop_assert_eq!(&trace.origin.format, &member.trace.origin.format);
            }
        }
        family[shown].source.assert_is(&read_run(&bytes[..], None).unwrap().run);
    }

    #[test]
    fn damage_leaves_a_true_beginning_of_each_run_and_says_so(seed: u64, at: prop::sample::Index, is_cut: bool) {
        let family = family(seed, 4, 100);
        let mut bytes = saved(&family, 2);
        let at = at.index(bytes.len());
        if is_cut { bytes.truncate(at) } else { bytes[at] ^= 4 }
        let Ok(all) = read_all(&bytes[..], |_| {}) else { return Ok(()) };
        prop_assert!(all.contents.flaws.damaged && all.traces[2].is_some());
        for (index, member) in family.iter().enumerate() {
            let alone = read_run(&bytes[..], Some(index + 1)).ok();
            if let Some(alone) = alone.as_ref().filter(|alone| !alone.flaws.damaged) {
                member.source.assert_is(&alone.run);
            }
            for trace in all.traces[index].iter().chain(alone.as_ref().map(|alone| &alone.run)) {
                prop_assert_eq!(trace.common_with(&member.trace).records, trace.len());
                if trace.len() < member.trace.len() {
                    assert_says(&trace.origin.notices.concat(), &["last good block"]);
                }
            }
            if all.traces[index].is_none() {
                assert_says(&all.contents.runs[2].origin.notices.concat(), &["of its 4 runs"]);
            }
        }
    }
}

#[test]
fn common_records_are_saved_once_whichever_run_is_shown() {
    let mut source = MadeUp::new(5);
    let trace = source.trace(40_000);
    let fork = |seed| {
        let (mut source, mut trace) = (source.fork(seed), trace.clone());
        source.grow(&mut trace, 50);
        Member { source, trace, parent: None, name: String::new(), earlier: Vec::new() }
    };
    let family = [fork(1), fork(2), fork(3)];
    let (one, three) = (saved(&family[..1], 0), saved(&family, 1));
    assert!(three.len() < one.len() + one.len() / 50, "{} against {}", three.len(), one.len());
    family[2].source.assert_is(&read_run(&three[..], Some(3)).unwrap().run);
}

#[test]
fn a_run_with_no_records_yet_is_kept() {
    let mut family = family(1, 2, 10);
    family[0].trace = Trace::new(Origin::default());
    let all = read_all(&saved(&family, 0)[..], |_| {}).unwrap();
    assert_eq!(all.traces[0].as_ref().unwrap().cut(), Cut::START);
    family[1].source.assert_is(all.traces[1].as_ref().unwrap());
}

#[test]
fn a_run_with_no_records_is_refused_when_it_is_asked_for_alone() {
    let mut family = family(1, 2, 10);
    family[0].trace = Trace::new(Origin::default());
    let bytes = saved(&family, 0);
    assert_eq!(read_run(&bytes[..], None).err().unwrap().to_string(), "run 1 of this session has no records");
    family[1].source.assert_is(&read_run(&bytes[..], Some(2)).unwrap().run);
}

#[test]
fn a_run_that_is_not_there_is_refused_by_its_number() {
    let bytes = saved(&family(1, 2, 10), 0);
    for wanted in [0, 3] {
        let error = read_run(&bytes[..], Some(wanted)).err().unwrap();
        assert!(matches!(error, SessionError::NoSuchRun { runs: 2, .. }));
        assert_eq!(error.to_string(), format!("there is no run {wanted}: this session has 2 runs"));
    }
}
