//! Decision boundaries that are animated with CSS.
//!
//! Each boundary is one long path with an arrow, which CSS keyframes rotate and translate. The path's own
//! attributes are those of the last step, so a viewer without animation shows that step.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::chart::Viewport;
use super::line::Line;
use super::style::{format_color, get_overlay_color};

const SECONDS_PER_STEP: f64 = 0.7;

/// The maximum duration of all steps together, excluding the final pause.
const MAX_SECONDS: f64 = 15.0;

/// The fraction of each cycle for which the animation pauses at the last step.
const PAUSE_FRACTION: f64 = 0.2;

/// The position of a line at one step.
#[derive(Clone, Copy)]
struct Keyframe {
    /// The direction of the side where the neuron fires.
    degrees: f64,
    /// The signed distance in that direction from the center of the viewport, in pixels.
    offset: f64,
    /// 0 if all weights are zero, so that there is no line, and 1 otherwise.
    opacity: u8,
}

/// Returns the SVG elements that animate `boundaries`. Each has a color index, and a line for each step.
pub fn render_animation(boundaries: &[(usize, Vec<Line>)], viewport: Viewport) -> String {
    // Figures that are inlined in the same HTML page need distinct IDs.
    let mut hasher = DefaultHasher::new();
    format!("{boundaries:?}{:?}", viewport.limits).hash(&mut hasher);
    let id_prefix = format!("steps{:x}", hasher.finish());

    let mut css = String::new();
    let mut paths = String::new();
    for (color_index, lines) in boundaries {
        let id = format!("{id_prefix}_{color_index}");
        let keyframes = compute_keyframes(lines, viewport);
        let transition_count = (keyframes.len() - 1).max(1) as f64;
        let _ = write!(css, "@keyframes {id}{{");
        for (step, Keyframe { degrees, offset, opacity }) in keyframes.iter().enumerate() {
            let percent = 100.0 * (1.0 - PAUSE_FRACTION) * step as f64 / transition_count;
            let pause = if step + 1 == keyframes.len() { ",100%" } else { "" };
            let _ = write!(
                css,
                "{percent:.2}%{pause}{{transform:rotate({degrees:.2}deg) translate({offset:.1}px);opacity:{opacity}}}"
            );
        }
        let seconds = (SECONDS_PER_STEP * transition_count).min(MAX_SECONDS) / (1.0 - PAUSE_FRACTION);
        let _ = writeln!(css, "}}\n#{id}{{animation:{id} {seconds:.1}s ease-in-out infinite}}");

        let Keyframe { degrees, offset, opacity } = keyframes[keyframes.len() - 1];
        let color = format_color(get_overlay_color(*color_index));
        let _ = writeln!(
            paths,
            "<path id=\"{id}\" d=\"M0,-999V999M0,0H15V-4L23,0L15,4V0\" stroke=\"{color}\" fill=\"{color}\" stroke-width=\"2\" \
             transform=\"rotate({degrees:.2}) translate({offset:.1})\" opacity=\"{opacity}\"/>"
        );
    }
    let left = viewport.bottom_left.0;
    let top = viewport.top_right.1;
    let width = viewport.width();
    let height = viewport.height();
    format!(
        "<style>@media (prefers-reduced-motion:no-preference){{\n{css}}}</style>\n\
         <svg x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\"><g transform=\"translate({} {})\">\n{paths}</g></svg>\n",
        width / 2.0,
        height / 2.0
    )
}

fn compute_keyframes(lines: &[Line], viewport: Viewport) -> Vec<Keyframe> {
    let [left, right, bottom, top] = viewport.limits;
    let to_keyframe = |line: &Line| {
        let Line { w, b } = line.normalize();
        let (dx, dy) = line.compute_pixel_gradient(viewport);
        let center_net_input = w[0] * left.midpoint(right) + w[1] * bottom.midpoint(top) + b;
        let offset = (-center_net_input / dx.hypot(dy)).clamp(-viewport.width(), viewport.width());
        (dx.hypot(dy) > 0.0).then(|| Keyframe { degrees: dy.atan2(dx).to_degrees(), offset, opacity: 1 })
    };
    let mut previous =
        lines.iter().find_map(to_keyframe).unwrap_or(Keyframe { degrees: 0.0, offset: 0.0, opacity: 0 });
    let mut keyframes = Vec::new();
    for line in lines {
        previous = match to_keyframe(line) {
            // Unwraps the angle, so that the line rotates by at most 180° in each step.
            Some(keyframe) => {
                let full_turns = ((previous.degrees - keyframe.degrees) / 360.0).round();
                Keyframe { degrees: keyframe.degrees + 360.0 * full_turns, ..keyframe }
            }
            None => Keyframe { opacity: 0, ..previous },
        };
        keyframes.push(previous);
    }
    keyframes
}
