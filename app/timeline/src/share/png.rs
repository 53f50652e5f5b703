//! A drawing as pixels. egui makes the same triangles and glyphs as for the window, and this fills them in.

use std::sync::Arc;

use egui::epaint::{ClippedPrimitive, Primitive, Vertex};
use egui::{Color32, ColorImage, Context, FontDefinitions, Pos2, RawInput, Rect, Theme, pos2};
use egui_system_font_provider::SystemFontProvider;

use super::Drawing;
use super::SIGNATURE;
use crate::paint;

/// Pixels to a point, so that it stays sharp in a slide.
const SCALE: f32 = 2.0;

pub struct Raster(pub ColorImage);

impl Raster {
    pub fn of(drawing: &Drawing, fonts: FontDefinitions) -> Self {
        let (context, page) = (Context::default(), Rect::from_min_size(Pos2::ZERO, drawing.size));
        context.set_fonts(fonts);
        context.add_font_provider(Arc::new(SystemFontProvider::new()));
        context.set_theme(Theme::Light);
        let mut input = RawInput { screen_rect: Some(page), ..RawInput::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(SCALE);
        let mut output = context.run_ui(input, |ui| {
            for layer in &drawing.layers {
                paint(&ui.painter().with_clip_rect(layer.clip.unwrap_or(page)), &layer.scene);
            }
        });
        output.textures_delta.clear();
        let primitives = context.tessellate(std::mem::take(&mut output.shapes), SCALE);
        let (glyphs, size) = (context.fonts(|fonts| fonts.image()), (drawing.size * SCALE).ceil());
        let mut raster = Self(ColorImage::filled([size.x as usize, size.y as usize], Color32::WHITE));
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            for corners in mesh.indices.as_chunks::<3>().0 {
                raster.fill(
                    corners.map(|index| mesh.vertices[index as usize]),
                    clip_rect.intersect(page) * SCALE,
                    &glyphs,
                );
            }
        }
        raster
    }

    fn fill(&mut self, corners: [Vertex; 3], clip: Rect, texture: &ColorImage) {
        let [a, b, c] = corners.map(|corner| corner.pos * SCALE);
        // In doubles, and from a spot just off each pixel's middle, so that no pixel lies on a shared edge.
        let twice_area = |p: Pos2, q: Pos2, [x, y]: [f64; 2]| {
            (f64::from(p.x) - x) * (f64::from(q.y) - y) - (f64::from(p.y) - y) * (f64::from(q.x) - x)
        };
        let (whole, bounds) =
            (twice_area(a, b, [c.x.into(), c.y.into()]), Rect::from_points(&[a, b, c]).expand(0.5).intersect(clip));
        let [width, height] = self.0.resolution();
        for y in bounds.top().round() as usize..(bounds.bottom().round() as usize).min(height) {
            for x in bounds.left().round() as usize..(bounds.right().round() as usize).min(width) {
                let spot = [x as f64 + 0.500_013, y as f64 + 0.500_007];
                let weights = [(b, c), (c, a), (a, b)].map(|(p, q)| (twice_area(p, q, spot) / whole) as f32);
                if !weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
                    continue;
                }
                let mixed =
                    |of: &dyn Fn(&Vertex) -> f32| (0..3).map(|index| weights[index] * of(&corners[index])).sum::<f32>();
                let uv = pos2(mixed(&|corner| corner.uv.x), mixed(&|corner| corner.uv.y));
                let texel = |share: f32, side: usize| ((share * side as f32) as usize).min(side - 1);
                let ink = texture[(texel(uv.x, texture.width()), texel(uv.y, texture.height()))];
                let [red, green, blue, alpha] =
                    [0, 1, 2, 3].map(|channel| mixed(&|corner| corner.color[channel].into()).round() as u8);
                let pixel = &mut self.0[(x, y)];
                *pixel = pixel.blend(Color32::from_rgba_premultiplied(red, green, blue, alpha) * ink);
            }
        }
    }

    pub fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.0.width() as u32, self.0.height() as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.add_text_chunk("Software".to_owned(), SIGNATURE.to_owned())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&Vec::from_iter(
            self.0.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]),
        ))?;
        writer.finish()?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::share::Layer;
    use crate::{Scene, Shape};

    #[test]
    fn a_thin_upright_line_is_drawn_wherever_it_stands() {
        for x in [10.0, 10.25, 10.5, 10.75] {
            let mut scene = Scene::default();
            scene.draw(Shape::Line(pos2(x, 2.0), pos2(x, 18.0), 1.0), Color32::BLACK);
            let layers = vec![Layer { clip: None, scene }];
            let drawing = Drawing { title: String::new(), size: egui::Vec2::splat(20.0), layers };
            let Raster(image) = Raster::of(&drawing, FontDefinitions::default());
            let ink: f32 = (0..40).map(|column| 1.0 - f32::from(image[(column, 20)].r()) / 255.0).sum();
            assert!((ink - SCALE).abs() < 0.2, "{ink} pixels at {x}");
        }
    }
}
