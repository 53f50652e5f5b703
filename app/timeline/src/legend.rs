//! Each mark beside what it means.

use egui::{Color32, Rect, pos2, vec2};

use crate::{Palette, Scene, Shape};
use clockscope_analysis::Part;
use clockscope_trace::{Axis, Kind, Lane, Trace, Traits};

/// A kind of mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Granted,
    Standing,
    Advance,
    Work,
    Crowded,
    InTransit,
    Blocked,
    Sync,
    Held,
    Hung,
    Coordination,
    SlowStep,
    Phase,
    Extension,
    Event,
    RealEvent,
    Arrow,
    Jump,
    Bookmark,
    Finding,
}

impl Sign {
    pub const ALL: [Self; 20] = [
        Self::Granted,
        Self::Standing,
        Self::Advance,
        Self::Work,
        Self::Crowded,
        Self::InTransit,
        Self::Blocked,
        Self::Sync,
        Self::Held,
        Self::Hung,
        Self::Coordination,
        Self::SlowStep,
        Self::Phase,
        Self::Extension,
        Self::Event,
        Self::RealEvent,
        Self::Arrow,
        Self::Jump,
        Self::Bookmark,
        Self::Finding,
    ];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Granted => "A request, from where it was made to the time granted",
            Self::Standing => "A request that stands at the cursor",
            Self::Advance => "An advance, in the colour of whoever's request set it",
            Self::Work => "At work; on the top lane, whom the run waited for",
            Self::Crowded => "Many steps: the taller, the more of the time at work",
            Self::Held => "Held by a pause, a breakpoint or strict timing",
            Self::InTransit => "A grant or a request on the link",
            Self::Blocked => "Blocked on a sync, a message or an answer",
            Self::Sync => "A step in which strict timing made it wait for another",
            Self::Hung => "Hung",
            Self::Coordination => "The run waited for no participant's work",
            Self::SlowStep => "A step far slower than its lane's usual",
            Self::Phase => "A phase, as planned",
            Self::Extension => "An extension of a phase",
            Self::Event => "An event",
            Self::RealEvent => "An event stamped by the real clock",
            Self::Arrow => "A message, a call, an ask or an answer",
            Self::Jump => "A lane's clock jumps",
            Self::Bookmark => "A bookmark",
            Self::Finding => "A finding; a red cross is an error",
        }
    }

    /// Draws a sample of it in `at`, which is about 32 by 16.
    pub fn draw(self, scene: &mut Scene, at: Rect, palette: &Palette) {
        let (lane, amber, bar) = (palette.lane(Lane(1)), palette.amber, at.shrink2(vec2(0.0, 2.0)));
        let (shape, color) = match self {
            Self::Granted => (Shape::Hop(at.shrink(3.0)), lane),
            Self::Standing => {
                scene.draw(Shape::Line(at.left_center(), at.right_center() - vec2(9.0, 0.0), 2.2), lane);
                (Shape::Ring(at.right_center() - vec2(5.0, 0.0), 4.5), lane)
            }
            Self::Advance => (Shape::Block(Rect::from_center_size(at.center(), vec2(2.0, 14.0))), lane),
            Self::Work => (Shape::Block(bar), lane),
            Self::Crowded => {
                scene.draw(Shape::Block(bar), lane.gamma_multiply(0.16));
                (Shape::Block(bar.with_min_y(bar.center().y)), lane)
            }
            Self::Held => (Shape::Hatched(bar, Color32::TRANSPARENT), palette.faint.gamma_multiply(0.45)),
            Self::InTransit => (Shape::Block(at.shrink2(vec2(0.0, 5.0))), lane.gamma_multiply(0.45)),
            Self::Blocked => (Shape::Hatched(bar, Color32::TRANSPARENT), lane),
            Self::Sync => {
                scene.draw(Shape::Dot(at.center(), 3.2), lane);
                (Shape::sync(at.center()), lane)
            }
            Self::Hung => (Shape::Bar(bar), palette.red),
            Self::Coordination => (Shape::Block(bar), palette.part(Part::Coordination)),
            Self::SlowStep => (Shape::Beacon(Rect::from_center_size(at.center(), vec2(3.0, 16.0))), amber),
            Self::Phase => (Shape::Bar(bar), Palette::phase("preparation")),
            Self::Extension => (Shape::Hatched(bar, palette.amber_ground), amber),
            Self::Event => (Shape::Dot(at.center(), 3.6), palette.text),
            Self::RealEvent => (Shape::Diamond(at.center()), palette.text),
            Self::Arrow => (Shape::Arrow(at.left_top(), at.right_bottom()), palette.faint),
            Self::Jump => (Shape::Break(at.center()), amber),
            Self::Bookmark => (Shape::Flag(at.center_bottom()), palette.link),
            Self::Finding => (Shape::Pin(pos2(at.center().x, at.bottom() - 4.0)), amber),
        };
        scene.draw(shape, color);
    }

    /// Whether it is among these marks, so that a figure's legend has only what the figure has.
    pub(crate) fn is_among(self, scenes: &[&Scene], trace: &Trace, axis: Axis, palette: &Palette) -> bool {
        use crate::Target::{Nearest, Record, Waited};
        let is_of_work = axis != Axis::Simulated && trace.traits().contains(Traits::GRANTS);
        scenes.iter().flat_map(|scene| &scene.marks).any(|mark| {
            let kind = if let Record(pos) = mark.target { Some(trace.get(pos).kind) } else { None };
            match (self, &mark.shape) {
                (Self::Granted, Shape::Hop(_)) | (Self::Arrow, Shape::Arrow(..)) | (Self::Jump, Shape::Break(_)) => {
                    true
                }
                (Self::Bookmark, Shape::Flag(_)) | (Self::Finding, Shape::Pin(_) | Shape::Cross(_)) => true,
                (Self::Standing, Shape::Tag(..)) => kind == Some(Kind::Request),
                (Self::Advance, Shape::Block(_)) => kind == Some(Kind::Advance) && axis != Axis::Wall,
                (Self::Work, Shape::Block(_)) => is_of_work,
                (Self::Crowded, Shape::Block(_)) => {
                    is_of_work && matches!(mark.target, Nearest(_, kinds) if kinds.has(Kind::Grant))
                }
                (Self::InTransit, Shape::Block(_)) => kind == Some(Kind::RequestSent),
                (Self::Blocked, Shape::Hatched(..)) => matches!(kind, Some(Kind::Sync | Kind::Await)),
                (Self::Sync, Shape::Outline(_)) => kind == Some(Kind::Sync),
                (Self::Held, Shape::Hatched(..)) => kind == Some(Kind::Hold),
                (Self::Hung, Shape::Bar(_)) => mark.color == palette.red,
                (Self::Coordination, _) => matches!(mark.target, Waited(part) if !matches!(part, Part::Work(_))),
                (Self::SlowStep, Shape::Beacon(_) | Shape::Outline(_)) => {
                    matches!(kind, Some(Kind::Grant | Kind::Call | Kind::Return))
                }
                (Self::Phase, Shape::Bar(_)) => kind == Some(Kind::PhaseStart),
                (Self::Extension, _) => kind == Some(Kind::Extend),
                (Self::Event, Shape::Dot(..)) | (Self::RealEvent, Shape::Diamond(_)) => kind == Some(Kind::Event),
                _ => false,
            }
        })
    }
}
