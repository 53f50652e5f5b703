//! Colours. Lanes take theirs from the Okabe-Ito set, which colour-blind eyes can tell apart, less
//! its amber and red: those two mean "extended" and "broken", and always come with a shape.

use egui::Color32;

use clockscope_analysis::{Part, Severity};
use clockscope_trace::Lane;

const LANE_COLORS: usize = 7;

pub struct Palette {
    pub canvas: Color32,
    pub panel: Color32,
    pub control: Color32,
    pub control_hovered: Color32,
    pub grid: Color32,
    pub rule: Color32,
    pub text: Color32,
    pub faint: Color32,
    pub selection: Color32,
    pub link: Color32,
    pub amber: Color32,
    /// Under a hatching's stripes.
    pub amber_ground: Color32,
    pub red: Color32,
    /// For a gain.
    pub green: Color32,
    lanes: [Color32; LANE_COLORS],
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

impl Palette {
    pub const DARK: Self = Self {
        canvas: rgb(0x16181d),
        panel: rgb(0x1f222a),
        control: rgb(0x2c303a),
        control_hovered: rgb(0x3a404d),
        grid: rgb(0x22252d),
        rule: rgb(0x30343f),
        text: rgb(0xe6e9ef),
        faint: rgb(0x959cab),
        selection: rgb(0x2c5a85),
        link: rgb(0x6cbcf0),
        amber: rgb(0xf2ab2e),
        amber_ground: rgb(0x4d3810),
        red: rgb(0xf4705a),
        green: rgb(0x4fd1a5),
        lanes: [
            rgb(0x56b4e9),
            rgb(0x2ec49a),
            rgb(0xd486b4),
            rgb(0xe0dc7a),
            rgb(0xa796f0),
            rgb(0x9fe0e4),
            rgb(0xe8b8a0),
        ],
    };

    pub const LIGHT: Self = Self {
        canvas: rgb(0xffffff),
        panel: rgb(0xf3f4f7),
        control: rgb(0xe1e4ea),
        control_hovered: rgb(0xd0d5de),
        grid: rgb(0xeef0f3),
        rule: rgb(0xd5d9e0),
        text: rgb(0x1b1f27),
        faint: rgb(0x5d6675),
        selection: rgb(0xb9d8f3),
        link: rgb(0x0a64a4),
        amber: rgb(0xa96400),
        amber_ground: rgb(0xffe2a3),
        red: rgb(0xc4321a),
        green: rgb(0x00734f),
        lanes: [
            rgb(0x0072b2),
            rgb(0x008563),
            rgb(0xb8508f),
            rgb(0x837a00),
            rgb(0x6a4fc2),
            rgb(0x2a93a0),
            rgb(0x8a5a44),
        ],
    };

    pub(crate) const CROWDED_PHASES: Color32 = rgb(0x555d7e);

    pub fn lane(&self, lane: Lane) -> Color32 {
        lane.index().checked_sub(1).map_or(self.faint, |index| self.lanes[index % self.lanes.len()])
    }

    /// Lanes that share a colour differ in how many slits run through it.
    pub fn slits(lane: Lane) -> usize {
        lane.index().saturating_sub(1) / LANE_COLORS % 4
    }

    /// What is no participant's work is grey.
    pub fn part(&self, part: Part) -> Color32 {
        match part {
            Part::Work(lane) => self.lane(lane),
            Part::Coordination => self.canvas.lerp_to_gamma(self.faint, 0.8),
            Part::Pacing => self.canvas.lerp_to_gamma(self.faint, 0.52),
            Part::Unexplained => self.canvas.lerp_to_gamma(self.faint, 0.66),
            Part::Held => self.canvas.lerp_to_gamma(self.faint, 0.22),
            Part::Startup => self.canvas.lerp_to_gamma(self.faint, 0.36),
        }
    }

    pub fn severity(&self, severity: Severity) -> Color32 {
        match severity {
            Severity::Error => self.red,
            Severity::Warning => self.amber,
            _ => self.text,
        }
    }

    /// Dark enough for a white label in either theme.
    pub fn phase(name: &str) -> Color32 {
        const FILLS: [Color32; 5] = [rgb(0x2f6fa3), rgb(0x555d7e), rgb(0x1f8064), rgb(0x71579f), rgb(0x27767f)];
        FILLS[match name {
            "preparation" => 0,
            "initiation" => 1,
            "execution" => 2,
            other => other.bytes().map(usize::from).sum::<usize>() % FILLS.len(),
        }]
    }
}
